# SPDX-License-Identifier: GPL-3.0-or-later
"""A folder of logs, with a file of each kind for each day in UTC."""

import fcntl
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path

from ..appending import append_lines
from ..errors import GpudspError

SPECTRA, OCCUPANCY, EVENTS = "spectra-{}.csv", "occupancy-{}.csv", "events-{}.jsonl"


class Journal:
    """Lines wait for `flush`, so that many share one write."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: dict[str, list[bytes]] = defaultdict(list)

    def add(self, kind: str, seconds: float, line: bytes) -> None:
        """To the file of that time, which counts from 1970."""
        day = datetime.fromtimestamp(seconds // 1, timezone.utc).date()
        self._waiting[kind.format(day)].append(line)

    def flush(self) -> None:
        """Put them on the disk."""
        for name in list(self._waiting):
            path = self._folder / name
            try:
                append_lines(path, b"".join(self._waiting.pop(name)))
            except OSError as error:
                raise GpudspError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keep other monitors out of the folder, until this block or process ends."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GpudspError(
                f"another monitor is writing to {folder}; give each its own --out"
            ) from None
        yield
    finally:
        os.close(descriptor)
