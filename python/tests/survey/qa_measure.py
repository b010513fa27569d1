# SPDX-License-Identifier: GPL-3.0-or-later
"""The numbers behind `gpudsp scan`: against SciPy, and on real recordings."""

import tracemalloc
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import open_reader
from gnuradio.gpudsp.sources.formats import Options, SampleType
from gnuradio.gpudsp.sources.reader import Reader
from gnuradio.gpudsp.survey import Settings, decibels, measure
from gnuradio.gpudsp.survey.waterfall import MAX_COLUMNS, MAX_ROWS, Waterfall
from scipy import signal

from tests import support as qa

RATE = 1e6


class ArrayReader(Reader):
    """An array, `repeats` times over, in pieces of random size as from a pipe."""

    def __init__(self, samples, known_length=True, most=5000, repeats=1):
        self.name, self.rate, self.centre = "array", RATE, None
        self.sample_type = SampleType.parse(
            "cf32" if np.iscomplexobj(samples) else "rf32"
        )
        self.samples = len(samples) * repeats if known_length else None
        self._rows = samples.view(np.uint8).reshape(len(samples), -1)
        self._position, self._end = 0, len(samples) * repeats
        self._most = most
        self._random = np.random.default_rng(1)

    def read_into(self, out):
        if self._position == self._end:
            return None
        piece = self._rows[self._position % len(self._rows) :]
        count = min(len(out), len(piece), int(self._random.integers(1, self._most)))
        out[:count] = piece[:count]
        self._position += count
        return count

    def close(self):
        self._position = self._end


def noise(count):
    random = np.random.default_rng(count)
    return random.standard_normal(2 * count, np.float32).view(np.complex64)


class SurveyCase(qa.TestCase):
    def assert_matches_scipy(self, survey, samples, rate=RATE, centre=0.0, **options):
        options = {"nperseg": 1024, "detrend": False} | options
        is_real = not np.iscomplexobj(samples)
        hertz, power = signal.welch(
            samples.astype(float if is_real else complex),
            rate,
            return_onesided=is_real,
            **options,
        )
        order = np.argsort(hertz)
        np.testing.assert_allclose(survey.frequencies, centre + hertz[order], 0, 1e-4)
        np.testing.assert_allclose(
            decibels(survey.mean), 10 * np.log10(power[order]), 0, 0.01
        )


class Spectrum(SurveyCase):
    def test_every_complete_segment_counts(self):
        for segments in (1, 15, 16, 17, 47, 2003):
            for spare in (0, 31):
                samples = noise(32 * (segments + 1) + spare)
                samples[-spare - 32 :] *= 30  # a lost last segment would show
                for known_length in (True, False):
                    with self.subTest(segments=segments, spare=spare, known=known_length):
                        reader = ArrayReader(samples, known_length, most=300)
                        survey = measure(reader, Settings(nfft=64))
                        self.assertEqual(survey.segments, segments)
                        self.assert_matches_scipy(survey, samples, nperseg=64)

    def test_settings(self):
        for nfft, overlap, window, averages in [
            (1024, 0.5, "hann", None),
            (101, 0.5, "flattop", 7),
            (500, 0.0, ("kaiser", 8.0), 3),
            (4096, 0.75, "blackmanharris", 1000),
        ]:
            for samples in (noise(50_000), noise(50_000).real.copy()):
                with self.subTest(nfft=nfft, type=samples.dtype):
                    settings = Settings(nfft, overlap, window, averages)
                    self.assert_matches_scipy(
                        measure(ArrayReader(samples), settings),
                        samples,
                        nperseg=nfft,
                        noverlap=int(nfft * overlap),
                        window=window,
                    )

    def test_silence_reads_the_floor(self):
        survey = measure(ArrayReader(np.zeros(5000, np.complex64)))
        np.testing.assert_allclose(decibels(survey.mean), -300)

    def test_progress_reaches_the_end(self):
        counts = []
        measure(ArrayReader(noise(20_000)), progress=counts.append)
        self.assertEqual(counts[-1], 20_000)

    def test_memory_does_not_follow_the_length(self):
        samples = noise(1 << 16)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        reader = ArrayReader(samples, False, most=1 << 16, repeats=256)  # 128 MiB
        self.assertEqual(measure(reader, Settings(averages=2)).samples, 1 << 24)
        self.assertLess(tracemalloc.get_traced_memory()[1], 8 << 20)


class Faults(qa.TestCase):
    def test_shorter_than_a_segment(self):
        for known_length in (True, False):
            with self.assertRaisesRegex(GpudspError, "1023 samples.*smaller --nfft"):
                measure(ArrayReader(noise(1023), known_length))

    def test_values_that_are_not_finite_are_located(self):
        # An average covers 16 * 512 + 512 samples, and the last one only 2 segments.
        for value, at, span in [
            (np.nan, 10_000, "8192 and 16895"),
            (np.inf, 100, "0 and 8703"),
            (1e30, 25_500, "24576 and 26111"),
        ]:
            samples = noise(26_112)
            samples[at] = value
            with self.assertRaisesRegex(GpudspError, f"NaN.*between samples {span}"):
                measure(ArrayReader(samples, known_length=False))

    def test_nan_ends_an_endless_stream(self):
        samples = np.full(10_000, np.nan, np.complex64)
        with self.assertRaisesRegex(GpudspError, "NaN"):
            measure(ArrayReader(samples, False, repeats=10**12))

    def test_failed_read_is_raised(self):
        reader = ArrayReader(noise(5000))
        reader.read_into = mock.Mock(side_effect=OSError(5, "Input/output error"))
        with self.assertRaisesRegex(OSError, "Input/output"):
            measure(reader)

    def test_fault_of_the_block_is_raised(self):
        make = gpudsp.welch_psd

        def faulty(**options):
            block = mock.Mock(wraps=make(**options))
            block.error.return_value = "the card fell off the bus"
            return block

        with (
            mock.patch.object(gpudsp, "welch_psd", faulty),
            self.assertRaisesRegex(GpudspError, "^the card fell off the bus$"),
        ):
            measure(ArrayReader(noise(5000)))


class Waterfalls(qa.TestCase):
    def test_cells_hold_the_maximum_however_spectra_arrive(self):
        random = np.random.default_rng(2)
        for count, bins in [(1, 5), (MAX_ROWS, 9), (MAX_ROWS + 1, 9), (3001, 2050)]:
            spectra = random.random((count, bins), np.float32)
            waterfall = Waterfall(bins)
            for piece in np.split(spectra, np.sort(random.integers(count, size=5))):
                waterfall.add(piece)
            down, across = waterfall.spectra_per_row, waterfall.bins_per_column
            padded = np.pad(spectra, ((0, -count % down), (0, -bins % across)))
            cells = padded.reshape(-1, down, padded.shape[1] // across, across)
            np.testing.assert_array_equal(waterfall.power, cells.max(axis=(1, 3)))
            self.assertTrue(min(count, MAX_ROWS // 2) <= len(waterfall.power) <= MAX_ROWS)
            self.assertLessEqual(waterfall.power.shape[1], MAX_COLUMNS)

    def test_short_burst_is_at_its_time_and_frequency(self):
        samples = noise(1 << 20)
        samples[700_000:700_064] += 30 * np.exp(2j * np.pi * -0.25 * np.arange(64))
        survey = measure(ArrayReader(samples, False, most=1 << 16), Settings(nfft=64))
        power = survey.waterfall.power
        self.assertGreater(survey.waterfall.spectra_per_row, 1)
        row, column = np.unravel_index(power.argmax(), power.shape)
        times, hertz = survey.row_edges(), survey.column_edges()
        self.assertTrue(times[row] < 0.700_032 < times[row + 1])
        self.assertTrue(hertz[column] < -250e3 < hertz[column + 1])
        self.assertGreater(power.max(), 100 * np.median(power))
        self.assertEqual(survey.peak[column], power.max())


@qa.needs_recordings
class RealRecordings(SurveyCase):
    def scan(self, name, **options):
        path = Path(qa.RECORDINGS, name)
        with closing(open_reader(str(path), Options(**options))) as reader:
            return measure(reader)

    def test_rtl_sdr_spectra(self):
        for name, rate, centre in [
            ("wmbus_868.95M_1.6Msps.cu8", 1.6e6, 868.95e6),
            ("wmbus_868.625M_2.4Msps.cu8", 2.4e6, 868.625e6),
        ]:
            pairs = (np.fromfile(Path(qa.RECORDINGS, name), np.uint8) - 127.5) / 128
            self.assert_matches_scipy(self.scan(name), pairs.view(complex), rate, centre)

    def test_both_bursts_are_in_the_waterfall(self):
        survey = self.scan("wmbus_868.95M_1.6Msps.cu8")
        near = np.abs(survey.column_edges()[:-1] - 868.95e6) < 150e3
        power = survey.waterfall.power[:, near].sum(axis=1)
        is_on = power > 4 * np.median(power)
        changes = np.flatnonzero(np.diff(is_on, prepend=False, append=False))
        expected = [0.239, 0.246, 0.456, 0.470]
        np.testing.assert_allclose(survey.row_edges()[changes], expected, 0, 0.002)

    def test_sigmf_logo(self):
        values = np.fromfile(Path(qa.RECORDINGS, "sigmf_logo.sigmf-data"), "<i2") / 32768
        self.assert_matches_scipy(
            self.scan("sigmf_logo", iq=True), values.view(complex), 48e3
        )
        self.assert_matches_scipy(self.scan("sigmf_logo", channel=1), values[1::2], 48e3)


if __name__ == "__main__":
    gr_unittest.main()
