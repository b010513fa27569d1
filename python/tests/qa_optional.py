# SPDX-License-Identifier: GPL-3.0-or-later
"""Without the optional packages the rest works, and each is named where it is needed."""

import ast
import os
import subprocess
import sys
import wave
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp.commands import flag, scan

from tests import support as qa
from tests.support.commands import CommandCase, run

OPTIONAL = [
    *("PyQt5", "astropy", "baseband", "cupy", "gnuradio.audio", "matplotlib"),
    *("pyqtgraph", "scipy", "soundfile", "torch", "zmq"),
]

# Runs the program once for each command, and prints each status and standard error.
WITHOUT = """
import contextlib, io, runpy, sys
hidden, *commands = sys.argv[1:]
sys.modules.update(dict.fromkeys(hidden.split()))
for command in commands:
    sys.argv[1:], errors = command.split(), io.StringIO()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(errors):
        try:
            runpy.run_module("gnuradio.gpudsp", run_name="__main__")
        except SystemExit as end:
            status = end.code
    print((status, errors.getvalue()))
"""


class Without(CommandCase):
    def outcomes(self, hidden, *commands):
        printed = subprocess.check_output(
            [sys.executable, "-c", WITHOUT, " ".join(hidden), *commands],
            cwd=self.folder,
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(self.folder)},
            text=True,
            timeout=qa.WAIT_SECONDS,
        )
        return zip(commands, map(ast.literal_eval, printed.splitlines()), strict=True)

    def test_all_of_them(self):
        with wave.open(str(self.folder / "x.wav"), "wb") as file:
            file.setparams((2, 2, 8000, 0, "NONE", ""))
        (self.folder / "x.vdif").write_bytes(bytes(64))
        demo = "demo --seconds 0.1"
        pictures = "warning: no pictures.*; install python3-matplotlib"
        wanted = {
            "info": (0, ""),
            f"scan {demo} --flag --filterbank --out a": (0, pictures),
            "flag a/spectra.fil --out b": (0, pictures),
            f"split {demo} --channels 4 --out c": (0, ""),
            f"receive {demo} --at 432.944M --out d": (0, ""),
            f"extract {demo} --out e": (0, ""),
            f"monitor {demo} --out f": (0, "demo: .* events .*"),
            "report f": (1, "error: a report needs matplotlib.*python3-matplotlib"),
            "view": (1, "error: the window needs PyQt5.*pyqt5 and python3-pyqtgraph"),
            "serve --port 0": (1, "error: .*needs pyzmq.*; install python3-zmq"),
            "scan x.wav --out g": (1, "error: x.wav.*; install python3-soundfile"),
            "scan x.vdif --out g": (1, "error: x.vdif.*pip install baseband"),
            f"receive {demo} --at 432.944M --listen --out g": (
                1,
                "error.*gr-audio.*has it",
            ),
        }
        for command, (status, errors) in self.outcomes(OPTIONAL, *wanted):
            with self.subTest(command):
                wanted_status, line = wanted[command]
                self.assertRegex(errors, rf"\A(gpudsp: )?{line}\n?\Z")
                self.assertEqual(status, wanted_status)

    def test_the_program_needs_tqdm(self):
        ((_, (message, _)),) = self.outcomes(["tqdm"], "info")
        self.assertRegex(message, "^gpudsp: error: .*; install python3-tqdm$")

    def test_the_warning_comes_before_the_work(self):
        run("scan", self.recording, "--filterbank", "--out", self.folder)
        for source, work in (
            (["scan", self.recording], (scan, "measure")),
            (["flag", self.folder / "spectra.fil"], (flag.Flagging, "run")),
        ):
            with (
                self.subTest(source[0]),
                mock.patch.dict(sys.modules),
                mock.patch.object(*work, side_effect=MemoryError),
                self.assertLogs("gnuradio.gpudsp") as log,
            ):
                for name in [*sys.modules]:
                    if name.startswith("matplotlib") or name.endswith(".plots"):
                        del sys.modules[name]
                sys.modules["matplotlib"] = None
                run(*source, "--out", self.out)
                self.assertRegex(" ".join(log.output), "no pictures.*out of memory")


if __name__ == "__main__":
    gr_unittest.main()
