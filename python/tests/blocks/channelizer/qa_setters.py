# SPDX-License-Identifier: GPL-3.0-or-later
"""channelizer's setters, before a run and during one."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.channelizer.reference import Bank, ChannelizerTestCase, random_taps

BANKS = (
    Bank(16, 12, random_taps(100), [1, 15, 6]),
    Bank(22, 7, random_taps(100), [1, 15, 6], "streams", batch=2, input="rf64"),
)
STALL = 1003  # within an output of either bank


@qa.on_every_device
class Setters(ChannelizerTestCase):
    def check_changes(self, first, name, *values):
        """Sets a value after every STALL samples, and checks the outputs between."""
        items, exact = first.noise(STALL * (len(values) + 1))
        bank, wanted = first, []
        with self.rig(bank) as rig:
            for turn, value in enumerate([*values, None], 1):
                start, end = rig.feed.pushed, turn * STALL
                rig.push_each(items[:, start:end], cuts=qa.random_cuts(STALL, turn))
                rig.wait_for_outputs(end // bank.step)
                wanted.append(bank.expect(exact[:, :end])[:, start // bank.step :])
                if value is not None:
                    getattr(rig.block, f"set_{name}")(value)
                    kept_from = end - end % bank.step - (len(bank.filter) - 1)
                    exact[:, : max(kept_from, 0)] = 0
                    bank = bank.but(**{name: value})
        self.assert_ports(bank, rig.ports, np.hstack(wanted))

    def test_set_taps_loses_no_sample(self):
        for name, series in {
            "same length": [random_taps(100, seed=2)],
            "shorter, then one tap": [random_taps(31), [0.5]],
            "much longer": [random_taps(9000)],
            "short, then long again": [random_taps(3), random_taps(100)],
            "complex and back": [random_taps(120, is_complex=True), random_taps(90)],
        }.items():
            for bank in BANKS:
                with self.subTest(name, channels=bank.channels):
                    self.check_changes(bank, "taps", *series)

    def test_set_channel_map_loses_no_sample(self):
        for bank in BANKS:
            with self.subTest(channels=bank.channels):
                self.check_changes(bank, "channel_map", [6, 1, -1], [0, 0, 0])

    def test_set_channel_map_to_and_from_all_channels_in_order(self):
        self.check_changes(Bank(4, 3), "channel_map", [2, 3, 0, 1], [0, 1, 2, 3])

    def test_setters_before_the_start(self):
        bank = BANKS[0].but(
            taps=random_taps(500, is_complex=True), channel_map=[-2, 0, 3]
        )
        items, exact = bank.noise(2000)
        rig = self.rig(BANKS[0])
        rig.block.set_taps(bank.taps)
        rig.block.set_channel_map(bank.channel_map)
        np.testing.assert_array_equal(rig.block.taps(), bank.taps)
        self.assertEqual(list(rig.block.channel_map()), [14, 0, 3])
        with rig:
            rig.push_each(items)
        self.assert_ports(bank, rig.ports, bank.expect(exact))

    def test_refused_value_changes_nothing(self):
        bank = BANKS[0]
        items, exact = bank.noise(2000)
        with self.rig(bank) as rig:
            rig.push_each(items[:, :STALL])
            for name, value in (
                ("taps", []),
                ("taps", [1.0, np.nan]),
                ("channel_map", [1, 2]),
                ("channel_map", [1, 2, 3, 4]),
                ("channel_map", [1, 2, 16]),
            ):
                with self.subTest(name), self.assertRaisesRegex(ValueError, f"^{name}"):
                    getattr(rig.block, f"set_{name}")(value)
            rig.push_each(items[:, STALL:])
        self.assert_ports(bank, rig.ports, bank.expect(exact))

    def test_changes_racing_with_the_stream_never_mix_two_settings(self):
        # Channel 0 of a constant reads the sum of the taps, and channel 4 reads 0. Each
        # filter is zero past its eighth tap, so it never lacks history.
        bank = Bank(8, taps=np.ones(8), channel_map=[0, 4], buffer_bytes=0)
        items, _ = qa.encode(np.ones(8000))
        with self.rig(bank) as rig:
            for turn in range(40):
                rig.feed.push(items)
                rig.wait_for_outputs(1000 * turn + 1)
                rig.block.set_taps(np.pad(np.full(8, 1.0 + turn % 2), (0, turn % 5 * 70)))
                rig.block.set_channel_map([[0, 4], [4, 0]][turn % 3 % 2])
        y = rig.ports[0].items.round(3)
        self.assertEqual(len(y), 40_000)
        self.assertLessEqual(set(map(tuple, y)), {(8, 0), (0, 8), (16, 0), (0, 16)})


if __name__ == "__main__":
    gr_unittest.main()
