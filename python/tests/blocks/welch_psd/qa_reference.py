# SPDX-License-Identifier: GPL-3.0-or-later
"""The float64 reference that welch_psd's tests share, and its own tests."""

from dataclasses import dataclass, replace

import numpy as np
from gnuradio import gpudsp, gr_unittest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from tests import support as qa

ALL_DETECTORS = ("mean", "max", "min", "kurtosis")
WINDOWS = (
    *("hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar"),
    ("kaiser", 8.6),
)


@dataclass
class Welch:
    """The block's arguments, with its documented defaults, and what they should give."""

    nperseg: int = 1024
    noverlap: int | None = None
    nfft: int | None = None
    averages: int = 16
    window: object = "hann"
    scaling: str = "density"
    db: bool = False
    samp_rate: float = 1.0
    detectors: tuple = ("mean",)
    detrend: str | None = None
    shift: bool = True
    nyquist: bool = True
    restart_tag: str = ""
    input: str = "cf32"
    buffer_bytes: int | None = None

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def size(self):
        return self.nfft or self.nperseg

    @property
    def hop(self):
        overlap = self.nperseg // 2 if self.noverlap is None else self.noverlap
        return self.nperseg - overlap

    @property
    def decimation(self):
        return self.hop * self.averages

    @property
    def taps(self):
        if isinstance(self.window, str | tuple):
            return signal.get_window(self.window, self.nperseg)
        return np.array(self.window, np.float64)

    def length(self, outputs):
        """The fewest samples that give this many outputs."""
        return outputs * self.decimation + self.nperseg - self.hop

    def noise(self, length, seed=0):
        """Items and their exact values, with an offset if there is one to remove."""
        offset = 0.2 - 0.1j if self.detrend else 0
        return qa.encode(qa.noise(length, seed) + offset, self.input)

    def arrange(self, bins):
        """From SciPy's order of bins to the block's."""
        if self.input.startswith("c"):
            return np.fft.fftshift(bins, -1) if self.shift else bins
        return bins if self.nyquist else bins[..., :-1]

    def periodograms(self, samples):
        """The scaled power of each complete segment."""
        segments = sliding_window_view(samples, self.nperseg)[:: self.hop]
        is_real = np.isrealobj(samples)
        if self.scaling == "none":
            if self.detrend:
                segments = signal.detrend(segments, type=self.detrend)
            transform = np.fft.rfft if is_real else np.fft.fft
            power = np.abs(transform(segments * self.taps, self.size)) ** 2
        else:
            _, power = signal.welch(
                segments,
                self.samp_rate,
                self.taps,
                nfft=self.size,
                detrend=self.detrend or False,
                return_onesided=is_real,
                scaling=self.scaling,
            )
        return self.arrange(power)

    def detect(self, power):
        """Each detector's linear result, from power[output, segment, bin]."""
        mean, count = power.mean(1), self.averages
        results = {"mean": mean, "max": power.max(1), "min": power.min(1)}
        if "kurtosis" in self.detectors:
            with np.errstate(invalid="ignore"):
                ratio = (power**2).mean(1) / mean**2
            results["kurtosis"] = (count + 1) / (count - 1) * (ratio - 1)
        return results

    def expect(self, *runs):
        """Each detector's linear result for runs of samples that each start afresh."""
        groups = []
        for samples in runs:
            if len(samples) >= self.length(1):
                power = self.periodograms(samples)
                whole = len(power) - len(power) % self.averages
                groups.append(power[:whole].reshape(-1, self.averages, power.shape[1]))
        return self.detect(np.concatenate(groups))


def to_db(power):
    return 10 * np.log10(np.maximum(power, 1e-30, dtype=np.float64))


class WelchTestCase(qa.TestCase):
    def block(self, welch):
        return gpudsp.welch_psd(**{"device": self.device, **vars(welch)})

    def assert_ports(self, welch, ports, expected, rows=slice(None)):
        """Holds the given rows of every port to the documented accuracy."""
        self.assertEqual(len(ports), len(welch.detectors))
        for detector, port in zip(welch.detectors, ports, strict=True):
            with self.subTest(detector=detector):
                self.assert_detector(welch, detector, port.items[rows], expected)

    def assert_detector(self, welch, detector, actual, expected):
        wanted = expected[detector]
        self.assertEqual(actual.shape, wanted.shape)
        if detector == "kurtosis":
            # A bin that detrending empties holds rounding error alone.
            has_power = expected["mean"] > 1e-12 * expected["mean"].max()
            self.assertLessEqual(np.abs(actual - wanted)[has_power].max(), 1e-3)
        elif welch.db:
            self.assert_close_db(actual, to_db(wanted))
        elif detector == "min" and welch.averages > 64:
            # The least of many segments is a deep null, whose rounding error follows
            # the segment's level and not its own. The rule for dB is the one that fits.
            self.assert_close_db(to_db(actual), to_db(wanted))
        else:
            self.assert_close(actual, wanted, qa.single_precision_tolerance(welch.size))

    def check(self, welch, outputs=3, seed=0):
        """Runs noise that ends one sample short of a further output, and checks it."""
        items, exact = welch.noise(welch.length(outputs + 1) - 1, seed)
        block = self.block(welch)
        self.assert_ports(welch, qa.run(block, items, seed=seed), welch.expect(exact))
        return block


class Reference(qa.TestCase):
    def test_mean_is_scipys_welch_of_each_outputs_samples(self):
        for input_type in ("cf32", "rf32"):
            welch = Welch(50, 20, 64, 7, samp_rate=8e3, input=input_type, shift=False)
            _, exact = welch.noise(3 * 210 + 20)
            rows = np.array([exact[first : first + 230] for first in (0, 210, 420)])
            _, wanted = signal.welch(
                rows, 8e3, "hann", 50, 20, 64, False, input_type == "rf32"
            )
            self.assert_close(welch.expect(exact)["mean"], wanted, 1e-14)

    def test_kurtosis_is_one_for_noise_and_zero_for_a_tone(self):
        welch = Welch(16, 0, averages=20000, detectors=("kurtosis",))
        length = welch.length(1)
        noise, tone = welch.expect(qa.noise(length), np.exp(1j * np.arange(length)))[
            "kurtosis"
        ]
        np.testing.assert_allclose(noise, 1, atol=0.06)
        np.testing.assert_allclose(tone, 0, atol=1e-9)

    def test_integers_stand_for_the_documented_values(self):
        for input_type, codes, value in (
            ("ci16", [-32768, 32767], -1 + 32767j / 32768),
            ("ci8", [-128, 127], -1 + 127j / 128),
            ("cu8", [0, 255], (-127.5 + 127.5j) / 128),
            ("ri8", [-128], -1),
        ):
            items, exact = qa.encode(np.array([-2 + 2j]), input_type)
            self.assertEqual((items.tolist(), exact.tolist()), ([codes], [value]))


if __name__ == "__main__":
    gr_unittest.main()
