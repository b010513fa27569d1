# SPDX-License-Identifier: GPL-3.0-or-later
"""The feed of a server's frames."""

import itertools
import math
import threading
import time
import uuid
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import GpudspError
from ...sources.controls import Tuner
from ...sources.subscription import check_address
from ..feed import Detail, Frame, Settings, Status
from ..limits import check, check_order
from ..mailbox import Mailbox
from ..news import News, Thread
from ..orders import Capture, Mask, Order, Trigger
from . import wire
from .outbox import Outbox
from .sockets import close_socket, open_socket

_ASK_S = 1 / 60
_POLL_MS = 50
_PATIENCE_S = 1.0  # before asking again
_LOST_S = 2.0
_FAREWELL_MS = 200


class RemoteFeed:
    """Asks for a frame whenever the last has come, and waits for a server that is away.

    The settings are the server's, but for `changes`, by the fields' names, and those
    that `configure` changes. Each later run of the server is given both again.
    """

    is_remote = True

    def __init__(self, address: str, changes: Mapping[str, Any] | None = None) -> None:
        check_address(address)
        check(Settings(**changes or {}))
        self._address = address
        self._zmq, self._socket = open_socket("DEALER", address, wire.MOST_PART_BYTES)
        self._socket.immediate = True  # no requests pile up for a missing server
        self._socket.routing_id = uuid.uuid4().hex.encode()
        try:
            self._socket.connect(address)
        except self._zmq.ZMQError as error:
            close_socket(self._socket)
            raise GpudspError(f"{address}: {self._zmq.strerror(error.errno)}") from None
        self._mailbox, self._news = Mailbox(), News()
        self._details: deque[Detail] = deque(maxlen=1)
        self._lock = threading.RLock()  # for the next three, which change together
        self._outbox = Outbox(changes or {}, self._news)
        self._reply: wire.Reply | None = None
        self._trigger, self._trigger_serial = Trigger(), 0
        self._heard_at = time.monotonic()
        self._mismatch = self._refusal = ""
        self._epoch, self._epoch_of = 0, ("", 0, 0)
        self._next_row = 0
        self._worker = Thread("remote", self._work, self._news)
        self._worker.start()

    def take(self) -> Frame | None:
        """Everything since the last call, merged; None if there is nothing new."""
        return self._mailbox.take()

    def status(self) -> Status:
        """The server's state, or why it is unknown."""
        with self._lock:
            reply, ordered = self._reply, self._outbox.trigger()
        status = replace(reply.status if reply else Status(), news=self._news.items)
        if ordered and status.capturing:  # or the next change would undo the arming
            capturing = replace(status.capturing, armed=ordered.armed)
            status = replace(status, capturing=capturing)
        if reply and not reply.takes_changes:
            status = replace(status, tuner=Tuner(status.tuner.gain), front_end=None)
        name = f"{status.source} on {self._address}" if reply else self._address
        if not self._is_lost():
            return replace(status, source=name, problem=status.problem or self._refusal)
        if reply:
            silence = f"the server at {self._address} is lost; waiting for it"
        else:
            silence = (
                f"no server answers at {self._address}; for a stream of samples, give "
                "--rate"
            )
        problem = self._news.fault or self._mismatch or silence
        return replace(status, source=name, samples_per_second=0.0, problem=problem)

    def settings(self) -> Settings:
        """The server's, with the changes that it has yet to answer."""
        with self._lock:
            return self._outbox.settings(
                self._reply.settings if self._reply else Settings()
            )

    def configure(self, settings: Settings) -> None:
        """Ask for those that differ from the present ones."""
        try:
            check(settings)
        except ValueError as error:
            self._refusal = str(error)
        else:
            self._refusal = ""
            with self._lock:
                self._outbox.configure(self.settings(), settings)

    def control(self, name: str, value: float) -> None:
        """Set a control of the server's source."""
        if math.isfinite(value):
            with self._lock:
                self._outbox.control(name, float(value))

    def order(self, order: Order) -> None:
        """Ask for something. `Status.news` tells of a refusal."""
        try:
            check_order(order)
        except ValueError as error:
            self._news.tell(str(error))
            return
        if isinstance(order, Capture) and self._is_lost():
            self._news.tell("Nothing was captured, as the server does not answer")
            return
        with self._lock:
            self._outbox.order(order)

    def trigger(self) -> Trigger:
        """The server's, unless it has yet to answer one."""
        with self._lock:
            return self._outbox.trigger() or self._trigger

    def take_detail(self) -> Detail | None:
        """The answer to the latest `Look` that was computed, once."""
        return self._details.pop() if self._details else None

    def close(self) -> None:
        """Stop, and release everything."""
        self._worker.close(None)

    def _is_lost(self) -> bool:
        return time.monotonic() > self._heard_at + _LOST_S

    def _work(self) -> None:
        for serial in itertools.count(1):
            if self._socket.poll(_POLL_MS, self._zmq.POLLOUT):
                self._exchange(serial)
            if self._worker.is_closing:
                break
        self._socket.linger = _FAREWELL_MS
        self._send(wire.encode(wire.Request(0, revision=wire.REVISION, leaves=True)))
        close_socket(self._socket)

    def _exchange(self, serial: int) -> None:
        asked_at = time.monotonic()
        self._send(self._request(serial))
        while time.monotonic() < asked_at + _PATIENCE_S and not self._worker.is_closing:
            if self._socket.poll(_POLL_MS) and self._receive() == serial:
                break
        self._worker.rest(asked_at + _ASK_S - time.monotonic())

    def _send(self, parts: list[Any]) -> None:
        with suppress(self._zmq.Again):  # as if it were lost on the way
            self._socket.send_multipart(parts, self._zmq.DONTWAIT)

    def _request(self, serial: int) -> list[Any]:
        bare = wire.Request(serial, revision=wire.REVISION, changed=())
        with self._lock:
            if not (server := self._reply):
                return wire.encode(bare)
            bare = replace(bare, run=server.run, trigger_serial=self._trigger_serial)
            parts = wire.encode(self._outbox.fill(bare, server))
            try:
                # The server would drop it unanswered, each time that it was sent.
                wire.decode(wire.Request, parts)
            except ValueError as error:
                self._outbox.drop(str(error))
                return wire.encode(bare)
            return parts

    def _receive(self) -> int | None:
        """Take in one message, and say which request it answers."""
        try:
            reply = wire.decode(wire.Reply, self._socket.recv_multipart())
        except ValueError as error:
            what = "of" if isinstance(error, wire.VersionError) else "that are unusable:"
            self._mismatch = f"the server at {self._address} sends frames {what} {error}"
            return None
        with self._lock:
            self._take_state(reply)
        if reply.frame:
            self._take_frame(reply.run, reply.frame)
        if reply.detail:
            self._details.append(reply.detail)
        self._heard_at, self._mismatch = time.monotonic(), ""
        return reply.serial

    def _take_state(self, reply: wire.Reply) -> None:
        last, sent = self._reply, self._outbox.trigger()
        if last and last.run != reply.run:
            self._outbox.restart()
            self._trigger, self._trigger_serial = Trigger(), 0
        elif last:
            told = max((serial for serial, _ in last.status.news), default=0)
            for text in (text for serial, text in reply.status.news if serial > told):
                self._news.tell(text)
        if trigger := reply.trigger:
            masks = (sent.mask if sent else None, self._trigger.mask, trigger.mask)
            mask = next(mask for mask in masks if _are_alike(mask, trigger.mask))
            self._trigger = replace(trigger, mask=mask)
            self._trigger_serial = reply.trigger_serial
        self._outbox.settle(reply)
        self._reply = replace(reply, frame=None, trigger=None, detail=None)

    def _take_frame(self, run: str, frame: Frame) -> None:
        if (epoch_of := (run, frame.epoch, frame.mean.size)) != self._epoch_of:
            self._epoch, self._epoch_of, self._next_row = self._epoch + 1, epoch_of, 0
        # After a long silence the server sends its history, which may reach further back.
        if (known := min(self._next_row - frame.first_row, len(frame.rows))) > 0:
            frame = replace(
                frame,
                first_row=frame.first_row + known,
                rows=frame.rows[known:],
                peaks=None if frame.peaks is None else frame.peaks[known:],
                band_peaks=None if frame.band_peaks is None else frame.band_peaks[known:],
            )
        if len(frame.rows):
            self._next_row = frame.first_row + len(frame.rows)
        self._mailbox.put(replace(frame, epoch=self._epoch))


def _are_alike(one: Mask | None, other: Mask | None) -> bool:
    if not (one and other):
        return one is other
    return all(map(np.array_equal, vars(one).values(), vars(other).values()))
