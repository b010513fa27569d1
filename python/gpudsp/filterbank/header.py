# SPDX-License-Identifier: GPL-3.0-or-later
"""A SIGPROC header's keys. Nothing in it says how long a value is, so only the keys that
are needed are sought, and any others may lie between them."""

import re
import struct
from typing import Any

from ..errors import GpudspError

MOST_BYTES = 32 << 20  # room for a table of 2^20 frequencies

_TEXTS = ("source_name", "rawdatafile")
_NUMBERS = {
    **dict.fromkeys(("nchans", "nbits", "nifs", "data_type"), "<i"),
    **dict.fromkeys(("fch1", "foff", "tsamp", "fchannel"), "<d"),
    "signed": "<b",
}


def _word(text: str) -> bytes:
    return struct.pack("<i", len(text)) + text.encode()


START, END = _word("HEADER_START"), _word("HEADER_END")
_KEY = re.compile(b"|".join(map(re.escape, [END, *map(_word, [*_TEXTS, *_NUMBERS])])))


def parse(name: str, head: bytes) -> tuple[dict[str, Any], int]:
    """The keys at a file's start, with `fchannel` as a list, and the header's size."""
    keys: dict[str, Any] = {"fchannel": []}
    at = len(START)
    while (found := _KEY.search(head, at)) and found[0] != END:
        key = found[0][4:].decode()
        form = _NUMBERS.get(key, "<I")
        at = found.end() + struct.calcsize(form)
        if at > len(head):
            break
        (value,) = struct.unpack_from(form, head, found.end())
        if key in _TEXTS:
            at += value  # lest the text is taken for a key
        elif key == "fchannel":
            keys[key].append(value)
        else:
            keys[key] = value
    if not found or found[0] != END:
        raise GpudspError(f"{name}: its SIGPROC header is cut short or damaged")
    return keys, found.end()
