# SPDX-License-Identifier: GPL-3.0-or-later
"""The far ends of sources that cannot seek: a radio, a pipe and a ZeroMQ socket."""

import contextlib
import importlib.util
import os
import struct
import threading
import unittest
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gpudsp
from gnuradio.gpudsp.analyzer.remote.sockets import close_socket, open_socket

from tests import support as qa

DRIVERS = Path(gpudsp.gpudsp_python.__file__).parents[3] / "mock_radio"
os.environ["SOAPY_SDR_PLUGIN_PATH"] = str(DRIVERS)
RADIO = "soapy:driver=gpudsp_mock"

needs_radio = unittest.skipUnless(
    any(DRIVERS.glob("*.so")), "the mock SoapySDR driver is not built"
)
needs_zmq = unittest.skipUnless(importlib.util.find_spec("zmq"), "pyzmq is not installed")


def in_background(test, job):
    """Runs `job` on a thread that the test joins at its end."""
    thread = threading.Thread(target=job, daemon=True)
    thread.start()
    test.addCleanup(thread.join)


def named_pipe(test, samples, when=None):
    """The path of a pipe that gives these samples, once `when` is set, and closes."""
    path = test.folder / f"pipe_{len(list(test.folder.iterdir()))}.cf32"
    os.mkfifo(path)

    def write():
        if when is None or when.wait(qa.WAIT_SECONDS):
            with contextlib.suppress(BrokenPipeError):  # the reader has had enough
                path.write_bytes(samples)

    in_background(test, write)
    return path


def publisher(test, samples, tunings=(), when=None):
    """The address of a socket that sends these samples to its first subscriber.

    `tunings` are pairs of a sample's index and its rx_freq, for GNU Radio's tag header.
    """
    _, socket = open_socket("XPUB", "", 2**20)
    socket.sndhwm, socket.rcvtimeo = 0, 1000 * qa.WAIT_SECONDS
    test.addCleanup(close_socket, socket)
    socket.bind("tcp://127.0.0.1:0")
    address = socket.last_endpoint.decode()

    def send():
        socket.recv()
        if when is None or when.wait(qa.WAIT_SECONDS):
            first = 0
            for piece in np.array_split(samples, 23):
                own = [(at, hz) for at, hz in tunings if 0 <= at - first < len(piece)]
                socket.send(_tag_header(first, own) + piece.tobytes())
                first += len(piece)

    in_background(test, send)
    return address


def _tag_header(first, tunings):
    header = struct.pack("<HBQQ", 0x5FF0, 1, first, len(tunings))
    for at, hz in tunings:
        values = pmt.intern("rx_freq"), pmt.from_double(hz), pmt.PMT_F
        header += struct.pack("<Q", at) + b"".join(map(pmt.serialize_str, values))
    return header
