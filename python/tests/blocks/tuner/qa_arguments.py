# SPDX-License-Identifier: GPL-3.0-or-later
"""What tuner refuses, and what it says."""

import math
import re

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa

GOOD = {"samp_rate": 2.4e6, "frequencies": [1e5, -2e5], "out_rate": 48e3, "device": "cpu"}


class Arguments(qa.TestCase):
    def test_each_bad_value_is_named(self):
        for change, pattern in (
            ({"samp_rate": 0}, "samp_rate=0: must be above 0"),
            ({"samp_rate": math.inf}, "samp_rate=inf"),
            ({"out_rate": math.nan}, "out_rate=nan"),
            ({"frequencies": []}, "frequencies=<0 values>: must have from 1 to 16384"),
            ({"frequencies": np.zeros(16385)}, "from 1 to 16384"),
            (
                {"frequencies": [0, 1.3e6]},
                r"frequencies\[1\]=1300000: .*-1200000 to 1200000",
            ),
            ({"frequencies": [math.nan]}, r"frequencies\[0\]=nan"),
            ({"frequencies": [0, "1"]}, r"frequencies\[1\]='1': must be a real number"),
            ({"center_freq": math.inf}, "center_freq=inf"),
            ({"bandwidth": 0}, "bandwidth=0"),
            ({"bandwidth": [1e3] * 3}, "one for each of the 2 channels"),
            (
                {"bandwidth": [1e3, 40e3]},
                r"bandwidth\[1\]=40000: .*may not pass out_rate",
            ),
            ({"transition": 7201}, "transition=7201, .*may not pass out_rate=48000"),
            ({"transition": -1}, "transition=-1"),
            ({"transition": 1}, "transition=1: must be at least 1.7"),
            ({"out_rate": 4.8e6, "bandwidth": 2.2e6}, "may not pass samp_rate"),
            ({"transition": 5, "frequencies": np.zeros(2000)}, "may have at most"),
            ({"output": "rows"}, "must be one of vector, streams"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(ValueError, pattern):
                gpudsp.tuner(**GOOD | change)

    def test_a_ratio_that_cannot_be_had_names_one_that_can(self):
        for rate, out_rate, within in (
            (2.4e6, math.pi * 1e4, 1e-3),
            (2.4e6, 48000.001, 2e-3),
            (48e3, 44100 * math.sqrt(2), 1e-3),
            (61.44e6, 12501, 1),
            (2.4e6, 1, 12),
        ):
            with self.subTest(rate=rate, out_rate=out_rate):
                with self.assertRaisesRegex(ValueError, "^out_rate=") as caught:
                    gpudsp.tuner(rate, 0, out_rate, device="cpu")
                nearest = float(
                    re.search(r"nearest that can is (\S+)$", str(caught.exception))[1]
                )
                self.assertAlmostEqual(nearest, out_rate, delta=within)
                block = gpudsp.tuner(rate, 0, nearest, device="cpu")
                self.assertAlmostEqual(
                    block.filter_seconds() * nearest, 6 / 0.14, delta=25
                )

    def test_a_setter_that_refuses_changes_nothing(self):
        block = gpudsp.tuner(**GOOD)
        for setter, values, pattern in (
            (block.set_frequency, (2, 0), "k=2: must be from 0 to 1"),
            (block.set_frequency, (0, 2e6), "hz=2000000: must lie in the band"),
            (block.set_frequencies, ([0],), "must keep its length of 2"),
            (block.set_frequencies, ([0, 2e6],), r"frequencies\[1\]"),
            (block.set_center_freq, (math.nan,), "center_freq=nan"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(ValueError, pattern):
                setter(*values)
        self.assertEqual((block.frequencies(), block.center_freq()), ([1e5, -2e5], 0))


if __name__ == "__main__":
    gr_unittest.main()
