# SPDX-License-Identifier: GPL-3.0-or-later
"""The engines of `welch`, which are kept between calls."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import NamedTuple

from ..gpudsp_python import check_device, largest_nfft, welch_estimator
from .windows import Window, for_engine

ROOM: int = largest_nfft
"""The sizes of the idle engines add up to this at most."""


class Shape(NamedTuple):
    """What an engine keeps for its life."""

    device: str
    input: str
    nperseg: int
    hop: int
    nfft: int
    detrend: str | None
    two_sided: bool
    takes_median: bool

    def size(self) -> int:
        """About in step with its memory, of which the slices on a GPU are much."""
        return max(self.nfft, ROOM // (64 if self.device == "cpu" else 8))


class _Engine:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.estimator = welch_estimator(*shape)
        self.window: Window | None = None


# The latest is last. Single calls on it are atomic, so no lock can be lost in a fork.
_idle: deque[_Engine] = deque()


def clear_cache() -> None:
    """Frees the engines that `welch` keeps for its next calls, and their GPU memory."""
    _idle.clear()


def device_for(name: str) -> str:
    """The device that an option means, such as cuda:0 for auto."""
    return _found(name, os.environ.get("GPUDSP_DEVICE"))


@lru_cache(maxsize=16)
def _found(name: str, _variable: str | None) -> str:
    return str(check_device(name))


@contextmanager
def borrowed(shape: Shape, window: Window) -> Iterator[welch_estimator]:
    """An engine for this thread alone. One that fails is not kept."""
    engine = _take(shape) or _make(shape)
    if engine.window != window:
        engine.estimator.set_window(for_engine(window))
        engine.window = window
    yield engine.estimator
    _idle.append(engine)
    while sum(each.shape.size() for each in tuple(_idle)) > ROOM:
        with suppress(IndexError):
            _idle.popleft()


def _take(shape: Shape) -> _Engine | None:
    for engine in reversed(tuple(_idle)):
        if engine.shape == shape:
            with suppress(ValueError):  # another thread was quicker
                _idle.remove(engine)
                return engine
    return None


def _make(shape: Shape) -> _Engine:
    try:
        return _Engine(shape)
    except RuntimeError:  # the others may have the memory that it needs
        clear_cache()
        return _Engine(shape)
