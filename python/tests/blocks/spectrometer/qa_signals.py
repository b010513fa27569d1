# SPDX-License-Identifier: GPL-3.0-or-later
"""What the spectrometer measures of known signals: delays, polarisations and tones."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.spectrometer.reference import Spectrometer, SpectrometerTestCase

HALF = 0.5**0.5

# The amplitudes on the feeds X and Y, and Q, U and V over I.
STATES = {
    "along X": ((1, 0), (1, 0, 0)),
    "along Y": ((0, 1), (-1, 0, 0)),
    "at +45 degrees": ((HALF, HALF), (0, 1, 0)),
    "at -45 degrees": ((HALF, -HALF), (0, -1, 0)),
    "Y ahead by a quarter turn": ((HALF, 1j * HALF), (0, 0, 1)),
    "Y behind by a quarter turn": ((HALF, -1j * HALF), (0, 0, -1)),
}


def tone(cycles_per_sample, length):
    return np.exp(2j * np.pi * cycles_per_sample * np.arange(length))


@qa.on_every_device
class Signals(SpectrometerTestCase):
    def measure(self, spec, streams):
        """The first output of each port."""
        return self.outputs(spec, spec.encode(streams)[0])[:, 0]

    def test_a_delay_is_the_slope_of_the_phase(self):
        spec = Spectrometer(256, averages=200, inputs=2, products="cross", samp_rate=1e6)
        first = qa.noise(spec.length(1))
        delay = 3.37e-6
        turns = np.fft.fftfreq(len(first), 1e-6) * delay
        second = np.fft.ifft(np.fft.fft(first) * np.exp(-2j * np.pi * turns))
        _, cross, _ = self.measure(spec, [first, second])
        # The first bin lies on both edges of the band.
        frequencies = self.block(spec).frequencies()[1:]
        slope = np.polyfit(frequencies, np.unwrap(np.angle(cross[1:])), 1)[0]
        self.assertAlmostEqual(-slope / (2 * np.pi), delay, delta=1e-9)

    def test_each_pure_polarisation_has_its_sign(self):
        for kind in ("cf32", "rf32"):
            spec = Spectrometer(64, averages=8, inputs=2, products="stokes", input=kind)
            wave = tone(10 / 64, spec.length(1))
            for name, (feeds, wanted) in STATES.items():
                with self.subTest(name, input=kind):
                    stokes = self.measure(spec, [gain * wave for gain in feeds])
                    total, *parts = stokes[:, np.argmax(stokes[0])]
                    np.testing.assert_allclose(parts / total, wanted, atol=1e-5)

    def test_a_tones_density_times_rbw_is_its_power(self):
        spec = Spectrometer(128, averages=4, samp_rate=2e6)
        (density,) = self.measure(spec, [0.5 * tone(-20 / 128, spec.length(1))])
        block = self.block(spec)
        self.assertEqual(block.frequencies()[np.argmax(density)], -20 / 128 * 2e6)
        self.assertAlmostEqual(density.max() * block.rbw(), 0.25, delta=1e-6)

    def test_a_tone_between_channels_stays_in_those_two(self):
        spec = Spectrometer(128, averages=4, shift=False)
        (density,) = self.measure(spec, [tone(20.5 / 128, spec.length(1))])
        self.assertLess(np.delete(density, [20, 21]).max(), 1e-5 * density[20])


if __name__ == "__main__":
    gr_unittest.main()
