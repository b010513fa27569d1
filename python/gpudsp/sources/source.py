# SPDX-License-Identifier: GPL-3.0-or-later
"""What the commands know of their input, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import GpudspError
from .controls import FrontEnd, Tuner
from .formats import SampleType, Target

Samples = NDArray[np.uint8]
"""One row of bytes per sample."""


class Source(ABC):
    """The chosen stretch of a SOURCE, in a type that the blocks take.

    Its user connects `path`, calls `start`, and calls `poll` several times a second while
    the flowgraph runs. `run_paths` does so for one pass, and `Session` for a display.
    """

    name: str
    sample_type: SampleType
    rate: float
    # A stream may learn these two only from its first sample.
    centre: float | None = None  # Hz
    start_time: str | None = None  # as SigMF writes it
    samples: int | None = None  # the length if known; a stream may end sooner
    skipped = 0.0  # the seconds before the stretch
    start_index = 0  # of the first sample, as SigMF's annotations count
    file_index = 0  # the same for its file's first sample: core:offset
    is_endless = False  # so that Ctrl-C is the usual way to end it
    tunings: Sequence[float] = ()  # if it is known to have several; see `Mode.stitches`
    span: tuple[float, float] | None = None  # what they are meant to cover, in a sweep
    pass_seconds: float | None = None  # about how long it takes to visit them all
    has_host_time = False  # whether its rx_time tags are by this computer's clock
    poll_seconds = 0.1
    second: "Source | None" = None  # the other polarisation; see `Mode.pairs`
    target = Target()

    counts_overflows = True  # whether no overflow means that no sample was lost
    is_lost = False  # so that controls must wait
    tuner = Tuner()
    front_end: FrontEnd | None = None
    duration: float | None = None  # if the control "position" can seek
    loop = False

    @abstractmethod
    def block(self) -> Any:
        """The block that reads or makes the samples; the same at each call."""

    def path(self) -> list[Any]:
        """Blocks to connect in a row, of which the last gives the stretch."""
        return [self.block()]

    def can_wait(self) -> bool:
        """Whether a slow reader loses no samples."""
        return not self.is_endless

    def start(self) -> None:  # noqa: B027
        """Begin to stream, just before the flowgraph does."""

    def poll(self) -> bool:
        """Look after the source. True if it has begun anew, perhaps at another tuning."""
        return False

    def finish(self) -> None:  # noqa: B027
        """If `is_endless`: end it, so that the flowgraph finishes what has come."""

    def check_end(self) -> None:
        """After a pass: raise the fault that ended it, or warn of what it lacks."""
        if fault := self.fault():
            raise GpudspError(fault)

    def close(self) -> None:  # noqa: B027
        """Release what the source holds, once the flowgraph has stopped."""

    def position(self) -> int:
        """The next sample of the stretch."""
        return int(self.block().position())

    def read(self, start: int, stop: int) -> Samples:
        """If it has a `duration`: these samples of the stretch, as the stream gives them.

        Any thread may call it, and the stream is not disturbed. Raises IndexError for
        samples beyond the stretch, and GpudspError if they cannot be read.
        """
        raise GpudspError(f"{self.name} cannot be read again")

    def set_realtime(self, on: bool) -> None:  # noqa: B027
        """If it has a `duration`, while the flowgraph is stopped: as `Mode.realtime`."""

    def set_least_dwell(self, samples: int) -> None:  # noqa: B027
        """With `tunings`: give so many at each from the next on, or have a `problem`."""

    def fault(self) -> str:
        """What has ended the stream early, if anything."""
        return ""

    def problem(self) -> str:
        """What is wrong at present with a stream that goes on, if anything."""
        return ""

    def overflows(self) -> int:
        """Times that samples were lost."""
        return 0

    def reads(self, path: Path) -> bool:
        """Whether `path` holds this source's samples or metadata, by whatever name."""
        return False

    def has_control(self, name: str) -> bool:
        """Whether `control` takes this name."""
        return False

    def control(self, name: str, value: float) -> None:
        """Set a control, then `rate` and `centre` to what the source made of it."""
        raise GpudspError(f"{self.name} has no {name} to set")

    def elapsed(self) -> float | None:
        """The control "position": seconds into `duration`."""
        return None
