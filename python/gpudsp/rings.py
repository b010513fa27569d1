# SPDX-License-Identifier: GPL-3.0-or-later
"""Which vector lengths suit GNU Radio's rings, whose size is a whole number of pages."""

import math

RING_STEP = 1024  # floats in a page. A ring of other lengths needs up to so many vectors.
_MOST_RING_FLOATS = 2**29


def fits_a_ring(floats: int) -> bool:
    """Whether GNU Radio can buffer vectors of this length at all."""
    return math.lcm(floats, RING_STEP) <= _MOST_RING_FLOATS
