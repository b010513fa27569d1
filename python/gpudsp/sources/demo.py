# SPDX-License-Identifier: GPL-3.0-or-later
"""demo: the synthetic band."""

import time

from .formats import Options, stretch
from .kind import Kind, Mode
from .source import Samples
from .synthetic import SyntheticReader

_STEP_S = 0.02  # the samples that come at once in real time
_LONGEST_LAG_S = 0.5  # what a stall delays further is not made up


class Demo(SyntheticReader):
    """The band has no end, so any stretch of it can be had, and only a stretch loops."""

    def __init__(self, name: str, options: Options, mode: Mode) -> None:
        options.refuse(name, "format", "channel", "iq", "capture")
        super().__init__()
        self.rate = options.rate or self.rate
        if options.freq is not None:
            self.centre = options.freq
        wanted = stretch.in_samples(options.start, options.seconds, self.rate)
        if options.seconds is None and not mode.loop:
            wanted = wanted[: self.samples]
        self.samples = None if mode.loop else len(wanted)
        self.start_index, self.skipped = wanted.start, options.start or 0.0
        self._unread = self._wanted = wanted
        self._mode = mode
        self._due = -float("inf")

    def read_into(self, out: Samples) -> int | None:
        if self._mode.loop and not self._unread:
            self._unread = self._wanted
        if not self._mode.realtime:
            return super().read_into(out)
        if time.monotonic() > self._due + _LONGEST_LAG_S:
            self._due = time.monotonic()
        count = super().read_into(out[: max(round(self.rate * _STEP_S), 1)])
        self._due += (count or 0) / self.rate
        time.sleep(max(self._due - time.monotonic(), 0))
        return count


KIND: Kind = Kind("demo for a synthetic band", lambda name: name == "demo", Demo)
