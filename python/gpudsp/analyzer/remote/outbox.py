# SPDX-License-Identifier: GPL-3.0-or-later
"""A viewer's changes and orders, until the server has answered each."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..feed import Settings
from ..news import News
from ..orders import Keep, Listen, Look, Order, Trigger
from . import first_revision, wire
from .refusals import NO_CONTROL, refusal_of

_MOST_ORDERS = 64
_LEVELS = ("min_db", "max_db")  # one is not valid without the other
_FOLLOW_THE_VIEW = {*_LEVELS, "span"}
_TOO_OLD = "The server's release is too old for that; update gpudsp there"


@dataclass
class _Batch:
    """What one request carries."""

    number: int
    settings: dict[str, Any]
    control: tuple[str, float] | None
    order: Order | None
    serial: int = 0  # of the request that is under way with it; 0 if none is


class Outbox:
    """One batch is under way at a time. It is sent again only when it is known lost."""

    def __init__(self, settings: Mapping[str, Any], news: News) -> None:
        self._news = news
        self._own = dict(settings)  # all that the user has set, for a server's next run
        self._settings = dict(settings)
        self._controls: dict[str, float] = {}
        self._orders: deque[Order] = deque()
        self._batch: _Batch | None = None
        self._number = 0

    def settings(self, known: Settings) -> Settings:
        """The server's, with the changes that it has yet to answer."""
        under_way = self._batch.settings if self._batch else {}
        return replace(known, **under_way | self._settings)

    def trigger(self) -> Trigger | None:
        """The latest that the server has yet to answer."""
        orders = [*reversed(self._orders), self._batch and self._batch.order]
        return next((each for each in orders if isinstance(each, Trigger)), None)

    def configure(self, before: Settings, after: Settings) -> None:
        """Add the fields that differ."""
        changes = {k: v for k, v in vars(after).items() if v != getattr(before, k)}
        if changes.keys() & _LEVELS:
            changes |= {name: getattr(after, name) for name in _LEVELS}
        self._own |= changes
        self._settings |= changes

    def control(self, name: str, value: float) -> None:
        """It replaces a value that waits."""
        self._controls[name] = value

    def order(self, order: Order) -> None:
        """A `Look`, or a trigger whose mask is being dragged, replaces the last such."""
        if self._orders and _supersedes(order, self._orders[-1]):
            self._orders.pop()
        if len(self._orders) < _MOST_ORDERS:
            self._orders.append(order)
        else:
            self._news.tell(
                f"{_MOST_ORDERS} orders wait for the server; no more are taken"
            )

    def fill(self, request: wire.Request, server: wire.Reply) -> wire.Request:
        """Put in a request what is due."""
        batch = self._batch = self._batch or self._next_batch(server)
        if not batch or batch.serial:
            return request
        batch.serial = request.serial
        settings = replace(server.settings, **batch.settings)
        return replace(
            request,
            number=batch.number,
            settings=settings if batch.settings else None,
            changed=tuple(batch.settings),
            control=batch.control,
            order=batch.order,
        )

    def settle(self, reply: wire.Reply) -> None:
        """Learn from a reply what became of the batch."""
        if not (batch := self._batch):
            return
        has_receipts = reply.revision >= wire.REVISION
        if reply.done == batch.number if has_receipts else reply.serial == batch.serial:
            self.drop(reply.refusal)
        elif reply.serial >= batch.serial:
            batch.serial = 0

    def drop(self, refusal: str) -> None:
        """Be done with the batch."""
        self._batch = None
        if refusal:
            self._news.tell(refusal)

    def restart(self) -> None:
        """A server's new run gets the settings, but no order: its samples are others."""
        if self._orders or (self._batch and self._batch.order):
            self._news.tell("The server has started anew; unanswered orders are dropped")
        self._orders.clear()
        self._controls.clear()
        self._settings, self._batch = dict(self._own), None

    def _next_batch(self, server: wire.Reply) -> _Batch | None:
        self._refuse_changes(server)
        settings, self._settings = self._settings, {}
        control = None
        if name := next(iter(self._controls), None):
            control = name, self._controls.pop(name)
        # An order may count on the controls before it.
        order = None if self._controls else self._next_order(server, settings)
        if not (settings or control or order):
            return None
        self._number += 1
        return _Batch(self._number, settings, control, order)

    def _refuse_changes(self, server: wire.Reply) -> None:
        refused, reason = set(), _TOO_OLD
        if not server.takes_changes:
            refused, reason = {*self._settings, *self._controls}, NO_CONTROL
        elif server.revision < wire.REVISION:
            refused = self._settings.keys() - first_revision.SETTINGS
        if refused - _FOLLOW_THE_VIEW:
            self._news.tell(reason)
        for name in refused:
            for changes in (self._settings, self._own, self._controls):
                changes.pop(name, None)

    def _next_order(self, server: wire.Reply, changes: dict[str, Any]) -> Order | None:
        while self._orders:
            order = self._orders.popleft()
            settings = replace(server.settings, **changes)
            refusal = refusal_of(order, server.takes_changes, settings)
            if not refusal and server.revision >= wire.REVISION:
                return order
            if not _only_ends(order):
                self._news.tell(refusal or _TOO_OLD)
        return None


def _supersedes(later: Order, earlier: Order) -> bool:
    if isinstance(later, Trigger) and isinstance(earlier, Trigger):
        return replace(later, mask=earlier.mask) == earlier
    return isinstance(later, Look) and isinstance(earlier, Look)


def _only_ends(order: Order) -> bool:
    """What was never begun needs no word when it is ended."""
    return order == Keep(False) or (isinstance(order, Listen) and order.frequency is None)
