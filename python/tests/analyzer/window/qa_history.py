# SPDX-License-Identifier: GPL-3.0-or-later
"""The waterfall's history and the traces, against NumPy, with no window."""

import tracemalloc
import unittest
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings

from tests import support as qa
from tests.support.waterfall import ROW_SAMPLES, frame_of
from tests.support.window import CENTRE, HAS_QT, RATE

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window import history
    from gnuradio.gpudsp.analyzer.window.lines import LineCache, Lines
    from gnuradio.gpudsp.analyzer.window.model import Model
    from gnuradio.gpudsp.analyzer.window.preferences import View
    from gnuradio.gpudsp.analyzer.window.rows import pack, unpack

ROW = ROW_SAMPLES / RATE
PACKED = 2.0**-9  # the relative error of a stored power


def powers(*shape, seed=0):
    return np.random.default_rng(seed).exponential(1e-6, shape).astype(np.float32)


@unittest.skipUnless(HAS_QT, "PyQt5 or pyqtgraph is not installed")
class ModelCase(qa.TestCase):
    def setUp(self):
        super().setUp()
        self.model = Model(View(average_seconds=0))
        self.history = self.model.history

    def add(self, rows, first_row=0, **fields):
        self.model.add(frame_of(rows, first_row=first_row, **fields))

    def picture(self, first, stop, rows_a_line=1, width=None, span=None):
        band = self.model.traces.band
        lines = Lines(first, stop, rows_a_line * ROW)
        return self.model.picture(lines, span or band.edges(), width or band.bins)


class Rows(ModelCase):
    def test_a_stored_power_is_within_a_hundredth_of_a_db(self):
        power = np.float32(10 ** np.linspace(-30, 30, 100_001))
        error = 10 * np.log10(unpack(pack(power)) / power.astype(float))
        self.assertLess(abs(error).max(), 0.01)
        self.assertTrue((np.diff(pack(power).astype(int)) >= 0).all())
        self.assertFalse(pack(np.float32([np.nan, -np.nan, np.inf, -1, 0])).any())

    def test_lines_merge_or_stretch_rows_however_they_came(self):
        means, peaks = powers(2400, 64), 9 * powers(2400, 64, seed=1)
        for part in np.split(np.arange(2400), [1, 2, 700, 1023, 1025]):
            self.add(means[part], part[0], peaks=peaks[part])
        for count in (1, 2, 3, 25, 2400):
            groups = -1, count, 64
            for is_peak, wanted in (
                (False, means.reshape(groups).mean(1, float)),
                (True, peaks.reshape(groups).max(1)),
            ):
                self.model.view.row_peaks = is_peak
                shown, _ = self.picture(0, 2400 // count, count)
                np.testing.assert_allclose(shown, wanted, 1.1 * PACKED)
        shown, _ = self.picture(-4, 40, 1 / 4)
        np.testing.assert_allclose(shown[4:], peaks[:10].repeat(4, 0), PACKED)
        self.assertFalse(shown[:4].any())

    def test_cached_lines_equal_fresh_ones(self):
        random, count, model = np.random.default_rng(3), 0, self.model
        model.time.height, span = 50, (CENTRE - 3e5, CENTRE + 2e5)
        model.markers.span = CENTRE - 1e5, CENTRE

        def compute(lines):
            power, flags = model.picture(lines, span, 40)
            return np.where(flags, -power, power)

        for turn in range(400):
            rows = powers(random.integers(1, 9), 64, seed=turn)
            late = {"mask": np.uint8(powers(3, 64, seed=turn) > 3e-6)}
            self.add(rows, count, first_mask_row=max(count - 12, 0), **late)
            count += len(rows) + 5 * (turn % 37 == 0)
            if turn % 5 == 0:
                model.time.zoom(2.0 ** random.integers(-1, 2))
            if turn % 3 == 0:
                model.time.scroll(random.uniform(-40, 30))
            if turn % 16 == 0:
                model.time.reset()
            lines = model.time.lines()
            cached = model.waterfall_cache.get(lines, None, compute)
            np.testing.assert_allclose(cached, compute(lines)[::-1], 1e-5)
            cached, cache = model.zero_span(), model.zero_span_cache
            model.zero_span_cache = LineCache()
            np.testing.assert_allclose(cached, model.zero_span(), 1e-5)
            model.zero_span_cache = cache

    def test_missed_rows_show_the_mean_of_their_time(self):
        rows, mean = powers(4, 64), powers(64, seed=1)
        self.add(rows[:2])
        self.add(rows[2:], 5, mean=mean)
        wanted = np.vstack([rows[:2], mean, mean, mean, rows[2:]])
        np.testing.assert_allclose(self.picture(0, 7)[0], wanted, PACKED)

    def test_rows_keep_their_samples_dates_and_frequencies_across_epochs(self):
        first, later = powers(10, 64), powers(10, 128, seed=1)
        self.add(first, first_sample=5000, time=1e9)
        self.add(later, epoch=1, first_sample=5000 + 13 * ROW_SAMPLES - 16, time=2e9)
        moved = {"center_freq": CENTRE + RATE / 2, "first_hz": CENTRE}
        self.add(first, 7, epoch=2, first_sample=0, **moved)  # as from a new server
        for row, sample, date in (
            (4, 5000 + 4 * ROW_SAMPLES + 16, 1e9 - 6 * ROW),
            (15, 5000 + 15 * ROW_SAMPLES + 16, 2e9 - 8 * ROW),
            (24, 8 * ROW_SAMPLES + 16, None),
        ):
            rows = self.history.nearest(row * ROW)
            self.assertEqual(rows.clock.sample_at(row * ROW), sample)
            self.assertAlmostEqual(rows.date_at(row * ROW), date, delta=1e-5)
        low = CENTRE - RATE / 2 - RATE / 128
        shown, _ = self.picture(0, 33, span=(low, low + RATE), width=64)
        np.testing.assert_allclose(shown[:10], first, PACKED)
        self.assertFalse(shown[10:13].any() or shown[23:, :32].any())
        np.testing.assert_allclose(shown[23:, 32:], first[:, :32], PACKED)

    def test_many_bins_keep_their_peaks_and_their_power(self):
        rows, bins = powers(3, 100_003), slice(40_000, 40_300)
        self.add(rows[:2])
        band = self.model.traces.band
        self.history.span = span = band.part(bins).edges()
        self.add(rows[2:], 2)
        shown, _ = self.picture(0, 3, width=900)
        np.testing.assert_allclose(shown.max(1), rows.max(1), PACKED)
        shown, _ = self.picture(2, 3, span=span, width=300)
        np.testing.assert_allclose(shown, rows[2:, bins], PACKED)
        wide = band.part(slice(10_000, 90_000)).edges()
        wanted = rows[:, 10_000:90_000].sum(1, float) / 2
        power, _ = self.history.band_power((ROW / 2, 2 * ROW), wide)
        self.assertAlmostEqual(power / (wanted[:2] @ [1 / 3, 2 / 3]), 1, delta=1e-3)

    def test_invalid_rows_are_gaps_in_the_zero_span(self):
        rows, band = powers(4, 64), (CENTRE, CENTRE + 1e5)
        rows[1:3, 34] = np.nan, np.inf
        peaks = np.float32([1, np.nan, np.inf, 2])
        self.add(rows, settings=Settings(64, band=band), band_peaks=peaks)
        self.model.markers.span, self.model.time.height = band, 4
        means, peaks = self.model.zero_span().T
        np.testing.assert_array_equal(np.isfinite(means), [True, False, False, True])
        np.testing.assert_array_equal(peaks, [2, np.nan, np.nan, 1])

    def test_4096_bins_reach_back_for_minutes(self):
        self.add(powers(1, 4096), row_seconds=1 / 60)
        self.assertAlmostEqual(self.history.most_seconds(), 2**28 / 2**14 / 60)

    def test_memory_is_bounded_and_a_held_view_keeps_its_rows(self):
        most, rows = 32 * 2**20, powers(200, 4096)
        self.model.time.height = 100
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        with mock.patch.object(history, "MOST_BYTES", most):
            self.add(rows)
            self.model.time.hold()
            for turn in range(1, 30):
                self.add(2 * rows, 200 * turn)
            self.assertLess(tracemalloc.get_traced_memory()[0], most + 2 * rows.nbytes)
            self.assertGreater(self.history.seconds(), 0.85 * most / 2**14 * ROW)
            np.testing.assert_allclose(self.picture(100, 200)[0], rows[100:], PACKED)
            self.model.time.release()
            self.add(np.vstack([rows] * 2), 6000)
        self.assertGreater(self.history.start, 4000 * ROW)

    def test_endless_retuning_is_bounded(self):
        rows = powers(1, 64)
        for epoch in range(2200):
            self.add(rows, epoch=epoch, first_sample=epoch * ROW_SAMPLES)
        self.assertEqual(len(self.history.runs), 2048)
        self.assertAlmostEqual(self.history.stop, 2200 * ROW)


class Traces(ModelCase):
    def add_late(self, **fields):
        """A frame with no segments and no rows."""
        last = self.model.frame
        empty = {"segments": 0, "rows": last.rows[:0], "peaks": last.rows[:0]}
        self.model.add(replace(last, **empty | fields))

    def test_occupancy_is_weighted_by_its_rows(self):
        mask, shares = np.ones((2, 64), np.uint8), np.float32([[0.5] * 64, [0.1] * 64])
        shares[0, 7] = np.nan
        self.add(powers(2, 64), mask=mask, settings=Settings(64, flagger=True))
        self.assertIsNone(self.model.traces.occupancy())
        for each, rows in zip(shares, (10, 30), strict=True):
            self.add_late(occupancy=each, occupancy_rows=rows)
        wanted = np.where(np.arange(64) == 7, 0.1, 0.2)
        np.testing.assert_allclose(self.model.traces.occupancy(), wanted, 1e-6)
        self.assertAlmostEqual(self.history.stop, 2 * ROW)
        self.add(powers(1, 64), 2)  # with the flagger off
        self.assertIsNone(self.model.traces.occupancy())

    def test_a_sweep_reads_true_in_bins_that_it_reaches_late(self):
        sweep = {"tunings": 3, "row_samples": 0, "row_seconds": 0.45}
        full = powers(1, 12_345)
        for reached in (4000, 8000):
            part = np.where(np.arange(12_345) < reached, full, np.float32("nan"))
            self.model.add(replace(frame_of(part, **sweep), rows=full[:0], peaks=None))
        traces = self.model.traces
        np.testing.assert_array_equal(traces.known(), np.arange(12_345) < 8000)
        for power in traces.power.values():
            np.testing.assert_allclose(power, np.nan_to_num(part[0]), 1e-6)
        self.add(full, segments=0, **sweep)
        self.assertEqual(self.history.stop, 0.45)

    def test_the_band_peak_is_of_the_marked_band_since_clear(self):
        band, other, rows = (CENTRE, CENTRE + 1e5), (CENTRE, CENTRE + 2e5), powers(2, 64)

        def peak(marked, *peaks):
            fields = {"settings": Settings(64, band=marked)}
            self.add(rows, band_peaks=np.float32(peaks), **fields)
            return self.model.traces.band_power(band)[1]

        self.assertTrue(np.isnan(peak(other, 8, 8)))
        self.assertEqual([peak(band, 1, 4), peak(band, np.inf, 2)], [4, 4])
        self.model.restart()
        self.assertEqual(peak(band, 3, np.nan), 3)


if __name__ == "__main__":
    gr_unittest.main()
