# SPDX-License-Identifier: GPL-3.0-or-later
"""udp://HOST:PORT and packet captures, and their flags."""

import argparse
import logging
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import flag_types
from ..errors import GpudspError, Option
from .formats import Options, SampleType, containers
from .kind import Kind, Mode
from .packet_block import packet_source
from .stream import Stream

log = logging.getLogger(__name__)

_WAIT_S, _SILENCE_S = 5.0, 2.0


class Packets(Stream):
    """A socket waits for its sender for as long as that takes. A capture has an end."""

    learns_tuning = True

    def __init__(
        self,
        name: str,
        options: Options,
        mode: Mode,
        bits: int | None = None,
        **flags: Any,
    ) -> None:
        options.refuse("a stream of packets", "channel", "iq", "capture")
        self.name, self.is_endless = name, name.startswith("udp://")
        if not self.is_endless:
            self.loop = mode.loop and not options.has_stretch
            flags |= {"loop": self.loop, "realtime": mode.realtime}
        try:
            block = packet_source(
                name,
                format=_format(options.format, bits),
                rate=options.rate,
                freq=options.freq,
                wait=None if options.rate else _WAIT_S,
                **flags,
            )
        except ValueError as error:
            raise _for_command(error) from None
        if block.samp_rate() is None:
            raise GpudspError(f"{name} does not say its rate; give ", Option("rate"))
        self.sample_type = SampleType.parse(block.sample_type())
        self.rate, self.centre = block.samp_rate(), block.center_freq()
        self._warned = 0
        self._heard = 0, time.monotonic()  # the samples by then
        super().__init__(block, options, mode)
        if name.endswith(":0") and self.is_endless:
            log.warning("listening on port %d", block.port())

    def poll(self) -> bool:
        super().poll()
        warnings = self._block.warnings()
        for line in warnings[self._warned :]:
            log.warning("%s: %s", self.name, line)
        self._warned = len(warnings)
        usable = self._block.received_packets() - self._block.dropped_packets()
        if usable != self._heard[0]:
            self._heard = usable, time.monotonic()
        if self._mode.follows_changes:
            self.rate, self.centre = self._block.samp_rate(), self._block.center_freq()
        return False

    def problem(self) -> str:
        is_silent = time.monotonic() > self._heard[1] + _SILENCE_S
        if not (is_silent and self.is_endless) or self._trim.is_ending():
            return ""
        if self._block.dropped_packets() and not self._heard[0]:
            return f"what comes to {self.name} is no such stream; check --packets"
        return f"no packets are coming to {self.name}"

    def fault(self) -> str:
        return str(self._block.error())

    def overflows(self) -> int:
        return int(self._block.socket_drops())

    def warn_of_losses(self) -> None:
        block = self._block
        if lost := block.lost_samples():
            place = "in this machine's socket" if block.socket_drops() else "upstream"
            log.warning(
                "%s lost %d samples %s; gaps of up to a second are zeros in the results",
                self.name,
                lost,
                place,
            )

    def reads(self, path: Path) -> bool:
        return not self.is_endless and path.exists() and path.samefile(self.name)


def _format(stated: SampleType | None, bits: int | None) -> str | None:
    if stated and bits:
        raise GpudspError("give either ", Option("format"), " or ", Option("bits"))
    if stated:
        return stated.sigmf_name if stated.states_order else stated.name
    return f"ci{bits}" if bits else None


def _for_command(error: ValueError) -> GpudspError:
    """The block's errors begin with an argument and its value."""
    match = re.match(r"(\w+)=('.*?'|.*?): (.*)", str(error), re.DOTALL)
    if not match:
        return GpudspError(str(error))
    name, value, rule = match.groups()
    if name == "address":
        return GpudspError(f"{value[1:-1]}: {rule}")
    return GpudspError(Option(name, None if value == "None" else value), f": {rule}")


def _matches(name: str) -> bool:
    with suppress(OSError, ValueError):  # a recording's own error says more
        return name.startswith("udp://") or containers.is_capture(Path(name))
    return False


def _counter(text: str) -> tuple[int, int, str]:
    match = re.fullmatch(
        r"(\d{1,5})[,:](\d)(?:[,:](little|big))?", text.replace(" ", "").lower()
    )
    if not match:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not OFFSET,BYTES,ORDER, such as 0,8,little"
        )
    return int(match[1]), int(match[2]), match[3] or "little"


def stream_id(text: str) -> int:
    """An argument type for an ID, which may be typed in hexadecimal."""
    with suppress(ValueError):
        return int(text, 0)
    return flag_types.whole_number(0, 2**32 - 1)(text)


_FLAGS: dict[str, dict[str, Any]] = {
    "packets": {"metavar": "FORMAT", "help": "vita49 (default; also DIFI), chdr or raw"},
    "stream_id": {
        "type": stream_id,
        "metavar": "ID",
        "help": "the stream to read (default: the first)",
    },
    "bits": {
        "type": flag_types.whole_number(4, 16),
        "metavar": "N",
        "help": "of I and of Q, in place of --format for packed samples",
    },
    "header_bytes": {
        "type": flag_types.whole_number(0, 65535),
        "metavar": "N",
        "help": "before a raw packet's samples",
    },
    "counter": {
        "type": _counter,
        "metavar": "OFFSET,BYTES,ORDER",
        "help": "where that header counts packets, as 0,8,little",
    },
    "bus_width": {
        "type": flag_types.whole_number(64, 512),
        "metavar": "BITS",
        "help": "of chdr (default: 64)",
    },
    "tick_rate": {
        "type": flag_types.rate,
        "metavar": "HZ",
        "help": "of chdr's timestamps (default: the rate)",
    },
    "interface": {"metavar": "NAME", "help": "on which to join a multicast group"},
}
KIND: Kind = Kind(
    "udp://HOST:PORT or a capture for packets", _matches, Packets, _FLAGS, "packet stream"
)
