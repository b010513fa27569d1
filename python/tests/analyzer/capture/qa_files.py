# SPDX-License-Identifier: GPL-3.0-or-later
"""What captures, recordings and boxes save."""

import time
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.capture import box, copying
from gnuradio.gpudsp.analyzer.orders import Capture, Record, SaveBox, Storage, Trigger
from gnuradio.gpudsp.sources import Options

from tests import support as qa
from tests.analyzer.capture.bench import (
    CENTRE,
    HOP,
    NFFT,
    RATE,
    TONE_HZ,
    CaptureCase,
    read,
    scene,
)
from tests.support.commands import needs_sigmf
from tests.support.feeds import FeedCase, tone, wait_for_status

NOON = 1_769_860_800  # 2026-01-31T12:00:00Z
BURST = 400 * HOP, 440 * HOP
# The first and the last segment that overlap it are half filled.
EXCURSION = BURST[0] - HOP, BURST[1] + HOP


def stretch_of(annotation):
    start = annotation["core:sample_start"]
    return start, start + annotation["core:sample_count"]


def band_of(annotation):
    return annotation["core:freq_lower_edge"], annotation["core:freq_upper_edge"]


def tunings(recording):
    return [(each.samples, each.centre, each.start_time) for each in recording.captures]


@qa.on_every_device
class Captures(CaptureCase):
    def check_firing(self, input):
        items = scene(100_000, BURST, input=input)
        self.start(input)
        self.arm()
        self.push(items, [qa.Tag(0, "rx_time", (NOON, 0.0))])
        (saved,) = self.saved(1)
        start, stop = EXCURSION[0] - 10_000, EXCURSION[0] + NFFT + 20_000
        self.assert_same(saved.data, items[start:stop])
        recording, (annotation,) = saved.recording, saved.annotations
        self.assertEqual((recording.sample_type.name, recording.rate), (input, RATE))
        date = "2026-01-31T12:00:00.041072Z"
        self.assertEqual(tunings(recording), [(stop - start, CENTRE, date)])
        self.assertEqual(stretch_of(annotation), (10_000, EXCURSION[1] - start))
        self.assertEqual(annotation["gpudsp:trigger_sample"], 10_000)
        low, high = band_of(annotation)
        self.assertTrue(TONE_HZ - RATE / 20 < low < TONE_HZ < high < TONE_HZ + RATE / 20)
        state = self.wait(lambda state: state.latest)
        latest = state.latest
        self.assertEqual(
            (latest.serial, latest.start, latest.stop, latest.sample, latest.band),
            (1, start, stop, EXCURSION[0], (low, high)),
        )
        self.assertEqual((state.armed, state.firings), (False, 1))
        sizes = [path.stat().st_size for path in self.out.iterdir()]
        self.assertEqual(state.written_bytes, sum(sizes))
        name = "20260131T120000.041072Z_100.000000M_1000k.sigmf-meta"
        self.assertEqual(self.news(), [f"Saved 0.03026 s as {name} in {self.out}"])
        return annotation["gpudsp:excess_db"]

    def test_a_firing_of_ci16(self):
        self.assertAlmostEqual(self.check_firing("ci16"), 30 - 6.02, delta=0.05)

    def test_a_firing_of_cu8(self):
        self.check_firing("cu8")

    def test_a_firing_of_real_floats(self):
        self.check_firing("rf32")

    def test_leaving_marks_what_went_before(self):
        items = scene(100_000, BURST)
        self.start()
        self.arm(condition="leave", before=0.002)
        self.push(items)
        (saved,) = self.saved(1)
        self.assert_same(saved.data, items[BURST[1] - 2000 : BURST[1] + NFFT + 20_000])
        self.assertEqual(stretch_of(saved.annotations[0]), (0, 2000 + HOP))

    def test_overlapping_captures_are_each_whole(self):
        starts = [n * HOP for n in (200, 220, 240)]
        items = scene(100_000, *((start, start + 4 * HOP) for start in starts))
        self.start()
        self.arm(repeats=True, hold_off=0)
        self.push(items, [qa.Tag(0, "rx_time", (NOON, 0.0))])
        for saved, start in zip(self.saved(3), starts, strict=True):
            self.assert_same(
                saved.data, items[start - HOP - 10_000 : start + HOP + 20_000]
            )
        self.assertTrue(self.state().armed)

    def test_a_key_saves_around_its_moment_by_the_clock(self):
        items = scene(400_000)
        self.start()
        self.order(Trigger(before=0.2, after=0.05))
        self.push_and_store(items[:300_000])
        earliest = time.time()
        self.assertFalse(self.out.exists())
        self.order(Capture())
        self.wait(lambda state: state.written_bytes)
        latest = time.time()
        self.push(items[300_000:])
        (saved,) = self.saved(1)
        self.assert_same(saved.data, items[100_000:350_000])
        self.assertEqual(stretch_of(saved.annotations[0]), (200_000, 200_001))
        moment = sum(saved.recording.start.time) + 0.2
        self.assertTrue(earliest - 1e-3 < moment < latest + 1e-3)

    def test_the_end_of_the_stream_finishes_what_waits(self):
        items = scene(60_000, BURST)
        self.start()
        self.arm(before=1, after=1)
        self.order(Record(True))
        self.push(items)
        self.source.end()
        for saved in self.saved(2):
            self.assert_same(saved.data, items)
        state = self.wait(lambda state: state.latest)
        self.assertEqual((state.latest.stop, state.recording), (60_000, None))
        self.order(Capture())
        self.assert_same(self.saved(3)[-1].data, items)

    @mock.patch.object(copying, "PIECE_BYTES", 40_000)
    def test_a_recording_has_each_tuning_and_a_file_for_each_rate(self):
        items = scene(100_000)
        self.start()
        self.push_and_store(items[:5000], [qa.Tag(0, "rx_time", (NOON, 0.0))])
        self.order(Record(True))
        tags = [
            qa.Tag(15_000, "rx_freq", 101e6),  # where a piece ends
            qa.Tag(33_333, "rx_time", (NOON + 1, 0.5)),
            qa.Tag(60_000, "rx_rate", 2e6),
        ]
        self.push_and_store(items[5000:90_000], tags)
        self.wait(lambda state: abs(state.recording - 0.055 - 0.015) < 1e-9)
        self.order(Record(False))
        self.push(items[90_000:])
        first, second = self.saved(2)
        self.assert_same(first.data, items[5000:60_000])
        self.assert_same(second.data, items[60_000:90_000])
        self.assertEqual(
            tunings(first.recording) + tunings(second.recording),
            [
                (10_000, 100e6, "2026-01-31T12:00:00.005000Z"),
                (18_333, 101e6, "2026-01-31T12:00:00.015000Z"),
                (26_667, 101e6, "2026-01-31T12:00:01.500000Z"),
                (30_000, 101e6, "2026-01-31T12:00:01.526667Z"),
            ],
        )
        self.assertEqual((first.recording.rate, second.recording.rate), (1e6, 2e6))
        self.assertEqual((first.annotations, self.state().recording), ([], None))

    @mock.patch.object(box, "_PIECE", 10_001)
    def test_a_box_has_its_band_alone(self):
        wanted, other = tone(200_000, 0.1037, 0.3), tone(200_000, 0.12, 0.5)
        self.start("cf32")
        self.push_and_store(wanted + other, [qa.Tag(0, "rx_time", (NOON, 0.0))])
        band = CENTRE + 90e3, CENTRE + 110e3
        self.order(SaveBox(50_001, 150_001, band))
        (saved,) = self.saved(1)
        self.assertEqual(saved.recording.rate, RATE / 32)
        date = "2026-01-31T12:00:00.050001Z"
        self.assertEqual(tunings(saved.recording), [(3125, CENTRE + 100e3, date)])
        (annotation,) = saved.annotations
        self.assertEqual((stretch_of(annotation), band_of(annotation)), ((0, 3125), band))
        self.assert_tone(saved, 3700, 0.3)

    def test_a_box_is_cut_to_one_tuning_and_to_the_band(self):
        self.start("cf32")
        self.push_and_store(tone(100_000, 0.46), [qa.Tag(30_000, "rx_freq", 200e6)])
        self.order(SaveBox(0, 10**6, (200.4e6, 201e6)))
        (saved,) = self.saved(1)
        self.assertEqual(tunings(saved.recording)[0][:2], (70_000 // 4, 200.45e6))
        self.assertEqual(band_of(saved.annotations[0]), (200.4e6, 200.5e6))
        self.assert_tone(saved._replace(data=saved.data[800:-800]), 10e3, 1)
        self.wait_for_news("as much of the box as could be had")

    def test_the_widest_and_the_narrowest_box(self):
        self.start("cf32")
        self.push_and_store(tone(200_000, 0.48), [qa.Tag(0, "rx_time", (NOON, 0.0))])
        self.order(SaveBox(1000, 9000, (0, 1e9)))
        self.order(SaveBox(2000, 200_000, (CENTRE, CENTRE + 1e-3)))
        wide, narrow = self.saved(2)
        self.assert_tone(wide, 480e3, 1)
        self.assertEqual((narrow.recording.rate, len(narrow.data)), (RATE / 65536, 3 * 8))

    def assert_tone(self, saved, hertz, level):
        """From its first sample to its last, in any phase."""
        samples = np.frombuffer(saved.data, np.complex64)
        turned = np.exp(
            2j * np.pi * hertz / saved.recording.rate * np.arange(len(samples))
        )
        expected = level * turned * np.exp(1j * np.angle(np.vdot(turned, samples)))
        self.assertLess(np.abs(samples - expected).max(), 3e-4)


class Names(CaptureCase):
    def test_no_file_is_replaced(self):
        stem = "20260131T120000.000000Z_100.000000M_1000k"
        self.out.mkdir(parents=True)
        (self.out / f"{stem}.sigmf-data").write_text("mine")
        (self.out / f"{stem}_2.sigmf-meta").symlink_to(self.folder / "nowhere")
        items = scene(1000)
        self.start()
        self.push_and_store(items, [qa.Tag(0, "rx_time", (NOON, 0.0))])
        self.order(Trigger(after=0))
        self.order(Capture())
        self.wait(lambda state: state.files)
        self.assertEqual((self.out / f"{stem}.sigmf-data").read_text(), "mine")
        self.assertFalse((self.folder / "nowhere").exists())
        self.assert_same(read(self.out / f"{stem}_3.sigmf-meta").data, items)

    @needs_sigmf
    def test_the_sigmf_package_validates_each_kind(self):
        self.start()
        self.arm()
        self.order(Record(True))
        self.push_and_store(scene(100_000, BURST), [qa.Tag(60_000, "rx_freq", 101e6)])
        self.order(Capture())
        self.order(SaveBox(*BURST, (TONE_HZ - 1e4, TONE_HZ + 1e4)))
        self.source.end()
        self.saved(4)
        self.assert_valid_sigmf(4)


class FromAFile(FeedCase):
    def test_a_box_needs_no_buffer_and_gets_no_date(self):
        path = self.write("x.cf32", tone(100_000, 0.1, 0.5))
        feed = self.open(path, Options(rate=1e6, freq=5e6), loop=False)
        feed.order(Storage(str(self.out), buffer=0))
        wait_for_status(feed, lambda now: now.ended and not now.capturing.buffer_bytes)
        self.assertEqual(feed.status().capturing.samples, ((0, 100_000),))
        feed.order(SaveBox(20_000, 36_000, (5.09e6, 5.11e6)))
        wait_for_status(feed, lambda now: now.capturing.files)
        saved = read(self.out / "000000.020s_5.100000M_31.25k.sigmf-meta")
        self.assertEqual(tunings(saved.recording), [(500, 5.1e6, None)])
        levels = np.abs(np.frombuffer(saved.data, np.complex64))
        np.testing.assert_allclose(levels, 0.5, atol=1e-4)


if __name__ == "__main__":
    gr_unittest.main()
