# SPDX-License-Identifier: GPL-3.0-or-later
"""A block's ports, as the arrays that fit them."""

import math
from typing import NamedTuple

import numpy as np

from ..gpudsp_python import block, port_types
from .libraries import Dtype


class Port(NamedTuple):
    dtype: Dtype
    shape: tuple[int, ...]
    """Of one item."""

    def takes(self, shape: tuple[int, ...]) -> bool:
        """An item may also be flat, as GNU Radio has it, so (items, 1) is (items,)."""
        return len(shape) > 0 and shape[1:] in (self.shape, (math.prod(self.shape),))

    def shape_for(self, items: int | str) -> str:
        return str((items, *self.shape)).replace("'", "")


def ports_of(subject: block) -> tuple[list[Port], list[Port]]:
    """Its inputs and its outputs."""
    inputs, outputs = (
        [Port(np.dtype(code), shape) for code, shape in side]
        for side in port_types(subject)
    )
    return inputs, outputs
