# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes bursts as SigMF recordings, or as raw files for a decoder."""

from pathlib import Path

import numpy as np

from .. import interrupts
from ..appending import free_stem
from ..errors import printable
from ..sources import Source
from ..sources.formats import SampleType, sigmf_writer
from ..sources.formats.sigmf import DATA, META
from .cutter import Burst
from .tuning import file_stem

_RAW_PEAK = 0.7  # of full scale


class Shelf:
    """A file is written in `scratch`, and gets its name in `folder` when it is whole. No
    file is replaced."""

    def __init__(
        self, folder: Path, scratch: Path, source: Source, raw_type: str | None
    ) -> None:
        self.count = 0  # of the bursts that have their names
        self._folder, self._scratch = folder, scratch
        self._source, self._raw_type = source, raw_type
        self._suffixes = (f".{raw_type}",) if raw_type else (DATA, META)
        self._name = printable(Path(source.name).name)
        self._drafts: list[str] = []

    def contents(self, burst: Burst) -> list[bytes]:
        """Those of its files."""
        if self._raw_type:
            return [_raw(burst, self._raw_type)]
        meta = sigmf_writer.metadata(
            SampleType.parse("cf32"),
            burst.rate,
            f"A burst {burst.start_s:.6f} s into {self._name}",
            centre=burst.centre,
            start_time=burst.start_time,
            annotations=[burst.event.annotation()],
        )
        return [burst.samples.tobytes(), meta]

    def add(self, burst: Burst, contents: list[bytes]) -> None:
        """Write its drafts."""
        for suffix, data in zip(self._suffixes, contents, strict=True):
            (self._scratch / f"{len(self._drafts)}{suffix}").write_bytes(data)
        is_offset = self._source.centre is None
        self._drafts.append(
            file_stem(
                burst.start_time, burst.start_s, burst.centre, burst.rate, is_offset
            )
        )

    def discard(self) -> None:
        """Remove the drafts."""
        self._drafts.clear()
        for path in self._scratch.iterdir():
            path.unlink()

    @interrupts.held()
    def publish(self) -> list[Path]:
        """Name the drafts. Gives the path to open for each burst."""
        paths = []
        for number, wanted in enumerate(self._drafts):
            stem = free_stem(self._folder, wanted, *self._suffixes)
            for suffix in self._suffixes:
                path = (self._scratch / f"{number}{suffix}").rename(
                    self._folder / f"{stem}{suffix}"
                )
            paths.append(path)
        self._drafts.clear()
        self.count += len(paths)
        return paths


def _raw(burst: Burst, raw_type: str) -> bytes:
    """Scaled up, as decoders work in integers even where the file does not."""
    values = burst.samples.view(np.float32)
    values = values * (_RAW_PEAK / max(np.abs(burst.samples).max(initial=0), 1e-30))
    if raw_type == "cu8":
        return bytes((values * 128 + 127.5).round().astype(np.uint8).data)
    if raw_type == "cs16":
        return bytes((values * 32768).round().astype("<i2").data)
    return bytes(values.astype("<f4").data)
