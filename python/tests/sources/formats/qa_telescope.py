# SPDX-License-Identifier: GPL-3.0-or-later
"""DADA, VDIF and GUPPI, against their definitions and against baseband."""

import codecs
import shutil
import sys
from datetime import datetime, timezone
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources.formats import Options, SampleType, describe

from tests import support as qa
from tests.sources.formats.qa_containers import ContainerCase
from tests.support.recordings import PACKAGE_LOG, drain, read_bytes
from tests.support.telescope import dada, needs_baseband

NOON = int(datetime(2026, 1, 31, 12, tzinfo=timezone.utc).timestamp())
# [time][polarisation][re, im]
VOLTAGES = np.random.default_rng(0).integers(-127, 128, (1000, 2, 2), np.int8)


def samples_of(path, **options):
    block = gpudsp.recording_source(path, output="cf32", **options)
    return drain(block, np.complex64).items[:, 0]


class Dada(ContainerCase):
    def file(self, data=VOLTAGES, **keys):
        return self.write("x.bin", dada(data, **keys))

    def describe(self, **keys):
        return describe(str(self.file(**keys)), Options(channel=0))

    def test_each_polarisation_is_a_channel_in_its_stored_type(self):
        for bits, dtype, name in (
            (8, "i1", "i8"),
            (16, "<i2", "i16"),
            (-32, "<f4", "f32"),
        ):
            for parts, polarisations in ((2, 2), (1, 2), (1, 4), (2, 1)):
                data = VOLTAGES.astype(dtype).reshape(-1, polarisations, parts)
                path = self.file(data, NBIT=bits, NDIM=parts, NPOL=polarisations)
                for channel in range(polarisations):
                    kind = "rc"[parts - 1] + name
                    self.assert_reads(
                        path, kind, data[:, channel].copy(), channel=channel
                    )

    def test_two_polarisations_are_never_taken_for_i_and_q(self):
        self.assert_refused(
            self.file(NDIM=1), r"2 polarisations; give --channel N \(0 to 1\)$"
        )

    def test_tags_give_the_tuning_and_the_time_of_the_first_sample(self):
        path = self.file(
            OBS_OFFSET=4 * 16_000_000 * 90 + 4, PICOSECONDS=250 * 10**9 + 500
        )
        tags = drain(gpudsp.recording_source(path, channel=1)).tags
        values = {tag.key: tag.value for tag in tags}
        self.assertEqual((values["rx_freq"], values["rx_rate"]), (1420e6, 16e6))
        self.assertEqual(values["rx_time"], (NOON + 90, 0.250000063))

    def test_other_statements_of_the_start(self):
        for keys, time in [
            ({"UTC_START": "2026-01-31-12:00:00.125"}, (NOON, 0.125)),
            ({"UTC_START": "2026-01-31T12:00:01"}, (NOON + 1, 0)),
            (
                {"UTC_START": "unset", "MJD_START": "61071.500000000011574074074"},
                (NOON, 1e-6),
            ),
            ({"UTC_START": None}, None),
        ]:
            self.assertEqual(self.describe(**keys).start.time, time)
        with self.assertLogs(PACKAGE_LOG) as logs:
            self.assertIsNone(self.describe(UTC_START="yesterday").start.time)
        self.assert_warned(logs, "start time 'yesterday'")

    def test_a_rounded_key_does_not_set_the_rate(self):
        for keys, rate in [
            ({"BW": -856, "TSAMP": "0.00116822"}, 856e6),
            ({"BW": "0.925926", "TSAMP": "1.08"}, 1e6 / 1.08),
            ({"BW": 16, "TSAMP": "0.05"}, 20e6),  # oversampled
            ({"BW": 400, "TSAMP": None, "NDIM": 1}, 800e6),
        ]:
            self.assertAlmostEqual(self.describe(**keys).rate / rate, 1, 14)

    def test_a_tone_lies_at_its_sky_frequency(self):
        """The sampler sees 1423 MHz above or below its zero, by the sideband."""
        for parts, width, rate, seen in [
            (2, 16, 16, 3),
            (2, -16, 16, -3),
            (1, 16, 32, 1423 - 1412),
            (1, -16, 32, 1428 - 1423),
        ]:
            turns = np.exp(2j * np.pi * seen / rate * np.arange(640))
            data = (
                (100 * turns).view(float).reshape(-1, 2)[:, :parts].round().astype("i1")
            )
            path = self.file(data, NPOL=1, NDIM=parts, BW=width, TSAMP=1 / rate)
            line = abs(np.fft.fft(samples_of(path)))[:320].argmax() * rate / 640
            self.assertEqual(
                gpudsp.recording_source(path).center_freq() / 1e6 + line, 1423
            )

    def test_an_inverted_band_is_exact_across_pieces_and_threads(self):
        data = np.random.default_rng(1).integers(-128, 128, (700_001, 2), np.int8)
        turned = (-data.astype(int)).clip(-128, 127).astype("i1")
        odd = np.arange(len(data))[:, None] % 2 == 1
        for keys, expected in [
            ({"NDIM": 2, "NPOL": 1}, np.where([False, True], turned, data)),
            ({"NDIM": 1, "NPOL": 2}, np.where(odd, turned, data)[:, :1]),
        ]:
            path = self.file(data, BW=-16, **keys)
            for most in (30_011, 10**8):
                got = drain(gpudsp.recording_source(path, channel=0), np.int8, most).items
                np.testing.assert_array_equal(got, expected)

    def test_headers_as_they_are_written(self):
        clean = self.describe()
        for style in [
            {"line": "{:13}{}   # Größe, in µs # FREQ 1\r\n"},
            {"line": "# NBIT 2\n\n  {}\t{}#x\n"},
            {"pad": b" "},
            {"COMMENT": "\0\nNANT 7"},
            {"HEADER": None, "HDR_VERSION": None, "NCHAN": None, "OBS_OFFSET": None},
            {"HDR_SIZE": None, "BW": "1.6e+01", "FREQ": "+1420.", "ORDER": "FTP"},
            {"HDR_SIZE": 256, "pad": b"\n"},
            {"HDR_SIZE": 16384, "line": "{} {}\n" + "#" * 700 + "\n"},
        ]:
            with self.subTest(style):
                got = self.describe(**style)
                self.assertEqual(
                    (got.rate, got.start.centre, got.start.time),
                    (clean.rate, clean.start.centre, clean.start.time),
                )
                self.assert_reads(got.path, "ci8", VOLTAGES[:, 1].copy(), channel=1)
        marked = codecs.BOM_UTF8 + dada(b"")[:-3] + bytes(VOLTAGES)
        self.assert_reads(
            self.write("x.bin", marked), "ci8", VOLTAGES[:, 0].copy(), channel=0
        )

    def test_options_override_the_header(self):
        path = self.file(NBIT=4, TSAMP="?", FREQ="?")
        options = {"format": SampleType.parse("cu8"), "rate": 5.0, "freq": 7.0}
        got = describe(str(path), Options(channel=0, **options))
        self.assertEqual(
            (got.sample_type.name, got.rate, got.start.centre), ("cu8", 5, 7)
        )

    def test_a_file_that_is_cut_off(self):
        whole = dada(VOLTAGES, FILE_SIZE=4000)
        with self.assertLogs(PACKAGE_LOG) as logs:
            cut = self.write("x.dada", whole[:-401])
            self.assert_reads(cut, "ci8", VOLTAGES[:899, 0].copy(), channel=0)
        self.assert_warned(logs, "holds 899 of the 1000 samples")
        self.assert_refused(self.write("x.dada", whole[:4096]), "holds no samples")
        self.assert_refused(
            self.write("x.dada", whole[:100]), "ends within its DADA header"
        )

    def test_files_that_are_joined_end_to_end(self):
        def part(first, end, lost=0, **keys):
            size, offset = 4 * (end - first), 4 * (first + lost)
            return dada(VOLTAGES[first:end], FILE_SIZE=size, OBS_OFFSET=offset, **keys)

        path = self.write("x.dada", part(0, 300) + part(300, 601) + part(601, 1000, 999))
        self.assert_reads(path, "ci8", VOLTAGES[:, 1].copy(), channel=1)
        tags = drain(gpudsp.recording_source(path, channel=1)).tags
        times = [(tag.offset, tag.value) for tag in tags if tag.key == "rx_time"]
        self.assertEqual(times, [(0, (NOON, 0)), (601, (NOON, 1e-4))])
        path = self.write("x.dada", part(0, 300) + part(300, 600, NBIT=16))
        self.assert_refused(path, "NBIT 16, at byte 5296", channel=0)

    def test_what_is_not_read_is_named(self):
        for key, value in [
            ("NBIT", 2),
            ("NBIT", "eight"),
            ("NDIM", 4),
            ("NPOL", 0),
            ("NCHAN", 1024),
            ("NANT", 3),
            ("STATE", "Intensity"),
            ("ORDER", "FPT"),
            ("INSTRUMENT", "Medusa"),
            ("TSAMP", "0,0625"),
            ("OBS_OFFSET", -4),
            ("FREQ", "1e999999999"),
        ]:
            self.assert_refused(
                self.file(**{key: value}), f"has {key} {value}, ", channel=0
            )
        self.assert_refused(self.file(NBIT=None), "has no NBIT")
        self.assert_refused(self.file(TSAMP=0, BW=None), "no TSAMP or BW; give --rate")
        self.assert_refused(self.write("x.dada", bytes(9000)), "has no NBIT")
        self.assert_refused(self.write("x.dada", b"HDR_SIZE 99999999999\n"), "HDR_SIZE 9")

    def test_damage(self):
        self.assert_damage_is_reported(self.file(HDR_SIZE=256, FILE_SIZE=4000), channel=0)


class WithoutBaseband(ContainerCase):
    def test_the_error_names_it(self):
        cards = b"".join(card.ljust(80) for card in (b"NPOL    = 4", b"NBITS   = 8") * 2)
        with mock.patch.dict(sys.modules, {"baseband": None}):
            self.assert_refused(self.write("x.vdif"), "VDIF.*pip install baseband")
            self.assert_refused(self.write("x.raw", cards), "GUPPI.*pip install baseband")


@needs_baseband
class Baseband(ContainerCase):
    def setUp(self):
        super().setUp()
        import baseband.data
        from astropy.utils import iers

        self.samples = Path(baseband.data.__file__).parent
        iers.conf.auto_download = False

    def assert_agrees(self, path, kind, full_scale, rate=None, channels=None):
        import astropy.units
        import baseband

        given = {"sample_rate": rate * astropy.units.Hz} if rate else {}
        with baseband.open(
            str(path), "rs", format=kind, squeeze=False, **given
        ) as stream:
            start, hertz = stream.start_time, stream.sample_rate.to_value("Hz")
            expected = stream.read().transpose(2, 1, 0).reshape(-1, stream.shape[0])
        for channel in channels or range(len(expected)):
            got = samples_of(path, channel=channel, rate=rate)
            np.testing.assert_array_equal(got * full_scale, expected[channel])
        recording = describe(str(path), Options(channel=0, rate=rate))
        self.assertEqual((recording.rate, recording.channels), (hertz, len(expected)))
        ours = type(start)(recording.start.start_time)
        self.assertLess(abs((ours - start).sec), 1e-6)

    def test_dada(self):
        self.assert_agrees(self.samples / "sample.dada", "dada", 128)
        self.assert_agrees(self.samples / "sample_meerkat.dada", "dada", 128)

    def test_vdif(self):
        self.assert_agrees(self.samples / "sample.vdif", "vdif", 4)
        self.assert_agrees(self.samples / "sample_mwa.vdif", "vdif", 4, 1.28e6)
        self.assert_agrees(self.samples / "sample_bps1.vdif", "vdif", 4, 8e6)
        chime = self.samples / "sample_arochime.vdif"
        self.assert_agrees(chime, "vdif", 4, 390625, (0, 1, 700, 2047))

    def test_vdif_is_known_by_its_frames(self):
        for name in ("sample", "sample_vlbi", "sample_mwa", "sample_arochime"):
            path = shutil.copy(self.samples / f"{name}.vdif", self.folder / "x_1k.cu8")
            self.assert_refused(path, "is VDIF", format=SampleType.parse("cu8"))

    def test_guppi(self):
        self.assert_agrees(self.samples / "sample_puppi.raw", "guppi", 128)

    def test_guppi_channels_have_their_own_tunings(self):
        """Four of 250 Hz around 356.6875 MHz, whose order a negative width turns."""
        upright = self.samples / "sample_puppi.raw"
        whole = upright.read_bytes()
        card = whole[(at := whole.index(b"OBSBW")) : at + 80]
        inverted = self.write("x.raw", whole.replace(card, card.replace(b" 0.", b"-0.")))
        for channel, offset in ((0, -375), (1, -375), (5, 125)):
            for path, sign in ((upright, 1), (inverted, -1)):
                centre = gpudsp.recording_source(path, channel=channel).center_freq()
                self.assertAlmostEqual(centre, 356.6875e6 + sign * offset, 3)
        np.testing.assert_array_equal(
            samples_of(inverted, channel=5), samples_of(upright, channel=5).conj()
        )

    def test_only_the_stretch_is_decoded(self):
        path = self.samples / "sample.vdif"
        stretch = {"channel": 3, "start": 0.5e-3, "seconds": 0.25e-3}
        expected = samples_of(path, channel=3).real[16000:24000].copy()
        with mock.patch(
            "shutil.disk_usage", return_value=mock.Mock(free=expected.nbytes)
        ):
            self.assertEqual(read_bytes(path, **stretch), ("rf32", bytes(expected)))
            self.assert_refused(path, "TMPDIR.*--seconds", channel=3)

    def test_what_is_not_read_is_named(self):
        self.assert_refused(self.samples / "sample.vdif", "8 channels; give --channel")
        self.assert_refused(self.samples / "sample_mwa.vdif", "no rate.*give --rate")
        for name in ("sample_drao_corrupted.vdif", "sample_vegas.raw"):
            self.assert_refused(self.samples / name, "damaged or cut short", channel=0)
        self.assert_refused(
            self.write("x.vdif", qa.noise(999)), "damaged or cut", rate=1e6
        )

    def test_a_lost_frame_is_zeros_with_a_warning(self):
        whole, frame = (self.samples / "sample_mwa.vdif").read_bytes(), 544
        expected = samples_of(self.samples / "sample_mwa.vdif", channel=0, rate=1.28e6)
        expected[5 * 128 : 6 * 128] = 0
        path = self.write("x.vdif", whole[: 5 * frame] + whole[6 * frame :])
        with self.assertLogs(PACKAGE_LOG) as logs:
            got = samples_of(path, channel=0, rate=1.28e6)
        np.testing.assert_array_equal(got, expected)
        self.assert_warned(logs, "missing")


if __name__ == "__main__":
    gr_unittest.main()
