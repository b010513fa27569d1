# SPDX-License-Identifier: GPL-3.0-or-later
"""Logs that are only ever added to, and files that replace no other."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path


def append_lines(path: Path, lines: bytes, header: bytes = b"") -> None:
    """Add all the lines or none. The log is opened each time, so it may be moved."""
    with path.open("a+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if not size:
            lines = header + lines
        elif os.pread(file.fileno(), 1, size - 1) != b"\n":
            lines = b"\n" + lines
        try:
            while lines:
                lines = lines[file.write(lines) :]
            os.fsync(file.fileno())
        except OSError:
            with suppress(OSError):
                file.truncate(size)
            raise


def moment_in_name(utc: str | None, seconds: float) -> str:
    """The start of a file's name, which sorts by time."""
    return re.sub(r"[^\w.]", "", utc or "") or f"{seconds:010.3f}s"


def free_stem(folder: Path, stem: str, *suffixes: str) -> str:
    """The stem, or the same with a number, that no file has with any such suffix."""
    stems = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(
        each
        for each in stems
        if not any(os.path.lexists(folder / f"{each}{suffix}") for suffix in suffixes)
    )
