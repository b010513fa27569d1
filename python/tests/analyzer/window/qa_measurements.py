# SPDX-License-Identifier: GPL-3.0-or-later
"""The window's readings of known signals, through the real blocks."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.window import CENTRE, HAS_QT, RATE, WindowCase, tone, wait_for

if HAS_QT:
    from PyQt5.QtCore import Qt

NFFT, LENGTH = 4096, 100_000
BIN_HZ = RATE / NFFT


@qa.on_every_device
class Readings(WindowCase):
    def assert_reads(self, name, hz, level, unit="dBFS", bins=0.5):
        reading = self.reading(name)
        self.assertAlmostEqual(reading[0], hz, delta=bins * BIN_HZ)
        self.assertAlmostEqual(reading[1], level, delta=0.1)
        self.assertEqual(reading[2], unit)

    def test_markers_read_tones(self):
        tones = (123_400, -10.0), (-301_230, -33.3), (400_010, -51.0)
        signal = sum(tone(*each, LENGTH) for each in tones) + 1e-4 * qa.noise(LENGTH)
        self.analyze(signal, window="flattop")
        self.wait_for_segments(50)
        for key, (hz, level) in zip("pnn", tones, strict=True):
            self.press(key)
            self.assert_reads("M1", CENTRE + hz, level)
        self.click(self.waterfall, CENTRE - 299e3)
        self.assert_reads("M1", CENTRE - 301_230, -33.3)
        self.press("dp")
        self.assert_reads("M2-M1", 424_630, 23.3, "dB", bins=1)
        self.type_in(self.widget.settings_panel.offset, "-7.5")
        self.assert_reads("M1", CENTRE - 301_230, -40.8, "dB")
        self.assert_reads("M2-M1", 424_630, 23.3, "dB", bins=1)

    def test_band_power_and_density_of_noise(self):
        source, variance = qa.Feed(8), 2 * 0.4**2
        source.push(qa.noise(2_000_000).astype(np.complex64))
        self.analyze(source)
        self.wait_for_segments(950)
        self.drag(self.spectrum, Qt.RightButton, CENTRE + 150e3, CENTRE - 100e3)
        level = 10 * np.log10(variance * 250e3 / RATE)
        self.assert_reads("Band", 250e3, level, bins=8)
        self.choose(self.widget.settings_panel.view["density"], "dBFS/Hz")
        self.assert_reads("Band", 250e3, level, bins=8)
        shown = 10 * np.log10(self.model.traces.power["average"].mean())
        shown += self.spectrum.level_axis.offset
        self.assertAlmostEqual(shown, 10 * np.log10(variance / RATE), delta=0.1)

    def test_pause_holds_the_picture_and_loses_no_peak(self):
        source, quiet = qa.Feed(8), (1e-3 * qa.noise(LENGTH)).astype(np.complex64)
        source.push(quiet)
        self.analyze(source)
        self.choose(self.widget.settings_panel.view["marker_trace"], "Max hold")
        self.wait_for_segments(10)
        self.press(" ")
        frame = self.model.frame
        for piece in (tone(RATE / 8, -20, 2 * NFFT).astype(np.complex64), quiet):
            source.push(piece)
        wait_for(lambda: self.feed.samples() == source.pushed, "the samples")
        wait_for(lambda: self.model.newest_frame is not frame, "a later frame")
        self.wait_for_timers()
        self.assertIs(self.model.frame, frame)
        self.press(" ")
        self.wait_for_segments(80)
        self.press("p")
        self.assert_reads("M1", CENTRE + RATE / 8, -20)


class Endurance(WindowCase):
    device = "auto"

    def test_one_segment_in_1e8_samples_shows_in_max_hold(self):
        source, quiet = qa.Feed(8), (1e-2 * qa.noise(2**20)).astype(np.complex64)
        loud = quiet.copy()
        loud[7 * NFFT : 8 * NFFT] += tone(-RATE / 4, -20, NFFT)
        for piece in range(96):
            source.push(loud if piece == 61 else quiet)
        source.end()
        self.analyze(source, persistence=False)
        self.choose(self.widget.settings_panel.view["marker_trace"], "Max hold")
        self.wait_for_segments(10**8 // (NFFT // 2))
        self.press("p")
        hz, level, _ = self.reading("M1")
        self.assertAlmostEqual(hz, CENTRE - RATE / 4, delta=BIN_HZ / 2)
        self.assertAlmostEqual(level, -20, delta=0.1)


if __name__ == "__main__":
    gr_unittest.main()
