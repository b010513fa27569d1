# SPDX-License-Identifier: GPL-3.0-or-later
"""A session's sound through gr-audio, in a process that ends while it plays."""

import importlib.util
import os
import subprocess
import sys
import time
import unittest

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.receiving import CENTRE, ReceiveCase, band
from tests.support.transmitters import heard

LISTENER = f"""
import sys, time
from gnuradio.gpudsp.analyzer.orders import Listen
from tests.support.feeds import open_feed, next_frame, wait_for_status

feed = open_feed(sys.argv[1], device="cpu")
feed.order(Listen({CENTRE + 25e3}))
if sys.stdin.readline():
    wait_for_status(feed, lambda status: status.news and not status.listening.frequency)
    feed.take()
    next_frame(feed)
    print(feed.status().news)
"""


@unittest.skipUnless(importlib.util.find_spec("gnuradio.audio"), "needs gr-audio")
class SoundCard(ReceiveCase):
    def start(self, device):
        """ALSA's own plug-in that writes a file stands for the card."""
        self.played, settings = self.folder / "played.raw", self.folder / "asound.conf"
        settings.write_text(
            f'pcm.tape {{ type file; slave.pcm {{ type null }}; file "{self.played}" }}'
        )
        calls = (0, [(0, 1)], (1000, 1500)), (25e3, [(0, 1)], (1700, 1500))
        process = subprocess.Popen(
            [sys.executable, "-c", LISTENER, self.save(band(1, *calls))],
            cwd=qa.TEST_ROOT,
            env=os.environ
            | {
                "ALSA_CONFIG_PATH": str(settings),
                "GR_CONF_AUDIO_AUDIO_MODULE": "alsa",
                "GR_CONF_AUDIO_ALSA_DEFAULT_OUTPUT_DEVICE": device,
            },
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_it_plays_and_the_exit_is_clean(self):
        def has_played():
            time.sleep(0.02)
            return self.played.exists() and self.played.stat().st_size > 4 * 72_000

        process = self.start("tape")
        qa.wait_until(has_played, "1.5 s of sound")
        _, errors = process.communicate("", qa.WAIT_SECONDS)
        self.assertEqual((process.returncode, errors), (0, ""))
        sound = np.fromfile(self.played, np.int32)[:72_000] / 2**31
        # A busy computer may leave a gap.
        parts = [heard(part, 48e3, 1700) for part in np.split(sound, 15)]
        amplitude, sinad = np.median(parts, 0)
        self.assertAlmostEqual(amplitude, 0.3, delta=0.01)
        self.assertGreater(sinad, 40)

    def test_no_card_is_news(self):
        process = self.start("absent")
        printed, errors = process.communicate("\n", qa.WAIT_SECONDS)
        self.assertEqual(process.returncode, 0, errors)
        self.assertIn("cannot listen: cannot open the sound device", printed)


if __name__ == "__main__":
    gr_unittest.main()
