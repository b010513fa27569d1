# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of `serve` and its viewers share."""

import json
import threading
import time
from dataclasses import replace

import numpy as np
from gnuradio.gpudsp.analyzer.feed import (
    Captured,
    Capturing,
    Detail,
    Frame,
    Histogram,
    Settings,
    Signal,
    Status,
)
from gnuradio.gpudsp.analyzer.orders import Listen, Look, Mask, Storage, Trigger
from gnuradio.gpudsp.analyzer.remote import wire
from gnuradio.gpudsp.analyzer.remote.client import RemoteFeed
from gnuradio.gpudsp.analyzer.remote.server import Server
from gnuradio.gpudsp.analyzer.remote.sockets import close_socket, open_socket
from gnuradio.gpudsp.sources.controls import FrontEnd, Tuner

from tests import support as qa
from tests.support.senders import needs_zmq
from tests.support.window import ScriptedFeed

SETTINGS = Settings(nfft=64, band=(-4.0, 4.0), signals=True)
LOOK = Look(64, 320, 2, (-32.0, 32.0), (-4.0, 4.0))
TRIGGER = Trigger(Mask(np.array([-9.1, 1e9 + 0.1]), np.array([-3.0, 4.0]), True), True)
STATUS = Status(
    "é\n",
    "cpu",
    1.5,
    2,
    tuner=Tuner(3.0, (1.0, 2.0), (1.0, 2.0), (1.0, 5.0)),
    position=0.5,
    duration=2.0,
    front_end=FrontEnd(("A", "B"), "A", 1e6, False, (("LNA", 1.0, 0.0, 9.0),)),
    capturing=Capturing(
        Storage("/data", 99, 1.0),
        1.0,
        512,
        ((0, 640),),
        latest=Captured(1, 64, 320, 128, (-2.0, 2.0)),
        recording=0.5,
    ),
    listening=Listen(3.0, "am", 8.0, -50.0),
    signals=(Signal(-2.0, 2.0, 0.5, 20.0),),
    news=((1, "saved"),),
)


def frame_of(level, row=0, bins=64, **changes):
    """One row, with every optional part."""
    power, share = np.full(bins, level, np.float32), level / 16 if 0 < level < 16 else 0
    histogram = Histogram(np.full((4, 8), share, np.float32), -9.0, 0.0, 0, bins - 1, 5)
    axes = 64.0, 0.0, -32.0, 1.0, 2.0
    spectra = 10, power, 2 * power, power / 2, power[None], row, 0.5
    flags = np.ones((1, bins), np.uint8), row
    peaks = 2 * power[None], 3 * power[:1]
    frame = Frame(7, SETTINGS, *axes, *spectra, histogram, *flags, *peaks, 0, 32, 1.7e9)
    return replace(
        frame,
        **{"occupancy": np.full(bins, share, np.float32), "occupancy_rows": 1} | changes,
    )


def detail_of(look):
    rows = np.full((4, 64), 0.25, np.float32)
    return Detail(look, SETTINGS, look.start, 64, -32.0, 1.0, rows, rows, *rows.T[:2])


def whole_reply(frame):
    more = {"trigger": TRIGGER, "trigger_serial": 1, "detail": detail_of(LOOK)}
    return wire.Reply(1, "run", True, SETTINGS, STATUS, frame, wire.REVISION, **more)


def as_bytes(message, **changes):
    header, *arrays = wire.encode(message)
    return [json.dumps(json.loads(header) | changes).encode(), *map(bytes, arrays)]


def wait_for(condition, what):
    qa.wait_until(lambda: time.sleep(0.002) or condition(), what)


def news_of(feed):
    return [text for _, text in feed.status().news]


@needs_zmq
class ServingCase(qa.TestCase):
    """`feed` is scripted, and `serve` gives it to viewers."""

    def setUp(self):
        super().setUp()
        self.feed = ScriptedFeed(source="script", device="cpu", capturing=Capturing())
        self.feed.asked = SETTINGS

    def repeat(self, step):
        """Call it on a thread, until the test ends or calls what this returns."""
        is_over = threading.Event()

        def work():
            while not is_over.is_set():
                step()

        def stop():
            is_over.set()
            thread.join()

        thread = threading.Thread(target=work)
        thread.start()
        self.addCleanup(stop)
        return stop

    def serve(self, takes_changes=True, address="tcp://127.0.0.1:0", kind=Server):
        server, feed = kind(address, takes_changes), self.feed
        self.addCleanup(server.close)
        stop = self.repeat(lambda: server.step(feed))
        self.stop_server = lambda: stop() or server.close()
        self.address = server.address

    def give(self, *frames):
        self.feed.frames.extend(frames)
        wait_for(lambda: not self.feed.frames, "the server to take the frames")

    def view(self, changes=None, address=None, kind=RemoteFeed):
        viewer = kind(address or self.address, changes)
        self.addCleanup(viewer.close)
        wait_for(lambda: viewer.status().device, "an answer")
        return viewer

    def socket(self, kind):
        _, socket = open_socket(kind, "", wire.MOST_PART_BYTES)
        socket.rcvtimeo = qa.WAIT_SECONDS * 1000
        self.addCleanup(close_socket, socket)
        return socket

    def dial(self):
        socket = self.socket("DEALER")
        socket.connect(self.address)
        return socket

    def ask(self, socket, **fields):
        request = wire.Request(5, **{"revision": wire.REVISION} | fields)
        socket.send_multipart(wire.encode(request))
        return wire.decode(wire.Reply, socket.recv_multipart())
