# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/fm_channels.grc plays each station of the synthetic band."""

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources import synthetic
from scipy.io import wavfile

from tests import support as qa
from tests.support.examples import ExampleCase


@qa.needs_grc
class FmChannels(ExampleCase):
    def test_each_file_holds_its_stations_tone(self):
        self.run_grc("fm_channels")
        for number, station in enumerate(synthetic.STATIONS):
            with self.subTest(station=station):
                rate, audio = wavfile.read(self.folder / f"station_{number}.wav")
                self.assertEqual((rate, len(audio)), (48_000, 96_000))
                # In the last second, bins are 1 Hz apart.
                amplitude = abs(np.fft.rfft(audio[-rate:] / 32768)) * 2 / rate
                self.assertEqual(amplitude.argmax(), station.tone)
                # Full deviation reads 1 before the de-emphasis of 75 µs.
                level = 1 / np.hypot(1, 2 * np.pi * station.tone * 75e-6)
                self.assertAlmostEqual(amplitude.max(), level, delta=0.02)
                rest = np.linalg.norm(np.delete(amplitude, amplitude.argmax()))
                self.assertGreater(20 * np.log10(amplitude.max() / rest), 30)


if __name__ == "__main__":
    gr_unittest.main()
