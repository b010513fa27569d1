# SPDX-License-Identifier: GPL-3.0-or-later
"""How the window moves through time and what it orders, given known frames."""

from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Captured, Capturing, Detail, Settings
from gnuradio.gpudsp.analyzer.orders import Keep, Look, SaveBox

from tests.support.waterfall import BINS, FLOOR, ROW_SAMPLES, TimeCase, hz_of, rows_with
from tests.support.window import (
    CENTRE,
    HAS_QT,
    RATE,
    ScriptedCase,
    ScriptedFeed,
    colours,
    wait_for,
)

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window import looks
    from gnuradio.gpudsp.analyzer.window.lines import zero_span
    from PyQt5.QtCore import QEvent, QPoint, Qt
    from PyQt5.QtTest import QTest

ROWS, LOUD, HZ = 1024, 1e-3, hz_of(710)
END, OVERLAP = ROWS * ROW_SAMPLES, BINS // 2


class BurstCase(TimeCase, ScriptedCase):
    """The 41st row from the top has a burst."""

    capturing = Capturing(samples=((0, END + OVERLAP),))

    def setUp(self):
        super().setUp()
        self.time, self.strip = self.model.time, self.widget.timing.strip
        self.put(rows_with(ROWS, (-41, 700, 719, LOUD)), time=86400.0 * 20000 + 3600)
        self.plots.colour_bar.setYRange(-100, -50, padding=0)
        self.model.view.autoscale = False
        self.wait_for_timers()
        self.feed.orders.clear()

    def latest(self, kind):
        self.wait_for_timers()
        return self.feed.ordered(kind)[-1]

    def answer(self, look, start, stop):
        """With a burst in those samples."""
        step = look.row_segments * (BINS - OVERLAP)
        firsts = np.arange(look.start, look.stop - OVERLAP - step + 1, step)
        is_on = (firsts >= start) & (firsts < stop)
        rows = rows_with(len(firsts), (is_on, 700, 719, LOUD))
        band = [np.where(is_on, np.float32(p), FLOOR) for p in (0.1, 0.2) if look.band]
        columns = hz_of(0), RATE / BINS, rows, rows, *band
        self.feed.details.append(Detail(look, Settings(BINS), look.start, step, *columns))
        wait_for(lambda: not self.feed.details, "the detail to be taken")


class Moving(BurstCase):
    def test_zooming_out_merges_rows_and_stays_live(self):
        self.assertEqual(self.bright_lines(HZ), [40])
        self.press(",,")
        self.assertEqual(self.bright_lines(HZ), [10])
        self.assertRegex(
            self.note("History"), "^80 ms a pixel +History 20.5 s of 22.3 min"
        )
        self.put(rows_with(20))
        self.assertEqual(self.bright_lines(HZ), [15])
        self.assertEqual(self.feed.orders, [])

    def test_a_view_that_is_scrolled_back_stays_while_rows_arrive(self):
        self.put(rows_with(self.time.height))
        self.assertEqual(self.bright_lines(HZ), [])
        for _ in range(4):
            self.press(Qt.Key_Down, Qt.ShiftModifier)
        self.assertEqual(self.latest(Keep), Keep(True))
        self.put(rows_with(30, (-6, 100, 119, 1.0)))
        self.assertEqual([self.bright_lines(hz) for hz in (HZ, hz_of(110))], [[40], []])
        self.assertEqual(self.model.traces.power["max"][110], 1)
        self.drag(self.waterfall, Qt.LeftButton, CENTRE, CENTRE, ys=(90, 65))
        self.assertEqual(self.bright_lines(HZ), [15])
        QTest.mouseClick(self.strip.live, Qt.LeftButton)
        self.assertEqual(self.bright_lines(hz_of(110)), [5])
        self.assertEqual(self.feed.orders, [Keep(True), Keep(False)])
        self.assertFalse(self.strip.live.isVisible())

    def test_scrolling_stops_at_both_ends(self):
        for notches, edge, wanted in ((-500, 0, 0), (500, 1, END / RATE)):
            self.wheel(*self.point(self.waterfall, CENTRE), notches, Qt.ShiftModifier)
            self.assertAlmostEqual(self.time.lines().times()[edge], wanted)

    def test_pause_keeps_the_samples_and_loses_no_row(self):
        self.press(" ")
        self.put(rows_with(500, (-3, 100, 119, 1.0)))
        self.assertEqual(self.bright_lines(HZ), [40])
        self.assertLess(self.model.traces.power["max"][110], 1)
        self.press(" ")
        self.assertEqual(self.bright_lines(hz_of(110)), [2])
        self.assertEqual(self.model.traces.power["max"][110], 1)
        self.assertEqual(self.feed.orders, [Keep(True), Keep(False)])

    def test_zooming_keeps_the_top_of_a_view_that_is_not_full(self):
        self.press(",,,, ")
        self.put(rows_with(3000))
        self.press("....")
        self.assertEqual(self.bright_lines(HZ), [40])

    def test_the_wheel_zooms_about_the_pointer(self):
        canvas, at = self.point(self.waterfall, CENTRE, 41)
        span = self.waterfall.span()
        self.wheel(canvas, at, 2, Qt.ControlModifier)
        self.assertEqual(self.bright_lines(HZ), [39, 40])
        self.wheel(canvas, QPoint(45, at.y()), 2)  # on the axis
        self.assertEqual(self.bright_lines(HZ), [37, 38, 39, 40])
        self.assertEqual(self.waterfall.span(), span)

    def test_finer_rows_come_from_the_samples(self):
        self.press("..")
        look = self.latest(Look)
        self.assertEqual(self.feed.orders[0], Keep(True))
        self.assertEqual((look.row_segments, look.span), (10, self.waterfall.span()))
        self.assertEqual(look.stop, END + OVERLAP)
        self.assertEqual(look.start, END - self.time.height * ROW_SAMPLES // 4)
        self.assertEqual(self.bright_lines(HZ), [160, 161, 162, 163])
        start = END - 41 * ROW_SAMPLES
        self.answer(look, start + 5000, start + 10_000)
        self.assertEqual(self.bright_lines(HZ), [162])
        self.press("." * 20)
        self.assertEqual(self.latest(Look).row_segments, 1)
        self.answer(self.latest(Look), 0, 0)
        self.assertIn("smaller FFT", self.note("One segment a row"))
        self.assertEqual(len(self.feed.ordered(Look)), 2)

    def test_a_look_that_was_lost_is_ordered_again(self):
        self.enter(mock.patch.object(looks, "_PATIENCE_SECONDS", 0.1))
        self.press(".")
        wait_for(lambda: len(self.feed.ordered(Look)) > 1, "a second order")
        (look,) = set(self.feed.ordered(Look))
        self.answer(look, END - 10_000, END)
        self.assertEqual(self.bright_lines(HZ), [0])

    def test_missed_rows_are_computed_once_the_view_is_held(self):
        self.set_capturing(samples=((0, 2 * END),))
        self.put(rows_with(5), first_row=ROWS + 60)
        self.press(" ")
        self.answer(self.latest(Look), END, END + ROW_SAMPLES)
        self.assertEqual(self.bright_lines(HZ), [64])

    def test_rows_are_stretched_without_samples(self):
        self.set_capturing(samples=((0, 1000),))
        self.press(".")
        self.assertIn("not in the buffer", self.note("Stretched"))
        self.assertEqual(self.bright_lines(HZ), [80, 81])
        self.set_status(capturing=None)
        self.assertIn("server", self.note("Stretched"))
        self.assertEqual(self.feed.ordered(Look), [])

    def test_a_file_counts_from_its_start_though_that_was_skipped(self):
        self.show(ScriptedFeed(ended=True, duration=3.0))
        self.put(rows_with(50))
        self.wait_for_timers()
        np.testing.assert_allclose(self.waterfall.levels(), (2, 3), atol=0.02)
        self.put(rows_with(400))  # as when it has looped
        np.testing.assert_allclose(self.waterfall.levels(), (0, 3), atol=0.02)

    def test_a_stream_that_ends_within_a_row_shows_only_its_own_time(self):
        self.show(ScriptedFeed(ended=True, capturing=Capturing(samples=((0, 3000),))))
        self.put(rows_with(1))
        self.wait_for_timers()
        np.testing.assert_allclose(self.waterfall.levels(), (0, 3), atol=0.02)

    def test_a_file_that_has_looped_ends_at_its_last_sample(self):
        kept = Capturing(samples=((0, 49 * ROW_SAMPLES + 1000),))
        self.show(ScriptedFeed(ended=True, duration=0.25, capturing=kept))
        self.put(rows_with(50))
        self.wait_for_timers()
        start = self.model.history.runs[0].clock.sample_at(self.model.time.origin().time)
        self.assertEqual(start, 49 * ROW_SAMPLES + 1000 - 250_000)

    def test_a_seek_returns_to_the_live_view(self):
        self.set_status(position=2.0, duration=100.0)
        self.press(" ")
        QTest.keyClick(self.widget.source_panel.position, Qt.Key_PageUp)
        self.assertFalse(self.time.is_held or self.widget.commands["Pause"].isChecked())
        self.assertEqual(self.latest(Keep), Keep(False))

    def test_a_held_view_keeps_its_times_at_a_new_fft_size(self):
        self.press(".....")
        shown = self.time.lines()
        self.put(rows_with(1), epoch=1, settings=Settings(700), first_sample=END)
        self.assertEqual(self.time.lines(), shown)

    def test_a_held_view_keeps_its_times_when_the_zero_span_takes_room(self):
        self.press("...")
        shown = self.time.lines()
        self.press("z")
        self.wait_for_timers()
        lines = self.time.lines()
        self.assertLess(lines.height(), 0.9 * shown.height())
        np.testing.assert_allclose(lines.times(), shown.times(), 0, lines.step)

    def test_the_time_label_is_centred_and_fits_a_short_plot(self):
        axis = self.waterfall.time_axis
        self.press(" ")
        self.assertEqual(axis.labelText, "Seconds from the pause")
        middle = axis.label.mapToParent(axis.label.boundingRect().center()).y()
        self.assertAlmostEqual(middle, axis.height() / 2, delta=2)
        self.plots.setSizes([1000, 1, 0])
        self.wait_for_timers()
        self.assertEqual(axis.labelText, "s from pause")
        margins = 2 * axis.label.document().documentMargin()
        self.assertLessEqual(axis.label.boundingRect().width() - margins, axis.height())

    def test_a_sweep_stays_live_when_it_is_stretched(self):
        sweep = {"epoch": 1, "tunings": 4, "row_samples": 0, "row_seconds": 0.64}
        rows = rows_with(300, (-1, 100, 119, LOUD), (slice(None), 900, 999, np.nan))
        self.put(rows, **sweep)
        self.assertEqual(self.bright_lines(hz_of(110)), [0, 1, 2, 3])
        self.note("160 ms a pixel")
        self.press(".")
        self.put(rows_with(2), **sweep)
        self.assertEqual(self.bright_lines(hz_of(110)), list(range(16, 24)))
        self.assertIn("sweep", self.note("Stretched"))
        self.assertEqual(self.feed.orders, [])

    def test_a_frozen_capture_is_shown_once_until_the_user_goes_on(self):
        sample = END - 41 * ROW_SAMPLES
        captured = Captured(1, sample - 50_000, sample + 150_000, sample, frozen=True)
        self.set_capturing(latest=captured)
        self.assertTrue(self.widget.commands["Pause"].isChecked())
        self.assertEqual(self.waterfall.time_axis.labelText, "ms from the trigger")
        np.testing.assert_allclose(self.waterfall.levels(), (-50, 150), atol=1)
        canvas, at = self.point(self.waterfall, CENTRE, 0)
        red = colours(canvas)[at.y() : at.y() + self.time.height, at.x() :, 2][:, :50]
        self.assertAlmostEqual(red.mean(1).argmax(), 0.75 * self.time.height, delta=1.5)
        self.press(" ")
        self.wait_for_timers()
        self.assertEqual(self.bright_lines(HZ), [40])
        self.assertEqual(self.feed.ordered(Keep), [Keep(False)])
        self.set_capturing(latest=replace(captured, serial=2, frozen=False))
        self.assertFalse(self.widget.commands["Pause"].isChecked())


class Reading(BurstCase):
    def test_the_cursor_reads_time_frequency_and_level(self):
        self.hover(HZ, 40)
        seconds, hz, level = self.numbers("ago")
        self.assertEqual((seconds, level), (0.81, -30))
        self.assertAlmostEqual(hz, HZ, delta=RATE / 900)
        self.assertIn("00:59:59.1", self.note("UTC"))
        self.choose(self.widget.settings_panel.view["density"], "dBFS/Hz")
        self.assertIn("-63.0 dBFS/Hz", self.note("ago"))

    def test_the_cursors_reading_avoids_the_pointer_and_the_messages(self):
        canvas = self.waterfall.getViewWidget().viewport()
        plain = colours(canvas)
        for index, is_left in ((100, False), (900, True)):
            self.hover(hz_of(index), 100)
            self.note("ago")
            changed = (colours(canvas) != plain).any(2)[
                self.strip.box.geometry().bottom() + 4 :
            ]
            y, x = np.nonzero(
                changed[1:, 1:] & changed[:-1, :-1] & changed[1:, :-1] & changed[:-1, 1:]
            )
            self.assertLess(np.median(y), 40)
            self.assertEqual(np.median(x) < canvas.width() / 2, is_left)

    def test_power_that_overflows_is_left_out_quietly(self):
        self.drag(self.spectrum, Qt.RightButton, hz_of(690), hz_of(730))
        band = self.model.markers.span
        self.press(".")
        self.answer(self.latest(Look), 0, END)
        self.model.detail.arrays["band_means"][:] = 3e38
        self.model.detail.arrays["band_peaks"][:] = np.inf
        with np.errstate(over="raise"):
            lines = self.time.lines()._replace(first=0, stop=ROWS, step=0.02)
            power = zero_span(self.model.history, self.model.detail, lines, band)
        self.assertFalse(np.isinf(power).any())
        self.wait_for_timers()
        self.assertNotIn("inf", str(self.spectrum.notes))

    def test_rows_can_show_their_peaks(self):
        self.put(rows_with(10), peaks=rows_with(10, (-4, 100, 119, LOUD)))
        self.assertEqual(self.bright_lines(hz_of(110)), [])
        self.press("w")
        self.assertEqual(self.bright_lines(hz_of(110)), [3])
        self.assertTrue(self.widget.timing.panel.switches["row_peaks"].isChecked())

    def test_a_box_is_measured_and_saved(self):
        self.drag_box((hz_of(750), hz_of(650)), (45, 35))
        self.wait_for_timers()
        seconds, width, level = self.numbers("Box")
        self.assertEqual(seconds, 0.2)
        self.assertAlmostEqual(width, 100e3, delta=RATE / 900)
        self.assertAlmostEqual(level, 10 * np.log10(LOUD * 20 / 2 / 10), delta=0.02)
        QTest.mouseClick(self.strip.save, Qt.LeftButton)
        box = self.latest(SaveBox)
        samples = [END - rows * ROW_SAMPLES + OVERLAP // 2 for rows in (45, 35)]
        self.assertEqual([box.start, box.stop], samples)
        np.testing.assert_allclose(box.band, (hz_of(650), hz_of(750)), atol=RATE / 900)
        self.answer(self.latest(Look), 0, END)
        self.assertEqual(self.numbers("peak")[2:], [-10, -6.99])
        self.drag_box((hz_of(750), hz_of(650)), (45, 35))  # as at a late release
        self.wait_for_timers()
        self.assertEqual(self.numbers("Box")[2:], [-10, -6.99])
        self.assertIsNone(self.model.markers.span)
        self.press("x")
        self.assertFalse(self.strip.save.isVisible())

    def test_a_box_without_samples_says_so(self):
        self.set_capturing(samples=())
        self.drag_box((hz_of(650), hz_of(750)), (35, 45))
        self.assertFalse(self.strip.save.isEnabled())
        self.press("b", Qt.ControlModifier)
        self.assertIn("not in the buffer", self.widget.status_bar.notice.text())
        self.assertEqual(self.feed.orders, [Keep(True)])

    def test_zero_span_plots_the_marked_band(self):
        pane = self.plots.zero_span
        self.assertFalse(pane.getViewWidget().isVisible())
        self.press("z")
        self.drag(self.waterfall, Qt.RightButton, hz_of(650), hz_of(750))
        wait_for(lambda: self.feed.asked.band == self.model.markers.span, "the band")
        settings = Settings(BINS, band=self.feed.asked.band)
        rows, peaks = rows_with(20, (9, 700, 719, 1e-4)), np.full(20, 1e-7, np.float32)
        peaks[9] = 0.1
        self.put(rows, settings=settings, band_peaks=peaks)
        power = self.model.zero_span()
        np.testing.assert_allclose(power[[10, 60]], [[1e-3, 0.1], [1e-2, np.nan]], 3e-3)
        np.testing.assert_allclose(pane.viewRange()[0], self.waterfall.levels())
        canvas = pane.getViewWidget()
        at = canvas.mapFromScene(pane.mapToScene(pane.x_of(10.5), pane.y_of(-20)))
        around = colours(canvas)[at.y(), at.x() - 4 : at.x() + 5]
        self.assertGreater(around[:, 2].max(), 120)
        self.send(canvas.viewport(), at, QEvent.MouseMove)
        self.assertEqual(self.numbers("peak"), [0.21, -30, -10])
        self.wait_for_timers()
        self.assertEqual(self.reading("Peak")[1], -10)
        self.press("x")
        wait_for(lambda: self.feed.asked.band == (0, 0), "no band")

    def test_the_csv_has_no_level_where_a_sweep_has_not_been(self):
        self.put(rows_with(1, (0, 600, 999, np.nan)), epoch=1, tunings=2, row_samples=0)
        self.widget._write_csv(str(self.folder / "out.csv"))
        table = np.genfromtxt(self.folder / "out.csv", delimiter=",", skip_header=1)
        np.testing.assert_array_equal(table[:600, 1:], -90)
        self.assertTrue(np.isnan(table[600:, 1:]).all())
        self.press("a")
        self.assertAlmostEqual(self.spectrum.levels()[0], -105, delta=5)


if __name__ == "__main__":
    gr_unittest.main()
