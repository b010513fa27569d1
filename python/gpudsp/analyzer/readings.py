# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes frames of what the analyzer's block has read."""

from typing import Any

import numpy as np

from .capture import Archive
from .feed import Frame, Histogram, Settings


def frame_of(reading: Any, settings: Settings, archive: Archive) -> Frame:
    """One with no segments has zeros for its spectra."""
    epoch = reading.epoch
    # Rows wait long, and a view of them would keep the reading's histogram too.
    rows, peaks = (
        x.reshape(-1, epoch.bins).copy() for x in (reading.rows, reading.peaks)
    )
    row_samples = epoch.row_segments * epoch.hop
    end = epoch.first_sample + (reading.first_row + len(rows)) * row_samples
    mean = maximum = minimum = np.zeros(epoch.bins, np.float32)
    if reading.segments:
        mean = (reading.sums / reading.segments).astype(np.float32)
        maximum, minimum = reading.maxima, reading.minima
    return Frame(
        epoch=epoch.number,
        settings=settings,
        samp_rate=epoch.rate,
        center_freq=epoch.centre,
        first_hz=epoch.first_hz,
        bin_hz=epoch.bin_hz,
        rbw=epoch.rbw,
        segments=reading.segments,
        mean=mean,
        maximum=maximum,
        minimum=minimum,
        rows=rows,
        first_row=reading.first_row,
        row_seconds=row_samples / epoch.rate,
        histogram=_histogram_of(reading),
        peaks=peaks,
        band_peaks=None if np.isnan(reading.band_peaks).all() else reading.band_peaks,
        first_sample=epoch.first_sample,
        row_samples=row_samples,
        time=archive.time_at(end),
    )


def _histogram_of(reading: Any) -> Histogram | None:
    if not len(reading.fractions):
        return None
    levels, *cells = reading.cells
    return Histogram(reading.fractions.reshape(levels, -1), *cells)
