# SPDX-License-Identifier: GPL-3.0-or-later
"""Which CUDA build CMake chooses, for toolkits and cards that scripts stand in for."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from gnuradio import gr_unittest

from tests import support as qa

CARDS = {
    "11.5": "35 50 60 70 75 80 86 87",
    "12.0": "50 60 61 70 72 75 80 86 87 89 90",
    "13.0": "75 80 86 87 88 89 90 100 110 103 120 121",
}
NVCC = """#!/bin/sh
case "$*" in
--version) echo "Cuda compilation tools, release {version}, V{version}.76" ;;
--list-gpu-code) printf 'sm_%s\\n' {cards} ;;
{takes}) ;;
*) echo "host_config.h:132:2: error: unsupported GNU version!" >&2; exit 1 ;;
esac
"""
SCRIPT = """
cmake_minimum_required(VERSION 3.18)
set(GPUDSP_CUDA ON)
include({checkout}/cmake/cuda_choice.cmake)
get_cmake_property(before VARIABLES)
gpudsp_choose_cuda()
get_cmake_property(added VARIABLES)
list(REMOVE_ITEM added before ${{before}})
list(FILTER added EXCLUDE REGEX "^(CMAKE|GPUDSP)_")
message("${{GPUDSP_CUDA_PROBLEM}}${{CMAKE_CUDA_ARCHITECTURES}}${{added}}")
"""


@unittest.skipUnless(shutil.which("cmake"), "CMake is not installed")
class Choice(qa.TestCase):
    def choose(self, version, cards, takes="*", **environment):
        """The architectures, or why there are none; then any variable that has leaked."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (
                ("nvcc", NVCC.format(version=version, cards=CARDS[version], takes=takes)),
                ("nvidia-smi", f"#!/bin/sh\nprintf '%s\\n' {cards}\n"),
                ("choose.cmake", SCRIPT.format(checkout=qa.CHECKOUT)),
            ):
                Path(folder, name).write_text(text)
                Path(folder, name).chmod(0o755)
            environment |= {
                "PATH": f"{folder}:{os.environ['PATH']}",
                "CUDACXX": f"{folder}/nvcc",
            }
            done = subprocess.run(
                ["cmake", "-P", "choose.cmake"],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
            )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr.strip()

    def test_known_cards_get_their_own_code(self):
        self.assertEqual(self.choose("12.0", "8.6 8.6 7.0"), "86;70")
        self.assertEqual(self.choose("13.0", "12.0"), "120")
        self.assertRegex(self.choose("12.0", "No devices"), "^75-real;80-real;.*90$")
        self.assertEqual(self.choose("12.0", "8.6", CUDAARCHS="90a;native"), "90a;native")

    def test_an_unknown_card_gets_the_nearest_ptx(self):
        self.assertEqual(self.choose("12.0", "12.0"), "90-virtual")
        self.assertEqual(self.choose("13.0", "10.7 7.5"), "103-virtual;75")
        self.assertEqual(self.choose("12.0", "", CUDAARCHS="120-real"), "90-virtual")

    def test_an_old_card_is_left_out(self):
        self.assertEqual(self.choose("12.0", "6.1 8.9"), "89")
        old = "a card has compute capability"
        self.assertEqual(
            self.choose("12.0", "6.1"), f"{old} 6.1, and the kernels need 7.0"
        )
        self.assertEqual(
            self.choose("13.0", "7.0"), f"{old} 7.0, and CUDA 13.0 needs 7.5"
        )

    def test_an_old_toolkit(self):
        self.assertRegex(self.choose("11.5", "8.6"), "is CUDA 11.5, .* need 12.0$")

    def test_a_compiler_that_the_toolkit_refuses(self):
        self.assertEqual(self.choose("12.0", "8.6", takes="-ccbin=g++-12*"), "86")
        self.assertRegex(
            self.choose("12.0", "8.6", takes="none"), "unsupported GNU version"
        )


if __name__ == "__main__":
    gr_unittest.main()
