# SPDX-License-Identifier: GPL-3.0-or-later
"""Files and pipes that hold nothing but samples."""

import re
from pathlib import Path

from ... import quantities
from ...errors import GpudspError, Option
from . import names
from .recording import (
    Capture,
    Options,
    Recording,
    checked_centre,
    checked_rate,
    whole_samples,
)

_PORTAPACK_SUFFIXES = (".c8", ".c16")
_MOST_NOTE_CHARACTERS = 2**16


def describe(path: Path | None, options: Options) -> Recording:
    """Describe a raw file by its name, or a PortaPack's note; None is standard input."""
    name = str(path or "standard input")
    sample_type = options.format or names.sample_type(name)
    rate, centre = options.rate, options.freq
    if note := _portapack_note(path):
        if not rate and (stated := _noted(note, "sample_rate", "rate")) is not None:
            rate = checked_rate(name, note.name, stated)
        if centre is None and (stated := _noted(note, "center_frequency", "freq")):
            centre = checked_centre(name, note.name, stated)
    rate = rate or names.rate(name)
    samples = None
    if path and path.is_file():
        samples = whole_samples(name, path.stat().st_size, sample_type.size)
    return Recording(name, path, sample_type, rate, (Capture(0, samples, centre),))


def _portapack_note(path: Path | None) -> Path | None:
    if not path or path.suffix.lower() not in _PORTAPACK_SUFFIXES:
        return None
    return next(filter(Path.is_file, map(path.with_suffix, (".TXT", ".txt"))), None)


def _noted(note: Path, key: str, option: str) -> float | None:
    with note.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_NOTE_CHARACTERS)
    line = re.search(rf"^[ \t]*{key}[ \t]*=(.*)", text, re.MULTILINE | re.IGNORECASE)
    if not line:
        return None
    try:
        return quantities.parse(line[1])
    except ValueError:
        raise GpudspError(
            f"{note}: {key} is {line[1]!r:.60}; give ", Option(option)
        ) from None
