# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries out the orders for the buffer and the trigger, and follows each capture."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...errors import brief
from ..buffer import Buffer
from ..feed import Captured, Capturing
from ..news import News, Thread
from ..orders import Capture, Keep, Record, SaveBox, Storage, Trigger
from . import sizing
from .archive import Archive
from .copying import Copy, Take
from .kept import Kept
from .saver import MOST_FILES, Saver

_MOST_ORDERS = 64  # that wait for the buffer to be resized
_POLL_S, _IDLE_POLL_S = 0.005, 0.05
_CLOSE_S = 10.0

_Order = Trigger | Storage | Capture | Record | SaveBox | Keep


@dataclass
class _Pending:
    """A capture whose samples have not all come."""

    serial: int
    take: Take
    copy: Copy | None
    freezes: bool
    is_shown: bool


class Captures:
    """Any thread may call it, and only `wait_for_orders` and `close` wait.

    An order is carried out at once, unless the buffer must be resized for it or for one
    before it. A thread does that, and follows the trigger.
    """

    def __init__(self, buffer: Buffer, archive: Archive, news: News, device: str) -> None:
        self._buffer, self._archive, self._news = buffer, archive, news
        self._saver = Saver(buffer, archive, news, device)
        self._ordered = self._trigger = Trigger()
        self._orders: deque[tuple[_Order, int]] = deque()  # and the sample at its time
        self._rate = buffer.mark_at(buffer.end()).samp_rate
        self._asked = self._wanted()
        self._size = sizing.resize(buffer, self._asked, self._rate, news)
        self._saver.has_buffer = self._size.samples > 0
        self._is_resizing = False
        self._kept = Kept(buffer)
        self._kept.set_room(self._size.for_view(self._trigger, self._rate))
        self._armed: Trigger | None = None  # as the buffer has it
        self._armed_at = self._firings = 0
        self._pending: list[_Pending] = []
        self._serial = 0
        self._latest: Captured | None = None
        self._ended_at: int | None = None
        self._complaints: set[str] = set()
        self._lock = threading.Condition()
        self._is_closed = False
        self._thread = Thread("captures", self._work, news)
        self._thread.start()

    def order(self, order: _Order) -> None:
        """It must have passed `check_order`."""
        with self._lock:
            if self._is_closed:
                return
            orders = self._orders
            if isinstance(order, Trigger) and orders and type(orders[-1][0]) is Trigger:
                orders.pop()
            if len(orders) >= _MOST_ORDERS:
                self._news.tell("Too many orders wait for the buffer; one is left out")
                return
            if isinstance(order, Trigger):
                self._ordered = order
            now = self._buffer.end()
            if isinstance(order, Record) and not order.on:
                self._saver.stop_recording(now)  # which would go on during a resize
            orders.append((order, now))
            self._follow_orders()
        self._thread.wake()

    def wait_for_orders(self) -> None:
        """Until all are carried out, so that they apply from a stream's first sample."""
        with self._lock:
            self._lock.wait_for(lambda: not self._orders)

    def trigger(self) -> Trigger:
        """As last ordered."""
        return self._ordered

    def status(self) -> Capturing:
        """The state now."""
        samples = tuple(self._archive.stretches())
        with self._lock:
            latest = self._latest
            if latest and not self._kept.frozen:
                latest = replace(latest, frozen=False)
            return replace(
                self._saver.status(),
                buffer_seconds=self._size.samples / self._rate,
                buffer_bytes=self._buffer.size_in_bytes(),
                samples=samples,
                armed=self._is_armed(),
                firings=self._buffer.firings(),
                latest=latest,
            )

    def end_stream(self) -> None:
        """No more samples will come for now, so finish what waits for them."""
        with self._lock:
            self._end_takes()
        self._thread.wake()

    def close(self) -> None:
        """Finish the files with the samples that have come, and free the buffer."""
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            self._orders.clear()
            self._lock.notify_all()
            self._end_takes()
            self._arm(Trigger())
        self._thread.wake()
        self._saver.close(_CLOSE_S)
        self._thread.join(_CLOSE_S)
        with self._lock:
            self._follow_captures()
            self._pending.clear()
            self._kept = Kept(self._buffer)
        if not self._thread.is_alive():
            self._size = sizing.resize(self._buffer, sizing.Size(0), 1.0, self._news)

    def _work(self) -> None:
        while not self._is_closed:
            may_fire = self._is_armed() or self._buffer.firings() > self._firings
            self._thread.rest(_POLL_S if may_fire or self._pending else _IDLE_POLL_S)
            with self._lock:
                if self._is_closed:
                    return
                self._rate = self._buffer.mark_at(self._buffer.end()).samp_rate
                self._take_firings()
                self._follow_captures()
                wanted = self._wanted()
                self._is_resizing = wanted != self._asked
                self._follow_orders()
            if self._is_resizing:
                self._resize(wanted)

    def _wanted(self) -> sizing.Size:
        """The size that the next order needs."""
        order = self._orders[0][0] if self._orders else None
        return sizing.wanted(
            order if isinstance(order, Storage) else self._saver.storage,
            order if isinstance(order, Trigger) else self._trigger,
            self._rate,
            self._buffer.sample_type.size,
        )

    def _resize(self, wanted: sizing.Size) -> None:
        size = sizing.resize(self._buffer, wanted, self._rate, self._news)
        with self._lock:
            self._asked, self._size, self._is_resizing = wanted, size, False
            self._saver.has_buffer = size.samples > 0
            if self._is_closed:
                return
            self._follow_orders()
            self._kept.set_room(size.for_view(self._trigger, self._rate))
            if self._is_armed() and self._armed != self._within_buffer(self._trigger):
                self._arm(self._trigger)

    def _follow_orders(self) -> None:
        while self._orders and not self._is_resizing and self._wanted() == self._asked:
            self._carry_out(*self._orders.popleft())
        self._lock.notify_all()

    def _carry_out(self, order: _Order, now: int) -> None:
        match order:
            case Trigger():
                self._take_firings()
                self._complaints.clear()
                self._trigger = order
                self._kept.set_room(self._size.for_view(order, self._rate))
                self._arm(order)
            case Storage():
                self._complaints.clear()
                self._saver.store(order)
            case Capture():
                self._capture_at(now)
            case Record(on=True):
                self._saver.record_from(now)
            case Record(on=False):
                self._saver.stop_recording(now)
            case SaveBox():
                is_needed = self._saver.recording() or self._pending or self._is_armed()
                most = self._size.for_view(self._trigger, self._rate)
                is_shared = self._archive.is_live and is_needed
                self._saver.save_box(order, most if is_shared else None)
            case Keep(on=True):
                self._kept.pause(now, self._size.samples // 2)
            case Keep(on=False):
                self._kept.release()

    def _arm(self, trigger: Trigger) -> None:
        self._armed_at = self._buffer.firings()
        self._armed = self._within_buffer(trigger) if trigger.armed else None
        try:
            self._buffer.arm(self._armed or trigger)
        except (ValueError, RuntimeError, MemoryError) as error:
            self._armed = None
            self._buffer.arm(Trigger())
            self._news.tell(f"The trigger is not armed: {brief(str(error))}")

    def _is_armed(self) -> bool:
        armed = self._armed
        return bool(armed and (armed.repeats or self._buffer.firings() == self._armed_at))

    def _within_buffer(self, trigger: Trigger) -> Trigger:
        before = self._size.before(trigger, self._rate)
        if 0 < before < 0.999 * trigger.before:
            self._tell_once(
                f"A capture reaches back only {before:.3g} s, half the buffer"
            )
        return replace(trigger, before=before)

    def _take_firings(self) -> None:
        count, firings = self._buffer.firings(), self._buffer.take_firings()
        self._firings += len(firings)
        room = self._room_for_captures()
        if (count > self._firings or len(firings) > room) and self._trigger.saves:
            self._tell_once("The trigger fires too often for every capture to be saved")
        self._firings = max(self._firings, count)
        for firing in firings[:room]:
            take = Take(firing.hold, firing.sample, firing)
            self._begin(take, self._trigger.saves, self._tell_once)

    def _room_for_captures(self) -> int:
        return min(MOST_FILES - len(self._pending), self._saver.room())

    def _capture_at(self, now: int) -> None:
        if not self._room_for_captures():
            self._news.tell("The capture is not saved: too many are under way")
            return
        trigger = self._within_buffer(self._trigger)
        start = now - round(trigger.before * self._rate)
        stop = now + round(min(trigger.after * self._rate, 2**62))
        take = Take(self._buffer.hold(start, stop), now)
        self._begin(take, True, self._news.tell)

    def _begin(self, take: Take, saves: bool, tell: Callable[[str], None]) -> None:
        if self._ended_at == self._buffer.end():
            take.end_at(self._buffer.end())
        # While one is being frozen, those that overlap it are saved but not shown.
        freezes = self._trigger.freezes and not self._kept.freezing
        if freezes and not self._kept.freeze(take.start, take.sample, take.stop):
            self._tell_once("The buffer is too small to freeze the whole capture")
        copy = self._saver.save_capture(take, tell) if saves else None
        self._serial += 1
        is_shown = freezes or not self._trigger.freezes
        self._pending.append(_Pending(self._serial, take, copy, freezes, is_shown))

    def _follow_captures(self) -> None:
        for each in self._pending.copy():
            take = each.take
            if not each.copy or each.copy.is_done:
                take.hold.release_before(take.hold.end())
            if take.is_complete():
                self._pending.remove(each)
                self._show(each)

    def _show(self, capture: _Pending) -> None:
        take = capture.take
        if capture.freezes:
            self._kept.replace_frozen()
        if capture.is_shown:
            stop = max(min(take.stop, take.hold.end()), take.start)
            self._latest = Captured(
                capture.serial,
                take.start,
                stop,
                take.sample,
                take.band(),
                capture.freezes,
            )

    def _end_takes(self) -> None:
        end = self._ended_at = self._buffer.end()
        self._take_firings()
        for each in self._pending:
            each.take.end_at(end)
        self._saver.stop_recording(end)

    def _tell_once(self, text: str) -> None:
        """Until the next `Trigger` or `Storage`, as firings may be thousands a second."""
        if text not in self._complaints:
            self._complaints.add(text)
            self._news.tell(text)
