# SPDX-License-Identifier: GPL-3.0-or-later
"""Noise for the tools that measure speed, from sources that keep up with a GPU."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray

from .sources import packet_source
from .sources.loopback import sending

POWER = 0.005
FILE_SAMPLES = 2**27  # several times any CPU's cache

# Each call of a Python source waits for the interpreter, so a fast one needs long calls.
_GPU_RING, _CPU_RING = 2**25, 2**22
_PACE_SECONDS, _REST_SECONDS = 0.005, 0.001


def period() -> NDArray[np.complex64]:
    """The samples that both sources repeat."""
    parts = np.random.default_rng(0).standard_normal(2**23, np.float32)
    parts *= (POWER / 2) ** 0.5
    return parts.view(np.complex64)


class NoiseSource(gr.sync_block):
    """Fills its ring with noise once, and then only moves the write pointer."""

    def __init__(self, device: str, rate: float | None = None) -> None:
        super().__init__("noise_source", None, [np.complex64])
        ring = _GPU_RING if device.startswith("cuda") else _CPU_RING
        self.set_min_output_buffer(0, ring)
        self.given, self._is_over = 0, False
        self._rate, self._started = rate, 0.0
        self._to_fill = 2 * ring  # GNU Radio may round the ring up
        self._noise = period()

    def set_loop(self, loop: bool) -> None:
        """False ends it."""
        self._is_over = not loop

    def work(self, _: object, outputs: list[Any]) -> int:
        if self._is_over:
            return int(gr.WORK_DONE)
        count = len(outputs[0])
        if self._rate:
            self._started = self._started or time.monotonic()
            time.sleep(max(self._started + self.given / self._rate - time.monotonic(), 0))
            due = (time.monotonic() + _PACE_SECONDS - self._started) * self._rate
            count = min(count, max(int(due) - self.given, 1))
        else:
            # Unlike a radio's driver, each call takes the interpreter from the rest.
            time.sleep(_REST_SECONDS)
        if self.given < self._to_fill:
            at = self.given % len(self._noise)
            count = min(count, len(self._noise) - at)
            outputs[0][:count] = self._noise[at : at + count]
        self.given += count
        return count


@contextmanager
def noise_file(input: str = "cf32", samples: int = FILE_SAMPLES) -> Iterator[str]:
    """Of cf32 or ci16, with one period at least."""
    parts = period().view(np.float32)
    data = (parts * 2**15).astype("<i2") if input == "ci16" else parts
    with tempfile.NamedTemporaryFile(suffix=f".{input}") as file:
        file.writelines([data.tobytes()] * max(2 * samples // len(parts), 1))
        file.flush()
        yield file.name


@contextmanager
def packets(rate: float) -> Iterator[Any]:
    """A `packet_source` of ci16, to which `gpudsp send` plays over loopback meanwhile."""
    source = packet_source("udp://127.0.0.1:0", format="ci16", rate=rate)
    with noise_file("ci16", samples=0) as path, sending(path, rate, source.port()):
        yield source
