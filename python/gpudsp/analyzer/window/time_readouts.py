# SPDX-License-Identifier: GPL-3.0-or-later
"""The waterfall's readings and its time scale, as text."""

import math
from contextlib import suppress
from datetime import datetime, timezone

from ... import quantities
from .band import Span, decibels
from .fields import duration
from .lines import Lines
from .model import Model
from .readouts import frequency
from .time_view import TimeView

_GAP = "    "


def _length(seconds: float) -> str:
    return f"{seconds / 60:.1f} min" if seconds >= 100 else duration(seconds, 3)


def time_scale(view: TimeView) -> tuple[Span, str, bool]:
    """An axis's range and label, and whether it gives ages.

    Far from the origin it counts from a round time, which keeps its numbers short.
    """
    lines, origin = view.lines(), view.origin()
    seconds = lines.height() * lines.step
    size, unit = (1.0, "Seconds") if seconds >= 0.25 else (1e-3, "ms")
    if seconds < 2e-4:
        size, unit = 1e-6, "us"
    if not origin.name:
        return (-seconds / size, 0.0), f"{unit} ago", True
    first, label = lines.times()[0] - origin.time, f"{unit} from the {origin.name}"
    if abs(first) > 20 * seconds:
        decade = 10 ** math.ceil(math.log10(seconds))
        base = math.floor(first / decade) * decade
        first, label = first - base, f"{label} {base:+.10g} s"
    return (first / size, (first + seconds) / size), label, False


def state_line(model: Model) -> str:
    if not (history := model.history).runs:
        return ""
    kept, most = _length(history.seconds()), _length(history.most_seconds())
    return f"{_length(model.time.lines().step)} a pixel{_GAP}History {kept} of {most}"


def box_line(model: Model) -> str:
    if not (box := model.markers.box):
        return ""
    (start, stop), (low, high) = box.times, box.band
    parts = ["Box", duration(stop - start, 4), quantities.show(high - low, "Hz", 4)]
    return _GAP.join(parts + _powers(model, box.power, box.peak))


def cursor_line(model: Model, span: Span, width: int) -> str:
    """For a waterfall of this span and width."""
    if not (cursor := model.cursor) or not model.history.runs:
        return ""
    shown, origin = model.time.lines(), model.time.origin()
    row = min(max(int(cursor.y), 0), shown.height() - 1)
    line = Lines(shown.stop - row - 1, shown.stop - row, shown.step)
    time, places = sum(line.times()) / 2, max(-math.floor(math.log10(line.step)), 0)
    since = time - origin.time
    when = f"{since:+.{places}f} s" if origin.name else f"{-since:.{places}f} s ago"
    parts, rows = [when], model.history.nearest(time)
    if cursor.hz is not None:
        pixel_hz = (span[1] - span[0]) / width
        parts.append(frequency(cursor.hz, 10 * pixel_hz))
        column = min(max(round((cursor.hz - span[0]) / pixel_hz - 0.499), 0), width - 1)
        if power := model.picture(line, span, width)[0][0, column]:
            rbw = (model.detail or rows).band.rbw
            parts.append(f"{decibels(power) + model.offset_at(rbw):.1f} {model.unit()}")
    elif (powers := model.zero_span()) is not None:
        parts += _powers(model, *powers[row])
    if rows.start <= time < rows.stop and (date := rows.date_at(time)) is not None:
        parts += _time_of_day(date, places)
    return _GAP.join(parts)


def _powers(model: Model, mean: float, peak: float) -> list[str]:
    return [
        f"{name} {decibels(power) + model.view.offset_db:.2f} {model.power_unit()}"
        for name, power in (("mean", mean), ("peak", peak))
        if 0 < power < math.inf
    ]


def _time_of_day(date: float, places: int) -> list[str]:
    with suppress(ValueError, OverflowError, OSError):  # beyond the calendar
        text = datetime.fromtimestamp(date, timezone.utc).strftime("%H:%M:%S.%f")
        return [f"{text[: 9 + places].rstrip('.')} UTC"]
    return []
