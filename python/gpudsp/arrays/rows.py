# SPDX-License-Identifier: GPL-3.0-or-later
"""Welch's estimate for each row of an array, on a GPU or on all of the CPU's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from . import engines
from .libraries import NUMPY, Array, Library
from .windows import Window

_FLOAT = np.dtype(np.float32)
_TASK_POINTS = 2**21  # some milliseconds of transforms for a core


class Job(NamedTuple):
    shape: engines.Shape
    window: Window
    scaling: str
    samp_rate: float
    gain: float

    def bins(self) -> int:
        return self.shape.nfft if self.shape.two_sided else self.shape.nfft // 2 + 1


def spectra(library: Library, rows: Array, job: Job) -> Array:
    """From contiguous rows of the job's type to rows of float32."""
    segments = (rows.shape[1] - job.shape.nperseg) // job.shape.hop + 1
    share = max(_TASK_POINTS // job.shape.nfft, 4)  # segments
    if job.shape.device != "cpu" or len(rows) * segments <= share:
        return _at_once(library, rows, job)
    on_host = library.to_numpy(rows)
    if segments <= share or job.shape.takes_median:
        return library.from_numpy(_by_rows(on_host, job, max(share // segments, 1)))
    return library.from_numpy(_by_stretches(on_host, job, segments, share))


def _at_once(library: Library, rows: Array, job: Job) -> Array:
    out = library.empty((len(rows), job.bins()), _FLOAT)
    with engines.borrowed(job.shape, job.window) as engine:
        engine.run(
            library.exported(rows),
            *rows.shape,
            job.scaling,
            job.samp_rate,
            job.gain,
            library.exported(out),
            library.stream(),
        )
    return out


def _by_rows(rows: Array, job: Job, step: int) -> Array:
    out = np.empty((len(rows), job.bins()), _FLOAT)
    firsts = range(0, len(rows), step)
    found = _on_cores(lambda n: _at_once(NUMPY, rows[n : n + step], job), firsts, job)
    for first, some in zip(firsts, found, strict=True):
        out[first : first + step] = some
    return out


def _by_stretches(rows: Array, job: Job, segments: int, share: int) -> Array:
    """The cuts do not depend on the number of cores, and so neither does the result."""
    hop, stretches = job.shape.hop, -(-segments // share)

    def part_of_mean(task: int) -> Array:
        row, first = task // stretches, task % stretches * share
        count = min(share, segments - first)
        end = (first + count - 1) * hop + job.shape.nperseg
        weighted = job._replace(gain=job.gain * count / segments)
        return _at_once(NUMPY, rows[row : row + 1, first * hop : end], weighted)[0]

    out = np.zeros((len(rows), job.bins()))
    tasks = range(len(rows) * stretches)
    for task, part in zip(tasks, _on_cores(part_of_mean, tasks, job), strict=True):
        out[task // stretches] += part
    return out.astype(_FLOAT)


def _on_cores(
    work: Callable[[int], Array], tasks: Sequence[int], job: Job
) -> Iterator[Array]:
    cores = len(os.sched_getaffinity(0))
    threads = min(cores, len(tasks), engines.ROOM // job.shape.size())
    if threads == 1:
        yield from map(work, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
