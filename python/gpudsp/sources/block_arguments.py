# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks the arguments that the source blocks share."""

from collections.abc import Callable
from typing import Any

from .. import quantities
from ..errors import GpudspError, OptionError
from ..quantities import MOST_HERTZ


def checked(name: str, value: object, convert: Callable[[Any], Any]) -> Any:
    """`convert(value)`, whose error then names the argument. None stays as it is."""
    try:
        return None if value is None else convert(value)
    except (GpudspError, TypeError, ValueError) as error:
        raise OptionError(name, value, str(error)) from None


def as_rate(value: object) -> float:
    """From a number, or from text such as 2.4M."""
    return _hertz(value, 1)


def as_frequency(value: object) -> float:
    """The same for one that may be negative."""
    return _hertz(value, -MOST_HERTZ)


def _hertz(value: object, least: float) -> float:
    hertz = quantities.parse(str(value))
    if not least <= hertz <= MOST_HERTZ:
        raise ValueError(f"must be from {least:g} to {MOST_HERTZ:g}")
    return hertz
