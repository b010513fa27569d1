# SPDX-License-Identifier: GPL-3.0-or-later
"""The float64 reference that the channelizer's tests share."""

from dataclasses import dataclass, replace

import numpy as np
from gnuradio import gpudsp
from numpy.lib.stride_tricks import sliding_window_view

from tests import support as qa


def random_taps(length, is_complex=False, seed=1):
    """Taps with no symmetry and no small ends, so that each one's place matters."""
    taps = qa.noise(length, seed)
    return taps if is_complex else taps.real.copy()


@dataclass
class Bank:
    """The block's arguments, with its documented defaults, and what they should give."""

    channels: int
    decimation: int | None = None
    taps: object = None
    channel_map: list | None = None
    output: str = "vector"
    batch: int = 1
    input: str = "cf32"
    buffer_bytes: int | None = None

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def step(self):
        return self.decimation or self.channels

    @property
    def filter(self):
        default = self.taps is None
        return np.array(gpudsp.channelizer_taps(self.channels) if default else self.taps)

    @property
    def dtype(self):
        return np.complex128 if self.input.endswith("64") else np.complex64

    @property
    def tolerance(self):
        single = qa.single_precision_tolerance(self.channels)
        return single if self.dtype is np.complex64 else 1e-12

    def noise(self, length):
        """Items and their exact values, each indexed [input, sample]."""
        inputs = [qa.encode(qa.noise(length, n), self.input) for n in range(self.batch)]
        return tuple(np.stack(part) for part in zip(*inputs, strict=True))

    def expect(self, exact):
        """The outputs [input, m, entry of the map] for exact[input, sample]."""
        return np.stack([self._channelize(samples) for samples in exact])

    def _channelize(self, x):
        """y_k[m] = exp(-j2πk(D+1)/M) · Σ_n h[mD + D - 1 - n] · x[n] · exp(-j2πkn/M)"""
        size, step, h = self.channels, self.step, self.filter
        h = np.pad(h, (0, -len(h) % size))
        spans = sliding_window_view(np.pad(x, (len(h), 0)), len(h))[step::step]
        # Samples that lie M apart share an exponential, so the sum over n is a DFT.
        folded = (spans * h[::-1]).reshape(len(spans), len(h) // size, size).sum(1)
        first_n = step * np.arange(1, len(spans) + 1) - len(h)
        turns = np.outer(first_n + step + 1, np.arange(size)) % size / size
        y = np.fft.fft(folded) * np.exp(-2j * np.pi * turns)
        return y if self.channel_map is None else y[:, list(self.channel_map)]


def outputs(bank, ports):
    """What the ports received, indexed as Bank.expect's result."""
    each = len(ports) // bank.batch
    runs = (ports[first : first + each] for first in range(0, len(ports), each))
    return np.stack([np.hstack([port.items for port in run]) for run in runs])


class ChannelizerTestCase(qa.TestCase):
    def block(self, bank):
        return gpudsp.channelizer(**vars(bank), device=self.device)

    def rig(self, bank, **options):
        return qa.Rig(self.block(bank), dtype=bank.dtype, **options)

    def stream(self, bank, items, tags=None, seed=0):
        """Runs items[input, sample] through a block in random pieces; returns the rig."""
        with self.rig(bank) as rig:
            rig.push_each(items, tags, qa.random_cuts(items.shape[1], seed))
        return rig

    def assert_ports(self, bank, ports, expected):
        each = expected.shape[2] if bank.output == "streams" else 1
        self.assertEqual(len(ports), bank.batch * each)
        self.assert_close(outputs(bank, ports), expected, bank.tolerance)

    def check(self, bank, count=100, seed=0):
        """Holds `count` outputs of noise to the formula. One more is a sample short."""
        items, exact = bank.noise((count + 1) * bank.step - 1)
        rig = self.stream(bank, items, seed=seed)
        self.assert_ports(bank, rig.ports, bank.expect(exact))
        return rig
