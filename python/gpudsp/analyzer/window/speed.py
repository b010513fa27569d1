# SPDX-License-Identifier: GPL-3.0-or-later
"""Times the analyzer with its window drawn off screen; see docs/performance.md.

python3 -m gnuradio.gpudsp.display.speed [--device D] [--rate R | --file | --packets R]
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from gnuradio import gr
from PyQt5.QtCore import QEventLoop, QTimer
from PyQt5.QtWidgets import QApplication

from ... import fast_noise, quantities
from ...errors import GpudspError
from ...gpudsp_python import check_device
from ...sources import recording_source
from ..feed import Capturing, Settings
from ..orders import Capture, Mask, Storage, Trigger
from ..processing import Analyzer
from . import export
from .application import window

_GUESSED_RATE = 2e8
_WARM_SECONDS = 1.0
_MASK_MARGIN_DB = 20  # over the noise, which then never fires it


class Result(NamedTuple):
    device: str
    samples_per_second: float
    frames_per_second: float
    given: int  # segments that the samples make
    shown: int
    lost: int  # samples, with their packets
    capturing: Capturing

    def is_whole(self) -> bool:
        return self.given == self.shown and not self.lost


def _run_events(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def _run_until(analyzer: Analyzer, condition: Callable[[], object]) -> None:
    while not condition() and not analyzer.status().problem:
        _run_events(0.1)
    if problem := analyzer.status().problem:
        raise GpudspError(problem)


@contextmanager
def _noise(options: argparse.Namespace, told: float, path: str | None) -> Iterator[Any]:
    """A source, which is made to end when this is left."""
    if options.packets:
        with fast_noise.packets(told) as source:
            yield source
        return
    source = (
        recording_source(path, loop=True, format=options.file, rate=told)
        if path
        else fast_noise.NoiseSource(check_device(options.device), options.rate)
    )
    try:
        yield source
    finally:
        source.set_loop(False)


def _armed_analyzer(options: argparse.Namespace, told: float) -> Analyzer:
    level = 10 * np.log10(fast_noise.POWER / told) + _MASK_MARGIN_DB
    mask = Mask(np.array([-told, told]), np.full(2, level), density=True)
    return Analyzer(
        told,
        settings=Settings(nfft=options.nfft, overlap=0.5, persistence=True),
        input="ci16" if options.packets else options.file or "cf32",
        device=options.device,
        orders=[
            Storage(options.save or "", buffer=options.buffer),
            Trigger(mask, armed=True, before=options.before),
        ],
    )


def _segments_in(samples: int, nfft: int, turn: int) -> int:
    """Less those across a loop's seams, which the analyzer leaves out."""
    hop = nfft // 2

    def ending_by(sample: int) -> int:
        return (sample - nfft) // hop + 1

    seams = range(turn, samples, turn)
    across = sum(min(-(-s // hop), ending_by(samples)) - ending_by(s) for s in seams)
    return ending_by(samples) - across


def measure(
    options: argparse.Namespace, told: float, seconds: float, path: str | None
) -> Result:
    """One run, from the file if there is one, with the analyzer told that rate."""
    analyzer, top, hop = _armed_analyzer(options, told), gr.top_block(), options.nfft // 2
    with closing(analyzer), window(analyzer) as widget:
        model, pane = widget.model, widget.plots.spectrum

        def counts() -> Any:
            return np.array([time.monotonic(), model.segments * hop, pane.frames_painted])

        widget.resize(*options.size)
        widget.show()
        _run_events(0.2)
        with _noise(options, told, path) as source:
            top.connect(source, analyzer)
            top.start()
            _run_until(analyzer, lambda: model.segments)
            _run_events(_WARM_SECONDS)
            before = counts()
            _run_events(seconds / 2)
            if options.save:
                analyzer.order(Capture())
            _run_events(seconds / 2)
            elapsed, samples, frames = counts() - before
            picture = widget.grab()
        if options.packets:
            _run_events(0.5)
            top.stop()
        top.wait()
        status, given = analyzer.status(), source.nitems_written(0)
        if (
            options.packets
        ):  # a stream that is stopped has no end, so its last row is open
            row = model.frame.row_samples if model.frame else 1
            given = (given - hop) // row * row + hop
        else:
            _run_until(analyzer, lambda: analyzer.status().ended)
        _run_events(0.2)
        if options.png:
            export.write_png(options.png, picture)
        assert status.capturing
        return Result(
            status.device,
            samples / elapsed,
            frames / elapsed,
            _segments_in(given, options.nfft, fast_noise.FILE_SAMPLES if path else given),
            model.segments,
            source.lost_samples() if options.packets else 0,
            status.capturing,
        )


def _measure_at_its_rate(options: argparse.Namespace) -> Result:
    with fast_noise.noise_file(options.file) if options.file else nullcontext() as path:
        # The analyzer's output rates follow the rate that it is told, so find that first.
        # A guess far too low gives so many outputs that they hold the first trial back.
        paced = options.rate or options.packets
        told = paced or _GUESSED_RATE
        for _ in range(0 if paced else 2):
            told = measure(options, told, 1.0, path).samples_per_second or told
        return measure(options, told, options.seconds, path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="auto")
    feed = parser.add_mutually_exclusive_group()
    feed.add_argument("--rate", type=quantities.parse, help="by default, unpaced")
    feed.add_argument(
        "--file",
        nargs="?",
        const="cf32",
        choices=("cf32", "ci16"),
        help="read a temporary file of 2^27 samples",
    )
    feed.add_argument(
        "--packets", type=quantities.parse, metavar="RATE", help="of ci16, over loopback"
    )
    parser.add_argument("--before", type=float, default=Trigger.before, metavar="SECONDS")
    parser.add_argument("--buffer", type=float, metavar="SECONDS")
    parser.add_argument("--save", metavar="DIR", help="capture there, half way through")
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
    state = result.capturing
    print(
        f"mask: {'armed' if state.armed else 'FIRED'}; "
        f"buffer: {state.buffer_seconds:.3g} s in {state.buffer_bytes >> 20} MiB; "
        f"saved: {state.written_bytes >> 20} MiB"
    )
    print(
        f"every sample shown: {'yes' if result.is_whole() else 'NO'} ({result.shown} of "
        f"{result.given} segments; {result.lost} samples lost)"
    )
    return 0 if result.is_whole() else 1
