# SPDX-License-Identifier: GPL-3.0-or-later
"""A burst of 7 ms is timed, measured and saved, through the real blocks."""

import json

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Mask, Storage, Trigger
from gnuradio.gpudsp.sources import Options

from tests import support as qa
from tests.support.feeds import open_feed
from tests.support.serving import ServingCase
from tests.support.waterfall import TimeCase
from tests.support.window import CENTRE, HAS_QT, RATE, tone, wait_for

if HAS_QT:
    from PyQt5.QtCore import Qt

START, LENGTH, HZ, LEVEL = 203_000, 7000, CENTRE + 125e3, -20
BAND = HZ - 25e3, HZ + 25e3


def samples(count):
    made = 1e-3 * qa.noise(count)
    made[START : START + LENGTH] += tone(HZ - CENTRE, LEVEL, LENGTH)
    return made.astype(np.complex64)


class Bursts(TimeCase, ServingCase):
    device = "auto"

    def play(self, recording, nfft=512, through=lambda feed: feed):
        recording.astype(np.complex64).tofile(path := self.folder / "burst.cf32")
        options = Options(rate=RATE, freq=CENTRE)
        feed = open_feed(str(path), options, Settings(nfft), self.device, loop=False)
        self.addCleanup(feed.close)
        self.show(through(feed))
        wait_for(lambda: self.model.time.has_ended and self.model.detail, "finer rows")

    def stream(self):
        source = qa.Feed(8)
        self.analyze(source, nfft=512)
        return source

    def wait_for_rows(self, seconds):
        wait_for(
            lambda: self.model.detail and self.model.detail.seconds < 1.5 * seconds,
            "finer rows",
        )

    def assert_burst_at(self, start, hop=256):
        """On the time axis, to a line and a segment's hop."""
        self.wait_for_rows(step := max(self.model.time.lines().step, hop / RATE))
        self.wait_for_timers()
        self.plots.colour_bar.setYRange(LEVEL - 7, LEVEL - 6, padding=0)
        lines = self.bright_lines(HZ)
        self.assertEqual(lines, list(range(lines[0], lines[-1] + 1)))
        view = self.model.time
        edges = [view.time_at(y) - view.origin().time for y in (lines[-1] + 1, lines[0])]
        np.testing.assert_allclose(edges, (start, start + LENGTH / RATE), atol=1.5 * step)
        return lines

    def mark_band(self):
        self.drag(self.spectrum, Qt.RightButton, *BAND)

    def assert_peak_is_true(self):
        wait_for(lambda: "Peak" in str(self.spectrum.notes), "the band's peak")
        wait_for(lambda: self.reading("Peak")[1] > LEVEL - 30, "the burst")
        self.assertAlmostEqual(self.reading("Peak")[1], LEVEL, delta=0.05)

    def test_a_short_file_fills_the_waterfall_and_its_burst_reads_true(self):
        self.play(samples(400_000))
        np.testing.assert_allclose(self.waterfall.levels(), (0, 0.4), atol=2e-3)
        self.assert_burst_at(START / RATE)
        self.mark_band()
        self.assert_peak_is_true()
        self.assertLess(self.reading("Band")[1], LEVEL - 16)
        self.press("]")
        wait_for(lambda: self.model.frame.settings.nfft == 1024, "the file again")
        wait_for(lambda: self.model.time.origin().time > 0.39, "its end")
        wait_for(lambda: self.model.detail and self.model.detail.start > 0.39, "its rows")
        self.assert_burst_at(START / RATE)

    def test_a_burst_is_zoomed_to_boxed_and_saved(self):
        self.play(samples(400_000))
        self.feed.order(Storage(str(self.folder / "saved")))
        lines = self.assert_burst_at(START / RATE)
        self.drag_box(BAND, (lines[0] - 1, lines[-1] + 1))
        self.press(".....x")
        lines = self.assert_burst_at(START / RATE)
        self.assertEqual(self.model.detail.seconds, 256 / RATE)
        self.drag_box(BAND, (lines[0] + 10, lines[-1] - 10))
        self.wait_for_timers()
        seconds, width, mean, peak = self.numbers("peak")
        self.assertAlmostEqual(seconds, 6e-3, delta=0.6e-3)
        np.testing.assert_allclose([mean, peak], LEVEL, atol=0.05)
        self.press("b", Qt.ControlModifier)
        wait_for(lambda: self.feed.status().capturing.files, "the box's file")
        (meta,) = (self.folder / "saved").glob("*.sigmf-meta")
        rate = json.loads(meta.read_text())["global"]["core:sample_rate"]
        saved = np.fromfile(meta.with_suffix(".sigmf-data"), np.complex64)
        self.assertTrue(width <= rate < 4 * width)
        self.assertAlmostEqual(len(saved) / rate, seconds, delta=1e-4)
        np.testing.assert_allclose(20 * np.log10(abs(saved)), LEVEL, atol=0.5)

    def test_a_smaller_fft_sharpens_a_view_that_is_held(self):
        self.play(samples(400_000))
        lines = self.assert_burst_at(START / RATE)
        at = self.point(self.waterfall, HZ, lines[len(lines) // 2])
        self.wheel(*at, 10, Qt.ControlModifier)
        self.press("[[")
        self.wait_for_rows(64 / RATE)
        self.assert_burst_at(START / RATE, hop=64)

    def test_a_later_viewer_of_a_server_zooms_into_its_past(self):
        def through(session):
            wait_for(lambda: session.status().ended, "the end")
            self.feed = session
            self.serve()
            return self.view()

        self.play(samples(400_000), through=through)
        self.assert_burst_at(START / RATE)
        self.mark_band()
        self.assert_peak_is_true()

    def test_band_and_peak_agree_on_a_steady_tone_at_the_bands_edge(self):
        self.play(tone(HZ - CENTRE, LEVEL, 100_000))
        for edge in (-0.4, 0.4, 1.3):  # in bins from the tone
            span = self.model.markers.span = HZ + edge * RATE / 512, BAND[1]
            wait_for(lambda span=span: self.model.detail.marked == span, "its peak")
            self.wait_for_timers()
            levels = [self.reading(name)[1] for name in ("Band", "Peak")]
            self.assertAlmostEqual(*levels, delta=0.02)

    def test_a_file_that_is_shorter_than_a_row(self):
        self.play(tone(HZ - CENTRE, LEVEL, 5000), 256)
        np.testing.assert_allclose(self.waterfall.levels(), (0, 5), atol=0.05)
        self.assertGreater(len(self.bright_lines(HZ)), 0.95 * self.model.time.height)

    def test_a_live_burst_reads_true_and_its_samples_outlast_the_buffer(self):
        source, quiet = self.stream(), samples(START + LENGTH)[:START]
        self.feed.order(Storage(buffer=1.0))
        wait_for(lambda: self.feed.status().capturing.buffer_seconds == 1, "the buffer")
        source.push(quiet)
        self.wait_for_segments(1)
        self.mark_band()
        wait_for(lambda: self.feed.settings().band != (0, 0), "the band")
        while self.model.frame.settings.band == (0, 0):
            source.push(quiet[:20_000])
            self.wait_for_timers()
        start = (source.pushed + START) / RATE
        source.push(samples(300_000))
        self.assert_peak_is_true()
        wait_for(lambda: self.feed.samples() == source.pushed, "the samples")
        self.wait_for_timers()
        self.press(" ")
        for _ in range(15):
            source.push(quiet)
        wait_for(lambda: self.model.history.stop > start + 3, "later rows")
        self.press("....")
        clock = self.model.history.runs[0].clock
        self.assert_burst_at(clock.zero + start - self.model.time.origin().time)

    def test_a_trigger_freezes_the_waterfall_and_the_spectrum(self):
        source, mask = self.stream(), Mask(np.array(BAND), np.array([-40.0, -40.0]))
        times = {"before": 0.02, "after": 0.05}
        self.feed.order(Trigger(mask, True, saves=False, freezes=True, **times))
        wait_for(lambda: self.feed.status().capturing.armed, "the trigger")
        wait_for(lambda: self.feed.status().capturing.buffer_bytes, "the buffer")
        stream = samples(600_000)
        stream[400_000:] += tone(-200e3, -10, 200_000)  # after the capture
        source.push(stream)
        wait_for(lambda: self.model.trigger_time is not None, "the capture")
        fired = self.feed.status().capturing.latest.sample
        self.assertTrue(START - 512 < fired <= START)
        self.assert_burst_at((START - fired) / RATE)
        self.mark_band()
        self.assert_peak_is_true()
        wanted = LEVEL + 10 * np.log10(LENGTH / 70_000)
        wait_for(lambda: abs(self.reading("Band")[1] - wanted) < 0.1, "the band's mean")
        wait_for(lambda: self.model.traces.power["max"].max() < 0.02, "the spectrum")
        self.choose(self.widget.settings_panel.view["marker_trace"], "Max hold")
        self.press("p")
        hz, level, _ = self.reading("M1")
        np.testing.assert_allclose([hz, level], [HZ, LEVEL], atol=0.05)
        self.press("0p")
        self.assertAlmostEqual(self.reading("M1")[0], CENTRE - 200e3, delta=RATE / 512)
        wait_for(lambda: not self.feed.status().capturing.latest.frozen, "the release")


if __name__ == "__main__":
    gr_unittest.main()
