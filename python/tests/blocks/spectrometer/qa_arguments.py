# SPDX-License-Identifier: GPL-3.0-or-later
"""What the spectrometer refuses, and the ports that it offers."""

import math

from gnuradio import gpudsp, gr_unittest

from tests import support as qa

# The bad argument first, then any that make it bad, and a hint of what is allowed.
BAD_VALUES = (
    ({"nfft": 0}, "16777216"),
    ({"nfft": 2**24 + 1}, "16777216"),
    ({"nfft": 100.5}, "whole"),
    ({"nfft": 2**24 - 1}, "2 GiB"),
    ({"nfft": 2**24, "input": "rf32"}, "nyquist=False"),
    ({"taps": 0}, "1 to 32"),
    ({"taps": 33}, "1 to 32"),
    ({"taps": 9, "nfft": 2**24}, "1 to 8"),
    ({"averages": 0}, "2147483647"),
    ({"averages": 2**31}, "2147483647"),
    ({"inputs": 0}, "1 to 8"),
    ({"inputs": 9}, "1 to 8"),
    ({"inputs": 1, "products": "stokes"}, "must be 2"),
    ({"inputs": 4, "products": "stokes"}, "must be 2"),
    ({"products": "coherence"}, "power, stokes, cross"),
    ({"window": "triangle"}, "blackmanharris"),
    ({"window": ("kaiser", -1)}, "beta"),
    ({"window": [1.0] * 8}, "taps * nfft = 32"),
    ({"window": [0.0] * 32}, "zero"),
    ({"window": [1.0] * 31 + [math.inf]}, "finite"),
    ({"samp_rate": 0}, "positive"),
    ({"samp_rate": math.nan}, "positive"),
    ({"nyquist": False, "nfft": 1, "input": "rf32"}, "nfft=1"),
    ({"input": "cu16"}, "ci16"),
    ({"device": "gpu"}, "cuda"),
    ({"buffer_bytes": -1}, "from 0"),
)


def make(**arguments):
    return gpudsp.spectrometer(**{"nfft": 8, "device": "cpu"} | arguments)


class Arguments(qa.TestCase):
    def test_an_error_names_the_argument_and_what_is_allowed(self):
        for arguments, hint in BAD_VALUES:
            with self.subTest(**arguments):
                with self.assertRaises(ValueError) as caught:
                    make(**arguments)
                self.assertRegex(str(caught.exception), f"^{next(iter(arguments))}[=[]")
                self.assertIn(hint, str(caught.exception))

    def test_the_size_has_no_default(self):
        self.assertRaises(TypeError, gpudsp.spectrometer)

    def test_ports(self):
        for arguments, inputs, outputs in (
            ({}, [8], [32]),
            ({"inputs": 3, "input": "ri16"}, [2] * 3, [20] * 3),
            ({"inputs": 2, "products": "Stokes", "input": "cu8"}, [2] * 2, [32] * 4),
            ({"products": "cross", "input": "ri8", "nyquist": False}, [1], [32]),
            ({"inputs": 8, "products": "cross"}, [8] * 8, [64] * 36),
        ):
            with self.subTest(**arguments):
                block = make(**arguments)
                self.assertEqual(qa.item_sizes(block.input_signature()), inputs)
                self.assertEqual(qa.item_sizes(block.output_signature()), outputs)


if __name__ == "__main__":
    gr_unittest.main()
