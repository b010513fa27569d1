# SPDX-License-Identifier: GPL-3.0-or-later
"""The statistics and fits of reference.py. NaN is a value that is not known."""

import numpy as np

GROUP = np.arange(15)


def ranked(values, part):
    """The least known value that this part of them does not pass, on the last axis."""
    known = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    index = np.maximum(np.ceil(known * part).astype(int) - 1, 0)
    return np.take_along_axis(np.sort(values), index, -1)[..., 0]


def median(values):
    return ranked(values, 0.5)


def mean_within(values, low, high):
    inside = (values >= low[..., None]) & (values <= high[..., None])
    return np.where(inside, values, 0).sum(-1) / inside.sum(-1)


def mean_near_median(values, reach):
    middle = median(values)
    return mean_within(values, middle - reach, middle + reach)


def commonest(values, reach):
    """The mean of the lowest of the fullest clusters that are `reach` wide."""
    values = np.sort(values)
    gaps = values[..., None, :] - values[..., None]
    sizes = ((gaps >= 0) & (gaps <= np.asarray(reach)[..., None, None])).sum(-1)
    low = np.take_along_axis(values, sizes.argmax(-1)[..., None], -1)[..., 0]
    return mean_within(values, low, low + reach)


def quantile(sigma, z):
    """The excess that gamma noise passes as rarely as a Gaussian passes z."""
    return np.maximum(1 - sigma**2 / 9 + z * sigma / 3, 0) ** 3 - 1


def mean_sigma(sigma, count, near=0.0, far=0.0):
    """The noise of a mean over pixels that are correlated with their neighbours."""
    lags = np.arange(1, 5)
    pairs = np.maximum(1 - lags / np.asarray(count)[..., None], 0)
    inflation = 1 + 2 * (pairs * near ** (lags * lags)).sum(-1)
    return sigma * np.sqrt((inflation + far * np.minimum(count - 1, 32)) / count)


def spread(edges):
    """15 places between each two edges."""
    first, end = np.array(edges[:-1])[:, None], np.array(edges[1:])[:, None]
    return first + (2 * GROUP + 1) * (end - first) // 30


def first_neighbours(profile):
    return np.clip(np.arange(len(profile)) - 7, 0, max(len(profile) - 15, 0))


def neighbours(profile):
    """The 15 values nearest to each of a profile's."""
    first = first_neighbours(profile)
    return np.pad(profile, (0, 15), constant_values=np.nan)[first[:, None] + GROUP]


def far_apart(profile, part=4):
    """15 values from that part of a profile around each of its own."""
    length = len(profile)
    spaced = np.arange(length)[:, None] + (GROUP - 7) * max(1, length // (14 * part))
    return profile[np.clip(spaced, 0, length - 1)]


def usual_step(values, lag):
    return median(np.abs(values[:, lag:] - values[:, :-lag]))


def roughness(values):
    return np.fmax(usual_step(values, 1), usual_step(values, 2))


def straight(values):
    """The line that medians lay through each 15 values."""
    slope = np.nan_to_num(median(values[:, 4:] - values[:, :-4]))[:, None] / 4
    return median(values - slope * (GROUP - 7))[:, None] + slope * (GROUP - 7)


def local_cubic(values, noise):
    """The cubic that most of each 15 values lie on."""
    line = straight(values)
    left, powers = values - line, np.vander((GROUP - 7) / 7, 4)
    curve = np.zeros(values.shape)
    for _ in range(3):
        scale = 3 * np.fmax(usual_step(left - curve, 2), noise)[:, None]
        weights = np.fmax(1 - ((left - curve) / scale) ** 2, 0) ** 2
        normal = (weights[:, None] * powers.T) @ powers + 1e-3 * np.eye(4)
        sums = np.nan_to_num(weights * left) @ powers
        curve = np.linalg.solve(normal, sums[..., None])[..., 0] @ powers.T
    return line + curve


def smooth(level, noise):
    """Each level as its neighbours have it, and how rough they are."""
    values, at = neighbours(level), np.arange(len(level))
    curve = local_cubic(values, noise)
    fitted = curve[at, at - first_neighbours(level)]
    last, spans = len(level) - 1, np.arange(1, min(8, len(level)))[:, None]
    chords = (level[np.abs(at - spans)] + level[last - np.abs(last - at - spans)]) / 2
    hollow = np.minimum(np.fmin.reduce(chords, initial=np.nan), level)
    return np.fmax(fitted, hollow), roughness(values - curve)


def background(level, noise, axis, busy=False):
    """The bandpass (axis 0) or the gain, without what stands out of it."""
    narrow, rough = smooth(level, noise)
    usually = median(far_apart(rough))
    aside = (np.arange(len(level)) - first_neighbours(level)) / 7 - 1
    rough = np.fmax(rough, usually) * (1 + aside**2)
    allowance = (4.5, 6)[axis] * np.fmax(rough - 1.8 * noise, 0)
    own = narrow + np.clip(np.nan_to_num(level - narrow), -allowance, allowance)
    wide = median(far_apart(narrow))
    if axis == 0:
        own = np.fmin(own, level + 3 * noise)
        return np.where(own <= wide + 0.69, own, wide)
    own = np.where(own <= wide + np.where(busy, 0, 0.23), own, wide)
    around = far_apart(narrow, 1)
    low = np.minimum(own, narrow)
    depth = ranked(around, 0.25) - low
    least = 5 * np.fmax(usually, noise) + roughness(narrow[spread((0, len(level)))])
    for at in np.flatnonzero(depth > least):
        sides = narrow[:at][::-1], narrow[at + 1 :]
        sides = (np.r_[low[at], low[at], side[: len(level) // 4]] for side in sides)
        if all((side[2:] - side[:-2] > depth[at] / 2).any() for side in sides):
            own[at] = median(around[at])
    return own


def vote(usual, other, channel, direction):
    """How much better `other` goes on than `usual`, where the gap between them ends."""
    gaps = other - usual
    at = channel + np.arange(65) * direction * max(len(usual) // 512, 1)
    at = at[(at >= 0) & (at < len(usual))]
    ends = np.flatnonzero(~(np.abs(gaps[at] - gaps[channel]) < abs(gaps[channel]) / 2))
    if not len(ends):
        return 0
    inside, outside = at[ends[0] - 1], at[ends[0]]
    steps = np.array([0, 2, 4]) * (outside - inside)
    behind = usual[np.clip(inside - steps, 0, len(usual) - 1)]
    beyond = np.array([usual[outside], other[outside]]) - (behind[0] - behind[2]) / 4
    jumps = [np.abs(level[inside] - beyond).min() for level in (usual, other)]
    doubt = np.fmax(abs(np.diff(behind, 2)[0]), abs(gaps[channel]) / 2)
    return np.nan_to_num(jumps[0] - jumps[1] - doubt)


def quiet_levels(parts, reach):
    """Each channel's commonest level, or an extreme one that suits the band better."""
    usual = commonest(parts.T, reach)
    levels, lowest, highest = usual.copy(), np.fmin.reduce(parts), np.fmax.reduce(parts)
    for low, high in ((highest - reach, highest), (lowest, lowest + reach)):
        other = mean_within(parts.T, low, high)
        for channel in np.flatnonzero(np.abs(other - usual) > reach):
            if vote(usual, other, channel, -1) + vote(usual, other, channel, 1) > 0:
                levels[channel] = other[channel]
    return levels


def without_steps(changes, noise):
    """The sums of each cell's changes, with those that are sudden replaced."""
    padded = np.pad(changes.T, ((0, 0), (0, 15 - len(changes))), constant_values=np.nan)
    trends = local_cubic(padded, noise), median(padded)[:, None]
    sloped, flat = (ranked(np.abs(padded - trend), 1 / 3) for trend in trends)
    trend = np.where((sloped < flat - noise)[:, None], *trends)
    most = 4 * np.fmax(3 * np.fmin(sloped, flat), noise)[:, None]
    own = trend[:, : max(len(changes), 1)]
    most = most + np.abs(trends[1]) + np.ptp(own, axis=1, keepdims=True) / 2
    kept = np.where(np.abs(padded - trend) <= most, padded, trend)
    kept = np.nan_to_num(kept).T[: len(changes)]
    drift = np.cumsum(np.pad(kept, ((1, 0), (0, 0))), 0)
    erratic = drift.std(0) < 2.5 * (usual_step(padded, 1) - 1.5 * noise)
    return np.where(erratic, 0, drift)


def significant(drift, noise):
    """Each cell's drift about its mean, as far as it is more than noise."""
    drift = drift - drift.mean(0)
    return drift * np.fmax(1 - noise**2 / np.mean(drift**2, 0), 0)


def between(knots, length, run=1):
    """Weights that draw lines through the middles of equal stretches.

    Each `run` of places keeps to one pair of knots.
    """
    at = np.arange(length)
    pair = ((2 * (at - at % run) + run) * knots - length) // (2 * length)
    left = np.clip(pair, 0, max(knots - 2, 0))
    onward = (at + 0.5) * knots / length - 0.5 - left
    weights = np.zeros((length, knots))
    weights[at, left] += 1 - onward
    weights[at, np.minimum(left + 1, knots - 1)] += onward
    return weights
