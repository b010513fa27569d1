# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrum above the waterfall, on one frequency scale, and the zero-span plot."""

import pyqtgraph as pg  # type: ignore[import-untyped]
from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtWidgets import QSizePolicy, QSplitter, QVBoxLayout, QWidget

from ..limits import MOST_DB
from . import theme
from .axes import Axis
from .band import Band, Span, decibels
from .measurements import scales
from .model import Model
from .spectrum_pane import SpectrumPane
from .time_readouts import time_scale
from .traces import Traces
from .waterfall_pane import ColourBar, WaterfallPane
from .zero_span_pane import ZeroSpanPane

_LEFT, _GAP, _BAR, _RIGHT = 54, 8, 10, 36  # columns, in pixels
_STRIP_HEIGHT = 20
_LEAST_BINS = 8
_MOST_LINES = 2048


class Plots(QSplitter):
    moved = pyqtSignal()  # the spectrum's span or levels

    def __init__(self, model: Model, levels: Span) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._model = model
        self._band: Band | None = None
        self._scaled_rbw = 0.0
        self.spectrum, self.waterfall = SpectrumPane(model), WaterfallPane(model)
        self.zero_span, self.colour_bar = ZeroSpanPane(model), ColourBar()
        self._colour_axis = Axis("right", 28)
        self.strip = QWidget()  # above the waterfall, for readings and buttons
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
        self.waterfall.sigResized.connect(self.redraw_time)

    def redraw(self) -> None:
        """Catch up with the model."""
        model = self._model
        if (traces := model.traces) and traces.power:
            if traces.band != self._band:
                self._follow(traces.band)
            if model.view.autoscale and self._needs_scaling(traces):
                self.autoscale()
        self._colour_axis.set_offset(model.offset())
        self.spectrum.level_axis.set_offset(model.offset())
        if self.spectrum.level_axis.labelText != model.unit():
            self.spectrum.level_axis.setLabel(model.unit(), color=theme.DIM)
        self.spectrum.update()
        self.redraw_time()

    def redraw_time(self) -> None:
        """Catch up with the model's view of time."""
        model = self._model
        model.time.set_height(max(int(self.waterfall.height()), 1))
        shown, label, is_ago = time_scale(model.time)
        self.waterfall.time_axis.show_scale(label, is_ago)
        if shown != self.waterfall.levels():
            self.waterfall.setYRange(*shown, padding=0)
        self.waterfall.update()
        if self.widget(2).isHidden() == model.view.zero_span:
            self.widget(2).setVisible(model.view.zero_span)
        if model.view.zero_span:
            self.zero_span.time_axis.show_scale(label, is_ago)
            self.zero_span.redraw(shown)

    def autoscale(self) -> None:
        if (traces := self._model.traces) and traces.power:
            bins = traces.band.within(self.spectrum.span())
            if not (average := traces.power["average"][bins]).any():
                return
            levels, colours = scales(average, traces.power["max"][bins])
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
        self._model.history.span = source.span()
        other = self.waterfall if source is self.spectrum else self.spectrum
        if other.span() != tuple(span):
            other.setXRange(*span, padding=0)

    def _moved_by_hand(self, axes: list[bool]) -> None:
        if axes[1]:
            self._model.view.autoscale = False

    def _recolour(self, _: object, levels: Span) -> None:
        self._model.view.colours = tuple(map(float, levels))
        self.waterfall.update()

    def _lay_out(self) -> None:
        spectrum, zero_span = self.spectrum, self.zero_span
        upper, lower, lowest = self._canvas(), self._canvas(), self._canvas()
        lower.setMaximumHeight(_MOST_LINES)
        for canvas, axis, box, place in (
            (upper, spectrum.level_axis, spectrum, (0, 0)),
            (upper, spectrum.frequency_axis, spectrum, (1, 1)),
            (lower, self.waterfall.time_axis, self.waterfall, (0, 0)),
            (lower, self._colour_axis, self.colour_bar, (0, 4)),
            (lowest, zero_span.level_axis, zero_span, (0, 0)),
            (lowest, zero_span.time_axis, zero_span, (1, 1)),
        ):
            axis.linkToView(box)
            canvas.addItem(axis, *place)
        upper.addItem(spectrum, 0, 1)
        lower.addItem(self.waterfall, 0, 1)
        lower.addItem(self.colour_bar, 0, 3)
        lowest.addItem(zero_span, 0, 1)
        for axis in (spectrum.level_axis, self.waterfall.time_axis, zero_span.level_axis):
            axis.setWidth(_LEFT)
        spectrum.frequency_axis.setHeight(22)
        zero_span.time_axis.setHeight(34)
        self._colour_axis.setWidth(_RIGHT)
        lower.ci.layout.setColumnFixedWidth(3, _BAR)
        lower.ci.layout.setColumnSpacing(1, _GAP)
        for canvas in (upper, lowest):
            canvas.ci.layout.setContentsMargins(4, 6, _GAP + _BAR + _RIGHT, 0)
        lower.ci.layout.setContentsMargins(4, _STRIP_HEIGHT + 3, 0, 6)
        self.strip.setFixedHeight(_STRIP_HEIGHT)
        self.strip.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        over = QVBoxLayout(lower)
        over.setContentsMargins(4 + _LEFT, 0, _GAP + _BAR + _RIGHT, 0)
        over.addWidget(self.strip, 0, Qt.AlignmentFlag.AlignTop)
        self.setHandleWidth(3)
        self.setChildrenCollapsible(False)
        self.setSizes([5500, 4500, 2700])
        lowest.hide()

    def _canvas(self) -> pg.GraphicsLayoutWidget:
        canvas = pg.GraphicsLayoutWidget()
        canvas.setBackground(theme.WINDOW)
        canvas.setMinimumSize(320, 110)
        canvas.ci.layout.setSpacing(0)
        self.addWidget(canvas)
        return canvas
