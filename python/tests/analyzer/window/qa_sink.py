# SPDX-License-Identifier: GPL-3.0-or-later
"""spectrum_sink in Python, and the module where Qt is missing."""

import sys

import pmt
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests.support.examples import ExampleCase
from tests.support.window import (
    CENTRE,
    HAS_QT,
    RATE,
    Repeater,
    WindowCase,
    tone,
    wait_for,
)

if HAS_QT:
    from PyQt5 import sip

WITHOUT_QT = """
import sys
sys.modules["PyQt5"] = sys.modules["pyqtgraph"] = None
from gnuradio import gpudsp
from gnuradio.gpudsp import *
welch_psd(device="cpu")
assert not hasattr(gpudsp, "no_such_block")
try:
    gpudsp.spectrum_sink
except ImportError as error:
    print(error)
"""

LEFT_RUNNING = """
from gnuradio import blocks, gpudsp, gr
from PyQt5.QtCore import QTimer
from PyQt5.QtWidgets import QApplication
application, top = QApplication(["x"]), gr.top_block()
sink = gpudsp.spectrum_sink(1e6, device="cpu")
top.connect(blocks.null_source(8), sink)
top.start()
widget, timer = sink.qwidget(), QTimer()
timer.timeout.connect(lambda: widget.model.segments and application.quit())
timer.start(10)
application.exec()
print("shown")
"""


class Sink(WindowCase):
    def test_freq_messages_go_in_and_out(self):
        sink = gpudsp.spectrum_sink(RATE, CENTRE, nfft=1024, device="cpu")
        top, heard = gr.top_block(), blocks.message_debug()
        told = blocks.message_strobe(pmt.intern("no pair"), 20)
        top.connect(Repeater(tone(RATE / 8, -20, 8192)), sink)
        top.msg_connect(sink, "freq", heard, "store")
        top.msg_connect(told, "strobe", sink, "freq")
        self.raise_window(sink.qwidget())
        top.start()
        self.addCleanup(lambda: (sip.delete(sink.qwidget()), top.stop(), top.wait()))
        self.wait_for_segments(100)
        self.click(self.spectrum, CENTRE - 200e3, double=True)
        wait_for(heard.num_messages, "a message")
        key, hz = pmt.to_python(heard.get_message(0))
        self.assertEqual((key, self.model.frame.center_freq), ("freq", CENTRE))
        self.assertAlmostEqual(hz, CENTRE - 200e3, delta=RATE / 900)
        told.set_msg(pmt.cons(pmt.intern("freq"), pmt.from_double(7e6)))
        wait_for(lambda: self.model.frame.center_freq == 7e6, "the new centre")
        sink.set_samp_rate(2 * RATE)
        sink.set_nfft(256)
        wait_for(lambda: self.model.frame.bin_hz == 2 * RATE / 256, "the new bins")
        self.press("p")
        self.assertEqual(self.reading("M1"), (7.25e6, -20, "dBFS"))

    def test_a_finite_stream_ends_with_no_message_port_connected(self):
        sink, top = gpudsp.spectrum_sink(RATE, input="ci16", device="cpu"), gr.top_block()
        top.connect(blocks.vector_source_s([16384, 0] * 100_000, vlen=2), sink)
        top.run()
        self.raise_window(sink.qwidget())
        self.addCleanup(sip.delete, sink.qwidget())
        self.wait_for_segments(1)
        self.press("p")
        self.assertEqual(self.reading("M1"), (0, -6.02, "dBFS"))
        self.assertEqual(sink.device(), "cpu")

    def test_bad_arguments_are_named(self):
        for name, value in (
            ("nfft", 63),
            ("samp_rate", 0),
            ("input", "x"),
            ("device", "x"),
        ):
            with self.subTest(name), self.assertRaisesRegex(ValueError, name):
                gpudsp.spectrum_sink(**{"samp_rate": RATE, name: value})


class Exit(ExampleCase, WindowCase):
    def test_python_may_end_while_it_runs(self):
        self.assertIn("shown", self.execute(sys.executable, "-c", LEFT_RUNNING))


class WithoutQt(ExampleCase):
    def test_the_other_blocks_work(self):
        output = self.execute(sys.executable, "-c", WITHOUT_QT)
        self.assertIn("spectrum_sink needs PyQt5 and pyqtgraph", output)


if __name__ == "__main__":
    gr_unittest.main()
