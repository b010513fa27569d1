# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of commands share: running the program, and a recording to give it."""

import io
import os
import resource
import shutil
import signal
import subprocess
import sys
import unittest
from contextlib import contextmanager, redirect_stderr, redirect_stdout

import numpy as np
from gnuradio.gpudsp import commands

from tests.support import CHECKOUT, WAIT_SECONDS, FolderCase, wait_until

PROGRAM = [sys.executable, "-m", "gnuradio.gpudsp"]
VALIDATOR = shutil.which(
    "sigmf_validate", path=f"{CHECKOUT}/.venv/bin:{os.environ['PATH']}"
)
needs_sigmf = unittest.skipUnless(VALIDATOR, "needs the sigmf package")


def run(*arguments):
    """The exit status, the output, and the lines of standard error."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = commands.main([str(argument) for argument in arguments])
    lines = err.getvalue().splitlines()
    if status:  # without matplotlib, its warning may come before a failure
        lines = [line for line in lines if "warning: no pictures" not in line]
    return status, out.getvalue(), lines


@contextmanager
def limited(what, most):
    before = resource.getrlimit(what)
    resource.setrlimit(what, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(what, before)


class CommandCase(FolderCase):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "new" / "results"
        self.stored = np.random.default_rng(3).integers(256, size=60_000, dtype=np.uint8)
        self.recording = self.folder / "x_868.95M_1600k.cu8"
        self.stored.tofile(self.recording)

    def results(self):
        return sorted(path.name for path in self.out.glob("*"))

    def assert_fails(self, arguments, pattern, status=1):
        got, _, errors = run(*arguments)
        self.assertEqual((got, len(errors)), (status, 1), errors)
        self.assertRegex(errors[0], f"^gpudsp: error: .*{pattern}")

    def assert_valid_sigmf(self, count):
        metas = sorted(self.out.glob("*.sigmf-meta"))
        done = subprocess.run([VALIDATOR, "-v", *metas], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(f"Validated all {count} files OK", done.stderr)

    def assert_ctrl_c_writes_nothing(self, *command):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.assert_signal_writes_nothing(number, command)

    def assert_signal_writes_nothing(self, number, command):
        huge = self.folder / "huge.cu8"
        huge.touch()
        os.truncate(huge, 1 << 40)  # sparse
        flags = ["--out", self.out, "--format", "cu8", "--rate", "1M"]
        with huge.open("rb") as file:
            # The process shares the file's position, which so tells that it is reading.
            process = self.launch(*command, "-", *flags, stdin=file)
            wait_until(lambda: os.lseek(file.fileno(), 0, os.SEEK_CUR), "a read")
        self.assert_interrupted(process, number)

    def assert_interrupted(self, process, number=signal.SIGINT):
        process.send_signal(number)
        self.assertEqual(process.wait(WAIT_SECONDS), 128 + number)
        errors = process.stderr.read()
        self.assertTrue(errors.endswith(b"gpudsp: error: interrupted\n"), errors)
        self.assertEqual(self.results(), [])

    def launch(self, *arguments, stdin=subprocess.PIPE):
        """The program in a process of its own, which ends with the test."""
        process = subprocess.Popen(
            [*PROGRAM, *map(str, arguments)],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process
