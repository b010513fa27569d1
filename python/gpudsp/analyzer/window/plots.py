# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrum above the waterfall, on one frequency scale."""

import numpy as np
import pyqtgraph as pg  # type: ignore[import-untyped]
from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtWidgets import QSplitter

from ..limits import MOST_DB
from . import theme
from .axes import Axis
from .band import Band, Span, decibels
from .history import ROWS
from .measurements import scales
from .model import Model
from .spectrum_pane import SpectrumPane
from .traces import Traces
from .waterfall_pane import ColourBar, WaterfallPane

_LEFT, _GAP, _BAR, _RIGHT = 54, 8, 10, 36  # columns, in pixels
_LEAST_BINS = 8


class Plots(QSplitter):
    moved = pyqtSignal()  # the spectrum's span or levels

    def __init__(self, model: Model, levels: Span) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._model = model
        self._band: Band | None = None
        self._scaled_rbw = 0.0
        self.spectrum, self.waterfall = SpectrumPane(model), WaterfallPane(model)
        self.colour_bar = ColourBar()
        self._time_axis, self._colour_axis = Axis("left", 36), Axis("right", 28)
        self._lay_out()
        for box, shown in (
            (self.spectrum, levels),
            (self.colour_bar, model.view.colours),
        ):
            box.setLimits(yMin=-MOST_DB + 1, yMax=MOST_DB - 1, minYRange=1)
            box.setYRange(*shown, padding=0)
            box.sigRangeChangedManually.connect(self._moved_by_hand)
        self.spectrum.sigXRangeChanged.connect(self._link)
        self.waterfall.sigXRangeChanged.connect(self._link)
        self.spectrum.sigRangeChanged.connect(self.moved)
        self.colour_bar.sigYRangeChanged.connect(self._recolour)
        self.waterfall.sigResized.connect(self._scale_time)

    def redraw(self) -> None:
        """Catch up with the model."""
        model = self._model
        if (traces := model.traces) and traces.power:
            if traces.band != self._band:
                self._follow(traces.band)
            if model.view.autoscale and self._needs_scaling(traces):
                self.autoscale()
        self._scale_time()
        self._colour_axis.set_offset(model.offset())
        self.spectrum.level_axis.set_offset(model.offset())
        if self.spectrum.level_axis.labelText != model.unit():
            self.spectrum.level_axis.setLabel(model.unit(), color=theme.DIM)
        self.spectrum.update()
        self.waterfall.update()

    def autoscale(self) -> None:
        if (traces := self._model.traces) and np.any(traces.power.get("average", 0)):
            bins = traces.band.within(self.spectrum.span())
            levels, colours = scales(
                traces.power["average"][bins], traces.power["max"][bins]
            )
            self.spectrum.setYRange(*levels, padding=0)
            self.colour_bar.setYRange(*colours, padding=0)
            self._scaled_rbw, self._model.view.autoscale = traces.band.rbw, True

    def full_span(self) -> None:
        if self._band:
            self.spectrum.setXRange(*self._band.edges(), padding=0)

    def zoom(self, factor: float) -> None:
        """About the active marker, if that is in view."""
        (low, high), markers = self.spectrum.span(), self._model.markers
        centre = (low + high) / 2
        if markers.hz and low < markers.hz[markers.active] < high:
            centre = markers.hz[markers.active]
        half = (high - low) / factor / 2
        self.spectrum.setXRange(centre - half, centre + half, padding=0)

    def pan(self, spans: float) -> None:
        low, high = self.spectrum.span()
        self.spectrum.translateBy(x=(high - low) * spans)

    def _needs_scaling(self, traces: Traces) -> bool:
        """At a new RBW, and when a peak has left the top of the plot."""
        if traces.band.rbw != self._scaled_rbw:
            return True
        highest = traces.power["max"][traces.band.within(self.spectrum.span())].max()
        return bool(self.spectrum.levels()[1] < decibels(highest) < MOST_DB - 20)

    def _follow(self, band: Band) -> None:
        """Show the same part of a new band."""
        part = self._band.fractions(self.spectrum.span()) if self._band else (0, 1)
        self._band, (low, high) = band, band.edges()
        for pane in (self.spectrum, self.waterfall):
            pane.setLimits(xMin=low, xMax=high, minXRange=_LEAST_BINS * band.bin_hz)
        self.spectrum.setXRange(*(low + (high - low) * x for x in part), padding=0)

    def _link(self, source: pg.ViewBox, span: Span) -> None:
        other = self.waterfall if source is self.spectrum else self.spectrum
        if other.span() != tuple(span):
            other.setXRange(*span, padding=0)

    def _moved_by_hand(self, axes: list[bool]) -> None:
        if axes[1]:
            self._model.view.autoscale = False

    def _recolour(self, _: object, levels: Span) -> None:
        self._model.view.colours = tuple(map(float, levels))
        self.waterfall.update()

    def _scale_time(self) -> None:
        if history := self._model.history:
            seconds = max(self.waterfall.height(), 1) * history.row_seconds
            if seconds != self.waterfall.levels()[1]:
                self.waterfall.setYRange(0, seconds, padding=0)

    def _lay_out(self) -> None:
        spectrum = self.spectrum
        upper, lower = self._canvas(), self._canvas()
        lower.setMaximumHeight(ROWS)
        for canvas, axis, box, place in (
            (upper, spectrum.level_axis, spectrum, (0, 0)),
            (upper, spectrum.frequency_axis, spectrum, (1, 1)),
            (lower, self._time_axis, self.waterfall, (0, 0)),
            (lower, self._colour_axis, self.colour_bar, (0, 4)),
        ):
            axis.linkToView(box)
            canvas.addItem(axis, *place)
        upper.addItem(spectrum, 0, 1)
        lower.addItem(self.waterfall, 0, 1)
        lower.addItem(self.colour_bar, 0, 3)
        spectrum.level_axis.setWidth(_LEFT)
        spectrum.frequency_axis.setHeight(22)
        self._time_axis.setWidth(_LEFT)
        self._time_axis.setLabel("Seconds ago", color=theme.DIM)
        self._colour_axis.setWidth(_RIGHT)
        lower.ci.layout.setColumnFixedWidth(3, _BAR)
        lower.ci.layout.setColumnSpacing(1, _GAP)
        upper.ci.layout.setContentsMargins(4, 6, _GAP + _BAR + _RIGHT, 0)
        lower.ci.layout.setContentsMargins(4, 6, 0, 6)
        self.setHandleWidth(3)
        self.setChildrenCollapsible(False)
        self.setSizes([5800, 4200])

    def _canvas(self) -> pg.GraphicsLayoutWidget:
        canvas = pg.GraphicsLayoutWidget()
        canvas.setBackground(theme.WINDOW)
        canvas.setMinimumSize(320, 110)
        canvas.ci.layout.setSpacing(0)
        self.addWidget(canvas)
        return canvas
