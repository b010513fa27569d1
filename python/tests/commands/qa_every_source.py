# SPDX-License-Identifier: GPL-3.0-or-later
"""Each command on a stretch of each kind of SOURCE, against NumPy and SciPy."""

import os
import struct
import sys
import threading
from contextlib import closing
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.remote.client import RemoteFeed
from gnuradio.gpudsp.sources import synthetic
from scipy.signal import welch

from tests import support as qa
from tests.blocks.tuner.reference import filtered
from tests.support import packets as pk
from tests.support.bursts import logged_spectra
from tests.support.commands import run
from tests.support.feeds import next_frame, tone, wait_for_status
from tests.support.results import SPLIT, ResultCase
from tests.support.senders import (
    RADIO,
    in_background,
    named_pipe,
    needs_radio,
    needs_zmq,
    publisher,
)
from tests.support.telescope import dada

RATE, CENTRE = 1e6, 100e6
TUNING = "--rate", "1M", "--freq", "100M"
STRETCH = "--start", "123.457ms", "--seconds", "0.25"
FIRST, END = 123_457, 373_457
SETTINGS = Settings(nfft=1024, window="hann", persistence=False)


def band():
    """Noise, with a tone in the stretch and stronger ones before and after it."""
    pieces = tone(FIRST, -0.25, 2), tone(END - FIRST, 0.125), tone(100_000, 0.375, 2)
    samples = np.concatenate(pieces)
    return (samples + qa.noise(len(samples))).astype(np.complex64)


def spectrum(samples):
    options = {"detrend": False, "return_onesided": False, "scaling": "spectrum"}
    return np.fft.fftshift(welch(samples.astype(complex), nperseg=1024, **options)[1])


class EveryCommand:
    """`source(when)` gives a SOURCE whose stretch holds `samples`.

    One that cannot repeat sends nothing until the event `when`, if given, is set.
    """

    samples = band()[FIRST:END]
    any_phase = False
    endless_flags = STRETCH  # with which a viewer misses nothing by coming late

    def test_scan(self):
        out = self.succeed("scan", self.source(), *TUNING, *STRETCH)
        self.assertIn(": 0.25 s from 0.123457 s at 1 MS/s, centre 100 MHz, 487 seg", out)
        self.assert_scanned(self.samples, RATE, CENTRE)

    def test_split(self):
        self.succeed("split", self.source(), *TUNING, *STRETCH, *SPLIT)
        self.assert_split(self.samples, RATE, CENTRE, self.any_phase)

    def test_receive(self):
        flags = "--at", "100.125M", "--mode", "iq", "--out-rate", "125k"
        self.succeed("receive", self.source(), *TUNING, *STRETCH, *flags)
        got = np.fromfile(self.out / "100125000Hz.sigmf-data", np.complex64)
        expected = filtered(self.samples, RATE, 125e3, 125e3)
        turn = np.angle(np.vdot(got, expected)) * self.any_phase
        self.assertLess(abs(got * np.exp(1j * turn) - expected).max(), 1e-4)

    def test_monitor(self):
        flags = "--averages", 1, "--out", self.out
        self.assertEqual(run("monitor", self.source(), *TUNING, *STRETCH, *flags)[0], 0)
        ((_, hertz, levels),) = logged_spectra(self.out)
        expected = 10 * np.log10(spectrum(self.samples) / (1.5 * RATE / 1024) + 1e-30)
        clear = expected > expected.max() - 60
        np.testing.assert_allclose(levels[clear], expected[clear], 0, 0.015)
        self.assertEqual(hertz[512], CENTRE)

    def test_extract(self):
        out = self.succeed("extract", self.source(), *TUNING, *STRETCH)
        self.assertIn(" in 0.25 s, 0 dropped", out)

    def test_view(self):
        def window(make_feed, *_):
            with closing(make_feed(SETTINGS)) as feed:
                wait_for_status(feed, lambda status: status.ended)
                frames.append(feed.take())

        frames, display = [], mock.Mock(**{"application.run": window})
        with (
            mock.patch.dict(os.environ, QT_QPA_PLATFORM="offscreen"),
            mock.patch.dict(sys.modules, {"gnuradio.gpudsp.analyzer.window": display}),
        ):
            self.assertEqual(
                run("view", self.source(), *TUNING, *STRETCH, "--once")[0], 0
            )
        (frame,) = frames
        self.assertEqual((frame.segments, frame.center_freq), (487, CENTRE))
        self.assert_close(frame.mean, spectrum(self.samples[: 488 * 512]), 1e-5)

    @needs_zmq
    def test_serve(self):
        flags = "--port", 0, "--no-control", "--nfft", 1024, "--window", "hann"
        watching = threading.Event()
        process = self.launch(
            "serve", self.source(watching), *TUNING, *self.endless_flags, *flags
        )
        line = next(line for line in process.stdout if line.startswith(b"serving"))
        with closing(RemoteFeed(line.split()[-1].decode())) as feed:
            wait_for_status(feed, lambda status: status.device)
            watching.set()
            frame = next_frame(feed)
        expected = spectrum(self.samples)
        peak = expected.argmax()
        self.assertEqual(frame.mean.argmax(), peak)
        self.assertEqual(frame.center_freq, CENTRE)
        self.assertAlmostEqual(frame.mean[peak] / expected[peak], 1, delta=0.06)


class File(EveryCommand, ResultCase):
    def source(self, when=None):
        band().tofile(self.folder / "x.cf32")
        return self.folder / "x.cf32"


class InvertedDada(EveryCommand, ResultCase):
    def source(self, when=None):
        keys = {"NBIT": 32, "NPOL": 1, "BW": -1, "TSAMP": 1}
        (self.folder / "x.dada").write_bytes(dada(band().conj(), **keys))
        return self.folder / "x.dada"


class Pipe(EveryCommand, ResultCase):
    def source(self, when=None):
        return named_pipe(self, band(), when)


@needs_zmq
class ZeroMq(EveryCommand, ResultCase):
    def source(self, when=None):
        return publisher(self, band(), when=when)


def in_packets():
    """A context for floats, and then the band."""
    context = pk.vita(0x4000, 0, struct.pack(">III4x", 0, 0x8000, 0x2E0007DF))
    pieces = np.array_split(band().view(np.float32).astype(">f4").reshape(-1, 2), 500)
    return [context, *(pk.vita(0, n, each.tobytes()) for n, each in enumerate(pieces))]


@pk.needs_pcap
class Capture(EveryCommand, ResultCase):
    def source(self, when=None):
        (self.folder / "x.pcap").write_bytes(pk.capture_of(in_packets()))
        return self.folder / "x.pcap"


class Udp(EveryCommand, ResultCase):
    def source(self, when=None):
        def send():
            context, *data = in_packets()
            qa.wait_until(lambda: pk.is_listening(port), "the socket")
            pk.send([context], port)
            if when is None or when.wait(qa.WAIT_SECONDS):
                for first in range(0, len(data), 10):  # no more than a socket holds
                    pk.send(data[first : first + 10], port)
                    qa.wait_until(
                        lambda: is_over.is_set() or not pk.unread_bytes(port), "a read"
                    )

        port, is_over = pk.free_port(), threading.Event()
        in_background(self, send)
        self.addCleanup(is_over.set)
        return f"udp://127.0.0.1:{port}"


class Demo(EveryCommand, ResultCase):
    samples = synthetic.band(END - FIRST, FIRST)

    def source(self, when=None):
        return "demo"


@needs_radio
class Radio(EveryCommand, ResultCase):
    samples = tone(END - FIRST, 0.25, 0.01)
    any_phase = True
    endless_flags = STRETCH[:2]

    def source(self, when=None):
        return RADIO


if __name__ == "__main__":
    gr_unittest.main()
