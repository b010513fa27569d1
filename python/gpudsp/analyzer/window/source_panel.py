# SPDX-License-Identifier: GPL-3.0-or-later
"""The source's controls."""

from PyQt5.QtCore import Qt, pyqtSignal
from PyQt5.QtWidgets import QSlider

from ... import quantities
from ...sources.controls import FrontEnd
from ..feed import Feed, Frame, Status
from .fields import Decibels, Quantity, Section, Switch, loose_label
from .ordering import is_sweep
from .radio_panel import RadioPanel, shape_of

_SEEK_STEPS = 1000


class SourcePanel(Section):
    sought = pyqtSignal()

    def __init__(self, feed: Feed) -> None:
        super().__init__("Source")
        self._feed = feed
        self._is_sweep = False
        self.radio: RadioPanel | None = None
        self.frequency, self.rate = Quantity("Hz"), Quantity("S/s")
        self.gain, self.loop = Decibels(), Switch("Loop")
        self.position, self._clock = QSlider(Qt.Orientation.Horizontal), loose_label()
        self.position.setRange(0, _SEEK_STEPS)
        self.position.setPageStep(_SEEK_STEPS // 10)
        form = self.form
        form.field("Frequency", self.frequency, "Or double-click on a plot")
        form.field("Rate", self.rate)
        form.field("Gain", self.gain)
        form.field("Position", self.position)
        form.addRow(self.loop, self._clock)
        self.frequency.chosen.connect(self.tune)
        self.rate.chosen.connect(self._set_rate)
        self.gain.chosen.connect(lambda gain: feed.control("gain", gain))
        self.loop.chosen.connect(lambda on: feed.control("loop", float(on)))
        self.position.actionTriggered.connect(self._seek)
        self.position.sliderReleased.connect(self._seek)
        self.frequency.refused.connect(self.said)
        self.rate.refused.connect(self.said)

    def tune(self, hz: float) -> None:
        self._control("frequency", hz, "Hz", self._feed.status().tuner.frequency_range)

    def show_state(self, status: Status, frame: Frame | None) -> None:
        tuner, is_recording = status.tuner, (status.duration or 0) > 0
        self._is_sweep = is_sweep(frame)
        self.frequency.setEnabled(bool(tuner.frequency_range) and not self._is_sweep)
        self.rate.setEnabled(bool(tuner.rate_range) and not self._is_sweep)
        if frame:
            self.frequency.show_value(frame.center_freq)
            self.rate.show_value(frame.samp_rate)
        for field, wanted in (
            (self.gain, tuner.gain_range),
            (self.position, is_recording),
        ):
            field.setVisible(bool(wanted))
            self.form.labelForField(field).setVisible(bool(wanted))
        if tuner.gain_range:
            self.gain.show_value(tuner.gain or 0.0, tuner.gain_range)
        self._show_radio(status.front_end)
        self.loop.setVisible(is_recording)
        self._clock.setVisible(is_recording)
        if status.duration and is_recording:
            seconds = min(max(status.position or 0.0, 0.0), status.duration)
            self.loop.show_value(status.loop)
            self._clock.setText(_progress(seconds, status.duration))
            if not self.position.isSliderDown():
                self.position.setValue(round(seconds / status.duration * _SEEK_STEPS))

    def _show_radio(self, state: FrontEnd | None) -> None:
        if self.radio and self.radio.shape != (state and shape_of(state)):
            self.form.removeRow(self.radio)
            self.radio = None
        if state:
            if not self.radio:
                self.radio = RadioPanel(self._feed, state)
                self.radio.refused.connect(self.said)
                self.form.addRow(self.radio)
            self.radio.show_state(state)

    def _set_rate(self, rate: float) -> None:
        self._control("rate", rate, "S/s", self._feed.status().tuner.rate_range)

    def _control(
        self, name: str, value: float, unit: str, limits: tuple[float, float] | None
    ) -> None:
        if self._is_sweep:
            self.said.emit(f"The sweep sets the {name}")
        elif limits is None:
            self.said.emit(f"This source's {name} is fixed")
        # A radio may well take what its driver does not list.
        elif limits[0] <= value <= limits[1] or self._feed.status().front_end:
            self._feed.control(name, value)
        else:
            low, high = (quantities.show(limit, unit) for limit in limits)
            self.said.emit(f"The {name} must be from {low} to {high}")

    def _seek(self) -> None:
        if not self.position.isSliderDown():
            part = self.position.sliderPosition() / _SEEK_STEPS
            self._feed.control("position", part * (self._feed.status().duration or 0.0))
            self.sought.emit()


def _progress(seconds: float, whole: float) -> str:
    size, unit = (1.0, "s") if whole >= 1 else (1e-3, "ms")
    return f"{seconds / size:.1f} of {whole / size:.1f} {unit}"
