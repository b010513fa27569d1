# SPDX-License-Identifier: GPL-3.0-or-later
"""What channelizer refuses, what it says of itself, and its default filter."""

import numpy as np
from gnuradio import gpudsp, gr_unittest
from scipy import signal

from tests import support as qa

# For 8 channels: the bad argument first, then any that make it bad, and a hint of what
# is allowed.
BAD_ARGUMENTS = (
    ({"channels": 1}, "65536"),
    ({"channels": -8}, "65536"),
    ({"channels": 65537}, "65536"),
    ({"channels": 2**40}, "65536"),
    ({"channels": 8.5}, "whole"),
    ({"decimation": 0}, "1 to 8"),
    ({"decimation": 9}, "1 to 8"),
    ({"decimation": 2.5}, "whole"),
    ({"taps": []}, ""),
    ({"taps": [1.0, np.nan]}, "finite"),
    ({"taps": [np.inf]}, "finite"),
    ({"taps": [1j, complex(0, np.nan)]}, "finite"),
    ({"taps": [1e300]}, ""),
    ({"taps": np.ones((2, 8))}, ""),
    ({"channel_map": []}, ""),
    ({"channel_map": [0, 8]}, "-8 to 7"),
    ({"channel_map": [-9]}, "-8 to 7"),
    ({"channel_map": [2**32]}, "-8 to 7"),
    ({"channel_map": [1.5]}, "whole"),
    ({"output": "matrix"}, "streams"),
    ({"batch": 0}, "4096"),
    ({"batch": 4097}, "4096"),
    ({"input": "cu16"}, "ci16"),
    ({"device": "gpu"}, "cuda"),
    ({"buffer_bytes": -1}, "from 0"),
)


@qa.on_every_device
class Arguments(qa.TestCase):
    def make(self, **arguments):
        return gpudsp.channelizer(**{"channels": 8, "device": self.device, **arguments})

    def test_bad_argument_is_named_with_what_is_allowed(self):
        for arguments, allowed in BAD_ARGUMENTS:
            pattern = f"^{next(iter(arguments))}.*{allowed}"
            with self.subTest(**arguments), self.assertRaisesRegex(ValueError, pattern):
                self.make(**arguments)

    def test_too_many_ports_are_refused(self):
        with self.assertRaisesRegex(ValueError, "65536"):
            self.make(channels=1024, batch=65, output="streams")

    def test_defaults(self):
        block = gpudsp.channelizer(6, device=self.device)
        self.assertEqual((block.channels(), block.decimation()), (6, 6))
        self.assertEqual(list(block.channel_map()), list(range(6)))
        np.testing.assert_array_equal(block.taps(), gpudsp.channelizer_taps(6))
        self.assertEqual(qa.item_sizes(block.input_signature()), [8])
        self.assertEqual(qa.item_sizes(block.output_signature()), [6 * 8])

    def test_positional_order(self):
        block = gpudsp.channelizer(
            8, 3, [1, 2], [-1, 2], "streams", 3, "rf64", self.device
        )
        self.assertEqual((block.channels(), block.decimation()), (8, 3))
        self.assertEqual(
            (list(block.taps()), list(block.channel_map())), ([1, 2], [7, 2])
        )
        self.assertEqual(qa.item_sizes(block.input_signature()), [8] * 3)
        self.assertEqual(qa.item_sizes(block.output_signature()), [16] * 6)

    def test_taps_and_maps_may_be_any_sequence(self):
        for given in ((1, 2), range(1, 3), np.array([1, 2]), np.arange(1, 3, dtype="u1")):
            with self.subTest(given=given):
                block = self.make(taps=given, channel_map=given)
                self.assertEqual(list(block.taps()), [1, 2])
                self.assertEqual(list(block.channel_map()), [1, 2])
        for dtype, taps in ((np.float32, [1, 0.5]), (np.complex64, [1, 0.5j])):
            self.assertEqual(list(self.make(taps=np.array(taps, dtype)).taps()), taps)

    def test_frequencies_are_those_of_the_mapped_channels(self):
        for size in (7, 8):
            block = self.make(channels=size)
            np.testing.assert_allclose(block.frequencies(), np.fft.fftfreq(size))
        block = self.make(channel_map=[3, 4, -1])
        self.assertEqual(list(block.frequencies(samp_rate=800)), [300, -400, -100])


def response(taps, channels):
    """Frequencies in channel spacings, 320 to a spacing, and the gain there in dB."""
    gain = abs(np.fft.rfft(taps, 320 * channels))
    return np.arange(len(gain)) / 320, 20 * np.log10(gain + 1e-30)


class DefaultFilter(qa.TestCase):
    def test_has_its_stated_response(self):
        for channels in (*range(2, 34), 50, 64, 127, 128, 1000, 4096):
            with self.subTest(channels=channels):
                taps = gpudsp.channelizer_taps(channels)
                self.assertEqual(len(taps), 17 * channels)
                self.assertAlmostEqual(sum(taps), 1, places=12)
                np.testing.assert_allclose(taps, taps[::-1], atol=1e-15)
                spacings, gain = response(taps, channels)
                self.assertLess(abs(gain[spacings <= 0.3]).max(), 0.001)
                self.assertAlmostEqual(gain[160], -6.02, delta=0.01)
                self.assertLessEqual(gain[spacings >= 0.7].max(), -95)

    def test_is_scipys_kaiser_design(self):
        for channels, each, attenuation in ((8, 17, 100), (5, 9, 40), (65536, 4, 60)):
            with self.subTest(channels=channels):
                window = ("kaiser", signal.kaiser_beta(attenuation))
                wanted = signal.firwin(channels * each, 1 / channels, window=window)
                taps = gpudsp.channelizer_taps(channels, each, attenuation)
                self.assert_close(np.array(taps), wanted, 1e-12)

    def test_bad_argument_is_named(self):
        for arguments in (
            {"channels": 1},
            {"channels": 65537},
            {"taps_per_channel": 0},
            {"taps_per_channel": 1025, "channels": 65536},
            {"attenuation": -1},
            {"attenuation": np.nan},
            {"attenuation": np.inf},
        ):
            pattern = f"^{next(iter(arguments))}="
            with self.subTest(**arguments), self.assertRaisesRegex(ValueError, pattern):
                gpudsp.channelizer_taps(**{"channels": 8, **arguments})


if __name__ == "__main__":
    gr_unittest.main()
