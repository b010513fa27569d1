# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives the feed the panels' orders, and remembers the choices in them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from PyQt5.QtCore import QObject, pyqtSignal

from ...errors import OptionError
from ..feed import Capturing, Feed, Frame, Status
from ..limits import check_order
from ..orders import Order, Storage, Trigger
from .preferences import View

USUAL_FOLDER = "~/gpudsp-captures"

_Choices = TypeVar("_Choices", Trigger, Storage)


def folder_of(text: str) -> str:
    """The whole path of a folder as it was typed. Raises ValueError."""
    try:
        return str(Path(text).expanduser().absolute())
    except (RuntimeError, OSError) as error:
        raise ValueError(f"{text}: {error}") from None


def is_sweep(frame: Frame | None) -> bool:
    return frame is not None and frame.tunings > 1


def why_no_capture(status: Status, frame: Frame | None) -> str:
    """Empty if the trigger and the files can be used."""
    if is_sweep(frame):
        return "A sweep has no stream of samples to capture"
    return "" if status.capturing else "No server that can capture has answered"


def why_no_sound(feed: Feed, frame: Frame | None) -> str:
    """Empty if a signal can be listened to."""
    if is_sweep(frame):
        return "A sweep cannot be listened to"
    return "A server sends no sound" if feed.is_remote else ""


class Ordering(QObject):
    """A server's trigger and storage are its own, and are not remembered."""

    refused = pyqtSignal(str)

    def __init__(self, feed: Feed, view: View, flagged: Collection[str]) -> None:
        """`flagged` names the fields of `Trigger` and `Storage` that flags have set."""
        super().__init__()
        self.feed, self._view, self._flagged = feed, view, flagged
        self._is_restored = False
        # A status runs behind the orders, for seconds while the buffer is resized.
        self._storage = Storage()
        self._firings_when_armed: int | None = None

    def send(self, order: Order) -> bool:
        try:
            check_order(order)
        except OptionError as error:
            self.refused.emit(str(error))
            return False
        self.feed.order(order)
        return True

    def set_trigger(self, **changes: Any) -> bool:
        """It stays armed or not, as it is now."""
        last, state = self.feed.trigger(), self.feed.status().capturing or Capturing()
        has_yet_to_fire = state.armed or state.firings == self._firings_when_armed
        trigger = replace(last, armed=last.armed and has_yet_to_fire)
        if not self.send(trigger := replace(trigger, **changes)):
            return False
        self._firings_when_armed = state.firings if trigger.armed else None
        return True

    def choose_trigger(self, name: str, value: Any) -> None:
        if self.set_trigger(**{name: value}) and not self.feed.is_remote:
            self._view.trigger = replace(self._view.trigger, **{name: value})

    def choose_storage(self, name: str, value: Any) -> None:
        if self.send(storage := replace(self._storage, **{name: value})):
            self._storage = storage
            self._view.storage = replace(self._view.storage, **{name: value})

    def restore(self, status: Status) -> None:
        """Once, order what was remembered, where no flag has said otherwise."""
        if self._is_restored or not status.capturing or self.feed.is_remote:
            return
        self._is_restored, given = True, status.capturing.storage
        storage = self._with_flags(self._view.storage, given)
        with suppress(ValueError):  # a user with no home
            storage = replace(storage, folder=storage.folder or folder_of(USUAL_FOLDER))
        self._storage = storage
        if storage != given:
            self.send(storage)
        ordered = self.feed.trigger()
        trigger = self._with_flags(self._view.trigger, ordered)
        if not ordered.mask and trigger != ordered:
            self.send(trigger)

    def _with_flags(self, remembered: _Choices, given: _Choices) -> _Choices:
        changes = {
            field.name: getattr(given, field.name)
            for field in fields(given)
            if field.name in self._flagged or getattr(given, field.name) != field.default
        }
        return replace(remembered, **changes)
