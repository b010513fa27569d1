# SPDX-License-Identifier: GPL-3.0-or-later
"""SigMF recordings that grow, and stay valid whatever ends them."""

import errno
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path

from ...appending import free_stem
from ...errors import GpudspError, brief, printable
from ...extracting.tuning import file_stem
from ...quantities import show
from ...sources import Samples
from ...sources.formats import SampleType, sigmf_writer, times
from ...sources.formats.sigmf import DATA, META
from ...sources.formats.sigmf_writer import Annotation
from ..buffer import Mark

# The metadata takes its room before the samples do, so that a full disk still has it.
_METADATA_BYTES, _MARK_BYTES = 2048, 256


class Folder:
    """Counts what is written there, against a limit. Any thread may call it."""

    def __init__(self, name: str) -> None:
        self.name, self.label = name, printable(brief(name, 100))
        self.most_bytes = self.written_bytes = self.files = 0
        self._lock = threading.Lock()

    def create(self, stem: str) -> tuple[FileIO, FileIO]:
        """A recording's data and metadata files, with a name that no file had."""
        path = Path(self.name).expanduser()
        try:
            path.mkdir(parents=True, exist_ok=True)
        except FileExistsError:
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)) from None
        while True:
            base = path / free_stem(path, stem, DATA, META)
            with suppress(FileExistsError):  # another program was quicker
                data = FileIO(f"{base}{DATA}", "x")
                try:
                    return data, FileIO(f"{base}{META}", "x")
                except OSError:
                    _remove(data)
                    raise

    def append(self, file: FileIO, contents: memoryview) -> None:
        """Raises for what is refused, after writing all that is not."""
        with self._lock:
            allowed = min(len(contents), max(self.most_bytes - self.written_bytes, 0))
            self.written_bytes += allowed
        rest = contents[:allowed]
        try:
            while rest:
                rest = rest[file.write(rest) :]
        finally:
            self.refund(len(rest))
        if allowed < len(contents):
            limit = show(self.most_bytes, "B", 4)
            raise GpudspError(f"the limit of {limit} for the folder is reached")

    def refund(self, size: int) -> None:
        """For bytes that are not there after all."""
        with self._lock:
            self.written_bytes -= size

    def count_file(self) -> None:
        """One more recording is complete."""
        with self._lock:
            self.files += 1


class SigmfFile:
    """It can be read while it grows. Marks count from its first sample."""

    def __init__(
        self, folder: Folder, sample_type: SampleType, first: Mark, seconds: float
    ) -> None:
        """`seconds` into the stream name a file whose time is not known."""
        self.marks = [first._replace(sample=0)]
        self.rate = first.samp_rate
        self._folder, self._sample_type = folder, sample_type
        stem = file_stem(_date(first), seconds, first.center_freq, self.rate)
        self._data, self._meta = folder.create(stem)
        self.name = Path(str(self._meta.name)).name
        self.samples = 0

    def add(self, samples: Samples, marks: Sequence[Mark] = ()) -> None:
        """Raises OSError or GpudspError, and then has as many as there was room for."""
        room = b" " * (_MARK_BYTES * len(marks))
        if not self._meta.tell():
            room = self._metadata("Unfinished", ()).ljust(_METADATA_BYTES) + room
        self._folder.append(self._meta, memoryview(room))
        self.marks += marks
        try:
            self._folder.append(self._data, samples.reshape(-1).data)
        finally:
            self.samples = self._data.tell() // self._sample_type.size

    def finish(self, description: str, annotations: Sequence[Annotation]) -> None:
        """Close it. With no samples, it is removed."""
        with self._data, self._meta:
            if not self.samples:
                self._folder.refund(self._data.tell() + self._meta.tell())
                _remove(self._data)
                _remove(self._meta)
                return
            text = self._metadata(description, annotations)
            os.pwrite(self._meta.fileno(), text, 0)
            whole = self.samples * self._sample_type.size
            for file, size in (self._meta, len(text)), (self._data, whole):
                self._folder.refund(file.tell() - file.truncate(size))

    def _metadata(self, description: str, annotations: Sequence[Annotation]) -> bytes:
        later = [mark for mark in self.marks[1:] if mark.sample < self.samples]
        return sigmf_writer.metadata(
            self._sample_type,
            self.rate,
            description,
            centre=self.marks[0].center_freq,
            start_time=_date(self.marks[0]),
            annotations=annotations,
            retunes=[(mark.sample, mark.center_freq) for mark in later],
            retune_times={mark.sample: _date(mark) for mark in later},
        )


def _date(mark: Mark) -> str | None:
    return times.in_utc(times.from_seconds(mark.time)) if mark.time else None


def _remove(file: FileIO) -> None:
    file.close()
    Path(str(file.name)).unlink(missing_ok=True)
