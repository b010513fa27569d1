# SPDX-License-Identifier: GPL-3.0-or-later
"""Labelled synthetic power spectrograms for scoring interference flaggers.

Every scene is a float32 array indexed [time, channel] plus a boolean truth mask.
The noise has unit mean power and is averaged over ``n_avg`` spectra, so its
standard deviation is ``1 / sqrt(n_avg)``. Interference strengths are the added
mean power in units of that standard deviation ("sigma").
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float64]
Mask = NDArray[np.bool_]
Shape = tuple[int, int]
Rng = np.random.Generator

AVERAGES = (1, 16)
MIN_SIZE = 64
# Skirts of a fading burst that are weaker than this many sigma count as clean.
TRUTH_FLOOR = 0.25
STRAY_FRACTION = 1e-4


class Scene(NamedTuple):
    """One spectrogram and the pixels that ought to be flagged in it."""

    name: str
    n_avg: int
    power: NDArray[np.float32]
    truth: Mask


def quiet(_rng: Rng, shape: Shape) -> Field:
    """No interference at all."""
    return np.zeros(shape)


def lines(rng: Rng, shape: Shape) -> Field:
    """Always-on carriers of 0.5 to 100 sigma; every fourth is three channels wide."""
    level = np.zeros(shape)
    count = max(4, shape[1] // 50)
    starts = 4 * rng.choice(shape[1] // 4, count, replace=False)
    for index, strength in enumerate(np.geomspace(0.5, 100, count)):
        width = 3 if index % 4 == 1 else 1
        level[:, starts[index] : starts[index] + width] = strength
    return level


def broadband(rng: Rng, shape: Shape) -> Field:
    """Bursts of 0.5 to 100 sigma across the band, one or three spectra long."""
    return lines(rng, (shape[1], shape[0])).T.copy()


def fading(rng: Rng, shape: Shape) -> Field:
    """Bursts peaking at 2 to 50 sigma, with a Gaussian envelope along one axis."""
    level = np.zeros(shape)
    for index, peak in enumerate(np.geomspace(2, 50, max(4, min(shape) // 40))):
        view = level if index % 2 else level.T
        length, across = view.shape
        centre = rng.uniform(0.1, 0.9) * length
        spread = rng.uniform(0.03, 0.12) * length
        envelope = np.exp(-0.5 * ((np.arange(length) - centre) / spread) ** 2)
        start = rng.integers(across - 2)
        view[:, start : start + 2] += peak * envelope[:, None]
    return level


def chirps(rng: Rng, shape: Shape) -> Field:
    """Two-channel tones of 3 to 100 sigma drifting 0.02 to 2 channels a spectrum."""
    level = np.zeros(shape)
    times = np.arange(shape[0])
    rates = rng.permutation(np.geomspace(0.02, 2, 8)) * rng.choice((-1, 1), 8)
    for strength, rate in zip(np.geomspace(3, 100, 8), rates, strict=True):
        track = np.floor(rng.uniform(0, shape[1]) + rate * times).astype(np.int64)
        for offset in range(2):
            level[times, (track + offset) % shape[1]] += strength
    return level


def blips(rng: Rng, shape: Shape) -> Field:
    """Scattered patches of 3 to 100 sigma, one to three pixels on a side."""
    level = np.zeros(shape)
    for strength in np.geomspace(3, 100, max(4, level.size // 1000)):
        time, channel = rng.integers(shape[0]), rng.integers(shape[1])
        duration, width = rng.integers(1, 4, 2)
        level[time : time + duration, channel : channel + width] = strength
    return level


def mixed(rng: Rng, shape: Shape) -> Field:
    """Carriers, bursts, chirps and blips together."""
    level = np.zeros(shape)
    for kind in (lines, broadband, fading, chirps, blips):
        level += kind(rng, shape)
    return level


def heavy(rng: Rng, shape: Shape) -> Field:
    """Blocks of 2 to 100 sigma, added until 30% of the pixels are occupied."""
    level = np.zeros(shape)
    while np.count_nonzero(level) < 0.3 * level.size:
        duration = rng.integers(shape[0] // 16, shape[0] // 2)
        width = rng.integers(1, max(3, shape[1] // 32))
        time = rng.integers(shape[0] - duration + 1)
        channel = rng.integers(shape[1] - width + 1)
        strength = 2 * 50 ** rng.random()
        level[time : time + duration, channel : channel + width] = strength
    return level


def receiver_gain(rng: Rng, shape: Shape) -> Field:
    """A 10 dB roll-off at both band edges, 0.5 dB ripple and 0.5 dB gain drift."""
    band = np.linspace(-1, 1, shape[1])
    span = np.linspace(0, 1, shape[0])
    ripple_phase, drift_phase = rng.uniform(0, 2 * np.pi, 2)
    bandpass_db = -10 * band**8 + 0.5 * np.sin(8 * np.pi * band + ripple_phase)
    drift_db = 0.5 * np.sin(2 * np.pi * span + drift_phase)
    return 10 ** ((drift_db[:, None] + bandpass_db) / 10)


def observe(rng: Rng, level: Field, n_avg: int) -> Field:
    """Power of a steady signal in Gaussian noise; gamma distributed where clean."""
    signal = level / np.sqrt(n_avg)
    return rng.noncentral_chisquare(2 * n_avg, 2 * n_avg * signal) / (2 * n_avg)


def _drop_out(rng: Rng, power: Field) -> Mask:
    """Spoil ``power`` with lost spectra, dead channels and stray NaN and Inf."""
    n_time, n_chan = power.shape
    for value in (0.0, np.nan):
        start = rng.integers(n_time - n_time // 64)
        power[start : start + n_time // 64] = value
        power[:, rng.integers(n_chan)] = value
    for value in (np.nan, np.inf):
        power[rng.random(power.shape) < STRAY_FRACTION] = value
    return ~np.isfinite(power) | (power == 0)


# Name, interference, seen through the receiver gain, has dropouts.
_RECIPES: tuple[tuple[str, Callable[[Rng, Shape], Field], bool, bool], ...] = (
    ("noise", quiet, False, False),
    ("bandpass", quiet, True, False),
    ("lines", lines, False, False),
    ("broadband", broadband, False, False),
    ("fading", fading, False, False),
    ("chirps", chirps, False, False),
    ("blips", blips, False, False),
    ("heavy", heavy, False, False),
    ("mixed_bandpass", mixed, True, False),
    ("dropouts", lines, False, True),
)


def scenes(seed: int, n_time: int = 1024, n_chan: int = 1024) -> Iterator[Scene]:
    """Yield every scene at every averaging depth, reproducibly for ``seed``."""
    if min(n_time, n_chan) < MIN_SIZE:
        message = f"scenes need at least {MIN_SIZE} spectra and {MIN_SIZE} channels"
        raise ValueError(message)
    shape = (n_time, n_chan)
    for n_avg in AVERAGES:
        for index, (name, interference, shaped, lossy) in enumerate(_RECIPES):
            rng = np.random.default_rng((seed, n_avg, index))
            level = interference(rng, shape)
            truth = level >= TRUTH_FLOOR
            power = observe(rng, level, n_avg)
            if shaped:
                power *= receiver_gain(rng, shape)
            if lossy:
                truth |= _drop_out(rng, power)
            yield Scene(name, n_avg, power.astype(np.float32), truth)


class Score(NamedTuple):
    """How well flags match the truth. A clean scene has only ``false_positive``."""

    f1: float
    false_positive: float


def score(flags: Mask, truth: Mask) -> Score:
    """Compare a flagger's mask with a scene's truth, pixel by pixel."""
    false_positive = flags[~truth].mean()
    if not truth.any():
        return Score(np.nan, false_positive)
    f1 = 2 * (flags & truth).sum() / (flags.sum() + truth.sum())
    return Score(f1, false_positive)
