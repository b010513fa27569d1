# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/monitoring_station.py, alone and as the benchmark's row."""

import json
import re
import sys

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources.busy_band import BusyBand
from scipy import signal

from tests.support.examples import ExampleCase
from tests.support.window import WindowCase

SMALL = "--rate", "480e3", "--seconds", "3"


class Station(ExampleCase, WindowCase):
    def test_it_hears_each_call_with_its_window_open(self):
        script = "monitoring_station", *SMALL, "--channels", "8"
        last = self.run_python(*script).splitlines()[-1]
        seconds, signals, calls, _, lost = map(float, re.findall(r"[\d.]+", last))
        self.assertAlmostEqual(calls, 8 * (seconds + 0.25), delta=8)
        self.assertGreater(signals, 8)
        self.assertEqual(lost, 0)

    def test_every_branch_has_every_sample_from_one_upload(self):
        bench = sys.executable, "-m", "gnuradio.gpudsp.bench", "station", *SMALL
        self.execute(*bench, "--device", "test", "--json", "rows.json")
        (row,) = json.loads((self.folder / "rows.json").read_text())
        self.assertGreaterEqual(row["samples"], 3 * 480e3)

    def test_the_band_has_each_tone_on_its_channel_for_half_the_time(self):
        band = BusyBand(480e3, 10, seed=3)
        band.write(self.folder / "band")
        x = np.fromfile(self.folder / "band", "<i2").astype(float).view(complex) / 2**15
        for hertz, tone in zip(band.frequencies, band.tones, strict=True):
            mixed = x * np.exp(-2j * np.pi * hertz / 480e3 * np.arange(len(x)))
            channel = signal.resample(mixed, 12_000)
            power = np.convolve(abs(channel) ** 2, np.ones(24) / 24, "same")
            is_on = 10 * np.log10(power) > band.channel_noise_db + 19
            self.assertAlmostEqual(is_on.mean(), 0.5, delta=0.01)
            audio = np.angle(channel[1:] * channel[:-1].conj()) * is_on[1:]
            self.assertEqual(abs(np.fft.rfft(audio, 12_000)).argmax(), tone)

    def test_a_band_that_cannot_be_made_is_refused(self):
        with self.assertRaisesRegex(ValueError, "channels=11: must be from 1 to 10"):
            BusyBand(480e3, 11)
        with self.assertRaisesRegex(ValueError, "rate=480050"):
            BusyBand(480_050, 1)


if __name__ == "__main__":
    gr_unittest.main()
