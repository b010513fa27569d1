# SPDX-License-Identifier: GPL-3.0-or-later
"""A monitoring station in one flowgraph, on a busy band that `gpudsp send` plays.

The packets' samples go up to the GPU once, and feed the analyzer, a signal detector, a
spectrometer with an interference flagger, and an FM receiver for each channel. That is
375 MS/s and 1000 channels on a GPU, and 4.8 MS/s and 100 channels without one.
"""

import argparse
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pmt
from gnuradio import gpudsp, gr
from gnuradio.gpudsp.sources.busy_band import BANDWIDTH, BusyBand
from gnuradio.gpudsp.sources.loopback import sending
from numpy.typing import NDArray

CHANNEL_RATE, AUDIO_RATE = 24_000, 8000
SLACK_SECONDS = 0.5  # for which any block may stall before a packet is lost


class Latest(gr.sync_block):
    """Keeps the last vectors. Put a recorder or a decoder in its place."""

    def __init__(self, count: int, length: int) -> None:
        super().__init__("latest", [(np.float32, (length,))], None)
        self.vectors = np.zeros((count, length), np.float32)
        self.seen = 0

    def work(self, inputs: list[NDArray[np.float32]], _: object) -> int:
        at = self.seen % len(self.vectors)
        new = inputs[0][: len(self.vectors) - at]
        self.vectors[at : at + len(new)] = new
        self.seen += len(new)
        return len(new)


class Tally(gr.basic_block):
    """Counts the squelch's openings, and keeps the flagger's latest share."""

    def __init__(self) -> None:
        super().__init__("tally", None, None)
        self.calls, self.flagged = 0, 0.0
        for port, handler in (("squelch", self.squelch), ("stats", self.stats)):
            self.message_port_register_in(pmt.intern(port))
            self.set_msg_handler(pmt.intern(port), handler)

    def squelch(self, message: Any) -> None:
        self.calls += pmt.to_bool(pmt.dict_ref(message, pmt.intern("open"), pmt.PMT_F))

    def stats(self, message: Any) -> None:
        self.flagged = pmt.to_python(message)["fraction"]


class Station(gr.top_block):
    """It listens on `address`. Connect further blocks of ci16 to its `source`."""

    def __init__(self, address: str, band: BusyBand, device: str) -> None:
        super().__init__("station")
        rate, channels = band.rate, len(band.frequencies)
        bins = max(2 ** round(math.log2(rate / 6e3)), 64)
        samples = {"input": "ci16", "device": device}
        self.source = gpudsp.packet_source(
            address, format="ci16", rate=rate, buffer_bytes=int(4 * rate * SLACK_SECONDS)
        )

        self.psd = gpudsp.welch_psd(bins, averages=32, samp_rate=rate, **samples)
        self.detector = gpudsp.signal_detector(
            bins, first_freq=-rate / 2, spacing=rate / bins, device=device
        )
        self.connect(self.source, self.psd, self.detector)

        self.spectrometer = gpudsp.spectrometer(
            bins, averages=32, samp_rate=rate, **samples
        )
        self.flagger = gpudsp.rfi_flagger(bins, replace="background", device=device)
        self.spectra = Latest(16, bins)
        self.connect(self.source, self.spectrometer, self.flagger, self.spectra)

        self.tuner = gpudsp.tuner(
            rate, band.frequencies, CHANNEL_RATE, bandwidth=BANDWIDTH, **samples
        )
        self.demodulator = gpudsp.demodulator(
            channels,
            CHANNEL_RATE,
            audio_rate=AUDIO_RATE,
            squelch_db=band.channel_noise_db + 12,
            device=device,
        )
        self.audio = Latest(AUDIO_RATE, channels)
        self.connect(self.source, self.tuner, self.demodulator, self.audio)

        self.tally, self.signals = Tally(), 0
        self.msg_connect(self.demodulator, "squelch", self.tally, "squelch")
        self.msg_connect(self.flagger, "stats", self.tally, "stats")
        self.engines = [self.psd, self.detector, self.spectrometer, self.flagger]
        self.engines += [self.tuner, self.demodulator]

    def poll(self) -> list[Any]:
        """The signals that have ended since. A block's fault raises RuntimeError."""
        for block in (self.source, *self.engines):
            if block.error():
                raise RuntimeError(block.error())
        ended = [found for found in self.detector.take_signals() if not found.ongoing]
        self.signals += len(ended)
        return ended

    def report(self) -> str:
        """A line on how it is doing."""
        return (
            f"{self.psd.items_in() / self.source.samp_rate():6.1f} s: "
            f"{self.signals} signals found, {self.tally.calls} calls heard, "
            f"{self.tally.flagged:.0%} flagged, {self.source.lost_samples()} samples lost"
        )


@contextmanager
def playing(band: BusyBand, station: Station) -> Iterator[subprocess.Popen[bytes]]:
    """Run the station, and give the process that sends to it."""
    with tempfile.NamedTemporaryFile(suffix=".ci16") as file:
        band.write(file.name)
        os.fsync(file.fileno())  # now, and not in the middle of the run
        station.start()
        try:
            with sending(file.name, band.rate, station.source.port()) as sender:
                yield sender
        finally:
            station.stop()
            station.wait()


def make_band(device: str, rate: float | None, channels: int | None) -> BusyBand:
    """With what is not stated chosen to suit the device."""
    has_gpu = gpudsp.fft(2, device=device).device().startswith("cuda")
    rate = rate or (375e6 if has_gpu else 4.8e6)
    return BusyBand(rate, channels or min(int(rate / 48e3), 1000))


def run(args: argparse.Namespace) -> None:
    band = make_band(args.device, args.rate, args.channels)
    station = Station("udp://127.0.0.1:0", band, args.device)
    window = None
    if args.window:
        analyzer = gpudsp.spectrum_sink(band.rate, input="ci16", device=args.device)
        station.connect(station.source, analyzer)
        from PyQt5 import QtCore, QtWidgets

        application = QtWidgets.QApplication(["station"])
        window = analyzer.qwidget()
        window.resize(1280, 720)
        window.show()

    def pass_a_second() -> None:
        if window:
            loop = QtCore.QEventLoop(application)
            QtCore.QTimer.singleShot(1000, loop.quit)
            loop.exec()
        else:
            time.sleep(1)

    stops = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stops.append(True))
    print(f"{len(band.tones)} channels of {band.rate / 1e6:g} MS/s on", end=" ")
    print(station.psd.device(), flush=True)
    with playing(band, station) as sender:
        while station.psd.items_in() < args.seconds * band.rate:
            pass_a_second()
            if stops or (window and not window.isVisible()):
                break
            if sender.poll() is not None:
                raise RuntimeError("the sender has ended")
            station.poll()
            print(station.report(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, help="in samples a second, such as 20e6")
    parser.add_argument("--channels", type=int)
    parser.add_argument("--seconds", type=float, default=math.inf)
    parser.add_argument("--device", default="auto")
    parser.add_argument(
        "--no-window", dest="window", action="store_false", help="leave the analyzer out"
    )
    try:
        run(parser.parse_args())
    except (ValueError, RuntimeError, OSError, ImportError) as error:
        sys.exit(f"monitoring_station: {error}")


if __name__ == "__main__":
    main()
