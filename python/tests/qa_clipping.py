# SPDX-License-Identifier: GPL-3.0-or-later
"""scan and the analyzer warn of a signal that is clipped, and of no other."""

from contextlib import closing

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources import open_reader
from gnuradio.gpudsp.survey import Settings, measure

from tests import support as qa
from tests.support.commands import run
from tests.support.feeds import FeedCase, next_frame, tone, wait_for_status
from tests.support.recordings import PACKAGE_LOG


def overdriven(kind, length=30_001):
    """Items, and the share of them that has a part in the last step of 8 bits."""
    parts = (2 * qa.noise(length)).view(float).clip(-1, 1)
    items, exact = qa.encode(parts.view(complex), kind)
    return items, np.mean(np.maximum(abs(exact.real), abs(exact.imag)) >= 127 / 128)


@qa.on_every_device
class Clipping(FeedCase):
    def measured(self, items, kind):
        with closing(open_reader(str(self.write(f"x_1M_1000k.{kind}", items)))) as source:
            return measure(source, Settings(device=self.device)).clipped

    def test_the_share_of_every_type(self):
        for kind in qa.COMPONENT_TYPES:
            items, share = overdriven(kind)
            # Complex floats that merely touch the unit circle do not count.
            delta = share / 5 if kind.startswith("cf") else 1e-12
            self.assertAlmostEqual(
                self.measured(items, kind), share, delta=delta, msg=kind
            )

    def test_the_scales_of_drivers(self):
        for lowest, highest, zero, scale in [
            (-128, 127, 0, 127),  # HackRF
            (0, 255, 127.4, 128),  # RTL-SDR
            (-2048, 2047, 0, 2048),  # bladeRF
            (-32768, 32767, 0, 32767),  # USRP
        ]:
            codes = np.full(60_000, zero, np.float32)
            codes[:60], codes[60:100] = lowest, highest
            items = ((codes - zero) / scale).astype(np.float32)
            self.assertEqual(self.measured(items, "cf32"), 50 / 30_000, scale)

    def test_a_clipped_burst_at_the_very_end(self):
        items = qa.encode(qa.noise(30_000) / 10, "cu8")[0]
        items[-20:] = 255
        self.assertEqual(self.measured(items, "cu8"), 20 / 30_000)

    def test_strong_signals_that_are_whole(self):
        for items, kind in [
            (tone(30_000, 0.125), "cf32"),
            (qa.encode(tone(30_000, 0.1234, 0.999), "ci16")[0], "ci16"),
            (qa.encode(3 * qa.noise(30_000))[0], "cf32"),  # floats on another scale
            (self.stored, "cu8"),  # even over all its codes
        ]:
            self.assertEqual(self.measured(items, kind), 0, kind)

    def test_scan_warns(self):
        items, share = overdriven("cu8")
        path = self.write("x_1M_1000k.cu8", items)
        status, _, errors = run("scan", path, "--out", self.out, "--device", self.device)
        self.assertEqual(status, 0)
        (warning,) = [line for line in errors if "matplotlib" not in line]
        self.assertIn(f"{100 * share:.3g}% of the samples are clipped", warning)

    def test_the_analyzer_warns_while_it_lasts(self):
        items, share = overdriven("ci8", 640_000)
        path = self.write("x_1M_64k.cs8", items, items // 4)
        with self.assertLogs(PACKAGE_LOG) as logs:
            feed = self.open(path, loop=False)
            wait_for_status(feed, lambda status: status.clipped and logs.output)
        self.assertAlmostEqual(feed.status().clipped, share, delta=0.02)
        self.assertIn("clipped", logs.output[0])
        feed.control("position", 11)
        wait_for_status(feed, lambda status: status.position > 11.5)
        next_frame(feed)
        self.assertEqual(feed.status().clipped, 0)


if __name__ == "__main__":
    gr_unittest.main()
