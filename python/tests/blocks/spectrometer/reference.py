# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrometer's formula in float64, and what its tests share."""

import dataclasses
import itertools

import numpy as np
from gnuradio import gpudsp
from scipy.signal import get_window

from tests import support as qa


@dataclasses.dataclass(frozen=True)
class Spectrometer:
    """A block's arguments, with its defaults."""

    nfft: int
    taps: int = 4
    averages: int = 256
    inputs: int = 1
    products: str = "power"
    window: object = "hann"
    samp_rate: float = 1.0
    shift: bool = True
    nyquist: bool = True
    restart_tag: str = ""
    input: str = "cf32"
    buffer_bytes: int | None = None

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def length(self, outputs):
        """The fewest samples that give so many."""
        return (outputs * self.averages + self.taps - 1) * self.nfft

    def noise(self, length):
        """Each input's items, and the samples that they stand for."""
        return self.encode([qa.noise(length, seed) for seed in range(self.inputs)])

    def encode(self, streams):
        items, exact = zip(*(qa.encode(x, self.input) for x in streams), strict=True)
        return list(items), np.array(exact)

    def filter(self):
        if not isinstance(self.window, str | tuple):
            return np.asarray(self.window, float)
        n = np.arange(self.taps * self.nfft)
        taper = get_window(self.window, len(n), fftbins=False)
        return taper * np.sinc((n + 0.5) / self.nfft - self.taps / 2)

    def spectra(self, exact):
        """X as (input, frame, bin). Its bin k is bin k * taps of a frame's transform."""
        h = self.filter()
        frames = np.lib.stride_tricks.sliding_window_view(exact, len(h), axis=1)
        return np.fft.fft(frames[:, :: self.nfft] * h)[..., :: self.taps]

    def terms(self, spectra):
        if self.products == "power":
            return abs(spectra) ** 2
        if self.products == "cross":
            pairs = itertools.combinations_with_replacement(spectra, 2)
            return np.array([x.conj() * y for x, y in pairs])
        (xx, yy), xy = abs(spectra) ** 2, spectra[0].conj() * spectra[1]
        return np.array([xx + yy, xx - yy, 2 * xy.real, 2 * xy.imag])

    def expect(self, exact):
        """The outputs as (port, output, bin)."""
        terms = self.terms(self.spectra(exact))
        terms = terms[:, : terms.shape[1] // self.averages * self.averages]
        means = terms.reshape(len(terms), -1, self.averages, self.nfft).mean(axis=2)
        means /= self.samp_rate * np.sum(self.filter() ** 2)
        if self.input.startswith("c"):
            return np.fft.fftshift(means, -1) if self.shift else means
        means[..., 1 : (self.nfft + 1) // 2] *= 2
        return means[..., : self.nfft // 2 + self.nyquist]


class SpectrometerTestCase(qa.TestCase):
    def block(self, spec):
        return gpudsp.spectrometer(**vars(spec), device=self.device)

    def ports(self, spec, items, tags=None):
        """Runs a flowgraph whose inputs are cut at random places."""
        dtype = np.complex64 if spec.products == "cross" else np.float32
        with qa.Rig(self.block(spec), dtype=dtype) as rig:
            rig.push_each(items, tags, qa.random_cuts(len(items[0]), spec.nfft))
        return rig.ports

    def outputs(self, spec, items, tags=None):
        return np.array([port.items for port in self.ports(spec, items, tags)])

    def assert_outputs(self, spec, actual, expected):
        self.assertEqual(actual.shape, expected.shape)
        for port, wanted in zip(actual, expected, strict=True):
            self.assert_close(port, wanted, qa.single_precision_tolerance(spec.nfft))

    def check(self, spec, outputs=2):
        """On noise that ends one sample short of a further output."""
        with self.subTest(spec):
            items, exact = spec.noise(spec.length(outputs + 1) - 1)
            self.assert_outputs(spec, self.outputs(spec, items), spec.expect(exact))
