# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's display as a block in somebody else's flowgraph."""

import math
from dataclasses import replace
from typing import Any

from gnuradio import gr
from PyQt5.QtCore import QCoreApplication
from PyQt5.QtWidgets import QApplication, QWidget

from ...gpudsp_python import analyzer_sink
from ...sources.controls import Tuner
from ..feed import Settings, Status
from ..limits import check
from ..processing import Analyzer
from .widget import AnalyzerWidget

_TUNER = Tuner(frequency_range=(-math.inf, math.inf))


class _TuningAnalyzer(Analyzer):
    """Passes a wish to tune on to whoever listens."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.messages = analyzer_sink.freq_port(self.sink)

    def status(self) -> Status:
        return replace(super().status(), tuner=_TUNER)

    def control(self, name: str, value: float) -> None:
        if name == "frequency":
            self.messages.send(value)


class spectrum_sink(gr.hier_block2):
    """The live analyzer as a Qt sink: add `qwidget()` to a layout.

    A double click, or a frequency typed in, leaves the message port `freq` as the pair
    ("freq", Hz). Such a pair on the input port `freq` sets the centre frequency.
    """

    def __init__(
        self,
        samp_rate: float,
        center_freq: float = 0.0,
        nfft: int = 4096,
        input: str = "cf32",
        device: str = "auto",
        parent: QWidget | None = None,
    ) -> None:
        analyzer = _TuningAnalyzer(samp_rate, center_freq, Settings(nfft), input, device)
        super().__init__(
            "spectrum_sink", analyzer.input_signature(), gr.io_signature(0, 0, 0)
        )
        self._analyzer, self._parent = analyzer, parent
        self._widget: AnalyzerWidget | None = None
        self.connect(self, analyzer)
        self.message_port_register_hier_in("freq")
        self.message_port_register_hier_out("freq")
        self.msg_connect(self, "freq", analyzer.messages, "freq")
        self.msg_connect(analyzer.messages, "freq", self, "freq")

    def qwidget(self) -> AnalyzerWidget:
        """A PyQt widget, which needs no `sip.wrapinstance`."""
        if self._widget is None:
            application = QCoreApplication.instance()
            if not isinstance(application, QApplication):
                raise RuntimeError("make a QApplication before asking for the widget")
            self._widget = AnalyzerWidget(self._analyzer, parent=self._parent)
            application.aboutToQuit.connect(self._widget.stop)
            application.aboutToQuit.connect(self._analyzer.close)
        return self._widget

    def device(self) -> str:
        return self._analyzer.status().device

    def set_center_freq(self, center_freq: float) -> None:
        self._analyzer.set_center_freq(center_freq)

    def set_samp_rate(self, samp_rate: float) -> None:
        self._analyzer.set_samp_rate(samp_rate)

    def set_nfft(self, nfft: int) -> None:
        settings = replace(self._analyzer.settings(), nfft=nfft)
        check(settings)
        self._analyzer.configure(settings)
