# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's block: what its frames hold, and changes while it runs."""

import itertools
import time
from dataclasses import replace

import numpy as np
from gnuradio import blocks, gr, gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Storage

from tests import support as qa
from tests.support.feeds import (
    RATE,
    ROW,
    SMALL,
    AnalyzerCase,
    frames_until,
    next_frame,
    peak_hz,
    segment_powers,
    tone,
    wait_for_status,
)


@qa.on_every_device
class Processing(AnalyzerCase):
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
        self.assert_close(frame.rows, rows, 2e-6)
        self.assert_close(frame.peaks, power.reshape(300, 10, 256).max(1), 2e-6)
        self.assertEqual(
            (frame.first_row, frame.first_sample, frame.row_samples), (0, 0, ROW)
        )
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
                with self.running(feed, analyzer):
                    old = frames_until(analyzer, lambda f: f.first_row + len(f.rows) > 17)
                    feed.push(samples[at + ROW :])
                    feed.end()
                    wait_for_status(analyzer, lambda status: status.ended)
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
            after = next_frame(analyzer, lambda frame: frame.samp_rate == 4e6)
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

    def test_of_a_flood_only_the_latest_rows_are_flagged(self):
        samples = qa.noise(5000 * 256).astype(np.complex64)
        samples[4000 * 256 : 4001 * 256] += tone(256, 0.25, 3)
        analyzer = self.make(replace(SMALL, overlap=0, flagger=True), 256)
        source = blocks.vector_source_c(samples)
        with analyzer._collector.turn, self.running(source, analyzer) as top:
            top.wait()
        wait_for_status(analyzer, lambda status: status.ended)
        frame = analyzer.take()
        self.assertEqual((frame.first_mask_row, frame.mask.shape), (904, (4096, 256)))
        self.assertEqual(frame.mask[4000 - 904, 192], 1)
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
        with self.endless(analyzer):
            frame = next_frame(analyzer, lambda frame: frame.settings.nfft == 64)
        self.assertEqual(peak_hz(frame), 1.5e6)

    def test_a_parallel_branch_loses_no_sample_across_100_changes(self):
        analyzer, feed, recorder = self.make(rate=2e6), qa.Feed(8), qa.Capture(8, "c8")
        samples, pieces = qa.noise(50_000).astype(np.complex64), []
        top = gr.top_block()
        top.connect(feed, analyzer)
        top.connect(feed, recorder)
        top.start()
        self.addCleanup(lambda: (top.stop(), top.wait()))
        changes = itertools.cycle(
            [
                {"nfft": 1024},
                {"window": "flattop"},
                {"overlap": 0.75},
                {"persistence": False},
                {"flagger": True},
                {"signals": True},
            ]
        )

        def has_changed(settings, centre):
            pieces.append(np.roll(samples, len(pieces)))
            feed.push(pieces[-1])
            qa.wait_until(lambda: analyzer.samples() == feed.pushed, "the samples")
            time.sleep(0.01)
            frame = analyzer.take()
            return frame and (frame.settings, frame.center_freq) == (settings, centre)

        for turn, change in zip(range(100), changes):  # noqa: B905
            wanted = replace(SMALL, **change), 1e3 * (turn // 4)
            analyzer.configure(wanted[0])
            analyzer.set_center_freq(wanted[1])
            qa.wait_until(lambda wanted=wanted: has_changed(*wanted), "the change")
        feed.end()
        top.wait()
        self.assertTrue(np.array_equal(recorder.items[:, 0], np.concatenate(pieces)))

    def test_frames_go_on_through_the_applications_own_locks(self):
        analyzer = self.make(rate=2e6)
        with self.endless(analyzer) as top:
            for turn in range(30):
                analyzer.set_center_freq(1e3 * turn)
                analyzer.configure(replace(SMALL, nfft=64 << turn % 3))
                top.lock()
                top.unlock()
            frame = next_frame(
                analyzer, lambda f: (f.center_freq, len(f.mean)) == (29e3, 256)
            )
        self.assertEqual(peak_hz(frame), 529e3)
        self.assertLess(frame.maximum[64], 1e-9)

    def test_the_band_reads_a_short_burst_at_its_full_power(self):
        samples = 1e-4 * qa.noise(60 * ROW).astype(np.complex64)
        samples[30 * ROW + 77 : 30 * ROW + 577] += tone(500, 0.2513, 0.1)
        band = 1e6 + 0.24 * RATE, 1e6 + 0.26 * RATE
        frame = self.analyze(self.make(replace(SMALL, band=band)), samples)
        self.assertEqual(frame.band_peaks.argmax(), 30)
        self.assertAlmostEqual(10 * np.log10(frame.band_peaks.max()), -20, delta=0.01)

    def test_segments_across_lost_samples_are_left_out(self):
        at = 10 * ROW + 50
        samples = np.concatenate([tone(at, 0.25), -tone(10 * ROW - 50 + 128, 0.25)])
        frame = self.analyze(self.make(), samples, [qa.Tag(at, "rx_freq", 1e6)])
        self.assertEqual((frame.segments, len(frame.rows)), (198, 20))
        self.assertLess(np.delete(frame.maximum, [191, 192, 193]).max(), 1e-10)
        np.testing.assert_allclose(frame.rows[:, 192], 1, 1e-5)

    def test_frames_have_the_streams_time_or_else_the_computers(self):
        samples = tone(6 * ROW + 128, 0.25)
        tags = [qa.Tag(ROW, "rx_time", (1_800_000_000, 0.25))]
        frame = self.analyze(self.make(), samples, tags)
        self.assertAlmostEqual(frame.time, 1_800_000_000.25 + 5 / 60, 5)
        before = time.time()
        frame = self.analyze(self.make(), samples)
        self.assertTrue(before - 0.01 < frame.time < time.time())

    def test_a_bad_order_is_news(self):
        analyzer = self.make()
        analyzer.order(Storage(buffer=-1.0))
        ((_, text),) = analyzer.status().news
        self.assertRegex(text, "^buffer=-1")


class Faults(AnalyzerCase):
    def test_no_memory_for_new_settings_leaves_the_old_running(self):
        self.device = "test:memory=2000000"
        analyzer = self.make(rate=2e6)
        source = blocks.vector_source_c(tone(4096, 0.25), True)
        with self.running(source, blocks.throttle(8, 2e6), analyzer):
            analyzer.configure(replace(SMALL, nfft=2**20))
            wait_for_status(analyzer, lambda status: status.problem)
            self.assertRegex(analyzer.status().problem, "^test device: out of memory")
            analyzer.take()
            frame = next_frame(analyzer)
        self.assertEqual((frame.settings, peak_hz(frame)), (SMALL, 1.5e6))
        self.assertEqual((analyzer.settings(), analyzer.status().failed), (SMALL, False))

    def test_a_fault_of_the_device_is_a_failure(self):
        self.device = "test:fault=20"
        analyzer = self.make()
        with self.running(blocks.null_source(8), analyzer):
            wait_for_status(analyzer, lambda status: status.ended)
        self.assertTrue(analyzer.status().failed)
        self.assertIn("simulated fault", analyzer.status().problem)


if __name__ == "__main__":
    gr_unittest.main()
