# SPDX-License-Identifier: GPL-3.0-or-later
"""The controls of what is heard."""

from dataclasses import replace
from typing import Any

import numpy as np

from ... import quantities
from ...receiving import MODES
from ...receiving.bank import usual_bandwidth
from ..feed import Floats
from ..limits import MOST_DB
from ..orders import Listen
from .band import Band, Span, decibels
from .commands import Command
from .fields import Choice, Decibels, Quantity, Section, Switch, note
from .measurements import band_power
from .model import Model
from .ordering import Ordering, why_no_sound
from .spectrum_pane import SpectrumPane

_SIDEBANDS = ("usb", "lsb")
_SQUELCH_MARGIN_DB = 6.0  # over the channel's noise, for a squelch that is switched on


def channel_of(listen: Listen) -> Span | None:
    """The frequencies that are heard."""
    if (hz := listen.frequency) is None:
        return None
    width = listen.bandwidth or 0.0
    sides = {"usb": (0, width), "lsb": (-width, 0)}
    below, above = sides.get(listen.mode, (-width / 2, width / 2))
    return hz + below, hz + above


def centre_near(power: Floats, band: Band, span: Span, width: float) -> float:
    """The centre of power of a channel around the highest bin in a span.

    A modulated signal's highest bin is seldom at its carrier.
    """
    bins = band.within(span)
    hz = band.hz(bins.start + int(power[bins].argmax()))
    for _ in range(3):
        bins = band.within((hz - width / 2, hz + width / 2))
        weights = power[bins].astype(np.float64)
        if 0 < weights.sum() < np.inf:
            hz = band.hz(bins.start + np.average(range(len(weights)), weights=weights))
    return float(hz)


class ListenPanel(Section):
    def __init__(self, ordering: Ordering, model: Model, spectrum: SpectrumPane) -> None:
        super().__init__("Listen")
        self._ordering, self._model, self._spectrum = ordering, model, spectrum
        self._hz: float | None = None  # as last ordered
        self._heard = Listen()
        self.listen = Command("Listen", "L", self._switch, checkable=True).action()
        self.frequency, self.bandwidth = Quantity("Hz", "Off"), Quantity("Hz", "Auto")
        self.mode = Choice({mode: mode.upper() for mode in MODES})
        self.has_squelch, self.squelch = Switch("Squelch"), Decibels()
        self.state = note()
        self.form.field("Frequency", self.frequency)
        self.form.field("Mode", self.mode)
        self.form.field("Bandwidth", self.bandwidth)
        self.form.field(self.has_squelch, self.squelch, "The channel's power to be heard")
        self.form.addRow(self.state)
        self.frequency.chosen.connect(self._play)
        self.mode.chosen.connect(lambda mode: self._choose(mode=mode, bandwidth=None))
        self.bandwidth.chosen.connect(lambda hz: self._choose(bandwidth=hz))
        self.has_squelch.chosen.connect(self._switch_squelch)
        self.squelch.chosen.connect(
            lambda level: self._choose(squelch_db=level - model.view.offset_db)
        )
        self.frequency.refused.connect(self.said)
        self.bandwidth.refused.connect(self.said)

    def pick(self, low: float, high: float) -> None:
        """While listening, go to the signal at a click."""
        traces, choice = self._model.traces, self._model.view.listen
        if not (self.listen.isChecked() and traces and traces.power):
            return
        hz, bins = (low + high) / 2, traces.band.within((low, high))
        if choice.mode not in _SIDEBANDS and bins.start < bins.stop:
            power = traces.power[self._model.view.marker_trace]
            hz = centre_near(power, traces.band, (low, high), self._width(traces.band))
        self._play(round(hz, -1))

    def go_to(self, low: float, high: float) -> None:
        """While listening, go to a signal with these edges."""
        if self.listen.isChecked():
            edges = {"usb": low, "lsb": high}
            hz = edges.get(self._model.view.listen.mode, (low + high) / 2)
            self._play(round(hz, -1))

    def show_state(self, heard: Listen) -> None:
        view = self._model.view
        why_not = why_no_sound(self._ordering.feed, self._model.frame)
        if heard.frequency != self._heard.frequency:  # perhaps not by this panel's order
            self._hz = heard.frequency
            if self._heard.frequency is None:
                self.listen.setChecked(True)
        self._heard = heard
        if why_not:
            self.listen.setChecked(False)
        self.listen.set_refusal(why_not)
        self.body.setEnabled(not why_not)
        self.frequency.show_value(heard.frequency)
        self.mode.show_value(view.listen.mode)
        self.bandwidth.show_value(view.listen.bandwidth)
        has_squelch = view.listen.squelch_db is not None
        self.has_squelch.show_value(has_squelch)
        self.squelch.setEnabled(has_squelch)
        limits = view.offset_db - MOST_DB, view.offset_db + MOST_DB
        level = view.listen.squelch_db if has_squelch else self._usual_squelch()
        self.squelch.show_value((level or 0.0) + view.offset_db, limits)
        if (channel := channel_of(heard)) != self._spectrum.channel:
            self._spectrum.channel = channel
            self._spectrum.update()
        self.state.setText(why_not or self._described(channel))

    def _described(self, channel: Span | None) -> str:
        traces, model = self._model.traces, self._model
        if not (channel and traces and traces.power):
            is_on = self.listen.isChecked()
            return "Click a signal" if is_on else "Press Listen, and click a signal"
        power = band_power(traces.power["live"], traces.band, channel)
        width = quantities.show(channel[1] - channel[0], "Hz", 4)
        level = decibels(power) + model.view.offset_db
        return f"{level:.1f} {model.power_unit()} in {width}"

    def _width(self, band: Band) -> float:
        choice = self._model.view.listen
        return choice.bandwidth or usual_bandwidth(choice.mode, band.bins * band.bin_hz)

    def _usual_squelch(self) -> float:
        if not (traces := self._model.traces) or not traces.power:
            return -60.0
        band, average = traces.band, traces.power["average"]
        floor = np.percentile(average[:: len(average) // 1024 + 1], 20)
        noise = float(decibels(float(floor) * self._width(band) / band.rbw))
        return float(np.clip(noise + _SQUELCH_MARGIN_DB, -MOST_DB, MOST_DB).round())

    def _switch(self) -> None:
        markers = self._model.markers
        if not self.listen.isChecked():
            self._play(None)
            return
        self.unfold()
        if markers.hz and (traces := self._model.traces):
            hz, half = markers.hz[markers.active], traces.band.bin_hz / 2
            self.pick(hz - half, hz + half)

    def _switch_squelch(self, is_on: bool) -> None:
        self._choose(squelch_db=self._usual_squelch() if is_on else None)

    def _play(self, hz: float | None) -> None:
        if self._ordering.send(replace(self._model.view.listen, frequency=hz)):
            self._hz = hz
            self.listen.setChecked(hz is not None)

    def _choose(self, **changes: Any) -> None:
        choice = replace(self._model.view.listen, **changes)
        if self._ordering.send(replace(choice, frequency=self._hz)):
            self._model.view.listen = choice
