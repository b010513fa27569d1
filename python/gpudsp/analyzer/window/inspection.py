# SPDX-License-Identifier: GPL-3.0-or-later
"""Goes back to the samples for finer rows, a box's power and a capture's spectrum."""

import math

import numpy as np

from ..feed import Captured, Capturing, Detail, Feed, Frame
from ..orders import Look, SaveBox
from .band import Span
from .looks import Looks, available
from .measurements import Box
from .model import Model
from .rows import Clock, Rows

_MOST_BOX_ROWS = 256  # the history's own rows measure a longer box well enough


class Inspection:
    def __init__(self, feed: Feed, model: Model) -> None:
        self._model, self._looks = model, Looks(feed)
        self.capturing: Capturing | None = None
        self.captured: Captured | None = None  # whose spectrum the model is to show
        self._view: Look | None = None
        self._clock: Clock | None = None  # of that
        self._box: Box | None = None  # that has been measured from the history

    def follow(self, span: Span) -> bool:
        """Order what a view of this span needs. Says whether the model has changed."""
        model = self._model
        if not (frame := model.newest_frame) or not model.history.runs:
            return False
        before = model.detail, self._box
        if (box := model.markers.box) and box is not self._box:
            box.power, box.peak = model.history.band_power(box.times, box.band)
        self._box, self._view = box, self._view_look(frame, span)
        longest = 1.5 * max(model.time.lines().step, model.time.row_seconds)
        if not self._view or (model.detail and model.detail.seconds > longest):
            model.detail = None
        looks = {
            "view": self._view,
            "capture": self._capture_look(frame, span),
            "box": self._box_look(frame),
        }
        wanted = {purpose: look for purpose, look in looks.items() if look}
        answer = self._looks.follow(wanted, self._stretches(), frame.settings)
        if answer:
            self._use(*answer, frame)
        return bool(answer) or before != (model.detail, self._box)

    def why_stretched(self) -> str:
        """Why rows on show are longer than a line, if they are."""
        model, lines = self._model, self._model.time.lines()
        if self._looks.is_waiting("view"):
            return "Computing from the samples"
        if not model.history.runs or lines.step > 0.7 * model.time.usual_step:
            return ""
        rows, detail = model.history.nearest(sum(lines.times()) / 2), model.detail
        if rows.clock and rows.seconds > 1.5 * model.time.hop_seconds and self.capturing:
            if any(
                one.clock != rows.clock for one in model.history.within(*lines.times())
            ):
                return "Partly stretched: finer rows are of one tuning at a time"
            start, stop = model.history.extent(rows.clock)
            start, stop = max(start, lines.times()[0]), min(stop, lines.times()[1])
            if not detail or detail.stop <= start or stop <= detail.start:
                return f"Stretched: {self._lack(rows.clock)}"
            if max(detail.start - start, stop - detail.stop) > rows.seconds:
                return f"Partly stretched: {self._lack(rows.clock)}"
        elif not rows.clock or not self.capturing:
            return f"Stretched: {self._lack(rows.clock)}"
        if lines.step < 0.7 * model.time.hop_seconds:
            return "One segment a row: a smaller FFT size gives finer rows"
        return ""

    def why_not_save(self) -> str:
        if not (box := self._model.markers.box):
            return "Ctrl-drag a box on the waterfall first"
        order = self.save_order()
        if order and available(order.start, order.stop, self._stretches()):
            return ""
        clock = self._model.history.nearest(sum(box.times) / 2).clock
        return f"The box cannot be saved: {self._lack(clock)}"

    def save_order(self) -> SaveBox | None:
        if not (box := self._model.markers.box):
            return None
        if not (clock := self._model.history.nearest(sum(box.times) / 2).clock):
            return None
        start, stop = map(clock.sample_at, box.times)
        return SaveBox(start, stop, box.band)

    def _stretches(self) -> tuple[tuple[int, int], ...]:
        return self.capturing.samples if self.capturing else ()

    def _lack(self, clock: Clock | None) -> str:
        if (frame := self._model.newest_frame) and frame.tunings > 1:
            return "a sweep keeps no samples"
        if not clock or not self.capturing:
            return "this server keeps no samples"
        return "the samples are not in the buffer"

    def _view_look(self, frame: Frame, span: Span) -> Look | None:
        """For finer rows than the history's, or rows or band peaks that it missed."""
        model, lines = self._model, self._model.time.lines()
        if not (model.time.is_held or model.time.has_ended):
            return None
        start, stop = lines.times()
        rows, band = model.history.nearest((start + stop) / 2), model.markers.span
        if not (clock := rows.clock):
            return None
        if not any(
            each.seconds > 1.01 * lines.step or (band and each.marked != band)
            for each in model.history.within(start, stop)
        ):
            return None
        hop, overlap = frame.settings.hop, frame.settings.noverlap
        segments = max(round(lines.step * clock.rate / hop), 1)
        first, last = model.history.extent(clock)
        # Samples may reach further than the last whole row.
        first, last = max(start, first), min(stop, last + model.time.row_seconds)
        # Rows on a fixed grid stay the same while the view scrolls.
        row, zero = segments * hop, frame.first_sample % (segments * hop)
        low, high = (clock.sample_at(t) - overlap // 2 - zero for t in (first, last))
        low, high = max(math.floor(low / row), 0), math.ceil(high / row)
        self._clock = clock
        if high <= low:
            return None
        return Look(zero + low * row, zero + high * row + overlap, segments, span, band)

    def _capture_look(self, frame: Frame, span: Span) -> Look | None:
        if not (captured := self.captured):
            return None
        band = self._model.markers.span
        return _one_row(captured.start, captured.stop, frame, span, band)

    def _box_look(self, frame: Frame) -> Look | None:
        """Of the segments whose centres are in the box, if its samples are there."""
        box = self.save_order()
        if not box or box.stop - box.start > _MOST_BOX_ROWS * frame.row_samples:
            return None
        if len(available(box.start, box.stop, self._stretches())) < box.stop - box.start:
            return None
        missing = frame.settings.hop - (box.stop - box.start)
        margin = math.ceil((frame.settings.noverlap + max(missing, 0)) / 2)
        start = max(box.start - margin, 0)
        return _one_row(start, box.stop + margin, frame, box.band, box.band)

    def _use(self, purpose: str, detail: Detail, frame: Frame) -> None:
        model = self._model
        if not len(detail.rows):
            return
        if purpose == "view" and self._clock:
            rbw = frame.rbw * self._clock.rate / frame.samp_rate
            model.detail = Rows.of(detail, self._clock, rbw)
        elif purpose == "capture":
            model.pause_on(detail)
        elif (
            self._box and detail.band_means is not None and detail.band_peaks is not None
        ):
            self._box.power = float(np.mean(detail.band_means))
            self._box.peak = float(np.max(detail.band_peaks))


def _one_row(start: int, stop: int, frame: Frame, span: Span, band: Span | None) -> Look:
    segments = (stop - start - frame.settings.noverlap) // frame.settings.hop
    return Look(start, stop, max(segments, 1), span, band)
