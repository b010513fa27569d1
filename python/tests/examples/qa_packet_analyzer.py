# SPDX-License-Identifier: GPL-3.0-or-later
"""examples/packet_analyzer.grc shows what `gpudsp send` plays."""

import subprocess
import sys

from gnuradio import gr_unittest

from tests import support as qa
from tests.support.commands import PROGRAM
from tests.support.examples import ExampleCase
from tests.support.packets import free_port
from tests.support.window import WindowCase

# Runs the generated main() until a frame has the sender's tuning, and closes the window.
WATCHED = """
import packet_analyzer as example
from PyQt5 import Qt

class Watched(example.packet_analyzer):
    def showEvent(self, _):
        self.watch = Qt.QTimer(self, interval=20, timeout=self.look)
        self.watch.start()

    def look(self):
        frame = self.analyzer.qwidget().model.frame
        if frame and frame.center_freq == 434e6:
            print("strongest", round((frame.mean[:1500].argmax() / 4096 - 0.5) * 2400))
            self.close()

example.main(Watched)
"""


@qa.needs_grc
class PacketAnalyzer(ExampleCase, WindowCase):
    def test_the_synthetic_bands_carrier_is_at_its_frequency(self):
        self.compile_grc("packet_analyzer")
        address = f"udp://127.0.0.1:{free_port()}"
        command = [*PROGRAM, "send", "demo", address, "--loop"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sender:
            try:
                out = self.execute(sys.executable, "-c", WATCHED, "--address", address)
            finally:
                sender.kill()
        self.assertIn("strongest -600", out)


if __name__ == "__main__":
    gr_unittest.main()
