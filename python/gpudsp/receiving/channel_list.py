# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a list of channels from a CSV file, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from .channels import MOST_CHANNELS, Band, Channel, bandwidth_of, mode_of, tone_of
from .spreadsheet import csv_text

_MOST_MIB = 16
_MOST_TITLE_LINES = 50
_DELIMITERS = ";\t,|"  # with one column the first wins, which keeps a decimal comma
# For each column, its headings in the order of their rank.
_HEADINGS = {
    "frequency": (
        "frequency",
        "freq",
        "rxfrequency",
        "receivefrequency",
        "frequencyoutput",
    ),
    "name": ("name", "channelname", "label", "alphatag"),
    "mode": ("mode", "modulation"),
    "tone": ("tone", "ctcss", "ctcsstone", "pltone"),
    "bandwidth": ("bandwidth", "bw"),
    "chirp_tone": ("ctonefreq",),
}


class _Column(NamedTuple):
    place: int
    unit: str  # as its heading states it


class _Header(NamedTuple):
    columns: dict[str, _Column]
    width: int
    delimiter: str
    line: int


def read_list(path: Path, band: Band) -> list[Channel]:
    """The channels of a file, all of which must lie in the band."""
    with csv_text(path, "list of channels", _MOST_MIB) as text:
        return _channels(list(io.StringIO(text, newline=None)), band)


def _channels(lines: list[str], band: Band) -> list[Channel]:
    header = _find_header(lines)
    rows = list(islice(_rows(lines, header), MOST_CHANNELS + 1))
    if not 0 < len(rows) <= MOST_CHANNELS:
        raise ValueError(f"it must list from 1 to {MOST_CHANNELS} channels")
    channels = []
    for line, cells in rows:
        try:
            channels.append(_channel(cells, header, band))
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return channels


def _find_header(lines: list[str]) -> _Header:
    """The first line with a column of frequencies, by the delimiter that finds most."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], 1):
        found = []
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line], delimiter=delimiter, skipinitialspace=True), []
            )
            if "frequency" in (columns := _columns(cells, number)):
                found.append(_Header(columns, len(cells), delimiter, number))
        if found:
            return max(found, key=lambda header: (len(header.columns), header.width))
    raise ValueError(
        "no column is headed frequency; the first line should be like "
        "frequency,name,mode,tone,bandwidth"
    )


def _columns(cells: list[str], line: int) -> dict[str, _Column]:
    headed: dict[str, list[_Column]] = {}
    for place, cell in enumerate(cells):
        letters = re.sub(r"[\s_()\[\]/#.-]", "", cell.lower())
        heading, unit = re.findall(r"(?s)^(.*?)(?:(?:in)?([kmg]?hz))?$", letters)[0]
        headed.setdefault(heading, []).append(_Column(place, unit))
    columns = {}
    for name, headings in _HEADINGS.items():
        if found := next(filter(None, map(headed.get, headings)), None):
            if len(found) > 1:
                raise ValueError(f"line {line}: two columns are headed {name}")
            columns[name] = found[0]
    return columns


def _rows(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        lines[header.line :],
        delimiter=header.delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield header.line + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise ValueError(
            f"line {header.line + reader.line_num}: bad quoting: {error}"
        ) from None


def _channel(cells: list[str], header: _Header, band: Band) -> Channel:
    if any(cells[header.width :]):
        raise ValueError(
            f"it has more cells than the header; put quotes around a value with "
            f"{header.delimiter!r} in it"
        )
    columns = header.columns
    row = dict.fromkeys(_HEADINGS, "") | {
        name: cells[column.place]
        for name, column in columns.items()
        if column.place < len(cells)
    }
    # Where commas part the cells, points are decimal ones.
    may_group = header.delimiter != ","
    if "chirp_tone" in columns:  # CHIRP's own Tone column says which tone applies
        row["tone"] = row["chirp_tone"] if row["tone"] == "TSQL" else ""
    return Channel(
        band.frequency(row["frequency"], columns["frequency"].unit, may_group),
        row["name"],
        mode_of(row["mode"]) if row["mode"] else None,
        tone_of(row["tone"]) if row["tone"] else None,
        bandwidth_of(row["bandwidth"], columns["bandwidth"].unit, may_group)
        if row["bandwidth"]
        else None,
    )
