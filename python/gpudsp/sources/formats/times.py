# SPDX-License-Identifier: GPL-3.0-or-later
"""Times as SigMF writes them, and as rx_time tags hold them."""

import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

# datetime alone would drop digits past the microsecond, and refuse a leap second.
_FORM = re.compile(
    r"(?P<minute>\d{4}-\d\d-\d\d[T ]\d\d:\d\d):(?P<second>[0-5]\d|60)(?P<fraction>\.\d+)?"
    r" ?(?:Z|UTC|(?P<sign>[-+])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)",
    re.ASCII,
)
_DIGITS = 15  # more could round the fraction up to 1
_EPOCH, _EPOCH_MJD = datetime(1970, 1, 1), 40587


def in_utc(text: str) -> str | None:
    """A time with any UTC offset in SigMF's form, or None if it is none from 1970 on."""
    if not (parts := _utc_parts(text)):
        return None
    minute, second, fraction = parts
    return f"{minute:%Y-%m-%dT%H:%M}:{second}{fraction}Z"


def parse(text: str) -> tuple[int, float] | None:
    """Whole seconds since 1970 and a fraction, or None if `text` is no such time."""
    if not (parts := _utc_parts(text)):
        return None
    minute, second, fraction = parts
    seconds = int((minute - _EPOCH).total_seconds()) + int(second)
    return seconds, float(fraction[: 1 + _DIGITS] or 0)


def _utc_parts(text: str) -> tuple[datetime, str, str] | None:
    """The minute in UTC, and the second and its fraction as they are written."""
    match = _FORM.fullmatch(text.strip().upper())
    if not match:
        return None
    ahead = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    try:
        minute = datetime.fromisoformat(match["minute"])
        minute += ahead if match["sign"] == "-" else -ahead
    except (ValueError, OverflowError):
        return None
    if minute < _EPOCH:
        return None
    return minute, match["second"], match["fraction"] or ""


def later(text: str, seconds: Fraction) -> str:
    """A time so much later, to the nanosecond. What is no time stays as it is."""
    if not seconds or not (parts := _utc_parts(text)):
        return text
    minute, second, fraction = parts
    shift = Decimal(round(seconds * 10**9)).scaleb(-9)
    minutes, rest = divmod(Decimal(second + fraction[: 1 + _DIGITS]) + shift, 60)
    try:
        minute += timedelta(minutes=int(minutes))
    except OverflowError:
        return f"{text} + {shift} s"
    whole, _, digits = f"{rest:f}".partition(".")
    return f"{minute:%Y-%m-%dT%H:%M}:{whole:0>2}.{digits}".rstrip("0").rstrip(".") + "Z"


def from_tag(seconds: int, fraction: float) -> str:
    """The time of an rx_time tag."""
    return later(f"{_EPOCH.isoformat()}Z", seconds + Fraction(fraction))


def from_seconds(seconds: float) -> str:
    """The time so long after 1970, to the microsecond."""
    text = later(f"{_EPOCH.isoformat()}Z", Fraction(round(seconds * 1e6), 10**6))
    whole, _, digits = text.removesuffix("Z").partition(".")
    return f"{whole}.{digits:0<6}Z"  # so that such times sort as text


def now() -> str:
    """The present second, for a log."""
    return f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S}Z"


def from_fields(*fields: int) -> str:
    """The time of a year, month, day, hour, minute, second and millisecond in UTC."""
    return "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z".format(*fields)


def from_milliseconds(count: int) -> str:
    """The time so long after 1970, or the bare count if no calendar reaches that far."""
    try:
        time = _EPOCH + timedelta(milliseconds=count)
    except OverflowError:
        return f"{count} ms"
    return time.isoformat(timespec="milliseconds") + "Z"


def from_mjd(day: Fraction) -> str:
    """The time of a modified Julian date."""
    return later(f"{_EPOCH.isoformat()}Z", (day - _EPOCH_MJD) * 86400)
