# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of several tunings to believe at each frequency."""

from collections.abc import Sequence

import numpy as np

from ..sources.sweep import USABLE
from .result import Values

_FADE = 0.05  # of the rate, from one tuning to the next
_DC_WIDTH = 0.01  # of the rate, on each side
_LAST_RESORT = 1e-12


class Coverage:
    """A tuning's edges and its DC spike count only where no other has a better view.

    A sweep has a `span`, and what lies outside it does not count at all.
    """

    def __init__(
        self,
        tunings: Sequence[float],
        span: tuple[float, float] | None,
        offsets: Values,
        rate: float,
        rbw: float,
    ) -> None:
        self.spacing = float(offsets[1] - offsets[0]) if len(offsets) > 1 else rate
        self.offsets = offsets
        ends: tuple[float, float] = span or (
            min(tunings) + offsets[0],
            max(tunings) + offsets[-1],
        )
        self.low, self.high = ends
        self.is_stitched = len(tunings) > 1
        self._tunings = np.array(tunings)
        self._rate, self._dc = rate, max(_DC_WIDTH * rate, 2 * rbw)
        self.weights = np.maximum(self._trust(offsets), _LAST_RESORT)

    def shows(self, centre: float, low: float, high: float) -> bool:
        """Whether a signal there would be seen at that tuning, and be believed."""
        middle = (low + high) / 2
        offset = middle - centre
        slack = self.spacing / 2
        if not self.offsets[0] - slack <= offset <= self.offsets[-1] + slack:
            return False
        if high < self.low or low > self.high:
            return False
        is_more_than_dc = abs(offset) <= self._dc < (high - low) / 2
        return bool(
            not self.is_stitched
            or is_more_than_dc
            or self._trust(np.array(offset)) > 0
            or not self._trust(middle - self._tunings).any()
        )

    def keeps(self, centre: float, low: float, high: float) -> bool:
        """Whether to believe a signal that was found at that tuning."""
        return not self.is_stitched or self.shows(centre, low, high)

    def _trust(self, offsets: Values) -> Values:
        away = np.abs(offsets)
        from_edge = (USABLE - away / self._rate) / _FADE
        trust: Values = np.clip(np.minimum(from_edge, away / self._dc - 1), 0, 1)
        return trust
