# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrometer against its formula, and against SciPy."""

import itertools

import numpy as np
from gnuradio import gpudsp, gr_unittest
from scipy.signal import csd, get_window

from tests import support as qa
from tests.blocks.spectrometer.reference import Spectrometer, SpectrometerTestCase

SMALL = Spectrometer(64, averages=5)
KINDS = ((1, "power"), (3, "power"), (2, "stokes"), (3, "cross"))


@qa.on_every_device
class Formula(SpectrometerTestCase):
    def test_defaults(self):
        spec = Spectrometer(256)
        (items,), exact = spec.noise(spec.length(2))
        (port,) = qa.run(gpudsp.spectrometer(256, device=self.device), items)
        self.assert_close(port.items, spec.expect(exact)[0], 2e-6)

    def test_every_input_type(self):
        for kind in qa.COMPONENT_TYPES:
            self.check(SMALL.but(input=kind, inputs=2, products="stokes"))
            self.check(SMALL.but(input=kind, nfft=15))

    def test_every_count_of_inputs(self):
        for inputs, products in itertools.product(range(1, 9), ("power", "cross")):
            self.check(SMALL.but(inputs=inputs, products=products))

    def test_taps(self):
        for taps in (1, 2, 3, 5, 8, 13, 32):
            self.check(SMALL.but(taps=taps))

    def test_windows(self):
        names = ("hamming", "blackman", "blackmanharris", "flattop", "boxcar")
        lopsided = np.linspace(0.25, 1, 4 * 64, dtype=np.float32).tolist()
        for window in (*names, ("kaiser", 9), lopsided):
            self.check(SMALL.but(window=window, samp_rate=2.4e6))

    def test_awkward_sizes(self):
        sizes = (1, 2, 7, 17, 250, 1021, 1200, 4096, 6000, 16384, 40_000)
        for nfft, (inputs, products) in zip(sizes, itertools.cycle(KINDS)):
            for kind in ("cf32", "ri8"):
                self.check(Spectrometer(nfft, 3, 7, inputs, products, input=kind))

    def test_short_and_long_averages_on_small_rings(self):
        for averages, outputs in ((1, 301), (2, 77), (3, 50), (129, 3), (1001, 2)):
            spec = SMALL.but(averages=averages, inputs=2, products="stokes")
            self.check(spec.but(buffer_bytes=0), outputs)

    def test_order_of_bins(self):
        for nfft, kind, flag in itertools.product(
            (8, 9), ("cf32", "rf32"), (False, True)
        ):
            spec = Spectrometer(nfft, 2, 3, 2, "cross", input=kind, samp_rate=1e3)
            spec = spec.but(shift=flag, nyquist=not flag)
            self.check(spec)
            wanted = np.fft.fftfreq(nfft, 1e-3)
            if kind == "rf32":
                wanted = np.fft.rfftfreq(nfft, 1e-3)[: nfft // 2 + spec.nyquist]
            elif spec.shift:
                wanted = np.fft.fftshift(wanted)
            np.testing.assert_allclose(self.block(spec).frequencies(), wanted)

    def test_one_tap_is_scipys_cross_spectral_density(self):
        window = get_window("hamming", 128).astype(np.float32)
        for kind in ("cf32", "rf32"):
            spec = Spectrometer(128, 1, 20, 2, "cross", window.tolist(), 48e3, False)
            spec = spec.but(input=kind)
            items, exact = spec.noise(spec.length(1))
            options = {"noverlap": 0, "detrend": False, "return_onesided": kind == "rf32"}
            wanted = [
                [csd(x, y, 48e3, window.astype(float), **options)[1]]
                for x, y in itertools.combinations_with_replacement(exact, 2)
            ]
            self.assert_outputs(spec, self.outputs(spec, items), np.array(wanted))

    def test_a_million_averages(self):
        # The noise repeats, so one period's mean is that of the whole.
        period = Spectrometer(16, averages=1000, inputs=2, products="stokes", input="ci8")
        items, exact = period.noise(16_000)
        spec = period.but(averages=1_000_000)
        streams = [np.tile(x, (1001, 1))[: spec.length(1)] for x in items]
        wanted = period.expect(np.tile(exact, 2)[:, : period.length(1)])
        self.assert_outputs(spec, np.array(self.block(spec).process(*streams)), wanted)

    def test_a_weak_input_is_untouched_by_a_strong_one(self):
        spec = SMALL.but(inputs=2, products="cross", input="rf32")
        length = spec.length(2)
        items, exact = spec.encode([1e6 * qa.noise(length, 1), 1e-6 * qa.noise(length)])
        self.assert_outputs(spec, self.outputs(spec, items), spec.expect(exact))

    def test_a_nan_spoils_only_its_own_products_and_averages(self):
        for kind in ("cf32", "rf32"):
            spec = SMALL.but(inputs=2, products="cross", input=kind)
            items, exact = spec.noise(spec.length(4))
            items[1][11 * 64 + 5] = np.nan  # in the frames from 8 to 11
            actual, wanted = self.outputs(spec, items), spec.expect(exact)
            self.assertTrue(np.isnan(actual[1:, 1:3]).all())
            actual[1:, 1:3] = wanted[1:, 1:3]
            self.assert_outputs(spec, actual, wanted)


if __name__ == "__main__":
    gr_unittest.main()
