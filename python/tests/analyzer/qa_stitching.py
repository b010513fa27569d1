# SPDX-License-Identifier: GPL-3.0-or-later
"""Frames of several tunings as frames of their span."""

from dataclasses import replace
from itertools import count
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer import stitching
from gnuradio.gpudsp.analyzer.feed import Frame, Settings
from gnuradio.gpudsp.analyzer.stitching import Stitcher
from gnuradio.gpudsp.sources.sweep import Plan, Sweep
from gnuradio.gpudsp.survey.coverage import Coverage
from gnuradio.gpudsp.survey.panorama import Panorama, Reading

from tests import support as qa

RATE, SPAN = 1e6, (100e6, 103e6)
TUNINGS = Sweep(Plan(*SPAN, 1, None, 0, True), RATE).tunings
EPOCHS = count(1)


def dwell(centre, floor=1.0, carriers=(), nfft=1000, **fields):
    """As a radio shows it: with a spike at DC, and edges that roll off."""
    offsets = (np.arange(nfft) - nfft // 2) * RATE / nfft
    power = np.where(abs(offsets) > 0.4 * RATE, floor / 100, floor).astype(np.float32)
    for hertz in carriers:
        power[abs(centre + offsets - hertz) < RATE / nfft / 2] *= 1000
    power[nfft // 2] = 1e6
    frame = Frame(
        *(next(EPOCHS), Settings(nfft), RATE, centre, centre + offsets[0], RATE / nfft),
        *(1.5 * RATE / nfft, 10, power, 2 * power, power / 2, power[None], 0, 0.01),
        row_samples=10_000,
    )
    return replace(frame, **fields)


def hertz_of(frame):
    return frame.first_hz + frame.bin_hz * np.arange(len(frame.mean))


class Sweeps(qa.TestCase):
    def setUp(self):
        super().setUp()
        self.stitcher = Stitcher(TUNINGS, SPAN, 1.25)

    def sweep(self, **scene):
        return [self.stitcher.add(dwell(centre, **scene)) for centre in TUNINGS]

    def test_no_frame_ever_shows_a_spike_or_an_edge(self):
        carriers = [100.2e6, TUNINGS[2], 101.5e6]
        frames = self.sweep(carriers=carriers)
        hertz = hertz_of(frames[0])
        np.testing.assert_allclose(hertz, np.linspace(*SPAN, 3001))
        expected = np.where(np.isin(hertz, carriers), 1000, 1)
        for frame, centre in zip(frames, TUNINGS, strict=True):
            is_known = ~np.isnan(frame.mean)
            self.assertFalse(is_known[hertz > centre + 0.375 * RATE].any())
            self.assertTrue(is_known[hertz < centre - 0.02 * RATE].all())
            for trace, scale in (
                (frame.mean, 1),
                (frame.maximum, 2),
                (frame.minimum, 0.5),
            ):
                np.testing.assert_allclose(
                    trace, np.where(is_known, scale * expected, np.nan), 1e-6
                )
        self.assertTrue(is_known.all())

    def test_each_pass_replaces_the_last_and_gives_a_row(self):
        frames = [*self.sweep(floor=4, time=1.0), *self.sweep(floor=2, time=2.0)]
        frames.append(self.stitcher.finish())
        self.assertEqual(
            [len(each.rows) for each in frames], [0] * 8 + [1] + [0] * 7 + [1]
        )
        for number, (frame, level) in enumerate(((frames[8], 4), (frames[16], 2))):
            self.assertEqual((frame.first_row, frame.time), (number, number + 1))
            np.testing.assert_allclose([frame.rows, frame.peaks / 2], level, 1e-6)
        np.testing.assert_allclose(frames[11].maximum[[1400, 1700]], [4, 8])
        self.assertEqual(
            {
                (f.epoch, f.tunings, f.row_seconds, f.row_samples, f.histogram)
                for f in frames
            },
            {(frames[0].epoch, 8, 1.25, 0, None)},
        )
        self.assertIsNone(self.stitcher.finish())

    def test_it_weighs_as_a_scan_does(self):
        rng, first = np.random.default_rng(1), dwell(0.0)
        panorama = Panorama(Coverage(TUNINGS, SPAN, hertz_of(first), RATE, first.rbw))
        for centre in np.repeat(TUNINGS, 3):
            mean, peak, busy = rng.random((3, 1000), np.float32)
            segments = int(rng.integers(1, 50))
            frame = dwell(centre, mean=mean, maximum=peak, segments=segments)
            self.stitcher.add(frame)
            late = replace(frame, segments=0, occupancy=busy, occupancy_rows=segments)
            self.assertIsNone(self.stitcher.add(late))
            panorama.add(Reading(0, 0, centre, segments, mean, peak, busy, None))
        last = self.stitcher.finish()
        np.testing.assert_allclose(last.rows[0], panorama.mean, 1e-5)
        np.testing.assert_allclose(last.peaks[0], panorama.peak, 1e-5)
        np.testing.assert_allclose(last.occupancy, panorama.occupancy, 1e-5)

    def test_only_new_bins_or_an_end_begin_an_epoch(self):
        epoch = self.sweep()[0].epoch
        zoomed = Settings(1000, min_db=-90, span=(0.2, 0.3), signals=True)
        frame = self.sweep(settings=zoomed)[0]
        self.assertEqual((frame.epoch, frame.settings), (epoch, zoomed))
        frame = self.stitcher.add(dwell(TUNINGS[3], nfft=500))
        self.assertEqual((len(frame.mean), frame.first_row), (1501, 0))
        self.assertTrue(np.isnan(frame.mean[:400]).all())
        self.stitcher.finish()
        again = self.stitcher.add(dwell(TUNINGS[3], nfft=500))
        self.assertEqual(len({epoch, frame.epoch, again.epoch}), 3)

    def test_too_many_bins_keep_each_carrier_at_its_level(self):
        carriers = np.arange(100.001e6, 103e6, 37e3)
        with mock.patch.object(stitching, "MOST_BINS", 450):
            frame = self.sweep(carriers=carriers)[-1]
        self.assertEqual((len(frame.mean), frame.bin_hz), (429, 7e3))
        is_near = (abs(hertz_of(frame)[:, None] - carriers) <= 3e3).any(1)
        self.assertEqual(is_near.sum(), len(carriers))
        np.testing.assert_allclose(frame.mean, np.where(is_near, 1000, 1), 1e-6)

    def test_bad_samples_spoil_one_pass(self):
        self.sweep(floor=np.nan)
        np.testing.assert_allclose(self.sweep()[-1].mean, 1, 1e-6)

    def test_a_tuning_beyond_the_span_changes_nothing(self):
        with mock.patch.object(stitching, "MOST_BINS", 450):
            self.sweep()
        for centre in (5e6, 5e9):
            np.testing.assert_allclose(self.stitcher.add(dwell(centre)).mean, 1, 1e-6)

    def test_which_signals_are_kept(self):
        self.sweep()
        centre = TUNINGS[2]
        for offset, is_kept in ((0, False), (1e5, True), (4.5e5, False)):
            low = centre + offset - 1e3
            self.assertEqual(self.stitcher.keeps(centre, low, low + 2e3), is_kept)


class Recordings(qa.TestCase):
    def test_a_lone_tuning_is_shown_whole_and_gaps_stay_empty(self):
        stitcher = Stitcher([100e6, 110e6], None)
        first = dwell(110e6)
        np.testing.assert_array_equal(stitcher.add(first).mean[-1000:], first.mean)
        frame = stitcher.add(dwell(100e6))
        self.assertEqual((frame.first_hz, np.isnan(frame.mean).sum()), (99.5e6, 9000))

    def test_tunings_far_apart_are_bounded(self):
        stitcher = Stitcher([100e6, 1e12], None)
        frame = stitcher.add(dwell(1e12))
        self.assertLessEqual(len(frame.mean), 2**20)
        self.assertEqual(np.nanmax(frame.mean), 1e6)


if __name__ == "__main__":
    gr_unittest.main()
