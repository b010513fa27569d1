# SPDX-License-Identifier: GPL-3.0-or-later
"""What the first release let users import and type still works, with its arguments."""

import importlib
import subprocess
import sys
import unittest
from contextlib import closing

import numpy as np
from gnuradio import gpudsp, gr, gr_unittest
from gnuradio.gpudsp import commands
from scipy.signal import welch

from tests import support as qa
from tests.support.commands import PROGRAM, CommandCase, run
from tests.support.window import HAS_QT

NAMES = {
    "": """backends block channelizer channelizer_taps cuda_problem fft fft2d gpu_info
        gpus next_fast_size persistence recording_source rfi_flagger version
        welch_psd""",
    ".sources": "ReaderSource open_reader synthetic",
    ".sources.synthetic": """CHANNELS CHANNEL_SPACING RATE SECONDS STATIONS
        SyntheticReader band""",
    ".survey": "Settings decibels measure",
}
SOURCE_FLAGS = "--device cpu --format cs16 --rate 2.4M --freq 433.92M --capture 0"
SPECTRUM_FLAGS = "--nfft 4096 --overlap 0.75 --window kaiser:8 --averages 2"
LIVE_FLAGS = (
    f"{SOURCE_FLAGS} {SPECTRUM_FLAGS} --once --gain 30 --no-persistence --flagger"
)


class Imports(qa.TestCase):
    def test_names(self):
        for suffix, names in NAMES.items():
            module = importlib.import_module(f"gnuradio.gpudsp{suffix}")
            self.assertEqual([n for n in names.split() if not hasattr(module, n)], [])
        self.assertLessEqual(set(NAMES[""].split()), set(gpudsp.__all__))

    @unittest.skipUnless(HAS_QT, "PyQt5 or pyqtgraph is not installed")
    def test_the_window(self):
        self.assertTrue(issubclass(gpudsp.spectrum_sink, gr.hier_block2))
        command = [sys.executable, "-m", "gnuradio.gpudsp.display.speed", "--help"]
        usage = subprocess.check_output(command, text=True)
        for flag in ("--device", "--rate", "--png", "--nfft", "--size", "--seconds"):
            self.assertIn(flag, usage)

    def test_the_sources_of_the_example_and_of_grc(self):
        from gnuradio.gpudsp.sources import ReaderSource, open_reader, synthetic

        for reader, expected in [
            (open_reader("demo"), synthetic.band(4_800_000, start=0, seed=0)),
            (synthetic.SyntheticReader(0.1, 7), synthetic.band(240_000, seed=7)),
        ]:
            top, sink = gr.top_block(), qa.Capture(8, np.complex64)
            source = ReaderSource(reader.read_into, 8)
            top.connect(source, sink)
            top.run()
            self.assertEqual(reader.samples, len(expected))
            np.testing.assert_array_equal(sink.items[:, 0], expected)

    def test_the_survey_of_the_manual(self):
        from gnuradio.gpudsp.sources import open_reader, synthetic
        from gnuradio.gpudsp.survey import Settings, decibels, measure

        with closing(open_reader("demo")) as source:
            survey = measure(source, Settings(nfft=4096, sensitivity=1.0))
        options = {"nperseg": 4096, "detrend": False, "return_onesided": False}
        offsets, power = welch(synthetic.band(4_800_000), 2.4e6, **options)
        peak = survey.frequencies[survey.mean.argmax()]
        self.assertAlmostEqual(peak, 434e6 + offsets[power.argmax()], 3)
        self.assertAlmostEqual(
            decibels(survey.mean).max(), 10 * np.log10(power.max()), delta=0.01
        )
        self.assertTrue(survey.flags.events)


class Commands(CommandCase):
    def test_the_module_is_the_program(self):
        self.assertIn(
            gpudsp.version(), subprocess.check_output([*PROGRAM, "info"], text=True)
        )

    def test_those_that_write_files(self):
        for line, result in [
            ("scan demo", "psd.csv"),
            ("scan demo --flag --sensitivity 2", "events.sigmf-meta"),
            (f"scan FILE {SOURCE_FLAGS} {SPECTRUM_FLAGS} --channel 0", "psd.csv"),
            ("split demo --channels 50 --select -22..-15", "channel_35.sigmf-data"),
            (
                "split FILE --channels 8 --decimation 4 --at 868.95M",
                "channel_0.sigmf-meta",
            ),
            (
                f"split FILE {SOURCE_FLAGS} --channels 2 --taps-per-channel 5 --force",
                "channel_1.sigmf-meta",
            ),
        ]:
            with self.subTest(line):
                words = [self.recording if w == "FILE" else w for w in line.split()]
                self.assertEqual(run(*words, "--out", self.out)[0], 0)
                (self.out / result).unlink()

    def test_those_that_wait_for_a_user_are_understood(self):
        for line in [
            "view",
            "view soapy:driver=rtlsdr --freq 433.92M --rate 2.4M --gain 30",
            "view tcp://127.0.0.1:5555 --rate 10M --format cs16",
            f"view x.wav {LIVE_FLAGS} --iq",
            f"serve x.wav {LIVE_FLAGS} --channel 1 --bind 127.0.0.1 --port 0 --control",
            "serve --no-control --persistence --no-flagger",
        ]:
            words = line.split()
            args = commands._parser().parse_args(words)
            self.assertEqual(args.command, words[0])
            self.assertIn(args.source, ("demo", *words[1:2]))


if __name__ == "__main__":
    gr_unittest.main()
