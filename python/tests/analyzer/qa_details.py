# SPDX-License-Identifier: GPL-3.0-or-later
"""Finer rows from stored samples, against SciPy."""

import threading
import time
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer import details
from gnuradio.gpudsp.analyzer.buffer import Mark
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.news import News
from gnuradio.gpudsp.analyzer.orders import Look
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources.formats import SampleType
from scipy import signal

from tests import support as qa

RATE, CENTRE = 1e6, 100e6
WHOLE = 99e6, 101e6
SETTINGS = Settings(nfft=250, window="hann", overlap=0.3)
HOP = 175


class Stored:
    """An archive of noise."""

    def __init__(self, length=60_000, kind="cf32", samples=None):
        items, self.exact = qa.encode(
            qa.noise(length) if samples is None else samples, kind
        )
        self.sample_type, self.items = SampleType.parse(kind), items.view(np.uint8)
        self.kept = [(0, len(items))]
        self.tunings = [Mark(0, CENTRE, RATE, None)]
        self.reads = []
        self.on_read = lambda: None

    def stretches(self):
        return self.kept

    def read(self, start, stop):
        self.reads.append(stop - start)
        self.on_read()
        is_there = any(first <= start and stop <= end for first, end in self.kept)
        return self.items[start:stop] if is_there else None

    def marks(self, start, stop):
        first = [each for each in self.tunings if each.sample <= start][-1]
        later = [each for each in self.tunings if start < each.sample < stop]
        return [first._replace(sample=start), *later]


def segments_of(archive, detail, centre=CENTRE):
    """The frequencies, and the power in [row, segment, bin]."""
    nfft = detail.settings.nfft
    overlap = int(nfft * detail.settings.overlap)
    length = len(detail.rows) * detail.row_samples + overlap
    is_real = not archive.sample_type.is_complex
    hertz, _, power = signal.spectrogram(
        archive.exact[detail.first_sample :][:length],
        *(RATE, "hann", nfft, overlap, None, False, is_real, "spectrum"),
    )
    order = np.argsort(hertz)[: nfft // 2 if is_real else nfft]
    return centre + hertz[order], power[order].T.reshape(len(detail.rows), -1, len(order))


class DetailsCase(qa.TestCase):
    def open(self, archive):
        opened = details.Details(archive, News(), self.device)
        self.addCleanup(opened.close)
        return opened

    def answer(self, opened):
        answers = []

        def has_come():
            time.sleep(0.002)
            answers.append(opened.take())
            return answers[-1]

        qa.wait_until(has_come, "a detail")
        self.assertIsNone(opened.take())
        return answers[-1]

    def look(self, archive, look, settings=SETTINGS):
        opened = self.open(archive)
        opened.order(look, settings)
        detail = self.answer(opened)
        self.assertEqual((detail.look, detail.settings), (look, settings))
        return detail

    def assert_true_to(self, archive, detail, centre=CENTRE):
        hertz, power = segments_of(archive, detail, centre)
        bin_hz = RATE / detail.settings.nfft
        columns = np.round((hertz - detail.first_hz) / detail.column_hz)
        is_shown = abs(hertz - np.clip(hertz, *detail.look.span)) <= bin_hz / 2
        self.assertEqual({*columns[is_shown]}, {*range(detail.rows.shape[1])})
        for rows, exact in ((detail.rows, power.mean(1)), (detail.peaks, power.max(1))):
            bins = [is_shown & (columns == n) for n in range(rows.shape[1])]
            self.assert_close(rows, np.stack([exact[:, b].max(1) for b in bins], 1), 1e-5)
        if band := detail.look.band:
            # A Hann window's noise bandwidth is 1.5 bins.
            sums = power[..., (band[0] <= hertz) & (hertz <= band[1])].sum(2) / 1.5
            self.assert_close(detail.band_means, sums.mean(1), 1e-5)
            self.assert_close(detail.band_peaks, sums.max(1), 1e-5)
        else:
            self.assertIsNone(detail.band_means)


@qa.on_every_device
class Values(DetailsCase):
    def test_types_and_rows_in_awkward_pieces(self):
        span, band = (99.7003e6, 100.3e6), (100.0301e6, 100.1e6)
        for kind in ("cf32", "ci16", "cu8", "rf32", "ri8"):
            for segments in (1, 7, 100):
                with (
                    self.subTest(kind=kind, segments=segments),
                    mock.patch.object(details, "_PIECE_VALUES", 250 * 31),
                ):
                    archive = Stored(kind=kind)
                    detail = self.look(archive, Look(333, 50_000, segments, span, band))
                    self.assertEqual(detail.first_sample, 333)
                    self.assertEqual(detail.row_samples, segments * HOP)
                    self.assertEqual(len(detail.rows), 283 // segments)
                    self.assertEqual(max(archive.reads), 31 * HOP)
                    self.assert_true_to(archive, detail)

    def test_a_burst_of_one_segment_reads_its_own_power(self):
        samples = np.zeros(20_000, complex)
        samples[10 * HOP :][:250] = 0.1 * np.exp(2j * np.pi * 0.1234 * np.arange(250))
        look = Look(0, 20_000, 50, WHOLE, (100.1e6, 100.15e6))
        detail = self.look(Stored(samples=samples), look)
        np.testing.assert_allclose(detail.band_peaks, [0.01, 0], 1e-3, 1e-9)

    def test_the_answer_is_bounded_and_covers_all(self):
        archive = Stored(400_000)
        detail = self.look(archive, Look(0, 2**62, 1, WHOLE), replace(SETTINGS, nfft=64))
        self.assertEqual((detail.rows.shape, detail.row_samples), ((1777, 64), 5 * 45))
        self.assert_true_to(archive, detail)
        detail = self.look(
            archive, Look(0, 50_000, 2, WHOLE), replace(SETTINGS, nfft=4999)
        )
        self.assertEqual(detail.rows.shape, (6, 1667))
        self.assert_true_to(archive, detail)


class Samples(DetailsCase):
    def test_what_is_left_keeps_the_grid(self):
        archive = Stored()
        archive.kept = [(0, 3000), (10_000, 30_000)]
        detail = self.look(archive, Look(100, 50_000, 4, WHOLE))
        self.assertEqual((detail.first_sample, len(detail.rows)), (100 + 15 * 700, 27))
        self.assert_true_to(archive, detail)

    def test_a_row_that_is_longer_than_the_samples_is_shortened(self):
        archive = Stored()
        detail = self.look(archive, Look(0, 1000, 99, WHOLE))
        self.assertEqual((len(detail.rows), detail.row_samples), (1, 5 * HOP))
        self.assert_true_to(archive, detail)

    def test_a_band_between_two_bins_takes_the_nearest(self):
        span = 100.0041e6, 100.0042e6
        detail = self.look(Stored(), Look(0, 9000, 1, span, span))
        self.assertEqual(detail.first_hz, 100.004e6)
        self.assert_close(detail.band_means, detail.rows[:, 0] / 1.5, 1e-6)

    def test_no_row_mixes_two_tunings(self):
        archive = Stored()
        archive.tunings += [Mark(n, 200e6, RATE, None) for n in (40_000, 45_000)]
        detail = self.look(archive, Look(0, 60_000, 1, WHOLE))
        self.assertEqual((detail.first_sample, len(detail.rows)), (0, 228))
        detail = self.look(archive, Look(0, 60_000, 1, (199.9e6, 200.1e6)))
        self.assertEqual((detail.first_sample, len(detail.rows)), (229 * HOP, 113))
        self.assert_true_to(archive, detail, 200e6)

    def test_a_buffer_that_keeps_losing_its_oldest(self):
        def move_on():
            archive.kept = [(archive.kept[0][0] + 3000, 60_000)]

        archive = Stored()
        archive.on_read = move_on
        detail = self.look(archive, Look(0, 60_000, 1, WHOLE))
        self.assertGreater(len(detail.rows), 250)
        self.assert_true_to(archive, detail)

    def test_no_samples_give_no_rows(self):
        for kind, look in (
            ("cf32", Look(70_000, 80_000, 1, WHOLE)),
            ("cf32", Look(0, 249, 1, WHOLE)),
            ("cf32", Look(0, 9000, 1, (5e6, 6e6))),
            ("rf32", Look(0, 9000, 1, (99.6e6, 99.7e6))),
        ):
            self.assertEqual(len(self.look(Stored(kind=kind), look).rows), 0)

    def test_a_fault_is_logged_and_the_next_is_answered(self):
        archive = Stored()
        archive.on_read = mock.Mock(side_effect=[GpudspError("bad sector"), None])
        opened = self.open(archive)
        with self.assertLogs("gnuradio.gpudsp") as logs:
            opened.order(Look(0, 9000, 1, WHOLE), SETTINGS)
            self.assertEqual(len(self.answer(opened).rows), 0)
        self.assertIn("bad sector", logs.output[0])
        opened.order(Look(0, 9000, 1, WHOLE), SETTINGS)
        self.assertEqual(len(self.answer(opened).rows), 51)

    def test_a_long_look_gives_way_to_the_latest(self):
        archive, go_on = Stored(), threading.Event()
        archive.on_read = go_on.wait
        opened = self.open(archive)
        with mock.patch.object(details, "_PIECE_VALUES", 2500):
            opened.order(Look(0, 60_000, 1, WHOLE), SETTINGS)
            qa.wait_until(lambda: archive.reads, "the first piece")
            for stop in (900, 800, 700):
                opened.order(Look(0, stop, 1, WHOLE), SETTINGS)
            go_on.set()
            self.assertEqual(self.answer(opened).look.stop, 700)
        self.assertEqual(len(archive.reads), 2)


if __name__ == "__main__":
    gr_unittest.main()
