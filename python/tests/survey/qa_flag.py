# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp scan --flag`: its events, its numbers and its files."""

import errno
import json
import os
import sys
import tarfile
import tracemalloc
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import Options, open_reader, synthetic
from gnuradio.gpudsp.survey import Settings, decibels, measure
from scipy import ndimage
from scipy.signal import spectrogram

from tests import support as qa
from tests.support.commands import CommandCase, needs_sigmf, run
from tests.survey.qa_measure import RATE, ArrayReader, noise

EVENTS = "events.sigmf-meta"
NOISE_DB = 10 * np.log10(2 / RATE)  # the density of `noise`


def flag(samples, device="auto", **settings):
    options = {"nfft": 256, "averages": 4, "sensitivity": 1.0} | settings
    return measure(ArrayReader(samples, most=1 << 16), Settings(device=device, **options))


def add_tone(samples, hertz, amplitude, start=0, stop=None):
    part = samples[start:stop]
    part += amplitude * np.exp(2j * np.pi * hertz / RATE * np.arange(len(part)))


def add_band(samples, low, high, decibels_over_noise, start, stop):
    bins = np.fft.fft(noise(stop - start))
    hertz = np.fft.fftfreq(len(bins), 1 / RATE)
    bins[(hertz < low) | (hertz > high)] = 0
    samples[start:stop] += np.fft.ifft(bins) * 10 ** (decibels_over_noise / 20)


def boxes(events):
    return [(e.start, e.start + e.samples, e.low, e.high) for e in events]


@qa.on_every_device
class KnownSignals(qa.TestCase):
    def test_bursts_and_a_carrier(self):
        samples = noise(600_000)
        bursts = [
            (60_000, 70_000, -2e5, -1e5),
            (128_000, 140_000, 5e4, 3e5),
            (400_000, 403_000, 1e5, 1.5e5),
        ]
        for start, stop, low, high in bursts:
            add_band(samples, low, high, 15, start, stop)
        add_tone(samples, 125e3, 0.5)
        survey = flag(samples, self.device)
        carrier, *found = survey.flags.events
        self.assertEqual([e.steady for e in survey.flags.events], [True] + 3 * [False])
        # Within two spectra, and two bins.
        np.testing.assert_allclose(
            np.array(boxes(found))[:, :2], np.array(bursts)[:, :2], 0, 1024
        )
        np.testing.assert_allclose(
            np.array(boxes(found))[:, 2:], np.array(bursts)[:, 2:], 0, 7813
        )
        self.assertEqual((carrier.start, carrier.samples), (0, 599_936))
        self.assertTrue(117e3 < carrier.low < 125e3 < carrier.high < 133e3)

        hertz, flags = survey.frequencies, survey.flags
        np.testing.assert_allclose(decibels(flags.cleaned), NOISE_DB, 0, 0.4)
        self.assertEqual(flags.occupancy[hertz == 125e3], 1)
        on = flags.occupancy[(hertz > -1.9e5) & (hertz < -1.1e5)]
        self.assertAlmostEqual(np.median(on), 10_000 / 600_000, delta=0.003)
        untouched = flags.occupancy == 0
        self.assertGreater(untouched.sum(), 20)
        np.testing.assert_allclose(flags.cleaned[untouched], survey.mean[untouched], 1e-9)


class Recordings(qa.TestCase):
    def test_noise_has_no_events(self):
        for settings in (
            {"averages": 1},
            {"averages": 16, "nfft": 1024},
            {"nfft": 30},
            {"nfft": 1024, "sensitivity": 2},
            {"window": "flattop", "overlap": 0.75},
            {"window": "boxcar", "overlap": 0.0, "nfft": 100},
        ):
            for samples in (noise(400_000), noise(400_000).real.copy()):
                with self.subTest(settings, type=samples.dtype):
                    self.assertEqual(flag(samples, **settings).flags.events, [])

    def test_silence_is_not_occupied(self):
        gapped = noise(200_000)
        gapped[51_200:102_400] = 0
        self.assertLess(flag(gapped).flags.occupancy.mean(), 0.01)
        silent = flag(np.zeros(20_000, np.complex64)).flags
        self.assertEqual((silent.events, silent.occupancy.max()), ([], 0))

    def test_shorter_than_a_block_or_an_average(self):
        for segments in (1, 3, 4, 5, 41):
            with self.subTest(segments=segments):
                samples = noise(128 * (segments + 1))
                self.assertEqual(flag(samples).flags.events, [])
                add_tone(samples, -250e3, 3)
                ((start, stop, low, high),) = boxes(flag(samples).flags.events)
                self.assertEqual((start, stop), (0, len(samples)))
                self.assertTrue(-260e3 < low < -250e3 < high < -240e3)

    def test_a_burst_in_the_last_unfinished_average(self):
        samples = noise(128 * (16 * 100 + 5 + 1))
        add_tone(samples, 250e3, 3, -500)
        ((start, stop, low, high),) = boxes(flag(samples, averages=16).flags.events)
        self.assertEqual((start, stop), (128 * 16 * 100 + 64, len(samples)))
        self.assertTrue(low < 250e3 < high)

    def test_a_burst_that_fills_most_of_a_block_keeps_its_times(self):
        for level in (10, 30):
            samples = noise(350_000)
            add_band(samples, 1e5, 2e5, level, 100_000, 235_000)
            (box,) = boxes(flag(samples).flags.events)
            np.testing.assert_allclose(box[:2], (100_000, 235_000), 0, 2048)

    def test_real_samples(self):
        samples = noise(200_000)
        add_band(samples, 2e5, 3e5, 20, 50_000, 60_000)
        (box,) = boxes(flag(samples.real.copy()).flags.events)
        np.testing.assert_allclose(box[:2], (50_000, 60_000), 0, 1024)
        np.testing.assert_allclose(box[2:], (2e5, 3e5), 0, 7813)

    def test_memory_does_not_follow_the_length(self):
        samples = noise(1 << 16)
        add_tone(samples, 125e3, 1)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        peaks = []
        for repeats in (16, 80):  # the longer gives 20 MiB of spectra
            tracemalloc.reset_peak()
            reader = ArrayReader(samples, False, most=1 << 16, repeats=repeats)
            measure(reader, Settings(overlap=0, averages=1, sensitivity=1))
            peaks.append(tracemalloc.get_traced_memory()[1])
        self.assertLess(peaks[1], peaks[0] + (6 << 20))

    def test_a_fault_of_the_detector_is_raised(self):
        def faulty(*arguments, **options):
            return mock.Mock(wraps=make(*arguments, **options), error=lambda: "no card")

        make = gpudsp.signal_detector
        with (
            mock.patch.object(gpudsp, "signal_detector", faulty),
            self.assertRaisesRegex(GpudspError, "^no card$"),
        ):
            flag(noise(5000))

    def test_a_strong_wide_steady_signal_is_occupied(self):
        samples = noise(1 << 20)[::-1].copy()
        add_band(samples, -3.3e5, -1.7e5, 30, 0, len(samples))
        survey = flag(samples, nfft=1024, averages=None)
        away, occupancy = abs(survey.frequencies + 2.5e5), survey.flags.occupancy
        self.assertGreater(occupancy[away < 7.9e4].min(), 0.99)
        self.assertLess(occupancy[away > 9e4].mean(), 0.01)
        (event,) = survey.flags.events
        self.assertAlmostEqual(event.snr_db, 30, delta=0.3)
        self.assertAlmostEqual(event.power / (1000 * 2 * 0.16), 1, delta=0.02)

    def test_a_thousand_carriers(self):
        bins = np.zeros(1 << 15, complex)
        bins[np.arange(1000) * 32 + 9] = np.exp(
            2j * np.pi * np.random.default_rng(0).random(1000)
        )
        samples = noise(1 << 20) + np.tile(np.fft.ifft(bins) * 6000, 32).astype(
            np.complex64
        )
        events = flag(samples, nfft=1 << 15, averages=None).flags.events
        np.testing.assert_allclose(
            [(event.low + event.high) / 2 for event in events],
            np.sort(np.fft.fftfreq(1 << 15, 1 / RATE)[bins != 0]),
            0,
            RATE / (1 << 15),
        )

    def events_of(self, source, options=None, averages=None):
        with closing(open_reader(source, options)) as reader:
            survey = measure(reader, Settings(averages=averages, sensitivity=1))
        events = np.array(boxes(survey.flags.events)) - [0, 0, *2 * [survey.centre]]
        events[:, :2] /= survey.rate
        steady = np.array([event.steady for event in survey.flags.events])
        return events[~steady], events[steady]

    def test_demo(self):
        bursts, steady = self.events_of("demo")
        expected = [s.channel * synthetic.CHANNEL_SPACING for s in synthetic.STATIONS]
        expected += [carrier.offset for carrier in synthetic.CARRIERS]
        np.testing.assert_allclose(np.sort(steady[:, 2:].mean(axis=1)), expected, 0, 2400)
        np.testing.assert_allclose(steady[:, :2], [(0, 2)] * 8, 0, 0.004)
        upper = bursts[bursts[:, 2] > 550e3]
        is_wide = upper[:, 3] - upper[:, 2] > 390e3
        times = np.arange(10)[:, None] * 0.2 + (0, 0.12)
        np.testing.assert_allclose(upper[is_wide, :2], times, 0, 0.006)
        self.assertEqual(np.count_nonzero(~is_wide), 10)
        chirps = bursts[(bursts[:, 2] > 100e3) & (bursts[:, 2] < 550e3)]
        np.testing.assert_allclose(chirps[:, 0], np.arange(4) / 2, 0, 0.006)

    @qa.needs_recordings
    def test_both_wmbus_bursts(self):
        bursts, steady = self.events_of(f"{qa.RECORDINGS}/wmbus_868.95M_1.6Msps.cu8")
        central = bursts[(bursts[:, 2] < 150e3) & (bursts[:, 3] > -150e3)]
        np.testing.assert_allclose(
            central[:, :2], [(0.239, 0.246), (0.456, 0.470)], 0, 0.002
        )
        # The tones are 50 kHz from the centre, and the first burst's skirts are wide.
        np.testing.assert_allclose(central[:, 2:], [(-130e3, 130e3)] * 2, 0, 80e3)
        np.testing.assert_allclose(steady[:, :2], [(0, 0.655)] * len(steady), 0, 0.002)
        self.assertGreater(len(steady), 5)

    @qa.needs_recordings
    def test_both_wmbus_bursts_at_any_averages(self):
        for averages in range(1, 17):
            with self.subTest(averages=averages):
                bursts, _ = self.events_of(
                    f"{qa.RECORDINGS}/wmbus_868.95M_1.6Msps.cu8", averages=averages
                )
                central = bursts[(bursts[:, 2] < 100e3) & (bursts[:, 3] > -100e3)]
                slack = max(2 * averages * 512 / 1.6e6, 0.001)
                np.testing.assert_allclose(
                    central[:, :2], [(0.239, 0.246), (0.456, 0.470)], 0, slack
                )

    @qa.needs_recordings
    def test_meter_bursts_one_by_one(self):
        path, rate = f"{qa.RECORDINGS}/meters_hopping.cu8", 2359296
        # The strong ones, by SciPy: where a band of 100 kHz stays 13 dB over the noise.
        samples = (np.fromfile(path, np.uint8) - 127.5).view(complex)
        hertz, seconds, power = spectrogram(
            samples, rate, "hann", 1024, 512, detrend=False, return_onesided=False
        )
        hertz, power = np.fft.fftshift(hertz), np.fft.fftshift(power, 0)
        smooth = ndimage.uniform_filter(power, (44, 3))
        labels, count = ndimage.label(smooth > 20 * np.median(smooth))
        peaks = ndimage.maximum_position(
            ndimage.uniform_filter(power, (44, 25)), labels, range(1, count + 1)
        )
        self.assertGreaterEqual(count, 9)
        bursts, _ = self.events_of(path, Options(rate=rate, freq=912.6e6))
        for column, row in peaks:
            is_there = (bursts[:, 0] < seconds[row]) & (seconds[row] < bursts[:, 1])
            is_there &= (bursts[:, 2] < hertz[column]) & (hertz[column] < bursts[:, 3])
            ((start, stop, low, high),) = bursts[is_there]
            self.assertLess(stop - start, 0.009)
            self.assertLess(high - low, 450e3)


class Command(CommandCase):
    def setUp(self):
        super().setUp()
        self.samples = noise(100_000)
        add_band(self.samples, 1e5, 2e5, 20, 70_000, 75_000)
        self.recording = self.folder / "x_100M_1000k.cf32"
        self.samples.tofile(self.recording)
        self.command = ["scan", self.recording, "--out", self.out, "--flag"]

    def scan(self, *flags, source=None):
        with mock.patch.dict(sys.modules, {"gnuradio.gpudsp.survey.plots": None}):
            status, _, errors = run(
                "scan", source or self.recording, "--out", self.out, *flags
            )
        self.assertEqual((status, len(errors)), (0, 1), errors)  # of the pictures
        return (self.out / "psd.csv").read_text().splitlines()

    def assert_burst_at(self, start, centre=100e6):
        (burst,) = json.loads((self.out / EVENTS).read_text())["annotations"]
        self.assertAlmostEqual(burst["core:sample_start"], start, delta=1024)
        self.assertAlmostEqual(burst["core:sample_count"], 5000, delta=2048)
        self.assertAlmostEqual(burst["core:freq_lower_edge"], centre + 1e5, delta=3e3)
        self.assertAlmostEqual(burst["core:freq_upper_edge"], centre + 2e5, delta=3e3)

    def sigmf(self, starts, offset):
        meta = self.folder / "in.sigmf-meta"
        self.samples.tofile(meta.with_suffix(".sigmf-data"))
        fields = {
            "core:datatype": "cf32_le",
            "core:sample_rate": RATE,
            "core:offset": offset,
        }
        more = {"core:frequency": 100e6, "core:datetime": "2026-03-04T05:06:07Z"}
        captures = [{"core:sample_start": start} | more for start in starts]
        meta.write_text(json.dumps({"global": fields, "captures": captures}))
        return meta

    @qa.needs_matplotlib
    def test_results_come_and_go_with_the_option(self):
        status, out, errors = run(*self.command)
        self.assertEqual((status, errors), (0, []))
        self.assertIn("events: 1 burst, 0 steady", out)
        pictures = ["mask.png", "occupancy.png", "spectrum.png", "waterfall.png"]
        self.assertEqual(self.results(), sorted([EVENTS, "psd.csv", *pictures]))
        self.assert_burst_at(70_000)
        flagged = (self.out / "psd.csv").read_text().splitlines()
        self.assertEqual(flagged[0], "frequency_hz,psd_db,cleaned_db,occupancy")
        self.assertEqual(self.scan(), [row.rsplit(",", 2)[0] for row in flagged])
        self.assertEqual(self.results(), ["psd.csv"])

    def test_sensitivity(self):
        tables = [self.scan("--flag", "--sensitivity", s) for s in (0.5, 1, 2)]
        low, usual, high = (np.loadtxt(t[1:], delimiter=",")[:, 3].mean() for t in tables)
        self.assertTrue(0 < low < usual < high)
        self.assertEqual(self.scan("--flag"), tables[1])

    def test_indices_are_those_of_a_sigmf_input(self):
        for starts, offset, flags, burst in [
            ([5_000_000, 5_030_000], 5_000_000, [], 5_070_000),
            ([5_000_000, 5_030_000], 5_000_000, ["--capture", 1], 5_070_000),
            ([0, 30_000], 9_000, ["--capture", 1], 79_000),  # counted from the file
        ]:
            meta, archive = self.sigmf(starts, offset), self.folder / "whole.sigmf"
            with tarfile.open(archive, "w") as tar:
                for path in self.folder.glob("in.*"):
                    tar.add(path, f"in/{path.name}")
            for source in (meta, archive):
                with self.subTest(starts=starts, flags=flags, source=source.name):
                    self.scan("--flag", *flags, source=source)
                    self.assert_burst_at(burst)

    def test_events_have_their_levels_and_the_time_of_their_capture(self):
        self.scan("--flag", source=self.sigmf([0, 30_000], 0))
        (burst,) = json.loads((self.out / EVENTS).read_text())["annotations"]
        self.assertAlmostEqual(burst["gpudsp:snr_db"], 20, delta=1)
        self.assertAlmostEqual(burst["gpudsp:power_db"], 10 * np.log10(20), delta=1)
        micros = burst["core:sample_start"] - 30_000
        self.assertEqual(burst["gpudsp:utc"], f"2026-03-04T05:06:07.{micros:06}Z")

    @needs_sigmf
    def test_the_sigmf_package_validates_it(self):
        untuned = self.folder / "x_1000k.cu8"
        self.stored.tofile(untuned)
        for index, source in enumerate([self.recording, untuned, self.sigmf([7], 7)]):
            self.scan("--flag", source=source)
            Path(self.out, EVENTS).rename(self.out / f"{index}.sigmf-meta")
        self.assert_valid_sigmf(3)
        self.assertIs(
            json.loads((self.out / "0.sigmf-meta").read_text())["global"][
                "core:metadata_only"
            ],
            True,
        )

    def test_a_recording_called_events_is_kept(self):
        self.out.mkdir(parents=True)
        meta = self.sigmf([0], 0).rename(self.out / EVENTS)
        (self.folder / "in.sigmf-data").rename(meta.with_suffix(".sigmf-data"))
        text = meta.read_text()
        self.assert_fails(["scan", meta, *self.command[2:]], "not a scan's result")
        self.scan(source=meta)
        self.assertEqual(meta.read_text(), text)

    def test_mistakes(self):
        self.assert_fails([*self.command, "--nfft", 15], "16 to 1048576.*gives 15")
        self.assert_fails([*self.command, "--nfft", 28, "--format", "rf32"], "gives 15")
        self.assert_fails([*self.command, "--sensitivity", 0], "not from 0.01 to 100", 2)
        self.assert_fails([*self.command[:-1], "--sensitivity", 2], "needs --flag")
        self.samples[90_000] = np.nan
        self.samples.tofile(self.recording)
        self.assert_fails(self.command, "NaN.*between samples")
        self.assertEqual(self.results(), [])

    def test_ctrl_c(self):
        self.assert_ctrl_c_writes_nothing("scan", "--flag")

    def test_a_full_disk_leaves_the_last_scan_whole(self):
        self.scan("--flag")
        earlier = {path: path.read_bytes() for path in self.out.iterdir()}
        full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        with mock.patch("os.fsync", side_effect=[None, full]):
            again = [*self.command, "--nfft", "512"]
            self.assert_fails(again, f"cannot write .*{EVENTS}: No space")
        self.assertEqual({p: p.read_bytes() for p in self.out.iterdir()}, earlier)


if __name__ == "__main__":
    gr_unittest.main()
