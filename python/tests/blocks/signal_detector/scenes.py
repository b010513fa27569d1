# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeded bands of modulated signals, and a score of what the detector makes of them.

Frequencies are in bins from the band's lower edge, and times in spectra. Each signal has
a box of its own, at least 4 bins or 3 spectra from any other.
"""

from typing import NamedTuple

import numpy as np
from gnuradio import gpudsp

BINS, ROWS = 1024, 600
KINDS = ("ook", "fsk", "chirp", "ofdm", "hopper", "carrier")


class Truth(NamedTuple):
    kind: str
    start: float
    stop: float
    low: float
    high: float


def symbols(random, count, width):
    """Manchester-coded bits, as 1 and -1, of `width` symbols a segment."""
    index = (np.arange(count) * width / BINS).astype(int)
    return random.choice([-1, 1], index[-1] // 2 + 1)[index // 2] * (1 - 2 * (index % 2))


def ook(random, count, width):
    return 1.0 + symbols(random, count, width / 2)


def fsk(random, count, width):
    index = random.choice([0.5, 1, 2])
    rate = width / (1 + index)  # by Carson's rule
    bits = random.choice([-1, 1], count)[(np.arange(count) * rate / BINS).astype(int)]
    return np.exp(1j * np.pi * np.cumsum(bits) * index * rate / BINS)


def chirp(random, count, width):
    """One slow sweep, or many fast ones as in LoRa."""
    period = random.choice([count, BINS, 2 * BINS])
    turns = (np.arange(count) % period / period - 0.5) * width / BINS
    return np.exp(2j * np.pi * np.cumsum(turns))


def ofdm(random, count, width):
    size = 2 * BINS
    bins = np.zeros((count // size + 1, size), complex)
    used = np.arange(-int(width), int(width))
    bins[:, used] = 1j ** random.integers(4, size=(len(bins), len(used)))
    bodies = np.fft.ifft(bins)
    return np.hstack((bodies[:, -size // 8 :], bodies)).ravel()[:count]


def carrier(random, count, width):
    return np.ones(count)


WAVES = {"ook": ook, "fsk": fsk, "chirp": chirp, "ofdm": ofdm}
WAVES |= {"hopper": fsk, "carrier": carrier}


def lanes(random, occupied):
    """Strips of the band, with their kinds. Steady OFDM makes up the occupancy."""
    wide = max(occupied - 0.1, 0) * BINS
    shares = random.dirichlet([4] * 3) * wide if wide else []
    strips, left = [("steady", width) for width in shares], BINS - 16 - wide - 12
    while left > 8:
        kind = random.choice(KINDS)
        width = 1.5 if kind == "carrier" else min(random.uniform(8, 60), left)
        strips.append((kind, width))
        left -= width + 4
    low = 8.0
    for index in random.permutation(len(strips)):
        kind, width = strips[index]
        yield kind, low, low + width
        low += width + 4


def plan(random, occupied):
    for kind, low, high in lanes(random, occupied):
        if kind in ("steady", "carrier"):
            yield Truth("ofdm" if kind == "steady" else kind, 0, ROWS, low, high)
            continue
        start = random.uniform(5, 80)
        while (
            stop := start + random.uniform(4, 12 if kind == "hopper" else 60)
        ) < ROWS - 5:
            if kind == "hopper":
                hop = random.uniform(low, high - 8)
                yield Truth(kind, start, stop, hop, hop + 8)
            else:
                yield Truth(kind, start, stop, low, high)
            start = stop + 3 + random.choice([0, 1, 1, 1]) * random.uniform(0, 120)


def band(seed, occupied, averages, snr_db=10):
    """The spectra, and what is in them."""
    random = np.random.default_rng(seed)
    each = averages * BINS // 2
    count = ROWS * each + BINS // 2
    tilt_db = random.uniform(-10, 10)

    def floor(bins):
        return 10 ** (tilt_db / 10 * bins / BINS)

    white = random.standard_normal(2 * count, np.float32).view(np.complex64) / 2**0.5
    shape = np.fft.ifftshift(floor(np.linspace(0, BINS, count)) ** 0.5)
    samples = np.fft.ifft(np.fft.fft(white) * shape)
    truths = list(plan(random, occupied))
    for kind, start, stop, low, high in truths:
        first = BINS // 4 + round(start * each) if start else 0
        part = samples[first : BINS // 4 + round(stop * each) if stop < ROWS else None]
        wave = WAVES[kind](random, len(part), high - low)
        middle = (low + high) / 2
        power = 10 ** (snr_db / 10) * floor(middle) * (high - low) / BINS
        turns = (middle - 0.5) / BINS - 0.5
        wave = wave * np.exp(2j * np.pi * turns * np.arange(len(part)))
        part += wave * (power / np.mean(abs(wave) ** 2)) ** 0.5
    psd = gpudsp.welch_psd(BINS, averages=averages, device="cpu")
    return psd.process(samples.astype(np.complex64)), truths


def drawn(*boxes):
    """Noise of 16 looks. A box is a range of rows, one of bins, and a level."""
    power = np.random.default_rng(0).gamma(16, 1 / 16, (1500, 512)).astype(np.float32)
    for start, stop, low, high, level in boxes:
        power[start:stop, low:high] += level
    return power


def detect(spectra, **options):
    """The finished signals, with their edges in bins."""
    detector = gpudsp.signal_detector(spectra.shape[1], first_freq=0.5, **options)
    detector.process(spectra)
    return [each for each in detector.take_signals() if not each.ongoing]


def score(truths, found):
    """The truths that were not found once and on time, and the signals that are none."""
    matches, strays = {truth: [] for truth in truths}, []
    for each in found:
        row, column = each.start + each.length / 2, (each.low + each.high) / 2
        owners = [
            t
            for t in truths
            if t.start - 1 < row < t.stop + 1 and t.low - 2 < column < t.high + 2
        ]
        (matches[owners[0]] if owners else strays).append(each)
    missed = [
        (truth, seen)
        for truth, seen in matches.items()
        if len(seen) != 1
        or abs(seen[0].start - truth.start) > 2
        or abs(seen[0].length - (truth.stop - truth.start)) > 2
    ]
    return missed, strays
