# SPDX-License-Identifier: GPL-3.0-or-later
"""`serve`, the feed that `view` makes of it, and the messages between them."""

import json
import os
import pickle
import signal
import subprocess
import sys
from dataclasses import asdict, replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Frame, Histogram, Settings, Status
from gnuradio.gpudsp.analyzer.mailbox import Mailbox
from gnuradio.gpudsp.analyzer.remote import wire
from gnuradio.gpudsp.analyzer.remote.client import RemoteFeed
from gnuradio.gpudsp.analyzer.remote.server import Server
from gnuradio.gpudsp.analyzer.remote.sockets import close_socket, open_socket
from gnuradio.gpudsp.sources.controls import Tuner

from tests import support as qa
from tests.support.commands import PROGRAM, CommandCase, run
from tests.support.feeds import next_frame, peak_hz, tone, wait_for_status
from tests.support.senders import needs_zmq

SETTINGS = Settings(nfft=64)
STATUS = Status("é\n", "cpu", 1.5, 2, tuner=Tuner(3.0, (1.0, 2.0)), position=0.5)


def frame_of(level, row=0):
    power = np.full(64, level, np.float32)
    histogram = Histogram(np.full((4, 8), level, np.float32), -9.0, 0.0, 0, 63, 5)
    axes = 64.0, 0.0, -32.0, 1.0, 2.0
    spectra = 10, power, 2 * power, power / 2, power[None], row, 0.5
    return Frame(7, SETTINGS, *axes, *spectra, histogram, np.ones((1, 64), np.uint8), row)


def reply_of(frame, serial=1):
    return wire.Reply(serial, "run", True, SETTINGS, STATUS, frame)


def as_bytes(message, **changes):
    header, *arrays = wire.encode(message)
    return [json.dumps(json.loads(header) | changes).encode(), *map(bytes, arrays)]


def malformed():
    good = frame_of(9)
    parts = as_bytes(reply_of(good))
    yield from ([b""], [b"[]"], [b"[" * 4000], [pickle.dumps({"version": 1})], parts[:-1])
    yield [parts[0], parts[1][:-4], *parts[2:]]
    for change in ({"version": 2}, {"status": 3}, {"serial": "1"}, {"status": []}):
        yield as_bytes(reply_of(good), **change)
    for change in (
        {"bin_hz": 0.0},
        {"first_hz": float("nan")},
        {"segments": 10**400},
        {"minimum": good.minimum[1:]},
        {"rows": good.mean},
        {"mask": good.mask[:, 1:]},
        {"settings": Settings(nfft=256)},
        {"histogram": replace(good.histogram, last_bin=64)},
    ):
        yield as_bytes(reply_of(replace(good, **change)))


class Messages(qa.TestCase):
    def test_a_status_with_only_the_first_fields_claims_nothing_more(self):
        first = {
            "source": "a",
            "device": "cpu",
            "samples_per_second": 1.0,
            "overflows": 0,
        }
        status = wire.decode(wire.Reply, as_bytes(reply_of(None), status=first)).status
        self.assertEqual(
            (status.source, status.counts_overflows, status.clipped), ("a", False, 0)
        )

    def test_a_reply_comes_back_whole(self):
        reply = reply_of(frame_of(0.1))
        read = wire.decode(wire.Reply, as_bytes(reply))
        np.testing.assert_equal(asdict(read), asdict(reply))
        self.assertEqual((read.settings, read.frame.mask.dtype), (SETTINGS, np.uint8))

    def test_a_mask_or_histogram_that_comes_early_waits_for_its_epoch(self):
        mailbox, whole = Mailbox(), frame_of(1)
        bare = replace(whole, histogram=None, mask=None)
        mailbox.put_mask(8, 0, whole.mask)
        mailbox.put_histogram(8, whole.histogram)
        for epoch in (7, 8):
            mailbox.put(replace(bare, epoch=epoch))
            got = mailbox.take()
            present = [part is not None for part in (got.mask, got.histogram)]
            self.assertEqual(present, [epoch == 8] * 2)

    def test_a_malformed_one_is_refused(self):
        for parts in malformed():
            with self.subTest(parts[0][:60]), self.assertRaises(ValueError):
                wire.decode(wire.Reply, parts)


@needs_zmq
class Ends(qa.TestCase):
    """Each end against a bare socket."""

    def socket(self, kind):
        _, socket = open_socket(kind, "", wire.MOST_PART_BYTES)
        socket.rcvtimeo = qa.WAIT_SECONDS * 1000
        self.addCleanup(close_socket, socket)
        return socket

    def start(self, takes_changes=True):
        self.server = Server("tcp://127.0.0.1:0", takes_changes)
        self.addCleanup(self.server.close)
        self.mailbox = Mailbox()
        self.feed = mock.Mock(
            take=self.mailbox.take, settings=lambda: SETTINGS, status=lambda: STATUS
        )
        viewers = self.socket("DEALER"), self.socket("DEALER")
        for viewer in viewers:
            viewer.connect(self.server.address)
            self.assertIsNone(self.ask(viewer).frame)
        return viewers

    def ask(self, viewer, **fields):
        viewer.send_multipart(wire.encode(wire.Request(5, **fields)))
        qa.wait_until(lambda: self.server.step(self.feed) or viewer.poll(0), "a reply")
        return wire.decode(wire.Reply, viewer.recv_multipart())

    def test_a_slow_viewer_loses_no_peak_and_holds_up_no_other(self):
        quick, slow = self.start()
        for row, level in enumerate([1, 8, 1, 2]):
            self.mailbox.put(frame_of(level, row))
            self.assertEqual(self.ask(quick).frame.mean[0], level)
        got = self.ask(slow).frame
        self.assertEqual(
            (got.segments, got.mean[0], got.maximum[0], got.minimum[0]), (40, 3, 16, 0.5)
        )
        self.assertEqual((got.rows[:, 0].tolist(), len(got.mask)), ([1, 8, 1, 2], 4))
        np.testing.assert_allclose(got.histogram.fractions, 3, 1e-6)

    def test_changes_need_leave_and_valid_values(self):
        for allowed in (False, True):
            viewer, _ = self.start(allowed)
            viewer.send_multipart(wire.encode(wire.Request(1, Settings(nfft=2**30))))
            viewer.send_multipart(wire.encode(wire.Request(2, None, ("gain", np.nan))))
            viewer.send(b"nonsense")
            reply = self.ask(viewer, settings=SETTINGS, control=("gain", 3))
            self.assertEqual((reply.serial, reply.takes_changes), (5, allowed))
            calls = [mock.call.configure(SETTINGS), mock.call.control("gain", 3)]
            self.assertEqual(self.feed.method_calls, calls * allowed)

    def test_a_viewer_drops_malformed_frames_and_names_another_version(self):
        server = self.socket("ROUTER")
        server.sndhwm = 100
        server.bind("tcp://127.0.0.1:0")
        feed = RemoteFeed(server.last_endpoint.decode(), SETTINGS)
        self.addCleanup(feed.close)
        name, _ = server.recv_multipart()
        for parts in malformed():
            server.send_multipart([name, *parts])
        wait_for_status(feed, lambda status: "version 2" in status.problem)
        server.send_multipart([name, *as_bytes(reply_of(frame_of(1)))])
        self.assertEqual(next_frame(feed).maximum.max(), 2)


class Commands(CommandCase):
    def serve(self, *flags):
        path = self.folder / "x_5M_640k.cf32"
        tone(640_000, 0.25).tofile(path)
        process = subprocess.Popen(
            [*PROGRAM, "serve", path, "--nfft", "256", *flags],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        line = next(line for line in process.stdout if line.startswith("serving"))
        return process, line.split()[-1]

    @needs_zmq
    def test_a_viewer_survives_a_restart_of_the_server(self):
        process, address = self.serve("--port", "0")
        host, _, port = address.rpartition(":")
        self.assertEqual(host, "tcp://127.0.0.1")
        self.assert_fails(["serve", "--port", port], "cannot listen.*in use")
        feed = RemoteFeed(address, SETTINGS)
        self.addCleanup(feed.close)
        before = next_frame(feed, lambda frame: frame.settings == SETTINGS)
        self.assertEqual((peak_hz(before), feed.status().duration), (5.16e6, 1))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 130)
        wait_for_status(feed, lambda status: "is lost" in status.problem)
        feed.take()
        self.serve("--port", port)
        after = next_frame(feed, lambda frame: frame.settings == SETTINGS)
        self.assertGreater(after.epoch, before.epoch)
        feed.control("loop", 0)
        wait_for_status(feed, lambda status: status.ended and not status.problem)

    @needs_zmq
    def test_a_server_may_keep_its_settings(self):
        feed = RemoteFeed(self.serve("--port", "0", "--no-control")[1], SETTINGS)
        self.addCleanup(feed.close)
        frame = next_frame(feed, lambda frame: frame.first_row > 20)
        self.assertEqual((len(frame.mean), feed.settings().nfft), (256, 256))

    def test_a_mistake_gives_one_line(self):
        with mock.patch.dict(os.environ, clear=True):
            for arguments, pattern in (
                ([], "no display"),
                ([self.folder / "absent_1M.cu8"], "absent_1M.cu8"),
                (["--window", "round"], "--window='round': must be"),
                (["--nfft", "100001"], "multiple of 1024"),
                (["--gain", "3"], "for a radio"),
                (["tcp://nowhere"], "not an address"),
                (["tcp://127.0.0.1:0"], "not an address"),
            ):
                self.assert_fails(["view", *arguments], pattern)
        self.assert_fails(["serve", "--bind", "everywhere"], "--bind", status=2)

    def view(self, display, *flags):
        with (
            mock.patch.dict(os.environ, QT_QPA_PLATFORM="offscreen"),
            mock.patch.dict(sys.modules, {"gnuradio.gpudsp.analyzer.window": display}),
        ):
            return run("view", *flags)

    def test_view_names_what_to_install(self):
        status, _, (line,) = self.view(None)
        self.assertEqual(status, 1)
        self.assertIn("python3-pyqtgraph", line)

    def test_view_puts_its_flags_over_the_remembered_settings(self):
        def window(make_feed, overrides):
            self.assertEqual(overrides, {"nfft": 128, "persistence": False})
            feed = make_feed(Settings(nfft=64, window="hann"))
            self.addCleanup(feed.close)
            wanted = Settings(nfft=128, window="hann", persistence=False)
            self.assertEqual(next_frame(feed).settings, wanted)
            return 3

        display = mock.Mock(**{"application.run": window})
        self.assertEqual(self.view(display, "--nfft", "128", "--no-persistence")[0], 3)


if __name__ == "__main__":
    gr_unittest.main()
