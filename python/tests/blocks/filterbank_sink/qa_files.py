# SPDX-License-Identifier: GPL-3.0-or-later
"""What filterbank_sink writes, as NumPy and blimpy read it."""

import resource
import time

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.commands import limited
from tests.support.recordings import FileCase
from tests.support.telescope import needs_blimpy, read_by_blimpy, read_filterbank

AXES = {"channels": 24, "first_freq": 1400e6, "spacing": 0.25e6, "interval": 0.01}


def spectra(ifs=1, most=1.0):
    return np.random.default_rng(1).uniform(0, most, (301, ifs, 24)).astype(np.float32)


class Files(FileCase):
    def setUp(self):
        super().setUp()
        self.path = self.folder / "x.fil"

    def record(self, values, tags=(), **options):
        sink = gpudsp.filterbank_sink(self.path, ifs=values.shape[1], **AXES | options)
        with qa.Rig(sink) as rig:
            ports = list(values.transpose(1, 0, 2).copy())
            rig.push_each(ports, [tags] * len(ports), qa.random_cuts(len(values), 2))
        return read_filterbank(self.path)

    def test_floats_are_kept_with_the_highest_channel_first(self):
        values = spectra(ifs=4) - 0.5
        keys, got = self.record(values)
        np.testing.assert_array_equal(got, values[..., ::-1])
        self.assertEqual((keys["fch1"], keys["foff"]), (1405.75, -0.25))

    def test_the_order_can_be_kept(self):
        for options, step in (({"descending": False}, 0.25), ({"spacing": -1e6}, -1)):
            keys, got = self.record(spectra(), **options)
            np.testing.assert_array_equal(got, spectra())
            self.assertEqual((keys["fch1"], keys["foff"]), (1400, step))

    def test_integers_are_rounded_and_never_wrap(self):
        values = spectra(ifs=2)
        values[5, 0, :4] = np.nan, np.inf, -np.inf, 1e30
        for bits in (1, 2, 4, 8, 16):
            levels = 2**bits
            keys, got = self.record(
                values, bits=bits, scale=2 * levels, offset=-levels / 2
            )
            exact = np.float32((values.astype(float) * 2 - 0.5) * levels)
            expected = np.nan_to_num(exact).clip(0, levels - 1).round()
            np.testing.assert_array_equal(got, expected[..., ::-1])
            self.assertEqual(keys["nbits"], bits)

    def test_the_time_and_the_tuning(self):
        tags = [
            qa.Tag(0, "rx_time", (86400 * 20000 + 21600, 0.5)),
            qa.Tag(0, "rx_freq", 1e6),
        ]
        keys, _ = self.record(spectra(), tags)
        self.assertAlmostEqual(keys["tstart"], 60587.25 + 0.5 / 86400, 10)
        self.assertEqual(keys["fch1"], 1405.75)
        keys, _ = self.record(spectra(), tags, start_time=43200, center_freq=None)
        self.assertEqual((keys["tstart"], keys["fch1"]), (40587.5, 1406.75))
        with self.subTest("the clock"):
            before = time.time() - 1
            keys, _ = self.record(spectra())
            self.assertTrue(before < (keys["tstart"] - 40587) * 86400 < time.time())

    def test_a_second_run_continues_the_file(self):
        rig = qa.Rig(gpudsp.filterbank_sink(self.path, descending=False, **AXES))
        for part in np.split(spectra()[:, 0], [100]):
            with rig:
                rig.push(part)
        np.testing.assert_array_equal(read_filterbank(self.path)[1], spectra())

    @needs_blimpy
    def test_blimpy_reads_it(self):
        about = {"source_name": "W3 (OH)", "src_raj": 23000.0, "src_dej": -611500.0}
        for bits, ifs in ((32, 1), (32, 4), (16, 2), (8, 1)):
            values = spectra(ifs, 255).round()
            self.record(values, bits=bits, start_time=86400, telescope_id=4, **about)
            theirs = read_by_blimpy(self.path)
            np.testing.assert_array_equal(theirs.data, values[..., ::-1])
            np.testing.assert_allclose(theirs.get_freqs()[::-1], 1400 + np.arange(24) / 4)
            header = theirs.header
            self.assertEqual(
                [
                    header[key]
                    for key in ("source_name", "tstart", "tsamp", "telescope_id")
                ],
                ["W3 (OH)", 40588, 0.01, 4],
            )
            self.assertEqual(
                (header["src_raj"].hour, header["src_dej"].deg), (2.5, -61.25)
            )

    def test_a_bad_argument_is_named_and_costs_no_file(self):
        self.path.write_text("kept")
        for bad in [
            {"channels": 0},
            {"channels": 25, "bits": 4},
            {"ifs": 65},
            {"bits": 3},
            {"bits": 64},
            {"spacing": 0},
            {"first_freq": np.nan},
            {"interval": -1},
            {"scale": 0},
            {"start_time": -1},
            {"src_dej": 910000},
            {"source_name": ""},
            {"source_name": "x" * 80},
            {"source_name": "Süd"},
        ]:
            with self.assertRaisesRegex(ValueError, f"^{next(iter(bad))}="):
                gpudsp.filterbank_sink(self.path, **AXES | bad)
        self.assertEqual(self.path.read_text(), "kept")
        with self.assertRaises(FileNotFoundError):
            gpudsp.filterbank_sink(self.folder / "no" / "x.fil", **AXES)

    def test_a_failed_write_ends_the_stream(self):
        rig = qa.Rig(gpudsp.filterbank_sink(self.path, **AXES))
        rig.top.start()  # now, as its rings are files too
        with limited(resource.RLIMIT_FSIZE, 1000):
            rig.feed.push(spectra()[:, 0])
            rig.feed.end()
            rig.top.wait()
        self.assertRegex(rig.block.error(), "cannot write .*x.fil: File too large")


if __name__ == "__main__":
    gr_unittest.main()
