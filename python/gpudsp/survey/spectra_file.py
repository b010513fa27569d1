# SPDX-License-Identifier: GPL-3.0-or-later
"""A scan's spectra as a filterbank file, with what the source says of itself."""

import re
from pathlib import Path
from typing import Any

from gnuradio import gpudsp

from ..errors import block_errors
from ..sources import Source
from ..sources.formats import times
from .result import Values

# SIGPROC's numbers, by the names that headers use.
_TELESCOPES = {
    1: ("arecibo", "ao"),
    3: ("nancay",),
    4: ("parkes", "pks"),
    5: ("jodrell", "jb", "lovell"),
    6: ("gbt",),
    7: ("gmrt",),
    8: ("effelsberg",),
}
_LONGEST_NAME = 79
_ANGLE = re.compile(r"([-+]?\d{1,2}):([0-5]\d):([0-5]\d(?:\.\d*)?)", re.ASCII)


def open_filterbank(
    path: Path, source: Source, offsets: Values, spacing: float, interval: float, ifs: int
) -> Any:
    """A `filterbank_sink` for spectra of the source, `interval` seconds apart."""
    target = source.target
    start = times.parse(source.start_time or "")
    # A stream tells its time by a tag, or is live. The clock says nothing of a file.
    unstated = None if source.duration is None else 0.0
    name = re.sub("[^ -~]", "?", target.name.strip())[:_LONGEST_NAME]
    numbers = (n for n, names in _TELESCOPES.items() if target.telescope.lower() in names)
    with block_errors():
        return gpudsp.filterbank_sink(
            path,
            len(offsets),
            offsets[0],
            spacing,
            interval,
            ifs,
            center_freq=source.centre,
            start_time=sum(start) if start else unstated,
            source_name=name or "unknown",
            src_raj=_sexagesimal(target.ra, 0, 240000),
            src_dej=_sexagesimal(target.dec, -900000, 900000),
            telescope_id=next(numbers, 0),
        )


def _sexagesimal(text: str, least: float, most: float) -> float:
    """12:34:56.7 as SIGPROC's 123456.7, or 0 for what is no such angle."""
    match = _ANGLE.fullmatch(text.strip())
    value = float("".join(match.groups())) if match else 0.0
    return value if least <= value <= most else 0.0
