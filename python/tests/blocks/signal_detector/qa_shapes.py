# SPDX-License-Identifier: GPL-3.0-or-later
"""What is one signal and what is two, on spectra with boxes drawn into them."""

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.signal_detector.scenes import detect, drawn


@qa.on_every_device
class Boxes(qa.TestCase):
    def find(self, spectra):
        found = detect(spectra, device=self.device)
        return sorted((s.start, s.start + s.length, s.low, s.high) for s in found)

    def assert_found(self, *boxes, tolerance=1, scale=1, **options):
        found = self.find(np.float32(drawn(*boxes, **options) * scale))
        self.assertEqual(len(found), len(boxes), found)
        np.testing.assert_allclose(found, sorted(b[:4] for b in boxes), 0, tolerance)

    def test_bursts_cross_carriers(self):
        carriers = [(0, 1500, 110, 112, 2), (0, 1500, 130, 142, 1000)]
        for rows in (1, 20, 127, 128, 400):
            with self.subTest(rows=rows):
                bursts = [(at, at + rows, 100, 180, 30) for at in (420, 890)]
                self.assert_found(*carriers, *bursts)

    def test_a_burst_on_top_of_a_weak_carrier(self):
        self.assert_found((0, 1500, 50, 52, 1), (700, 720, 50, 52, 500))

    def test_carriers_that_start_and_stop(self):
        self.assert_found((100, 700, 50, 53, 9), (720, 1400, 50, 53, 9))

    def test_a_faint_carrier_that_is_lost_for_a_while(self):
        spectra = drawn((0, 512, 50, 51, 0.4), (768, 1500, 50, 51, 0.4))
        self.assertEqual(self.find(spectra), [(0, 1500, 50, 51)])

    def test_a_drifting_carrier(self):
        for rows in (5, 20, 50, 100):
            with self.subTest(rows=rows):
                steps = [
                    (at, at + rows, 9 + at // rows, 13 + at // rows, 9)
                    for at in range(0, 1500, rows)
                ]
                self.assertEqual(
                    [box[:2] for box in self.find(drawn(*steps))], [(0, 1500)]
                )

    def test_four_bins_or_three_spectra_apart(self):
        for level in (10, 1000):
            for width in (1, 8, 60):
                with self.subTest(level=level, width=width):
                    self.assert_found(
                        *(
                            (start, start + 20, low, low + width, level)
                            for start in (50, 73, 96)
                            for low in (100, 104 + width)
                        )
                    )

    def test_a_train_of_pulses(self):
        self.assert_found(*[(at, at + 4, 20, 30, 9) for at in range(0, 1500, 8)])

    def test_side_lobes_belong_to_their_burst(self):
        lobes = [(50, 80, low, low + 2, 2) for low in (170, 185, 255, 270)]
        spectra = drawn((50, 80, 200, 240, 900), *lobes)
        self.assertEqual(self.find(spectra), [(50, 80, 200, 240)])

    def test_a_tenth_of_the_band_is_enough_for_the_floor(self):
        for low in (0, 25, 52):
            with self.subTest(low=low):
                self.assert_found((0, 1500, low, low + 460, 10), tolerance=3)

    def test_a_burst_across_the_whole_band(self):
        self.assert_found((300, 310, 0, 512, 10), tolerance=3)

    def test_any_scale_and_a_sloping_floor(self):
        slope = np.logspace(0, 2, 512)
        for scale in (1e-25, 1e20, slope, slope[::-1]):
            self.assert_found((0, 1500, 30, 33, 3), (70, 90, 450, 470, 3), scale=scale)

    def test_a_filter_s_steep_edges_are_no_signal(self):
        box = (700, 740, 200, 240, 10)
        spectra = drawn(box)
        turn = np.exp(2j * np.pi * np.fft.fftshift(np.fft.fftfreq(spectra.shape[1])))
        for pole in np.linspace(0.8, 0.94, 15):
            with self.subTest(pole=pole):
                gain = np.abs((1 + turn) / (1 + pole * turn)) ** 2
                found = self.find(np.float32(spectra * gain))
                self.assertEqual(len(found), 1, found)
                np.testing.assert_allclose(found[0], box[:4], 0, 1)

    def test_a_step_of_the_gain_is_no_signal(self):
        for gain in (0.3, 3):
            spectra = drawn((0, 1500, 30, 33, 9))
            spectra[700:] *= gain
            self.assertEqual(self.find(spectra), [(0, 1500, 30, 33)])

    def test_lost_samples_are_no_signal_and_hide_none(self):
        for value in (0, np.nan, np.inf):
            spectra = drawn((520, 530, 30, 40, 9))
            spectra[200:500] = spectra[:, 100] = value
            self.assertEqual(self.find(spectra), [(520, 530, 30, 40)])

    def test_power_snr_and_occupancy(self):
        detector = gpudsp.signal_detector(512, 1, 1e6, 100, 1000, device=self.device)
        detector.process(drawn((100, 200, 50, 70, 20)) * np.float32(1e-9))
        (signal,) = detector.take_signals()
        self.assertEqual((signal.low, signal.high), (1_004_950, 1_006_950))
        self.assertAlmostEqual(signal.power / (20e-9 * 2000), 1, delta=0.02)
        self.assertAlmostEqual(signal.snr_db, 13.01, delta=0.15)
        first, second = detector.take_occupancy()
        self.assertEqual(
            [(u.start, u.length) for u in (first, second)], [(0, 1000), (1000, 500)]
        )
        np.testing.assert_allclose(first.occupancy[50:70], 0.1, 0, 0.01)
        np.testing.assert_allclose(first.excess[50:70], 2e-9, 0.02)
        self.assertLess(second.occupancy.mean(), 1e-3)


if __name__ == "__main__":
    gr_unittest.main()
