# SPDX-License-Identifier: GPL-3.0-or-later
"""The stretch of time that --start and --seconds choose, in samples."""

import logging
import math
from dataclasses import replace
from fractions import Fraction

from ...errors import GpudspError, Option
from ...quantities import show
from . import times
from .recording import Capture, Recording

log = logging.getLogger(__name__)

NO_END = 2**62  # a sample that no stream reaches


def in_samples(start: float | None, seconds: float | None, rate: float) -> range:
    """The samples of a stream that has one rate. Each value goes to the nearest."""
    if not 0 <= (start or 0) < math.inf:
        raise GpudspError(Option("start", start), " must be 0 or more")
    first = round(min((start or 0) * rate, NO_END))
    if seconds is None:
        return range(first, NO_END)
    if not seconds * rate > 0.5:
        raise GpudspError(
            Option("seconds", f"{seconds:g}"),
            f" is less than one sample at {show(rate, 'S/s')}",
        )
    return range(first, first + round(min(seconds * rate, NO_END - first)))


def too_late(name: str, start: float, length: float) -> GpudspError:
    """The error for a source that ends before the stretch begins."""
    return GpudspError(
        f"{name} ends at {length:.10g} s, so ",
        Option("start", f"{start:.10g}"),
        " leaves no samples",
    )


def warn_of_early_end(name: str, given: float, seconds: float) -> None:
    """For a source that ends within the stretch."""
    log.warning("%s ends after %.10g of the %.10g s asked for", name, given, seconds)


def cut(recording: Recording, start: float | None, seconds: float | None) -> Recording:
    """A stretch of a file, whose captures count end to end, each at its own rate.

    Captures outside it are emptied, so that the others keep their numbers.
    """
    captures, start = [], start or 0.0
    elapsed = given = 0.0
    is_whole = False
    for capture in recording.captures:
        rate, length = capture.rate or recording.rate, capture.samples or 0
        wanted = range(0)
        if not given:
            wanted = in_samples(
                max(start - elapsed, 0) if elapsed else start, seconds, rate
            )
        elif seconds is None or (seconds - given) * rate > 0.5:
            wanted = in_samples(0, seconds and seconds - given, rate)
        kept = wanted[: max(length - wanted.start, 0)]
        captures.append(_part(capture, kept, rate, recording.frame_size))
        is_whole |= bool(kept) and kept == wanted
        elapsed += length / rate
        given += len(kept) / rate
    if not given:
        raise too_late(recording.name, start, elapsed)
    if seconds is not None and not is_whole:
        warn_of_early_end(recording.name, given, seconds)
    return replace(recording, captures=tuple(captures), skipped=start)


def _part(capture: Capture, kept: range, rate: float, frame_size: int) -> Capture:
    if not kept:
        return replace(capture, samples=0, more=())
    pieces, before = [], 0
    for offset, length in ((capture.offset, capture.first_samples or 0), *capture.more):
        first, end = max(kept.start - before, 0), min(kept.stop - before, length)
        if first < end:
            pieces.append((offset + first * frame_size, end - first))
        before += length
    delay = kept.start / Fraction(rate)
    return replace(
        capture,
        offset=pieces[0][0],
        samples=len(kept),
        more=tuple(pieces[1:]),
        index=capture.index + kept.start,
        start_time=capture.start_time and times.later(capture.start_time, delay),
    )
