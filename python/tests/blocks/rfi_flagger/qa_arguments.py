# SPDX-License-Identifier: GPL-3.0-or-later
"""What rfi_flagger refuses, and the ports it offers."""

import math

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger.rig import FlaggerRig, FlaggerTestCase, busy

# The bad argument first, then any that make it bad, and a hint of what is allowed.
BAD_VALUES = (
    ({"channels": 15}, "16 to 1048576"),
    ({"channels": -64}, "16 to 1048576"),
    ({"channels": 2**20 + 1}, "16 to 1048576"),
    ({"channels": 2**40}, "16 to 1048576"),
    ({"channels": 64.5}, "whole"),
    ({"channels": 2**20 - 1}, "2 GiB"),
    ({"block": 15}, "16 to 1048576"),
    ({"block": 2**20 + 1}, "16 to 1048576"),
    ({"block": 100.5}, "whole"),
    ({"block": 257, "channels": 2**20}, "16 to 256"),
    ({"sensitivity": 0}, "0.01 to 100"),
    ({"sensitivity": 101}, "0.01 to 100"),
    ({"sensitivity": math.nan}, "0.01 to 100"),
    ({"sir": -0.1}, "0 to 0.9"),
    ({"sir": 1}, "0 to 0.9"),
    ({"sir": math.nan}, "0 to 0.9"),
    ({"replace": "median"}, "background"),
    ({"threshold": 0}, "0.1 to 1000"),
    ({"threshold": math.inf}, "0.1 to 1000"),
    ({"ratio": 0.9}, "1 to 4"),
    ({"ratio": 5}, "1 to 4"),
    ({"windows": 0}, "1 to 9"),
    ({"windows": 10}, "1 to 9"),
    ({"passes": 0}, "1 to 8"),
    ({"passes": 9}, "1 to 8"),
    ({"passes": 1.5}, "whole"),
    ({"device": "gpu"}, "cuda"),
    ({"buffer_bytes": -1}, "from 0"),
)

BAD_RANGES = (
    ([(-1, 5)], r"\[0\]=\(-1, 5\): .*0 to 63"),
    ([(0, 5), (60, 64)], r"\[1\]=\(60, 64\): .*0 to 63"),
    ([(9, 8)], r"\[0\]=\(9, 8\): .*in order"),
    ([(1.5, 8)], r"\[0\]=1.5: .*whole"),
    ((5, 9), r"=\(5, 9\): .*pairs"),
    ([(1, 2, 3)], ".*pairs"),
    (["12"], ".*pairs"),
    (7, "=7: .*pairs"),
)


@qa.on_every_device
class Arguments(FlaggerTestCase):
    def test_bad_value_is_named_with_what_is_allowed(self):
        for arguments, allowed in BAD_VALUES:
            name, value = next(iter(arguments.items()))
            message = f"^{name}=[\"']?{value}[\"']?: .*{allowed}"
            with self.subTest(**arguments), self.assertRaisesRegex(ValueError, message):
                gpudsp.rfi_flagger(**{"channels": 64, "device": self.device} | arguments)

    def test_bad_range_is_named_with_what_is_allowed(self):
        for protect, message in BAD_RANGES:
            with (
                self.subTest(protect=protect),
                self.assertRaisesRegex(ValueError, f"^protect{message}"),
            ):
                self.block(64, protect=protect)

    def test_ports(self):
        block = self.block(77)
        self.assertEqual(qa.item_sizes(block.input_signature()), [4 * 77])
        self.assertEqual(qa.item_sizes(block.output_signature()), [4 * 77, 77])
        self.assertEqual(block.output_signature().min_streams(), 1)
        self.assertEqual(block.device().partition(":")[0], self.device)

    def test_positional_order(self):
        power = busy(300, 100)
        block = gpudsp.rfi_flagger(100, 50, 1.2, 0.3, "nan", [(5, 30)], "x", self.device)
        with FlaggerRig(block) as rig:
            rig.push(power, [qa.Tag(120, "x", 0)])
        options = {"block": 50, "sensitivity": 1.2, "sir": 0.3, "protect": [(5, 30)]}
        self.assert_flagged(rig.flagged, power[:120], power[120:], **options)


if __name__ == "__main__":
    gr_unittest.main()
