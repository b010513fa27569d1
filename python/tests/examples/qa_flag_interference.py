# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/flag_interference.grc draws the synthetic band before and after flagging."""

import sys

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources import synthetic

from tests import support as qa
from tests.support.examples import ExampleCase

SPECTRA = 600

# Shows the window on no screen, and records the three traces that go into its plot.
DRIVER = f"""
import numpy as np
from flag_interference import flag_interference
from gnuradio import blocks
from PyQt5 import Qt

application = Qt.QApplication(["test", "-platform", "offscreen"])
top = flag_interference()
sinks = [blocks.vector_sink_f(1024) for _ in range(3)]
for trace, sink in zip((top.before, top.after, top.mask), sinks):
    top.connect(trace, sink)
top.start()
top.show()
while min(block.nitems_read(0) for block in (top.spectra, *sinks)) < {SPECTRA}:
    application.processEvents()
    Qt.QThread.msleep(10)
top.set_sensitivity(0.5)
top.stop()
top.wait()
assert top.flagger.sensitivity() == 0.5
np.save("traces", [sink.data()[: {SPECTRA} * 1024] for sink in sinks])
"""


@qa.needs_grc
class FlagInterference(ExampleCase):
    def test_only_noise_is_left(self):
        self.compile_grc("flag_interference")
        self.execute(sys.executable, "-c", DRIVER)
        before, after, mask = np.load(self.folder / "traces.npy").reshape(3, SPECTRA, -1)
        flagged = mask > mask.min()
        np.testing.assert_array_equal(after[~flagged], before[~flagged])
        for carrier in synthetic.CARRIERS:
            channel = 512 + round(carrier.offset / synthetic.RATE * 1024)
            self.assertTrue(flagged[:, channel].all(), carrier)
        self.assertTrue(flagged[before > synthetic.NOISE_DENSITY + 8].all())
        self.assertLess(flagged.mean(), 0.3)
        level = 10 * np.log10(np.mean(10 ** (after / 10), 0))
        np.testing.assert_allclose(level, synthetic.NOISE_DENSITY, atol=1)


if __name__ == "__main__":
    gr_unittest.main()
