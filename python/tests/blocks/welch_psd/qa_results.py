# SPDX-License-Identifier: GPL-3.0-or-later
"""What welch_psd's numbers mean: windows, scaling, dB, detectors and frequencies."""

import itertools

import numpy as np
from gnuradio import fft, gpudsp, gr_unittest
from scipy import signal

from tests import support as qa
from tests.blocks.welch_psd.qa_reference import (
    ALL_DETECTORS,
    WINDOWS,
    Welch,
    WelchTestCase,
)

# On a GPU, a built-in kernel, a compiled one, a chirp, two kernels and cuFFT.
EACH_PATH = (256, 250, 251, 32768, 12)


def tone(cycles_per_sample, length):
    return np.exp(2j * np.pi * cycles_per_sample * np.arange(length))


@qa.on_every_device
class Results(WelchTestCase):
    def spectra(self, welch, samples):
        items, _ = qa.encode(samples, welch.input)
        return [port.items for port in qa.run(self.block(welch), items)]

    def test_defaults_give_scipys_welch(self):
        items, exact = qa.encode(qa.noise(17 * 512))
        (port,) = qa.run(gpudsp.welch_psd(device=self.device), items)
        _, wanted = signal.welch(
            exact, nperseg=1024, detrend=False, return_onesided=False
        )
        self.assert_close(port.items, np.fft.fftshift(wanted)[None], 2e-6)

    def test_named_windows(self):
        for window in WINDOWS:
            with self.subTest(window=window):
                self.check(Welch(128, averages=4, window=window))

    def test_window_of_floats(self):
        ramp = np.linspace(-0.5, 2, 128)
        for window in (fft.window.hann(128), ramp, ramp.astype(np.float32)):
            with self.subTest(type=type(window)):
                self.check(Welch(128, averages=4, window=window))

    def test_scalings_in_linear_power_and_db(self):
        welch = Welch(averages=4, samp_rate=2.4e6, detectors=ALL_DETECTORS)
        for scaling, input_type, (size, db) in itertools.product(
            ("density", "spectrum", "none"),
            ("cf32", "rf32"),
            ((256, False), (256, True), (250, True)),
        ):
            case = welch.but(nperseg=size, scaling=scaling, db=db, input=input_type)
            with self.subTest(welch=case):
                self.check(case)

    def test_ports_follow_the_order_of_detectors(self):
        for detectors in (("kurtosis", "min", "mean", "max"), ("max",), ("kurtosis",)):
            with self.subTest(detectors=detectors):
                self.check(Welch(64, averages=2, detectors=detectors))

    def test_unit_tone_reads_0_db_with_any_window(self):
        for window in (*WINDOWS, fft.window.bartlett(256)):
            with self.subTest(window=window):
                welch = Welch(256, window=window, scaling="spectrum", db=True)
                (mean,) = self.spectra(welch, tone(-37 / 256, welch.length(1)))
                self.assertAlmostEqual(mean[0, 128 - 37], 0, delta=0.01)

    def test_white_noise_reads_its_density(self):
        rate, component_variance = 2.4e6, 0.4**2
        # Complex noise has twice the power of real noise, over twice the bandwidth.
        density = 10 * np.log10(2 * component_variance / rate)
        for input_type in ("cf32", "rf32"):
            with self.subTest(input=input_type):
                welch = Welch(256, None, None, 4000, db=True, samp_rate=rate)
                welch = welch.but(input=input_type)
                (mean,) = self.spectra(welch, qa.noise(welch.length(1)))
                self.assertAlmostEqual(mean[0, 1:-1].mean(), density, delta=0.04)

    def test_a_million_averages_lose_no_accuracy(self):
        # The stream repeats, so its statistics are those of one period's segments.
        period, repeats = 1000, 1000
        for size in (64, 48):
            with self.subTest(size=size):
                welch = Welch(size, size - 3, None, period * repeats, input="ci8")
                welch = welch.but(detectors=ALL_DETECTORS)
                items, exact = welch.noise(period * welch.hop)
                stream = np.resize(items, (welch.length(1), 2))
                once = np.resize(exact, welch.but(averages=period).length(1))
                expected = welch.detect(welch.periodograms(once)[None])
                self.assert_ports(welch, qa.run(self.block(welch), stream), expected)

    def test_tone_120_db_below_another_is_seen(self):
        for size in (4096, 1000):
            with self.subTest(size=size):
                welch = Welch(size, window=("kaiser", 16), scaling="spectrum", db=True)
                length = welch.length(1)
                samples = tone(100.37 / size, length) + 1e-6 * tone(300 / size, length)
                (mean,) = self.spectra(welch.but(shift=False), samples)
                self.assertAlmostEqual(mean[0, 300], -120, delta=0.5)
                self.assertLess(mean[0, np.r_[200:290, 311:400]].max(), -135)

    def test_silence_reads_minus_300_db_and_has_no_kurtosis(self):
        for size in EACH_PATH:
            with self.subTest(size=size):
                welch = Welch(size, db=True, detectors=ALL_DETECTORS)
                *levels, kurtosis = self.spectra(welch, np.zeros(welch.length(2)))
                np.testing.assert_array_equal(levels, np.full((3, 2, size), -300))
                np.testing.assert_array_equal(kurtosis, np.full((2, size), np.nan))

    def test_db_never_falls_below_minus_300(self):
        welch = Welch(256, db=True)
        (mean,) = self.spectra(welch, 1e-17 * qa.noise(welch.length(1)))
        np.testing.assert_array_equal(mean, np.full((1, 256), -300))

    def test_kurtosis_at_any_signal_level(self):
        for size, level in itertools.product(EACH_PATH, (1e-30, 1e30)):
            with self.subTest(size=size, level=level):
                welch = Welch(size, detectors=("kurtosis",), samp_rate=1e9)
                items, exact = qa.encode(level * qa.noise(welch.length(2)))
                ports = qa.run(self.block(welch), items)
                self.assert_ports(welch, ports, welch.expect(exact))

    def test_a_nan_or_inf_spoils_only_its_own_outputs(self):
        for (nperseg, nfft), input_type, (bad, db) in itertools.product(
            ((64, 64), (50, 64), (50, 60)),
            ("cf32", "rf32"),
            ((np.nan, True), (np.inf, False)),
        ):
            welch = Welch(nperseg, nfft=nfft, averages=3, db=db, input=input_type)
            with self.subTest(welch=welch, bad=bad):
                self.check_spoiling(welch.but(detectors=ALL_DETECTORS), bad)

    def check_spoiling(self, welch, bad):
        items, exact = welch.noise(welch.length(10))
        # The sample after output 1's last, and the one before output 7's first.
        items[[welch.length(2), 7 * welch.decimation - 1], 0] = bad
        spoiled, clean = [2, 6], [0, 1, 3, 4, 5, 7, 8, 9]
        ports = qa.run(self.block(welch), items)
        expected = {name: rows[clean] for name, rows in welch.expect(exact).items()}
        self.assert_ports(welch, ports, expected, clean)
        self.assertFalse(np.isfinite(ports[0].items[spoiled]).any())
        if np.isnan(bad):
            self.assertTrue(np.isnan([port.items[spoiled] for port in ports]).all())

    def test_frequencies_label_the_bins(self):
        for nfft, (input_type, shift, nyquist) in itertools.product(
            (128, 125),
            (
                ("cf32", True, False),
                ("cf32", False, True),
                ("rf32", True, True),
                ("rf32", False, False),
            ),
        ):
            welch = Welch(100, nfft=nfft, averages=2, samp_rate=48e3, input=input_type)
            welch = welch.but(shift=shift, nyquist=nyquist)
            with self.subTest(welch=welch):
                axis = np.fft.fftfreq if input_type == "cf32" else np.fft.rfftfreq
                wanted = welch.arrange(axis(nfft, 1 / 48e3))
                frequencies = np.array(self.check(welch).frequencies())
                self.assert_close(frequencies, wanted, 1e-12)

    def test_rbw_is_the_windows_noise_bandwidth(self):
        block = self.block(Welch(200, nfft=256, samp_rate=1e6))
        self.assertAlmostEqual(block.rbw() / (1e6 / 200), 1.5, delta=1e-6)
        for window in WINDOWS:
            with self.subTest(window=window):
                block.set_window(window)
                taps = signal.get_window(window, 200)
                wanted = 1e6 * np.sum(taps**2) / np.sum(taps) ** 2
                self.assertAlmostEqual(block.rbw() / wanted, 1, delta=1e-6)


if __name__ == "__main__":
    gr_unittest.main()
