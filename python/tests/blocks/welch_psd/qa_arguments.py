# SPDX-License-Identifier: GPL-3.0-or-later
"""What welch_psd refuses, the ports it offers, and how it picks a device."""

import math
import os
import subprocess
import sys

from gnuradio import gpudsp, gr_unittest

from tests import support as qa

# The bad argument first, then any that make it bad, and a hint of what is allowed.
BAD_VALUES = (
    ({"nperseg": 0}, "16777216"),
    ({"nperseg": -4}, "16777216"),
    ({"nperseg": 2**24 + 1}, "16777216"),
    ({"nperseg": 2**40}, "16777216"),
    ({"nperseg": 100.5}, "whole"),
    ({"noverlap": -1}, "1023"),
    ({"noverlap": 8, "nperseg": 8}, "7"),
    ({"nfft": 1023}, "1024"),
    ({"nfft": 0}, "1024"),
    ({"nfft": 2**24 + 1}, "16777216"),
    ({"nfft": 2**24 - 1}, "2 GiB"),
    ({"nfft": 2**24, "input": "rf32"}, "2 GiB"),
    ({"averages": 0}, "2147483647"),
    ({"averages": -1}, "2147483647"),
    ({"averages": 2**31}, "2147483647"),
    ({"averages": 1, "detectors": ("kurtosis",)}, "kurtosis"),
    ({"window": "triangle"}, "blackmanharris"),
    ({"window": "kaiser"}, "beta"),
    ({"scaling": "power"}, "density"),
    ({"samp_rate": 0}, "positive"),
    ({"samp_rate": -48000}, "positive"),
    ({"samp_rate": math.nan}, "positive"),
    ({"samp_rate": math.inf}, "finite"),
    ({"nyquist": False, "nperseg": 1, "input": "rf32"}, "nfft=1"),
    ({"detrend": "quadratic"}, "constant, linear"),
    ({"input": "cu16"}, "ci16"),
    ({"device": "gpu"}, "cuda"),
    ({"device": "cuda:"}, "cuda:N"),
    ({"device": "cuda:-1"}, "cuda:N"),
    ({"device": "cuda:0x"}, "cuda:N"),
    ({"buffer_bytes": -1}, "from 0"),
    ({"buffer_bytes": 2**32}, "from 0"),
)

BAD_SEQUENCES = (
    ("window", [1.0] * 7, "nperseg"),
    ("window", [], "nperseg"),
    ("window", [0.0] * 8, "zero"),
    ("window", [1.0] * 7 + [math.nan], "finite"),
    ("window", ("kaiser", math.nan), "beta"),
    ("window", ("tukey", 0.5), "kaiser"),
    ("detectors", (), "mean"),
    ("detectors", ("max", "max"), "once"),
    ("detectors", ("mean", "median"), "kurtosis"),
)


@qa.on_every_device
class Arguments(qa.TestCase):
    def refusal(self, **arguments):
        with self.assertRaises(ValueError) as caught:
            gpudsp.welch_psd(**{"device": self.device, **arguments})
        return str(caught.exception)

    def test_bad_value_is_named_with_what_is_allowed(self):
        for arguments, allowed in BAD_VALUES:
            with self.subTest(**arguments):
                name, value = next(iter(arguments.items()))
                message = self.refusal(**arguments)
                self.assertRegex(message, f"^{name}=[\"']?{value}[\"']?: ")
                self.assertIn(allowed, message.partition(": ")[2])

    def test_bad_sequence_is_named_with_what_is_allowed(self):
        for name, value, allowed in BAD_SEQUENCES:
            with self.subTest(name=name, value=value):
                message = self.refusal(nperseg=8, **{name: value})
                self.assertRegex(message, f"^{name}.*{allowed}")

    def test_one_sample_is_one_item(self):
        sizes = {"cf32": 8, "cf64": 16, "rf32": 4, "rf64": 8, "ci16": 4}
        sizes |= {"ri16": 2, "ci8": 2, "ri8": 1, "cu8": 2}
        for input_type, size in sizes.items():
            with self.subTest(input=input_type):
                block = gpudsp.welch_psd(64, input=input_type, device=self.device)
                self.assertEqual(block.input_signature().sizeof_stream_item(0), size)

    def test_positional_order(self):
        block = gpudsp.welch_psd(
            8, 2, 10, 3, "boxcar", "none", True, 80.0, ("min", "max"), "constant",
            False, False, "rx_freq", "ri8", self.device,
        )  # fmt: skip
        self.assertEqual(list(block.frequencies()), [0, 8, 16, 24, 32])
        self.assertEqual(block.output_signature().max_streams(), 2)


def choose_device(device, **variables):
    """Makes a block in a fresh process, and returns its device or error and its log."""
    program = (
        "from gnuradio import gpudsp\n"
        f"try: print('=', gpudsp.welch_psd(device={device!r}).device(), flush=True)\n"
        "except Exception as error: print('=', repr(error), flush=True)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "GPUDSP_DEVICE"}
    lines = subprocess.check_output(
        [sys.executable, "-c", program],
        env=environment | qa.LOGGING | variables,
        stderr=subprocess.STDOUT,
        text=True,
    ).splitlines()
    (answer,) = (line[2:] for line in lines if line.startswith("= "))
    return answer, [line for line in lines if not line.startswith("= ")]


class DeviceChoiceCpu(qa.TestCase):
    def test_auto_falls_back_with_one_line_that_says_why(self):
        device, log = choose_device("auto", CUDA_VISIBLE_DEVICES="")
        self.assertEqual(device, "cpu")
        self.assertEqual(len(log), 1, log)
        self.assertRegex(log[0], r"CPU: \w+")

    def test_auto_follows_the_variable(self):
        self.assertEqual(choose_device("auto", GPUDSP_DEVICE="cpu"), ("cpu", []))

    def test_argument_beats_the_variable(self):
        self.assertEqual(choose_device("cpu", GPUDSP_DEVICE="cuda"), ("cpu", []))

    def test_bad_variable_is_named(self):
        answer, _ = choose_device("auto", GPUDSP_DEVICE="gpu")
        self.assertRegex(answer, "^ValueError.*GPUDSP_DEVICE")

    def test_missing_gpu_is_an_error(self):
        for device in ("cuda", "auto"):
            with self.subTest(device=device):
                answer, _ = choose_device(
                    device, GPUDSP_DEVICE="cuda", CUDA_VISIBLE_DEVICES=""
                )
                self.assertRegex(answer, "^RuntimeError")
        with self.assertRaisesRegex(RuntimeError, "cuda:999"):
            gpudsp.welch_psd(device="cuda:999")


class DeviceChoiceCuda(qa.TestCase):
    device = "cuda"

    def test_auto_takes_the_first_gpu(self):
        self.assertEqual(choose_device("auto")[0], "cuda:0")

    def test_gpu_is_reported_with_its_number(self):
        for device in ("cuda", "cuda:0"):
            self.assertEqual(gpudsp.welch_psd(device=device).device(), "cuda:0")


if __name__ == "__main__":
    gr_unittest.main()
