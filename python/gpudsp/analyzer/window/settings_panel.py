# SPDX-License-Identifier: GPL-3.0-or-later
"""The controls of the analysis and of the view."""

from functools import partial

from PyQt5.QtCore import QObject, pyqtSignal
from PyQt5.QtWidgets import QGridLayout

from ..feed import LEAST_NFFT, MOST_NFFT, Settings
from . import theme
from .commands import Command
from .fields import Choice, Decibels, Section, Switch
from .preferences import MOST_OFFSET_DB, View
from .traces import NAMES

SIZES = [2**n for n in range(LEAST_NFFT.bit_length() - 1, MOST_NFFT.bit_length())]
_WINDOWS = {
    "blackmanharris": "Blackman-Harris",
    "flattop": "Flat top",
    "hann": "Hann",
    "hamming": "Hamming",
    "blackman": "Blackman",
    "kaiser:12": "Kaiser 12",
    "boxcar": "Rectangular",
}


def _percent(part: float) -> str:
    return f"{100 * part:g}%"


def _seconds(seconds: float) -> str:
    return f"{seconds:g} s" if seconds else "Until cleared"


def _times() -> Choice:
    return Choice({s: _seconds(s) for s in (0.1, 0.3, 1.0, 3.0, 10.0, 0.0)}, _seconds)


class SettingsPanel(QObject):
    """`settings` and `view` hold a control for each field that they name."""

    setting_chosen = pyqtSignal(str, object)
    view_chosen = pyqtSignal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.settings: dict[str, Choice | Switch] = {
            "nfft": Choice({size: str(size) for size in SIZES}),
            "window": Choice(_WINDOWS),
            "overlap": Choice(
                {x: _percent(x) for x in (0.0, 0.5, 0.75, 0.875)}, _percent
            ),
            "averages": Choice({2**n: str(2**n) for n in range(9)}),
            "persistence": Switch("Persistence"),
            "flagger": Switch("Flag interference"),
        }
        self.view: dict[str, Choice] = {
            "average_seconds": _times(),
            "decay_seconds": _times(),
            "density": Choice({False: "dBFS", True: "dBFS/Hz"}),
            "marker_trace": Choice(NAMES),
        }
        self.traces = {name: Switch(text) for name, text in NAMES.items()}
        self.offset = Decibels()
        self.sections = list(map(Section, ("Analysis", "Traces", "Overlays", "Level")))
        self._nfft = Settings.nfft
        self._lay_out()
        for name, field in self.settings.items():
            field.chosen.connect(partial(self.setting_chosen.emit, name))
        for name, field in self.view.items():
            field.chosen.connect(partial(self.view_chosen.emit, name))
        for switch in self.traces.values():
            switch.chosen.connect(self._report_traces)
        self.offset.chosen.connect(partial(self.view_chosen.emit, "offset_db"))

    def commands(self) -> list[Command]:
        return [
            Command("Smaller FFT", "[", partial(self._step_size, larger=False)),
            Command("Larger FFT", "]", partial(self._step_size, larger=True)),
        ]

    def show_state(self, settings: Settings, view: View, is_sweep: bool) -> None:
        self._nfft = settings.nfft
        for name in ("persistence", "averages"):
            self.settings[name].setEnabled(not is_sweep)
        self.view["decay_seconds"].setEnabled(not is_sweep)
        for name, field in self.settings.items():
            field.show_value(getattr(settings, name))
        for name, field in self.view.items():
            field.show_value(getattr(view, name))
        for name, switch in self.traces.items():
            switch.show_value(name in view.traces)
        self.offset.show_value(view.offset_db, (-MOST_OFFSET_DB, MOST_OFFSET_DB))

    def _step_size(self, larger: bool) -> None:
        now = self._nfft
        if sizes := [size for size in SIZES if size != now and (size > now) == larger]:
            self.setting_chosen.emit("nfft", sizes[0 if larger else -1])

    def _report_traces(self) -> None:
        shown = tuple(name for name, switch in self.traces.items() if switch.isChecked())
        self.view_chosen.emit("traces", shown)

    def _lay_out(self) -> None:
        settings, view = self.settings, self.view
        analysis, traces, overlays, level = (each.form for each in self.sections)
        analysis.field("FFT size", settings["nfft"])
        analysis.field("Window", settings["window"], "Flat top reads a tone's level best")
        analysis.field("Overlap", settings["overlap"])
        grid = QGridLayout()
        for index, (name, switch) in enumerate(self.traces.items()):
            colour = theme.TRACES[name]
            switch.setStyleSheet(
                f"QCheckBox::indicator {{ border-color: {colour}; }}"
                f"QCheckBox::indicator:checked {{ background: {colour}; }}"
            )
            grid.addWidget(switch, *divmod(index, 2))
        traces.addRow(grid)
        traces.field("Average", view["average_seconds"], "The average's time constant")
        traces.field("Markers on", view["marker_trace"])
        overlays.addRow(settings["persistence"])
        overlays.field(
            "Decay", view["decay_seconds"], "How long the persistence view glows"
        )
        overlays.field(
            "Segments", settings["averages"], "Averaged in each of its spectra"
        )
        overlays.addRow(settings["flagger"])
        level.field("Unit", view["density"])
        level.field("Offset", self.offset, "A calibration, added to every level")
