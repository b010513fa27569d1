# SPDX-License-Identifier: GPL-3.0-or-later
"""The tuner's definition for tones, and its filter as a Kaiser-windowed sinc."""

from fractions import Fraction

import numpy as np
from scipy.special import i0

from tests import support as qa

BETA = 9.3


def tone(hertz, rate, count, first=0):
    return np.exp(2j * np.pi * (hertz / rate * np.arange(first, first + count) % 1))


def output_count(samples, rate, out_rate):
    return samples * Fraction(out_rate) // Fraction(rate)


def filtered(samples, rate, offset, out_rate, bandwidth=None, transition=None):
    """Every output, by a sum over the samples in float64."""
    bandwidth = bandwidth or min(0.7 * out_rate, 0.8 * rate)
    transition = transition or bandwidth / 5
    reach, width = BETA / (np.pi * transition), bandwidth + transition
    mixed = samples * tone(-offset, rate, len(samples))
    instants = np.arange(output_count(len(samples), rate, out_rate)) / out_rate
    steps = np.arange(-int(reach * rate) - 1, int(reach * rate) + 2)
    places = np.rint(instants * rate).astype(int)[:, None] + steps
    time = places / rate - instants[:, None]
    window = i0(BETA * np.sqrt((1 - (time / reach) ** 2).clip(0))) / i0(BETA)
    taps = width / rate * np.sinc(width * time) * window * (abs(time) < reach)
    is_held = (places >= 0) & (places < len(samples))
    return (mixed[places.clip(0, len(samples) - 1)] * is_held * taps).sum(axis=1)


def run(block, samples, tags=(), seed=0, **options):
    """The ports, for complex samples in random pieces."""
    items, _ = qa.encode(samples)
    return qa.run(block, items, tags, seed, dtype=np.complex64, **options)
