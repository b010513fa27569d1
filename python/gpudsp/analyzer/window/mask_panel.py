# SPDX-License-Identifier: GPL-3.0-or-later
"""The controls that make the trigger's mask."""

from collections import deque
from functools import partial

import numpy as np

from ...errors import GpudspError
from ..orders import Mask
from . import dialogs, masks
from .commands import Command
from .fields import Choice, Decibels, Section, button, note
from .model import Model
from .ordering import Ordering
from .preferences import MASK_TRACES, MOST_OFFSET_DB
from .spectrum_pane import SpectrumPane
from .traces import NAMES

_DRAWING_HELP = "Drag a line or a point. Click to add a point, right-click to remove it."
_MOST_UNDONE = 16


class MaskPanel(Section):
    def __init__(self, ordering: Ordering, model: Model, spectrum: SpectrumPane) -> None:
        super().__init__("Mask")
        self._ordering, self._model, self._spectrum = ordering, model, spectrum
        self._editor = spectrum.mask_editor
        self.trace = Choice({name: NAMES[name] for name in MASK_TRACES})
        self.offset, self.state = Decibels(), note()
        self.build = button("Build", "From that trace and offset, for the span in view")
        self.load = button("Load", "A CSV file of frequency_hz and psd_db")
        self.save, self.clear = button("Save"), button("Clear")
        self.draw = Command("Draw mask", "K", self._set_drawing, checkable=True).action()
        self.draw.setIconText("Draw")
        self.undo = Command("Undo mask edit", "Ctrl+Z", self._undo).action()
        self.undo.setIconText("Undo")
        self._earlier: deque[Mask | None] = deque(maxlen=_MOST_UNDONE)
        draw, undo = button("Draw"), button("Undo")
        draw.setDefaultAction(self.draw)
        undo.setDefaultAction(self.undo)
        self.form.field("From", self.trace)
        self.form.field(
            "Offset", self.offset, "Noise stands up to 15 dB over its average"
        )
        self.form.row(self.build, draw, undo)
        self.form.row(self.load, self.save, self.clear)
        self.form.addRow(self.state)
        view = model.view
        self.trace.chosen.connect(lambda name: setattr(view, "mask_trace", name))
        self.offset.chosen.connect(lambda db: setattr(view, "mask_offset_db", db))
        self.build.clicked.connect(self._build)
        self.load.clicked.connect(self._ask_to_load)
        self.save.clicked.connect(self._ask_to_save)
        self.clear.clicked.connect(lambda: self._set(None))
        self._editor.edited.connect(self._set)

    def from_trace(self) -> Mask | None:
        """None, with a message, if there is no trace yet."""
        view, traces = self._model.view, self._model.traces
        if traces and traces.power:
            band, bins = traces.band, traces.band.within(self._spectrum.span())
            # A frozen capture's traces cover only what was in view.
            if len(known := bins.start + np.flatnonzero(traces.known()[bins])):
                power, bins = (
                    traces.power[view.mask_trace],
                    slice(known[0], known[-1] + 1),
                )
                outline = masks.over_trace(power, band, bins, view.mask_offset_db)
                return outline.mask(view.density, band.rbw)
        self.said.emit("There is no spectrum to build a mask from yet")
        return None

    def show_state(self, is_armed: bool, why_not: str) -> None:
        mask = None if why_not else self._ordering.feed.trigger().mask
        self._show(mask, is_armed)
        self.body.setEnabled(not why_not)
        self.draw.setEnabled(not why_not)
        self.undo.setEnabled(bool(self._earlier) and not why_not)
        if why_not and self.draw.isChecked():
            self.draw.setChecked(False)
            self._editor.set_editing(False)
        self.trace.show_value(self._model.view.mask_trace)
        limits = -MOST_OFFSET_DB, MOST_OFFSET_DB
        self.offset.show_value(self._model.view.mask_offset_db, limits)
        self.save.setEnabled(bool(mask and self._model.traces))
        self.clear.setEnabled(bool(mask))
        self.state.setText(why_not or self._described(mask))

    def _described(self, mask: Mask | None) -> str:
        if self.draw.isChecked():
            return _DRAWING_HELP
        if not mask:
            return "No mask"
        if (traces := self._model.traces) and masks.misses(mask, traces.band):
            return masks.OUTSIDE
        return f"{len(mask.hertz)} points, in {'dBFS/Hz' if mask.density else 'dBFS'}"

    def _show(self, mask: Mask | None, is_armed: bool) -> None:
        if (mask, is_armed) != (self._editor.mask, self._editor.is_armed):
            self._editor.mask, self._editor.is_armed = mask, is_armed
            self._spectrum.update()

    def _set(self, mask: Mask | None) -> None:
        before = self._ordering.feed.trigger().mask
        if self._order(mask):
            self._earlier.append(before)
            self.undo.setEnabled(True)

    def _undo(self) -> None:
        if self._earlier:
            self._order(self._earlier.pop())

    def _order(self, mask: Mask | None) -> bool:
        changes = {"mask": mask} if mask else {"mask": None, "armed": False}
        if is_taken := self._ordering.set_trigger(**changes):
            self._show(mask, self._editor.is_armed)
        return is_taken

    def _set_drawing(self) -> None:
        self._editor.set_editing(self.draw.isChecked())
        if self.draw.isChecked():
            self.unfold()

    def _build(self) -> None:
        if mask := self.from_trace():
            self._set(mask)

    def _ask_to_load(self) -> None:
        dialogs.ask_to_open(self, "Load a mask", "csv", self._load)

    def _load(self, path: str) -> None:
        try:
            self._set(masks.read_csv(path))
        except GpudspError as error:
            self.said.emit(str(error))
        except OSError as error:
            self.said.emit(f"cannot read {path}: {error.strerror}")

    def _ask_to_save(self) -> None:
        if (mask := self._editor.mask) and (traces := self._model.traces):
            write = partial(masks.write_csv, mask, traces.band.rbw)
            dialogs.ask_to_save(self, "mask.csv", write, self.said.emit)
