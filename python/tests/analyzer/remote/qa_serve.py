# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands `serve` and `view`."""

import json
import os
import signal
import sys
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Capture, Look, Record, Storage, Trigger
from gnuradio.gpudsp.analyzer.remote.client import RemoteFeed

from tests import support as qa
from tests.support.commands import CommandCase, run
from tests.support.feeds import next_frame, peak_hz, tone, wait_for_status
from tests.support.senders import needs_zmq
from tests.support.serving import news_of, wait_for

RATE, BURSTS, BURST_SAMPLES = 640_000, (20_000, 300_000), 6400


class Case(CommandCase):
    def setUp(self):
        super().setUp()
        self.samples = tone(RATE, 0.25, 0.5)
        for start in BURSTS:
            self.samples[start : start + BURST_SAMPLES] += tone(BURST_SAMPLES, -0.25, 0.1)
        self.recording = self.folder / "x_5M_640k.cf32"
        self.samples.tofile(self.recording)
        self.mask = self.folder / "mask.csv"
        self.mask.write_text("frequency_hz,psd_db\n4.8M,-70\n4.9M,-70\n")

    def serve(self, *flags):
        process = self.launch("serve", self.recording, "--nfft", 256, "--port", 0, *flags)
        line = next(line for line in process.stdout if line.startswith(b"serving"))
        return process, line.split()[-1].decode()

    def connect(self, address, **changes):
        feed = RemoteFeed(address, changes)
        self.addCleanup(feed.close)
        return feed

    def view(self, display, *flags):
        with (
            mock.patch.dict(os.environ, QT_QPA_PLATFORM="offscreen"),
            mock.patch.dict(sys.modules, {"gnuradio.gpudsp.analyzer.window": display}),
        ):
            return run("view", *flags)

    def feed_of_view(self, stored, *flags):
        feeds = []

        def window(make_feed, *_):
            feeds.append(make_feed(stored))
            self.addCleanup(feeds[0].close)
            return 3

        self.assertEqual(
            self.view(mock.Mock(**{"application.run": window}), *flags)[0], 3
        )
        return feeds[0]


@needs_zmq
class Serve(Case):
    def test_a_viewer_survives_a_restart_of_the_server(self):
        process, address = self.serve()
        host, _, port = address.rpartition(":")
        self.assertEqual(host, "tcp://127.0.0.1")
        self.assert_fails(["serve", "--port", port], "cannot listen.*in use")
        feed = self.connect(address, nfft=64)
        before = next_frame(feed, lambda frame: len(frame.mean) == 64)
        self.assertEqual((peak_hz(before), feed.status().duration), (5.16e6, 1))
        self.assertIsNone(before.time)  # the recording has no date
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 130)
        wait_for_status(feed, lambda status: "is lost" in status.problem)
        feed.take()
        self.serve("--port", port)
        after = next_frame(feed, lambda frame: len(frame.mean) == 64)
        self.assertGreater(after.epoch, before.epoch)
        feed.control("loop", 0)
        wait_for_status(feed, lambda status: status.ended and not status.problem)

    def test_a_server_may_keep_its_settings(self):
        feed = self.connect(self.serve("--no-control")[1], nfft=64)
        frame = next_frame(feed, lambda frame: frame.first_row > 20)
        self.assertEqual((len(frame.mean), feed.settings().nfft), (256, 256))

    def test_view_sends_its_flags_and_not_what_it_remembers(self):
        address = self.serve("--window", "hann")[1]
        stored = Settings(nfft=64, window="flattop")
        feed = self.feed_of_view(stored, address, "--averages", 7)
        frame = next_frame(feed, lambda frame: frame.settings.averages == 7)
        self.assertEqual(frame.settings, Settings(256, "hann", averages=7))

    def test_it_saves_with_no_viewer_and_a_later_one_sees_what_happened(self):
        times = "--before", "10ms", "--after", "20ms", "--hold-off", "100ms"
        flags = "--once", "--no-control", "--mask", self.mask, "--out", self.out, *times
        process, address = self.serve(*flags)
        lines = [process.stdout.readline().decode() for _ in BURSTS]
        paths = sorted(self.out.glob("*.sigmf-meta"))
        for start, line, path in zip(BURSTS, lines, paths, strict=True):
            self.assertIn(path.stem, line)
            (annotation,) = json.loads(path.read_text())["annotations"]
            self.assertEqual(annotation["gpudsp:trigger_sample"], 6400)
            saved = np.fromfile(path.with_suffix(".sigmf-data"), np.complex64)
            self.assertEqual(len(saved), 6400 + 256 + 12_800)
            onset = np.argmax(abs(abs(saved) - 0.5) > 0.01)
            self.assertTrue(6400 <= onset < 6400 + 256, onset)
            np.testing.assert_array_equal(saved, self.samples[start - onset :][:19_456])
        feed = self.connect(address)
        frame = next_frame(feed)
        self.assertAlmostEqual(frame.maximum[64], 0.01, delta=5e-4)
        self.assertEqual((frame.first_row, feed.status().capturing.firings), (0, 2))
        self.assertEqual(feed.trigger().mask.hertz.tolist(), [4.8e6, 4.9e6])

        feed.order(Look(BURSTS[1], BURSTS[1] + 1024, 1, (4.68e6, 5.32e6)))
        details = []
        wait_for(lambda: details.append(feed.take_detail()) or details[-1], "a detail")
        np.testing.assert_allclose(details[-1].rows[:4, 64], 0.01, 1e-3)

    def test_a_viewer_saves_only_where_the_server_says(self):
        process, address = self.serve("--out", self.out, "--after", 0)
        feed = self.connect(address)
        next_frame(feed)
        for order in (Storage(str(self.folder / "other")), Capture(), Record(True)):
            feed.order(order)
        wait_for_status(feed, lambda status: status.capturing.recording)
        wait_for(lambda: "Saved" in "".join(news_of(feed)), "the capture")
        process.terminate()
        self.assertEqual(process.communicate()[0].count(b"Saved"), 2)
        self.assertEqual(len(self.results()), 4)
        self.assertFalse((self.folder / "other").exists())

    def test_a_fault_in_mid_stream_ends_it(self):
        for flags in ([], ["--mask", self.mask, "--out", self.out]):
            command = "serve", self.recording, "--port", 0, "--device", "test:fault=20"
            process = self.launch(*command, *flags)
            errors = process.communicate(timeout=qa.WAIT_SECONDS)[1].splitlines()
            self.assertEqual((process.returncode, len(errors)), (1, 1), errors)
            self.assertRegex(errors[0], b"^gpudsp: error: .*fault")


class Flags(Case):
    def test_a_mistake_gives_one_line(self):
        far = self.folder / "far.csv"
        far.write_text("frequency_hz,psd_db\n1,-70\n2,-70\n")
        with mock.patch.dict(os.environ, clear=True):
            for arguments, pattern in (
                ([], "no display"),
                ([self.folder / "absent_1M.cu8"], "absent_1M.cu8"),
                (["--window", "round"], "--window='round': must be"),
                (["--nfft", "100001"], "multiple of 1024"),
                (["--gain", "3"], "for a radio"),
                (["tcp://nowhere"], "not an address"),
                (["tcp://127.0.0.1:0"], "not an address"),
                (["tcp://127.0.0.1:1", "--sweep", "1M:9M"], "no flags for its source"),
                (["tcp://127.0.0.1:1", "--before", "0"], "to 'gpudsp serve'"),
                (["--single"], "need --mask"),
                (["--disk-limit", "1G"], "needs --out"),
                (["--before", "1", "--buffer", "1.5"], "twice --before"),
                (["--mask", self.folder / "absent.csv"], "absent.csv"),
                (["--mask", self.recording], "not UTF-8"),
                (["--mask", far], "limits nothing"),
                (["--out", self.mask], "is a file"),
            ):
                self.assert_fails(["view", *arguments], pattern)
        for flags in (["--bind", "everywhere"], ["--after", "1e7"], ["--condition", "x"]):
            self.assert_fails(["serve", *flags], flags[0], status=2)

    def test_view_names_what_to_install(self):
        status, _, (line,) = self.view(None)
        self.assertEqual(status, 1)
        self.assertIn("python3-pyqtgraph", line)

    def test_view_puts_its_flags_over_the_remembered_settings(self):
        feed = self.feed_of_view(Settings(64, "hann"), "--nfft", 128, "--no-persistence")
        wanted = Settings(nfft=128, window="hann", persistence=False)
        self.assertEqual((next_frame(feed).settings, feed.trigger()), (wanted, Trigger()))

    def test_view_arms_a_trigger_and_earlier_files_count_to_the_limit(self):
        self.out.mkdir(parents=True)
        (self.out / "earlier").write_bytes(bytes(1000))
        flags = "--mask", self.mask, "--condition", "Leave", "--single", "--out", self.out
        sizes = "--disk-limit", "5M", "--buffer", 2
        feed = self.feed_of_view(Settings(256), self.recording, *flags, *sizes)
        wait_for_status(feed, lambda now: now.capturing.files and now.capturing.latest)
        capturing = feed.status().capturing
        self.assertEqual(capturing.storage, Storage(str(self.out), 4_999_000, 2))
        self.assertEqual((capturing.armed, capturing.firings), (False, 1))
        self.assertAlmostEqual(
            capturing.latest.sample, BURSTS[0] + BURST_SAMPLES, delta=256
        )


if __name__ == "__main__":
    gr_unittest.main()
