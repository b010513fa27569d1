# SPDX-License-Identifier: GPL-3.0-or-later
"""Labelled scenes of deep integrations, in which the receiver is far above the noise.

Strengths are in deviations of one pixel's noise, as in scenes.py.
"""

import numpy as np
from scipy import signal

from tests.blocks.rfi_flagger import scenes as kinds

AVERAGES = (10**3, 10**4, 10**5, 10**6)


def hydrogen(channels, centre, width):
    """A line of height 1. `width` is in channels, at half that height."""
    return 0.5 ** ((2 * (np.arange(channels) - centre) / width) ** 2)


def dongle(rng, shape):
    """The skirts and ripple of a short decimating filter, and a line of two clouds."""
    taps = signal.firwin(32, rng.uniform(0.2, 0.23), window=("kaiser", 2.5))
    response = np.abs(np.fft.fft(taps, 4 * shape[1])) ** 2
    folded = np.fft.fftshift(response.reshape(4, -1).sum(0))
    centre, width = rng.uniform(0.4, 0.6) * shape[1], shape[1] / 25
    line = 0.3 * hydrogen(shape[1], centre, width)
    line += 0.1 * hydrogen(shape[1], centre + 2 * width, max(width / 3, 6))
    return np.broadcast_to(folded * (1 + line), shape)


def slope(rng, shape):
    """0.05 dB a channel, up and down."""
    rising = np.abs(np.arange(shape[1]) - rng.uniform(0.3, 0.7) * shape[1])
    return np.broadcast_to(10 ** (0.005 * rising), shape)


def drifting(rng, shape):
    """A bandpass whose tilt swings by 5%, under a standing wave that creeps along it."""
    band, span = np.linspace(-1, 1, shape[1]), np.linspace(0, 1, shape[0])[:, None]
    tilt = 0.025 * np.sin(2 * np.pi * (span + rng.random())) * band
    wave = 0.003 * np.sin(2 * np.pi * (1.5 * band + 0.2 * span + rng.random()))
    jitter = 1 + 0.001 * rng.standard_normal(span.shape)
    return kinds.receiver_gain(rng, shape) * (1 + tilt + wave) * jitter


def lose_packets(rng, power, n_avg):
    """Lowers single pixels, sub-bands and whole spectra by 3 deviations to 99%."""
    rows, channels = power.shape
    kept = np.ones(power.shape)
    sizes = [(1, 1)] * (power.size // 5000) + [(1, channels), (3, channels)] * 2
    sizes += [(12, channels)]
    for _ in range(max(4, power.size // 30000)):
        sizes.append((rng.integers(1, 65), rng.integers(1, max(channels // 8, 2))))
    for duration, width in sizes:
        row, first = rng.integers(rows - duration + 1), rng.integers(channels - width + 1)
        loss = np.exp(rng.uniform(np.log(3 / n_avg**0.5), np.log(0.99)))
        kept[row : row + duration, first : first + width] = 1 - loss
    power *= kept
    return kept < 1


def rounded(rng, power, n_avg):
    """Whole numbers, with noise of 0.3 to 0.6 steps where the band is highest."""
    return np.rint(power * rng.uniform(0.3, 0.6) * n_avg**0.5 / power.mean(0).max())


def two_bits(_rng, power, n_avg):
    """The levels 1 to 4, as a pulsar back end sets them."""
    return 1.0 + np.digitize((power - 1) * n_avg**0.5, (-1, 0, 1))


def one_bit(_rng, power, _n_avg):
    return 1.0 + (power > 1)


def lasting(rng, shape):
    """What a few bits can show: carriers and bursts across the band, from 2 sigma."""
    level = kinds.lines(rng, shape) + kinds.broadband(rng, shape)
    return np.where(level < 2, 0, level)


def flat(_rng, shape):
    return np.ones(shape)


def gentle(rng, shape):
    return kinds.receiver_gain(rng, shape) ** 0.3


# Name, interference, receiver, and what then happens to the spectra.
RECIPES = (
    ("skirts", kinds.quiet, dongle, None),
    ("drift", kinds.quiet, drifting, None),
    ("rounded", kinds.quiet, gentle, rounded),
    ("two_bits", kinds.quiet, flat, two_bits),
    ("one_bit", kinds.quiet, flat, one_bit),
    ("dips", kinds.quiet, kinds.receiver_gain, lose_packets),
    ("dips_mixed", kinds.mixed, dongle, lose_packets),
    ("slope_lines", kinds.lines, slope, None),
    ("skirts_lines", kinds.lines, dongle, None),
    ("bandpass_lines", kinds.lines, kinds.receiver_gain, None),
    ("drift_mixed", kinds.mixed, drifting, None),
    ("rounded_mixed", kinds.mixed, gentle, rounded),
    ("two_bits_lasting", lasting, flat, two_bits),
)


def scenes(seed, n_time=1024, n_chan=1024):
    """Yields every scene at every depth, reproducibly for `seed`."""
    shape = (n_time, n_chan)
    for n_avg in AVERAGES:
        for index, (name, interference, receiver, afterwards) in enumerate(RECIPES):
            rng = np.random.default_rng((seed, n_avg, index))
            level = interference(rng, shape)
            truth = level >= kinds.TRUTH_FLOOR
            power = kinds.observe(rng, level, n_avg) * receiver(rng, shape)
            if afterwards is lose_packets:
                truth |= lose_packets(rng, power, n_avg)
            elif afterwards:
                power = afterwards(rng, power, n_avg)
            yield kinds.Scene(name, n_avg, power.astype(np.float32), truth)
