# SPDX-License-Identifier: GPL-3.0-or-later
"""What a file's name says of its samples."""

import re
from contextlib import suppress
from pathlib import PurePath

from ...errors import GpudspError, Option
from ...quantities import scaled, show
from . import times
from .recording import checked_centre, checked_rate
from .sample_types import SampleType

_URH_RADIOS = r"HackRF|RTL-SDR|RTL-TCP|USRP|LimeSDR|BladeRF|PlutoSDR|SDRPlay|AirSpy \w+"
_EXPONENT_FORM = r"\d\.\d+e[-+]\d{1,3}"
_URH_NUMBER = r"\d+(?:_\d+)?[kMG]?"

# Recorders' default names. The first that is found in a name gives what its groups
# `centre`, `rate` and `type` hold. With no group, the file holds demodulated audio.
_STYLES = {
    "gqrx": r"gqrx_\d{8}_\d{6}_(?P<centre>\d+)_(?P<rate>\d+)_(?P<type>fc)",
    "SigDigger": (
        r"sigdigger_(?:\d{8}_\d{6}Z_)?(?P<rate>\d+)_(?P<centre>-?\d+)_(?P<type>float32)_iq"
    ),
    "SatDump": r"_(?P<rate>\d+)SPS_(?P<centre>\d+)Hz(?:.*\.(?P<type>f32|s16|s8|u8)$)?",
    "osmocom_fft": rf"-f(?P<centre>{_EXPONENT_FORM})-s(?P<rate>{_EXPONENT_FORM})-t\d",
    # It ends with the bandwidth, if the radio has one to set.
    "URH": (
        rf"(?:-\d{{8}}_\d{{6}}|^(?:{_URH_RADIOS}))"
        rf"-(?P<centre>{_URH_NUMBER})Hz-(?P<rate>{_URH_NUMBER})Sps"
    ),
    "SDR++": r"baseband_(?P<centre>\d+)Hz_",
    "HDSDR and SDR#": r"_\d{6}Z_(?P<centre>\d+k?)Hz_(?:RF|IQ)",
    "KiwiSDR": r"\d{8}T\d{6}Z_(?P<centre>\d+)(?:_.*)?_iq\.wav$",
    "audio of SDR++, HDSDR and SDR#": r"(?:^audio_\d+Hz_.*|Hz_AF)\.wav$",
}
_AUDIO: dict[str, str] = {}  # what a style with no group finds
_SDRANGEL_TIME = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d)_(\d\d)_(\d\d)_(\d{3})\.wav$")

# In any other name: a number and its unit, standing as a word. `head` is a number before
# it, with an underscore that may be a decimal point, as in `x_433_92MHz` or `fm88_5MHz`.
_NUMBER = (
    r"(?:(?<![a-z\d.,])(?:f[cms]?|freq|cf|sr|rate)?(?P<head>0|[1-9]\d{0,4})_)?"
    r"(?<![a-z\d.,])(?P<digits>\d+(?:\.\d+)?)"
)
_WORDS = {
    # A bare M is the centre. A bare m is not, as it names bands: 40m.
    "centre": re.compile(rf"(?i){_NUMBER}(?P<unit>[kmg]?hz|(?-i:M))(?![a-z\d])"),
    "rate": re.compile(rf"(?i){_NUMBER}(?P<unit>[kmg]?sps|k)(?![a-z\d])"),
}
_DATE_AND_TIME = re.compile(
    r"(?i)(?<!\d)(?:19|20)\d\d[-_]\d\d[-_]\d\d(?:[-_T ]\d\d[-_:]\d\d(?:[-_:]\d\d)?)?(?=_)"
)
_HIGHEST_AUDIO_RATE = 384e3


def sample_type(name: str) -> SampleType:
    """The type that a raw file's extension, or its recorder's style, stands for."""
    path = PurePath(name.lower())
    with suppress(GpudspError):
        return SampleType.parse(path.suffix[1:])
    word = "fc" if path.name.endswith("_fc.raw") else (_style(name) or {}).get("type")
    if not word:
        raise GpudspError(
            f"{name}: the sample type is unknown; give ",
            Option("format"),
            ", such as cu8, cs16 or cf32",
        )
    # The word names one part of a pair.
    return SampleType.parse("cf32" if word.lower().startswith("f") else f"c{word}")


def rate(name: str) -> float:
    """The sample rate in a name, which must state one."""
    value = _only(name, _readings(name, "rate"), "rate", "S/s", "rate")
    if value is None:
        raise GpudspError(
            f"{name}: the sample rate is unknown; give ", Option("rate"), ", such as 2.4M"
        )
    return checked_rate(name, "its name", value)


def centre(name: str, sound_rate: float | None = None) -> float | None:
    """The centre frequency in a name, if it states one.

    Give `sound_rate` if the samples may be audio. Its name is then more likely to state a
    pitch or the rate, unless the number is neither.
    """
    readings = _readings(name, "centre")
    if sound_rate and sound_rate <= _HIGHEST_AUDIO_RATE and _style(name) is None:
        readings = {hz for hz in readings if hz > sound_rate / 2 and hz != sound_rate}
    value = _only(name, readings, "centre", "Hz", "freq")
    return None if value is None else checked_centre(name, "its name", value)


def is_audio(name: str) -> bool:
    """Whether a recorder gives this name to demodulated audio."""
    return _style(name) == _AUDIO


def sdrangel_time(name: str) -> str | None:
    """The time in the name that SDRangel gives a WAV file, which is in UTC."""
    match = _SDRANGEL_TIME.search(name)
    return times.from_fields(*map(int, match.groups())) if match else None


def _style(name: str) -> dict[str, str] | None:
    base = PurePath(name).name
    found = (re.search(style, base, re.IGNORECASE) for style in _STYLES.values())
    return next((match.groupdict() for match in found if match), None)


def _readings(name: str, what: str) -> set[float]:
    style = _style(name)
    if style == _AUDIO:
        return set()
    if text := (style or {}).get(what, "").replace("_", ".").lower():
        digits, prefix = text.rstrip("kmg"), text.lstrip("0123456789.e+-")
        return {scaled(digits, prefix) if prefix else float(digits)}
    readings = set()
    for word in _WORDS[what].finditer(_DATE_AND_TIME.sub("", PurePath(name).name)):
        head, digits, unit = word["head"], word["digits"], word["unit"].lower()
        prefix = re.sub("hz|sps", "", unit)
        # rtl_433's rates, such as 250k, are whole, and often follow a counter.
        most_decimals = 2 if unit == "k" and digits[0] != "0" else 6
        may_be_decimals = (
            head and prefix and digits.isdigit() and len(digits) <= most_decimals
        )
        if may_be_decimals:
            readings.add(scaled(f"{head}.{digits}", prefix))
        if not may_be_decimals or digits[0] != "0":
            readings.add(scaled(digits, prefix))
    return readings


def _only(
    name: str, readings: set[float], what: str, unit: str, option: str
) -> float | None:
    if len(readings) > 1:
        choices = " or ".join(show(value, unit) for value in sorted(readings))
        raise GpudspError(
            f"{name}: by its name the {what} is {choices}; give ", Option(option)
        )
    return next(iter(readings), None)
