# SPDX-License-Identifier: GPL-3.0-or-later
"""What the commands' pictures share. It needs matplotlib."""

import warnings
from typing import Any, BinaryIO

import numpy as np
from matplotlib.figure import Figure

from .errors import printable
from .quantities import prefix_for
from .survey.result import Values
from .survey.waterfall import MAX_COLUMNS, MAX_ROWS

WIDTH = MAX_COLUMNS
SPECTRUM_HEIGHT = 440
WATERFALL_HEIGHT = MAX_ROWS + 4  # room for the zero, and to widen a thin last row
LEVEL_LABEL = "Power spectral density (dBFS/Hz)"
FLAG_COLOUR, EVENT_COLOUR = "#ff5a1f", "#00c8ff"
# Cells lie above the ticks, which reach into the outermost ones.
CELLS = {"aspect": "auto", "interpolation": "nearest", "zorder": 3}

_DPI = 100
_LEFT, _RIGHT, _BOTTOM, _TOP = 90, 120, 62, 72  # margins in pixels
_LEAST_RANGE_DB = 20.0
_MOST_RANGE_DB = 160.0
_TITLE_LETTERS = 90


def frame(
    title: str, summary: str, span: tuple[float, float], height: int, are_offsets: bool
) -> tuple[Any, Any, float]:
    """A titled figure, its axes, and the Hz in one unit of their frequency scale."""
    size = ((_LEFT + WIDTH + _RIGHT) / _DPI, (_BOTTOM + height + _TOP) / _DPI)
    figure = Figure(figsize=size, dpi=_DPI)
    axes = _add_axes(figure, _LEFT, WIDTH, height)

    title = printable(title)
    if len(title) > _TITLE_LETTERS:
        title = title[: _TITLE_LETTERS - 1] + "…"
    above = {"xy": (0, 1), "xycoords": "axes fraction", "textcoords": "offset pixels"}
    axes.annotate(title.replace("$", r"\$"), xytext=(0, 38), size=13, **above)
    axes.annotate(summary, xytext=(0, 13), size=9.5, color="0.35", **above)

    hertz, prefix = prefix_for(max(map(abs, span)))
    axes.set_xlim(span[0] / hertz, span[1] / hertz)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(axis="x", nbins=12, steps=[1, 2, 5, 10])
    axes.set_xlabel(f"{'Frequency offset' if are_offsets else 'Frequency'} ({prefix}Hz)")
    return figure, axes, hertz


def add_colour_bar(figure: Any, coloured: Any, label: str) -> None:
    """Beside axes as high as a waterfall."""
    bar = _add_axes(figure, _LEFT + WIDTH + 20, 18, WATERFALL_HEIGHT)
    figure.colorbar(coloured, cax=bar, label=label)


def legend(axes: Any, **options: Any) -> None:
    """Above the axes, on the right."""
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0}
    axes.legend(ncol=3, frameon=False, **place, **options)


def envelope(x: Values, y: Values) -> tuple[Values, Values]:
    """Thin a trace to the lowest and highest point in each half pixel."""
    step = len(x) // (2 * WIDTH)
    if step < 2:
        return x, y
    starts = np.arange(0, len(x), step)
    extremes = (np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts))
    return np.repeat(x[starts], 2), np.column_stack(extremes).ravel()


def level_range(low: float, high: float) -> tuple[float, float]:
    """The ends of a scale in dB, for levels between these."""
    low = max(low, high - _MOST_RANGE_DB)
    return low, max(high, low + _LEAST_RANGE_DB)


def save(figure: Any, file: BinaryIO) -> None:
    """Write a PNG."""
    with warnings.catch_warnings():
        # A letter of the file's name that the font lacks is drawn as a box.
        warnings.filterwarnings(
            "ignore", "Glyph .* missing|Matplotlib currently does not"
        )
        # The usual level is much slower, and saves a tenth.
        figure.savefig(file, format="png", pil_kwargs={"compress_level": 1})


def _add_axes(figure: Any, left: int, width: int, height: int) -> Any:
    across, down = figure.bbox.size
    return figure.add_axes((left / across, _BOTTOM / down, width / across, height / down))
