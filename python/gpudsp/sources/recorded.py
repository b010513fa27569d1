# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording: a file, which can seek, or a pipe, which cannot."""

import math
import os
import stat
import threading
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from .formats import Options, Recording, describe, describe_both
from .formats.recording import whole_samples
from .kind import Kind, Mode
from .random_access import RandomAccess
from .recording_block import RecordingBlock
from .source import Samples, Source
from .stream import Stream


class File(Source):
    """One channel of a recording, its captures end to end."""

    def __init__(self, recording: Recording, mode: Mode) -> None:
        first = recording.start
        self.name, self.sample_type = recording.name, recording.sample_type.native
        self.rate, self.samples = recording.rate, recording.samples
        if mode.stitches or mode.may_stitch:
            self.tunings = recording.several_tunings()
        may_differ = self.tunings or (mode.follows_changes and not mode.stitches)
        self.centre = first.centre if may_differ else recording.common_centre()
        self.start_time, self.skipped = first.start_time, recording.skipped
        self.start_index, self.file_index = first.index, recording.first_index
        self.loop, self.target = mode.loop, recording.target
        # Where each capture ends, as their rates may differ.
        counts = np.array([0, *(c.samples for c in recording.captures)], float)
        rates = [1, *(c.rate or self.rate for c in recording.captures)]
        self._ends, self._end_seconds = counts.cumsum(), (counts / rates).cumsum()
        self.duration = float(self._end_seconds[-1])
        if self.tunings:
            dwells = len([*groupby(c.centre for c in recording.captures if c.samples)])
            self.pass_seconds = self.duration * len(self.tunings) / dwells
        by_length = sorted(recording.captures, key=lambda c: c.samples or 0)
        longest = {c.centre: c.samples or 0 for c in by_length}
        self._dwell = min((longest[each] for each in self.tunings), default=math.inf)
        self._least_dwell = 0
        self._files = [p.stat() for p in (recording.path, recording.metadata) if p]
        self._recording: Recording | None = recording
        self._realtime = mode.realtime
        self._block: RecordingBlock | None = None
        self._random_access: RandomAccess | None = None
        self._opening = threading.Lock()
        # A compressed file is unpacked only once the command has found no mistake.
        if not recording.unpack:
            self.block()

    def block(self) -> RecordingBlock:
        return self._opened()[0]

    def read(self, start: int, stop: int) -> Samples:
        return self._opened()[1].read(start, stop)

    def set_realtime(self, on: bool) -> None:
        self.block().set_realtime(on)

    def close(self) -> None:
        with self._opening:
            self._block = self._random_access = self._recording = self.second = None

    def fault(self) -> str:
        return str(block.error()) if (block := self._block) else ""

    def set_least_dwell(self, samples: int) -> None:
        self._least_dwell = samples

    def problem(self) -> str:
        if self._dwell >= self._least_dwell:
            return ""
        return (
            f"a tuning lasts only {self._dwell} samples, and these settings need "
            f"{self._least_dwell}; choose a smaller FFT"
        )

    def reads(self, path: Path) -> bool:
        return _is_among(path, self._files)

    def has_control(self, name: str) -> bool:
        return name in ("position", "loop")

    def control(self, name: str, value: float) -> None:
        if name == "loop":
            self.loop = bool(value)
            self.block().set_loop(self.loop)
        else:
            sample = np.interp(value, self._end_seconds, self._ends)
            self.block().seek(round(float(sample)))

    def elapsed(self) -> float:
        sample = block.position() if (block := self._block) else 0
        return float(np.interp(sample, self._ends, self._end_seconds))

    def _opened(self) -> tuple[RecordingBlock, RandomAccess]:
        """Both at once, so that they have one file, and it is unpacked once."""
        with self._opening:
            if self._recording is None:
                raise ValueError(f"{self.name} is closed")
            if not (self._block and self._random_access):
                with self._recording.opened() as path:
                    plain = replace(self._recording, path=path, unpack=None)
                    self._block = RecordingBlock(plain, self.loop, self._realtime)
                    self._random_access = RandomAccess(plain)
            return self._block, self._random_access


class Pipe(Stream):
    """Raw samples as they come, until the writer closes."""

    def __init__(self, recording: Recording, options: Options, mode: Mode) -> None:
        self.name, self.sample_type = recording.name, recording.sample_type.native
        self.rate, self.centre = recording.rate, recording.start.centre
        self._frame_size = recording.frame_size
        self._file = recording.path.stat() if recording.path else os.fstat(0)
        self.is_endless = not stat.S_ISREG(self._file.st_mode)  # as after `< FILE`
        super().__init__(RecordingBlock(recording), options, mode)

    def can_wait(self) -> bool:
        return True

    def close(self) -> None:
        """Warn if the pipe ended in the middle of a sample."""
        size = self._block.position() * self._frame_size + self._block.stray_bytes()
        whole_samples(self.name, size, self._frame_size)

    def fault(self) -> str:
        return str(self._block.error())

    def reads(self, path: Path) -> bool:
        return _is_among(path, [self._file])


def _is_among(path: Path, files: list[os.stat_result]) -> bool:
    return path.exists() and any(os.path.samestat(path.stat(), each) for each in files)


def _open(name: str, options: Options, mode: Mode) -> Source:
    if mode.pairs:
        first, second = (File(each, mode) for each in describe_both(name, options))
        first.second = second
        return first
    recording = describe(name, options)
    if recording.samples is None:
        return Pipe(recording, options, mode)
    return File(recording, mode)


KIND: Kind = Kind("a recording, - for standard input", lambda name: True, _open)
