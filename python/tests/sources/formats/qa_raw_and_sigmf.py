# SPDX-License-Identifier: GPL-3.0-or-later
"""Raw files and SigMF pairs are described and read as they were written."""

import itertools
import json
import os

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources import Mode, open_source
from gnuradio.gpudsp.sources.formats import Options, SampleType, describe

from tests.support.recordings import PACKAGE_LOG, RAMP, ReadCase, drain


class RawFiles(ReadCase):
    def test_extensions_in_any_case(self):
        types = {
            "cu8": "cu8",
            "cs8": "ci8",
            "cs16": "ci16",
            "cf32": "cf32",
            "cfile": "cf32",
            "fc32": "cf32",
            "complex16s": "ci8",
            "complex16u": "cu8",
            "complex32s": "ci16",
            "complex": "cf32",
            "sc16": "ci16",
            "sc8": "ci8",
            "c16": "ci16",
            "c8": "ci8",
        }
        for extension, type_name in types.items():
            for spelling in (extension, extension.upper()):
                with self.subTest(spelling):
                    self.assert_reads(self.write(f"x_1k.{spelling}"), type_name, RAMP)

    def test_names(self):
        for name, rate, centre in [
            ("x_868.95M_1600k.cu8", 1.6e6, 868.95e6),
            ("wmbus_868.95M_1.6Msps.cu8", 1.6e6, 868.95e6),
            ("G001_433.92M_250K.CU8", 250e3, 433.92e6),
            ("g001_433.92M_250k (copy 2).cu8", 250e3, 433.92e6),
            ("x-1.42GHz-2048000sps.cs16", 2.048e6, 1.42e9),
            ("40m_7100kHz_96ksps.cf32", 96e3, 7.1e6),
            ("sensor4k2_1024k.cs8", 1.024e6, None),
            ("x_868,95M_250k.cu8", 250e3, None),
            ("gqrx_20260101_120000_868950000_1600000_fc.raw", 1.6e6, 868.95e6),
            ("gqrx_20260101_120000_868950000_1600000_fc (1).RAW", 1.6e6, 868.95e6),
            ("baseband_868950000Hz_12-00-00_2Msps.cs16", 2e6, 868.95e6),
            ("x_446_00625MHz_2_048Msps.cu8", 2.048e6, 446.00625e6),
            ("2026-01-01_12-30-45_433M_250k.cu8", 250e3, 433e6),
            ("take_2_433.92M_1_250k.cu8", 250e3, 433.92e6),
            ("b210_10Msps_g001_915MHz.cu8", 10e6, 915e6),
        ]:
            with self.subTest(name):
                recording = describe(str(self.write(name)))
                self.assertEqual(
                    (recording.rate, recording.common_centre()), (rate, centre)
                )

    def test_recorders_own_names(self):
        for name, kind, rate, centre in [
            (
                "HackRF-20260101_120000-433_92MHz-2MSps-1_75MHz.complex16s",
                "ci8",
                2e6,
                433.92e6,
            ),
            ("RTL-SDR-1_09GHz-250KSps.complex16u", "cu8", 250e3, 1.09e9),
            (
                "USRP-20260101_120000-868_3MHz-2_5MSps-2MHz.complex",
                "cf32",
                2.5e6,
                868.3e6,
            ),
            ("2026-01-01_12-00-00_1024000SPS_137100000Hz.s16", "ci16", 1024e3, 137.1e6),
            (
                "2026-01-01_12-30-45-120_6000000SPS_1701300000Hz.f32",
                "cf32",
                6e6,
                1701.3e6,
            ),
            ("2026-01-01_12-00-00_1024000SPS_137100000Hz.s8", "ci8", 1024e3, 137.1e6),
            (
                "name-f4.339200e+08-s2.000000e+06-t20260101120000.cfile",
                "cf32",
                2e6,
                433.92e6,
            ),
            (
                "sigdigger_20260101_120000Z_250000_7100000_float32_iq.raw",
                "cf32",
                250e3,
                7.1e6,
            ),
        ]:
            with self.subTest(name):
                got = describe(str(self.write(name)))
                self.assertEqual(
                    (got.sample_type.name, got.rate, got.common_centre()),
                    (kind, rate, centre),
                )

    def test_portapack_has_a_note_beside_its_samples(self):
        path = str(self.write("BBD_0001.C16"))
        self.assert_refused(path, "give --rate")
        for start, end in (("", "\r\n"), ("\ufeff", " \n")):
            note = f"{start}center_frequency=433920000{end}sample_rate = 500000{end}"
            self.write("BBD_0001.TXT", note.encode())
            got = describe(path)
            self.assertEqual((got.rate, got.common_centre()), (500e3, 433.92e6))
        self.write("BBD_0001.TXT", b"sample_rate=fast\ncenter_frequency=1e99")
        self.assert_refused(path, "sample_rate is 'fast'; give --rate")
        self.assert_refused(
            path, "by BBD_0001.TXT the centre is 1e.99 .*--freq", rate=1.0
        )
        self.assert_reads(path, "ci16", RAMP, rate=1.0, freq=0.0)

    def test_the_folder_is_no_part_of_the_name(self):
        (self.folder / "433M_250k").mkdir()
        self.assert_refused(self.write("433M_250k/x.cu8"), "give --rate")

    def test_nothing_is_guessed(self):
        for name, pattern in [
            ("x.cu8", "give --rate"),
            ("x_0k.cu8", "give --rate"),
            ("x_250k.bin", "give --format"),
            ("x_250k.raw", "give --format"),
            ("x_250k_1Msps.cu8", "250 kS/s or 1 MS/s; give --rate"),
            ("x_433M_868M_250k.cu8", "433 MHz or 868 MHz; give --freq"),
            ("x_2_4msps.cs16", "2.4 MS/s or 4 MS/s; give --rate"),
            ("x_12_5k.cs16", "5 kS/s or 12.5 kS/s; give --rate"),
            ("x_433_92M_250k.cs16", "92 MHz or 433.92 MHz; give --freq"),
            ("fm88_5MHz_250k.cs16", "5 MHz or 88.5 MHz; give --freq"),
            ("14074_5kHz_250k.cs16", "5 kHz or 14.0745 MHz; give --freq"),
            ("x_0.5sps.cu8", "rate is 0.5, which is not from 1 to 1e.12; give --rate"),
            ("x_9999Gsps.cu8", "rate is 9.999e.12, .*give --rate"),
            ("x_9999GHz_1k.cu8", "centre is 9.999e.12 Hz, .*give --freq"),
            ("x-f1.0e+999-s1.0e+06-t1.cfile", "centre is inf"),
            ("x_1k.s16", "give --format"),  # real for SoX, and complex for SatDump
            ("x-2_4MSps.complex16s", "2.4 MS/s or 4 MS/s; give --rate"),
            ("x-433_92MHz-2MSps.complex16s", "92 MHz or 433.92 MHz; give --freq"),
        ]:
            with self.subTest(name):
                self.assert_refused(self.write(name), pattern)

    def test_options_override_the_name(self):
        options = Options(SampleType.parse("cs16"), rate=5.0, freq=0.0)
        recording = describe(str(self.write("x_433M_868M_250k.cu8")), options)
        self.assertEqual((recording.sample_type.name, recording.samples), ("ci16", 1000))
        self.assertEqual((recording.rate, recording.common_centre()), (5.0, 0.0))

    def test_what_is_no_recording(self):
        self.assert_refused(self.write("x_1k.cu8", b""), "is empty")
        self.assert_refused(self.write("x_1k.cf32", b"abc"), "no samples")
        self.assert_refused(self.folder, "is a directory")
        self.assert_refused(self.folder / "gone.cu8", "no such file")

    def test_file_cut_mid_sample(self):
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assert_reads(
                self.write("x_1k.cs16", bytes(RAMP)[:-1]), "ci16", RAMP[:-2]
            )
        self.assert_warned(logs, "middle of a sample")


class Sigmf(ReadCase):
    def test_each_way_to_name_a_pair(self):
        self.pair(captures=[{"sample_start": 0, "frequency": 915e6}])
        (self.folder / "x.v1").mkdir()
        for suffix in (".sigmf-meta", ".sigmf-data", ".sigmf-", ""):
            source = f"{self.folder}/x.v1{suffix}"
            with self.subTest(suffix):
                recording = describe(source)
                self.assertEqual(
                    (recording.rate, recording.common_centre()), (48e3, 915e6)
                )
                self.assert_reads(source, "ci16", RAMP)

    def test_every_datatype(self):
        as_stored = {"cf32", "cf64", "rf32", "rf64", "ci16", "ri16", "ci8", "ri8", "cu8"}
        # Three stored values of each kind, and what they stand for.
        examples = {
            "f32": ([-1.0, 0.25, 3.0], [-1.0, 0.25, 3.0]),
            "f64": ([-1.0, 0.1, 3.0], [-1.0, 0.1, 3.0]),
            "i32": ([-(2**31), 2**29, 1], [-1.0, 0.25, 2.0**-31]),
            "i16": ([-32768, 8192, 1], [-1.0, 0.25, 2.0**-15]),
            "i8": ([-128, 32, 1], [-1.0, 0.25, 2.0**-7]),
            "u32": ([0, 2**31, 2**31 - 1], [-1.0, 2.0**-32, -(2.0**-32)]),
            "u16": ([0, 32768, 65535], np.array([-32767.5, 0.5, 32767.5]) / 32768),
            "u8": ([0, 128, 255], np.array([-127.5, 0.5, 127.5]) / 128),
        }
        for field, kind in itertools.product("rc", examples):
            stored, meant = (np.tile(values, 100) for values in examples[kind])
            size = int(kind[1:]) // 8
            for suffix, order in (
                [("_le", "<"), ("_be", ">")] if size > 1 else [("", "<")]
            ):
                data = stored.astype(f"{order}{kind[0]}{size}")
                with self.subTest(field + kind + suffix):
                    meta = self.pair(data.tobytes(), datatype=field + kind + suffix)
                    if field + kind in as_stored and order == "<":
                        self.assert_reads(meta, field + kind, data)
                    elif kind == "f64":
                        self.assert_reads(meta, field + "f64", meant)
                    else:
                        self.assert_reads(meta, field + "f32", meant.astype("<f4"))

    def test_channels(self):
        meta = self.pair(datatype="ri16_le", num_channels=2)
        self.assert_refused(meta, r"--channel N \(0 to 1\), or --iq")
        self.assert_refused(meta, "no --channel 2", channel=2)
        self.assert_reads(meta, "ri16", RAMP[1::2], channel=1)
        self.assert_reads(meta, "ci16", RAMP, iq=True)
        meta = self.pair(num_channels=4)
        self.assert_reads(meta, "ci16", RAMP.reshape(-1, 4, 2)[:, 2], channel=2)
        self.assert_refused(meta, "two real channels", iq=True)

    def test_headers_and_trailer_of_another_format(self):
        data = b"HEAD" + bytes(RAMP[:1000]) + b"hdr" + bytes(RAMP[1000:]) + b"TRAILER"
        captures = [
            {"sample_start": 0, "header_bytes": 4},
            {"sample_start": 500, "header_bytes": 3},
        ]
        meta = self.pair(data, captures, dataset="x.v1.dat", trailing_bytes=7)
        self.assert_reads(meta, "ci16", RAMP)
        self.assert_reads(self.folder / "x.v1.dat", "ci16", RAMP)

    def test_tunings_are_never_mixed(self):
        for offset, first in [(0, 0), (7000, 7000), (7000, 0)]:
            captures = [
                {"sample_start": first, "frequency": 100e6},
                {"sample_start": first + 300, "frequency": 101e6},
            ]
            meta = self.pair(captures=captures, offset=offset)
            self.assert_refused(meta, r"2 tunings.*--capture N \(0 to 1\)")
            self.assert_refused(meta, "2 tunings", freq=5.0)
            self.assert_refused(meta, "no --capture 2", capture=2)
            self.assert_reads(meta, "ci16", RAMP[:600], capture=0)
            self.assert_reads(meta, "ci16", RAMP[600:], capture=1)
            self.assertEqual(
                describe(str(meta), Options(capture=1)).common_centre(), 101e6
            )

    def test_doubtful_captures_get_a_warning(self):
        tuned = {"sample_start": 0, "frequency": 1e6}
        for captures, data, text in [
            ([tuned, {"sample_start": 10}], RAMP, "states no frequency"),
            ([{"sample_start": 10}], RAMP[20:], "10 samples before the first capture"),
            ([tuned, tuned | {"sample_start": 5000}], RAMP, "before the last capture"),
        ]:
            with self.subTest(text):
                with self.assertLogs(PACKAGE_LOG) as logs:
                    self.assert_reads(self.pair(captures=captures), "ci16", data)
                self.assert_warned(logs, text)

    def test_no_captures_means_one(self):
        self.assert_reads(self.pair(captures=[]), "ci16", RAMP)

    def test_metadata_as_editors_save_it(self):
        meta = self.pair(description="Göteborg")
        text = json.dumps(json.loads(meta.read_bytes()), indent=2, ensure_ascii=False)
        for encoding in ("utf-8-sig", "utf-16"):
            meta.write_bytes(text.replace("\n", "\r\n").encode(encoding))
            self.assert_reads(meta, "ci16", RAMP)

    def test_bad_fields_name_themselves(self):
        for fields, pattern in [
            ({"datatype": "cf16_le"}, "unsupported sample type 'cf16_le'"),
            ({"datatype": None}, "core:datatype is missing; give --format"),
            ({"sample_rate": None}, "give --rate"),
            ({"sample_rate": "fast"}, 'core:sample_rate is "fast"'),
            ({"sample_rate": float("nan")}, "core:sample_rate is NaN"),
            ({"sample_rate": 0}, "core:sample_rate is 0"),
            ({"num_channels": 0}, "core:num_channels is 0"),
            ({"num_channels": 1.5}, "core:num_channels is 1.5"),
            ({"trailing_bytes": -1}, "core:trailing_bytes is -1"),
            ({"trailing_bytes": 10**6}, "holds no samples"),
            ({"dataset": "./x.dat"}, "a file name with no folder"),
            ({"captures": [{"frequency": True}]}, "core:frequency is true"),
            ({"captures": [{"sample_start": 5}, {"sample_start": 0}]}, "not in order"),
        ]:
            with self.subTest(fields):
                self.assert_refused(self.pair(**fields), pattern)

    def test_options_stand_in_for_bad_fields(self):
        meta = self.pair(datatype="shorts", sample_rate=0)
        self.assert_reads(meta, "ci16", RAMP, format=SampleType.parse("cs16"), rate=1.0)

    def test_broken_or_missing_files(self):
        meta = self.pair()
        data = meta.with_suffix(".sigmf-data")
        data.unlink()
        self.assert_refused(meta, "x.v1.sigmf-data, are not beside it")
        for text, pattern in [
            (b'{"global": {', "not valid JSON.*line 1"),
            (b"\xff\x00\xfe", "not valid JSON"),
            (b"[]", 'no "global" object'),
            (b'{"global": {}, "captures": [1]}', "list of objects"),
        ]:
            self.assert_refused(self.write(meta.name, text), pattern)
        meta.unlink()
        self.assert_refused(self.write(data.name), "no .sigmf-meta file")

    def test_samples_that_are_compressed_are_named(self):
        meta = self.pair()
        meta.with_suffix(".sigmf-data").rename(meta.with_suffix(".sigmf-data.gz"))
        self.assert_refused(meta, "compressed; unpack x.v1.sigmf-data.gz first")

    def test_freq_stands_in_for_a_bad_frequency(self):
        for stated in ("433920000", float("nan"), 1e300, [1]):
            meta = self.pair(captures=[{"frequency": stated}])
            self.assert_refused(meta, "core:frequency is .*give --freq")
            self.assertEqual(describe(str(meta), Options(freq=5.0)).common_centre(), 5)

    def test_times_with_any_offset_become_utc(self):
        for stated in (
            "2026-01-01T00:30:00.123456789+00:00",
            "2026-01-01T06:00:00.123456789+05:30",
            "2025-12-31T16:30:00.123456789-0800",
            "2026-01-01 01:30:00.123456789+01",
            "2026-01-01t00:30:00.123456789z",
        ):
            start = describe(str(self.pair(captures=[{"datetime": stated}]))).start
            self.assertEqual(start.start_time, "2026-01-01T00:30:00.123456789Z")
            self.assertEqual(start.time, (1_767_227_400, 0.123456789))  # by `date -u +%s`

    def sdrangel(self, data, rates, **fields):
        captures = [{"sample_start": 400 * n} for n in range(len(rates))]
        meta = self.pair(data, captures, **fields)
        document = json.loads(meta.read_text())
        document["global"]["sdrangel:rx_bits"] = 24 if fields else 16
        for capture, rate in zip(document["captures"], rates, strict=True):
            capture["sdrangel:sample_rate"] = rate
        meta.write_text(json.dumps(document))
        return meta

    def test_sdrangel_has_24_bits_in_32(self):
        meta = self.sdrangel(RAMP.astype("<i4") * 256, [48e3], datatype="ci32_le")
        self.assert_reads(meta, "cf32", (RAMP / 32768).astype("<f4"))
        self.assert_reads(self.sdrangel(RAMP, [48e3]), "ci16", RAMP)

    def test_sdrangel_gives_each_capture_its_rate(self):
        self.assertEqual(describe(str(self.sdrangel(RAMP, [96e3]))).rate, 96e3)
        meta = self.sdrangel(RAMP, [48e3, 2e6])
        self.assert_refused(meta, "2 rates, from 48 kS/s to 2 MS/s.*--capture N")
        self.assertEqual(describe(str(meta), Options(capture=1)).rate, 2e6)
        self.assert_reads(meta, "ci16", RAMP, rate=5.0)
        tags = drain(gpudsp.recording_source(meta)).tags
        self.assertEqual(tags, [(0, "rx_rate", 48e3), (400, "rx_rate", 2e6)])
        playback = open_source(str(meta), mode=Mode(follows_changes=True))
        playback.control("position", 400 / 48e3 + 100 / 2e6)
        self.assertEqual(playback.position(), 500)
        self.assertAlmostEqual(playback.duration, 400 / 48e3 + 600 / 2e6, 12)

    def test_absurd_values_give_one_short_line(self):
        keys = ["datatype", "sample_rate", "num_channels", "offset", "dataset"]
        cases = [{key: "@"} for key in [*keys, "trailing_bytes"]]
        for key in ("sample_start", "header_bytes", "frequency"):
            cases.append({"captures": [{}, {"sample_start": 5, key: "@"}]})
        for fields, absurd in itertools.product(
            cases, ["9" * 400, "1e999", str(2**63), "[" * 900 + "]" * 900, '"\\u0000"']
        ):
            meta = self.pair(**fields)
            meta.write_text(meta.read_text().replace('"@"', absurd))
            with self.subTest(fields, absurd=absurd[:9]):
                self.assert_refused(meta, r"\A.{1,300}\Z")
        self.assert_refused(self.write(meta.name, b"[" * 10**6), "not valid JSON")
        os.truncate(meta, 2**40)
        self.assert_refused(meta, "the limit is 256 MiB")


if __name__ == "__main__":
    gr_unittest.main()
