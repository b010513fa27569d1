# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV files, as sound programs and SDR programs write them."""

import importlib.util
import os
import struct
import subprocess
import unittest
from pathlib import Path

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources.formats import Options, SampleType, describe
from scipy.io import wavfile

from tests.support.commands import VALIDATOR, needs_sigmf
from tests.support.recordings import PACKAGE_LOG, RAMP, ReadCase, drain

NOON = 1_767_268_800  # of 2026-01-01, by `date -u +%s`


def auxi(centre, hour=12):
    time = struct.pack("<8H", 2026, 1, 4, 1, hour, 0, 0, 250)
    return chunk(b"auxi", (time * 2 + struct.pack("<I", centre)).ljust(164, b"\0"))


def chunk(tag, body, size=None):
    size = len(body) if size is None else size
    return tag + struct.pack("<I", size) + body + bytes(len(body) % 2)


def fmt(tag=1, bits=16, extension=b""):
    frame = 2 * bits // 8
    fields = struct.pack("<HHIIHH", tag, 2, 2_000_000, 2_000_000 * frame, frame, bits)
    return chunk(b"fmt ", fields + extension)


@unittest.skipUnless(importlib.util.find_spec("soundfile"), "soundfile is not installed")
class Wav(ReadCase):
    def wav(self, *chunks, container=b"RIFF", size=None, name="x.WAV"):
        return self.write(name, chunk(container, b"WAVE" + b"".join(chunks), size))

    def test_sample_types(self):
        path = self.folder / "baseband_868950000Hz_12-00-00_01-01-2026.wav"
        for dtype, name in [
            ("u1", "cu8"),
            ("i2", "ci16"),
            ("f4", "cf32"),
            ("f8", "cf64"),
        ]:
            data = RAMP.astype(dtype).reshape(-1, 2)
            wavfile.write(path, 1_600_000, data)
            self.assert_reads(path, name, data)
        recording = describe(str(path))
        self.assertEqual((recording.rate, recording.common_centre()), (1.6e6, 868.95e6))

    def test_wide_integers(self):
        for bits in (24, 32):
            data = b"".join(
                int(v).to_bytes(bits // 8, "little", signed=True) for v in RAMP
            )
            path = self.wav(fmt(bits=bits), chunk(b"data", data))
            self.assert_reads(path, "cf32", (RAMP / 2 ** (bits - 1)).astype("<f4"))

    def test_channels_and_overrides(self):
        path = self.wav(fmt(), chunk(b"data", bytes(RAMP)))
        self.assert_reads(path, "ci16", RAMP, iq=True)
        self.assert_reads(path, "ri16", RAMP[1::2], channel=1)
        self.assert_reads(path, "ci8", RAMP, format=SampleType.parse("cs8"))
        self.assertEqual(describe(str(path), Options(rate=5.0)).rate, 5.0)
        wavfile.write(path, 8000, RAMP)
        self.assert_reads(path, "ri16", RAMP)

    def test_extensible_with_other_chunks(self):
        pcm = bytes.fromhex("0100000000001000800000aa00389b71")
        path = self.wav(
            chunk(b"JUNK", bytes(28)),
            fmt(0xFFFE, extension=struct.pack("<HHI", 22, 16, 3) + pcm),
            chunk(b"auxi", bytes(163)),
            chunk(b"data", bytes(RAMP)),
            chunk(b"LIST", b"INFO" + chunk(b"ISFT", b"recorder")),
        )
        self.assert_reads(path, "ci16", RAMP)

    def test_rf64(self):
        unknown = 0xFFFFFFFF
        for sizes in [(4072, 4000, 1000), (0, 0, 0)]:
            ds64 = chunk(b"ds64", struct.pack("<QQQI", *sizes, 0))
            data = chunk(b"data", bytes(RAMP), unknown)
            path = self.wav(ds64, fmt(), data, container=b"RF64", size=unknown)
            self.assert_reads(path, "ci16", RAMP)

    def test_length_never_patched(self):
        for riff, data in [(0, 0), (36, 0), (436, 400), (2**32 - 1, 2**32 - 1)]:
            for samples in (RAMP, np.zeros_like(RAMP), np.full_like(RAMP, 0x4141)):
                with self.subTest(riff=riff, data=data):
                    path = self.wav(
                        fmt(), chunk(b"data", bytes(samples), data), size=riff
                    )
                    self.assert_reads(path, "ci16", samples)

    def test_file_cut_mid_sample(self):
        path = self.wav(fmt(), chunk(b"data", bytes(RAMP)))
        os.truncate(path, 44 + 403)
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assert_reads(path, "ci16", RAMP[:200])
        self.assert_warned(logs, "middle of a sample")

    def test_unreadable(self):
        self.assert_refused(self.write("x.wav"), "not a readable WAV file")
        self.assert_refused(self.wav(fmt(7, 8), chunk(b"data", bytes(RAMP))), "ULAW")
        self.assert_refused(self.wav(fmt(), chunk(b"data", b"")), "no samples")

    def test_whatever_it_is_called(self):
        for name in ("x.wave", "x.raw", "x_1k.cu8"):
            path = self.wav(fmt(), chunk(b"data", bytes(RAMP)), name=name)
            self.assert_reads(path, "ci16", RAMP)

    def test_far_shorter_than_its_header(self):
        ds64 = chunk(b"ds64", struct.pack("<QQQI", 40072, 40000, 10000, 0))
        for path in (
            self.wav(fmt(), chunk(b"data", bytes(RAMP), 40000)),
            self.wav(
                ds64,
                fmt(),
                chunk(b"data", bytes(RAMP), 2**32 - 1),
                container=b"RF64",
                name="y.wav",
            ),
        ):
            with self.assertLogs(PACKAGE_LOG) as logs:
                self.assert_reads(path, "ci16", RAMP)
            self.assert_warned(logs, "holds 1000 of the 10000 samples")

    def test_past_4_gib(self):
        notes = chunk(b"LIST", b"INFO")
        for size, stated, behind in [
            (2**32 + 4000, 4000, b""),  # wrapped
            (2**33 + 4000, 4000, notes),
            (2**32 + 4000, 2**32 - 1, b""),  # stuck at the limit
            (2**32 + 8000, 4000, b""),  # wrapped, and then killed
            (2**31 + 8000, 4000, b""),  # killed
        ]:
            path = self.wav(fmt(), chunk(b"data", b"", stated))
            with path.open("r+b") as file:
                file.truncate(44 + size)  # sparse
                for offset in (4000, 2**32 + 4000):
                    if offset < size:
                        file.seek(44 + offset)
                        file.write(b"|}~{\x7f\x80\x81\x7f")  # quiet, and like a chunk
                file.seek(44 + size)
                file.write(behind)
            with self.subTest(size=size, stated=stated):
                self.assertEqual(describe(str(path)).samples, size // 4)

    def test_the_auxi_chunk_comes_before_the_name(self):
        data = chunk(b"data", bytes(RAMP))
        xml = (
            '<?xml version="1.0"?><Definition RadioCenterFreq="7100250" UTCSeconds="{}"/>'
        )
        console = chunk(b"auxi", xml.format(NOON).encode("utf-16-le"))
        for name, chunks, centre, time in [
            ("contest_40M.wav", (auxi(7_100_250), data), 7_100_250, (NOON, 0.25)),
            ("x_1M_2M.wav", (data, auxi(7_100_250)), 7_100_250, (NOON, 0.25)),
            ("x_7100kHz.wav", (auxi(0), data), 7.1e6, (NOON, 0.25)),
            ("x_7100kHz.wav", (chunk(b"auxi", bytes(164)), data), 7.1e6, None),
            ("x_7.100MHz.wav", (console, data), 7_100_250, (NOON, 0)),
            (
                "x_10489500kHz.wav",
                (auxi(10_489_500_250 % 2**32), data),
                10_489_500_250,
                (NOON, 0.25),
            ),
            ("rec_2026-01-01T12_00_00_250.wav", (auxi(5, hour=4), data), 5, (NOON, 0.25)),
        ]:
            with self.subTest(name):
                start = describe(str(self.wav(fmt(), *chunks, name=name))).start
                self.assertEqual((start.centre, start.time), (centre, time))
        path = self.wav(fmt(), auxi(7_100_250), data)
        self.assertEqual(describe(str(path), Options(freq=1.0)).common_centre(), 1)

    def test_a_name_gives_no_centre_to_audio(self):
        for name, channels, centre in [
            ("tone_1kHz.wav", 1, None),
            ("wspr_14095.6kHz.wav", 1, None),
            ("tone_1kHz.wav", 2, None),
            ("sweep_20Hz_20kHz.wav", 2, None),
            ("music_48kHz.wav", 2, None),
            ("audio_145500000Hz_12-00-00_01-01-2026.wav", 2, None),
            ("HDSDR_20260101_120000Z_7100kHz_AF.wav", 2, None),
            ("HDSDR_20260101_120000Z_7100kHz_RF.wav", 2, 7.1e6),
            ("baseband_17200Hz_12-00-00_01-01-2026.wav", 2, 17200),
            ("dcf_77.5kHz.wav", 2, 77500),
        ]:
            wavfile.write(self.folder / name, 48000, RAMP.reshape(-1, channels))
            with self.subTest(name, channels=channels):
                self.assertEqual(
                    describe(str(self.folder / name)).common_centre(), centre
                )

    def test_kiwisdr_is_one_run_of_all_its_data_chunks(self):
        pieces = np.split(RAMP, [1024, 1024, 1030])
        stamped = [chunk(b"kiwi", bytes(10)) + chunk(b"data", bytes(p)) for p in pieces]
        path = self.wav(fmt(), *stamped, name="20260101T120000Z_77500_home_iq.wav")
        self.assert_reads(path, "ci16", RAMP)
        stretch = {"rate": 1.0, "start": 500, "seconds": 100}
        self.assert_reads(path, "ci16", RAMP[1000:1200], **stretch)
        source = gpudsp.recording_source(path)
        source.seek(500)
        sink = drain(source, np.int16)
        np.testing.assert_array_equal(sink.items.ravel(), RAMP[1000:])
        self.assertEqual(sink.tags, [(0, "rx_rate", 2e6), (0, "rx_freq", 77500)])
        os.truncate(path, path.stat().st_size - 42)
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assert_reads(path, "ci16", RAMP[:-22])
        self.assert_warned(logs, "cut short")

    @needs_sigmf
    def test_beside_the_sidecar_of_sigmf_python(self):
        for bits, kind in ((16, "ci16"), (8, "cu8")):
            name = f"x{bits}.wav"
            path = self.wav(
                fmt(bits=bits), auxi(7_100_250), chunk(b"data", bytes(RAMP)), name=name
            )
            convert = Path(VALIDATOR).with_name("sigmf_convert")
            subprocess.run([convert, "--ncd", path, path.with_suffix("")], check=True)
            for source in (path, path.with_suffix(".sigmf-meta")):
                self.assert_reads(source, kind, RAMP)
                start = describe(str(source)).start
                self.assertEqual((start.centre, start.time), (7_100_250, (NOON, 0.25)))

    def test_a_sidecar_still_gives_its_tunings(self):
        data = self.wav(fmt(), chunk(b"data", bytes(RAMP))).read_bytes()
        captures = [
            {"header_bytes": 44, "frequency": 1},
            {"sample_start": 300, "frequency": 2},
        ]
        self.pair(data, captures, dataset="x.v1.wav", datatype="ri16_le", num_channels=2)
        path = self.folder / "x.v1.wav"
        self.assert_reads(path, "ci16", RAMP[600:], capture=1)
        self.assertEqual(describe(str(path), Options(capture=1)).common_centre(), 2)


if __name__ == "__main__":
    gr_unittest.main()
