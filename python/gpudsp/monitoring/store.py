# SPDX-License-Identifier: GPL-3.0-or-later
"""The bursts that a monitor saves, within a limit on their size."""

import logging
import os
import time
from pathlib import Path

from ..extracting import Cutter, Shelf
from ..sources.formats import times
from ..survey.joining import Sighting

log = logging.getLogger(__name__)

_RECOUNT_S = 60.0  # while it is full, as files may be taken away


class Store:
    """Files of earlier runs count too."""

    def __init__(
        self, folder: Path, cutter: Cutter, shelf: Shelf, most_bytes: float
    ) -> None:
        self.cutter = cutter
        self._folder, self._shelf, self._most_bytes = folder, shelf, most_bytes
        self._has_warned = False
        self._count()

    def save(self, sighting: Sighting) -> Path | None:
        """The burst's file, if it has one."""
        if self._is_full and time.monotonic() > self._counted_at + _RECOUNT_S:
            self._count()
        if self._is_full or not (burst := self.cutter.cut(sighting)):
            return None
        contents = self._shelf.contents(burst)
        self._bytes += sum(map(len, contents))
        if self._bytes > self._most_bytes:
            self._stop(f"{self._folder} has reached its --disk-limit")
            return None
        try:
            self._shelf.add(burst, contents)
            (path,) = self._shelf.publish()
        except OSError as error:
            self._shelf.discard()
            self._stop(f"cannot write to {self._folder}: {error.strerror}")
            return None
        self._has_warned = False
        return path

    def _count(self) -> None:
        self._folder.mkdir(exist_ok=True)
        with os.scandir(self._folder) as entries:
            self._bytes = sum(each.stat().st_size for each in entries if each.is_file())
        self._counted_at, self._is_full = time.monotonic(), False

    def _stop(self, reason: str) -> None:
        if not self._has_warned:
            log.warning("%s %s; bursts are logged, but not saved", times.now(), reason)
        self._is_full = self._has_warned = True
