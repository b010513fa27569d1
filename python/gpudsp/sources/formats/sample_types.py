# SPDX-License-Identifier: GPL-3.0-or-later
"""How one sample is stored, and the type in which the blocks get it."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import GpudspError

_DATATYPE = re.compile(r"([cr])(f32|f64|i32|i16|i8|u32|u16|u8)(_le|_be)?")

NATIVE = ("cf32", "cf64", "rf32", "rf64", "ci16", "ri16", "ci8", "ri8", "cu8")
"""The values of the blocks' `input` argument."""

# Other programs' names for the types, which are also the extensions of their files.
_OTHER_NAMES = {
    "cu8": ("complex16u",),
    "ci8": ("cs8", "sc8", "c8", "complex16s"),
    "cu16": ("complex32u",),
    "ci16": ("cs16", "sc16", "c16", "complex32s"),
    "ci32": ("cs32", "sc32"),
    "cf32": ("fc32", "cfile", "complex"),
    "cf64": ("fc64",),
}
_SIGMF_NAMES = {other: name for name, others in _OTHER_NAMES.items() for other in others}


def sigmf_spelling(name: str) -> str:
    """A type's name in SigMF's letters, with any suffix for its byte order."""
    stem, mark, order = name.strip().lower().partition("_")
    return _SIGMF_NAMES.get(stem, re.sub(r"^(cs|sc)(?=\d+$)", "ci", stem)) + mark + order


@dataclass(frozen=True)
class SampleType:
    """A real value, or an I/Q pair with I first."""

    is_complex: bool
    kind: str  # f, i or u: float, signed or unsigned
    bits: int  # of one component
    big_endian: bool = False
    used_bits: int | None = None  # if signed integers fill only their low bits
    # Whether its name did, as a packet format has a byte order of its own.
    states_order: bool = field(default=False, compare=False)

    @classmethod
    def parse(cls, name: str) -> "SampleType":
        """Read a SigMF datatype, little-endian unless it says, or a raw extension."""
        match = _DATATYPE.fullmatch(sigmf_spelling(name))
        if not match:
            raise GpudspError(
                f"unsupported sample type {name!r:.60}; the types are cu8, cs8, cs16, "
                "cf32 and SigMF's core datatypes, such as ri16_le"
            )
        is_complex, kind, bits = match[1] == "c", match[2][0], int(match[2][1:])
        return cls(is_complex, kind, bits, match[3] == "_be", None, bool(match[3]))

    @property
    def name(self) -> str:
        """The SigMF name, with no suffix if little-endian, as the blocks spell it."""
        order = "_be" if self.big_endian and self.bits > 8 else ""
        return f"{'c' if self.is_complex else 'r'}{self.kind}{self.bits}{order}"

    @property
    def sigmf_name(self) -> str:
        """As core:datatype spells it."""
        return self.name + ("_le" if self.bits > 8 and not self.big_endian else "")

    @property
    def size(self) -> int:
        """Bytes in one sample."""
        return self.bits // 8 * (2 if self.is_complex else 1)

    def view(self, rows: NDArray[np.uint8]) -> NDArray[Any]:
        """Rows of bytes of a native type, as a block's `process` takes them."""
        if self.kind == "f":
            return rows.view(f"{'c' if self.is_complex else 'f'}{self.size}")[:, 0]
        values = rows.view(f"{self.kind}{self.bits // 8}")
        return values if self.is_complex else values[:, 0]

    @property
    def native(self) -> "SampleType":
        """The type in which the blocks get these samples: this one, or else floats."""
        if self.name in NATIVE and not self.used_bits:
            return self
        return SampleType(self.is_complex, "f", max(self.bits, 32))
