# SPDX-License-Identifier: GPL-3.0-or-later
"""The window's controls on a real session and a real server."""

import json
from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.sources.formats import Options

from tests import support as qa
from tests.support.feeds import open_feed
from tests.support.serving import SETTINGS, TRIGGER, ServingCase, frame_of
from tests.support.window import CENTRE, HAS_QT, RATE, WindowCase, tone, wait_for

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window.application import window
    from PyQt5.QtCore import Qt

NFFT, LENGTH = 1024, 500_000
CARRIER_HZ, BURST_HZ, BURST = -250e3, 125e3, slice(300_000, 307_000)


class Live(WindowCase):
    def setUp(self):
        super().setUp()
        samples = 1e-3 * qa.noise(LENGTH) + tone(CARRIER_HZ, -20, LENGTH)
        samples[BURST] += tone(BURST_HZ, -30, BURST.stop - BURST.start)
        self.samples, path = samples.astype(np.complex64), self.folder / "in.cf32"
        self.samples.tofile(path)
        feed = open_feed(
            str(path), Options(rate=RATE, freq=CENTRE), Settings(NFFT), "cpu"
        )
        self.addCleanup(feed.close)
        self.show(feed)
        self.wait_for_segments(10)
        self.captures = self.folder / "gpudsp-captures"

    def saved(self):
        """The metadata of the one file, and where its samples lie in the source."""
        wait_for(lambda: "Saved" in self.notice(), "a file")
        (path,) = self.captures.glob("*.sigmf-meta")
        self.assertIn(path.name, self.notice())
        samples = np.fromfile(path.with_suffix(".sigmf-data"), np.complex64)
        (start,) = np.flatnonzero(self.samples == samples[0])
        wanted = self.samples.take(start + np.arange(len(samples)), mode="wrap")
        np.testing.assert_array_equal(samples, wanted)
        return json.loads(path.read_text()), start, len(samples)

    def test_a_drawn_mask_catches_a_burst(self):
        self.type_in(self.widget.trigger_panel.fields["before"], "10ms")
        self.type_in(self.widget.trigger_panel.fields["after"], "20ms")
        self.press("k")
        y = self.spectrum.y_of(-45)
        self.drag(self.spectrum, Qt.LeftButton, CENTRE, CENTRE + 300e3, ys=(y, y))
        self.assertFalse(self.captures.exists())
        self.press("t")
        metadata, start, length = self.saved()
        self.assertEqual(length, 30_000 + NFFT)
        self.assertTrue(BURST.start - NFFT < start + 10_000 < BURST.stop)
        (found,) = metadata["annotations"]
        low, high = (found[f"core:freq_{side}_edge"] for side in ("lower", "upper"))
        self.assertTrue(CENTRE < low < CENTRE + BURST_HZ < high < CENTRE + 300e3)
        self.assertAlmostEqual(found["gpudsp:excess_db"], 15, delta=0.5)
        self.wait_for_timers()
        self.assertEqual(self.widget.status_bar.capturing.text(), "Firings: 1")

    def test_record_saves_the_stream_in_the_chosen_folder(self):
        self.captures = self.folder / "chosen"
        self.type_in(self.widget.storage_panel.fields["folder"], str(self.captures))
        button = self.widget.tool_bar.widgetForAction(self.widget.commands["Record"])
        self.push(button)
        wait_for(lambda: (self.feed.status().capturing.recording or 0) > 0.2, "samples")
        self.wait_for_timers()
        self.push(button)
        self.assertGreater(self.saved()[2], 0.2 * RATE)

    def test_a_detected_signal_is_listed_and_gone_to(self):
        self.press("i")
        table = self.widget.signals_panel.table
        wait_for(lambda: table.findItems("-20.0", Qt.MatchExactly, 2), "the carrier")
        self.pick_signal(0)
        hz, level, _ = self.reading("M1")
        self.assertEqual(hz, CENTRE + CARRIER_HZ)
        self.assertAlmostEqual(level, -20, delta=0.1)
        self.assertLess(np.diff(self.spectrum.span()), RATE / 4)


class Served(ServingCase, WindowCase):
    def test_a_viewer_shows_the_servers_state_and_changes_only_what_is_asked(self):
        self.feed.order(TRIGGER)
        self.feed.state = replace(self.feed.state, news=((1, "old"),))
        self.serve()
        self.give(frame_of(1.0))
        self.raise_window(self.enter(window(self.view())))
        self.wait_for_segments(1)
        for _ in range(3):
            self.wait_for_timers()
        self.assertEqual((self.feed.asked, self.feed.orders), (SETTINGS, [TRIGGER]))
        self.assertTrue(self.widget.commands["Arm"].isChecked())
        self.assertEqual(self.notice(), "")
        self.press("]t")
        wait_for(lambda: not self.feed.trigger().armed, "the order")
        wait_for(lambda: self.feed.asked == replace(SETTINGS, nfft=128), "the size")
        np.testing.assert_array_equal(self.feed.trigger().mask.hertz, TRIGGER.mask.hertz)


if __name__ == "__main__":
    gr_unittest.main()
