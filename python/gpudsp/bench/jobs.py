# SPDX-License-Identifier: GPL-3.0-or-later
"""What each command and each peer is asked to do, and how its results are checked."""

import json
import shlex
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .. import optional
from ..gpudsp_python import channelizer_taps
from ..sources.busy_band import BANDWIDTH
from . import checks, inputs, peers
from .extremes import Extreme
from .inputs import Filterbank, Samples
from .timing import PROGRAM, Job, Words

_NFFT = 1024
_CHANNELS, _KEPT = 64, list(range(1, 9))
_SQUELCH_DB = 8.0
_UNPACED = 1e11  # samples a second
_PACKET_SAMPLES, _HEADER_BYTES = 2048, 28

Check = Callable[[int, Path], None]


def _command(text: str, file: Samples, device: str, check: Check, *more: object) -> Job:
    """`more` are flags that are too long for its title."""

    def words(samples: int, out: Path) -> Words:
        given = [*file.words(samples), "--device", device, "--out", out]
        return [*PROGRAM, *shlex.split(text), *given, *more]

    title = f"gpudsp {text} --device {device}"
    return Job(title, words, lambda samples, out, _: check(samples, out))


def _peer(function: Callable[..., None], out: Path, **arguments: Any) -> Words:
    return [peers.__file__, function.__name__, json.dumps({"out": str(out), **arguments})]


def _raw_peer(
    title: str, function: Callable[..., None], file: Samples, check: Check, **more: Any
) -> Job | None:
    def words(samples: int, out: Path) -> Words:
        return _peer(function, out, raw=file.raw(samples), **more)

    job = Job(title, words, lambda samples, out, _: check(samples, out))
    return job if file.is_raw else None


class Jobs:
    """On one recording. A peer is None if it cannot read that."""

    def __init__(self, file: Samples, channels: int) -> None:
        self.file, self._taps = file, list(map(float, channelizer_taps(_CHANNELS)))
        count = max(min(channels, int(file.rate / 35e3)), 1)
        grid = ((np.arange(count) + 0.25) / count * 0.4 * file.rate).round()
        if np.iscomplexobj(file.head):
            grid = 2 * grid - round(0.4 * file.rate)
        self._offsets = (file.band.frequencies if file.band else grid).tolist()

    def _spectrum(self, samples: int, out: Path) -> None:
        checks.spectrum(self.file, samples, out, _NFFT)

    def _channels(self, samples: int, out: Path) -> None:
        checks.channels(self.file, samples, out, _CHANNELS, _KEPT, self._taps)

    def scan(self, device: str) -> Job:
        return _command("scan", self.file, device, self._spectrum)

    def stock_psd(self) -> Job | None:
        title = "GNU Radio: fft_vcc, complex_to_mag_squared, integrate_ff"
        return _raw_peer(title, peers.stock_psd, self.file, self._spectrum, nfft=_NFFT)

    def scipy_psd(self) -> Job | None:
        with optional.SCIPY.needed_for("the baseline"):
            import scipy  # noqa: F401
        title = "scipy.signal.welch on mapped pieces, on all cores"
        return _raw_peer(title, peers.scipy_psd, self.file, self._spectrum, nfft=_NFFT)

    def scan_flag(self, device: str) -> Job:
        def check(samples: int, out: Path) -> None:
            self._spectrum(samples, out)
            checks.annotated_bursts(self.file, samples, out)

        return _command("scan --flag", self.file, device, check)

    def split(self, device: str) -> Job:
        text = f"split --channels {_CHANNELS} --select {_KEPT[0]}-{_KEPT[-1]}"
        return _command(text, self.file, device, self._channels)

    def stock_split(self) -> Job | None:
        title = "GNU Radio: pfb_channelizer_ccf into file_sinks"
        plan = {"channels": _CHANNELS, "kept": _KEPT, "taps": self._taps}
        return _raw_peer(title, peers.stock_split, self.file, self._channels, **plan)

    def receive(self, device: str) -> Job:
        def check(samples: int, out: Path) -> None:
            checks.logged_calls(self.file, samples, out)

        places = [f"--at={self.file.centre + each:.0f}Hz" for each in self._offsets]
        job = _command("receive", self.file, device, check, *places)
        return job._replace(title=f"{job.title}, with {len(places)} channels")

    def stock_receive(self) -> Job | None:
        def check(samples: int, out: Path) -> None:
            checks.gated_calls(self.file, samples, out)

        if self.file.band:
            noise = self.file.band.channel_noise_db
        else:
            power = np.median(abs(self.file.head) ** 2) + 1e-20
            noise = 10 * np.log10(power * BANDWIDTH / self.file.rate)
        return _raw_peer(
            "GNU Radio: freq_xlating_fir_filter, squelch and FM for each channel",
            peers.stock_receive,
            self.file,
            check,
            offsets=self._offsets,
            bandwidth=BANDWIDTH,
            squelch_db=float(noise + _SQUELCH_DB),
        )

    def extract(self, device: str) -> Job:
        def check(samples: int, out: Path) -> None:
            checks.extracted_bursts(self.file, samples, out)

        # The band's calls are too long for that buffer, and its bursts fit.
        text = "extract --buffer 50ms" if self.file.band else "extract"
        return _command(text, self.file, device, check)

    def monitor(self, device: str) -> Job:
        def check(samples: int, out: Path) -> None:
            checks.logged_bursts(self.file, samples, out)

        return _command("monitor --interval 1", self.file, device, check)

    def send(self, link: socket.socket) -> Job:
        """Flat out, to a socket that is read afterwards, and so keeps the first few."""

        def words(samples: int, _: Path) -> Words:
            address = f"udp://127.0.0.1:{link.getsockname()[1]}"
            size = _HEADER_BYTES + 4 * _PACKET_SAMPLES
            flags = ["--send-bits", 16, "--packet-bytes", size]
            flags += ["--rate", _UNPACED, "--seconds", samples / _UNPACED]
            return [*PROGRAM, "send", *self.file.words(samples), address, *flags]

        def check(samples: int, _: Path, output: str) -> None:
            checks.packets(samples, _PACKET_SAMPLES, output)
            data = next((p for p in _received(link) if p[0] >> 4 == 1), b"")
            checks.payload(self.file, data[_HEADER_BYTES:], _PACKET_SAMPLES)

        return Job("gpudsp send, flat out to a socket that drops them", words, check)

    def socket_loop(self, link: socket.socket) -> Job | None:
        def words(samples: int, out: Path) -> Words:
            raw, port = self.file.raw(samples), link.getsockname()[1]
            size = _PACKET_SAMPLES
            return _peer(peers.socket_loop, out, raw=raw, port=port, samples=size)

        def check(samples: int, _: Path, output: str) -> None:
            checks.packets(samples, _PACKET_SAMPLES, output)
            _received(link)

        job = Job("Python: socket.send of the bare samples", words, check)
        return job if self.file.is_raw else None


def _received(link: socket.socket) -> list[bytes]:
    packets = []
    try:
        while True:
            packets.append(link.recv(1 << 16, socket.MSG_DONTWAIT))
    except BlockingIOError:
        return packets


def scan_extreme(file: Samples, extreme: Extreme, device: str) -> Job:
    text = f"scan {extreme.flags}".strip()
    return _command(text, file, device, lambda *run: extreme.check(file, *run))


def flag(file: Filterbank, device: str) -> Job:
    def words(pixels: int, out: Path) -> Words:
        return [*PROGRAM, "flag", file.path(pixels), "--device", device, "--out", out]

    title = f"gpudsp flag --device {device}"
    return Job(title, words, lambda pixels, out, _: checks.flags(file, pixels, out))


def report_and_peer(logs: Callable[[int], Path]) -> tuple[Job, Job]:
    def check(values: int, out: Path, output: str) -> None:
        lines = checks.printed(output, "lines")
        checks.require("the count of lines", lines, values // inputs.LOG_BINS)
        checks.pictures(out, "waterfall.png", "occupancy.png")

    def ours(values: int, out: Path) -> Words:
        return [*PROGRAM, "report", logs(values), "--out", out]

    def theirs(values: int, out: Path) -> Words:
        folder = str(logs(values))
        return _peer(peers.numpy_report, out, logs=folder, bins=inputs.LOG_BINS)

    peer = Job("numpy.loadtxt and matplotlib", theirs, check)
    return Job("gpudsp report", ours, check), peer
