# SPDX-License-Identifier: GPL-3.0-or-later
"""Which settings and orders the analyzer takes."""

from collections.abc import Iterator
from numbers import Integral, Real

import numpy as np

from ..errors import OptionError, brief
from ..receiving import MODES
from ..rings import RING_STEP
from .feed import LEAST_NFFT, MOST_NFFT, Settings
from .orders import (
    CONDITIONS,
    Capture,
    Keep,
    Listen,
    Look,
    Mask,
    Order,
    Record,
    SaveBox,
    Storage,
    Trigger,
)

WINDOWS = ("hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar")
MOST_OVERLAP = 0.99
MOST_AVERAGES = 2**20
MOST_DB = 370
_MOST_ODD_NFFT = 16384  # beyond it, such a ring is too large

MOST_MASK_POINTS = 2**20
MOST_MASK_DB = 1000
MOST_SECONDS = 10**6
MOST_LOOK_ROWS = 8192
MOST_COUNT = 2**62  # of samples or bytes
_LEAST_RATE, MOST_HZ = 1e-3, 1e15
_MOST_PATH = 4096

_Rule = tuple[str, bool, str]  # a field, whether it is allowed, and what it must be


def window_spec(text: str) -> str | tuple[str, float]:
    """`Settings.window` as `welch_psd` takes it."""
    if text in WINDOWS:
        return text
    name, _, beta = text.partition(":")
    try:
        if name == "kaiser" and 0 <= float(beta) <= 700:
            return name, float(beta)
    except ValueError:
        pass
    raise OptionError(
        "window",
        text,
        f"must be {', '.join(WINDOWS)} or kaiser:BETA, with BETA from 0 to 700",
    )


def check(settings: Settings) -> None:
    """Raise OptionError for the first setting that is not allowed."""
    window_spec(settings.window)
    nfft, (low, high) = settings.nfft, settings.span
    for name, is_allowed, rule in (
        ("nfft", isinstance(nfft, Integral), "a whole number"),
        ("averages", isinstance(settings.averages, Integral), "a whole number"),
        ("nfft", LEAST_NFFT <= nfft <= MOST_NFFT, f"from {LEAST_NFFT} to {MOST_NFFT}"),
        (
            "nfft",
            nfft <= _MOST_ODD_NFFT or nfft % RING_STEP == 0,
            f"a multiple of {RING_STEP} if above {_MOST_ODD_NFFT}",
        ),
        ("overlap", 0 <= settings.overlap <= MOST_OVERLAP, f"from 0 to {MOST_OVERLAP}"),
        (
            "averages",
            1 <= settings.averages <= MOST_AVERAGES,
            f"from 1 to {MOST_AVERAGES}",
        ),
        ("min_db", -MOST_DB <= settings.min_db < MOST_DB, f"within ±{MOST_DB}"),
        (
            "max_db",
            settings.min_db < settings.max_db <= MOST_DB,
            f"above min_db, and at most {MOST_DB}",
        ),
        ("span", 0 <= low <= high <= 1, "two rising fractions from 0 to 1"),
        _band(settings, "band", may_be_empty=True),
    ):
        if not is_allowed:
            raise OptionError(name, getattr(settings, name), f"must be {rule}")


def check_tuning(center_freq: float, samp_rate: float) -> None:
    """Raise OptionError unless a frequency axis can be drawn from these."""
    if not abs(center_freq) <= MOST_HZ:
        raise OptionError("center_freq", center_freq, f"must be within ±{MOST_HZ:g}")
    if not _LEAST_RATE <= samp_rate <= MOST_HZ:
        rule = f"must be from {_LEAST_RATE:g} to {MOST_HZ:g}"
        raise OptionError("samp_rate", samp_rate, rule)


def check_order(order: Order, settings: Settings | None = None) -> None:
    """Raise OptionError for the first field that is not allowed, by value or by type.

    Without `settings`, a `Look`'s rows are counted as if its segments were the longest.
    """
    for name, is_allowed, rule in _rules(order, settings):
        if not is_allowed:
            raise _refusal(name, getattr(order, name), rule)


def _rules(order: Order, settings: Settings | None) -> Iterator[_Rule]:
    """Each may rely on those before it."""
    match order:
        case Trigger():
            yield from (_flag(order, n) for n in ("armed", "repeats", "saves", "freezes"))
            yield _choice(order, "condition", CONDITIONS)
            for name in ("hold_off", "before", "after"):
                yield _number(order, name, 0, MOST_SECONDS)
            yield "mask", isinstance(order.mask, Mask | None), "a mask"
            yield "armed", bool(order.mask) or not order.armed, "off with no mask"
            if order.mask:
                _check_mask(order.mask)
        case Storage(folder=folder):
            is_path = isinstance(folder, str) and len(folder) <= _MOST_PATH
            yield "folder", is_path and "\0" not in folder, "a folder's path"
            yield _count(order, "most_bytes", 0)
            if order.buffer is not None:
                yield _number(order, "buffer", 0, MOST_SECONDS)
        case Record() | Keep():
            yield _flag(order, "on")
        case SaveBox():
            yield from _stretch(order)
            yield _band(order, "band")
        case Look():
            yield from _look_rules(order, settings)
        case Listen():
            yield _choice(order, "mode", MODES)
            for name, least, most in (
                ("frequency", -MOST_HZ, MOST_HZ),
                ("bandwidth", 1, MOST_HZ),
                ("squelch_db", -MOST_DB, MOST_DB),
            ):
                if getattr(order, name) is not None:
                    yield _number(order, name, least, most)
        case _ if not isinstance(order, Capture):
            raise OptionError("order", type(order).__name__, "is no order")


def _look_rules(look: Look, settings: Settings | None) -> Iterator[_Rule]:
    yield from _stretch(look)
    yield _band(look, "span")
    if look.band is not None:
        yield _band(look, "band", may_be_empty=True)
    yield _count(look, "row_segments", 1)
    hop = settings.hop if settings else MOST_NFFT
    rows = (look.stop - look.start) // hop // look.row_segments
    yield "row_segments", rows <= MOST_LOOK_ROWS, f"enough for {MOST_LOOK_ROWS} rows"


def _check_mask(mask: Mask) -> None:
    for name, most in ("hertz", MOST_HZ), ("levels", MOST_MASK_DB):
        values = getattr(mask, name)
        is_list = isinstance(values, np.ndarray) and values.ndim == 1
        if not (is_list and values.dtype.kind in "fi"):
            raise _refusal(f"mask.{name}", values, "an array of numbers")
        if not 2 <= len(values) <= MOST_MASK_POINTS:
            raise _refusal("mask points", len(values), f"from 2 to {MOST_MASK_POINTS}")
        if len(bad := values[~((values >= -most) & (values <= most))]):
            raise _refusal(f"mask.{name}", bad[0].item(), f"within ±{most:g}")
    if len(mask.levels) != len(mask.hertz):
        raise _refusal("mask levels", len(mask.levels), "as many as its frequencies")
    if len(fallen := mask.hertz[1:][np.diff(mask.hertz) < 0]):
        raise _refusal("mask.hertz", fallen[0].item(), "no lower than the one before it")
    if not isinstance(mask.density, bool | np.bool_):
        raise _refusal("mask.density", mask.density, "true or false")


def _stretch(order: SaveBox | Look) -> Iterator[_Rule]:
    yield _count(order, "start", 0)
    yield _count(order, "stop", order.start + 1)


def _flag(owner: object, name: str) -> _Rule:
    return name, isinstance(getattr(owner, name), bool | np.bool_), "true or false"


def _choice(owner: object, name: str, choices: tuple[str, ...]) -> _Rule:
    value = getattr(owner, name)
    return name, isinstance(value, str) and value in choices, " or ".join(choices)


def _count(owner: object, name: str, least: int) -> _Rule:
    value = getattr(owner, name)
    is_allowed = _is_within(value, least, MOST_COUNT) and isinstance(value, Integral)
    return name, is_allowed, f"a whole number from {least} to 2^62"


def _number(owner: object, name: str, least: float, most: float) -> _Rule:
    is_allowed = _is_within(getattr(owner, name), least, most)
    return name, is_allowed, f"a number from {least:g} to {most:g}"


def _band(owner: object, name: str, may_be_empty: bool = False) -> _Rule:
    band = getattr(owner, name)
    is_allowed = (
        isinstance(band, tuple | list)
        and len(band) == 2
        and all(_is_within(edge, -MOST_HZ, MOST_HZ) for edge in band)
        and (band[0] <= band[1] if may_be_empty else band[0] < band[1])
    )
    return name, is_allowed, f"two rising frequencies within ±{MOST_HZ:g} Hz"


def _is_within(value: object, least: float, most: float) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and bool(least <= value <= most)  # type: ignore[operator]


def _refusal(name: str, value: object, rule: str) -> OptionError:
    """A value from the network may be of any length."""
    text = str(value)
    return OptionError(
        name, brief(text, 60) if len(text) > 60 else value, f"must be {rule}"
    )
