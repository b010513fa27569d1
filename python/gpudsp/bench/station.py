# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs examples/monitoring_station.py with the analyzer's processing, and checks it all.

The baseline is the rate at which the band is sent.
"""

import argparse
import importlib
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from .. import flag_types
from ..analyzer.processing import Analyzer
from ..sources import busy_band
from . import Case, Row
from .checks import require, require_within
from .endless import resident_mebibytes

_FRAME_SECONDS = 0.025  # as a window takes them
_DRAIN_SECONDS = 20
_LATE_SECONDS = 2  # of signals, that the detector may not have told yet
_SETTLING_SECONDS = 12  # after which every buffer has been used to its end
_MOST_GROWTH = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the sweep's arguments."""
    parser.add_argument("--seconds", type=flag_types.whole_number(3, 10**6), default=180)
    parser.add_argument("--rate", type=flag_types.rate, help="375M, or 4.8M on a CPU")
    parser.add_argument("--channels", type=int, help="one in 48 kHz, up to 1000")


def cases(args: argparse.Namespace) -> Iterator[Case]:
    """The one row."""
    yield "station", lambda: _measure(args)


def _mebibytes(device: str) -> tuple[int, int]:
    """This process's on the host, and all that is used on the cards."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    cards = subprocess.check_output(query).split() if device.startswith("cuda") else []
    return round(resident_mebibytes(os.getpid())), sum(map(int, cards))


class _Run:
    def __init__(self, args: argparse.Namespace) -> None:
        # The build puts the example into the package under this name.
        self.example = importlib.import_module(".._station_example", __package__)
        self.band = self.example.make_band(args.device, args.rate, args.channels)
        self.station = self.example.Station("udp://127.0.0.1:0", self.band, args.device)
        self.analyzer = Analyzer(self.band.rate, input="ci16", device=args.device)
        self.station.connect(self.station.source, self.analyzer)
        self.segments = self._calls_found = 0
        station = self.station
        self._readers = (
            station.psd,
            station.spectrometer,
            station.tuner,
            self.analyzer.sink,
        )
        self._most_behind = np.zeros(len(self._readers))  # in samples
        self._losses: dict[int, float] = {}  # each total, and when it was first seen

    def follow(self, samples: float, sender: subprocess.Popen[bytes]) -> Any:
        """Take results until so many have come. Gives the time, CPU time and samples."""
        while (given := self.station.source.nitems_written(0)) < samples:
            if sender.poll() is not None:
                raise RuntimeError("the sender has ended")
            self._take()
        return np.array([time.monotonic(), time.process_time(), given])

    def drain(self) -> int:
        """Wait until every reader has had all the samples, and give their number."""
        counts: list[int] = []
        for _ in range(int(_DRAIN_SECONDS / _FRAME_SECONDS)):
            counts += self._take()
            if len(counts) >= 50 and len(set(counts[-50:])) == 1:
                return counts[-1]
        raise RuntimeError(f"the source and its readers have counted {counts[-5:]}")

    def lags(self) -> str:
        """How near each reader has come to holding the source up."""
        seconds = self._most_behind / self.band.rate
        lags = (
            f"{r.name()} {s:.2f}" for r, s in zip(self._readers, seconds, strict=True)
        )
        return f"most seconds behind, of {self.example.SLACK_SECONDS}: {', '.join(lags)}"

    def _take(self) -> list[int]:
        """Gives the counts of the source and of its readers."""
        time.sleep(_FRAME_SECONDS)
        top = self.band.frequencies[-1] + busy_band.BANDWIDTH
        self._calls_found += sum(each.low < top for each in self.station.poll())
        if problem := self.analyzer.status().problem:
            raise RuntimeError(problem)
        if frame := self.analyzer.take():
            self.segments += frame.segments
        source = self.station.source
        given, read = source.nitems_written(0), [r.items_in() for r in self._readers]
        self._most_behind = np.maximum(self._most_behind, given - np.array(read, float))
        if lost := source.lost_samples():
            self._losses.setdefault(lost, round(given / self.band.rate, 1))
        return [given, *read]

    def check(self, samples: int, device: str) -> None:
        """Hold each branch's results to what the band has."""
        station, band, settings = self.station, self.band, self.analyzer.settings()
        seconds, channels = samples / band.rate, len(band.tones)
        if self._losses:
            raise RuntimeError(
                f"{max(self._losses)} samples were lost, at "
                f"{sorted(set(self._losses.values()))[:20]} s; the socket dropped "
                f"{station.source.socket_drops()} packets; {self.lags()}"
            )
        uploaded = sum(b.bytes_uploaded() for b in (*station.engines, self.analyzer.sink))
        once = 0 if device == "cpu" else 4 * samples
        require_within("the upload in bytes", uploaded, once - 4 * band.rate / 100, once)

        shown = self.segments * settings.nfft * (1 - settings.overlap) / band.rate
        require_within("the time in the analyzer's frames", shown, seconds - 0.1, seconds)
        bursts = station.signals - self._calls_found
        for what, each in (
            ("a channel's count of signals", self._calls_found / channels),
            ("the seconds of bursts", bursts / busy_band.BURSTS),
        ):
            require_within(what, each, seconds - _LATE_SECONDS, seconds + 1)
        calls = station.tally.calls / channels
        require_within("a channel's count of calls", calls, seconds - 0.5, seconds + 1)
        level = 10 * np.log10(np.median(station.spectra.vectors))
        noise = band.channel_noise_db - 10 * np.log10(busy_band.BANDWIDTH)
        require("the cleaned spectra's level", level, noise, 1)
        require_within("the share that is flagged", station.tally.flagged, 0.01, 0.5)
        hertz = np.abs(np.fft.rfft(station.audio.vectors, axis=0)).argmax(0)  # of 1 s
        require("the count of wrong tones", np.sum(abs(hertz - band.tones) > 2), 0)


def _measure(args: argparse.Namespace) -> Row:
    run = _Run(args)
    station, rate = run.station, run.band.rate
    with closing(run.analyzer), run.example.playing(run.band, station) as sender:
        first, memory = run.follow(1, sender), []
        for share in (0.1, 0.5, 1):
            last = run.follow(share * args.seconds * rate, sender)
            memory.append(_mebibytes(args.device))
        sender.kill()
        samples = run.drain()
        run.check(samples, args.device)
    elapsed, cpu, counted = last - first
    host, card = zip(*memory, strict=True)
    if args.seconds / 10 >= _SETTLING_SECONDS:
        for place, sizes in (("host", host), ("card", card)):
            most = (1 + _MOST_GROWTH) * sizes[0]
            require_within(f"the MiB on the {place}", max(sizes), 0, most)
    note = (
        f"{len(run.band.tones)} channels for {samples / rate:.0f} s, on "
        f"{cpu / elapsed:.1f} cores: no sample lost, {station.signals} signals, "
        f"{station.tally.calls} calls\n{run.lags()}\n"
        f"MiB after a tenth, half and all of it: {host} on the host, {card} on the card"
    )
    more = {"samples": samples, "host_mib": host, "card_mib": card}
    return Row(counted / elapsed, "real time", rate, note, more)
