# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a feed's frames to viewers elsewhere, and their orders to the feed."""

import time
import uuid
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from ...errors import GpudspError
from ..feed import Feed, Frame, Status
from ..limits import check
from ..orders import Keep, Look, Order, Trigger
from . import first_revision, wire
from .history import History, bounded_mailbox
from .refusals import NO_CONTROL, refusal_of
from .sharing import Keepers, Looks
from .sockets import close_socket, open_socket

_MOST_VIEWERS = 16
_POLL_MS = 20
_FORGET_S = 30.0  # a viewer that asks for nothing in this time
_YIELD_S = 5.0  # the same, if another wants its place
_MOST_RECEIPTS = 4096
_FULL = f"the server already has {_MOST_VIEWERS} viewers; waiting for a place"


class _Receipt(NamedTuple):
    """For a viewer's latest changes."""

    number: int = 0
    refusal: str = ""


class _Viewer:
    def __init__(self, past: list[Frame], revision: int) -> None:
        self.mailbox = bounded_mailbox()
        if past:
            self.mailbox.put(past[-1])
        self.backlog = deque(past[:-1])  # goes before the mailbox
        self.is_old = revision < wire.REVISION
        self.asked_at = 0.0

    def take(self) -> Frame | None:
        frame = self.backlog.popleft() if self.backlog else self.mailbox.take()
        if frame and self.is_old and not len(frame.rows):
            self.mailbox.put(frame)
            return None
        return frame


class Server:
    """Merges frames for each viewer until it asks, so a slow one loses no peak."""

    def __init__(self, address: str, takes_changes: bool) -> None:
        most_bytes = wire.MOST_MASK_BYTES if takes_changes else wire.MOST_REQUEST_BYTES
        self._zmq, self._socket = open_socket("ROUTER", address, most_bytes)
        self._socket.router_mandatory = True  # say so, rather than drop a frame
        self._socket.router_handover = True  # a viewer keeps its name when it reconnects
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
        self._receipts: dict[bytes, _Receipt] = {}  # these outlast their viewers
        self._history, self._looks, self._keepers = History(), Looks(), Keepers()
        self._trigger, self._trigger_serial = Trigger(), 1

    def step(self, feed: Feed) -> Status:
        """Collect what is new, and answer a request if one comes in a moment."""
        has_request = self._socket.poll(_POLL_MS)
        for name in self._silent(_FORGET_S):
            self._forget(feed, name)
        if frame := feed.take():
            self._share(frame)
        status = feed.status()
        viewers = (name for name, each in self._viewers.items() if not each.is_old)
        self._keepers.step(feed, status, viewers)
        self._looks.step(feed)
        if has_request:
            name, *parts = self._socket.recv_multipart()
            self._answer(feed, name, parts)
        return status

    def close(self) -> None:
        """Stop listening."""
        close_socket(self._socket)

    def _share(self, frame: Frame) -> None:
        for viewer in self._viewers.values():
            if frame.epoch != self._history.epoch:
                viewer.backlog.clear()
            viewer.mailbox.put(frame)
        self._history.add(frame)

    def _silent(self, seconds: float) -> list[bytes]:
        since = time.monotonic() - seconds
        return [name for name, each in self._viewers.items() if each.asked_at < since]

    def _forget(self, feed: Feed, name: bytes) -> None:
        self._viewers.pop(name, None)
        self._looks.forget(name)
        self._keepers.remove(name, feed)

    def _admit(self, feed: Feed, name: bytes, revision: int) -> _Viewer | None:
        if name not in self._viewers:
            if len(self._viewers) == _MOST_VIEWERS:
                if not (silent := self._silent(_YIELD_S)):
                    return None
                self._forget(feed, min(silent, key=lambda n: self._viewers[n].asked_at))
            self._viewers[name] = _Viewer(self._history.frames(), revision)
        self._viewers[name].asked_at = time.monotonic()
        return self._viewers[name]

    def _answer(self, feed: Feed, name: bytes, parts: list[bytes]) -> None:
        try:
            request = wire.decode(wire.Request, parts)
        except wire.VersionError:
            request = wire.Request(0)  # the reply tells it of our version
        except ValueError:
            return
        if request.leaves:
            self._forget(feed, name)
        elif viewer := self._admit(feed, name, request.revision):
            self._take_changes(feed, name, request)
            self._deliver(name, viewer, request, self._reply(feed, name, request))
        else:
            reply = self._reply(feed, name, request)
            self._send(name, replace(reply, status=replace(reply.status, problem=_FULL)))

    def _reply(self, feed: Feed, name: bytes, request: wire.Request) -> wire.Reply:
        receipt = self._receipts.get(name, _Receipt())
        return wire.Reply(
            request.serial,
            self._run,
            self._takes_changes,
            feed.settings(),
            feed.status(),
            revision=wire.REVISION,
            done=receipt.number,
            refusal=receipt.refusal,
        )

    def _deliver(
        self, name: bytes, viewer: _Viewer, request: wire.Request, reply: wire.Reply
    ) -> None:
        frame = viewer.take()
        if viewer.is_old:
            reply = replace(reply, frame=frame and first_revision.plain_frame(frame))
        else:
            known = request.trigger_serial if request.run == self._run else 0
            reply = replace(
                reply,
                frame=frame,
                trigger=None if known == self._trigger_serial else self._trigger,
                trigger_serial=self._trigger_serial,
                detail=self._looks.details.get(name),
            )
        if self._send(name, reply):
            self._looks.details.pop(name, None)
        elif frame:
            viewer.backlog.appendleft(frame)

    def _send(self, name: bytes, reply: wire.Reply) -> bool:
        try:
            self._socket.send_multipart([name, *wire.encode(reply)], self._zmq.DONTWAIT)
        except self._zmq.ZMQError:
            return False
        return True

    def _take_changes(self, feed: Feed, name: bytes, request: wire.Request) -> None:
        done = self._receipts.get(name, _Receipt()).number
        if not request.number:
            self._change(feed, name, request)
        elif request.run == self._run and request.number > done:
            self._receipts.pop(name, None)
            self._receipts[name] = _Receipt(
                request.number, self._change(feed, name, request)
            )
            if len(self._receipts) > _MOST_RECEIPTS:
                del self._receipts[next(iter(self._receipts))]
        if (trigger := feed.trigger()) != self._trigger:
            self._trigger, self._trigger_serial = trigger, self._trigger_serial + 1

    def _change(self, feed: Feed, name: bytes, request: wire.Request) -> str:
        """Says why something was refused, if so."""
        refusal = ""
        if self._takes_changes:
            refusal = _configure(feed, request)
            if request.control:
                feed.control(*request.control)
        elif request.settings or request.control:
            refusal = NO_CONTROL
        return (request.order and self._order(feed, name, request.order)) or refusal

    def _order(self, feed: Feed, name: bytes, order: Order) -> str:
        if refusal := refusal_of(order, self._takes_changes, feed.settings()):
            return refusal
        match order:
            case Look():
                self._looks.add(name, order)
            case Keep(on=True):
                self._keepers.add(name, feed)
            case Keep():
                self._keepers.remove(name, feed)
            case _:
                feed.order(order)
        return ""


def _configure(feed: Feed, request: wire.Request) -> str:
    if request.settings:
        changes = {
            k: v for k, v in vars(request.settings).items() if k in request.changed
        }
        settings = replace(feed.settings(), **changes)
        try:
            check(settings)
        except ValueError as error:
            return str(error)
        feed.configure(settings)
    return ""
