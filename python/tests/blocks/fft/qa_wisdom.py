# SPDX-License-Identifier: GPL-3.0-or-later
"""The CPU engines share FFTW with GNU Radio's blocks, and leave their wisdom usable."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from gnuradio import gr_unittest

from tests import support as qa


class Wisdom(qa.TestCase):
    def test_gnu_radios_saved_plans_survive_a_block_of_ours_that_plans_first(self):
        with tempfile.TemporaryDirectory() as home:

            def plans_after(program):
                subprocess.check_call(
                    [sys.executable, "-c", f"from gnuradio import fft, gpudsp;{program}"],
                    env=os.environ | {"HOME": home},
                )
                (wisdom,) = Path(home).rglob("*fftw_wisdom")
                return set(wisdom.read_text().splitlines())

            before = plans_after("fft.fft_vcc(256, True, [])")
            after = plans_after("gpudsp.fft(8, device='cpu'); fft.fft_vcc(64, True, [])")
        self.assertLessEqual(before, after)


if __name__ == "__main__":
    gr_unittest.main()
