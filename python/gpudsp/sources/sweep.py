# SPDX-License-Identifier: GPL-3.0-or-later
"""Steps a radio over a span that is wider than its rate."""

import math
import time
from typing import NamedTuple

from ..errors import GpudspError, Option

USABLE = 0.375  # of the rate, on each side of the centre; filters roll off beyond it
# Tunings come in pairs, so that each shows what the other's DC spike hides.
_PAIR_GAP, _MOST_STRIDE = 0.3, 0.95
_MOST_TUNINGS = 100_000
_USUAL_SETTLE_S = 0.1  # the radio block's


class Plan(NamedTuple):
    """What the user asks of a sweep."""

    low: float
    high: float
    dwell: int  # the samples at each tuning
    settle: float | None  # the seconds that are dropped before them
    seconds: float  # after which no further pass begins
    outlasts_loss: bool  # whether to wait for a radio that is lost


class Sweep:
    """The order of the tunings, and when to stop."""

    def __init__(self, plan: Plan, rate: float) -> None:
        width = plan.high - plan.low
        pairs = math.ceil(width / (_MOST_STRIDE * rate))
        if 2 * pairs > _MOST_TUNINGS:
            raise GpudspError(
                Option("sweep"),
                f" needs {2 * pairs} tunings at this rate, and {_MOST_TUNINGS} is the "
                "limit",
            )
        self.plan = plan
        self.tunings = [
            float(
                round(plan.low + (pair + 0.5) * width / pairs + side * _PAIR_GAP * rate)
            )
            for pair in range(pairs)
            for side in (-0.5, 0.5)
        ]
        settle = _USUAL_SETTLE_S if plan.settle is None else plan.settle
        self.pass_seconds = len(self.tunings) * (plan.dwell / rate + settle)
        self._step = 0
        self._began = time.monotonic()

    def next_tuning(self) -> float | None:
        """None once the last pass is complete."""
        self._step = (self._step + 1) % len(self.tunings)
        is_over = not self._step and time.monotonic() >= self._began + self.plan.seconds
        return None if is_over else self.tunings[self._step]
