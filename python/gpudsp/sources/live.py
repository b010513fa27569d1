# SPDX-License-Identifier: GPL-3.0-or-later
"""Sources for a live display, with the controls that each kind has."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import gpudsp_python
from ..errors import GpudspError
from .formats import Options, SampleType, describe
from .recording_block import RecordingBlock

Range = tuple[float, float]

_ADDRESS = re.compile(
    r"tcp://([A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:.]+\]):(\d{1,5})", re.ASCII
)


@dataclass(frozen=True)
class FrontEnd:
    """A radio's further controls, as they stand. What it lacks is empty or None."""

    antennas: tuple[str, ...] = ()
    antenna: str = ""
    bandwidth: float | None = None
    agc: bool | None = None
    stages: tuple[tuple[str, float, float, float], ...] = ()  # name, dB, least, most


class LiveSource:
    """A block that gives samples at their own pace. This one has no controls."""

    gain: float | None = None
    frequency_range: Range | None = None
    rate_range: Range | None = None
    gain_range: Range | None = None
    front_end: FrontEnd | None = None
    duration: float | None = None
    loop = False
    period: int | None = None  # samples after which one tuning may repeat
    silence = ""  # what it means if no samples come, where that is a fault
    counts_overflows = True  # whether no overflow means that no sample was lost
    is_lost = False  # so that controls must wait

    def __init__(
        self, name: str, block: Any, sample_type: str, rate: float, centre: float | None
    ) -> None:
        self.name = name
        self.block = block
        self.sample_type = sample_type
        self.rate = rate
        self.centre = centre or 0.0

    def start(self) -> None:
        """Begin to stream, just before the flowgraph does."""

    def tend(self) -> bool:
        """Look after the source. True if it has begun anew, perhaps at another tuning."""
        return False

    def close(self) -> None:
        """Let go of the hardware, once the flowgraph has stopped."""

    def has_control(self, name: str) -> bool:
        """Whether `control` takes this name."""
        return False

    def control(self, name: str, value: float) -> None:
        """Set a control, then `rate` and `centre` to what the source made of it."""
        raise GpudspError(f"{self.name} has no {name} to set")

    def position(self) -> float | None:
        """Seconds into a recording."""
        return None

    def overflows(self) -> int:
        """Times that samples were lost."""
        return 0

    def error(self) -> str:
        """What is wrong with the stream, if anything."""
        return ""


class Playback(LiveSource):
    """A recording at its own rate, or a pipe as it comes."""

    def __init__(self, source: str, options: Options, loop: bool) -> None:
        recording = describe(source, options)
        self._samples = recording.samples
        is_file = self._samples is not None
        self.loop = loop and is_file
        self.counts_overflows = is_file
        block = RecordingBlock(recording, self.loop, realtime=is_file)
        super().__init__(
            recording.name,
            block,
            block.sample_type(),
            recording.rate,
            block.center_freq(),
        )
        if self._samples is not None:
            # Where each capture ends, as their rates may differ.
            counts = np.array([0, *(c.samples for c in recording.captures)], float)
            rates = [1, *(c.rate or self.rate for c in recording.captures)]
            self._ends, self._end_seconds = counts.cumsum(), (counts / rates).cumsum()
            self.duration = float(self._end_seconds[-1])
            self.period = self._samples if len(recording.captures) == 1 else None

    def has_control(self, name: str) -> bool:
        return name in ("position", "loop") and self._samples is not None

    def control(self, name: str, value: float) -> None:
        if name == "loop":
            self.loop = bool(value)
            self.block.set_loop(self.loop)
        else:
            sample = np.interp(value, self._end_seconds, self._ends)
            self.block.seek(round(float(sample)))

    def position(self) -> float | None:
        if self._samples is None:
            return None
        return float(np.interp(self.block.position(), self._ends, self._end_seconds))

    def error(self) -> str:
        return str(self.block.error())


class SampleStream(LiveSource):
    """The samples that a ZeroMQ PUB socket sends, with or without a key and tags."""

    counts_overflows = False

    def __init__(self, address: str, options: Options) -> None:
        check_address(address)
        if options != Options(options.format, options.rate, options.freq):
            raise GpudspError("a stream takes no --channel, --iq or --capture")
        if options.rate is None:
            raise GpudspError(f"{address}: a stream of samples needs --rate")
        kind = options.format or SampleType.parse("cf32")
        if kind.native != kind:
            raise GpudspError(f"a stream cannot be {kind.name}; send {kind.native.name}")
        subscriber = built("subscriber", "ZeroMQ", "libzmq3-dev")
        try:
            block = subscriber(address, kind.size, options.freq is None)
        except RuntimeError as error:
            raise GpudspError(f"{address}: {error}") from None
        super().__init__(address, block, kind.name, options.rate, options.freq)
        self.silence = f"no samples are coming from {address}; is it a PUB socket?"

    def error(self) -> str:
        if self.block.drops_partial_samples():
            return (
                f"{self.name} sends messages that are not whole {self.sample_type} "
                "samples; give their type with --format"
            )
        if (key := self.block.chosen_key()) is not None:
            text = key.decode(errors="replace")
            return f"{self.name} sends streams with several keys; only {text!r} is shown"
        return ""


def built(block: str, library: str, package: str) -> Any:
    """The class of a block that is built only where its library was found."""
    if not hasattr(gpudsp_python, block):
        raise GpudspError(
            f"gr-gpudsp was built without {library}; install {package} and rebuild"
        )
    return getattr(gpudsp_python, block)


def check_address(address: str) -> None:
    """Refuse what is not tcp://HOST:PORT."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[2]) < 2**16:
        raise GpudspError(f"{address} is not an address such as tcp://127.0.0.1:5555")
