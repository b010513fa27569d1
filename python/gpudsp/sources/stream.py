# SPDX-License-Identifier: GPL-3.0-or-later
"""What all sources that cannot seek share: their stretch, and their end."""

import logging
from typing import Any

import pmt

from .. import gpudsp_python
from ..errors import GpudspError
from ..gpudsp_python import trim
from .formats import Options, stretch, times
from .kind import Mode
from .source import Source

log = logging.getLogger(__name__)


class Stream(Source):
    """Puts a `trim` block behind the kind's own, which so needs no start and no end.

    A subclass sets `name`, `sample_type`, `rate` and any `centre`, and then calls this
    constructor. Its block must return from `work` even while no samples come, and end
    once `downstream_is_done` (lib/source/downstream.h).
    """

    is_endless = True
    counts_overflows = False
    learns_tuning = False  # so that a first tag in mid-stream is no retune

    def __init__(self, block: Any, options: Options, mode: Mode) -> None:
        self._block, self._options, self._mode = block, options, mode
        wanted = stretch.in_samples(options.start, options.seconds, self.rate)
        self.start_index, self.skipped = wanted.start, options.start or 0.0
        self.samples = None if options.seconds is None else len(wanted)
        self._is_cut_short = False
        self._trim = trim(
            self.sample_type.size,
            self.rate,
            wanted.start,
            wanted.stop,
            not mode.follows_changes,
            self.learns_tuning,
        )

    def block(self) -> Any:
        return self._block

    def path(self) -> list[Any]:
        # A display never finishes a stream, so without a stretch it is spared the copy.
        is_whole = self._mode.realtime and not self._options.has_stretch
        return [self._block] if is_whole else [self._block, self._trim]

    def poll(self) -> bool:
        if self.centre is None:
            self.centre = pmt.to_python(self._trim.first_value("rx_freq"))
        if not self.start_time and (
            time := pmt.to_python(self._trim.first_value("rx_time"))
        ):
            self.start_time = times.from_tag(*time)
        return False

    def finish(self) -> None:
        self._is_cut_short = True
        self._trim.finish()

    def check_end(self) -> None:
        super().check_end()
        given = self.position() / self.rate
        if self._trim.was_retuned():
            log.warning(
                "%s is retuned after %.6g s, so the results end there", self.name, given
            )
        elif not self._is_cut_short and self._trim.taken():
            if not given:
                raise stretch.too_late(
                    self.name, self.skipped, self._trim.taken() / self.rate
                )
            if self._options.seconds and self.position() != self.samples:
                stretch.warn_of_early_end(self.name, given, self._options.seconds)
        self.warn_of_losses()

    def warn_of_losses(self) -> None:
        """After a pass: say what the results lack."""
        if count := self.overflows():
            log.warning(
                "%s overflowed %d time%s, so samples are missing from the results",
                self.name,
                count,
                "s" * (count > 1),
            )

    def position(self) -> int:
        return max(int(self._trim.taken()) - self.start_index, 0)


def built(block: str, library: str, package: str) -> Any:
    """The class of a block that is built only where its library was found."""
    if not hasattr(gpudsp_python, block):
        raise GpudspError(
            f"gr-gpudsp was built without {library}; install {package} and rebuild"
        )
    return getattr(gpudsp_python, block)
