# SPDX-License-Identifier: GPL-3.0-or-later
"""The feed of a server's frames."""

import itertools
import math
import threading
import time
from dataclasses import replace

from ...errors import GpudspError
from ...sources.controls import Tuner
from ...sources.subscription import check_address
from ..feed import Frame, Settings, Status
from ..limits import check
from ..mailbox import Mailbox
from . import wire
from .sockets import close_socket, open_socket

_ASK_S = 1 / 60
_POLL_MS = 50
_PATIENCE_S = 1.0  # before asking again
_LOST_S = 2.0


class RemoteFeed:
    """Asks for a frame whenever the last has come, and waits for a server that is away.

    A server that takes changes is given these settings each time that it starts.
    """

    def __init__(self, address: str, settings: Settings) -> None:
        check_address(address)
        self._address = address
        self._zmq, self._socket = open_socket("DEALER", address, wire.MOST_PART_BYTES)
        self._socket.immediate = True  # no requests pile up for a missing server
        try:
            self._socket.connect(address)
        except self._zmq.ZMQError as error:
            close_socket(self._socket)
            raise GpudspError(f"{address}: {self._zmq.strerror(error.errno)}") from None
        self._mailbox = Mailbox()
        self._settings = settings
        self._delivered: Settings | None = None
        self._controls: dict[str, float] = {}
        self._reply: wire.Reply | None = None
        self._heard_at = time.monotonic()
        self._mismatch = self._refusal = ""
        self._epoch, self._epoch_of = 0, ("", 0, 0)
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, name="remote", daemon=True)
        self._worker.start()

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._mailbox.take()

    def status(self) -> Status:
        """The server's state, or why it is unknown."""
        reply = self._reply
        status = reply.status if reply else Status()
        if reply and not reply.takes_changes:
            status = replace(status, tuner=Tuner(status.tuner.gain), front_end=None)
        name = f"{status.source} on {self._address}" if reply else self._address
        if time.monotonic() < self._heard_at + _LOST_S:
            return replace(status, source=name, problem=status.problem or self._refusal)
        if reply:
            silence = f"the server at {self._address} is lost; waiting for it"
        else:
            silence = (
                f"no server answers at {self._address}; for a stream of samples, give "
                "--rate"
            )
        problem = self._mismatch or silence
        return replace(status, source=name, samples_per_second=0.0, problem=problem)

    def settings(self) -> Settings:
        """As last asked for, or the server's own if it takes no changes."""
        reply = self._reply
        return reply.settings if reply and not reply.takes_changes else self._settings

    def configure(self, settings: Settings) -> None:
        """Ask for new settings. Frames say when they have taken effect."""
        try:
            check(settings)
        except ValueError as error:
            self._refusal = str(error)
        else:
            self._settings, self._refusal = settings, ""

    def control(self, name: str, value: float) -> None:
        """Set a control of the server's source."""
        if math.isfinite(value):
            self._controls[name] = float(value)

    def close(self) -> None:
        """Stop, and release everything."""
        self._closing.set()
        self._worker.join()

    def _work(self) -> None:
        for serial in itertools.count(1):
            if self._socket.poll(_POLL_MS, self._zmq.POLLOUT):
                self._exchange(serial)
            if self._closing.is_set():
                break
        close_socket(self._socket)

    def _exchange(self, serial: int) -> None:
        asked_at, settings = time.monotonic(), self._settings
        request = wire.Request(
            serial,
            None if settings == self._delivered else settings,
            self._controls.popitem() if self._controls else None,
        )
        try:
            self._socket.send_multipart(wire.encode(request), self._zmq.DONTWAIT)
        except self._zmq.Again:
            return
        while time.monotonic() < asked_at + _PATIENCE_S and not self._closing.is_set():
            if self._socket.poll(_POLL_MS) and self._receive() == serial:
                self._delivered = request.settings or self._delivered
                break
        self._closing.wait(asked_at + _ASK_S - time.monotonic())

    def _receive(self) -> int | None:
        """Take in one message, and say which request it answers."""
        try:
            reply = wire.decode(wire.Reply, self._socket.recv_multipart())
        except wire.VersionError as error:
            self._mismatch = f"the server at {self._address} sends frames of {error}"
            return None
        except ValueError:
            return None
        if self._reply and self._reply.run != reply.run:
            self._delivered = None
        if frame := reply.frame:
            epoch_of = reply.run, frame.epoch, frame.mean.size
            self._epoch += epoch_of != self._epoch_of
            self._epoch_of = epoch_of
            self._mailbox.put(replace(frame, epoch=self._epoch))
        self._reply = replace(reply, frame=None)
        self._heard_at, self._mismatch = time.monotonic(), ""
        return reply.serial
