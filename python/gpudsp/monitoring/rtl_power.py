# SPDX-License-Identifier: GPL-3.0-or-later
"""rtl_power's lines: date, time, first Hz, Hz after the last, step, segments, values."""

import math
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np

from ..survey.result import Values

_HEAD_FIELDS = 6


class Head(NamedTuple):
    """All of a line but its values."""

    seconds: float  # since 1970
    low: float
    high: float
    step: float

    @property
    def bins(self) -> int:
        """About how many values it has; some programs repeat the last."""
        return round((self.high - self.low) / self.step)


def line(head: Head, segments: int, values: Values, digits: int) -> bytes:
    """With its newline."""
    when = datetime.fromtimestamp(math.floor(head.seconds), timezone.utc)
    start = (
        f"{when:%Y-%m-%d, %H:%M:%S}, {head.low:.0f}, {head.high:.0f}, {head.step:.12g}"
    )
    rest = f", %.{digits}f" * len(values) % tuple(values.tolist())
    return f"{start}, {segments}{rest}\n".encode()


def read_head(text: str) -> tuple[Head, str]:
    """A line's head and the rest. Raises ValueError if it is no such line."""
    date, time, low, high, step, _, rest = text.split(",", _HEAD_FIELDS)
    hours, minutes, seconds = time.split(":")
    day = datetime.fromisoformat(date.strip()).replace(tzinfo=timezone.utc)
    moment = day.timestamp() + 3600 * int(hours) + 60 * int(minutes) + float(seconds)
    head = Head(moment, float(low), float(high), float(step))
    if not (all(map(math.isfinite, head)) and head.high > head.low and head.step > 0):
        raise ValueError("it has no band")
    # A rounded step may be a little off, but a line that was cut lacks more.
    if not text.endswith("\n") or rest.count(",") + 1 < math.floor(
        head.bins * (1 - 0.005 / head.step)
    ):
        raise ValueError("it is cut short")
    return head, rest


def read_values(head: Head, rest: str) -> Values:
    """NaN stands for what is not finite, which Windows writes as -1.#J."""
    cells = rest.split(",")[: head.bins]
    values = np.array(["nan" if "#" in cell else cell for cell in cells], float)
    return np.where(np.isfinite(values), values, np.nan)
