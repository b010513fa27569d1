# SPDX-License-Identifier: GPL-3.0-or-later
"""What viewers of the first release know, and frames as they accept them."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..feed import LEAST_NFFT, Frame

SETTINGS = (
    "nfft",
    "window",
    "overlap",
    "averages",
    "persistence",
    "flagger",
    "min_db",
    "max_db",
    "span",
)

_MOST_ODD_NFFT, _NFFT_STEP = 16384, 1024


def plain_frame(frame: Frame) -> Frame:
    """A frame that has rows, without the arrays that such a viewer would not read."""
    frame = replace(
        frame,
        segments=max(frame.segments, 1),
        peaks=None,
        band_peaks=None,
        occupancy=None,
    )
    return _as_one_transform(frame) if frame.tunings > 1 else frame


def _as_one_transform(frame: Frame) -> Frame:
    """Empty bins fill it up to a size that nfft may have."""
    bins = len(frame.mean)
    nfft = max(bins, LEAST_NFFT)
    if nfft > _MOST_ODD_NFFT:
        nfft += -nfft % _NFFT_STEP

    def filled(values: Any, empty: float = np.nan) -> Any:
        widths = [(0, 0)] * (values.ndim - 1) + [(0, nfft - bins)]
        return np.pad(values, widths, constant_values=empty)

    return replace(
        frame,
        settings=replace(frame.settings, nfft=nfft),
        mean=filled(frame.mean),
        maximum=filled(frame.maximum),
        minimum=filled(frame.minimum),
        rows=np.nan_to_num(filled(frame.rows)),
        mask=None if frame.mask is None else filled(frame.mask, 0),
    )
