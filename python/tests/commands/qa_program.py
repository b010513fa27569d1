# SPDX-License-Identifier: GPL-3.0-or-later
"""The `gpudsp` program as users run it."""

import errno
import os
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp import quantities
from gnuradio.gpudsp.sources import synthetic
from scipy.signal import welch

from tests.support import WAIT_SECONDS, needs_matplotlib
from tests.support.commands import PROGRAM, CommandCase, run

WITHOUT_PLOTS = {"gnuradio.gpudsp.survey.plots": None}


class Quantities(gr_unittest.TestCase):
    def test_spellings(self):
        for text in ("2.4M", "2.4e6", "2400000", "2400k", "2.4 MHz", "2.4Msps", ".0024G"):
            self.assertEqual(quantities.parse(text), 2_400_000)
        self.assertEqual(quantities.parse("1.001k"), 1001)

    def test_unclear_spellings(self):
        for text in ("", "M", "2,4M", "2.4m", "nan", "inf", "1e999", "2.4MM"):
            with self.assertRaisesRegex(ValueError, "not a number"):
                quantities.parse(text)


class Info(gr_unittest.TestCase):
    def test_this_installation(self):
        status, out, errors = run("info")
        self.assertEqual((status, errors), (0, []))
        for text in (gpudsp.version(), *gpudsp.backends(), gpudsp.cuda_problem()):
            self.assertIn(text, out)

    def test_unusable_gpu(self):
        gpu = SimpleNamespace(
            index=1,
            name="Card",
            memory_bytes=3 << 29,
            compute_capability="3.5",
            problem="old",
        )
        with mock.patch.object(gpudsp, "gpus", lambda: [gpu]):
            out = run("info")[1]
        self.assertRegex(
            out, "cuda:1 +Card, 1.5 GiB, compute capability 3.5; unusable: old"
        )


class Scan(CommandCase):
    def table(self):
        header, *rows = (self.out / "psd.csv").read_text().splitlines()
        self.assertEqual(header, "frequency_hz,psd_db")
        return np.loadtxt(rows, delimiter=",").T

    def assert_table_matches_scipy(self, **options):
        samples = ((self.stored - 127.5) / 128).view(complex)
        offsets, power = np.fft.fftshift(
            welch(samples, 1.6e6, detrend=False, return_onesided=False, **options), axes=1
        )
        hertz, levels = self.table()
        np.testing.assert_allclose(hertz, 868.95e6 + offsets, 0, 1e-4)
        np.testing.assert_allclose(levels, 10 * np.log10(power), 0, 0.01)

    @needs_matplotlib
    def test_demo(self):
        status, out, errors = run("scan", "demo", "--out", self.out)
        self.assertEqual((status, errors), (0, []))
        self.assertIn("demo: 2 s at 2.4 MS/s, centre 434 MHz", out)
        self.assertEqual(self.results(), ["psd.csv", "spectrum.png", "waterfall.png"])
        for name in self.results()[1:]:
            self.assertEqual((self.out / name).read_bytes()[:4], b"\x89PNG")
        hertz, levels = self.table()
        self.assertEqual(hertz[levels.argmax()], 434e6 + synthetic.CARRIERS[0].offset)
        self.assertAlmostEqual(levels[:20].mean(), synthetic.NOISE_DENSITY, delta=0.1)

    def test_file_without_matplotlib(self):
        self.out.mkdir(parents=True)
        (self.out / "waterfall.png").write_text("of an earlier scan")
        flags = ["--nfft", "1k", "--overlap", "0.75", "--window", "kaiser:6"]
        with mock.patch.dict(sys.modules, WITHOUT_PLOTS):
            status, _, errors = run("scan", self.recording, "--out", self.out, *flags)
        self.assertEqual((status, len(errors)), (0, 1))
        self.assertRegex(errors[0], "^gpudsp: warning: no pictures.*matplotlib")
        self.assertEqual(self.results(), ["psd.csv"])
        self.assert_table_matches_scipy(nperseg=1000, noverlap=750, window=("kaiser", 6))

    def test_standard_input_cut_mid_sample(self):
        flags = ["--format", "cu8", "--rate", "1.6M", "--freq", "868.95e6"]
        done = subprocess.run(
            [*PROGRAM, "scan", "-", "--out", self.out, *flags],
            input=self.stored.tobytes() + b"\x80",
            capture_output=True,
            timeout=WAIT_SECONDS,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(b"standard input ends in the middle of a sample", done.stderr)
        self.assert_table_matches_scipy(nperseg=1024)

    def test_ctrl_c_on_a_file(self):
        self.assert_ctrl_c_writes_nothing("scan")

    def test_mistakes_in_the_arguments(self):
        self.assert_fails([], "required: command", 2)
        self.assert_fails(["scan", "demo"], "required: --out", 2)
        for flags, pattern, status in [
            (["--rate", "fast"], "--rate: 'fast' is not a number", 2),
            (["--rate", "0"], "--rate: 0 is not from 1 to", 2),
            (["--nfft", "1G"], "--nfft: 1G is not from 2 to 16777216", 2),
            (["--nfft", "100.5"], "not a whole number", 2),
            (["--overlap", "50"], "--overlap: 50 is not from 0 to 0.99", 2),
            (["--format", "mp3"], "--format: unsupported sample type 'mp3'", 2),
            (["--window", "kaiser"], "needs its beta", 2),
            (["--iq", "--channel", "0"], "not allowed with", 2),
            (["--window", "square"], "window.*square", 1),
            (["--device", "tpu"], "device.*tpu", 1),
            (["--device", "cuda:99"], "cuda", 1),
            (["--averages", "1M"], "may reach 131072", 1),
            (["--nfft", "65536"], "30000 samples, fewer than one segment", 1),
        ]:
            with self.subTest(flags):
                arguments = ["scan", self.recording, "--out", self.out, *flags]
                self.assert_fails(arguments, pattern, status)
        self.assertEqual(self.results(), [])

    def test_sources_that_cannot_be_scanned(self):
        for source, pattern in [
            (["soapy:driver=none"], "(cannot open the radio|without SoapySDR)"),
            (["tcp://127.0.0.1:1"], "needs --rate"),
            ([self.folder], "is a directory"),
            ([self.folder / "two\nlines.cu8"], r"two\\nlines.cu8: no such file"),
            (["x" * 5000], "(File name too long|no such file)"),
            (["-"], "standard input.*give --format"),
            (["-", "--format", "cu8"], "standard input.*give --rate"),
            (["demo", "--iq"], "demo takes no"),
        ]:
            with self.subTest(pattern):
                self.assert_fails(["scan", *source, "--out", self.out], pattern)
        self.assertFalse(self.out.exists())

    def test_closed_output_costs_no_result(self):
        with (
            mock.patch("builtins.print", side_effect=BrokenPipeError),
            mock.patch.dict(sys.modules, WITHOUT_PLOTS),
        ):
            run("scan", self.recording, "--out", self.out)
        self.assert_table_matches_scipy(nperseg=1024)

    def test_unwritable_out(self):
        self.assert_fails(["scan", "demo", "--out", self.recording], "is a file")
        self.assert_fails(["scan", "demo", "--out", self.recording / "x"], "cannot write")

    def test_failure_keeps_earlier_results(self):
        self.out.mkdir(parents=True)
        (self.out / "psd.csv").write_text("earlier")
        scan = ["scan", self.recording, "--out", self.out]
        self.assert_fails([*scan, "--format", "cf32"], "NaN.*give --format")
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with mock.patch("os.fsync", side_effect=full):
            self.assert_fails(scan, "cannot write .*psd.csv: No space")
        self.assertEqual(self.results(), ["psd.csv"])
        self.assertEqual((self.out / "psd.csv").read_text(), "earlier")


if __name__ == "__main__":
    gr_unittest.main()
