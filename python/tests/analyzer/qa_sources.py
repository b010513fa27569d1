# SPDX-License-Identifier: GPL-3.0-or-later
"""Each kind of SOURCE as a feed."""

import json
import re
import subprocess
import sys

import numpy as np
import pmt
from gnuradio import blocks, gr, gr_unittest, zeromq
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.remote.sockets import close_socket, open_socket
from gnuradio.gpudsp.sources import synthetic
from gnuradio.gpudsp.sources.formats import Options, SampleType

from tests import support as qa
from tests.support.feeds import (
    FeedCase,
    frames_until,
    next_frame,
    peak_hz,
    tone,
    wait_for_status,
)
from tests.support.senders import named_pipe, needs_zmq


@qa.on_every_device
class Recordings(FeedCase):
    def test_demo(self):
        frame = next_frame(self.open("demo"))
        offset, level = synthetic.CARRIERS[0]
        at = round((synthetic.CENTRE + offset - frame.first_hz) / frame.bin_hz)
        self.assertAlmostEqual(10 * np.log10(frame.mean[at]), level, delta=0.1)

    def test_seek_end_and_loop(self):
        path = self.write("x_5M_64k.cf32", tone(640_000, -0.25), tone(16_000, 0.25))
        feed = self.open(path, loop=False)
        self.assertEqual(peak_hz(next_frame(feed)), 4_984_000)
        self.assertEqual((feed.status().duration, feed.status().loop), (10.25, False))
        for _ in range(2):  # the second time from the end
            feed.control("position", 10)
            frame = next_frame(feed, lambda frame: frame.maximum[768] > 0.9)
            self.assertLess(frame.maximum[256], 1e-9)
            wait_for_status(feed, lambda status: status.ended)
            self.assertEqual(feed.status().position, 10.25)
            feed.take()
        feed.control("loop", 1)
        self.assertEqual(peak_hz(next_frame(feed)), 4_984_000)
        self.assertEqual((feed.status().ended, feed.status().loop), (False, True))

    def test_a_loop_shorter_than_a_segment(self):
        feed = self.open(self.write("x_5M_64k.cf32", tone(400, 0.25)))
        self.assertEqual(peak_hz(next_frame(feed)), 5_016_000)

    def test_each_capture_has_its_own_frames(self):
        path = self.write("x.sigmf-data", tone(9000, -0.25), tone(9000, 0.25))
        captures = [
            {"core:sample_start": start, "core:frequency": hz}
            for start, hz in ((0, 1e6), (9000, 2e6))
        ]
        fields = {"core:datatype": "cf32_le", "core:sample_rate": 64e3}
        path.with_suffix(".sigmf-meta").write_text(
            json.dumps({"global": fields, "captures": captures})
        )
        epochs = set()
        frames = frames_until(
            self.open(path), lambda frame: epochs.add(frame.epoch) or len(epochs) > 3
        )
        self.assertEqual({peak_hz(frame) for frame in frames}, {984_000, 2_016_000})
        self.assertLess(max(frame.maximum[[256, 768]].min() for frame in frames), 1e-9)


class Streams(FeedCase):
    def test_standard_input(self):
        script = (
            "import tests.analyzer.qa_sources as q\n"
            "from tests.support.feeds import FLAT, open_feed\n"
            "options = q.Options(q.SampleType.parse('cf32'), 64e3)\n"
            "feed = open_feed('-', options, FLAT, 'cpu')\n"
            "q.wait_for_status(feed, lambda status: status.ended)\n"
            "frame = feed.take()\n"
            "print(frame.segments, q.peak_hz(frame), feed.status().duration)"
        )
        output = subprocess.check_output(
            [sys.executable, "-c", script],
            input=tone(101 * 512, 0.25).tobytes(),
            cwd=qa.TEST_ROOT,
        )
        self.assertEqual(output.split()[-3:], [b"100", b"16000.0", b"None"])

    def test_a_pipe_that_ends_before_its_stretch(self):
        feed = self.open(
            named_pipe(self, tone(32_000, 0.25)), Options(rate=64e3, start=1)
        )
        wait_for_status(feed, lambda status: status.problem)
        self.assertIn(
            "ends at 0.5 s, so --start 1 leaves no samples", feed.status().problem
        )

    def test_zeromq(self):
        sender, top = zeromq.pub_sink(4, 1, "tcp://127.0.0.1:0"), gr.top_block()
        items = qa.encode(tone(4096, 0.25, 0.5), "ci16")[0]
        source = blocks.vector_source_s(items.ravel().tolist(), True, 2)
        top.connect(source, blocks.throttle(4, 1e6), sender)
        feed = self.open(
            sender.last_endpoint(), Options(SampleType.parse("cs16"), 1e6, 7e6)
        )
        wait_for_status(feed, lambda status: "no samples" in status.problem)
        top.start()
        self.addCleanup(top.wait)
        self.addCleanup(top.stop)
        self.assertEqual(peak_hz(next_frame(feed)), 7.25e6)
        feed.configure(Settings(nfft=64))
        frame = next_frame(feed, lambda frame: len(frame.mean) == 64)
        self.assertAlmostEqual(frame.mean[48], 0.25, 3)
        wait_for_status(feed, lambda status: not status.problem)
        self.assertFalse(feed.status().counts_overflows)

    def publish(self, key="", pass_tags=False):
        """The address of a tone whose sender tags it as at 7 MHz."""
        sender = zeromq.pub_sink(8, 1, "tcp://127.0.0.1:0", 100, pass_tags, -1, key)
        tags = [
            gr.python_to_tag(
                {
                    "offset": 0,
                    "key": pmt.intern(name),
                    "value": qa.to_pmt(value),
                    "srcid": pmt.PMT_F,
                }
            )
            for name, value in (("rx_time", (5, 0.5)), ("rx_freq", 7e6), ("x", {"a": 1}))
        ]
        source, top = (
            blocks.vector_source_c(tone(65536, 0.25, 0.5), True, 1, tags),
            gr.top_block(),
        )
        top.connect(source, blocks.throttle(8, 1e6), sender)
        top.start()
        self.addCleanup(top.wait)
        self.addCleanup(top.stop)
        return sender.last_endpoint()

    def test_a_key_and_tags_are_not_samples(self):
        for key, pass_tags, freq, centre in [
            ("samples!", False, None, 0),
            ("iq", True, None, 7e6),
            ("", True, 5e6, 5e6),
        ]:
            with self.subTest(key=key, pass_tags=pass_tags):
                feed = self.open(
                    self.publish(key, pass_tags), Options(rate=1e6, freq=freq)
                )
                frame = next_frame(
                    feed, lambda f, hz=centre: f.center_freq == hz and f.first_row > 9
                )
                self.assertEqual(peak_hz(frame), centre + 250e3)
                self.assertLess(np.median(frame.maximum), 1e-12)
                self.assertEqual(feed.status().problem, "")
                feed.close()

    @needs_zmq
    def test_what_cannot_be_shown_is_named(self):
        _, socket = open_socket("PUB", "", 2**20)
        self.addCleanup(close_socket, socket)
        socket.bind("tcp://127.0.0.1:0")
        feed = self.open(socket.last_endpoint.decode(), Options(rate=1e6))

        def send_until(problem, *messages):
            def has_problem(status):
                for message in messages:
                    socket.send_multipart(message)
                return re.search(problem, status.problem)

            wait_for_status(feed, has_problem)

        send_until("not whole cf32 samples", [bytes(4100)])
        both = [b"a", tone(65536, 0.25).tobytes()], [b"b", tone(65536, -0.25).tobytes()]
        send_until("several keys; only .[ab]", *both)
        self.assertLess(next_frame(feed).maximum[[256, 768]].min(), 1e-9)


if __name__ == "__main__":
    gr_unittest.main()
