# SPDX-License-Identifier: GPL-3.0-or-later
"""Merging frames."""

from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Frame, Settings
from gnuradio.gpudsp.analyzer.mailbox import Mailbox
from numpy.testing import assert_allclose, assert_array_equal

from tests import support as qa

NAN = np.nan


def floats(*values):
    return np.array(values, np.float32)


def frame_of(first_row, levels, bins=64, **changes):
    """A row for each level, of 10 segments. Peaks are twice that, band peaks thrice."""
    rows = np.outer(floats(*levels), np.ones(bins, np.float32))
    axes = 64.0, 0.0, -32.0, 1.0, 2.0
    spectra = 10 * len(rows), rows.mean(0), 2 * rows.max(0), rows.min(0) / 2
    frame = Frame(7, Settings(nfft=bins), *axes, *spectra, rows, first_row, 0.5)
    more = {"peaks": 2 * rows, "band_peaks": 3 * rows[:, 0], "time": first_row + 0.5}
    return replace(frame, **more | changes)


def without_rows(frame, **changes):
    bare = {"rows": frame.rows[:0], "peaks": None, "band_peaks": None, "time": None}
    return replace(frame, **bare | changes)


def merged(*frames, **limits):
    mailbox = Mailbox(**limits)
    for frame in frames:
        mailbox.put(frame)
    return mailbox.take()


class Merging(qa.TestCase):
    def test_peaks_stay_beside_their_rows(self):
        got = merged(frame_of(4, [1], band_peaks=None), frame_of(5, [2, 6]))
        self.assertEqual((got.first_row, got.segments, got.time), (4, 30, 5.5))
        self.assertEqual((got.mean[0], got.maximum[0], got.minimum[0]), (3, 12, 0.5))
        assert_array_equal(got.rows[:, 0], [1, 2, 6])
        assert_array_equal(got.peaks, 2 * got.rows)
        assert_array_equal(got.band_peaks, [NAN, 6, 18])
        got = merged(frame_of(0, [1]), frame_of(1, [1], peaks=None), frame_of(2, [1]))
        self.assertIsNone(got.peaks)

    def test_the_highest_band_peak_outlives_its_row(self):
        frames = frame_of(0, [1, 9]), frame_of(2, [1, 2, 4])
        got = merged(*frames, most_rows=2)
        self.assertEqual((got.first_row, got.band_peaks.tolist()), (3, [27, 12]))
        got = merged(*frames, frame_of(20, [5]))
        self.assertEqual((got.first_row, got.band_peaks.tolist()), (20, [27]))
        assert_array_equal(got.peaks, 2 * got.rows)

    def test_the_peaks_of_another_band_are_left_out(self):
        moved = Settings(nfft=64, band=(1.0, 2.0))
        got = merged(frame_of(0, [9]), frame_of(1, [1], settings=moved))
        assert_array_equal(got.band_peaks, [NAN, 3])

    def test_a_late_mask_or_occupancy_adds_no_spectrum(self):
        def late(share, rows):
            return without_rows(
                frame_of(0, [99]),
                segments=0,
                mask=np.ones((1, 64), np.uint8),
                first_mask_row=rows // 2,
                occupancy=np.full(64, share, np.float32),
                occupancy_rows=rows,
            )

        got = merged(late(1, 1), frame_of(3, [2]), late(0.5, 3))
        self.assertEqual((got.segments, got.mean[0], got.maximum[0]), (10, 2, 4))
        self.assertEqual((got.first_row, len(got.rows), got.time), (3, 1, 3.5))
        self.assertEqual((got.occupancy[0], got.occupancy_rows), (0.625, 4))
        self.assertEqual((got.first_mask_row, len(got.mask)), (0, 2))
        got = merged(late(1, 1))
        self.assertEqual((got.segments, got.mean[0], got.rows.shape), (0, 99, (0, 64)))

    def test_what_a_sweep_has_not_seen_has_no_weight(self):
        def part(segments, *power):
            spectra = dict.fromkeys(("mean", "maximum", "minimum"), floats(*power))
            return without_rows(frame_of(0, [1], 4), segments=segments, **spectra)

        got = merged(part(1, 1, 2, NAN, NAN), part(3, 5, NAN, 7, NAN))
        assert_allclose(got.mean, [4, 2, 7, NAN])
        assert_array_equal(got.maximum, [5, 2, 7, NAN])
        assert_array_equal(got.minimum, [1, 2, 7, NAN])

    def test_a_short_recording_comes_whole_and_memory_is_bounded(self):
        self.assertEqual(len(merged(frame_of(0, range(2100), 4096)).peaks), 2100)
        got = merged(frame_of(0, range(9)), most_pixels=200)
        self.assertEqual(got.rows[:, 0].tolist(), [6, 7, 8])

    def test_another_epoch_replaces_what_waits(self):
        got = merged(frame_of(0, [9]), frame_of(1, [1], epoch=8))
        self.assertEqual((got.maximum[0], got.band_peaks.tolist()), (2, [3]))


if __name__ == "__main__":
    gr_unittest.main()
