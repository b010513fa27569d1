# SPDX-License-Identifier: GPL-3.0-or-later
"""Values are taken as people type them, and a refusal advises only what would work."""

import re
from unittest import mock

import numpy as np
from gnuradio import fft, gpudsp, gr_unittest
from gnuradio.gpudsp import commands, quantities
from gnuradio.gpudsp.commands import arguments, live

from tests import support as qa
from tests.support.commands import CommandCase, run


def parsed(*words):
    return commands._parser().parse_args(words)


class Blocks(qa.TestCase):
    def test_choices_in_any_spelling(self):
        for typed, window in [
            ("Hanning", "hann"),
            ("Blackman-Harris", "blackmanharris"),
            ("flat_top", "flattop"),
            ("rectangular", "boxcar"),
            (("Kaiser", 5), ("kaiser", 5)),
        ]:
            block = gpudsp.welch_psd(
                window=typed, scaling="Density", input="SC16", device="CPU"
            )
            self.assertEqual(
                block.rbw(), gpudsp.welch_psd(window=window, device="cpu").rbw()
            )
            self.assertEqual(block.device(), "cpu")
            self.assertEqual(qa.item_sizes(block.input_signature()), [4])

    def test_set_window_answers_as_the_stock_block_does(self):
        stock, ours = fft.fft_vcc(8, True, []), gpudsp.fft(8, device="cpu")
        for window in (np.hanning(8), []):
            self.assertIs(ours.set_window(window), stock.set_window(window))


class Commands(CommandCase):
    def test_scan_and_view_take_the_same(self):
        flags = ["--device", "CPU", "--overlap", "87.5%", "--nfft", "2^10", "--window"]
        for typed, window in (("Hanning", "hann"), ("Kaiser,8.6", "kaiser:8.6")):
            scan = arguments.spectrum_settings(
                parsed("scan", "x", "--out", "y", *flags, typed)
            )
            self.assertEqual((scan.device, scan.overlap, scan.nfft), ("cpu", 0.875, 1024))
            self.assertEqual(scan.window, window if window == "hann" else ("kaiser", 8.6))
            wanted = {"overlap": 0.875, "nfft": 1024, "window": window}
            self.assertEqual(live.overrides(parsed("view", *flags, typed)), wanted)
        self.assertEqual(quantities.parse("433.92mhz"), 433.92e6)
        self.assertEqual(str(parsed("serve", "--bind", "localhost").bind), "127.0.0.1")

    def test_every_example_in_a_refusal_is_taken(self):
        for flag in (
            "--rate",
            "--freq",
            "--overlap",
            "--nfft",
            "--averages",
            "--sensitivity",
        ):
            command = ["scan", "x", "--out", "y", flag]
            (error,) = run(*command, "some")[2]
            advice = error.partition("is not a number")[2].partition("(see")[0]
            examples = re.findall(r"-?\d[\w.+%]*", advice)
            self.assertTrue(examples, error)
            for example in examples:
                parsed(*command, example)

    def test_advice_is_in_flags_and_not_in_python(self):
        scan = ["scan", "-", "--rate", "1M", "--out", self.out, "--format"]
        self.assert_fails([*scan, "cu8", "--window", "square"], "or kaiser:BETA, with")
        with mock.patch("os.isatty", return_value=False):
            self.assert_fails([*scan, "rf32", "--nfft", "2^20"], "give --nfft 1048574$")
            self.assert_fails([*scan, "cu8", "--nfft", "1000001"], "give --nfft 999424$")

    def test_mistakes_are_refused_before_anything_large_is_made(self):
        split = ["split", self.recording, "--out", self.out, "--channels", "8192"]
        scan = ["scan", "-", "--format", "cu8", "--rate", "1M", "--out", self.out]
        never = mock.Mock(side_effect=AssertionError)
        with (
            mock.patch.multiple(gpudsp, welch_psd=never, channelizer_taps=never),
            mock.patch("os.isatty", return_value=False),
        ):
            self.assert_fails([*split, "--decimation", "9000"], "from 1 to 8192")
            self.assert_fails([*split, "--device", "cuda:99"], "cuda:99")
            self.assert_fails([*split, "--channels", "65536"], "holds 30000 samples")
            self.assert_fails([*scan, "--nfft", "2^24", "--flag"], "--flag needs")
            self.assert_fails([*scan, "--nfft", "2^24", "--device", "tpu"], "tpu")


if __name__ == "__main__":
    gr_unittest.main()
