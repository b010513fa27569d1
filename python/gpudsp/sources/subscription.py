# SPDX-License-Identifier: GPL-3.0-or-later
"""tcp://HOST:PORT: the samples of a ZeroMQ PUB socket, with or without a key and tags."""

import re

from ..errors import GpudspError, Option
from .formats import Options, SampleType
from .kind import Kind, Mode
from .stream import Stream, built

_ADDRESS = re.compile(
    r"tcp://([A-Za-z0-9][\w.-]*|\[[0-9A-Fa-f:.]+\]):(\d{1,5})", re.ASCII
)


class Subscription(Stream):
    """Waits for its sender for as long as that takes."""

    def __init__(self, address: str, options: Options, mode: Mode) -> None:
        check_address(address)
        options.refuse("a stream", "channel", "iq", "capture")
        if options.rate is None:
            raise GpudspError(f"{address}: a stream of samples needs ", Option("rate"))
        stored = options.format or SampleType.parse("cf32")
        if stored.native != stored:
            raise GpudspError(
                f"a stream cannot be {stored.name}; send {stored.native.name}"
            )
        subscriber = built("subscriber", "ZeroMQ", "libzmq3-dev")
        try:
            block = subscriber(address, stored.size, options.freq is None)
        except RuntimeError as error:
            raise GpudspError(f"{address}: {error}") from None
        self.name, self.sample_type = address, stored
        self.rate, self.centre = options.rate, options.freq
        super().__init__(block, options, mode)

    def problem(self) -> str:
        if self._block.drops_partial_samples():
            return (
                f"{self.name} sends messages that are not whole {self.sample_type.name} "
                "samples; give their type with --format"
            )
        if (key := self._block.chosen_key()) is not None:
            text = key.decode(errors="replace")
            return f"{self.name} sends streams with several keys; only {text!r} is shown"
        if self._block.is_silent() and not self._trim.is_ending():
            return f"no samples are coming from {self.name}; is it a PUB socket?"
        return ""


def check_address(address: str) -> None:
    """Refuse what is not tcp://HOST:PORT."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[2]) < 2**16:
        raise GpudspError(f"{address} is not an address such as tcp://127.0.0.1:5555")


KIND: Kind = Kind(
    "tcp://HOST:PORT for ZeroMQ", lambda name: name.startswith("tcp://"), Subscription
)
