# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp flag`, on files whose interference and clean levels are known."""

import os
import resource
import signal
import struct
import sys
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.filterbank import flagging

from tests import support as qa
from tests.support.commands import CommandCase, limited, run
from tests.support.telescope import (
    filterbank,
    needs_blimpy,
    read_by_blimpy,
    unpacked,
    word,
)

SPECTRA, CHANNELS = 1500, 128
PICTURES = ["after.png", "bandpass.png", "before.png", "flagged.png"]
NO_PICTURES = {"gnuradio.gpudsp.filterbank.plots": None}
END = word("HEADER_END")


def scene(seed=0):
    """Noise of unit deviation, and where interference is: a carrier, a burst, a pulse."""
    truth = np.zeros((SPECTRA, CHANNELS), bool)
    truth[:, 30] = truth[600:700, 80:84] = truth[1000:1002] = True
    return np.random.default_rng(seed).standard_normal(truth.shape), truth


def quantised(values, bits):
    """Levels as a digitiser gives them for noise of unit deviation."""
    if bits == 32:
        return np.float32(100 + 3 * values)
    step = {1: 1, 2: 1, 4: 2.5, 8: 10, 16: 900}[bits]
    return np.floor(values * step + 2 ** (bits - 1)).clip(0, 2**bits - 1)


class FlagCase(CommandCase):
    def file(self, data):
        path = self.folder / "x.fil"
        path.write_bytes(data)
        return path

    def flag(self, data, *flags, warning=None):
        """The cleaned file's bytes, and the mask."""
        arguments = self.file(data), "--out", self.out, "--device", self.device, *flags
        with mock.patch.dict(sys.modules, NO_PICTURES):
            status, _, errors = run("flag", *arguments)
        errors = [line for line in errors if "no pictures" not in line]
        self.assertEqual((status, len(errors)), (0, bool(warning)), errors)
        if warning:
            self.assertIn(warning, errors[0])
        return (self.out / "cleaned.fil").read_bytes(), np.load(self.out / "mask.npy")

    def clean(self, values, bits, *flags, **keys):
        """The cleaned values and the mask, once all else is known to be as it was."""
        data = filterbank(values, bits, **keys)
        cleaned, mask = self.flag(data, *flags)
        self.assertEqual(cleaned.partition(END)[0], data.partition(END)[0])
        self.assertEqual(
            (mask.dtype, mask.shape), (bool, (len(values), values.shape[-1]))
        )
        before, after = (
            unpacked(each, bits).reshape(values.shape) for each in (data, cleaned)
        )
        kept = np.broadcast_to(
            ~(mask if values.ndim == 2 else mask[:, None]), values.shape
        )
        self.assertEqual(after[kept].tobytes(), before[kept].tobytes())
        return after, mask

    def assert_finds(self, mask, truth):
        self.assertGreater(mask[truth].mean(), 0.95)
        self.assertLess(mask[~truth].mean(), 0.005)

    def assert_refused(self, data, pattern, *flags, status=1):
        self.assert_fails(
            ["flag", self.file(data), "--out", self.out, *flags], pattern, status
        )
        self.assertEqual(self.results(), [])


@qa.on_every_device
class Results(FlagCase):
    def test_interference_gives_way_to_the_clean_level(self):
        noise, truth = scene()
        for bits in (4, 8, 16, 32):
            with self.subTest(bits):
                after, mask = self.clean(quantised(noise + 6 * truth, bits), bits)
                self.assert_finds(mask, truth)
                clean = quantised(noise, bits)
                self.assertLess(
                    abs(after[mask].mean() - clean.mean()), 0.04 * clean.std()
                )
                self.assertLess(after[mask].std(), 0.3 * clean.std())

    def test_few_levels_are_mixed_so_that_the_mean_is_kept(self):
        """No level lies at the mean, which is not half way between two either."""
        noise, _ = scene()
        truth = np.zeros(noise.shape, bool)
        truth[:, 10::24] = True
        for bits in (1, 2):
            with self.subTest(bits):
                after, mask = self.clean(quantised(noise - 0.3 + 9 * truth, bits), bits)
                self.assert_finds(mask, truth)
                level = quantised(noise - 0.3, bits).mean()
                self.assertAlmostEqual(after[mask & truth].mean(), level, delta=0.03)
                carriers = after[:, 10::24] - level
                lines = abs(np.fft.rfft(carriers, axis=0)[20:]) ** 2
                self.assertLess(lines.max(), 15 * lines.mean())  # no false pulsar

    def test_the_mask_is_the_blocks_however_the_file_is_cut(self):
        values = quantised(scene()[0] + 3 * scene()[1], 32)
        options = {"sensitivity": 1.2, "sir": 0.1, "block": 100, "transients": True}
        flags = "--sensitivity", 1.2, "--sir", "10%", "--block", 100, "--transients"
        block = gpudsp.rfi_flagger(CHANNELS, device=self.device, **options)
        with mock.patch.object(flagging, "_PIECE_SAMPLES", 77 * CHANNELS):
            mask = self.clean(values, 32, *flags)[1]
        self.assertLess((mask != block.process(values)[1]).mean(), 1e-4)
        self.assertGreater(mask.mean(), 0.005)

    def test_replacements_follow_the_bandpass_and_the_gain(self):
        noise, truth = scene()
        level = np.outer(np.linspace(1, 1.02, SPECTRA), np.linspace(100, 120, CHANNELS))
        after, mask = self.clean(level * (1 + 0.01 * (noise + 9 * truth)), 32)
        np.testing.assert_allclose(after[mask & truth], level[mask & truth], 0.005)

    def test_two_polarisations_share_one_mask(self):
        (first, truth), (second, _) = scene(1), scene(2)
        other = np.roll(truth, 17, (0, 1))
        values = np.stack([100 + first + 6 * truth, 50 + second + 6 * other], 1)
        after, mask = self.clean(values, 32)
        self.assert_finds(mask, truth | other)
        np.testing.assert_allclose(after[:, 0][mask], 100, 0, 0.7)
        np.testing.assert_allclose(after[:, 1][mask], 50, 0, 0.7)

    def test_stokes_i_decides_for_q_u_and_v(self):
        truth, levels = scene()[1], np.array([100, 8, 0, -2])[:, None]
        values = np.stack([scene(n)[0] + 6 * truth for n in range(4)], 1) + levels
        values[300:310, 1] += 9  # which I would show, if it were real
        after, mask = self.clean(values, 32)
        self.assert_finds(mask, truth)
        for got, level in zip(after.transpose(1, 0, 2), levels, strict=True):
            np.testing.assert_allclose(got[mask], level[0], 0, 0.7)

    def test_a_dead_polarisation_flags_nothing(self):
        noise, truth = scene()
        live = quantised(noise + 6 * truth, 8)
        for dead in (0, 1):
            values = np.insert(live[:, None], dead, 0, axis=1)
            after, mask = self.clean(values, 8)
            self.assert_finds(mask, truth)
            self.assertFalse(after[:, dead].any())

    def test_values_around_zero(self):
        """The bandpass is taken off, and still shapes the noise."""
        noise, truth = scene()
        gains = np.geomspace(1e-4, 1e-3, CHANNELS)
        after, mask = self.clean((noise + 6 * truth) * gains, 32)
        self.assert_finds(mask, truth)
        self.assertLess(abs(after / gains)[mask].max(), 0.7)

    def test_signed_bytes(self):
        noise, truth = scene()
        values = np.int8((noise + 6 * truth) * 10 - 2)
        after, mask = self.clean(values, 8, extra=word("signed") + b"\1")
        self.assert_finds(mask, truth)
        self.assertAlmostEqual(
            after.view("i1")[mask].mean(), values[~truth].mean(), delta=0.3
        )


class Options(FlagCase):
    def test_what_is_not_finite_is_flagged_and_replaced(self):
        values = quantised(scene()[0], 32)
        values[7, 9], values[8, 9], values[:, 50] = np.nan, np.inf, np.nan
        after, mask = self.clean(values, 32)
        self.assertTrue(mask[~np.isfinite(values)].all())
        np.testing.assert_allclose(after[mask], 100, 0, 2)

    def test_zero_is_lost_data_unless_the_noise_reaches_it(self):
        noise = scene()[0]
        far, near = quantised(noise, 8), np.floor(noise * 30 + 70).clip(0, 255)
        far[200:210] = 0
        self.assertTrue(self.clean(far, 8)[1][200:210].all())
        self.assertLess(self.clean(near, 8)[1][near == 0].mean(), 0.05)
        self.assertTrue(self.clean(near, 8, "--no-zero-is-data")[1][near == 0].all())

    def test_other_replacements(self):
        values = quantised(scene()[0] + 6 * scene()[1], 32)
        after, mask = self.clean(values, 32, "--replace", "NaN")
        np.testing.assert_array_equal(np.isnan(after), mask)
        after, mask = self.clean(values.round(), 8, "--replace", "zero")
        np.testing.assert_array_equal(after == 0, mask)
        self.assertTrue(mask.any())

    def test_protect_takes_frequencies(self):
        noise, carriers = scene()[0], [30, 60, 90]
        noise[:, carriers] += 6
        values, table = quantised(noise, 32), 1500 - 0.5 * np.arange(CHANNELS)
        listed = b"".join(word("fchannel") + struct.pack("<d", each) for each in table)
        listed = word("FREQUENCY_START") + listed + word("FREQUENCY_END")
        for flags, keys, flagged in [
            (["1484M:1486M"], {}, [0, 1, 1]),
            (["1484M:1486M,1455.1M:1455.2 MHz"], {}, [0, 1, 0]),
            (["1515M:1515.1M", "--protect", "1529M:1531M"], {"foff": 0.5}, [0, 0, 1]),
            (["1469M:1471M"], {"extra": listed, "fch1": None, "foff": None}, [1, 0, 1]),
        ]:
            mask = self.clean(values, 32, "--protect", *flags, **keys)[1]
            self.assertEqual(mask.mean(0)[carriers].round().tolist(), flagged)

    def test_headers_as_they_are_written(self):
        values = quantised(scene()[0] + 6 * scene()[1], 8)
        expected = self.clean(values, 8)[1]
        for keys in [
            {"source_name": "nbits", "rawdatafile": "/data/größe.raw" * 400},
            {"nifs": None, "data_type": None, "tsamp": None, "fch1": None},
            {"nsamples": 7, "src_raj": 0.0, "foff": 0.0, "source_name": ""},
            {"extra": word("npuls") + bytes(8) + word("signed") + b"\xff"},
            {"extra": word("backend") + word("ours") + word("beam_width") + bytes(4)},
        ]:
            np.testing.assert_array_equal(self.clean(values, 8, **keys)[1], expected)

    def test_a_file_that_is_cut_off(self):
        data = filterbank(quantised(scene()[0], 8), 8)
        cleaned, mask = self.flag(data[:-5], warning="middle of a spectrum (123 of 128")
        self.assertEqual((len(cleaned), len(mask)), (len(data) - 128, SPECTRA - 1))

    @qa.needs_matplotlib
    def test_short_and_empty_files_have_pictures_too(self):
        noise = scene()[0]
        for values in (
            noise[:1],
            noise[:2] + 9,
            np.zeros((40, 16)),
            np.full((9, 1030), np.nan),
        ):
            path = self.file(filterbank(values, 32, foff=None, tsamp=None))
            self.assertEqual(run("flag", path, "--out", self.out)[::2], (0, []))
            self.assertEqual(np.load(self.out / "mask.npy").shape, values.shape)

    @qa.needs_matplotlib
    def test_pictures_show_the_carrier_at_its_frequency(self):
        """The file runs downwards, so its channel 30 of 128 lies right of the middle."""
        from matplotlib.image import imread

        noise = scene()[0]
        noise[:, 30] += 6
        path = self.folder / "$x^$.fil"
        path.write_bytes(filterbank(quantised(noise, 8), 8))
        self.assertEqual(run("flag", path, "--out", self.out)[::2], (0, []))
        self.assertEqual(self.results(), sorted([*PICTURES, "cleaned.fil", "mask.npy"]))
        before, after, flagged = (
            imread(self.out / f"{name}.png")[100:700, 90:1114, :3].mean((0, 2))
            for name in ("before", "after", "flagged")
        )
        self.assertEqual([before.argmax() // 8, flagged.argmin() // 8], [127 - 30] * 2)
        self.assertLess(np.ptp(after), 0.1)

    @needs_blimpy
    def test_blimpy_reads_the_result(self):
        values = quantised(scene()[0] + 6 * scene()[1], 8)
        after, _ = self.clean(values, 8)
        np.testing.assert_array_equal(
            read_by_blimpy(self.out / "cleaned.fil").data[:, 0], after
        )

    def test_memory_does_not_follow_the_length(self):
        data = filterbank(np.tile(quantised(scene()[0], 8), (80, 1)), 8)
        path = self.file(data)
        with (
            mock.patch.object(flagging, "_PIECE_SAMPLES", 1 << 16),
            mock.patch.dict(sys.modules, NO_PICTURES),
        ):
            tracemalloc.start()
            self.addCleanup(tracemalloc.stop)
            self.assertEqual(run("flag", path, "--out", self.out)[0], 0)
        self.assertLess(tracemalloc.get_traced_memory()[1], len(data) / 2)

    @qa.needs_recordings
    def test_two_bits_from_parkes(self):
        """Its source packed the same spectra as the 8-bit ones, which shows the order."""
        data = (Path(qa.RECORDINGS) / "parkes_2bit.fil").read_bytes()
        cleaned, mask = self.flag(data)
        before, after = (
            unpacked(each, 2).reshape(mask.shape) for each in (data, cleaned)
        )
        fine = np.load(Path(qa.RECORDINGS) / "parkes_spectrogram.npy")
        self.assertGreater(np.corrcoef(before.ravel(), fine.ravel())[0, 1], 0.8)
        np.testing.assert_array_equal(after[~mask], before[~mask])
        self.assertTrue(0.002 < mask.mean() < 0.03, mask.mean())
        self.assertGreater(mask[:, 730:].mean(), 5 * mask[:, :400].mean())
        self.assertAlmostEqual(after.mean(), before[~mask].mean(), delta=0.01)


class Refusals(FlagCase):
    values = quantised(scene()[0][:50], 8)

    def test_a_bad_file_is_named(self):
        whole = filterbank(self.values, 8)
        for data, pattern in [
            (b"", "not a SIGPROC filterbank"),
            (bytes(9000), "not a SIGPROC filterbank.*scan --filterbank"),
            (whole[:100], "header is cut short"),
            (whole.replace(END, b""), "header is cut short"),
            (whole[: whole.index(END) + 30], "no whole spectrum"),
            (filterbank(self.values, 8, nbits=12), "nbits 12"),
            (filterbank(self.values, 8, nchans=None), "has no nchans"),
            (filterbank(self.values, 8, nchans=8), "nchans 8, which is not from 16"),
            (filterbank(self.values, 8, nchans=2**31 - 1), "nchans 2147483647"),
            (filterbank(self.values, 8, nchans=17, nbits=2), "do not fill whole bytes"),
            (filterbank(self.values, 8, nifs=-1), "nifs -1"),
            (filterbank(self.values, 8, data_type=2), "data_type 2"),
            (filterbank(self.values / 100 - 80, 32), "as in dB"),
        ]:
            with self.subTest(pattern):
                self.assert_refused(data, pattern)
        self.assert_fails(["flag", self.folder, "--out", self.out], "no regular file")
        self.assert_fails(["flag", self.folder / "y", "--out", self.out], "No such file")
        self.assert_fails(["scan", self.file(whole), "--out", self.out], "gpudsp flag")

    def test_a_bad_flag_is_named(self):
        data = filterbank(self.values, 8)
        self.assert_refused(data, "--replace nan needs floats", "--replace", "nan")
        self.assert_refused(
            data, "holds no channel.*1.4365 GHz to 1.5 GHz", "--protect", "1420:1421"
        )
        self.assert_refused(data, "LOW:HIGH", "--protect", "1450M", status=2)
        unknown = filterbank(self.values, 8, fch1=None)
        self.assert_refused(unknown, "--protect needs frequencies", "--protect", "1M:2M")

    def test_the_input_is_never_replaced(self):
        data = filterbank(self.values, 8)
        self.flag(data)
        earlier = (self.out / "cleaned.fil").read_bytes()
        (self.folder / "link.fil").symlink_to(self.out / "cleaned.fil")
        for path in (self.out / "cleaned.fil", self.folder / "link.fil"):
            self.assert_fails(
                ["flag", path, "--out", self.out], "cleaned.fil is the input"
            )
        self.assertEqual((self.out / "cleaned.fil").read_bytes(), earlier)

    def test_a_full_disk_keeps_earlier_results(self):
        earlier = self.flag(filterbank(self.values, 8))[0]
        path = self.file(filterbank(quantised(scene()[0], 32), 32))
        with limited(resource.RLIMIT_FSIZE, 300_000):
            self.assert_fails(
                ["flag", path, "--out", self.out], "cannot write .*cleaned.fil"
            )
        self.assertEqual(self.results(), ["cleaned.fil", "mask.npy"])
        self.assertEqual((self.out / "cleaned.fil").read_bytes(), earlier)

    def test_ctrl_c_writes_nothing(self):
        path = self.file(filterbank(self.values, 8))
        os.truncate(path, path.stat().st_size + (1 << 36))  # sparse
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.launch("flag", path, "--out", self.out)
            qa.wait_until(lambda: any(self.out.glob(".flag-*/cleaned.fil")), "a draft")
            self.assert_interrupted(process, number)


if __name__ == "__main__":
    gr_unittest.main()
