# SPDX-License-Identifier: GPL-3.0-or-later
"""The window's readings, as text."""

import math

import numpy as np

from ... import quantities
from ..feed import Status
from .band import Span, decibels
from .model import Model


def frequency(hz: float, bin_hz: float) -> str:
    """To a tenth of a bin or better."""
    factor, prefix = quantities.prefix_for(hz)
    places = max(0, math.ceil(math.log10(10 * factor / bin_hz)))
    return f"{hz / factor:.{places}f} {prefix}Hz"


def band_powers(model: Model, span: Span) -> tuple[float, float]:
    """The average's, and that of the highest segment since Clear or in the finer rows."""
    mean, peak = model.traces.band_power(span) if model.traces else (math.nan,) * 2
    if (detail := model.detail) and detail.marked == span:
        peaks = detail.band_power(span, slice(None))[1]
        peak = float(np.fmax.reduce(peaks[np.isfinite(peaks)], initial=peak))
    return mean, peak


def marker_lines(model: Model) -> list[str]:
    if not (traces := model.traces) or not traces.power:
        return []
    band, power = traces.band, traces.power[model.view.marker_trace]
    bins, rows = model.markers.bins(band), []
    for number, index in bins.items():
        name, unit = f"M{number + 1}", model.unit()
        hz, level = band.hz(index), decibels(power[index]) + model.offset()
        if model.view.delta and number and 0 in bins:
            name, unit, hz = f"{name}-M1", "dB", hz - band.hz(bins[0])
            level -= decibels(power[bins[0]]) + model.offset()
        rows.append((name, hz, level, unit))
    if span := model.markers.span:
        for name, total in zip(("Band", "Peak"), band_powers(model, span), strict=True):
            if math.isfinite(total):
                level = decibels(total) + model.view.offset_db
                rows.append((name, span[1] - span[0], level, model.power_unit()))
    return [
        f"{name:<5} {frequency(hz, band.bin_hz):>14} {level:8.2f} {unit}"
        for name, hz, level, unit in rows
    ]


def view_line(model: Model, span: Span) -> str:
    if not (traces := model.traces):
        if model.time.has_ended:
            return "The stream ended before it filled a segment; try a smaller FFT size"
        return "Waiting for samples"
    band = traces.band
    centre = band.hz(math.floor(round(band.position((span[0] + span[1]) / 2), 3)))
    parts = [
        f"Centre {quantities.show(centre, 'Hz', _digits(span))}",
        f"Span {quantities.show(span[1] - span[0], 'Hz', 4)}",
        f"RBW {quantities.show(band.rbw, 'Hz', 4)}",
    ]
    if (occupancy := traces.occupancy()) is not None:
        part = occupancy[band.within(model.markers.span or span)]
        if len(part):
            name = "Band occupancy" if model.markers.span else "Occupancy"
            parts.append(f"{name} {part.mean():.1%}")
    return "      ".join(parts)


def _digits(span: Span) -> int:
    """Enough to place the centre within a thousandth of the span."""
    return 3 + math.ceil(math.log10(max(map(abs, span)) / (span[1] - span[0]) + 1))


def rate_line(status: Status, frames_per_second: float | None) -> str:
    """A paused window has no frame rate."""
    rate = quantities.show(status.samples_per_second, "S/s", 3)
    frames = (
        "Paused" if frames_per_second is None else f"{frames_per_second:.0f} frames/s"
    )
    parts = ["Ended"] if status.ended else [rate, frames]
    return "      ".join([status.device, *parts, ""])
