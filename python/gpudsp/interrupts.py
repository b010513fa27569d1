# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes SIGTERM and SIGHUP act as Ctrl-C does, and keeps all three out of delicate code.

Python raises KeyboardInterrupt between any two steps of the main thread. If that falls
after a flowgraph's start and before its join, the scheduler goes on calling Python blocks
while the interpreter frees them, and the process crashes or hangs. In an import, it may
be swallowed or turned into an ImportError.
"""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ECHO_S = 1.0  # a closing terminal and timeout(1) each send their signal twice


class Interrupted(KeyboardInterrupt):
    """One of the three signals."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def die_at_once_if_program(package: str) -> None:
    """Under `python3 -m PACKAGE`, let Ctrl-C end the process until a handler is set."""
    is_program = sys.argv[:1] == ["-m"] and {package, f"-m{package}"} & {*sys.orig_argv}
    if is_program and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def handled(handler: Callable[[int, Any], object]) -> Iterator[None]:
    """Give each signal to `handler`, unless it is ignored, as under nohup."""
    numbers = [n for n in _SIGNALS if signal.getsignal(n) not in (signal.SIG_IGN, None)]
    with _replaced(numbers, handler):
        yield


@contextmanager
def raising() -> Iterator[None]:
    """Raise Interrupted at a signal, but not at its echo during the clean-up."""
    last = -math.inf

    def interrupt(number: int, _: object) -> None:
        nonlocal last
        if time.monotonic() > last + _ECHO_S:
            last = time.monotonic()
            raise Interrupted(number)

    with handled(interrupt):
        yield


@contextmanager
def held() -> Iterator[Callable[[], None]]:
    """Put off the signals until the block ends, or calls the function that it gets."""
    handlers: dict[int, Any] = {
        n: h for n in _SIGNALS if callable(h := signal.getsignal(n))
    }
    waiting: list[int] = []

    def let_in() -> None:
        if waiting:
            number = waiting[0]
            waiting.clear()
            handlers[number](number, None)

    try:
        with _replaced(list(handlers), lambda number, _: waiting.append(number)):
            yield let_in
    finally:
        let_in()


@contextmanager
def _replaced(
    numbers: list[Any], handler: Callable[[int, Any], object]
) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        numbers = []  # no Python handler runs on this thread
    earlier = {number: signal.getsignal(number) for number in numbers}
    try:
        for number in numbers:
            signal.signal(number, handler)
        yield
    finally:
        for number, each in earlier.items():
            signal.signal(number, each)
