# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves one band of a stretch, tuned and decimated."""

import math
from collections.abc import Sequence

import numpy as np

from ...errors import GpudspError
from ...extracting.tuning import FILTER_SHARE, decimation_for, make_tuner
from ...sources.formats import SampleType
from ...sources.formats.sigmf_writer import Annotation
from ..buffer import Buffer, Hold, Mark
from ..orders import SaveBox
from .archive import Run, runs
from .files import SigmfFile
from .jobs import Destination, Job, Steps

_PIECE = 1 << 20  # samples
_WIDEST = 0.98  # of the rate, as a filter needs a transition
_REACH = 3  # a filter's, either way, in seconds times its transition
_GONE = "its samples are no longer in the buffer"


class Box(Job):
    """Of a box that spans gaps or tunings, the longest piece is saved.

    Raises GpudspError if there is none. With `most`, only so many of its newest samples
    are taken, which leaves the rest of the buffer to the stream meanwhile.
    """

    def __init__(
        self,
        box: SaveBox,
        buffer: Buffer,
        device: str,
        destination: Destination,
        most: int | None,
    ) -> None:
        super().__init__("box", destination)
        archive, self._device = self._archive, device
        pieces = [(_inside(box, run, archive.sample_type), run) for run in runs(archive)]
        pieces = [(part, run) for part, run in pieces if part.start < part.stop]
        if not pieces:
            raise GpudspError(_GONE)
        pieces = [(part, run) for part, run in pieces if part.band[0] < part.band[1]]
        if not pieces:
            raise GpudspError("it lies outside the band that was received")
        part, run = max(pieces, key=lambda piece: piece[0].stop - piece[0].start)
        start, stop, (low, high) = part.start, part.stop, part.band
        start = start if most is None else max(start, stop - most)
        self._box, self._run = SaveBox(start, stop, (low, high)), run
        if (start, stop) != (box.start, box.stop):
            self._remark = ", which is as much of the box as could be had"

        rate = run.rate
        step = self._step = decimation_for(rate, max(high - low, rate / 2**20))
        out_rate = rate / step
        width = min(max(high - low, FILTER_SHARE / 2 * out_rate), _WIDEST * out_rate)
        self._filter = width, min(width / 5, 0.499 * (out_rate - width))
        # The filter settles on the samples around the box, where there are any.
        margin = math.ceil(_REACH / self._filter[1] * out_rate) * step
        first = start - min(margin, (start - run.start) // step * step)
        end = min(stop + margin, run.stop)
        if stop - start < step:
            raise GpudspError("it is too short for one sample of so narrow a band")
        hold = buffer.hold(first, end if archive.is_live else first)  # a file loses none
        self._steps = self._cut(hold, first, end)

    def _cut(self, hold: Hold, first: int, end: int) -> Steps:
        box, step, archive = self._box, self._step, self._archive
        rate, centre = self._run.rate, sum(box.band) / 2
        width, transition = self._filter
        tuner = make_tuner(
            archive.sample_type,
            rate,
            self._device,
            rate / step,
            width,
            transition=transition,
        )
        tuner.set_frequency(0, centre - self._run.centre)
        marks = {
            math.ceil((mark.sample - box.start) / step): self._dated(mark)
            for mark in archive.marks(box.start, box.stop)
        }
        head, *later = (
            Mark(sample, centre, rate / step, mark.time) for sample, mark in marks.items()
        )
        file = self._file = SigmfFile(
            self._folder,
            SampleType.parse("cf32"),
            head,
            archive.position(box.start) / rate,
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


def _inside(box: SaveBox, run: Run, sample_type: SampleType) -> SaveBox:
    """What a run has of a box, which may be nothing."""
    lowest = run.centre - run.rate / 2 * sample_type.is_complex
    low, high = max(box.band[0], lowest), min(box.band[1], run.centre + run.rate / 2)
    start, stop = max(box.start, run.start), min(box.stop, run.stop)
    return SaveBox(start, stop, (float(low), float(high)))
