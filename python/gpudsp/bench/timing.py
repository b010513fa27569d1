# SPDX-License-Identifier: GPL-3.0-or-later
"""Times whole processes at several lengths of their input, and makes a row of that."""

import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from . import Row, stopwatch

SCALE = 10  # of the whole input, in units
PROGRAM = ("-m", "gnuradio.gpudsp")

Words = Sequence[object]


class Job(NamedTuple):
    """A program that works on the first so many items of an input."""

    title: str
    words: Callable[[int, Path], Words]  # Python's, for items and a folder of results
    check: Callable[[int, Path, str], None]  # for those two and what it has printed


class Lengths(NamedTuple):
    """In items. The brief one is little more than a program's start."""

    brief: int
    unit: int
    real_time: float  # items a second


class Run(NamedTuple):
    items: int
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s and {self.mebibytes:.0f} MiB"


@dataclass(frozen=True)
class Method:
    folder: Path  # for the results of one run at a time
    repeats: int
    peer_seconds: float

    def once(self, job: Job, items: int) -> Run:
        """Checked, unless it raises RuntimeError."""
        self.folder.mkdir()
        try:
            words = [sys.executable, *map(str, job.words(items, self.folder))]
            done = subprocess.run(
                [sys.executable, "-IS", stopwatch.__file__, *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
            if done.returncode:
                cause = done.stderr.strip().rpartition("\n")[2]
                raise RuntimeError(cause or f"its status is {done.returncode}")
            job.check(items, self.folder, done.stdout)
        except RuntimeError as fault:
            raise RuntimeError(f"{job.title}, on {items} items: {fault}") from None
        finally:
            shutil.rmtree(self.folder)
        seconds, kibibytes = map(float, done.stdout.split()[-2:])
        return Run(items, seconds, kibibytes / 1024)

    def median(self, job: Job, items: int, *earlier: Run) -> Run:
        more = (self.once(job, items) for _ in range(self.repeats - len(earlier)))
        _, seconds, mebibytes = zip(*earlier, *more, strict=True)
        return Run(items, statistics.median(seconds), statistics.median(mebibytes))


def further_rate(short: Run, long: Run) -> float | None:
    """Items a second without the start, unless the difference is lost in its noise."""
    seconds = long.seconds - short.seconds
    return (long.items - short.items) / seconds if seconds > short.seconds / 10 else None


def _without_start(short: Run, long: Run) -> str:
    rate = further_rate(short, long)
    return f"; {rate / 1e9:.3g} G/s without the start" if rate else ""


def whole_seconds(start: Run, long: Run, items: int) -> float:
    """For more items than were run: the start counts once, and only the rest grows."""
    each = max(long.seconds - start.seconds, 0) / (long.items - start.items)
    return long.seconds + each * (items - long.items)


@dataclass
class Comparison:
    """One of our commands, which is timed once for any number of peers."""

    method: Method
    job: Job
    lengths: Lengths

    @cached_property
    def _runs(self) -> tuple[Run, Run]:
        brief, unit, _ = self.lengths
        self.method.once(self.job, brief)  # which fills the caches of files and kernels
        short, long = (self.method.median(self.job, n * unit) for n in (1, SCALE))
        return short, long

    def row(self, peer: Job | None) -> Row:
        """With no peer, the baseline is real time."""
        short, long = self._runs
        note = f"{self.job.title}, on {long.items:,} items at {SCALE}x"
        note += f"\nours: 1x {short}; {SCALE}x {long}{_without_start(short, long)}"
        more = {"command": self.job.title, "runs": [short._asdict(), long._asdict()]}
        ours = long.items / long.seconds
        if not peer:
            return Row(ours, "real time", self.lengths.real_time, note, more)
        start, stretch = self._time_peer(peer)
        seconds = whole_seconds(start, stretch, long.items)
        units = stretch.items // short.items
        note += f"\npeer: start {start.seconds:.2f} s; {units}x {stretch}"
        note += _without_start(start, stretch)
        note += f"; so {seconds:.1f} s for {SCALE}x" * (units < SCALE)
        more["baseline_runs"] = [start._asdict(), stretch._asdict()]
        return Row(ours, peer.title, long.items / seconds, note, more)

    def _time_peer(self, peer: Job) -> tuple[Run, Run]:
        """Its start, and as many units as it does in the time that it is given."""
        brief, unit, _ = self.lengths
        start, first = self.method.median(peer, brief), self.method.once(peer, unit)
        each = max(first.seconds - start.seconds, 1e-9)
        units = min(int(self.method.peer_seconds / each), SCALE)
        if units < 2:
            return start, self.method.median(peer, unit, first)
        return start, self.method.median(peer, units * unit)
