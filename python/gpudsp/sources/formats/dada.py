# SPDX-License-Identifier: GPL-3.0-or-later
"""PSRDADA's files of voltages: a header of text, then interleaved polarisations."""

import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

from ...errors import GpudspError, Option
from . import times
from .recording import (
    MOST_CHANNELS,
    Capture,
    Options,
    Recording,
    Target,
    checked_centre,
    checked_rate,
    whole_samples,
)
from .sample_types import SampleType

_USUAL_HEADER_BYTES, _MOST_HEADER_BYTES = 4096, 1 << 20
_NUMBER = re.compile(
    r"[-+]?(\d{1,40}\.?\d{0,60}|\.\d{1,60})([eE][-+]?\d{1,2})?", re.ASCII
)
_KINDS = {8: "i", 16: "i", 32: "f", 64: "f"}
_LAYOUT = ("NBIT", "NDIM", "NPOL", "NCHAN", "TSAMP", "BW")
_VOLTAGES = ("ANALYTIC", "NYQUIST")
_WITH_OWN_LAYOUT = ("CASPSR", "MEDUSA", "MKBF")


class _Header:
    """The one at a file's present position."""

    def __init__(self, name: str, file: BinaryIO) -> None:
        self._name, start = name, file.tell()
        text = file.read(_USUAL_HEADER_BYTES)
        self._read(text)
        size = self.whole("HDR_SIZE", 1, _MOST_HEADER_BYTES, _USUAL_HEADER_BYTES)
        if size != _USUAL_HEADER_BYTES:
            text = text[:size] + file.read(max(size - len(text), 0))
            self._read(text)
        self.end, self.is_whole = start + size, len(text) == size

    def _read(self, text: bytes) -> None:
        self._values: dict[str, str] = {}
        for line in text.partition(b"\0")[0].decode("utf-8-sig", "replace").splitlines():
            key, value, *_ = *line.partition("#")[0].split(), "", ""
            if value not in ("", "unset"):
                self._values.setdefault(key, value)

    def text(self, key: str) -> str:
        """A key's value, or nothing."""
        return self._values.get(key, "")

    def number(self, key: str) -> Fraction | None:
        """The same as a number, with all of its digits."""
        if not (text := self.text(key)):
            return None
        if not _NUMBER.fullmatch(text):
            raise self.refusal(key, "which is not a number")
        return Fraction(text)

    def whole(self, key: str, least: int, most: int, usual: int | None = None) -> int:
        """The same as a count, which is needed unless there is a `usual` one."""
        if (value := self.number(key)) is None:
            if usual is None:
                raise GpudspError(f"{self._name}: its DADA header has no {key}")
            return usual
        if value.denominator != 1 or not least <= value <= most:
            raise self.refusal(key, f"which is not a whole number from {least} to {most}")
        return int(value)

    def refusal(self, key: str, why: str) -> GpudspError:
        """The error for a key's value."""
        return GpudspError(
            f"{self._name}: its DADA header has {key} {self.text(key):.60}, {why}"
        )


def describe(path: Path, options: Options) -> Recording:
    """Describe a DADA file, or several that are joined end to end."""
    name, size = str(path), path.stat().st_size
    with path.open("rb") as file:
        header = _Header(name, file)
        if not header.is_whole:
            raise GpudspError(f"{name} ends within its DADA header of {header.end} bytes")
        polarisations = _polarisations(header)
        sample_type = options.format or _sample_type(header)
        recording = Recording(
            name,
            path,
            sample_type,
            options.rate or _rate(name, header, sample_type),
            (),
            polarisations,
            polarisations=polarisations,
            is_inverted=(header.number("BW") or 0) < 0,
            target=Target(*map(header.text, ("SOURCE", "RA", "DEC", "TELESCOPE"))),
        )
        parts = []
        while following := _next_header(name, file, header):
            parts.append(_capture(recording, header, _stated_bytes(header), options))
            header = following
    parts.append(_capture(recording, header, size - header.end, options))
    return replace(recording, captures=_joined(parts, recording.rate))


def _polarisations(header: _Header) -> int:
    """Their number, once it is known that the file holds nothing else."""
    count = header.whole("NPOL", 1, MOST_CHANNELS, 1)
    if header.text("STATE").upper() not in ("", *_VOLTAGES):
        raise header.refusal("STATE", "so it holds powers, and only voltages are read")
    for key, what in (("NCHAN", "frequency channel"), ("NANT", "antenna")):
        if header.whole(key, 1, 2**31, 1) > 1:
            raise header.refusal(key, f"and only files of one {what} are read")
    if count > 1 and re.search("P.*T", header.text("ORDER").upper()):
        raise header.refusal("ORDER", "and only polarisations that alternate are read")
    if header.text("INSTRUMENT").upper() in _WITH_OWN_LAYOUT:
        raise header.refusal("INSTRUMENT", "whose own layout of samples is not read")
    return count


def _sample_type(header: _Header) -> SampleType:
    bits = abs(header.whole("NBIT", -64, 64))  # FITS's sign for floats
    if bits not in _KINDS:
        raise header.refusal("NBIT", "and only 8, 16, 32 and 64 bits are read")
    return SampleType(header.whole("NDIM", 1, 2, 1) == 2, _KINDS[bits], bits)


def _rate(name: str, header: _Header, sample_type: SampleType) -> float:
    """TSAMP and BW both tell it. Where they agree, the longer was rounded."""
    interval, width = header.number("TSAMP"), abs(header.number("BW") or Fraction(0))
    by_width = width * 10**6 * (1 if sample_type.is_complex else 2)
    if not interval and not width:
        raise GpudspError(
            f"{name}: its DADA header has no TSAMP or BW; give ", Option("rate")
        )
    rate = 10**6 / interval if interval else by_width
    if interval and abs(by_width / rate - 1) < 1e-4:
        width_digits, interval_digits = (
            len(Decimal(header.text(key)).normalize().as_tuple().digits)
            for key in ("BW", "TSAMP")
        )
        rate = by_width if width_digits < interval_digits else rate
    return checked_rate(name, "its header", float(rate))


def _stated_bytes(header: _Header) -> int:
    return header.whole("FILE_SIZE", 0, 2**62, 0)


def _next_header(name: str, file: BinaryIO, header: _Header) -> _Header | None:
    start = header.end + _stated_bytes(header)
    if start == header.end or start >= file.seek(0, 2):
        return None
    file.seek(start)
    if not re.match(rb"[^\0]*?\bHDR_SIZE[ \t]+\d", file.read(_USUAL_HEADER_BYTES)):
        return None
    file.seek(start)
    following = _Header(name, file)
    for key in _LAYOUT:
        if following.is_whole and following.text(key) != header.text(key):
            raise following.refusal(key, f"at byte {start}, unlike the one before")
    return following


def _capture(
    recording: Recording, header: _Header, size: int, options: Options
) -> Capture:
    stated = _stated_bytes(header)
    if stated == header.end + size:  # some recorders count the header
        stated = size
    samples = whole_samples(recording.name, max(size, 0), recording.frame_size, stated)
    centre = None
    if options.freq is None and (megahertz := header.number("FREQ")) is not None:
        # FREQ is the middle of the band, and real samples hold it from 0 to rate / 2.
        below = 0 if recording.sample_type.is_complex else recording.rate / 4
        centre = checked_centre(
            recording.name, "its header", float(megahertz * 10**6) - below
        )
    offset = header.whole("OBS_OFFSET", 0, 2**63, 0) // recording.frame_size
    start = _observation_start(header)
    delay = offset / Fraction(recording.rate) + (
        header.number("PICOSECONDS") or 0
    ) / Fraction(10**12)
    return Capture(header.end, samples, centre, start and times.later(start, delay))


def _observation_start(header: _Header) -> str | None:
    if text := header.text("UTC_START"):
        return re.sub(r"^(\d{4}-\d\d-\d\d)[-T](.*?)Z?$", r"\1T\2Z", text)
    day = header.number("MJD_START")
    return times.from_mjd(day) if day else None


def _joined(parts: list[Capture], rate: float) -> tuple[Capture, ...]:
    """Parts that follow each other with no gap are one capture."""
    runs: list[list[Capture]] = []
    for part in (each for each in parts if each.samples or each is parts[0]):
        if runs and _continues(runs[-1][-1], part, rate):
            runs[-1].append(part)
        else:
            runs.append([part])
    captures, index = [], 0
    for first, *rest in runs:
        more = tuple((part.offset, part.samples or 0) for part in rest)
        samples = (first.samples or 0) + sum(count for _, count in more)
        captures.append(replace(first, samples=samples, more=more, index=index))
        index += samples
    return tuple(captures)


def _continues(part: Capture, following: Capture, rate: float) -> bool:
    if not (part.time and following.time):
        return part.centre == following.centre
    seconds, fraction = (b - a for a, b in zip(part.time, following.time, strict=True))
    gap = seconds + fraction - (part.samples or 0) / rate
    return part.centre == following.centre and abs(gap) < max(0.5 / rate, 2e-9)
