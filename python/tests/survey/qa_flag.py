# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp scan --flag`: its events, its numbers and its files."""

import errno
import importlib.util
import json
import os
import sys
import tarfile
import time
import tracemalloc
import unittest
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import open_reader, synthetic
from gnuradio.gpudsp.survey import Settings, decibels, measure
from gnuradio.gpudsp.survey.events import EventFinder
from gnuradio.gpudsp.survey.patches import Scales

from tests import support as qa
from tests.support.commands import CommandCase, needs_sigmf, run
from tests.survey.qa_measure import RATE, RECORDINGS, ArrayReader, noise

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


class EventsOfAMask(qa.TestCase):
    """Boxes are (first row, row after, first channel, channel after, excess)."""

    def find(self, *drawn, rows=1500, seed=0, kept=1.0):
        random = np.random.default_rng(seed)
        power = random.gamma(16, 1 / 16, (rows, 512)).astype(np.float32)
        mask = power > 2.2  # lone pixels of noise
        for start, stop, low, high, excess in drawn:
            part = np.s_[start:stop, low:high]
            power[part] += excess
            mask[part] |= random.random(mask[part].shape) < kept
        finder = EventFinder(Scales(512, 256, looks=16, rows_alike=1, channels_alike=1))
        for piece in np.split(np.arange(rows), np.sort(random.integers(rows, size=9))):
            finder.add(power[piece], np.ones_like(power[piece]), mask[piece])
        return sorted((p.start, p.stop, *p.occupied()) for p in finder.finish())

    def assert_found(self, *drawn, tolerance=1, **options):
        expected = sorted(box[:4] for box in drawn)
        np.testing.assert_allclose(self.find(*drawn, **options), expected, 0, tolerance)

    def test_bursts_cross_carriers(self):
        carriers = [(0, 1500, 110, 112, 2), (0, 1500, 130, 142, 1000)]
        for rows in (1, 20, 127, 128, 400):
            with self.subTest(rows=rows):
                bursts = [(at, at + rows, 100, 180, 30) for at in (380, 890)]
                self.assert_found(*carriers, *bursts)

    def test_a_burst_on_top_of_a_weak_carrier(self):
        self.assert_found((0, 1500, 50, 52, 1), (700, 720, 50, 52, 500))

    def test_carriers_that_start_and_stop(self):
        self.assert_found((100, 700, 50, 53, 9), (720, 1400, 50, 53, 9))

    def test_a_faint_carrier_that_the_flagger_loses_for_a_block(self):
        found = self.find((0, 512, 50, 51, 0.2), (768, 1500, 50, 51, 0.2))
        self.assertEqual(found, [(0, 1500, 50, 51)])

    def test_a_drifting_carrier(self):
        for rows in (5, 20, 50, 100):
            with self.subTest(rows=rows):
                steps = [
                    (at, at + rows, 9 + at // rows, 13 + at // rows, 9)
                    for at in range(0, 1500, rows)
                ]
                self.assertEqual([box[:2] for box in self.find(*steps)], [(0, 1500)])

    def test_ragged_bursts(self):
        for rows in (30, 200, 600):
            for kept in (0.4, 0.7):
                with self.subTest(rows=rows, kept=kept):
                    self.assert_found(
                        (370, 370 + rows, 200, 260, 3), kept=kept, tolerance=2
                    )

    def test_branches_that_meet_in_a_later_strip(self):
        arms = [(330, 420, low, low + 3, 9) for low in (100, 150, 200)]
        self.assertEqual(
            self.find(*arms, (420, 425, 100, 203, 9)), [(330, 425, 100, 203)]
        )

    def test_a_train_of_pulses(self):
        self.assert_found(*[(at, at + 4, 20, 30, 9) for at in range(0, 1500, 8)])

    def test_side_lobes_belong_to_their_burst(self):
        lobes = [(50, 80, low, low + 2, 2) for low in (170, 185, 255, 270)]
        self.assertEqual(self.find((50, 80, 200, 240, 900), *lobes), [(50, 80, 200, 240)])

    def test_flagged_noise_is_no_event_and_joins_nothing(self):
        lines = [(0, 1500, 30, 31, 0), (105, 106, 0, 512, 0), (100, 164, 310, 311, 0)]
        bursts = [(100, 110, 20, 40, 9), (100, 110, 300, 320, 9), (150, 160, 300, 320, 9)]
        np.testing.assert_allclose(
            self.find(*lines, *bursts), [b[:4] for b in bursts], 0, 3
        )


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

    def test_memory_does_not_follow_a_backlog_in_large_rings(self):
        def peak(device, pauses):
            def slowly(*arguments):
                time.sleep(pauses.pop() if pauses else 0)
                add(*arguments)

            tracemalloc.reset_peak()
            reader = ArrayReader(noise(1 << 16), False, most=1 << 16, repeats=80)
            with mock.patch.object(EventFinder, "add", slowly):
                measure(reader, Settings(1024, 0, "hann", 1, device, sensitivity=1))
            return tracemalloc.get_traced_memory()[1]

        add = EventFinder.add
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertLess(peak("test", [1]), peak("cpu", []) + (6 << 20))

    def test_faults_are_raised(self):
        make = gpudsp.rfi_flagger

        def faulty(**options):
            return mock.Mock(wraps=make(**options), error=lambda: "no card")

        with (
            mock.patch.object(gpudsp, "rfi_flagger", faulty),
            self.assertRaisesRegex(GpudspError, "^no card$"),
        ):
            flag(noise(5000))
        endless = ArrayReader(noise(10_000), False, repeats=10**12)
        with (
            mock.patch.object(EventFinder, "add", side_effect=MemoryError),
            self.assertRaises(MemoryError),
        ):
            measure(endless, Settings(sensitivity=1))

    def events_of(self, source):
        with closing(open_reader(source)) as reader:
            survey = measure(reader, Settings(sensitivity=1))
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

    @unittest.skipUnless(RECORDINGS, "GPUDSP_RECORDINGS is not set")
    def test_both_wmbus_bursts(self):
        bursts, steady = self.events_of(f"{RECORDINGS}/wmbus_868.95M_1.6Msps.cu8")
        central = bursts[(bursts[:, 2] < 150e3) & (bursts[:, 3] > -150e3)]
        np.testing.assert_allclose(
            central[:, :2], [(0.239, 0.246), (0.456, 0.470)], 0, 0.002
        )
        # The tones are 50 kHz from the centre, and the first burst's skirts are wide.
        np.testing.assert_allclose(central[:, 2:], [(-130e3, 130e3)] * 2, 0, 80e3)
        np.testing.assert_allclose(steady[:, :2], [(0, 0.655)] * len(steady), 0, 0.002)
        self.assertGreater(len(steady), 5)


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

    @unittest.skipUnless(importlib.util.find_spec("matplotlib"), "needs matplotlib")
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
