# SPDX-License-Identifier: GPL-3.0-or-later
"""Files with a header or compression are read rightly or named, never read as noise."""

import bz2
import gzip
import io
import lzma
import os
import struct
import tarfile
import zipfile
import zlib
from unittest import mock

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources.formats import Options, SampleType, describe
from scipy.io import savemat

from tests.support.recordings import PACKAGE_LOG, RAMP, ReadCase, drain, read_bytes

AS_RAW = {"format": SampleType.parse("cs16"), "rate": 1.0}


class ContainerCase(ReadCase):
    def assert_named(self, path, kind):
        """With or without the options that a raw file would need."""
        for options in ({}, AS_RAW):
            with self.assertRaisesRegex(GpudspError, kind) as raised:
                read_bytes(path, **options)
            self.assertNotIn("format", str(raised.exception))

    def assert_damage_is_reported(self, path, **options):
        """Whichever byte of its start is changed, it is read or refused in one line."""
        whole = path.read_bytes()
        for at in range(min(len(whole), 700)):
            for value in (0, 0x28, 0xFF):
                path.write_bytes(whole[:at] + bytes([value]) + whole[at + 1 :])
                try:
                    with mock.patch("logging.Logger.warning"):
                        recording = describe(str(path), Options(**options))
                except GpudspError as error:
                    self.assertLess(len(str(error)), 400)
                else:
                    self.assertLessEqual(recording.samples, 2 * len(whole) + RAMP.nbytes)


class Archives(ContainerCase):
    def setUp(self):
        super().setUp()
        self.meta = self.pair().read_bytes()
        self.whole = {"a/a.sigmf-data": bytes(RAMP), "a/a.sigmf-meta": self.meta}

    def archive(self, members, end=""):
        path = self.folder / f"packed.sigmf{end and '.'}{end}"
        if end == "zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for name, data in members.items():
                    archive.writestr(name, data)
            return path
        with tarfile.open(path, f"w:{end}") as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        return path

    def test_plain_and_compressed(self):
        for end in ("", "gz", "xz", "bz2", "zip"):
            with self.subTest(end):
                path = self.archive(self.whole | {"a/._a.sigmf-meta": b"attributes"}, end)
                self.assert_reads(path, "ci16", RAMP)
                source = gpudsp.recording_source(path)
                source.seek(600)
                self.assertEqual(drain(source).items.tobytes(), bytes(RAMP[1200:]))
                two = self.whole | {"b.sigmf-meta": self.meta}
                self.assert_refused(self.archive(two, end), "2 recordings")
                alone = {"a.sigmf-meta": self.meta}
                self.assert_refused(self.archive(alone, end), "not in the archive")
                self.assert_named(self.archive({"a.cu8": b"ab"}, end), "holds no SigMF")
        self.assert_reads(self.archive(self.whole).with_suffix(""), "ci16", RAMP)

    def test_cut_off_before_its_metadata(self):
        for end, form in (
            ("", "uncompressed tar"),
            ("gz", "gzip-compressed tar"),
            ("zip", ".*zip"),
        ):
            path = self.archive(self.whole, end)
            os.truncate(path, 2000)
            self.assert_refused(path, f"not a whole, {form}")

    def test_a_wrong_checksum(self):
        path = self.archive(self.whole, "gz")
        path.write_bytes(path.read_bytes()[:-8] + bytes(8))
        self.assert_refused(path, "not a whole, gzip.*CRC")

    def test_from_a_killed_recorder(self):
        for stated in (0, 10**6):
            first, second = (
                tarfile.TarInfo("a.sigmf-meta"),
                tarfile.TarInfo("a.sigmf-data"),
            )
            first.size, second.size = len(self.meta), stated
            start = first.tobuf() + self.meta.ljust(512, b"\0") + second.tobuf()
            with self.assertLogs(PACKAGE_LOG) as logs:
                self.assert_reads(
                    self.write("a.sigmf", start + bytes(RAMP)), "ci16", RAMP
                )
            self.assert_warned(logs, "unfinished")
        empty = self.archive({"a.sigmf-meta": self.meta, "a.sigmf-data": b""})
        self.assert_refused(empty, "holds no samples")

    def test_more_than_the_disk_has_room_for(self):
        member = tarfile.TarInfo("a.sigmf-data")
        member.size = 2**62
        path = self.write("a.sigmf.gz", gzip.compress(member.tobuf() + bytes(1024)))
        self.assert_refused(path, f"unpacks to {2**62} bytes.*set TMPDIR")

    def test_damage(self):
        for end in ("", "gz", "zip"):
            self.assert_damage_is_reported(self.archive(self.whole, end))


class Numpy(ContainerCase):
    def save(self, array):
        np.save(self.folder / "x_433M_250k.npy", array)
        return self.folder / "x_433M_250k.npy"

    def test_types_and_shapes(self):
        floats, pairs = RAMP.astype("<f4"), RAMP.reshape(-1, 2)
        for array, kind, data in [
            (floats.view("<c8"), "cf32", floats),
            (floats.view("<c8").astype(">c8"), "cf32", floats),
            (floats.view("<c8").astype("<c16")[None], "cf64", floats.astype("<f8")),
            (floats[:, None], "rf32", floats),
            (pairs, "ci16", RAMP),
            (pairs.T, "ci16", RAMP),
            (RAMP.view([("re", "<i2"), ("im", "<i2")]), "ci16", RAMP),
        ]:
            with self.subTest(array.dtype, shape=array.shape):
                self.assert_reads(self.save(array), kind, data)
        path = self.save(RAMP.reshape(-1, 4))
        self.assert_refused(path, "4 channels")
        self.assert_reads(path, "ri16", RAMP[3::4], channel=3)
        self.assertEqual(describe(str(path), Options(channel=0)).common_centre(), 433e6)

    def test_what_is_no_stream_of_samples(self):
        for array, pattern in [
            (RAMP.reshape(2, -1), r"shape \(2, 1000\)"),
            (np.asfortranarray(RAMP.reshape(-1, 2)), "Fortran order"),
            (RAMP.reshape(-1, 2, 2), r"shape \(500, 2, 2\)"),
            (RAMP.astype("i8"), "NumPy's int64"),
            (np.array([print]), "NumPy's object"),
            (RAMP[:0], "no samples"),
        ]:
            self.assert_refused(self.save(array), pattern)

    def test_cut_short(self):
        path = self.save(RAMP)
        os.truncate(path, path.stat().st_size - 2000)
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assert_reads(path, "ri16", RAMP[:1000])
        self.assert_warned(logs, "1000 of the 2000 samples")

    def test_damage(self):
        self.assert_damage_is_reported(self.save(RAMP[:8]))
        for header in (b"(" * 9000, b"-" * 9000 + b"1"):
            start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header))
            self.assert_refused(self.write("x.npy", start + header), "header is damaged")


class Sdriq(ContainerCase):
    def sdriq(self, data, rate=2_000_000, time=1_767_268_800_250, bits=16):
        header = struct.pack("<IQQII", rate, 10_489_500_000, time, bits, 0)
        return self.write(
            "x.sdriq", header + struct.pack("<I", zlib.crc32(header)) + bytes(data)
        )

    def test_both_depths(self):
        self.assert_reads(self.sdriq(RAMP), "ci16", RAMP)
        path = self.sdriq(RAMP.astype("<i4") * 256, bits=24)
        self.assert_reads(path, "cf32", (RAMP / 32768).astype("<f4"))

    def test_its_header(self):
        for time, fraction in ((1_767_268_800_250, 0.25), (1_767_268_800, 0)):
            got = describe(str(self.sdriq(RAMP, time=time)))
            self.assertEqual(
                (got.rate, got.start.centre, got.start.time),
                (2e6, 10_489_500_000, (1_767_268_800, fraction)),
            )
        self.assert_refused(self.sdriq(RAMP, rate=0), "by its header the rate is 0")
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assertIsNone(describe(str(self.sdriq(RAMP, time=2**63))).start.time)
        self.assert_warned(logs, "start time")
        self.assert_named(self.write("x.sdriq"), "SDRangel header is damaged")


class Others(ContainerCase):
    def test_each_is_named(self):
        body, matlab = bytes(RAMP), io.BytesIO()
        savemat(matlab, {"x": RAMP})
        for data, kind in [
            (gzip.compress(body), "compressed with gzip"),
            (lzma.compress(body), "compressed with xz"),
            (bz2.compress(body), "compressed with bzip2"),
            (b"\x28\xb5\x2f\xfd" + body, "Zstandard"),
            (b"BLUEEEEIEEEI" + body, "Midas BLUE"),
            (b"ZIQ_" + body, "SatDump"),
            (b"\x89HDF\r\n\x1a\n" + body, "HDF5"),
            (matlab.getvalue(), "MATLAB"),
            (b"\x0c\0\0\0HEADER_START" + body, "SIGPROC"),
            (b"SIMPLE  = T".ljust(80) + b"BITPIX  = 8".ljust(80) * 9 + body, "FITS"),
            (b"\xd4\xc3\xb2\xa1" + body, "packet capture"),
            (b"fLaC" + body, "FLAC"),
            (b"i,q\r\n" + b"0.5,-0.25\r\n" * 300, "is text"),
            (("0.5\t-0.25\r\n" * 300).encode("utf-16"), "is text"),
        ]:
            for name in ("x.bin", "x_1k.cu8"):
                with self.subTest(kind, name=name):
                    self.assert_named(self.write(name, data), kind)

    def test_file_meta_sink(self):
        path = self.folder / "x_1k.cfile"
        top, sink = gr.top_block(), blocks.file_meta_sink(8, str(path), 1e3)
        top.connect(blocks.vector_source_c([1j] * 100), sink)
        top.run()
        sink.close()
        self.assert_named(path, "File Meta Sink")

    def test_samples_are_not_taken_for_one(self):
        random = np.random.default_rng(0)
        for middle, spread in [(0, 1), (0, 40), (127.5, 1), (127.5, 40)] * 100:
            noise = random.normal(middle, spread, 2048).round().astype(int)
            path = self.write("x_1k.cu8", noise.astype("u1"))
            self.assertEqual(describe(str(path)).samples, 1024)


if __name__ == "__main__":
    gr_unittest.main()
