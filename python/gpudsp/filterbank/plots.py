# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a flagged file. Frequency rises to the right, whatever the file's order."""

from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.colors import LinearSegmentedColormap, PowerNorm

from .. import figures
from ..figures import CELLS, FLAG_COLOUR, SPECTRUM_HEIGHT, WATERFALL_HEIGHT
from .flagging import Means, Summary, Values

_DEVIATIONS = (-3, 6)


def draw_before(summary: Summary, file: BinaryIO) -> None:
    """Write the input's waterfall as a PNG."""
    _draw_levels(summary, summary.before, "before", file)


def draw_after(summary: Summary, file: BinaryIO) -> None:
    """Write the cleaned waterfall, on the same scale."""
    _draw_levels(summary, summary.after, "after", file)


def draw_flagged(summary: Summary, file: BinaryIO) -> None:
    """Write the share of each cell that is flagged."""
    colours = LinearSegmentedColormap.from_list("flags", ["0.94", FLAG_COLOUR])
    shading = {"cmap": colours, "norm": PowerNorm(0.5, 0, 100)}
    _draw_cells(
        summary, 100 * summary.flagged.cells, "flagged", "Flagged (%)", file, shading
    )


def draw_bandpass(summary: Summary, file: BinaryIO) -> None:
    """Write the mean spectrum before and after, over each channel's flagged share."""
    with style.context("default"):
        figure, axes, places = _frame(summary, "bandpass", SPECTRUM_HEIGHT)
        shares = axes.twinx()
        x, y = figures.envelope(places, 100 * summary.flagged.channels)
        area = shares.fill_between(
            x, y, step="mid", color=FLAG_COLOUR, alpha=0.3, linewidth=0.9, label="Flagged"
        )
        shares.set_ylim(0, 102)
        shares.set_ylabel("Time flagged (%)")
        axes.set_zorder(shares.get_zorder() + 1)
        axes.patch.set_visible(False)
        for means, colour, label in (
            (summary.before, "#0b5394", "Before"),
            (summary.after, "#009e73", "After"),
        ):
            x, y = figures.envelope(places, means.channels)
            axes.plot(x, y, color=colour, linewidth=0.9, label=label)
        # A strong carrier runs off the top, so that the bandpass stays visible.
        low, high = summary.after.channels.min(), summary.after.channels.max()
        if summary.before.channels.max() > (top := high + 4 * (high - low)) > low:
            axes.set_ylim(low - 0.05 * (top - low), top)
        axes.set_ylabel("Mean value")
        figures.legend(axes, handles=[*axes.lines, area])
        figures.save(figure, file)


def _draw_levels(summary: Summary, means: Means, title: str, file: BinaryIO) -> None:
    """Each column is drawn against its cleaned mean, in units of its noise."""
    cleaned = summary.after.cells
    noise = cleaned.std(0)
    # A channel that is replaced throughout has none left.
    usual = np.median(noise) or noise.max() or 1.0
    noise = np.where(noise < usual / 100, usual, noise)
    scale = {"cmap": "inferno", "vmin": _DEVIATIONS[0], "vmax": _DEVIATIONS[1]}
    label = "Standard deviations from the cleaned mean"
    _draw_cells(
        summary, (means.cells - cleaned.mean(0)) / noise, title, label, file, scale
    )


def _draw_cells(
    summary: Summary,
    cells: Values,
    title: str,
    label: str,
    file: BinaryIO,
    shading: dict[str, Any],
) -> None:
    with style.context("default"):
        figure, axes, places = _frame(summary, title, WATERFALL_HEIGHT)
        grid, interval = summary.flagged, summary.file.interval
        rows, columns = cells.shape
        step = places[1] - places[0]
        first = places[0] - step / 2
        last = first + step * columns * grid.column_channels
        end = rows * grid.row_spectra * (interval or 1)
        axes.set_autoscale_on(False)
        image = axes.imshow(cells, extent=(first, last, end, 0), **shading, **CELLS)
        axes.set_ylim(end, 0)
        axes.set_frame_on(False)  # it would cover the outermost cells
        axes.set_ylabel("Time (s)" if interval else "Spectrum")
        figures.add_colour_bar(figure, image, label)
        figures.save(figure, file)


def _frame(summary: Summary, title: str, height: int) -> tuple[Any, Any, Values]:
    """A figure, its axes, and where the channels lie on them."""
    file, places = summary.file, summary.file.frequencies
    is_even = places is not None and np.allclose(
        np.diff(places), places[1] - places[0], 1e-3, 0
    )
    if places is None or not is_even:
        places = np.arange(file.channels, dtype=float)
    half = abs(places[1] - places[0]) / 2
    span = places.min() - half, places.max() + half
    figure, axes, hertz = figures.frame(
        f"{PurePath(file.name).name}: {title}",
        f"{file.summary()}, {summary.share()}",
        span,
        height,
        are_offsets=False,
    )
    if is_even:
        return figure, axes, places / hertz
    axes.set(xlim=span, xlabel="Channel")
    return figure, axes, places
