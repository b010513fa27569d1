# SPDX-License-Identifier: GPL-3.0-or-later
"""The mask is built, drawn, loaded and saved in the window."""

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Capturing
from gnuradio.gpudsp.analyzer.orders import Mask, Trigger
from gnuradio.gpudsp.monitoring.limits import read_points
from scipy import signal

from tests.support.window import CENTRE, HAS_QT, RATE, ScriptedCase

if HAS_QT:
    from PyQt5.QtCore import Qt

HERTZ = CENTRE - RATE / 2 + 1e3 * np.arange(1000)
PER_BIN_DB = 10 * np.log10(2e3)  # the scripted frames' RBW
PIXEL_HZ, PIXEL_DB = RATE / 900, 0.25


class MaskCase(ScriptedCase):
    capturing = Capturing()

    def setUp(self):
        super().setUp()
        self.panel = self.widget.mask_panel
        self.power = np.full(1000, 1e-9)
        self.power[700] = 1e-5
        self.feed.put(self.power)
        self.draw()
        self.wait_for_timers()

    def mask(self):
        return self.feed.trigger().mask

    def limits(self, hertz):
        return np.interp(hertz, self.mask().hertz, self.mask().levels, np.inf, np.inf)

    def is_drawn_at(self, hz, level):
        blue, _, red = self.patch(self.spectrum, hz, self.spectrum.y_of(level)).T
        return bool((np.minimum(blue, red) > 110).any())


class Building(MaskCase):
    def test_it_is_the_offset_over_each_bin_in_view(self):
        self.type_in(self.panel.offset, "12")
        self.push(self.panel.build)
        over = self.limits(HERTZ) - 10 * np.log10(self.power)
        self.assertGreater(over.min(), 12 - 1e-4)
        np.testing.assert_allclose(over[np.r_[:690, 700, 710:1000]], 12, atol=1e-4)
        self.assertTrue(self.is_drawn_at(CENTRE, -78))
        self.assertFalse(self.is_drawn_at(CENTRE, -70))
        self.press("+")
        self.push(self.panel.build)
        ends = self.mask().hertz[[0, -1]]
        np.testing.assert_allclose(ends, self.spectrum.span(), rtol=0, atol=1e3)

    def test_edits_are_undone_in_turn(self):
        self.assertFalse(self.panel.undo.isEnabled())
        self.push(self.panel.build)
        built = self.mask()
        self.press("k")
        self.drag(self.spectrum, Qt.LeftButton, CENTRE - 1e5, CENTRE + 1e5)
        drawn = self.mask()
        self.assertIsNot(drawn, built)
        self.wait_for_timers()
        self.push(self.panel.clear)
        for wanted in (drawn, built, None, None):
            self.press("z", Qt.ControlModifier)
            self.assertIs(self.mask(), wanted)

    def test_it_leaves_out_ends_that_were_not_measured(self):
        self.power[:100] = np.nan
        self.feed.put(self.power, epoch=1)
        self.draw()
        self.push(self.panel.build)
        self.assertEqual(self.mask().hertz[0], HERTZ[100] - 500)
        self.assertAlmostEqual(self.mask().levels.min(), -70, places=3)

    def test_it_can_follow_the_max_hold(self):
        self.feed.put(self.power, maximum=np.float32(10 * self.power))
        self.draw()
        self.choose(self.panel.trace, "Max hold")
        self.push(self.panel.build)
        self.assertAlmostEqual(self.limits(CENTRE), -80 + 20, places=3)

    def test_noise_stays_under_it_at_the_usual_offset(self):
        def segments(count, seed):
            samples = np.random.default_rng(seed).normal(0, 0.01, 2000 * count)
            options = {"return_onesided": False, "scaling": "spectrum", "detrend": False}
            return signal.spectrogram(
                samples.view(complex), 1, "hann", 1000, 0, **options
            )

        self.feed.put(segments(16, 1)[2].mean(1), epoch=1)
        self.draw()
        self.push(self.panel.build)
        highest = 10 * np.log10(segments(2000, 2)[2].max(1))
        self.assertLess((highest - self.limits(HERTZ)).max(), -4)

    def test_it_takes_the_unit_on_show_but_not_the_level_offset(self):
        self.choose(self.widget.settings_panel.view["density"], "dBFS/Hz")
        self.type_in(self.widget.settings_panel.offset, "30")
        self.push(self.panel.build)
        self.assertTrue(self.mask().density)
        self.assertAlmostEqual(self.limits(CENTRE), -70 - PER_BIN_DB, places=3)
        self.assertTrue(self.is_drawn_at(CENTRE, -70))
        self.feed.put(self.power, epoch=1, rbw=2e4)
        self.draw()
        self.assertTrue(self.is_drawn_at(CENTRE, -60))

    def test_clearing_it_disarms(self):
        self.press("t")
        self.wait_for_timers()
        self.push(self.panel.clear)
        self.assertEqual(self.feed.trigger(), Trigger())
        self.assertFalse(self.is_drawn_at(CENTRE, -70))


class Drawing(MaskCase):
    def setUp(self):
        super().setUp()
        self.press("k")

    def tap(self, khz, level, button=None):
        y = self.spectrum.y_of(level)
        self.click(self.spectrum, CENTRE + 1e3 * khz, y=y, button=button)

    def stroke(self, start, end):
        khz, levels = np.transpose([start, end])
        ys = self.spectrum.y_of(levels)
        self.drag(self.spectrum, Qt.LeftButton, *(CENTRE + 1e3 * khz), ys=ys)

    def assert_points(self, *points):
        khz, levels = np.transpose(points)
        hertz = self.mask().hertz - CENTRE
        np.testing.assert_allclose(hertz, 1e3 * khz, atol=1.5 * PIXEL_HZ)
        np.testing.assert_allclose(self.mask().levels, levels, atol=PIXEL_DB)

    def test_points_are_added_moved_and_removed(self):
        self.tap(0, -70)
        self.assert_points((-500, -70), (500, -70))
        self.tap(100, -50)
        self.tap(-100, -60)
        self.assert_points((-500, -70), (-100, -60), (100, -50), (500, -70))
        self.stroke((-100, -60), (300, -80))  # past its neighbour
        self.assert_points((-500, -70), (100, -80), (100, -50), (500, -70))
        self.tap(100, -50, Qt.RightButton)
        self.assert_points((-500, -70), (100, -80), (500, -70))
        self.assertEqual(self.model.markers.hz, [])

    def test_a_line_replaces_its_stretch(self):
        self.stroke((300, -60), (-300, -80))
        self.assert_points((-300, -80), (300, -60))
        self.stroke((0, -50), (150, -50))
        steps = (0, -70), (0, -50), (150, -50), (150, -65)
        self.assert_points((-300, -80), *steps, (300, -60))
        self.stroke((-400, -55), (400, -55))
        self.assert_points((-400, -55), (400, -55))
        self.tap(400, -55, Qt.RightButton)
        self.assertIsNone(self.mask())

    def test_an_armed_mask_stays_armed_and_in_its_unit(self):
        hertz = CENTRE + np.array([-4e5, 4e5])
        self.feed.order(Trigger(Mask(hertz, np.full(2, -70 - PER_BIN_DB), True), True))
        self.wait_for_timers()
        self.tap(0, -50)
        self.assertTrue(self.feed.trigger().armed and self.mask().density)
        wanted = np.array([-70, -50, -70]) - PER_BIN_DB
        np.testing.assert_allclose(self.mask().levels, wanted, atol=PIXEL_DB)

    def test_afterwards_the_mouse_is_as_before(self):
        self.press("k")
        self.tap(200, -50)
        self.assertEqual((self.mask(), self.model.markers.hz), (None, [HERTZ[700]]))


class Files(MaskCase):
    def load(self, text):
        (self.folder / "in.csv").write_text(text)
        self.push(self.panel.load)
        self.answer(self.folder / "in.csv")
        self.wait_for_timers()

    def test_monitors_file_is_a_density(self):
        self.load("frequency_hz,psd_db\n99.8M,-100\n100M,-100\n100M,-90\n100.2M,-90\n")
        self.assertTrue(self.mask().density)
        self.assertEqual(list(self.mask().levels), [-100, -100, -90, -90])
        self.assertTrue(self.is_drawn_at(CENTRE + 1e5, -90 + PER_BIN_DB))
        self.assertFalse(self.is_drawn_at(CENTRE + 3e5, -90 + PER_BIN_DB))

    def test_monitor_reads_what_is_saved(self):
        self.push(self.panel.build)
        self.wait_for_timers()
        self.push(self.panel.save)
        self.answer(self.folder / "out")
        hertz, levels = read_points(self.folder / "out.csv")
        np.testing.assert_allclose(hertz, self.mask().hertz, rtol=0, atol=1e-3)
        np.testing.assert_allclose(levels + PER_BIN_DB, self.mask().levels, atol=1e-3)

    def test_a_bad_file_leaves_the_mask_and_one_for_another_band_says_so(self):
        self.push(self.panel.build)
        built = self.mask()
        for rows, complaint in (("1M,loud\n", "line 2"), ("1,-9\n1e30,-9\n", "hertz")):
            self.load("frequency_hz,psd_db\n" + rows)
            self.assertIn(complaint, self.notice())
            self.assertIs(self.mask(), built)
        self.load("frequency_hz,psd_db\n1M,-90\n2M,-90\n")
        self.assertIn("outside", self.panel.state.text())
        self.assertIn("outside", self.widget.trigger_panel.state.text())

    def test_one_low_point_in_a_million_shows(self):
        hertz = np.linspace(HERTZ[0], HERTZ[-1], 2**20)
        levels = np.full(2**20, -50.0)
        levels[300_001] = -80
        self.feed.order(Trigger(Mask(hertz, levels)))
        self.wait_for_timers()
        self.assertTrue(self.is_drawn_at(hertz[300_001], -75))
        self.assertFalse(self.is_drawn_at(hertz[400_000], -75))


if __name__ == "__main__":
    gr_unittest.main()
