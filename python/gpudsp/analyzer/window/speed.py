# SPDX-License-Identifier: GPL-3.0-or-later
"""Times the analyzer with its window drawn off screen.

python3 -m gnuradio.gpudsp.display.speed [--device D] [--rate R | --file] [--png FILE]
"""

import argparse
import os
import sys
import time
from contextlib import closing, nullcontext
from typing import NamedTuple

import numpy as np
from gnuradio import gr
from PyQt5.QtCore import QEventLoop, QTimer
from PyQt5.QtWidgets import QApplication

from ... import quantities
from ...errors import GpudspError
from ...fast_noise import NoiseSource, noise_file
from ...sources import recording_source
from ..feed import Settings
from ..processing import Analyzer
from . import export
from .application import window

_GUESSED_RATE = 2e8
_WARM_SECONDS = 1.0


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
    source = (
        recording_source(path, loop=True, format="cf32", rate=told)
        if path
        else NoiseSource(device, options.rate)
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


def _measure_at_its_rate(options: argparse.Namespace) -> Result:
    with noise_file() if options.file else nullcontext() as path:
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
