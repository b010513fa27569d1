# SPDX-License-Identifier: GPL-3.0-or-later
"""What commands put out: a progress bar, and files that get their names together."""

import importlib.util
import logging
import os
import select
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, TextIO

from .. import interrupts, optional
from ..errors import GpudspError
from ..filterbank import Filterbank
from ..sources import Source

with optional.TQDM.needed_for("the program"):
    from tqdm import tqdm

log = logging.getLogger(__name__)

_MOST_UNPRINTED = 100_000  # lines, while nobody reads standard output


@contextmanager
def progress_bar(
    source: Source | Filterbank, note: Callable[[], str] = str
) -> Iterator[Callable[[int], object]]:
    """Give a function that takes the samples read so far. `note` ends the bar."""

    def update(samples: int) -> None:
        if not bar.disable:
            bar.set_postfix_str(note(), refresh=False)
        bar.update(samples - bar.n)

    with interrupts.held():  # tqdm starts a thread
        bar = tqdm(
            total=source.samples,
            unit="S",
            unit_scale=True,
            leave=False,
            delay=0.2,
            disable=None,  # shown on a terminal only
        )
    with bar:
        yield update


class Lines:
    """Lines for standard output. A reader that stalls or goes away costs no result."""

    def __init__(self) -> None:
        self._waiting: deque[str] = deque(maxlen=_MOST_UNPRINTED)

    def add(self, line: str) -> None:
        """Any thread may call this."""
        self._waiting.append(line)

    def print(self, may_wait: bool) -> None:
        """A write that waits holds up the watch on the radio and on signals."""
        with suppress(OSError):
            while self._waiting and (may_wait or _takes_more(sys.stdout)):
                tqdm.write(self._waiting.popleft())
                sys.stdout.flush()


def _takes_more(stream: TextIO) -> bool:
    return stream.seekable() or bool(select.select([], [stream], [], 0)[1])


def prepare_folder(folder: Path) -> None:
    """Make the folder and try a write, so that a long job does not fail at its end."""
    if folder.exists() and not folder.is_dir():
        raise GpudspError(f"--out {folder} is a file; name a folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise GpudspError(f"cannot write to --out {folder}: {error.strerror}") from None


class Results:
    """Files that take the place of earlier ones all at once, or not at all."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.paths: list[Path] = []
        self._folder, self._scratch = folder, scratch

    def draft(self, name: str) -> Path:
        """Where a block may begin a file, for `keep`."""
        return self._scratch / name

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """Open the draft of a file, at its end."""
        path = self._folder / name
        try:
            with self.draft(name).open("ab") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise GpudspError(f"cannot write {path}: {error.strerror or error}") from None
        self.paths.append(path)

    def keep(self, name: str) -> None:
        """Count a `draft` that is complete among the results."""
        with self.writing(name):
            pass

    @interrupts.held()
    def publish(self, stale: Iterable[str]) -> None:
        """Name the drafts, and remove those of `stale` that no draft replaces."""
        for path in self.paths:
            (self._scratch / path.name).replace(path)
        for path in {self._folder / name for name in stale} - {*self.paths}:
            path.unlink(missing_ok=True)


class Pictures:
    """Draws with the functions of a module, or else warns at once, before the work."""

    def __init__(self, module: str) -> None:
        self._module = module
        # The import is too slow to come between a live source's opening and its start.
        self._can_draw = bool(importlib.util.find_spec("matplotlib") or self._load())

    def draw(self, results: Results, subject: object, names: Mapping[str, str]) -> None:
        """Write each file by the function that `names` gives for it."""
        if self._can_draw and (plots := self._load()):
            for name, function in names.items():
                with results.writing(name) as file:
                    getattr(plots, function)(subject, file)

    def _load(self) -> ModuleType | None:
        try:
            with optional.MATPLOTLIB.needed_for("drawing"):
                return importlib.import_module(self._module, __package__)
        except optional.MissingPackage as error:
            log.warning("no pictures, as %s", error)
            return None
