# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws a report."""

from datetime import datetime, timezone
from typing import Any, BinaryIO

import numpy as np
from matplotlib import dates, style
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from .. import figures
from ..figures import CELLS, FLAG_COLOUR, SPECTRUM_HEIGHT, WATERFALL_HEIGHT, WIDTH
from ..survey.result import FLOOR_DB
from .report import BUSY_DB, Report

_DAY_S = 86400
_LEAST_PIXELS = 2
_KINDS = {"steady": "#0b5394", "burst": "#e69f00", "mask": "#d0021b"}


def draw_waterfall(report: Report, file: BinaryIO) -> None:
    """Write the spectra over time as a PNG. What was not logged is white."""
    with style.context("default"):
        figure, axes, hertz = _frame_with_time(report)
        heard = report.levels[report.levels > FLOOR_DB]
        ends = np.percentile(heard, [10, 100]) if heard.size else (FLOOR_DB, FLOOR_DB)
        low, high = figures.level_range(*ends)
        extent = (*np.divide(report.span, hertz), *axes.get_ylim())
        image = axes.imshow(
            report.levels, cmap="inferno", vmin=low, vmax=high, extent=extent, **CELLS
        )
        figures.add_colour_bar(
            figure, image, figures.LEVEL_LABEL if report.is_own else "Level (dB)"
        )
        figures.save(figure, file)


def draw_occupancy(report: Report, file: BinaryIO) -> None:
    """Write the share of the time for which each frequency was in use as a PNG."""
    with style.context("default"):
        figure, axes, hertz = _frame(report, SPECTRUM_HEIGHT)
        edges = np.linspace(*report.span, len(report.occupancy) + 1) / hertz
        shares = 100 * np.append(report.occupancy, report.occupancy[-1])
        axes.fill_between(
            edges, shares, step="post", color=FLAG_COLOUR, linewidth=0.9, zorder=3
        )
        axes.set_ylim(0, 102)
        axes.set_ylabel(
            "Time occupied (%)"
            if report.is_own
            else f"Lines {BUSY_DB:g} dB over the noise (%)"
        )
        axes.grid(color="0.9")
        figures.save(figure, file)


def draw_events(report: Report, file: BinaryIO) -> None:
    """Write a box for each event as a PNG."""
    with style.context("default"):
        figure, axes, hertz = _frame_with_time(report)
        x = _LEAST_PIXELS * np.ptp(report.span) / WIDTH / 2
        y = _LEAST_PIXELS * np.ptp(report.period) / WATERFALL_HEIGHT / 2
        for kind, colour in _KINDS.items():
            sides = [
                (m.low - x, m.high + x, m.start - y, m.stop + y)
                for m in report.marks
                if m.kind == kind
            ]
            corners = np.reshape(sides, (-1, 4))[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
            axes.add_collection(
                PolyCollection(
                    corners / (hertz, _DAY_S), color=colour, linewidth=0, zorder=3
                ),
                autolim=False,
            )
        axes.grid(color="0.9")
        shown = (
            f"The {len(report.marks)} strongest of "
            if len(report.marks) < report.events
            else ""
        )
        keys = [
            Patch(color=colour, label=kind.title()) for kind, colour in _KINDS.items()
        ]
        figures.legend(axes, handles=keys, title=f"{shown}{report.events} events")
        figures.save(figure, file)


def _frame(report: Report, height: int) -> tuple[Any, Any, float]:
    start, stop = (
        f"{datetime.fromtimestamp(end, timezone.utc):%Y-%m-%d %H:%M:%S}"
        for end in report.period
    )
    summary = f"{start} to {stop}{' UTC' * report.is_own}, {report.lines} lines"
    return figures.frame(report.name, summary, report.span, height, are_offsets=False)


def _frame_with_time(report: Report) -> tuple[Any, Any, float]:
    """Time runs down, in days since 1970 as matplotlib counts them."""
    figure, axes, hertz = _frame(report, WATERFALL_HEIGHT)
    ticks = dates.AutoDateLocator(timezone.utc, minticks=3, maxticks=12)
    axes.yaxis.set_major_locator(ticks)
    form = "%H:%M:%S" if np.ptp(report.period) < 3600 else "%m-%d\n%H:%M"
    axes.yaxis.set_major_formatter(dates.DateFormatter(form, timezone.utc))
    axes.tick_params(axis="y", labelsize=9)
    axes.set_ylim(report.period.stop / _DAY_S, report.period.start / _DAY_S)
    axes.set_ylabel("Time (UTC)" if report.is_own else "Time, as logged")
    return figure, axes, hertz
