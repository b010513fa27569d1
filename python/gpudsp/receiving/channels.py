# SPDX-License-Identifier: GPL-3.0-or-later
"""A channel, and its values as people write them. A bad one raises ValueError."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from ..errors import brief, printable
from ..quantities import scaled, show
from ..sources.formats import SampleType

MOST_CHANNELS = 16000  # the tuner's limit, less room for those that measure the noise
MODES = ("nfm", "wfm", "am", "usb", "lsb")
IQ = "iq"
LOWEST_TONE, HIGHEST_TONE = 60, 300
NARROWEST = 100  # Hz

_OTHER_MODES = {"fm": "nfm", "nbfm": "nfm", "fmn": "nfm", "wbfm": "wfm", "nam": "am"}
_NO_TONE = {"", "0", "0.0", "0,0", "-", "none", "off", "csq"}
_NAME_BYTES = 80  # in a file's name
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?P<digits>[\d.,]{1,30})(?:e(?P<exponent>[-+]?\d{1,2}))?"
    r"(?P<unit>[kmg]?hz|[kmg]|)",
    re.ASCII,
)
# Spreadsheets group digits with spaces or apostrophes, and have their own minus sign.
_PLAIN = str.maketrans({"'": "", "\u2019": "", "\u2212": "-"})


@dataclass(frozen=True)
class Channel:
    """What is None follows the command's options."""

    frequency: float  # Hz
    name: str = ""
    mode: str | None = None
    tone: float | None = None  # Hz
    bandwidth: float | None = None  # Hz

    def __str__(self) -> str:
        return f"{show(self.frequency, 'Hz')} {printable(brief(self.name, 60))}".rstrip()

    def label(self) -> str:
        """For a file's name: only letters, digits, hyphens and underscores."""
        name = re.sub(r"[^\w-]+", "_", self.name).strip("_")
        name = name.encode()[:_NAME_BYTES].decode(errors="ignore")
        hertz = f"{self.frequency:.0f}Hz".replace("-", "minus")
        return os.fsdecode(f"{hertz}_{name}".rstrip("_").encode())  # UTF-8 in any locale


class Tuned(Protocol):
    """What a receiver needs to know of its samples, as a `Source` states it."""

    @property
    def rate(self) -> float:
        """Samples a second."""

    @property
    def centre(self) -> float | None:
        """In Hz."""

    @property
    def sample_type(self) -> SampleType:
        """One that the blocks take."""


@dataclass(frozen=True)
class Band:
    """What a source holds."""

    rate: float
    centre: float | None
    bare_units: tuple[str, ...] = ("m", "")  # MHz, and else Hz

    def holds(self, frequency: float) -> bool:
        """Whether a channel can be tuned there."""
        return abs(frequency - (self.centre or 0)) <= self.rate / 2

    def frequency(self, text: str, unit: str = "", may_group: bool = True) -> float:
        """A number with no unit has the first of `bare_units` that lies in the band."""
        found = _resolve(text, unit, self.bare_units, self.holds, may_group)
        if found is None:
            low, high = ((self.centre or 0) + side * self.rate / 2 for side in (-1, 1))
            raise ValueError(
                f"{text.strip()} is outside the band, {show(low, 'Hz')} to "
                f"{show(high, 'Hz')}"
                + ("" if self.centre else "; --freq gives its centre")
            )
        return found


def bandwidth_of(text: str, unit: str = "", may_group: bool = True) -> float:
    """A number with no unit is in kHz below 1000, and else in Hz."""
    is_bare = not unit and not text.strip()[-1:].isalpha()
    least = 1000 if is_bare else NARROWEST
    found = _resolve(text, unit, ("", "k"), lambda hz: least <= hz <= 1e10, may_group)
    if found is None:
        raise ValueError(f"{text.strip()} is not a bandwidth, such as 12.5 kHz")
    return found


def tone_of(text: str) -> float:
    """A CTCSS tone in Hz, or 0 for none."""
    plain = text.strip().lower()
    if plain in _NO_TONE:
        return 0
    tone = None
    with suppress(ValueError):
        tone = _resolve(plain.removesuffix("pl"), "hz", (), _is_tone, False)
    # A leading zero marks a DCS code, as in 071.
    if plain.startswith("0") or tone is None:
        raise ValueError(
            f"{brief(text)!r} is not a CTCSS tone from {LOWEST_TONE} to {HIGHEST_TONE} "
            "Hz, such as 88.5"
        )
    return tone


def mode_of(text: str) -> str:
    """One of MODES, by any of its usual names."""
    name = text.strip().lower()
    name = _OTHER_MODES.get(name, name)
    if name not in MODES:
        raise ValueError(f"{brief(text)!r} is not one of the modes {', '.join(MODES)}")
    return name


def _is_tone(hertz: float) -> bool:
    return LOWEST_TONE <= hertz <= HIGHEST_TONE


def _resolve(
    text: str,
    unit: str,
    prefixes: Sequence[str],
    fits: Callable[[float], bool],
    may_group: bool,
) -> float | None:
    """The one value that fits. The text's own unit comes before `unit`, and that before
    the first of `prefixes` that fits."""
    match = _QUANTITY.fullmatch("".join(text.lower().split()).translate(_PLAIN))
    readings = _readings(match["digits"], may_group) if match else []
    if not match or not readings:
        raise ValueError(f"{brief(text)!r} is not a number, such as 446.1 MHz")
    if stated := match["unit"] or unit:
        prefixes = [stated.removesuffix("hz")]
    found = set()
    for digits in readings:
        values = (
            scaled(match["sign"] + digits, prefix, int(match["exponent"] or 0))
            for prefix in prefixes
        )
        found.update([value for value in values if fits(value)][:1])
    if len(found) > 1:
        either = " or ".join(show(value, "Hz") for value in sorted(found))
        raise ValueError(
            f"{text.strip()} could be {either}; write it in Hz, with digits alone"
        )
    return found.pop() if found else None


def _readings(digits: str, may_group: bool) -> list[str]:
    """The digits with a decimal point or a decimal comma. The other mark may group them,
    but a lone point does so only with `may_group`."""
    readings = []
    for decimal, group in (".,", ",."):
        whole, _, part = digits.partition(decimal)
        is_grouped = re.fullmatch(rf"[1-9]\d{{0,2}}(?:\{group}\d{{3}})+", whole)
        if is_grouped and (may_group or digits.count(".") != 1 or "," in digits):
            whole = whole.replace(group, "")
        if (whole + part).isdigit():
            readings.append(f"{whole or 0}.{part}")
    return readings
