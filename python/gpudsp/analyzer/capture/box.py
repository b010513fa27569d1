# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves one band of a stretch, tuned and decimated."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...errors import GpudspError
from ...extracting.tuning import FILTER_SHARE, decimation_for, make_tuner
from ...sources.formats import SampleType
from ...sources.formats.sigmf_writer import Annotation
from ..buffer import Buffer, Hold, Mark
from ..orders import SaveBox, Span
from .archive import Archive
from .files import SigmfFile
from .jobs import Destination, Job, Steps

_PIECE = 1 << 20  # samples
_WIDEST = 0.98  # of the rate, as a filter needs a transition
_REACH = 3  # a filter's, either way, in seconds times its transition
_GONE = "its samples are no longer in the buffer"


class _Run(NamedTuple):
    """Samples that are there, at one tuning, and what they have of a box."""

    first: int
    end: int
    box: SaveBox
    tuning: Mark


class Box(Job):
    """Of a box that spans gaps or tunings, the longest piece is saved.

    Raises GpudspError if there is none. With `most`, only so many of its newest samples
    are taken, which leaves the rest of the buffer to the stream meanwhile.
    """

    def __init__(
        self,
        box: SaveBox,
        archive: Archive,
        buffer: Buffer,
        device: str,
        destination: Destination,
        most: int | None,
    ) -> None:
        super().__init__("box", buffer, destination)
        self._archive, self._device = archive, device
        runs = list(_runs(box, archive))
        if not runs:
            raise GpudspError(_GONE)
        runs = [run for run in runs if run.box.band[0] < run.box.band[1]]
        if not runs:
            raise GpudspError("it lies outside the band that was received")
        run = max(runs, key=lambda run: run.box.stop - run.box.start)
        start, stop, (low, high) = run.box.start, run.box.stop, run.box.band
        start = start if most is None else max(start, stop - most)
        self._box, self._tuning = SaveBox(start, stop, (low, high)), run.tuning
        if (start, stop) != (box.start, box.stop):
            self._remark = ", which is as much of the box as could be had"

        rate = run.tuning.samp_rate
        step = self._step = decimation_for(rate, max(high - low, rate / 2**20))
        out_rate = rate / step
        width = min(max(high - low, FILTER_SHARE / 2 * out_rate), _WIDEST * out_rate)
        self._filter = width, min(width / 5, 0.499 * (out_rate - width))
        # The filter settles on the samples around the box, where there are any.
        margin = math.ceil(_REACH / self._filter[1] * out_rate) * step
        first = start - min(margin, (start - run.first) // step * step)
        end = min(stop + margin, run.end)
        if stop - start < step:
            raise GpudspError("it is too short for one sample of so narrow a band")
        hold = buffer.hold(first, end if self._is_live else first)  # a file loses none
        self._steps = self._cut(hold, first, end)

    def _cut(self, hold: Hold, first: int, end: int) -> Steps:
        box, step, archive = self._box, self._step, self._archive
        rate, centre = self._tuning.samp_rate, sum(box.band) / 2
        width, transition = self._filter
        tuner = make_tuner(
            archive.sample_type,
            rate,
            self._device,
            rate / step,
            width,
            transition=transition,
        )
        tuner.set_frequency(0, centre - self._tuning.center_freq)
        marks = {
            math.ceil((mark.sample - box.start) / step): self._dated(mark)
            for mark in archive.marks(box.start, box.stop)
        }
        head, *later = (
            Mark(sample, centre, rate / step, mark.time) for sample, mark in marks.items()
        )
        file = self._file = SigmfFile(
            self._folder, SampleType.parse("cf32"), head, box.start / rate
        )
        # Outputs are counted from the box's first.
        given, count = (first - box.start) // step, (box.stop - box.start) // step
        for start in range(first, end, _PIECE):
            stop = min(start + _PIECE, end)
            if (rows := archive.read(start, stop)) is None:
                raise GpudspError(_GONE)
            hold.release_before(stop)
            tuned = tuner.process(archive.sample_type.view(rows), last=stop == end)
            inside = tuned[max(-given, 0) : max(count - given, 0)]
            file.add(inside.view(np.uint8), later)
            given, later = given + len(tuned), []
            yield True

    def _annotations(self, file: SigmfFile) -> Sequence[Annotation]:
        return [Annotation(0, file.samples, *self._box.band, "box")]


def _runs(box: SaveBox, archive: Archive) -> Iterator[_Run]:
    for first, end in archive.stretches():
        if first >= box.stop or end <= box.start:
            continue
        by_tuning = groupby(archive.marks(first, end), lambda mark: mark[1:3])
        marks = [next(same) for _, same in by_tuning]
        ends = [*(mark.sample for mark in marks[1:]), end]
        for mark, until in zip(marks, ends, strict=True):
            start, stop = max(box.start, mark.sample), min(box.stop, until)
            if start < stop:
                band = _received(box.band, mark, archive.sample_type)
                yield _Run(mark.sample, until, SaveBox(start, stop, band), mark)


def _received(band: Span, mark: Mark, sample_type: SampleType) -> Span:
    centre, half = mark.center_freq, mark.samp_rate / 2
    lowest = centre - half if sample_type.is_complex else centre
    return float(max(band[0], lowest)), float(min(band[1], centre + half))
