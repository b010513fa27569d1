# SPDX-License-Identifier: GPL-3.0-or-later
"""A failing device, input or disk, or Ctrl-C, leaves no result that is not whole."""

import os
import resource
import signal
import subprocess
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp.commands import scan
from gnuradio.gpudsp.commands.output import Pictures
from gnuradio.gpudsp.sources.recorded import File
from gnuradio.gpudsp.splitting.files import Drafts

from tests import support as qa
from tests.support.commands import PROGRAM, CommandCase, limited, run

COMMANDS = (["scan"], ["scan", "--flag"], ["split", "--channels=4"])


class Faults(CommandCase):
    def each_command(self, *flags):
        for command in COMMANDS:
            yield [*command, self.recording, "--out", self.out, *flags]

    def assert_process_fails(self, command, pattern):
        """With GNU Radio's log too, which goes past sys.stdout and sys.stderr."""
        log = {"GR_CONF_LOG_LOG_FILE": "stderr"}
        given = {k: v for k, v in os.environ.items() if k != "GR_CONF_LOG_LOG_LEVEL"}
        done = subprocess.run(
            [*PROGRAM, *command],
            capture_output=True,
            text=True,
            env=given | log,
            timeout=qa.WAIT_SECONDS,
        )
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        without_matplotlib = r"(gpudsp: warning: no pictures.*\n)?"
        self.assertRegex(
            done.stderr, rf"\A{without_matplotlib}gpudsp: error: .*{pattern}.*\n\Z"
        )
        self.assertEqual(self.results(), [])

    def test_device_fault_in_mid_stream(self):
        self.stored.repeat(50).tofile(self.recording)
        for command in self.each_command("--device", "test:fault=20"):
            with self.subTest(command[:2]):
                self.assert_process_fails(command, "test device")

    def test_device_out_of_memory(self):
        for command in self.each_command("--device", "test:memory=1000"):
            with self.subTest(command[:2]):
                self.assert_process_fails(command, r"out of memory.* \d+ bytes")

    def test_input_that_shrinks(self):
        start = File.start

        def shrink(source):
            os.truncate(self.recording, 30_000)
            return start(source)

        for command in self.each_command():
            self.stored.tofile(self.recording)
            with mock.patch.object(File, "start", shrink):
                self.assert_fails(command, "became shorter")
            self.assertEqual(self.results(), [])

    def test_ctrl_c_while_a_file_is_read(self):
        os.truncate(self.recording, 1 << 40)  # sparse

        def interrupt(bar, samples):
            if samples:
                signal.raise_signal(signal.SIGINT)

        for command in self.each_command("--device", "cpu"):
            with mock.patch("tqdm.tqdm.update", interrupt):
                self.assert_fails(command, "interrupted", 130)
            self.assertEqual(self.results(), [])

    def test_ctrl_c_while_results_are_written(self):
        for command in self.each_command():
            with mock.patch("os.fsync", side_effect=KeyboardInterrupt):
                self.assert_fails(command, "interrupted", 130)
            self.assertEqual(self.results(), [])

    def test_disk_that_fills_in_the_middle_of_a_file(self):
        # The limit holds only for results, as GNU Radio's rings may be files too.
        def with_little_room(owner, name):
            write = getattr(owner, name)

            def cramped(*arguments):
                with limited(resource.RLIMIT_FSIZE, 10_000):
                    return write(*arguments)

            return mock.patch.object(owner, name, cramped)

        with with_little_room(scan, "_write_table"), with_little_room(Drafts, "_flush"):
            for command in self.each_command():
                self.assert_fails(command, "cannot write.*File too large")
                self.assertEqual(self.results(), [])

        if qa.HAS_MATPLOTLIB:
            command = ["scan", self.recording, "--out", self.out, "--flag"]
            self.assertEqual(run(*command)[0], 0)
            earlier = {path: path.read_bytes() for path in self.out.iterdir()}
            with with_little_room(Pictures, "draw"):
                again = [*command, "--nfft", "512"]
                self.assert_fails(again, "cannot write.*spectrum.png: File too large")
            self.assertEqual(
                {path: path.read_bytes() for path in self.out.iterdir()}, earlier
            )

    def test_closed_standard_streams(self):
        command = [*PROGRAM, "scan", self.recording, "--out", self.out]
        done = subprocess.run(["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *command])
        self.assertEqual(done.returncode, 0)
        self.assertIn("psd.csv", self.results())

    def test_what_is_in_the_way_of_a_result(self):
        (self.out / "spectrum.png").mkdir(parents=True)
        command = ["scan", self.recording, "--out", self.out]
        self.assert_fails(command, "spectrum.png is a folder")
        (self.out / "events.sigmf-meta").write_text("[" * 10**6)
        self.assert_fails([*command, "--flag"], "is not a scan's result")


if __name__ == "__main__":
    gr_unittest.main()
