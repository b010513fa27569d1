# SPDX-License-Identifier: GPL-3.0-or-later
"""The chunk in which SDR programs note a WAV file's centre and start time."""

import re
import struct

from . import times

# As SpectraVue defined it: Windows' SYSTEMTIME for start and stop, then the centre.
_FIELDS = struct.Struct("<8H16xI")


def read(body: bytes) -> tuple[int | None, str | None]:
    """The centre in Hz and the time, where they are filled in."""
    text = body.replace(b"\0", b"")  # SDR Console writes XML instead, mostly in UTF-16
    if b"<?xml" in text[:8] or b"<SDR-XML" in text:
        centre = _attribute(text, b"RadioCenterFreq")
        seconds = _attribute(text, b"UTCSeconds")
        return centre, times.from_milliseconds(1000 * seconds) if seconds else None
    if len(body) < _FIELDS.size:
        return None, None
    year, month, _, *rest, centre = _FIELDS.unpack_from(body)
    return centre or None, times.from_fields(year, month, *rest) if year else None


def _attribute(text: bytes, name: bytes) -> int | None:
    match = re.search(rb'\b%s="(\d{1,99})"' % name, text)
    return (int(match[1]) or None) if match else None
