# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's block: what its frames hold, and changes while it runs."""

import contextlib
import itertools
import threading
import time
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import blocks, gr, gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.processing import Analyzer

from tests import support as qa
from tests.support.feeds import frames_until, next_frame, peak_hz, tone

# At this rate a row is 10 segments, or 1280 samples, and a histogram is two rows.
SMALL = Settings(nfft=256, window="hann", averages=2)
RATE, ROW = 76_800, 1280


def segment_powers(samples, nfft=256):
    window = np.hanning(nfft + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(samples, nfft)[:: nfft // 2]
    return np.fft.fftshift(abs(np.fft.fft(segments * window) / window.sum()) ** 2, 1)


@qa.on_every_device
class Processing(qa.TestCase):
    def make(self, settings=SMALL, rate=RATE, **options):
        analyzer = Analyzer(rate, 1e6, settings, device=self.device, **options)
        self.addCleanup(analyzer.close)
        return analyzer

    @contextlib.contextmanager
    def running(self, *path):
        top = gr.top_block()
        top.connect(*path)
        top.start()
        try:
            yield top
        finally:
            path[-1].close()
            top.stop()
            top.wait()

    def analyze(self, analyzer, items, tags=()):
        """The one frame of a whole stream."""
        feed = qa.Feed(items[0].nbytes)
        feed.push(items, tags)
        feed.end()
        with self.running(feed, analyzer) as top:
            top.wait()
        self.assertEqual((analyzer.status().ended, analyzer.status().problem), (True, ""))
        return analyzer.take()

    def endless(self, analyzer):
        source = blocks.vector_source_c(tone(4096, 0.25), True)
        return self.running(source, blocks.throttle(8, 2e6), analyzer)

    def test_a_frame_holds_every_segment(self):
        items, samples = qa.encode(qa.noise(300 * ROW + 128), "ci16")
        analyzer = self.make(input="ci16")
        frame = self.analyze(analyzer, items)
        power = segment_powers(samples)
        self.assertEqual((frame.segments, analyzer.samples()), (3000, len(items)))
        self.assert_close(frame.mean, power.mean(0), 2e-6)
        self.assert_close(frame.maximum, power.max(0), 2e-6)
        self.assert_close_db(10 * np.log10(frame.minimum), 10 * np.log10(power.min(0)))
        rows = power.reshape(300, 10, 256).mean(1)
        self.assertEqual(frame.first_row, 300 - 256)
        self.assert_close(frame.rows, rows[frame.first_row :], 2e-6)
        axes = frame.first_hz, frame.bin_hz, frame.rbw, frame.row_seconds
        np.testing.assert_allclose(axes, [1e6 - RATE / 2, 300, 450, 1 / 60], 1e-6)
        self.assertIsNone(analyzer.take())

    def test_real_samples_have_one_side(self):
        samples = np.cos(2 * np.pi / 8 * np.arange(4 * ROW), dtype=np.float32)
        frame = self.analyze(self.make(input="rf32"), samples)
        self.assertEqual((len(frame.mean), peak_hz(frame)), (128, 1e6 + RATE / 8))

    def test_one_burst_in_1e8_samples_reaches_a_slow_taker(self):
        # Rows of 512 segments, and a burst that is exactly one of them.
        settings = Settings(window="boxcar", overlap=0, persistence=False)
        analyzer = self.make(settings, 60 * 2**21, input="ci8")
        quiet = np.random.default_rng(0).integers(-2, 3, (2**21, 2), np.int8)
        loud = quiet.copy()
        loud[77 * 4096 : 78 * 4096] = qa.encode(tone(4096, 0.25, 0.5), "ci8")[0]
        feed, frames = qa.Feed(2), []
        for row in range(48):
            feed.push(loud if row == 29 else quiet)
        feed.end()
        with self.running(feed, analyzer):
            for part in (0.4, 0.8):
                qa.wait_until(
                    lambda part=part: analyzer.samples() > part * feed.pushed,
                    "samples",
                    analyzer.samples,
                )
                frames.append(analyzer.take())
            qa.wait_until(lambda: analyzer.status().ended, "the end", analyzer.samples)
        frames = [frame for frame in [*frames, analyzer.take()] if frame]
        self.assertGreater(feed.pushed, 1e8)
        self.assertEqual(sum(frame.segments for frame in frames) * 4096, feed.pushed)
        peaks = np.max([frame.maximum for frame in frames], 0)
        self.assertAlmostEqual(peaks[3072], 0.25, 5)
        self.assertLess(np.delete(peaks, 3072).max(), 1e-5)

    def test_tags_keep_tunings_and_rates_apart(self):
        # Just into a row, where the segments of the row before still reach.
        at = 20 * ROW + 100
        samples = np.concatenate([tone(at, -0.25), tone(20 * ROW, 0.125)])
        for key, value, hz in (
            ("rx_freq", 2e6, 2e6 + RATE / 8),
            ("rx_rate", 80e3, 1e6 + 10e3),
        ):
            with self.subTest(key):
                analyzer, feed = self.make(), qa.Feed(8)
                feed.push(samples[: at + ROW], [qa.Tag(at, key, value)])
                with self.running(feed, analyzer) as top:
                    old = frames_until(analyzer, lambda f: f.first_row + len(f.rows) > 17)
                    feed.push(samples[at + ROW :])
                    feed.end()
                    top.wait()
                new = analyzer.take()
                self.assertEqual((peak_hz(new), new.first_row), (hz, 0))
                self.assertNotEqual(new.epoch, old[0].epoch)
                self.assertLess(new.maximum[64], 1e-12)
                self.assertLess(max(frame.maximum[160] for frame in old), 1e-12)

    def test_a_tag_that_is_no_tuning_is_ignored(self):
        tags = [qa.Tag(0, "rx_freq", "high"), qa.Tag(0, "rx_rate", 0.0)]
        frame = self.analyze(self.make(), tone(4 * ROW, 0.25), tags)
        self.assertEqual((frame.center_freq, frame.samp_rate), (1e6, RATE))

    def test_rows_keep_their_pace_at_a_tagged_rate(self):
        analyzer, feed = self.make(), qa.Feed(8)
        feed.push(tone(4 * ROW, 0.25), [qa.Tag(0, "rx_rate", 4.0 * RATE)])

        def has_the_pace():
            time.sleep(0.01)
            feed.push(tone(4 * ROW, 0.25))
            frame = analyzer.take()
            return frame and (frame.samp_rate, frame.row_seconds) == (4 * RATE, 1 / 60)

        with self.running(feed, analyzer):
            qa.wait_until(has_the_pace, "the new pace")

    def test_a_retune_with_no_tags_drops_what_was_in_flight(self):
        analyzer = self.make(rate=2e6)
        source = blocks.vector_source_c(tone(4096, -0.25), True)
        turn = blocks.rotator_cc(0)
        with self.running(source, turn, blocks.throttle(8, 2e6), analyzer):
            before = next_frame(analyzer)
            turn.set_phase_inc(np.pi)
            analyzer.set_center_freq(3e6)
            analyzer.set_samp_rate(4e6)
            after = next_frame(analyzer)
        self.assertEqual((peak_hz(before), peak_hz(after)), (0.5e6, 4e6))
        self.assertNotEqual(after.epoch, before.epoch)
        self.assertLess(after.maximum[64], 1e-9)

    def test_100_changes_of_size(self):
        analyzer = self.make(rate=2e6)
        sizes = itertools.cycle([64, 1000, 256, 4096, 512])
        with self.endless(analyzer):
            for nfft in [*itertools.islice(sizes, 99), 2**20]:
                wanted = replace(SMALL, nfft=nfft, flagger=nfft == 256)
                analyzer.configure(wanted)
                frame = next_frame(analyzer, lambda f, s=wanted: f.settings == s)
                self.assertEqual((len(frame.mean), peak_hz(frame)), (nfft, 1.5e6))
            self.assertEqual(analyzer.status().problem, "")

    def test_the_histogram_follows_its_levels_and_span_in_one_epoch(self):
        analyzer = self.make(replace(SMALL, max_db=8.25, min_db=-119.75), 2e6)
        with self.endless(analyzer):
            wide = next_frame(analyzer, lambda frame: frame.histogram)
            analyzer.configure(replace(SMALL, min_db=-10.5, max_db=245.5, span=(0.5, 1)))
            zoomed = next_frame(analyzer, lambda f: f.histogram and f.histogram.first_bin)
        self.assertEqual(zoomed.epoch, wide.epoch)
        self.assertAlmostEqual(wide.histogram.fractions[239, 192], 1, 5)
        self.assertEqual(
            (zoomed.histogram.first_bin, zoomed.histogram.last_bin), (128, 255)
        )
        np.testing.assert_allclose(zoomed.histogram.fractions[10, 128:130], 1, 1e-5)

    def test_the_mask_lies_on_the_rows(self):
        samples = qa.noise(200 * ROW).astype(np.complex64)
        samples[70 * ROW + 200 : 71 * ROW - 200] += tone(ROW - 400, 0.25, 3)
        frame = self.analyze(self.make(replace(SMALL, flagger=True)), samples)
        self.assertEqual((frame.first_mask_row, frame.mask.shape), (0, frame.rows.shape))
        self.assertEqual(frame.rows[:, 192].argmax(), 70)
        self.assertEqual(frame.mask[70, 192], 1)
        self.assertLess(frame.mask.mean(), 0.02)

    def test_bad_settings_are_refused_and_frames_go_on(self):
        analyzer = self.make(rate=2e6)
        with self.endless(analyzer):
            for bad in (
                {"nfft": 63},
                {"nfft": 500_001},
                {"window": "kaiser:x"},
                {"overlap": 1},
                {"averages": 0},
                {"max_db": np.nan},
                {"span": (0.6, 0.5)},
            ):
                analyzer.configure(replace(SMALL, **bad))
                self.assertRegex(analyzer.status().problem, f"^{next(iter(bad))}=")
                self.assertEqual(next_frame(analyzer).settings, SMALL)

    def test_settings_given_before_the_start_take_effect(self):
        analyzer = self.make(rate=2e6)
        analyzer.configure(replace(SMALL, nfft=64))
        with mock.patch.object(analyzer, "samples", return_value=0) as poll:
            qa.wait_until(lambda: poll.call_count > 1, "a whole poll in no flowgraph")
        with self.endless(analyzer):
            frame = next_frame(analyzer, lambda frame: frame.settings.nfft == 64)
        self.assertEqual(peak_hz(frame), 1.5e6)


class NoMemoryForRings(qa.TestCase):
    def setUp(self):
        super().setUp()
        self.analyzer = Analyzer(2e6, 1e6, SMALL, device="test")
        self.top = gr.top_block()
        source = blocks.vector_source_c(tone(4096, 0.25), True)
        self.top.connect(source, blocks.throttle(8, 2e6), self.analyzer)
        self.top.start()
        for step in (self.top.wait, self.top.stop, self.analyzer.close):
            self.addCleanup(step)
        next_frame(self.analyzer)

    def fail_to_change(self):
        analyzer = self.analyzer
        starved = replace(analyzer._stream, device="test:memory=10000000")
        with mock.patch.object(analyzer, "_stream", starved):
            analyzer.configure(replace(SMALL, nfft=64))
            qa.wait_until(lambda: analyzer.status().problem, "a problem")
        self.assertRegex(analyzer.status().problem, "^test device: out of memory")

    def test_leaves_the_old_settings_running(self):
        self.fail_to_change()
        self.analyzer.take()
        frame = next_frame(self.analyzer)
        self.assertEqual((frame.settings, peak_hz(frame)), (SMALL, 1.5e6))
        self.assertEqual(self.analyzer.settings(), SMALL)

    def test_does_not_strand_a_thread_that_waits_for_the_flowgraph(self):
        waiter = threading.Thread(target=self.top.wait, daemon=True)
        waiter.start()
        self.fail_to_change()
        self.top.stop()
        qa.wait_until(lambda: not waiter.is_alive(), "the end of wait()")


if __name__ == "__main__":
    gr_unittest.main()
