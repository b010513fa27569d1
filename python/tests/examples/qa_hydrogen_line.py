# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/hydrogen_line.grc records and draws the line, without the carrier."""

import sys

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.examples import ExampleCase
from tests.support.telescope import read_filterbank

SPECTRA = 96

# Shows the window on no screen, and records the two traces that go into its plot.
DRIVER = f"""
import numpy as np
from gnuradio import blocks
from hydrogen_line import hydrogen_line
from PyQt5 import Qt

application = Qt.QApplication(["test", "-platform", "offscreen"])
top = hydrogen_line()
sinks = [blocks.vector_sink_f(1024) for _ in range(2)]
for trace, sink in zip((top.before, top.after), sinks):
    top.connect(trace, sink)
top.start()
top.show()
while min(each.nitems_read(0) for each in (top.plot, top.filterbank, *sinks)) < {SPECTRA}:
    application.processEvents()
    Qt.QThread.msleep(10)
top.stop()
top.wait()
np.save("traces", [sink.data()[: {SPECTRA} * 1024] for sink in sinks])
"""


@qa.needs_grc
class HydrogenLine(ExampleCase):
    def test_the_line_is_kept_and_the_carrier_is_gone(self):
        self.compile_grc("hydrogen_line")
        self.execute(sys.executable, "-c", DRIVER)
        keys, spectra = read_filterbank(self.folder / "hydrogen_line.fil")
        self.assertEqual((keys["nifs"], keys["tsamp"]), (2, 0.032))
        megahertz = keys["fch1"] + keys["foff"] * np.arange(1024)
        # The response of a Gaussian of taps is a Gaussian.
        turns = (megahertz - 1420.405752) / 2.048
        line = 0.008 * 16 * np.sqrt(np.pi) * np.exp(-((16 * np.pi * turns) ** 2))
        expected = np.outer([0.1**2, 0.09**2], (1 + line) ** 2) / 2.048e6
        np.testing.assert_allclose(spectra.mean(0), expected, 0.08)

        before, after = np.load(self.folder / "traces.npy").reshape(2, SPECTRA, -1)[
            :, 31::32, ::-1
        ]
        np.testing.assert_allclose(after.mean(0), 10 * np.log10(expected.sum(0)), 0, 0.3)
        carrier = abs(megahertz - 1419.8).argmin()
        self.assertTrue(((before - after).argmax(1) == carrier).all())
        self.assertGreater((before - after)[:, carrier].min(), 4)


if __name__ == "__main__":
    gr_unittest.main()
