# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a survey.

The axes have a fixed size in pixels, at least that of the largest waterfall, so every
cell gets a pixel of its own and no burst or carrier is resampled away.
"""

import heapq
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, Rectangle

from ..figures import (
    CELLS,
    EVENT_COLOUR,
    FLAG_COLOUR,
    LEVEL_LABEL,
    SPECTRUM_HEIGHT,
    WATERFALL_HEIGHT,
    WIDTH,
    add_colour_bar,
    envelope,
    frame,
    legend,
    level_range,
    save,
)
from .result import FLOOR_DB, Survey, Values, decibels

_MOST_BOXES = 500
_BOX_PIXELS = 2


def draw_spectrum(survey: Survey, file: BinaryIO) -> None:
    """Write the mean and peak spectra, and any cleaned one, as a PNG."""
    with style.context("default"):
        figure, axes, hertz = _frame(survey, SPECTRUM_HEIGHT)
        mean, peak = decibels(survey.mean), decibels(survey.peak)
        span = min(survey.averages, survey.segments) * survey.hop / survey.rate
        traces = [
            (peak, "#e69f00", f"Peak of {_duration(span)} averages"),
            (mean, "#0b5394", "Mean"),
        ]
        if survey.flags:
            traces.append((decibels(survey.flags.cleaned), "#009e73", "Cleaned"))
        for levels, colour, label in traces:
            x, y = envelope(survey.frequencies / hertz, levels)
            axes.plot(x, y, color=colour, linewidth=0.9, label=label, zorder=3)
        low, high = level_range(
            min(np.nanmin(t[0]) for t in traces), float(np.nanmax(peak))
        )
        margin = 0.04 * (high - low)
        axes.set_ylim(low - margin, high + margin)
        axes.set_ylabel(LEVEL_LABEL)
        axes.grid(color="0.9")
        legend(axes)
        save(figure, file)


def draw_waterfall(survey: Survey, file: BinaryIO) -> None:
    """Write the waterfall as a PNG, with time running down."""
    with style.context("default"):
        save(_waterfall(survey, "inferno")[0], file)


def draw_mask(survey: Survey, file: BinaryIO) -> None:
    """Write the waterfall in grey, under the detector's mask and a box for each event."""
    assert survey.flags
    with style.context("default"):
        figure, axes, hertz, seconds = _waterfall(survey, "gray")
        mask = survey.flags.mask
        cell = np.outer(
            _cell_sizes(mask.spectra, mask.spectra_per_row),
            _cell_sizes(len(survey.frequencies), mask.bins_per_column),
        )
        tint = np.empty((*cell.shape, 4))
        tint[:] = to_rgba(FLAG_COLOUR)
        tint[..., 3] = 0.6 * np.sqrt(mask.power / cell)
        axes.set_autoscale_on(False)
        axes.imshow(tint, extent=axes.images[0].get_extent(), **CELLS)

        # A box stands off, so that it does not hide a thin event.
        x = _BOX_PIXELS * np.ptp(axes.get_xlim()) / WIDTH
        y = _BOX_PIXELS * np.ptp(axes.get_ylim()) / WATERFALL_HEIGHT
        samples, start = survey.rate * seconds, survey.skipped / seconds
        events = survey.flags.events
        boxed = heapq.nlargest(_MOST_BOXES, events, key=lambda e: e.power * e.samples)
        boxes = [
            Rectangle(
                (event.low / hertz - x, start + event.start / samples - y),
                (event.high - event.low) / hertz + 2 * x,
                event.samples / samples + 2 * y,
            )
            for event in boxed
        ]
        outline = {"facecolor": "none", "edgecolor": EVENT_COLOUR, "linewidth": 0.7}
        axes.add_collection(PatchCollection(boxes, zorder=4, **outline))
        label = (
            "Event"
            if len(boxed) == len(events)
            else f"The {len(boxed)} strongest of {len(events)} events"
        )
        keys = [Patch(color=FLAG_COLOUR, label="Flagged"), Patch(label=label, **outline)]
        legend(axes, handles=keys)
        save(figure, file)


def draw_occupancy(survey: Survey, file: BinaryIO) -> None:
    """Write the share of the time for which each bin is flagged as a PNG."""
    assert survey.flags
    with style.context("default"):
        figure, axes, hertz = _frame(survey, SPECTRUM_HEIGHT)
        x, y = envelope(survey.frequencies / hertz, 100 * survey.flags.occupancy)
        axes.fill_between(x, y, step="mid", color=FLAG_COLOUR, linewidth=0.9, zorder=3)
        axes.set_ylim(0, 102)
        axes.set_ylabel("Time flagged (%)")
        axes.grid(color="0.9")
        save(figure, file)


def _waterfall(survey: Survey, colours: str) -> tuple[Any, Any, float, float]:
    """A waterfall's figure, its axes, and the Hz and seconds in their units."""
    figure, axes, hertz = _frame(survey, WATERFALL_HEIGHT)
    levels = decibels(survey.waterfall.power)
    heard = levels[levels > FLOOR_DB]  # gaps of zeros must not set the scale
    floor = np.percentile(heard, 10) if heard.size else FLOOR_DB
    low, high = level_range(floor, levels.max())

    times, columns = survey.skipped + survey.row_edges(), survey.column_edges() / hertz
    seconds, unit = (1.0, "s") if times[-1] >= 0.1 else (1e-3, "ms")
    times, start = times / seconds, survey.skipped / seconds
    image = axes.imshow(
        levels,
        cmap=colours,
        vmin=low,
        vmax=high,
        extent=(columns[0], _even_end(columns), _even_end(times), times[0]),
        **CELLS,
    )
    # Start the scale at the first sample where that is within a pixel of the first row.
    is_near = times[0] - start <= (times[-1] - start) / WATERFALL_HEIGHT
    top = start if is_near else times[0]
    axes.set_ylim(_visible_end(times, WATERFALL_HEIGHT), top)
    axes.set_frame_on(False)  # it would cover the outermost cells
    axes.set_ylabel(f"Time ({unit})")
    add_colour_bar(figure, image, LEVEL_LABEL)
    return figure, axes, hertz, seconds


def _cell_sizes(count: int, each: int) -> Any:
    return np.minimum(count - np.arange(0, count, each), each)


def _frame(survey: Survey, height: int) -> tuple[Any, Any, float]:
    columns = survey.column_edges()
    span = columns[0], _visible_end(columns, WIDTH)
    return frame(
        PurePath(survey.name).name, survey.summary(), span, height, survey.centre is None
    )


def _even_end(edges: Values) -> float:
    """Where the last cell would end if it were as large as the first."""
    return float(edges[-2] + edges[1] - edges[0])


def _visible_end(edges: Values, pixels: int) -> float:
    """The last edge, moved out if that is needed to give the last cell a pixel."""
    pixel = (edges[-1] - edges[0]) / pixels
    return float(min(max(edges[-1], edges[-2] + 2 * pixel), _even_end(edges)))


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"
