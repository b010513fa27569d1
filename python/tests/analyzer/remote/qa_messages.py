# SPDX-License-Identifier: GPL-3.0-or-later
"""The messages between `serve` and `view`, and what a viewer makes of bad ones."""

import pickle
from dataclasses import asdict, replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings, Signal
from gnuradio.gpudsp.analyzer.orders import Capture, Keep, Record, SaveBox
from gnuradio.gpudsp.analyzer.remote import wire
from gnuradio.gpudsp.analyzer.remote.client import RemoteFeed

from tests import support as qa
from tests.support.feeds import next_frame, wait_for_status
from tests.support.serving import (
    LOOK,
    STATUS,
    TRIGGER,
    ServingCase,
    as_bytes,
    frame_of,
    whole_reply,
)


def malformed():
    good = frame_of(9)
    reply = whole_reply(good)
    parts = as_bytes(reply)
    yield from ([b""], [b"[]"], [b"[" * 4000], [pickle.dumps({"version": 1})], parts[:-1])
    yield [parts[0], parts[1][:-4], *parts[2:]]
    for change in ({"status": 3}, {"serial": "1"}, {"status": []}, {"run": "x" * 2**21}):
        yield as_bytes(reply, **change)
    for change in (
        {"bin_hz": 0.0},
        {"bin_hz": 1e-300},
        {"first_hz": float("nan")},
        {"first_hz": 1e300},
        {"first_hz": 1e14, "bin_hz": 1e-3},
        {"row_seconds": 1e308},
        {"time": 1e12},
        {"first_row": 2**62},
        {"row_samples": 2**62},
        {"segments": 10**400},
        {"tunings": 0},
        {"minimum": good.minimum[1:]},
        {"rows": good.mean},
        {"rows": good.rows[:0]},
        {"peaks": good.mean},
        {"band_peaks": good.mean},
        {"occupancy": good.rows},
        {"mask": good.mask[:, 1:]},
        {"settings": Settings(nfft=256)},
        {"histogram": replace(good.histogram, last_bin=64)},
        {"histogram": replace(good.histogram, max_db=1e300)},
        {"histogram": replace(good.histogram, fractions=good.rows * np.nan)},
    ):
        yield as_bytes(whole_reply(replace(good, **change)))
    for change in (
        {"position": -1e300},
        {"clipped": 7.0},
        {"signals": (Signal(2.0, 1.0, 1.0, 1.0),)},
        {"capturing": replace(STATUS.capturing, samples=((5, 4),))},
        {"front_end": replace(STATUS.front_end, antennas=("a",) * 999)},
    ):
        yield as_bytes(replace(reply, status=replace(STATUS, **change)))
    for change in ({"row_samples": 0}, {"column_hz": -1.0}, {"peaks": good.rows}):
        yield as_bytes(replace(reply, detail=replace(reply.detail, **change)))
    yield as_bytes(replace(reply, trigger=replace(TRIGGER, condition="never")))


class Messages(qa.TestCase):
    def assert_comes_back(self, message):
        read = wire.decode(type(message), as_bytes(message))
        np.testing.assert_equal(asdict(read), asdict(message))
        return read

    def test_a_reply_comes_back_whole(self):
        read = self.assert_comes_back(whole_reply(frame_of(0.1)))
        self.assertEqual((read.status, read.frame.mask.dtype), (STATUS, np.uint8))

    def test_so_do_a_stitched_frame_and_one_without_rows(self):
        frame = frame_of(np.nan, bins=1001, tunings=3)
        self.assert_comes_back(whole_reply(frame))
        empty = {name: getattr(frame, name)[:0] for name in ("rows", "peaks")}
        late = replace(frame, segments=0, band_peaks=None, **empty)
        self.assert_comes_back(whole_reply(late))

    def test_so_does_each_order(self):
        box = SaveBox(1, 2, (3.0, 4.0))
        for order in (TRIGGER, Capture(), Record(True), Keep(True), box, LOOK):
            read = self.assert_comes_back(wire.Request(1, order=order))
            self.assertIs(type(read.order), type(order))

    def test_long_text_is_cut(self):
        parts = as_bytes(whole_reply(None), status={"problem": "x" * 10**6})
        self.assertLess(len(wire.decode(wire.Reply, parts).status.problem), 4200)

    def test_a_malformed_one_is_refused(self):
        for number, parts in enumerate(malformed()):
            with self.subTest(number), self.assertRaises(ValueError):
                wire.decode(wire.Reply, parts)


class Viewer(ServingCase):
    def test_it_drops_malformed_frames_and_says_why(self):
        server = self.socket("ROUTER")
        server.sndhwm = 100
        server.bind("tcp://127.0.0.1:0")
        feed = RemoteFeed(server.last_endpoint.decode())
        self.addCleanup(feed.close)
        name, _ = server.recv_multipart()
        for parts in malformed():
            server.send_multipart([name, *parts])
        wait_for_status(feed, lambda status: "unusable: condition" in status.problem)
        server.send_multipart([name, *as_bytes(whole_reply(None), version=2)])
        wait_for_status(feed, lambda status: "of version 2" in status.problem)
        server.send_multipart([name, *as_bytes(whole_reply(frame_of(1)))])
        self.assertEqual(next_frame(feed).maximum.max(), 2)


if __name__ == "__main__":
    gr_unittest.main()
