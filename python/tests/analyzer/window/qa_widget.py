# SPDX-License-Identifier: GPL-3.0-or-later
"""What the window draws and asks for, given known frames."""

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Histogram
from gnuradio.gpudsp.sources.controls import FrontEnd, Tuner

from tests import support as qa
from tests.support.window import (
    CENTRE,
    HAS_QT,
    RATE,
    ScriptedCase,
    ScriptedFeed,
    wait_for,
)

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window.band import pool
    from gnuradio.gpudsp.analyzer.window.fields import duration
    from PyQt5.QtCore import QPoint, QPointF, Qt
    from PyQt5.QtGui import QImage, QWheelEvent
    from PyQt5.QtTest import QTest
    from PyQt5.QtWidgets import QApplication, QLabel

FLAT = np.full(1000, 1e-9)
RADIO = Tuner(20.0, (50e6, 2e9), (1e5, 3e6), (0.0, 40.0))


class Drawing(ScriptedCase):
    def test_every_bin_reaches_its_pixel(self):
        for count, width in ((64, 500), (1000, 999), (1024, 300), (3000, 70)):
            pooled = pool(np.eye(count, dtype=np.uint8), (0, 1), width)
            pixels = (np.arange(count) + 0.5) / count * width
            np.testing.assert_array_equal(pooled.max(1), 1)
            np.testing.assert_allclose(
                pooled.argmax(1), pixels, atol=max(1, width / count)
            )

    def test_one_bin_in_a_million_shows_in_both_plots_at_any_zoom(self):
        power, index = np.full(2**20, 1e-9), 700_001
        power[index] = 1e-3
        hz = CENTRE + (index / 2**20 - 0.5) * RATE
        self.feed.put(power, rows=8)
        self.draw()
        self.press("p")
        for _ in range(3):
            for pane, y in (
                (self.spectrum, self.spectrum.y_of(-33)),
                (self.waterfall, 4),
            ):
                beside = hz - (pane.span()[1] - pane.span()[0]) / 7
                self.assertGreater(self.patch(pane, hz, y)[..., 2].max(), 150)
                self.assertLess(self.patch(pane, beside, y)[..., 2].max(), 70)
            self.press("+++")

    def test_traces_are_of_linear_power_and_of_one_epoch(self):
        self.choose(self.widget.settings_panel.view["average_seconds"], "Until cleared")
        for power, segments in ((1e-2, 1), (1e-6, 7), (1e-4, 2)):
            self.feed.put(np.full(64, power), segments=segments)
        self.draw()
        traces = {name: power[0] for name, power in self.model.traces.power.items()}
        wanted = {"live": 1e-4, "average": 1.0207e-3, "max": 1e-2, "min": 1e-6}
        for name, power in wanted.items():
            self.assertAlmostEqual(traces[name] / power, 1, places=5)
        for epoch, keys in ((1, ""), (1, "c")):
            self.press(keys)
            self.feed.put(np.full(64, level := 1e-5 / (1 + len(keys))), epoch=epoch)
            self.draw()
            np.testing.assert_allclose(
                list(self.model.traces.power.values()), level, 1e-6
            )

    def test_invalid_power_leaves_no_mark(self):
        for power in (np.nan, np.inf, 1e-3, np.nan, 1e-3):
            self.feed.put(np.full(64, power))
            self.draw()
            self.press("pna")
        for name in ("live", "average", "max", "min"):
            np.testing.assert_allclose(self.model.traces.power[name], 1e-3, 1e-5)
        self.feed.put(np.full(64, np.nan), maximum=np.ones(64, np.float32))
        self.draw()
        np.testing.assert_array_equal(self.model.traces.power["max"], 1)

    def test_persistence_is_drawn_in_its_cells_and_fades(self):
        cells = np.zeros((8, 100), np.float32)
        cells[5, 25:50] = 1  # -75 to -70 dBFS, and bins 625 to 749

        def blue(fractions, spectra, hz=0.18 * RATE, level=-72.5):
            self.feed.put(
                FLAT, histogram=Histogram(fractions, -100, -60, 500, 999, spectra)
            )
            self.draw()
            return self.patch(self.spectrum, CENTRE + hz, self.spectrum.y_of(level)).min(
                (0, 1)
            )[0]

        self.assertGreater(blue(cells, 1), 150)
        self.assertLess(blue(cells, 1, level=-78), 30)
        self.assertLess(blue(cells, 1, hz=0.3 * RATE), 30)
        self.assertGreater(blue(0 * cells, 10), 100)
        self.press("+")
        self.assertLess(blue(cells, 1), 30)  # too coarse for the view
        self.press("f")
        self.assertLess(blue(0 * cells, 5000), 30)

    def test_a_late_mask_lands_on_its_rows(self):
        mask = np.zeros((10, 1000), np.uint8)
        mask[:, 200:300] = 1
        self.feed.put(FLAT, rows=30)
        self.draw()
        self.feed.put(FLAT, rows=10, mask=mask, first_mask_row=10)
        self.draw()
        red = [
            self.patch(self.waterfall, CENTRE - RATE / 4, y)[..., 2] for y in (15, 25, 35)
        ]
        self.assertEqual([each.min() > 110 for each in red], [False, True, False])
        wait_for(lambda: "Occupancy 10.0%" in self.widget.heading.text(), "occupancy")


class Controls(ScriptedCase):
    def setUp(self):
        super().setUp()
        self.feed.put(FLAT)
        self.draw()

    def scroll(self, canvas, at):
        places = QPointF(at), QPointF(canvas.mapToGlobal(at)), QPoint(), QPoint(0, 240)
        wheel = QWheelEvent(*places, Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
        QApplication.sendEvent(canvas, wheel)

    def test_zoom_and_pan_are_linked_and_reach_the_feed(self):
        self.press("+")
        self.drag(self.waterfall, Qt.LeftButton, CENTRE + 100e3, CENTRE)
        wait_for(lambda: self.feed.asked.span[0] > 0.3, "the span")
        np.testing.assert_allclose(self.feed.asked.span, (0.35, 0.85), atol=0.003)
        self.assertEqual(self.spectrum.span(), self.waterfall.span())
        levels = self.spectrum.levels()
        self.assertEqual((self.feed.asked.min_db, self.feed.asked.max_db), levels)
        self.scroll(*self.point(self.spectrum, CENTRE))
        self.assertLess(np.diff(self.waterfall.span()), 0.4 * RATE)
        self.assertEqual(self.spectrum.levels(), levels)
        self.press("f")
        wait_for(lambda: self.feed.asked.span == (0, 1), "the full span")

    def test_levels_follow_a_peak_until_they_are_set_by_hand(self):
        self.feed.put(FLAT, maximum=np.float32(FLAT * 1e6))
        self.draw()
        self.assertGreater(self.spectrum.levels()[1], -30)
        self.scroll(self.spectrum.getViewWidget().viewport(), QPoint(45, 100))
        levels = self.spectrum.levels()
        self.feed.put(FLAT, maximum=np.float32(FLAT * 1e9))
        self.draw()
        self.assertEqual(self.spectrum.levels(), levels)
        self.press("a")
        self.assertGreater(self.spectrum.levels()[1], 0)

    def test_settings_reach_the_feed(self):
        fields = self.widget.settings_panel.settings
        texts = {"nfft": "256", "window": "Hann", "overlap": "75%", "averages": "16"}
        for name, text in texts.items():
            self.choose(fields[name], text)
        self.tick(fields["persistence"])
        self.tick(fields["flagger"])
        self.assertEqual(
            [getattr(self.feed.asked, name) for name in fields],
            [256, "hann", 0.75, 16, False, True],
        )

    def test_a_radio_is_tuned_within_its_ranges(self):
        panel, notice = self.widget.source_panel, self.widget.status_bar.notice
        self.click(self.spectrum, CENTRE, double=True)
        self.assertIn("fixed", notice.text())
        self.set_status(tuner=RADIO)
        for text, complaint in (("3G", "50 MHz to 2 GHz"), ("fast", "not a number")):
            self.type_in(panel.frequency, text)
            self.assertIn(complaint, notice.text())
        self.type_in(panel.frequency, "433.92M")
        self.type_in(panel.rate, "250k")
        self.type_in(panel.gain, "33")
        self.click(self.waterfall, CENTRE + 200e3, double=True)
        *typed, (name, hz) = self.feed.controls
        self.assertEqual(typed, [("frequency", 433.92e6), ("rate", 250e3), ("gain", 33)])
        self.assertEqual(name, "frequency")
        self.assertAlmostEqual(hz, CENTRE + 200e3, delta=RATE / 900)

    def test_a_radios_further_controls(self):
        stages = ("LNA", 8.0, 0.0, 40.0), ("VGA", 2.0, 0.0, 62.0)
        self.set_status(
            tuner=RADIO, front_end=FrontEnd(("A", "B"), "A", 2e6, False, stages)
        )
        panel = self.widget.source_panel
        self.type_in(panel.frequency, "7.1M")  # which its driver does not list
        self.choose(panel.radio.antenna, "B")
        self.type_in(panel.radio.bandwidth, "1.5M")
        self.type_in(panel.radio.stages["VGA"], "30")
        self.tick(panel.radio.agc)
        asked = {"frequency": 7.1e6, "antenna": 1, "bandwidth": 1.5e6, "gain:VGA": 30}
        self.assertEqual(dict(self.feed.controls), asked | {"agc": 1})
        self.set_status(front_end=None)
        self.assertIsNone(panel.radio)

    def test_the_status_claims_only_what_is_known(self):
        bar = self.widget.status_bar
        for is_known in (False, True):
            self.set_status(counts_overflows=is_known, clipped=0.025 * is_known)
            self.assertEqual(bar.no_overflows.isVisible(), is_known)
            self.assertEqual(bar.clipping.isVisible(), is_known)
        self.assertEqual(bar.clipping.text(), "Clipping: 2.5%")

    def test_the_status_has_a_frame_rate_only_while_frames_are_drawn(self):
        rates = self.widget.status_bar.rates
        self.set_status(samples_per_second=999_700.0)
        self.assertRegex(rates.text(), r" 1 MS/s +\d+ frames/s")
        self.press(" ")
        self.assertEqual(rates.text().split(), ["1", "MS/s", "Paused"])
        self.set_status(ended=True)
        self.assertEqual(rates.text().split(), ["Ended"])

    def test_a_short_recording_gives_its_length_and_why_nothing_shows(self):
        self.show(ScriptedFeed(ended=True, position=1e-3, duration=1e-3))
        labels = [each.text() for each in self.widget.findChildren(QLabel)]
        self.assertIn("1.0 of 1.0 ms", labels)
        self.assertIn("smaller FFT size", self.widget.heading.text())

    def test_a_time_that_rounds_up_takes_the_next_unit(self):
        shown = [duration(seconds, 3) for seconds in (0.9997, 0.9997e-3, 0.9994)]
        self.assertEqual(shown, ["1 s", "1 ms", "999 ms"])

    def test_a_recording_loops_and_seeks(self):
        self.set_status(position=2.0, duration=10.0)
        self.tick(self.widget.source_panel.loop)
        QTest.keyClick(self.widget.source_panel.position, Qt.Key_PageUp)
        self.assertEqual(self.feed.controls, [("loop", 1), ("position", 3)])

    def test_the_heading_gives_the_tuning_at_full_span(self):
        wait_for(lambda: "Centre" in self.widget.heading.text(), "the heading")
        self.assertRegex(self.widget.heading.text(), "^Centre 100 MHz +Span 1 MHz")

    def test_status_is_shown_as_plain_text(self):
        name = "<b>" + "x" * 250
        self.set_status(
            source=name, problem="<img src=a>\x1b", overflows=3, device="cuda:1"
        )
        labels = [each for each in self.widget.findChildren(QLabel) if each.isVisible()]
        self.assertEqual({each.textFormat() for each in labels}, {Qt.PlainText})
        for text in (name, "<img src=a>\\x1b", "Overflows: 3", "cuda:1", "RBW 2 kHz"):
            self.assertIn(text, " ".join(each.text() for each in labels))
        self.assertEqual(self.widget.width(), 1280)

    def save(self, key, path):
        self.press(key, Qt.ControlModifier)
        self.answer(path)
        wait_for(self.widget.status_bar.notice.isVisible, "a message")

    def test_csv_has_every_bin_in_the_unit_on_show(self):
        power = np.abs(qa.noise(1000)) ** 2
        self.feed.put(power, epoch=1, maximum=np.float32(2 * power))
        self.draw()
        self.choose(self.widget.settings_panel.view["density"], "dBFS/Hz")
        self.save("e", self.folder / "out")
        table = np.genfromtxt(self.folder / "out.csv", delimiter=",", names=True)
        np.testing.assert_array_equal(
            table["frequency_hz"], 99.5e6 + 1e3 * np.arange(1000)
        )
        for name, factor in (("live", 1), ("average", 1), ("max", 2), ("min", 1)):
            wanted = 10 * np.log10(factor * power / 2e3)
            np.testing.assert_allclose(table[f"{name}_dbfs_per_hz"], wanted, atol=1e-3)

    def test_png_is_the_window(self):
        self.save("s", self.folder / "out.png")
        image = QImage(str(self.folder / "out.png"))
        self.assertEqual(image.size(), self.widget.size())
        self.assertEqual(image.pixel(20, 20), self.widget.grab().toImage().pixel(20, 20))

    def test_a_file_that_cannot_be_written_is_reported(self):
        (self.folder / "out.csv").symlink_to(self.folder / "missing" / "out.csv")
        self.save("e", self.folder / "out.csv")
        self.assertRegex(self.notice(), "cannot write .*out.csv")


if __name__ == "__main__":
    gr_unittest.main()
