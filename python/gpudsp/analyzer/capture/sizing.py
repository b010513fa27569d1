# SPDX-License-Identifier: GPL-3.0-or-later
"""How large the buffer is made, and how it is shared."""

import math
import os
from typing import NamedTuple

from ...errors import brief, reason_of
from ..buffer import Buffer
from ..news import News
from ..orders import Storage, Trigger

_USUAL_SECONDS, _USUAL_BYTES = 10, 256 << 20  # whichever is less
_MOST_UNSTATED_BYTES, _MOST_BYTES = 4 << 30, 16 << 30
_LEAST_RETRY_BYTES = 1 << 20


class Size(NamedTuple):
    """In samples."""

    samples: int
    is_capped: bool = False  # whether more were asked for

    def before(self, trigger: Trigger, rate: float) -> float:
        """The seconds that a capture reaches back. It would stall a full buffer."""
        return min(trigger.before, self.samples / 2 / rate)

    def for_view(self, trigger: Trigger, rate: float) -> int:
        """What may stay, so that a capture has its past and a quarter to go on in."""
        return max(self.samples * 3 // 4 - round(self.before(trigger, rate) * rate), 0)


def wanted(storage: Storage, trigger: Trigger, rate: float, sample_size: int) -> Size:
    """Within the limits, and within half of the computer's memory."""
    seconds, most = storage.buffer, _MOST_BYTES
    if seconds is None:
        needed = 2 * trigger.before
        if trigger.freezes:
            needed = 1.5 * (needed + trigger.after)
        usual = min(_USUAL_SECONDS, _USUAL_BYTES / sample_size / rate)
        seconds, most = max(usual, needed), _MOST_UNSTATED_BYTES
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    most = min(most, memory // 2) // sample_size
    return Size(math.ceil(min(seconds * rate, most)), seconds * rate > most)


def resize(buffer: Buffer, size: Size, rate: float, news: News) -> Size:
    """As near to `size` as can be had. It may take seconds."""
    samples, sample_size = size.samples, buffer.sample_type.size
    reason = "the limit" if size.is_capped else ""
    while True:
        try:
            buffer.resize(samples)
            break
        except (RuntimeError, MemoryError) as error:
            reason = f"all that could be had: {brief(reason_of(error))}"
            if not samples:
                break
            samples = samples // 2 if samples * sample_size > _LEAST_RETRY_BYTES else 0
    if reason:
        news.tell(
            f"The buffer holds only {samples / rate:.3g} s, as "
            f"{samples * sample_size / 2**20:.0f} MiB is {reason}"
        )
    return Size(samples, bool(reason))
