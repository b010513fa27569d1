# SPDX-License-Identifier: GPL-3.0-or-later
"""`Source.read`: any part of a file, beside its stream."""

import os
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import Mode, Options, open_source
from gnuradio.gpudsp.sources.formats import archives

from tests import support as qa
from tests.support.recordings import FileCase, drain, playing

PAIRS = np.random.default_rng(0).integers(-(2**15), 2**15, (700_001, 2), np.int16)


def descriptors():
    return len([*Path("/proc/self/fd").iterdir()])


class Reading(FileCase):
    def open(self, path, mode=None, **options):
        source = open_source(str(path), Options(**options), mode)
        self.addCleanup(source.close)
        return source

    def assert_gives(self, source, expected):
        count = len(expected)
        for start, stop in ((5, 6), (0, count), (count - 77, count), (9, 9), (1, 1000)):
            np.testing.assert_array_equal(
                source.read(start, stop), expected[start:stop].view(np.uint8)
            )

    def test_a_stretch_across_captures_with_headers(self):
        data = PAIRS[:1000].tobytes() + bytes(12) + PAIRS[1000:].tobytes()
        captures = {"sample_start": 0}, {"sample_start": 1000, "header_bytes": 12}
        source = self.open(self.pair(data, captures), start=0.01, seconds=10)
        self.assert_gives(source, PAIRS[480:480_480])

    def test_one_channel_of_a_type_that_is_converted(self):
        data = PAIRS[:-1].astype(">i2").tobytes()
        meta = self.pair(data, datatype="ci16_be", num_channels=2)
        self.assert_gives(self.open(meta, channel=1), PAIRS[1::2] / np.float32(2**15))

    def test_a_compressed_file_is_unpacked_once(self):
        self.pair(PAIRS)
        with tarfile.open(self.folder / "x.sigmf.gz", "w:gz", compresslevel=1) as archive:
            for path in self.folder.glob("x.v1.*"):
                archive.add(path, path.name)
        with mock.patch.object(archives, "_unpack", wraps=archives._unpack) as unpack:
            source = self.open(self.folder / "x.sigmf.gz")
            self.assert_gives(source, PAIRS)
            source.block()
        self.assertEqual(unpack.call_count, 1)

    def test_threads_read_and_the_stream_goes_on(self):
        source = self.open(self.pair(PAIRS, sample_rate=1e6), Mode(realtime=True))
        starts = range(0, 600_000, 10_007)
        with playing(source.block(), np.int16) as (top, sink), ThreadPoolExecutor(3) as p:
            parts = list(p.map(lambda start: source.read(start, start + 999), starts))
            top.wait()
        np.testing.assert_array_equal(sink.items, PAIRS)
        for start, part in zip(starts, parts, strict=True):
            np.testing.assert_array_equal(part.view(np.int16), PAIRS[start:][:999])

    def test_a_slow_file_can_be_read_at_full_speed(self):
        source = self.open(self.pair(PAIRS, sample_rate=10), Mode(realtime=True))
        source.set_realtime(False)
        np.testing.assert_array_equal(drain(source.block(), np.int16).items, PAIRS)

    def test_no_descriptor_is_left_open(self):
        source = self.open(self.pair(PAIRS))
        source.read(0, 10)
        before = descriptors()
        for _ in range(10):
            source.read(0, 10)
        qa.wait_until(lambda: descriptors() <= before, "their closing")

    def test_a_file_that_is_removed_or_cut(self):
        source = self.open(self.pair(PAIRS))
        data = self.folder / "x.v1.sigmf-data"
        os.truncate(data, 4 * 600_000)
        data.unlink()
        with self.assertRaisesRegex(GpudspError, "x.v1.sigmf-data became shorter"):
            source.read(599_000, 601_000)
        self.assert_gives(source, PAIRS[:200_000])

    def test_what_is_not_there(self):
        source = self.open(self.pair())
        for start, stop in ((-1, 5), (5, 1001), (6, 5)):
            self.assertRaises(IndexError, source.read, start, stop)
        self.assertRaisesRegex(GpudspError, "read again", self.open("demo").read, 0, 1)


if __name__ == "__main__":
    gr_unittest.main()
