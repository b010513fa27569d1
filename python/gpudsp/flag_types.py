# SPDX-License-Identifier: GPL-3.0-or-later
"""Types for argparse, which take values as people type them."""

import argparse
import re
from collections.abc import Callable

from . import quantities

_MOST_SECONDS = 10**9
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600}


def number(
    least: float,
    most: float,
    example: str = "",
    parse: Callable[[str], float] = quantities.parse,
) -> Callable[[str], float]:
    """An argument type for a quantity within limits. Its refusal advises `example`."""
    allowed = f"from {least:.10g} to {most:.10g}" + (
        f", such as {example}" if example else ""
    )

    def convert(text: str) -> float:
        try:
            value = parse(text)
        except (ValueError, OverflowError):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a number {allowed}"
            ) from None
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f"{text} is not {allowed}")
        return value

    return convert


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Like `number`, for a count, which may be typed as 2^16."""

    def parse(text: str) -> float:
        power = re.fullmatch(r"\s*2(?:\^|\*\*)(\d+)\s*", text)
        return 2.0 ** int(power[1]) if power else quantities.parse(text)

    def convert(text: str) -> int:
        value = number(least, most, parse=parse)(text)
        if not value.is_integer():
            raise argparse.ArgumentTypeError(f"{text} is not a whole number")
        return int(value)

    return convert


def fraction(most: float) -> Callable[[str], float]:
    """Like `number`, for a part of the whole, which may be typed as 50%."""

    def parse(text: str) -> float:
        digits = text.strip().removesuffix("%")
        return float(digits) if digits == text.strip() else float(f"{digits.strip()}e-2")

    return number(0, most, "0.5 or 50%", parse)


def _in_seconds(text: str) -> float:
    text = text.strip().lower()
    unit = next(filter(text.endswith, _SECONDS), "s")
    return float(text.removesuffix(unit)) * _SECONDS[unit]


def span(text: str) -> tuple[float, float]:
    """An argument type for two frequencies, as 88M:108M."""
    low, colon, high = text.partition(":")
    if not colon or frequency(low) >= frequency(high):
        raise argparse.ArgumentTypeError(f"{text!r} is not LOW:HIGH, such as 88M:108M")
    return frequency(low), frequency(high)


def _in_bytes(text: str) -> float:
    digits, prefix = re.findall(r"(?s)^(.*?)\s*([KMGT]?)B?$", text.strip().upper())[0]
    return float(float(digits) * 1000 ** " KMGT".index(prefix or " "))


size = number(0, 1e18, "500M or 20G", _in_bytes)
rate = number(1, quantities.MOST_HERTZ, "2.4M, 2.4e6 or 2400000")
frequency = number(-quantities.MOST_HERTZ, quantities.MOST_HERTZ, "433.92M or 433.92e6")
positive_seconds = number(1e-3, _MOST_SECONDS, "2.5, 300ms, 5min or 1h", _in_seconds)
seconds = number(0, _MOST_SECONDS, "2.5, 300ms, 5min or 1h", _in_seconds)
