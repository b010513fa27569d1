# SPDX-License-Identifier: GPL-3.0-or-later
"""Times the analyzer with its window drawn off screen.

python3 -m gnuradio.gpudsp.display.speed [--device D] [--rate R | --file] [--png FILE]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray
from PyQt5.QtCore import QEventLoop, QTimer
from PyQt5.QtWidgets import QApplication

from ... import quantities
from ...errors import GpudspError
from ...sources import recording_source
from ..feed import Settings
from ..processing import Analyzer
from . import export
from .application import window

# Each call of a Python source waits for the interpreter, so a fast one needs long calls.
_GPU_RING, _CPU_RING = 2**25, 2**22
_GUESSED_RATE = 2e8
_FILE_SAMPLES = 2**27  # 1 GiB, several times any CPU's cache
_WARM_SECONDS, _PACE_SECONDS, _REST_SECONDS = 1.0, 0.005, 0.001


def _noise() -> NDArray[np.complex64]:
    parts = np.random.default_rng(0).standard_normal(2**23, np.float32)
    return (0.05 * parts).view(np.complex64)


class NoiseSource(gr.sync_block):
    """Fills its ring with noise once, and then only moves the write pointer."""

    def __init__(self, ring: int, rate: float | None) -> None:
        super().__init__("noise_source", None, [np.complex64])
        self.set_min_output_buffer(0, ring)
        self.given, self._is_over = 0, False
        self._rate, self._started = rate, 0.0
        self._to_fill = 2 * ring  # GNU Radio may round the ring up
        self._noise = _noise()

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
            # Unlike a radio's driver, each call takes the interpreter from the window.
            time.sleep(_REST_SECONDS)
        if self.given < self._to_fill:
            at = self.given % len(self._noise)
            count = min(count, len(self._noise) - at)
            outputs[0][:count] = self._noise[at : at + count]
        self.given += count
        return count


class Result(NamedTuple):
    device: str
    samples_per_second: float
    frames_per_second: float
    given: int  # segments that the samples make
    shown: int
    row: int  # segments in one row of the waterfall

    def is_whole(self) -> bool:
        """Only the last row, which the end of the stream cut short, may be missing."""
        return 0 <= self.given - self.shown < self.row


def _run_events(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def measure(
    options: argparse.Namespace, told: float, seconds: float, path: str | None
) -> Result:
    """One run, from the file if there is one, with the analyzer told that rate."""
    settings = Settings(nfft=options.nfft, overlap=0.5, persistence=True)
    hop = settings.nfft // 2
    analyzer, top = Analyzer(told, 0.0, settings, device=options.device), gr.top_block()
    device = analyzer.status().device
    ring = _GPU_RING if device.startswith("cuda") else _CPU_RING
    source = (
        recording_source(path, loop=True, format="cf32", rate=told)
        if path
        else NoiseSource(ring, options.rate)
    )
    top.connect(source, analyzer)
    with closing(analyzer), window(analyzer) as widget:
        model, pane = widget.model, widget.plots.spectrum
        widget.resize(*options.size)
        widget.show()
        top.start()
        _run_events(_WARM_SECONDS)
        while not model.segments and not analyzer.status().problem:
            _run_events(0.1)
        before = np.array([time.monotonic(), model.segments * hop, pane.frames_painted])
        _run_events(seconds)
        elapsed, samples, frames = (
            np.array([time.monotonic(), model.segments * hop, pane.frames_painted])
            - before
        )
        source.set_loop(False)
        picture = widget.grab()
        top.wait()
        _run_events(0.2)
        if problem := analyzer.status().problem or (model.frame is None and "no frame"):
            raise GpudspError(problem)
        if options.png:
            export.write_png(options.png, picture)
        assert model.frame
        given = (source.nitems_written(0) - settings.nfft) // hop + 1
        row = round(model.frame.row_seconds * told / hop)
        return Result(
            device, samples / elapsed, frames / elapsed, given, model.segments, row
        )


@contextmanager
def _noise_file() -> Iterator[str]:
    noise = _noise()
    with tempfile.NamedTemporaryFile(suffix=".cf32") as file:
        file.writelines([noise.tobytes()] * (_FILE_SAMPLES // len(noise)))
        file.flush()
        yield file.name


def _measure_at_its_rate(options: argparse.Namespace) -> Result:
    with _noise_file() if options.file else nullcontext() as path:
        # The analyzer's output rates follow the rate that it is told, so find that first.
        # A guess far too low gives so many outputs that they hold the first trial back.
        told = options.rate or _GUESSED_RATE
        for _ in range(0 if options.rate else 2):
            told = measure(options, told, 1.0, path).samples_per_second or told
        return measure(options, told, options.seconds, path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="auto")
    feed = parser.add_mutually_exclusive_group()
    feed.add_argument("--rate", type=quantities.parse, help="by default, unpaced")
    feed.add_argument(
        "--file", action="store_true", help="read a temporary file of 1 GiB"
    )
    parser.add_argument("--png", help="save a picture of the window")
    parser.add_argument("--nfft", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument(
        "--size", type=int, nargs=2, default=(1280, 720), metavar=("W", "H")
    )
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication(["speed"])
    try:
        result = _measure_at_its_rate(options)
    except (GpudspError, ValueError, RuntimeError, OSError) as error:
        sys.exit(f"speed: {error}")
    print(f"device: {result.device}, drawn on: {application.platformName()}")
    print(f"samples a second: {quantities.show(result.samples_per_second, 'S/s', 4)}")
    print(f"frames painted a second: {result.frames_per_second:.1f}")
    print(
        f"every sample shown: {'yes' if result.is_whole() else 'NO'} ({result.shown} of "
        f"{result.given} segments, in rows of {result.row})"
    )
    return 0 if result.is_whole() else 1
