# SPDX-License-Identifier: GPL-3.0-or-later
"""The synthetic band holds what its constants say, as SciPy measures it."""

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources import synthetic
from gnuradio.gpudsp.sources.synthetic import FRAME, RATE
from scipy import signal


def band_level(samples, low, high):
    """The power in dBFS between two offsets."""
    hertz, power = signal.periodogram(samples, RATE, "hann", return_onesided=False)
    return 10 * np.log10(
        power[(low <= hertz) & (hertz < high)].sum() * RATE / len(samples)
    )


class Band(gr_unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.frames = synthetic.band(10 * FRAME).reshape(10, FRAME)

    def test_samples_depend_only_on_index_and_seed(self):
        whole = self.frames.ravel()
        self.assertEqual(whole.dtype, np.complex64)
        np.testing.assert_array_equal(
            synthetic.band(50_001, 47_999), whole[47_999:98_000]
        )
        self.assertFalse(np.any(synthetic.band(100, seed=1) == whole[:100]))

        reader = synthetic.SyntheticReader(seconds=0.05)
        out, pieces = np.empty((7001, 8), np.uint8), []
        while (count := reader.read_into(out)) is not None:
            pieces.append(out[:count].tobytes())
        self.assertEqual(b"".join(pieces), whole[:120_000].tobytes())

    def test_noise_and_carriers(self):
        whole = self.frames.ravel()
        density = band_level(whole, -1200e3, -1100e3) - 50
        self.assertAlmostEqual(density, synthetic.NOISE_DENSITY, delta=0.2)
        for offset, level in synthetic.CARRIERS:
            self.assertAlmostEqual(
                band_level(whole, offset - 20, offset + 20), level, delta=0.5
            )

    def test_each_station_demodulates_to_its_tone(self):
        samples = self.frames[:3].ravel()
        time = np.arange(len(samples)) / RATE
        for channel, tone, level in synthetic.STATIONS:
            mixed = samples * np.exp(-2j * np.pi * channel * 48e3 * time)
            baseband = signal.resample_poly(mixed, 1, 50)[480:-479]
            hertz = np.angle(baseband[1:] * baseband[:-1].conj()) * 48e3 / (2 * np.pi)
            audio = 2 * np.abs(np.fft.rfft(hertz)) / len(hertz)
            self.assertEqual(audio.argmax() * 48e3 / len(hertz), tone)
            self.assertAlmostEqual(audio.max(), synthetic.FM_DEVIATION, delta=100)
            self.assertAlmostEqual(
                20 * np.log10(np.abs(baseband).mean()), level, delta=0.2
            )

    def test_callers_take_turns_once_the_recording_is_over(self):
        self.assertGreaterEqual(
            synthetic.CALLERS[0].first_frame * FRAME, synthetic.SECONDS * RATE
        )
        for offset, _, _, level, first in synthetic.CALLERS[::3]:
            for frames, is_on in (
                (-1, False),
                (1, True),
                (58, True),
                (60, False),
                (401, True),
            ):
                samples = synthetic.band(FRAME, (first + frames) * FRAME)
                found = band_level(samples, offset - 6e3, offset + 6e3)
                self.assertAlmostEqual(found, level if is_on else -79.2, delta=1.5)

    def test_hopper_is_on_one_frequency_at_a_time(self):
        used = set()
        for frame in self.frames:
            levels = [band_level(frame, hop - 1e3, hop + 1e3) for hop in synthetic.HOPS]
            self.assertAlmostEqual(max(levels), synthetic.HOP_LEVEL, delta=0.3)
            self.assertLess(sorted(levels)[-2], synthetic.HOP_LEVEL - 30)
            used.add(np.argmax(levels))
        self.assertGreater(len(used), 3)

    def test_chirp_rises(self):
        edges = np.linspace(*synthetic.CHIRP_EDGES, synthetic.CHIRP_FRAMES + 1)
        for index, frame in enumerate(self.frames):
            level = band_level(frame, edges[index], edges[index + 1])
            self.assertAlmostEqual(level, synthetic.CHIRP_LEVEL, delta=0.3)

    def test_one_burst_lies_in_the_gap_of_the_wide_signal(self):
        for frame in self.frames[: synthetic.WIDE_FRAMES]:
            level = band_level(frame, *synthetic.WIDE_EDGES)
            self.assertAlmostEqual(level, synthetic.WIDE_LEVEL, delta=0.3)
        gap = self.frames[synthetic.WIDE_FRAMES :].ravel()
        hertz, _, power = signal.spectrogram(
            gap, RATE, "hann", 480, 0, return_onesided=False, scaling="spectrum"
        )
        levels = 10 * np.log10(power[np.isin(hertz.round(), synthetic.BURST_OFFSETS)])
        self.assertAlmostEqual(levels.max(), synthetic.BURST_LEVEL, delta=1)
        seconds_on = np.count_nonzero(levels > synthetic.BURST_LEVEL - 6) * 480 / RATE
        self.assertAlmostEqual(seconds_on, 4.5e-3, delta=0.3e-3)


if __name__ == "__main__":
    gr_unittest.main()
