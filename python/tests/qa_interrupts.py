# SPDX-License-Identifier: GPL-3.0-or-later
"""Ctrl-C at the worst moments: as a flowgraph starts or stops, or results are named."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp import commands, interrupts

from tests import support as qa
from tests.support.commands import CommandCase, run

# Presses Ctrl-C after each method of top_block that its first argument names.
PROGRAM = """
import signal, sys, threading
from gnuradio import gr
from gnuradio.gpudsp import commands

def watch(name, owner, attribute):
    method = getattr(owner, attribute)
    def watched(graph):
        method(graph)
        if name != "stop":
            print("did", name, flush=True)
        if name in sys.argv[1]:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    setattr(owner, attribute, watched)

for name in ("start", "stop", "wait"):
    watch(name, gr.top_block, name)
watch("wait", gr, "top_block_wait_unlocked")
sys.exit(commands.main(sys.argv[2:]))
"""

PRESS_IN_AN_IMPORT = """
import signal, sys
def press(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(press)
"""


class Holding(CommandCase):
    def test_presses_come_as_one_at_the_end(self):
        handler = mock.Mock()
        signal.signal(signal.SIGINT, handler)
        with interrupts.held():
            with interrupts.held():
                signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGINT)
            handler.assert_not_called()
        handler.assert_called_once()
        self.assertIs(signal.getsignal(signal.SIGINT), handler)

    def test_a_press_is_let_in_once(self):
        with interrupts.held() as let_in:
            let_in()
            signal.raise_signal(signal.SIGINT)
            self.assertRaises(KeyboardInterrupt, let_in)

    def test_an_ignored_signal_stays_ignored(self):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        with interrupts.held():
            self.assertIs(signal.getsignal(signal.SIGINT), signal.SIG_IGN)

    def test_other_threads_leave_the_handler_alone(self):
        handler = interrupts.held()(lambda: signal.getsignal(signal.SIGINT))
        with ThreadPoolExecutor(1) as pool:
            self.assertIs(pool.submit(handler).result(), signal.default_int_handler)


class Commands(CommandCase):
    def assert_joins_its_flowgraph(self, after, *command):
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, after, *command],
            capture_output=True,
            text=True,
            timeout=qa.WAIT_SECONDS,
        )
        self.assertEqual(done.returncode, 130, done.stderr)
        self.assertTrue(done.stderr.endswith("gpudsp: error: interrupted\n"), done.stderr)
        steps = [line for line in done.stdout.splitlines() if line.startswith("did")]
        self.assertEqual(steps, ["did start", "did wait"])

    def test_scan_and_split_with_a_press_at_every_step(self):
        for command in (["scan"], ["split", "--channels=4"]):
            with self.subTest(command):
                arguments = [*command, self.recording, "--out", self.out]
                self.assert_joins_its_flowgraph("start stop wait", *arguments)
                self.assertEqual(self.results(), [])

    def test_serve_as_it_starts(self):
        self.assert_joins_its_flowgraph("start", "serve", "demo", "--port", "0")

    def test_the_progress_bar_is_never_half_made(self):
        def make(**options):
            signal.raise_signal(signal.SIGINT)
            made.append(options["total"])

        made = []
        with mock.patch.object(commands.output, "tqdm", make):
            command = ["scan", self.recording, "--out", self.out]
            self.assert_fails(command, "interrupted", 130)
        self.assertEqual(made, [30_000])

    def test_every_result_is_named_once_one_is(self):
        replace = Path.replace
        channels = [
            f"channel_{n}.sigmf-{end}" for n in (0, 1) for end in ("data", "meta")
        ]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):

            def interrupted(path, target, number=number):
                replace(path, target)
                signal.raise_signal(number)

            for command, names in (
                (["split", "--channels=2"], channels),
                (["scan", "--flag"], ["events.sigmf-meta", "psd.csv"]),
            ):
                with (
                    mock.patch.object(Path, "replace", interrupted),
                    mock.patch.object(commands.output.Pictures, "draw"),
                ):
                    arguments = [*command, self.recording, "--out", self.out]
                    self.assert_fails(arguments, "interrupted", 128 + number)
                self.assertEqual(self.results(), names)
                shutil.rmtree(self.out)

    def test_earlier_results_stay_whole_until_the_last_picture(self):
        command = ["scan", self.recording, "--out", self.out]
        run(*command, "--flag")
        earlier = {path: path.read_bytes() for path in self.out.iterdir()}

        def twice(*_):
            try:
                signal.raise_signal(signal.SIGHUP)
            finally:
                signal.raise_signal(signal.SIGTERM)

        with mock.patch.object(commands.output.Pictures, "draw", twice):
            self.assert_fails(command, "interrupted", 128 + signal.SIGHUP)
        self.assertEqual(
            {path: path.read_bytes() for path in self.out.iterdir()}, earlier
        )

    def test_under_nohup_it_goes_on(self):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        with mock.patch("os.fsync", lambda _: signal.raise_signal(signal.SIGHUP)):
            self.assertEqual(run("scan", self.recording, "--out", self.out)[0], 0)

    def test_ctrl_c_while_the_program_loads(self):
        # Python runs this before the program, and it presses when NumPy is asked for.
        (self.folder / "sitecustomize.py").write_text(PRESS_IN_AN_IMPORT)
        paths = {"PYTHONPATH": f"{self.folder}:{os.environ.get('PYTHONPATH', '')}"}
        script = Path(gpudsp.gpudsp_python.__file__).parents[3] / "bin" / "gpudsp"
        for start in (["-m", "gnuradio.gpudsp"], [script]):
            done = subprocess.run(
                [sys.executable, *start, "info"],
                capture_output=True,
                env=os.environ | paths,
            )
            self.assertEqual((done.returncode, done.stdout, done.stderr), (-2, b"", b""))


if __name__ == "__main__":
    gr_unittest.main()
