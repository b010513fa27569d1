# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes many SigMF recordings at once, without holding their files open."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import interrupts
from ..errors import GpudspError
from ..sources import Source
from ..sources.formats.sigmf import DATA, META

_BUFFER_BYTES = 64 << 20  # with 4096 channels, each write is still 16 KiB
_SPARED_BYTES = 16384
_SYNCS_AT_ONCE = 16  # they share the wait for the disk


def check_targets(bases: Sequence[Path], source: Source, force: bool) -> None:
    """Refuse recordings whose files would replace something that must stay."""
    paths = (base.with_suffix(suffix) for base in bases for suffix in (DATA, META))
    taken = [path for path in paths if os.path.lexists(path)]
    for path in taken:
        if source.reads(path):
            raise GpudspError(f"{path} is the input; give another --out")
        if path.is_dir():
            raise GpudspError(f"{path} is a folder; give another --out")
    if taken and not force:
        raise GpudspError(f"{taken[0]} exists; give another --out, or --force")


class Drafts:
    """Recordings that grow in a scratch folder, and get their names when complete."""

    def __init__(
        self,
        scratch: Path,
        bases: Sequence[Path],
        dtype: DTypeLike,
        most_unwritten: int = _BUFFER_BYTES,
    ) -> None:
        self.samples = 0  # in each recording
        self._scratch = scratch
        self._bases = bases
        length = _BUFFER_BYTES // (len(bases) * np.dtype(dtype).itemsize)
        self._buffer = np.empty((len(bases), min(length, most_unwritten)), dtype)
        self._filled = 0
        self._is_torn = False  # a write may have failed, for lack of room

    def add(self, vectors: NDArray[Any]) -> None:
        """Append vectors that hold one sample of each recording."""
        self.samples += len(vectors)
        while len(vectors):
            space = self._buffer[:, self._filled : self._filled + len(vectors)]
            count = space.shape[1]
            space[:] = vectors[:count].T
            vectors = vectors[count:]
            self._filled += count
            if self._filled == self._buffer.shape[1]:
                self._flush()

    def finish(self, metadata: Iterable[bytes]) -> None:
        """Put all that is left on the disk, with each recording's metadata."""
        self._flush()
        self._is_torn = True
        for base, document in zip(self._bases, metadata, strict=True):
            self._draft(base, META).write_bytes(document)
        with interrupts.held() as let_in, ThreadPoolExecutor(_SYNCS_AT_ONCE) as pool:
            for _ in pool.map(_sync, self._scratch.iterdir()):
                let_in()

    def cut_back(self) -> int:
        """After a failure: keep the samples that every recording has on the disk, less
        some that make room for the metadata. Returns how many."""
        paths = [self._draft(base, DATA) for base in self._bases]
        with suppress(OSError):
            if not self._is_torn:
                self._flush()
        least = min(path.stat().st_size for path in paths) - self._is_torn * _SPARED_BYTES
        self.samples, self._filled = max(least, 0) // self._buffer.itemsize, 0
        for path in paths:
            os.truncate(path, self.samples * self._buffer.itemsize)
        return self.samples

    @interrupts.held()
    def publish(self) -> None:
        """Name the recordings. Metadata never stands beside another run's samples."""
        for base in self._bases:
            base.with_suffix(META).unlink(missing_ok=True)
            for suffix in (DATA, META):
                self._draft(base, suffix).replace(base.with_suffix(suffix))

    def _flush(self) -> None:
        self._is_torn = True
        for base, samples in zip(self._bases, self._buffer, strict=True):
            with self._draft(base, DATA).open("ab") as file:
                file.write(samples[: self._filled].data)
        self._filled, self._is_torn = 0, False

    def _draft(self, base: Path, suffix: str) -> Path:
        return self._scratch / f"{base.name}{suffix}.partial"


def _sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())
