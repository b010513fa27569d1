# SPDX-License-Identifier: GPL-3.0-or-later
"""The flagger's algorithm in NumPy and float64: the oracle for both engines.

docs/rfi_flagger.md describes each step. A level is a natural logarithm of power, NaN
where it is unknown; an excess is power over background, less one.
"""

from dataclasses import dataclass

import numpy as np

MARGIN = 64  # spectra on either side of a block
HUMPS = (0.69, 0.23)  # the most that bandpass and gain rise above their wide medians
NEAR = np.arange(-7, 8)


def median(values):
    """The lower median of the known values along the last axis."""
    known = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    return np.take_along_axis(np.sort(values), np.maximum(known - 1, 0) // 2, -1)[..., 0]


def neighbours(profile):
    last = len(profile) - 1
    index = last - np.abs(last - np.abs(np.arange(last + 1)[:, None] + NEAR))
    return profile[np.clip(index, 0, last)]


def roughness(profile):
    around = neighbours(profile)
    return np.fmax(*(median(np.abs(around[:, k:] - around[:, :-k])) for k in (1, 2)))


def background(level, noise, hump):
    """A profile without what stands out of it."""
    narrow = median(neighbours(level))
    spaced = np.arange(len(level))[:, None] + NEAR * max(1, len(level) // 56)
    wide = median(narrow[np.clip(spaced, 0, len(level) - 1)])
    allowance = 4.5 * np.fmax(roughness(level) - 1.8 * noise, 0)
    own = narrow + np.fmin(np.fmax(level - narrow, 0), allowance)
    own = np.fmin(own, level + 3 * noise)
    return np.where(own <= wide + hump, own, wide)


def quantile(sigma, z):
    """The excess that gamma noise passes as rarely as a Gaussian passes z."""
    return np.maximum(1 - sigma**2 / 9 + z * sigma / 3, 0) ** 3 - 1


def mean_sigma(sigma, count, near=0.0, far=0.0):
    """The noise of a mean over pixels that are correlated with their neighbours."""
    lags = np.arange(1, 5)
    pairs = np.maximum(1 - lags / np.asarray(count)[..., None], 0)
    inflation = 1 + 2 * (pairs * near ** (lags * lags)).sum(-1)
    return sigma * np.sqrt((inflation + far * np.minimum(count - 1, 32)) / count)


def sum_threshold(values, width, limit, axis):
    """The pixels of all windows whose sum is over the limit."""
    if width > values.shape[axis]:
        return False
    sums = np.cumsum(np.pad(values.swapaxes(0, axis), ((1, 0), (0, 0))), 0)
    over = sums[width:] - sums[:-width] > limit
    hits = np.cumsum(np.pad(over, ((width, width - 1), (0, 0))), 0)
    return (hits[width:] > hits[:-width]).swapaxes(0, axis)


def rank_operator(mask, eta, axis):
    """The pixels of all runs of which at least 1 - eta is flagged."""
    weights = round(1024 * eta) - 1024 * ~mask.swapaxes(0, axis)
    sums = np.cumsum(np.pad(weights, ((1, 0), (0, 0))), 0)
    best_end = np.maximum.accumulate(sums[::-1])[::-1]
    return (best_end[1:] >= np.minimum.accumulate(sums)[:-1]).swapaxes(0, axis)


@dataclass
class Settings:
    block: int = 256
    sensitivity: float = 1.0
    sir: float = 0.02
    protect: tuple = ()
    threshold: float = 4.1
    ratio: float = 1.37
    windows: int = 7
    passes: int = 2


class Tile:
    """A block with its margins. Axis 0 runs along a channel, and 1 along a spectrum."""

    def __init__(self, power, usable, settings):
        self.power, self.usable, self.settings = power, usable, settings
        self.near, self.far = [0.0, 0.0], [0.0, 0.0]
        self.whole = [np.zeros(length, bool) for length in power.shape[::-1]]
        self.survey()
        for index in range(settings.passes):
            last = index == settings.passes - 1
            self.search(last)
            self.refit(index == 0, last)

    def survey(self):
        """A first background and noise, from medians alone."""
        rows, channels = self.power.shape
        logs = np.log(self.power)
        known = np.where(self.usable, logs, np.nan)
        pair, lag = np.arange(15**3), min(3, rows - 1)
        aside = 3 if lag == 0 else 0
        row = pair * 3242174889 % 2**32 * (rows - lag) >> 32
        channel = pair * 2447445414 % 2**32 * (channels - aside) >> 32
        steps = np.abs(known[row, channel] - known[row + lag, channel + aside])
        step = median(median(median(steps.reshape(15, 15, 15))))
        self.sigma = np.fmax(np.nan_to_num(step / (0.954 + 0.12 * step**2), nan=1), 3e-4)
        log_sigma = self.sigma * (1 + 0.28 * self.sigma**2)

        parts = max(rows // 32, 1)
        edges = np.arange(parts + 1) * rows // parts
        counts = np.add.reduceat(~np.isnan(logs), edges[:-1], dtype=int)
        sums = np.add.reduceat(np.nan_to_num(logs), edges[:-1])
        filled = 2 * counts >= np.diff(edges)[:, None]
        quiet = np.fmin.reduce(np.where(filled, sums / counts, np.nan))
        quiet = np.where(np.isnan(quiet), sums.sum(0) / counts.sum(0), quiet)
        noise = log_sigma / np.sqrt(min(rows, 32)) * (0.7 if parts > 3 else 1)
        bandpass = background(quiet, noise, HUMPS[0])
        self.floor = quiet - bandpass

        sampled = (known - bandpass)[:, np.arange(225) * channels // 225]
        level = median(median(sampled.reshape(rows, 15, 15)))
        level -= np.log1p(quantile(self.sigma, 0))
        noise = 1.5 * log_sigma / np.sqrt(min(channels, 225))
        gain = background(level, noise, HUMPS[1])
        self.levels = [bandpass, np.nan_to_num(gain)]

    def search(self, last):
        """SumThreshold. Early passes are quick and cautious."""
        s = self.settings
        excess = self.power / np.exp(self.levels[0] + self.levels[1][:, None]) - 1
        excess = np.where(self.usable, np.nan_to_num(excess), 0)
        self.unit = quantile(self.sigma, 6) / 1023
        self.values = np.clip(np.floor(excess / self.unit + 0.5), -1023, 1023)
        z = s.threshold / s.sensitivity * (1 if last else 1.2)
        self.mask = self.whole_lines() | (excess > quantile(self.sigma, z))
        for index in range(1, s.windows) if last else range(2, s.windows, 2):
            for axis in (0, 1):
                width = 2**index
                sigma = mean_sigma(self.sigma, width, self.near[axis], self.far[axis])
                limit = quantile(sigma, z * (2**0.5 / s.ratio) ** index) / self.unit
                values = np.where(self.mask, np.floor(0.7 * limit), self.values)
                found = sum_threshold(values, width, limit * width, axis)
                self.mask |= self.usable & found

    def refit(self, first, last):
        """Background, noise and whole lines, from the winsorized unflagged pixels."""
        clear = self.usable & ~self.mask
        low, high = (round(quantile(self.sigma, z) / self.unit) for z in (-3.5, 3.5))
        x = np.where(clear, np.clip(self.values, low, high), 0) * self.unit
        total = max(np.count_nonzero(clear), 1)
        mean = x.sum() / total
        variance = (x * x).sum() / total - mean**2
        if total >= 64:
            self.sigma = np.clip(np.sqrt(max(variance, 0)) / (1 + mean), 3e-4, 2)
            products = (x[1:] * x[:-1], x[:, 1:] * x[:, :-1], x[:, 8:] * x[:, :-8])
            rho = [(p.sum() / total - mean**2) / max(variance, 9e-8) for p in products]
            self.near = np.clip(rho[:2], 0, 0.9)
            self.far = [0.0, np.clip(rho[2] - 2 / np.sqrt(total), 0, 0.1)]

        for axis in (0, 1):
            count, usable = clear.sum(axis), self.usable.sum(axis)
            level = np.log1p((x.sum(axis) + 8 * mean) / (count + 8))
            level += self.levels[axis] - axis * np.log1p(mean)
            level[usable == 0] = np.nan
            noise = mean_sigma(self.sigma, count + 8, self.near[axis])
            busy = 2 * count < usable
            fitted = background(
                level, noise, np.where(busy & (axis == 1), 0, HUMPS[axis])
            )
            self.levels[axis] = np.where(np.isnan(fitted), self.levels[axis], fitted)
            above = level - fitted
            z = np.where(busy, 3, 5.5) / self.settings.sensitivity
            least = 0.2 * self.sigma / self.settings.sensitivity
            whole = np.expm1(above) > np.maximum(quantile(noise, z), least)
            if not last:  # only carriers that never pause are certain this early
                whole &= axis == 0 and self.floor > 0.6 * above
            self.whole[axis] |= whole & (count > 0)
            if axis == 0 and first:
                self.above, self.noise = above, noise

    def whole_lines(self):
        return self.usable & (self.whole[0] | self.whole[1][:, None])


class Carriers:
    """Each channel's excess over the last few thousand spectra."""

    def __init__(self, channels):
        self.above, self.count = np.zeros(channels), np.zeros(channels)

    def find(self, tile, spectra):
        seen = ~np.isnan(tile.above)
        count = np.minimum(self.count + spectra, max(4096, spectra))
        change = (np.fmin(tile.above, tile.sigma) - self.above) * spectra / count
        self.above += np.where(seen, change, 0)
        self.count = np.where(seen, count, self.count)
        noise = mean_sigma(tile.sigma, count, tile.near[0])
        least = np.maximum(quantile(noise, 5.5), 0.1 * tile.sigma)
        least = np.maximum(least, 5 * roughness(self.above))
        around = neighbours(tile.levels[0])
        slope = np.fmax.reduce(around, 1) - np.fmin.reduce(around, 1)
        stands = self.above > least / tile.settings.sensitivity + slope / 2
        return stands & (tile.above > self.above - 3 * tile.noise)


@np.errstate(all="ignore")
def flag(power, **options):
    """The mask and the background of a [spectrum, channel] array."""
    s = Settings(**options)
    valid = np.isfinite(power) & (power > 0)
    power = np.where(valid, power.astype(float), np.nan)
    usable = valid.copy()
    for first, last in s.protect:
        usable[:, first : last + 1] = False
    carriers = Carriers(power.shape[1])
    mask, fitted = ~valid, np.zeros(power.shape)
    for start in range(0, len(power), s.block):
        rows = slice(max(start - MARGIN, 0), start + s.block + min(s.block, MARGIN))
        own = slice(start - rows.start, start - rows.start + s.block)
        tile = Tile(power[rows], usable[rows], s)
        tile.whole[0] |= carriers.find(tile, len(tile.power[own]))
        found = tile.mask | tile.whole_lines()
        found = rank_operator(found, s.sir, 0) | rank_operator(found, s.sir, 1)
        mask[rows][own] |= (found & tile.usable)[own]
        fitted[rows][own] = np.exp(tile.levels[0] + tile.levels[1][own, None])
    return mask, np.nan_to_num(fitted)
