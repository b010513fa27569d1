# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/radio_analyzer.grc, on the mock radio."""

import sys
from pathlib import Path

from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.examples import ExampleCase
from tests.support.window import WindowCase

DRIVERS = Path(gpudsp.gpudsp_python.__file__).parents[3] / "mock_radio"

# Runs the generated main() on the mock driver, tunes it, and closes the window.
RADIO = f"""
import os
os.environ["SOAPY_SDR_PLUGIN_PATH"] = {str(DRIVERS)!r}
import radio_analyzer as example
from gnuradio import soapy
from PyQt5 import Qt

class Watched(example.radio_analyzer):
    def showEvent(self, _):
        self.watch = Qt.QTimer(self, interval=20, timeout=self.look)
        self.watch.start()

    def look(self):
        widget = self.analyzer.qwidget()
        if frame := widget.model.frame:
            widget.source_panel.tune(101e6)
            if frame.center_freq == 101e6:
                is_large = widget.width() > 1100 and widget.height() > 560
                print("tuned", self.radio.get_frequency(0), is_large)
                self.close()

source = soapy.source
source.set_gain = source.set_gain_mode = source.set_frequency_correction = lambda *_: None
soapy.source = lambda *_: source("driver=gpudsp_mock", "fc32", 1, "", "", [""], [""])
example.main(Watched)
"""


@qa.needs_grc
class RadioAnalyzer(ExampleCase, WindowCase):
    def test_the_analyzer_tunes_the_radio_and_closes(self):
        self.compile_grc("radio_analyzer")
        if not any(DRIVERS.glob("*.so")):
            self.skipTest("the mock SoapySDR driver is not built")
        self.assertIn("tuned 101000000.0 True", self.execute(sys.executable, "-c", RADIO))


if __name__ == "__main__":
    gr_unittest.main()
