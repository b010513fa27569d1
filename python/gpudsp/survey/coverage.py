# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of several tunings to believe at each frequency."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..sources.sweep import USABLE
from .result import Values

_FADE = 0.05  # of the rate, from one tuning to the next
_DC_WIDTH = 0.01  # of the rate, on each side
LAST_RESORT = 1e-12  # the weight of a bin that is not trusted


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
        self.bins = round((self.high - self.low) / self.spacing) + 1  # of one grid
        self.is_stitched = len(tunings) > 1
        self._tunings = np.sort(tunings)
        self._rate, self._dc = rate, max(_DC_WIDTH * rate, 2 * rbw)
        self.weights = np.maximum(self._trust(offsets), LAST_RESORT)

    def places(self, centre: float | None) -> tuple[slice, slice]:
        """The bins of the grid that a tuning has, and its own that they are."""
        first = round(((centre or 0) + self.offsets[0] - self.low) / self.spacing)
        start, stop = (
            min(max(n, 0), self.bins) for n in (first, first + len(self.offsets))
        )
        return slice(start, stop), slice(max(start - first, 0), max(stop - first, 0))

    def is_trusted(self, hertz: Values, margin: float) -> NDArray[np.bool_]:
        """Whether some tuning has a good view of all within `margin` of each."""
        far, tunings = USABLE * self._rate, self._tunings
        found = np.zeros(len(hertz), bool)
        for low, high in ((max(-far, self.offsets[0]), -self._dc), (self._dc, far)):
            first = tunings.searchsorted(hertz + margin - high)
            found |= first < tunings.searchsorted(hertz - margin - low)
        return found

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
