# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a feed's frames to viewers elsewhere."""

import time
import uuid
from dataclasses import dataclass, field

from ...errors import GpudspError
from ..feed import Feed
from ..mailbox import Mailbox
from . import wire
from .sockets import close_socket, open_socket

_POLL_MS = 5
_MOST_VIEWERS = 16
_FORGET_S = 30.0  # a viewer that asks for nothing in this time


@dataclass
class _Viewer:
    mailbox: Mailbox = field(default_factory=lambda: Mailbox(256, 2**22))
    asked_at: float = 0.0


class Server:
    """Merges frames for each viewer until it asks, so a slow one loses no peak."""

    def __init__(self, address: str, takes_changes: bool) -> None:
        self._zmq, self._socket = open_socket("ROUTER", address, wire.MOST_REQUEST_BYTES)
        self._socket.router_mandatory = True  # say so, rather than drop a frame
        try:
            self._socket.bind(address)
        except self._zmq.ZMQError as error:
            self.close()
            reason = self._zmq.strerror(error.errno)
            raise GpudspError(f"cannot listen on {address}: {reason}") from None
        self.address: str = self._socket.last_endpoint.decode()
        self._takes_changes = takes_changes
        self._run = uuid.uuid4().hex
        self._viewers: dict[bytes, _Viewer] = {}

    def step(self, feed: Feed) -> None:
        """Collect what is new, and answer a request if one comes in a moment."""
        has_request = self._socket.poll(_POLL_MS)
        oldest = time.monotonic() - _FORGET_S
        self._viewers = {k: v for k, v in self._viewers.items() if v.asked_at > oldest}
        if frame := feed.take():
            for viewer in self._viewers.values():
                viewer.mailbox.put(frame)
        if has_request:
            name, *parts = self._socket.recv_multipart()
            self._answer(feed, name, parts)

    def close(self) -> None:
        """Stop listening."""
        close_socket(self._socket)

    def _answer(self, feed: Feed, name: bytes, parts: list[bytes]) -> None:
        try:
            request = wire.decode(wire.Request, parts)
        except wire.VersionError:
            request = wire.Request(0)  # the reply tells it of our version
        except ValueError:
            return
        if self._takes_changes and request.settings:
            feed.configure(request.settings)
        if self._takes_changes and request.control:
            feed.control(*request.control)
        viewer = self._viewers.pop(name, None) or _Viewer()
        viewer.asked_at = time.monotonic()
        self._viewers[name] = viewer
        if len(self._viewers) > _MOST_VIEWERS:
            del self._viewers[next(iter(self._viewers))]  # the longest silent
        frame = viewer.mailbox.take()
        reply = wire.Reply(
            request.serial,
            self._run,
            self._takes_changes,
            feed.settings(),
            feed.status(),
            frame,
        )
        try:
            self._socket.send_multipart([name, *wire.encode(reply)], self._zmq.DONTWAIT)
        except self._zmq.ZMQError:
            if frame:
                viewer.mailbox.put(frame)
