# SPDX-License-Identifier: GPL-3.0-or-later
"""A radio's antenna, filter, AGC and gain stages."""

from functools import partial

from PyQt5.QtCore import pyqtSignal
from PyQt5.QtWidgets import QWidget

from ...sources.controls import FrontEnd
from ...sources.receiver import STAGE
from ..feed import Feed
from .fields import Choice, Decibels, Form, Quantity, Switch, plain

_MOST_NAMES = 16  # a server could send any number


class RadioPanel(QWidget):
    """Has a field for each of a radio's controls, so another radio needs a new one."""

    refused = pyqtSignal(str)

    def __init__(self, feed: Feed, radio: FrontEnd) -> None:
        super().__init__()
        self.shape = shape_of(radio)
        antennas, has_bandwidth, has_agc, stages = self.shape
        self.antenna = Choice({n: plain(name, 40) for n, name in enumerate(antennas)})
        self.bandwidth, self.agc = Quantity("Hz"), Switch("Automatic gain")
        self.stages = {name: Decibels() for name in stages}
        form = Form(self)
        for name, field in self.stages.items():
            form.field(plain(name, 40), field, "One stage of the gain")
            field.chosen.connect(partial(feed.control, STAGE + name))
        if has_agc:
            form.addRow(self.agc)
        if len(antennas) > 1:
            form.field("Antenna", self.antenna)
        if has_bandwidth:
            form.field("Bandwidth", self.bandwidth, "Of the analogue filter")
        self.agc.chosen.connect(lambda on: feed.control("agc", float(on)))
        self.antenna.chosen.connect(partial(feed.control, "antenna"))
        self.bandwidth.chosen.connect(partial(feed.control, "bandwidth"))
        self.bandwidth.refused.connect(self.refused)

    def show_state(self, radio: FrontEnd) -> None:
        if radio.antenna in (antennas := self.shape[0]):
            self.antenna.show_value(antennas.index(radio.antenna))
        self.bandwidth.show_value(radio.bandwidth or 0.0)
        self.agc.show_value(bool(radio.agc))
        for name, db, least, most in radio.stages[:_MOST_NAMES]:
            if name in self.stages:
                self.stages[name].show_value(db, (least, most))


def shape_of(radio: FrontEnd) -> tuple[tuple[str, ...], bool, bool, tuple[str, ...]]:
    """Which fields a radio needs. A single stage is the overall gain."""
    stages = tuple(stage[0] for stage in radio.stages[:_MOST_NAMES])
    return (
        radio.antennas[:_MOST_NAMES],
        radio.bandwidth is not None,
        radio.agc is not None,
        stages if len(stages) > 1 else (),
    )
