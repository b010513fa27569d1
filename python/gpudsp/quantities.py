# SPDX-License-Identifier: GPL-3.0-or-later
"""Numbers with SI prefixes, as people type and read them."""

import math
import re

MOST_HERTZ = 1e12  # SigMF's limit, for rates and frequencies alike

_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9}
# A lower-case m alone could be milli, so it needs its unit.
_QUANTITY = re.compile(
    r"([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:[eE]([-+]?\d{1,4}))?"
    r"\s*([kKMgG]?|m(?=.))(?i:Hz|sps|S/s)?"
)


def scaled(digits: str, prefix: str, exponent: int = 0) -> float:
    """The value of `digits` kilo, mega or giga, rounded once so that 868.95M is exact."""
    return float(f"{digits}e{exponent + _EXPONENTS[prefix.lower()]}")


def parse(text: str) -> float:
    """Read `2.4M`, `2.4e6`, `2400000` or `2.4 MHz`; raise ValueError for all else."""
    if match := _QUANTITY.fullmatch(text.strip()):
        value = scaled(match[1], match[3], int(match[2] or 0))
        if math.isfinite(value):
            return value
    raise ValueError(f"{text!r} is not a number such as 2.4M, 2.4e6 or 2400000")


def prefix_for(value: float) -> tuple[float, str]:
    """The factor and the SI prefix in which `value` reads best."""
    for factor, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= factor:
            return factor, prefix
    return 1.0, ""


def show(value: float, unit: str, digits: int = 10) -> str:
    """Write a value for people, such as `868.95 MHz`."""
    factor, prefix = prefix_for(float(f"{value:.{digits}g}"))  # 999.7 may round to 1 k
    return f"{value / factor:.{digits}g} {prefix}{unit}"
