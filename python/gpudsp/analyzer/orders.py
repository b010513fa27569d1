# SPDX-License-Identifier: GPL-3.0-or-later
"""What a window can ask of a feed, beside its settings and its source's controls.

Samples are counted from the stream's first. Orders are carried out in their order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Span = tuple[float, float]

CONDITIONS = ("enter", "leave")


@dataclass(frozen=True, eq=False)
class Mask:
    """Straight lines in dB between two points or more. Beyond them there is no limit."""

    hertz: NDArray[np.float64]  # rising; a step has two points at one frequency
    levels: NDArray[np.float64]  # in dBFS
    density: bool = False  # or in dBFS/Hz, as in `monitor`'s files


@dataclass(frozen=True)
class Trigger:
    """When to capture, and how much. Times are in seconds of the stream.

    A signal that is over the mask when it is armed enters at once. Each such order
    ends the hold-off. Unless it `repeats`, it is no longer `armed` once it has fired.
    """

    mask: Mask | None = None
    armed: bool = False
    condition: str = "enter"
    repeats: bool = False
    hold_off: float = 1.0  # from one firing to the next
    before: float = 0.1  # these two are also a `Capture`'s
    after: float = 0.4
    saves: bool = True  # whether a firing is saved; a `Capture` always is
    freezes: bool = False  # whether a capture stays in the buffer, for the view


@dataclass(frozen=True)
class Storage:
    """Where samples go. A server takes this from its command line alone."""

    folder: str = ""  # with none, nothing is saved
    most_bytes: int = 10 * 10**9  # that this feed writes there
    buffer: float | None = None  # seconds; None suits the rate and `Trigger.before`


@dataclass(frozen=True)
class Capture:
    """Capture now, as if the trigger had fired."""


@dataclass(frozen=True)
class Record:
    """Begin or end a plain recording."""

    on: bool


@dataclass(frozen=True)
class SaveBox:
    """Save just these samples, tuned to this band and decimated."""

    start: int
    stop: int
    band: Span  # Hz


@dataclass(frozen=True)
class Keep:
    """Keep the latest samples in the buffer, for a view that is paused.

    Off, it lets go of those and of a frozen capture.
    """

    on: bool


@dataclass(frozen=True)
class Look:
    """Compute rows from these samples, with the present settings; see `Detail`.

    It replaces one that still waits.
    """

    start: int
    stop: int
    row_segments: int  # in each row
    span: Span  # Hz, for the columns
    band: Span | None = None  # Hz, whose power is measured


@dataclass(frozen=True)
class Listen:
    """Play this frequency on the sound card, or stop with None."""

    frequency: float | None = None
    mode: str = "nfm"
    bandwidth: float | None = None  # None suits the mode
    squelch_db: float | None = None  # the channel's power in dBFS that opens it


Order = Trigger | Storage | Capture | Record | SaveBox | Keep | Look | Listen
