# SPDX-License-Identifier: GPL-3.0-or-later
"""persistence against NumPy's histogram."""

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa


def powers(count, channels, seed=0):
    """From -130 to 10 dB, at eighths of a dB that are never on the edge of a level."""
    eighths = np.random.default_rng(seed).integers(-130 * 8, 10 * 8, (count, channels))
    return (10 ** ((eighths + 0.5) / 80)).astype(np.float32)


def reference(power, spectra, levels, min_db=-120, max_db=0, columns=None):
    """[output, level, column]"""
    channels = power.shape[1]
    columns = columns or channels
    starts = np.arange(columns) * channels // columns
    peaks = np.fmax.reduceat(np.where(power >= 0, power, np.nan), starts, axis=1)
    with np.errstate(divide="ignore"):
        db = (10 * np.log10(peaks.astype(np.float64))).clip(min_db, max_db)
    runs = db[: len(db) // spectra * spectra].reshape(-1, spectra, columns)
    counts = [
        [np.histogram(x[~np.isnan(x)], levels, (min_db, max_db))[0] for x in run.T]
        for run in runs
    ]
    return np.swapaxes(counts, 1, 2) / spectra


@qa.on_every_device
class Persistence(qa.TestCase):
    def make(self, channels, **options):
        return gpudsp.persistence(channels, device=self.device, **options)

    def assert_equal(self, items, expected):
        np.testing.assert_allclose(items, expected.reshape(len(expected), -1), rtol=2e-7)

    def test_matches_a_histogram(self):
        for channels, columns, levels, spectra in (
            (64, None, 120, 50),
            (1, None, 1, 1),
            (100, 7, 240, 33),
            (1000, 1, 60, 3),
            (37, None, 16, 1000),
        ):
            with self.subTest(channels=channels, columns=columns, levels=levels):
                options = {"columns": columns, "levels": levels, "spectra": spectra}
                power = powers(4 * spectra - 1, channels)
                (port,) = qa.run(self.make(channels, **options), power)
                self.assert_equal(port.items, reference(power, **options))

    def test_nan_and_negative_power_are_not_counted_and_the_ends_take_the_rest(self):
        power = np.float32([[np.nan, -1, 0, np.inf], [np.nan, 1e-3, 1e-30, 1e30]])
        (port,) = qa.run(self.make(4, levels=2, spectra=2), power)
        self.assert_equal(port.items, np.array([[[0, 0, 1, 0], [0, 0.5, 0, 1]]]))

    def test_nan_hides_no_other_channel_of_its_column(self):
        power = powers(40, 12)
        power[np.random.default_rng(1).random(power.shape) < 0.5] = np.nan
        options = {"columns": 4, "levels": 30, "spectra": 20}
        (port,) = qa.run(self.make(12, **options), power)
        self.assert_equal(port.items, reference(power, **options))

    def test_tags_move_to_their_output_and_one_restarts(self):
        power = powers(45, 8)
        tags = [qa.Tag(12, "note", 1), qa.Tag(25, "rx_freq", 1e6), qa.Tag(35, "note", 2)]
        block = self.make(8, levels=30, spectra=10, restart_tag="rx_freq")
        (port,) = qa.run(block, power, tags)
        self.assert_equal(
            port.items, reference(np.delete(power, np.s_[20:25], 0), 10, 30)
        )
        self.assertEqual(port.tags, [(1, "note", 1), (2, "rx_freq", 1e6), (3, "note", 2)])

    def test_setters_drop_the_unfinished_output(self):
        before, after = powers(15, 32), powers(20, 32, seed=1)
        for setter, values, expected in (
            ("set_range", (-90, -30), reference(after, 10, 30, -90, -30, 8)),
            ("set_spectra", (4,), reference(after, 4, 30, columns=8)),
            ("set_span", (5, 24), reference(after[:, 5:25], 10, 30, columns=8)),
            ("set_span", (29, 31), reference(after[:, 29:], 10, 30, columns=8)),
        ):
            with self.subTest(setter, values=values):
                block = self.make(32, levels=30, spectra=10, columns=8)
                with qa.Rig(block) as rig:
                    rig.push(before)
                    getattr(block, setter)(*values)
                    rig.push(after)
                first = reference(before, 10, 30, columns=8)
                self.assert_equal(rig.ports[0].items, np.concatenate([first, expected]))


class Arguments(qa.TestCase):
    def test_a_bad_argument_is_named(self):
        for bad in (
            {"channels": 0},
            {"channels": 2**24 + 1},
            {"levels": 0},
            {"levels": 65537},
            {"levels": 65536, "channels": 2**20},
            {"columns": 0},
            {"columns": 17},
            {"spectra": 0},
            {"spectra": 2**31},
            {"spectra": 1.5},
            {"min_db": np.nan},
            {"min_db": -371},
            {"max_db": -120},
            {"max_db": np.inf},
        ):
            with self.subTest(bad), self.assertRaisesRegex(ValueError, next(iter(bad))):
                gpudsp.persistence(**{"channels": 16, "device": "cpu"} | bad)

    def test_a_bad_setting_changes_nothing(self):
        block = gpudsp.persistence(16, levels=30, spectra=5, device="cpu")
        for name, setter, values in (
            ("max_db", block.set_range, (0, -1)),
            ("spectra", block.set_spectra, (0,)),
            ("first", block.set_span, (-1, 3)),
            ("last", block.set_span, (4, 3)),
            ("last", block.set_span, (4, 16)),
        ):
            with self.assertRaisesRegex(ValueError, f"^{name}="):
                setter(*values)
        power = powers(5, 16)
        (port,) = qa.run(block, power)
        np.testing.assert_allclose(port.items[0], reference(power, 5, 30).ravel(), 2e-7)


if __name__ == "__main__":
    gr_unittest.main()
