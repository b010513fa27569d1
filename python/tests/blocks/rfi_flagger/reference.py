# SPDX-License-Identifier: GPL-3.0-or-later
"""The flagger's algorithm in NumPy and float64: the oracle for both engines.

docs/rfi_flagger.md describes each step. A level is a natural logarithm of power, NaN
where it is unknown; an excess is power over background, less one.
"""

from dataclasses import dataclass

import numpy as np

from tests.blocks.rfi_flagger import fits
from tests.blocks.rfi_flagger.fits import mean_sigma, median, quantile

MARGIN = 64  # spectra on either side of a block
UNITS = 511
FILLS = (0, 1, 0.7, 0.7, 0.7, 0.8, 0.95, 1, 1)  # of the limit, for a flagged pixel
DIP = 1.25  # how much surer a dip must be


def windows(values, width, axis):
    """The sum of every window whose width is a power of two, with `axis` first."""
    sums, done = values.swapaxes(0, axis), 1
    while done < width:
        sums, done = sums[done:] + sums[:-done], 2 * done
    return sums


def covered(hits, width, axis):
    """The pixels of the windows that are hits."""
    if not hits.any():
        return False
    padded = np.pad(hits, ((width - 1, width - 1), (0, 0)))
    return windows(padded, width, 0).swapaxes(0, axis)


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
    transients: bool = False
    zero_is_data: bool = False


class Tile:
    """A block with its margins. Axis 0 runs along a channel, and 1 along a spectrum."""

    def __init__(self, power, usable, settings):
        self.power, self.usable, self.settings = power, usable, settings
        self.near, self.far = [0.0, 0.0], [0.0, 0.0]
        rows, channels = power.shape
        parts, cells = np.clip(rows // 16, 1, 15), np.clip(channels // 16, 4, 32)
        self.parts = np.arange(parts + 1) * rows // parts
        self.cells = np.arange(cells + 1) * channels // cells
        self.down = fits.between(parts, rows, 16)
        self.across = fits.between(cells, channels).T
        self.evidence = np.zeros(channels)
        self.guess_noise()
        self.survey()
        for index in range(settings.passes):
            last = index == settings.passes - 1
            self.search(last)
            self.refit(index == 0, last)

    def guess_noise(self):
        """The noise, and the step between levels, from pairs of scattered pixels."""
        rows, channels = self.power.shape
        known = np.where(self.usable, self.power, np.nan)
        pair, lag = np.arange(15**3).reshape(225, 15), min(3, rows - 1)
        aside = 3 if lag == 0 else 0
        row = pair * 3242174889 % 2**32 * (rows - lag) >> 32
        channel = pair * 2447445414 % 2**32 * (channels - aside) >> 32
        now, later = known[row, channel], known[row + lag, channel + aside]
        steps = np.fmin.reduce(np.where(now == later, np.nan, np.abs(now - later)), 1)
        self.step = np.nan_to_num(np.fmin.reduce(steps))
        self.lift = self.settings.zero_is_data * max(self.step, 1e-30)
        self.power = self.power + self.lift
        lifts = self.settings.zero_is_data * np.fmax(steps, 1e-30)[:, None]
        changes = np.abs(np.log((now + lifts) / (later + lifts)))
        change = median(median(median(changes).reshape(15, 15)))
        sigma = np.nan_to_num(change / (0.954 + 0.12 * change**2), nan=1)
        self.sigma = np.fmax(sigma, 3e-4)

    def row_samples(self, scale):
        """The levels of 15 stretches of each spectrum."""
        channels = self.power.shape[1]
        at = np.arange(225).reshape(15, 15) * channels // 225
        ratios = np.where(self.usable, self.power * scale, np.nan)[:, at]
        reach = 2.5 * self.step * np.fmax.reduce(scale[..., at], -1)
        return np.log(fits.mean_near_median(ratios, reach))

    def survey(self):
        """A first background, from medians."""
        rows, channels = self.power.shape
        log_sigma = self.sigma * (1 + 0.28 * self.sigma**2)

        def scatter(level):
            return np.fmax(log_sigma, 0.5 * np.fmin(self.step / np.exp(level), 1))

        crude = median(self.power[fits.spread((0, rows))[0]].T)
        gain = np.exp(np.nan_to_num(median(self.row_samples(1 / crude))))
        sampled = (self.power / gain[:, None])[fits.spread(self.parts)].swapaxes(1, 2)
        reach = np.fmax(3 * self.sigma * median(sampled), 2.5 * self.step)
        parts = np.log(fits.mean_near_median(sampled, reach))

        places = fits.spread(self.cells)
        known = np.where(self.usable.any(0), parts, np.nan)
        changes = np.diff(known, axis=0)[:, places]
        noise = scatter(median(known[len(parts) // 2, places]))
        changes = fits.mean_near_median(changes, 1.3 * noise)
        common = changes[:, fits.spread((0, len(places)))[0]]
        reach = 4 * median(np.abs(common - median(common)[:, None]))
        common = np.nan_to_num(fits.mean_near_median(common, reach))[:, None]
        changes -= common
        parts[1:] -= np.cumsum(common, 0)
        noise *= 0.11 * np.sqrt(15 / np.minimum(np.diff(self.cells), 15))
        self.drift = fits.significant(fits.without_steps(changes, noise), 1.5 * noise)
        parts -= self.drift @ self.across

        sigma = scatter(median(parts.T))
        noise = 1.3 * sigma / np.sqrt(min(rows, 15) * len(parts))
        bandpass = fits.background(fits.quiet_levels(parts, 1.2 * sigma), noise, 0)
        self.floor = np.fmin.reduce(parts) - bandpass
        self.levels = [bandpass, np.zeros(rows)]
        self.weigh(self.sigma)
        reach = 1.5 * scatter(median(bandpass[fits.spread((0, channels))[0]]))
        level = fits.commonest(self.row_samples(self.scale()), reach)
        level -= np.log1p(quantile(self.sigma, 0))
        noise = reach / np.sqrt(min(channels, 225))
        self.levels[1] = np.nan_to_num(fits.background(level, noise, 1))

    def scale(self):
        """One over the background."""
        parts = np.exp(-self.levels[0] - self.drift @ self.across)
        return self.down @ parts * np.exp(-self.levels[1][:, None])

    def weigh(self, measured):
        """Each channel's noise, which rounding may set."""
        rounding = np.minimum(self.step / np.exp(self.levels[0]), 1) - measured
        self.sigmas = np.fmax(np.fmax(self.sigma, 0.95 * measured), rounding)

    def search(self, last):
        """SumThreshold. Early passes are quick and cautious."""
        s = self.settings
        self.weights = self.sigma / self.sigmas
        excess = (self.power * self.scale() - 1) * self.weights
        excess = np.where(self.usable, np.nan_to_num(excess), 0)
        self.unit = quantile(self.sigma, 6) / UNITS
        units = np.clip(np.floor(excess / self.unit + 0.5), -UNITS, UNITS)
        self.values = units.astype("i4")
        first_z = s.threshold / s.sensitivity * (1 if last else 1.2)
        self.high = excess > quantile(self.sigma, first_z)
        self.low = ~self.high & (excess < -DIP * first_z * self.sigma)
        for index in range(1, s.windows) if last else range(2, s.windows, 2):
            width, z = 2**index, first_z * (2**0.5 / s.ratio) ** index
            for axis in (0, 1):
                sigma = mean_sigma(self.sigma, width, self.near[axis], self.far[axis])
                limit = min(quantile(sigma, z) / self.unit, 2 * UNITS)
                fill = int(np.floor(FILLS[index] * limit))
                values = np.where(self.high, fill, np.where(self.low, ~fill, self.values))
                sums = windows(values, width, axis)
                clear = self.usable & ~self.high & ~self.low
                self.high |= clear & covered(sums > limit * width, width, axis)
                under = sums < -DIP * z * sigma / self.unit * width
                self.low |= clear & ~self.high & covered(under, width, axis)

    def refit(self, first, last):
        """Background, noise and whole lines, from the winsorized unflagged pixels."""
        clear = self.usable & ~self.high & ~self.low
        low, high = (round(quantile(self.sigma, z) / self.unit) for z in (-3.5, 3.5))
        x = np.where(clear, np.clip(self.values, low, high), 0) * self.unit
        mean = self.measure_noise(x, clear)
        weight = (clear * self.weights).sum() / clear.sum() if clear.any() else 1
        usual = mean / weight
        excesses = [
            (x.sum(axis) / weights + 8 * usual) / (clear.sum(axis) + 8)
            for axis, weights in enumerate((self.weights, weight))
        ]
        if not last:
            self.refit_drift(x / self.weights - clear * excesses[0], clear, weight)

        for axis, sigma in enumerate((self.sigmas, self.sigma / weight)):
            count, usable = clear.sum(axis), self.usable.sum(axis)
            level = self.levels[axis] + np.log1p(excesses[axis]) - axis * np.log1p(usual)
            level[usable == 0] = np.nan
            noise = mean_sigma(sigma, count + 8, self.near[axis])
            busy = 2 * count < usable
            fitted = fits.background(level, noise, axis, busy)
            self.levels[axis] = np.where(np.isnan(fitted), self.levels[axis], fitted)
            above = level - fitted
            z = np.where(busy, 3, 5.5) / self.settings.sensitivity
            least = 0.2 * sigma / self.settings.sensitivity
            evidence = np.expm1(above) / np.maximum(quantile(noise, z), least)
            evidence = np.nan_to_num(evidence) * (count > 0)
            if axis == 1:
                self.whole = (16 * count < usable) | (evidence > 1) | (evidence < -DIP)
            else:
                self.evidence = np.fmax(evidence, self.evidence)
                self.evidence *= (self.floor > 0) | ~busy
                self.evidence[busy & (self.floor > 0.6 * sigma)] = 1.5
                if first:
                    self.above, self.noise = above, noise

    def measure_noise(self, x, clear):
        total = max(np.count_nonzero(clear), 1)
        mean = x.sum() / total
        variance = (x * x).sum() / total - mean**2
        if total >= 64:
            self.sigma = np.clip(np.sqrt(max(variance, 0)) / (1 + mean), 3e-4, 2)
            products = (x[1:] * x[:-1], x[:, 1:] * x[:, :-1], x[:, 8:] * x[:, :-8])
            rho = [(p.sum() / total - mean**2) / max(variance, 9e-8) for p in products]
            self.near = np.clip(rho[:2], 0, 0.9)
            self.far = [0.0, np.clip(rho[2] - 2 / np.sqrt(total), 0, 0.1)]
        count = np.where(clear.sum(0) >= 16, clear.sum(0), np.nan)
        variances = np.maximum((x * x).sum(0) / count - (x.sum(0) / count) ** 2, 0)
        own = median(fits.neighbours(np.sqrt(variances) / self.weights)) / (1 + mean)
        self.weigh(np.nan_to_num(own, nan=self.sigma))
        return mean

    def refit_drift(self, left, clear, weight):
        """Adds what each cell has left, beyond what all cells have at that time."""
        stride = -(-len(self.evidence) // (128 * (len(self.cells) - 1)))
        sampled = np.arange(len(self.evidence)) % stride == 0

        def totals(values):
            parts = np.add.reduceat(values * sampled, self.parts[:-1], dtype=float)
            return np.add.reduceat(parts, self.cells[:-1], 1)

        sums, counts = totals(left), totals(clear)
        common = sums.sum(1) / np.maximum(counts.sum(1), 1)
        self.drift += (sums - counts * common[:, None]) / (counts + 16)
        noise = mean_sigma(self.sigma / weight, counts.mean(0) + 16, self.near[0])
        noise *= 1.5 * np.sqrt(1 + 2 * self.near[1])
        self.drift = fits.significant(self.drift, noise)


class Carriers:
    """Each channel's excess over the last few thousand spectra, in its sigmas."""

    def __init__(self, channels):
        self.above, self.count = np.zeros(channels), np.zeros(channels)
        self.evidence = None

    def find(self, tile, own):
        spectra = len(tile.power[own])
        seen = ~np.isnan(tile.above)
        count = np.minimum(self.count + spectra, max(4096, spectra))
        change = (np.clip(tile.above / tile.sigmas, -1, 1) - self.above) * spectra / count
        self.above += np.where(seen, change, 0)
        self.count = np.where(seen, count, self.count)
        noise = mean_sigma(tile.sigmas, count, tile.near[0])
        least = np.maximum(quantile(noise, 5.5) / tile.sigmas, 0.2)
        least = np.maximum(least, 5 * fits.roughness(fits.neighbours(self.above)))
        weak = self.above * tile.settings.sensitivity / least
        weak *= tile.above > self.above * tile.sigmas - 3 * tile.noise
        evidence = np.clip(np.fmax(weak, tile.evidence), 0, 1.5)
        before = evidence if self.evidence is None else self.evidence
        self.evidence = evidence
        along = np.clip((np.arange(len(tile.power)) - own.start + 0.5) / spectra, 0, 1)
        return before + (evidence - before) * along[:, None] > 1


def without_transients(high, usable):
    """The flags that last, and those of spectra that are mostly flagged."""
    sums = np.cumsum(np.pad(high, ((64, 63), (0, 0))), 0)
    lasting = high & (sums[127:] - sums[:-127] >= 64)
    brief = high & ~lasting
    return lasting | brief & (2 * brief.sum(1) >= (usable & ~lasting).sum(1))[:, None]


def stitch(found, earlier, units):
    """Keeps the last tile's verdict on a block's first rows until the two agree."""
    rows = min(len(found), len(earlier))
    differs = np.logical_and.accumulate(found[:rows] != earlier[:rows])
    fitting = (np.abs(units[:rows]) * np.where(found[0], 1, -1)).argmax(0)
    found[:rows] ^= np.where(differs[-1], np.arange(rows)[:, None] < fitting, differs)


@np.errstate(all="ignore")
def flag(power, later=(), **options):
    """The mask and the background of a [spectrum, channel] array.

    `later` has the sensitivities that are set, by the first spectrum that they apply to.
    """
    s = Settings(**options)
    valid = np.isfinite(power) & (power >= 0 if s.zero_is_data else power > 0)
    power = np.where(valid, power.astype(float), np.nan)
    usable = valid.copy()
    for first, last in s.protect:
        usable[:, first : last + 1] = False
    carriers, earlier = Carriers(power.shape[1]), None
    mask, fitted = ~valid, np.zeros(power.shape)
    for start in range(0, len(power), s.block):
        s.sensitivity = dict(later).get(start, s.sensitivity)
        rows = slice(max(start - MARGIN, 0), start + s.block + min(s.block, MARGIN))
        own = slice(start - rows.start, start - rows.start + s.block)
        tile = Tile(power[rows], usable[rows], s)
        found = without_transients(tile.high, tile.usable) if s.transients else tile.high
        found = found | tile.low | tile.whole[:, None] | carriers.find(tile, own)
        found &= tile.usable
        if earlier is not None:
            stitch(found[own], earlier, tile.values[own])
        earlier = found[own.stop :]
        found = rank_operator(found, s.sir, 0) | rank_operator(found, s.sir, 1)
        mask[rows][own] |= (found & tile.usable)[own]
        fitted[rows][own] = np.fmax(1 / tile.scale() - tile.lift, 0)[own]
    return mask, fitted
