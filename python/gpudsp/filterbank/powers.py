# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides from a sample of a file which IFs are searched, and makes power of them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import GpudspError
from .file import Filterbank, Spectra

_SAMPLE_PIXELS = 1 << 21
_RUN, _MOST_RUNS = 32, 32  # spectra in a row, and such runs throughout the file
_MOST_NEGATIVE = 1e-3  # of the samples of a power
_LEAST_ONES = 1e-4  # of the samples, for the noise to reach down to 0
_FULL_POLARISATION = 4  # IFs
_POOLED_CHANNELS = 9
_LIFT = 64  # standard deviations, which also stand for the level of deep integrations


@dataclass(frozen=True)
class Power:
    """An IF, which the flagger gets times `gains` and plus `offsets`."""

    which_if: int
    gains: Spectra
    offsets: Spectra
    zero_is_data: bool = False


def find_powers(file: Filterbank) -> list[Power]:
    """The IFs that hold power, such as Stokes I. With none of those, all in use."""
    length = min(_RUN, file.spectra)
    count = min(_SAMPLE_PIXELS // (length * file.channels) or 1, file.spectra // length)
    starts = np.linspace(0, file.spectra - length, min(count, _MOST_RUNS), dtype=int)
    runs = [file.stored(first, length) for first in starts.tolist()]

    def sample(which_if: int) -> Spectra:
        values = np.stack([file.values(run, which_if) for run in runs])
        return np.nan_to_num(values, posinf=0, neginf=0)

    ones = np.ones(file.channels, np.float32)
    used: list[int] = []
    powers, levels = [], {}
    for which_if in range(file.ifs):
        values = sample(which_if)
        if not values.any() and (used or which_if < file.ifs - 1):
            continue  # a dead polarisation would have all of the others flagged
        used.append(which_if)
        if (values < 0).mean() <= _MOST_NEGATIVE:
            has_ones = file.bits < 32 and (values == 1).mean() > _LEAST_ONES
            powers.append(
                Power(which_if, ones, 0 * ones, file.bits < 8 or bool(has_ones))
            )
            levels[which_if] = np.median(values)
    if (
        file.ifs == _FULL_POLARISATION
    ):  # unequal gains or leakage keep a difference above 0
        powers = [p for p in powers if levels[p.which_if] >= max(levels.values()) / 2]
    return powers or [_lifted(file, each, sample(each)) for each in used]


def _lifted(file: Filterbank, which_if: int, runs: Spectra) -> Power:
    """Values around zero, as after taking the bandpass off. The flagger expects noise in
    proportion to the level, so all channels get the same of both."""
    steps = abs(np.diff(runs.astype(float), axis=1)).sum(1) / max(runs.shape[1] - 1, 1)
    noise = np.median(steps, axis=0) * np.sqrt(np.pi) / 2
    usual = np.median(noise[noise > 0]) if noise.any() else abs(runs).max()
    padded = np.pad(np.where(noise > 0, noise, usual), _POOLED_CHANNELS // 2, "reflect")
    noise = np.median(sliding_window_view(padded, _POOLED_CHANNELS), axis=1)
    level = np.median(runs)
    if file.bits == 32 and np.percentile(runs, 90) < -_LIFT / 8 * usual:
        raise GpudspError(
            f"{file.name} holds values far below zero, as in dB; flagging needs "
            "linear power"
        )
    gains, offsets = 1 / noise, _LIFT - level / noise
    return Power(which_if, gains.astype(np.float32), offsets.astype(np.float32))
