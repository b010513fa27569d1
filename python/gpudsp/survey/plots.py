# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a survey.

The axes have a fixed size in pixels, at least that of the largest waterfall, so every
cell gets a pixel of its own and no burst or carrier is resampled away.
"""

import warnings
from pathlib import PurePath
from typing import Any, BinaryIO

import numpy as np
from matplotlib import style
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ..errors import printable
from ..quantities import prefix_for
from .result import FLOOR_DB, Survey, Values, decibels
from .waterfall import MAX_COLUMNS, MAX_ROWS

_DPI = 100
_LEFT, _RIGHT, _BOTTOM, _TOP = 90, 120, 62, 72  # margins in pixels
_WIDTH = MAX_COLUMNS
_SPECTRUM_HEIGHT = 440
_WATERFALL_HEIGHT = MAX_ROWS + 4  # room for the zero, and to widen a thin last row
_LEAST_RANGE_DB = 20.0
_MOST_RANGE_DB = 160.0
_TITLE_LETTERS = 90
_LEVEL_LABEL = "Power spectral density (dBFS/Hz)"
_FLAG_COLOUR, _EVENT_COLOUR = "#ff5a1f", "#00c8ff"
_BOX_PIXELS = 2
# Cells lie above the ticks, which reach into the outermost ones.
_CELLS = {"aspect": "auto", "interpolation": "nearest", "zorder": 3}


def draw_spectrum(survey: Survey, file: BinaryIO) -> None:
    """Write the mean and peak spectra, and any cleaned one, as a PNG."""
    with style.context("default"):
        figure, axes, hertz = _frame(survey, _SPECTRUM_HEIGHT)
        mean, peak = decibels(survey.mean), decibels(survey.peak)
        span = min(survey.averages, survey.segments) * survey.hop / survey.rate
        traces = [
            (peak, "#e69f00", f"Peak of {_duration(span)} averages"),
            (mean, "#0b5394", "Mean"),
        ]
        if survey.flags:
            traces.append((decibels(survey.flags.cleaned), "#009e73", "Cleaned"))
        for levels, colour, label in traces:
            x, y = _envelope(survey.frequencies / hertz, levels)
            axes.plot(x, y, color=colour, linewidth=0.9, label=label, zorder=3)
        low, high = _level_range(min(t[0].min() for t in traces), peak.max())
        margin = 0.04 * (high - low)
        axes.set_ylim(low - margin, high + margin)
        axes.set_ylabel(_LEVEL_LABEL)
        axes.grid(color="0.9")
        _legend(axes)
        _save(figure, file)


def draw_waterfall(survey: Survey, file: BinaryIO) -> None:
    """Write the waterfall as a PNG, with time running down."""
    with style.context("default"):
        _save(_waterfall(survey, "inferno")[0], file)


def draw_mask(survey: Survey, file: BinaryIO) -> None:
    """Write the waterfall in grey, under the flagger's mask and a box for each event."""
    assert survey.flags
    with style.context("default"):
        figure, axes, hertz, seconds = _waterfall(survey, "gray")
        mask = survey.flags.mask
        cell = np.outer(
            _cell_sizes(mask.spectra, mask.spectra_per_row),
            _cell_sizes(len(survey.frequencies), mask.bins_per_column),
        )
        tint = np.empty((*cell.shape, 4))
        tint[:] = to_rgba(_FLAG_COLOUR)
        tint[..., 3] = 0.6 * np.sqrt(mask.power / cell)
        axes.set_autoscale_on(False)
        axes.imshow(tint, extent=axes.images[0].get_extent(), **_CELLS)

        # A box stands off, so that it does not hide a thin event.
        x = _BOX_PIXELS * np.ptp(axes.get_xlim()) / _WIDTH
        y = _BOX_PIXELS * np.ptp(axes.get_ylim()) / _WATERFALL_HEIGHT
        samples, start = survey.rate * seconds, survey.skipped / seconds
        boxes = [
            Rectangle(
                (event.low / hertz - x, start + event.start / samples - y),
                (event.high - event.low) / hertz + 2 * x,
                event.samples / samples + 2 * y,
            )
            for event in survey.flags.events
        ]
        outline = {"facecolor": "none", "edgecolor": _EVENT_COLOUR, "linewidth": 0.7}
        axes.add_collection(PatchCollection(boxes, zorder=4, **outline))
        keys = [
            Patch(color=_FLAG_COLOUR, label="Flagged"),
            Patch(label="Event", **outline),
        ]
        _legend(axes, handles=keys)
        _save(figure, file)


def draw_occupancy(survey: Survey, file: BinaryIO) -> None:
    """Write the share of the time for which each bin is flagged as a PNG."""
    assert survey.flags
    with style.context("default"):
        figure, axes, hertz = _frame(survey, _SPECTRUM_HEIGHT)
        x, y = _envelope(survey.frequencies / hertz, 100 * survey.flags.occupancy)
        axes.fill_between(x, y, step="mid", color=_FLAG_COLOUR, linewidth=0.9, zorder=3)
        axes.set_ylim(0, 102)
        axes.set_ylabel("Time flagged (%)")
        axes.grid(color="0.9")
        _save(figure, file)


def _waterfall(survey: Survey, colours: str) -> tuple[Any, Any, float, float]:
    """A waterfall's figure, its axes, and the Hz and seconds in their units."""
    figure, axes, hertz = _frame(survey, _WATERFALL_HEIGHT)
    levels = decibels(survey.waterfall.power)
    heard = levels[levels > FLOOR_DB]  # gaps of zeros must not set the scale
    floor = np.percentile(heard, 10) if heard.size else FLOOR_DB
    low, high = _level_range(floor, levels.max())

    times, columns = survey.skipped + survey.row_edges(), survey.column_edges() / hertz
    seconds, unit = (1.0, "s") if times[-1] >= 0.1 else (1e-3, "ms")
    times, start = times / seconds, survey.skipped / seconds
    image = axes.imshow(
        levels,
        cmap=colours,
        vmin=low,
        vmax=high,
        extent=(columns[0], _even_end(columns), _even_end(times), times[0]),
        **_CELLS,
    )
    # Start the scale at the first sample where that is within a pixel of the first row.
    is_near = times[0] - start <= (times[-1] - start) / _WATERFALL_HEIGHT
    top = start if is_near else times[0]
    axes.set_ylim(_visible_end(times, _WATERFALL_HEIGHT), top)
    axes.set_frame_on(False)  # it would cover the outermost cells
    axes.set_ylabel(f"Time ({unit})")
    bar = _add_axes(figure, _LEFT + _WIDTH + 20, 18, _WATERFALL_HEIGHT)
    figure.colorbar(image, cax=bar, label=_LEVEL_LABEL)
    return figure, axes, hertz, seconds


def _cell_sizes(count: int, each: int) -> Any:
    return np.minimum(count - np.arange(0, count, each), each)


def _legend(axes: Any, **options: Any) -> None:
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0}
    axes.legend(ncol=3, frameon=False, **place, **options)


def _frame(survey: Survey, height: int) -> tuple[Any, Any, float]:
    """A titled figure, its axes, and the Hz in one unit of their frequency scale."""
    size = ((_LEFT + _WIDTH + _RIGHT) / _DPI, (_BOTTOM + height + _TOP) / _DPI)
    figure = Figure(figsize=size, dpi=_DPI)
    axes = _add_axes(figure, _LEFT, _WIDTH, height)

    title = printable(PurePath(survey.name).name)
    if len(title) > _TITLE_LETTERS:
        title = title[: _TITLE_LETTERS - 1] + "…"
    above = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset pixels"}
    axes.annotate(title.replace("$", r"\$"), xytext=(0, 38), size=13, **above)
    axes.annotate(survey.summary(), xytext=(0, 13), size=9.5, color="0.35", **above)

    columns = survey.column_edges()
    hertz, prefix = prefix_for(np.abs(columns).max())
    axes.set_xlim(columns[0] / hertz, _visible_end(columns, _WIDTH) / hertz)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(axis="x", nbins=12, steps=[1, 2, 5, 10])
    quantity = "Frequency offset" if survey.centre is None else "Frequency"
    axes.set_xlabel(f"{quantity} ({prefix}Hz)")
    return figure, axes, hertz


def _add_axes(figure: Any, left: int, width: int, height: int) -> Any:
    across, down = figure.bbox.size
    return figure.add_axes((left / across, _BOTTOM / down, width / across, height / down))


def _even_end(edges: Values) -> float:
    """Where the last cell would end if it were as large as the first."""
    return float(edges[-2] + edges[1] - edges[0])


def _visible_end(edges: Values, pixels: int) -> float:
    """The last edge, moved out if that is needed to give the last cell a pixel."""
    pixel = (edges[-1] - edges[0]) / pixels
    return float(min(max(edges[-1], edges[-2] + 2 * pixel), _even_end(edges)))


def _envelope(x: Values, y: Values) -> tuple[Values, Values]:
    """Thin a trace to the lowest and highest point in each half pixel."""
    step = len(x) // (2 * _WIDTH)
    if step < 2:
        return x, y
    starts = np.arange(0, len(x), step)
    extremes = (np.minimum.reduceat(y, starts), np.maximum.reduceat(y, starts))
    return np.repeat(x[starts], 2), np.column_stack(extremes).ravel()


def _level_range(low: float, high: float) -> tuple[float, float]:
    low = max(low, high - _MOST_RANGE_DB)
    return low, max(high, low + _LEAST_RANGE_DB)


def _duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1e3:.3g} ms"


def _save(figure: Any, file: BinaryIO) -> None:
    with warnings.catch_warnings():
        # A letter of the file's name that the font lacks is drawn as a box.
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not"
        )
        figure.savefig(file, format="png")
