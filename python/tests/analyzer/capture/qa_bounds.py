# SPDX-License-Identifier: GPL-3.0-or-later
"""The limits of the buffer and of the disk, and what is left when one is met."""

import resource
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.buffer import Buffer
from gnuradio.gpudsp.analyzer.capture import sizing
from gnuradio.gpudsp.analyzer.capture.box import Box
from gnuradio.gpudsp.analyzer.capture.files import Folder
from gnuradio.gpudsp.analyzer.orders import (
    Capture,
    Keep,
    Record,
    SaveBox,
    Storage,
    Trigger,
)

from tests import support as qa
from tests.analyzer.capture.bench import CENTRE, HOP, CaptureCase, armed, read, scene
from tests.support.commands import limited

BAND = CENTRE, CENTRE + 1e4


@contextmanager
def stalled(owner, name):
    """Calls of that method wait until the block ends."""
    gate, method = threading.Event(), getattr(owner, name)
    with mock.patch.object(owner, name, lambda *given: gate.wait() and method(*given)):
        try:
            yield
        finally:
            gate.set()


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def has(state, start, stop):
    return any(first <= start and stop <= end for first, end in state.samples)


class Disk(CaptureCase):
    def record(self, items):
        """One that ends early, and leaves the stream and the buffer going."""
        self.order(Record(True))
        self.push_and_store(items)
        self.wait(lambda state: state.recording is None)

    def test_the_limit_counts_every_byte(self):
        items = scene(100_000)
        self.start(most_bytes=200_001)
        self.record(items)
        (saved,) = self.saved(1)
        self.assert_same(saved.data, items[: (200_001 - 2048) // 4])
        self.wait_for_news("the limit of 200 kB for the folder is reached")
        self.order(Capture())
        self.wait_for_news("The capture is not saved: the limit")
        self.assertEqual(len(self.results()), 2)
        sizes = [path.stat().st_size for path in self.out.iterdir()]
        self.assertEqual(self.state().written_bytes, sum(sizes))
        self.store(most_bytes=10**6)
        self.order(Trigger(after=0))
        self.order(Capture())
        self.assertIn(items.tobytes(), [each.data for each in self.saved(2)])

    def test_a_full_disk_leaves_whole_samples(self):
        items = scene(100_000)
        self.start()
        self.push_and_store(items[:1000])
        with limited(resource.RLIMIT_FSIZE, 100_003):
            self.record(items[1000:])
        self.assert_same(self.saved(1)[0].data, items[1000:26_000])
        self.assertRegex(self.news()[-1], "^Saved only 0.025 s as .*: cannot write to ")

    def test_a_folder_that_cannot_be_made(self):
        self.start()
        for folder, reason in (
            (self.recording, "Not a directory"),
            (self.folder / ("x" * 300), "File name too long"),
        ):
            self.store(folder=str(folder))
            self.record(scene(1000))
            self.assertRegex(self.news()[-1], f"not saved: cannot write to .*: {reason}$")
        self.assertEqual(self.state().files, 0)

    def test_a_slow_disk_ends_the_recording_and_not_the_stream(self):
        self.start(buffer=0.1)
        items = scene(self.state().buffer_bytes // 4 * 3)
        with stalled(Folder, "create"):
            self.order(Record(True))
            self.push(items)
        (saved,) = self.saved(1)
        self.assertTrue(100_000 <= len(saved.data) // 4 < len(items))
        self.assert_same(saved.data, items[: len(saved.data) // 4])
        self.wait_for_news("the disk is too slow")
        self.push_and_store(items[:1000])

    def test_what_cannot_be_saved_says_why(self):
        self.start(folder="")
        self.push_and_store(scene(10_000))
        self.order(Record(True))
        self.wait_for_news("The recording is not saved: no folder is named")
        self.store()
        for box, reason in (
            (SaveBox(10_000, 20_000, BAND), "no longer in the buffer"),
            (SaveBox(0, 5000, (1e6, 2e6)), "outside the band"),
            (SaveBox(0, 10, BAND), "too short"),
        ):
            self.order(box)
            self.wait_for_news(reason)
        self.order(Record(True))
        self.order(Record(False))
        self.wait_for_news("no samples came")
        self.store(buffer=0)
        self.order(Capture())
        self.wait_for_news("The capture is not saved: there is no buffer")
        self.assertFalse(self.out.exists())

    def test_a_storm_of_firings_stays_bounded(self):
        starts = range(8 * HOP, 8008 * HOP, 8 * HOP)
        items = scene(8100 * HOP, *((start, start + 2 * HOP) for start in starts))
        self.start()
        self.arm(repeats=True, hold_off=0, before=0, after=100)
        files, threads = open_files(), threading.active_count()
        self.push(items)
        self.wait(lambda state: state.firings == 1000)
        self.wait(lambda _: len(self.results()) == 2 * 64)
        self.assertLessEqual(open_files(), files + 2 * 64 + 2)
        self.assertLessEqual(threading.active_count(), threads)
        self.assertEqual(
            self.news(), ["The trigger fires too often for every capture to be saved"]
        )
        self.source.end()
        for saved in self.saved(64):
            self.assert_same(saved.data, items[-(len(saved.data) // 4) :])

    def test_closing_finishes_the_files(self):
        items = scene(50_000)
        self.start()
        self.order(Record(True))
        self.push_and_store(items)
        self.order(Capture())
        self.order(SaveBox(0, 6400, BAND))
        self.analyzer.close()
        sizes = [len(read(path).data) for path in self.out.glob("*.sigmf-meta")]
        self.assertEqual(sorted(sizes), [100 * 8, items.nbytes, items.nbytes])

    def test_a_process_that_exits_or_is_killed_leaves_a_recording(self):
        for ending, description in ("", "A recording"), ("os._exit(0)", "Unfinished"):
            folder = self.folder / description
            script = f"""if True:
                import os
                from gnuradio.gpudsp.analyzer.orders import Record, Storage
                from tests.support.feeds import open_feed, wait_for_status
                feed = open_feed("demo", device="cpu")
                feed.order(Storage({str(folder)!r}))
                feed.order(Record(True))
                wait_for_status(feed, lambda status: status.capturing.recording)
                {ending}
            """
            subprocess.run([sys.executable, "-c", script], cwd=qa.TEST_ROOT, check=True)
            (path,) = folder.glob("*.sigmf-meta")
            self.assertGreater(read(path).recording.samples, 0)
            self.assertIn(description, path.read_text())


class Memory(CaptureCase):
    def flood(self):
        """Enough to replace all that is not kept."""
        items = scene(50_000)
        for _ in range(self.state().buffer_bytes // items.nbytes + 2):
            self.push_and_store(items)
        return self.state()

    @mock.patch("os.sysconf", lambda name: 1 << 20)
    def test_the_sizes(self):
        for storage, trigger, rate, samples in (
            (Storage(), Trigger(), 2.4e6, 24_000_000),
            (Storage(), Trigger(), 100e6, 2**26),
            (Storage(), Trigger(before=1), 375e6, 750_000_000),
            (Storage(), Trigger(before=1, after=2, freezes=True), 100e6, 600_000_000),
            (Storage(), Trigger(before=100), 375e6, 2**30),
            (Storage(buffer=0.5), Trigger(before=100), 1e6, 500_000),
            (Storage(buffer=1e6), Trigger(), 1e308, 2**32),
            (Storage(buffer=0), Trigger(), 1e6, 0),
        ):
            self.assertEqual(sizing.wanted(storage, trigger, rate, 4).samples, samples)

    def test_the_buffer_follows_the_rate_and_the_orders(self):
        self.start()
        self.assertEqual(self.state().buffer_seconds, 10)
        self.push_and_store(scene(1000), [qa.Tag(500, "rx_rate", 2e6)])
        self.wait(lambda now: now.buffer_bytes >= 80e6 and now.buffer_seconds == 10)
        self.arm(before=6)
        self.assertEqual(self.state().buffer_seconds, 12)
        self.assertEqual(self.store(buffer=0).buffer_bytes, 0)

    def test_memory_that_cannot_be_had_is_told(self):
        def resize(buffer, samples, method=Buffer.resize):
            if samples > 3e6:
                raise RuntimeError("no pinned memory")
            method(buffer, samples)

        self.start(buffer=1)
        with mock.patch.object(Buffer, "resize", resize):
            self.assertEqual(self.store(buffer=8).buffer_seconds, 2)
        self.assertRegex(self.news()[-1], "holds only 2 s.*no pinned memory")

    def test_orders_wait_their_turn_behind_a_resize(self):
        items = scene(20_000)
        self.start()
        self.push_and_store(items[:10_000])
        with stalled(Buffer, "resize"):
            self.order(Storage(str(self.out), buffer=1))
            for step in range(200, 0, -1):
                self.order(armed(before=step / 1000, after=0.002))
            self.order(Capture())
            self.assertEqual(self.analyzer.trigger().before, 0.001)
            self.push_and_store(items[10_000:])
        self.assert_same(self.saved(1)[0].data, items[9000:12_000])

    def test_a_recording_stops_at_once_during_a_resize(self):
        items = scene(20_000)
        self.start()
        self.order(Record(True))
        self.push_and_store(items[:10_000])
        with stalled(Buffer, "resize"):
            self.order(Storage(str(self.out), buffer=1))
            self.order(Record(False))
            self.push_and_store(items[10_000:])
            self.assert_same(self.saved(1)[0].data, items[:10_000])

    def test_before_is_cut_to_half_of_the_buffer(self):
        items = scene(200_000, (1000 * HOP, 1010 * HOP))
        self.start(buffer=0.1)
        self.arm(before=5)
        self.wait_for_news("reaches back only 0.05 s")
        self.push(items)
        expected = items[999 * HOP - 50_000 : 1001 * HOP + 20_000]
        self.assert_same(self.saved(1)[0].data, expected)

    def test_a_slow_box_leaves_room_for_a_recording(self):
        self.start(buffer=1)
        end = self.flood().samples[-1][1]
        self.order(Record(True))
        with stalled(Box, "step"):
            self.order(SaveBox(0, end, BAND))
            items = scene(100_000)
            for count in range(1, 21):
                self.push(items)
                self.wait(lambda now, count=count: now.written_bytes > count * 400_000)
            self.order(Record(False))
        lengths = {saved.recording.samples for saved in self.saved(2)}
        self.assertEqual(lengths, {2_000_000, 650_000 // 64})

    def test_a_pause_keeps_the_newer_half(self):
        self.start(buffer=1)
        end = self.flood().samples[-1][1]
        self.order(Keep(True))
        state = self.flood()
        self.assertTrue(has(state, end - 500_000, end))
        self.assertFalse(has(state, end - 1_000_000, end))
        self.order(Keep(False))
        self.assertFalse(has(self.flood(), end - 1, end))

    def test_a_frozen_capture_stays_until_the_next_or_until_let_go(self):
        self.start(buffer=1, folder="")
        self.arm(freezes=True, saves=False, repeats=True, hold_off=0)
        captures = []
        for _ in range(2):
            self.push_and_store(scene(100_000, (50_000, 51_000)))
            self.wait(lambda now: now.latest and now.latest.serial > len(captures))
            captures.append(self.flood().latest)
            kept = [has(self.state(), each.start, each.stop) for each in captures]
            self.assertEqual(kept, [False] * (len(captures) - 1) + [True])
            self.assertTrue(captures[-1].frozen)
        self.order(Keep(False))
        state = self.flood()
        self.assertFalse(state.latest.frozen)
        self.assertFalse(has(state, state.latest.start, state.latest.stop))
        self.assertEqual(self.news(), [])

    def test_a_capture_longer_than_the_buffer_is_saved_whole_and_frozen_in_part(self):
        self.start(buffer=0.2)
        length = self.state().buffer_bytes // 4 * 2
        items = scene(length + 100_000, (400 * HOP, 410 * HOP))
        self.arm(freezes=True, after=length / 1e6)
        self.order(Keep(True))
        first, stop = 399 * HOP - 10_000, 401 * HOP + length
        for start in range(0, len(items), 60_000):  # at a pace that any disk can follow
            self.push_and_store(items[start : start + 60_000])
            written = 4 * (min(self.source.pushed, stop) - first)
            self.wait(lambda state, written=written: state.written_bytes >= written)
        self.assert_same(self.saved(1)[0].data, items[first:stop])
        self.wait_for_news("too small to freeze the whole capture")
        state = self.wait(lambda state: state.latest)
        self.assertTrue(
            state.latest.frozen and has(state, 399 * HOP, 399 * HOP + 100_000)
        )


if __name__ == "__main__":
    gr_unittest.main()
