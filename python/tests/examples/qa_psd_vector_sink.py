# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/psd_vector_sink.grc, with its window."""

import sys

from gnuradio import gr_unittest

from tests import support as qa
from tests.support.examples import ExampleCase
from tests.support.window import WindowCase

VECTORS = """
import numpy as np
from gnuradio import blocks
from PyQt5 import Qt
from psd_vector_sink import psd_vector_sink, snippets_main_after_init

application = Qt.QApplication(["test"])
top, sink = psd_vector_sink(), blocks.vector_sink_f(4096)
top.connect(top.psd, sink)
snippets_main_after_init(top)
assert top.plot.output_multiple() == 2
top.start()
top.show()
while min(top.plot.nitems_read(0), sink.nitems_read(0)) < 3:
    application.processEvents()
    Qt.QThread.msleep(10)
top.stop()
top.wait()
print("peak", np.argmax(sink.data()[:4096]))
"""


@qa.needs_grc
class PsdVectorSink(ExampleCase, WindowCase):
    def test_the_vector_sink_gets_the_strongest_carrier(self):
        self.compile_grc("psd_vector_sink")
        # The demo's strongest carrier is a quarter of its rate below the centre.
        self.assertIn("peak 1024", self.execute(sys.executable, "-c", VECTORS))


if __name__ == "__main__":
    gr_unittest.main()
