# SPDX-License-Identifier: GPL-3.0-or-later
"""Times whole calls on arrays, each beside its peer, and array_block in a flowgraph.

python3 -m gnuradio.gpudsp.arrays.speed [--only REGEX] [--samples N] [--json FILE]
"""

import argparse
import importlib.util
import json
import re
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gnuradio import blocks, gr

from .. import fast_noise, quantities
from ..gpudsp_python import channelizer, cuda_problem, gpus
from ..sources import recording_source
from . import array_block, welch
from .libraries import Array

_BINS, _CHANNELS, _SUMMED = 4096, 64, 256
_SHORT_CALL, _SHORT_ROW = 2**16, 1024  # samples
_REPEATS, _SECONDS = 7, 0.1

Work = Callable[[], Any]


class Row(NamedTuple):
    """In samples a second, as gpudsp-bench's."""

    rate: float
    baseline: str
    baseline_rate: float


def _require_close(actual: Array, expected: Array, tolerance: float) -> None:
    error = float(abs(actual - expected).max() / abs(expected).max())
    if actual.shape != expected.shape or not error <= tolerance:
        raise RuntimeError(f"a result is wrong by {error:.2g} of its peak")


def _seconds(work: Work) -> float:
    """The median of warm calls: at least 3, and as many as take about a second."""
    times: list[float] = []
    while len(times) < 4 or (len(times) < 1000 and sum(times[1:]) < 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def _channels_of(samples: Array, taps: Array) -> Array:
    """The channelizer's definition, in double, for samples that repeat."""
    newest_first = samples.reshape(-1, _CHANNELS)[:, ::-1].astype(complex)
    rows = np.pad(taps, (0, -len(taps) % _CHANNELS)).reshape(-1, _CHANNELS)
    branches = sum(row * np.roll(newest_first, lag, 0) for lag, row in enumerate(rows))
    return np.fft.ifft(branches) * _CHANNELS


def _summed_power(xp: Any, x: Array) -> Array:
    return (xp.abs(x) ** 2).reshape(-1, _SUMMED, _CHANNELS).sum(1)


class Cases:
    def __init__(self, samples: int) -> None:
        self._samples = samples

    @cached_property
    def _host(self) -> Array:
        parts = np.random.default_rng().standard_normal(2 * self._samples, np.float32)
        return parts.view(np.complex64)

    @cached_property
    def _cupy(self) -> Any:
        return importlib.import_module("cupy")

    def _rate(self, work: Work, samples: int) -> float:
        """Of work on the card, with the wait for it."""
        stream = self._cupy.cuda.get_current_stream()
        return samples / _seconds(lambda: (work(), stream.synchronize()))

    def _upload_rate(self, values: Array) -> float:
        return self._rate(partial(self._cupy.asarray, values), values.size)

    def _cupys_welch(self, x: Array, **how: Any) -> Array:
        peer = importlib.import_module("cupyx.scipy.signal").welch
        return peer(x, return_onesided=False, **how)[1]

    def on_cpu(self, **how: Any) -> Row:
        from scipy import signal

        how = {"nperseg": _BINS, "return_onesided": False} | how
        ours = partial(welch, self._host, device="cpu", **how)
        peer = partial(signal.welch, self._host, **how)
        _require_close(ours()[1], peer()[1], 1e-4)
        rates = [self._samples / _seconds(work) for work in (ours, peer)]
        return Row(rates[0], "scipy.signal.welch", rates[1])

    def on_card(self, shape: tuple[int, ...] = (-1,), most: int = 0, **how: Any) -> Row:
        x = self._cupy.asarray(self._host[: most or None]).reshape(shape)
        how = {"nperseg": _BINS} | how
        ours, peer = partial(welch, x, **how), partial(self._cupys_welch, x, **how)
        _require_close(ours()[1], peer(), 1e-4)
        return Row(self._rate(ours, x.size), "CuPy's welch", self._rate(peer, x.size))

    def from_host(self) -> Row:
        ours = partial(welch, self._host, nperseg=_BINS, device="cuda")
        expected = self._cupys_welch(self._cupy.asarray(self._host), nperseg=_BINS)
        _require_close(ours()[1], expected.get(), 1e-4)
        rate = self._samples / _seconds(ours)
        return Row(rate, "cupy.asarray", self._upload_rate(self._host))

    def process(self, on_card: bool) -> Row:
        bank, start = channelizer(_CHANNELS, device="cuda"), self._host[:_SHORT_CALL]
        x = self._cupy.asarray(self._host) if on_card else self._host
        expected = _channels_of(start, bank.taps())
        got = self._cupy.asnumpy(bank.process(x)[: len(expected)])
        _require_close(got[len(got) // 2 :], expected[len(got) // 2 :], 1e-5)
        rate = self._rate(partial(bank.process, x), x.size)
        if on_card:
            return Row(rate, "a copy", self._rate(x.copy, x.size))
        both_ways = self._rate(lambda: self._cupy.asarray(x).get(), x.size)
        return Row(rate, "cupy.asarray and get", both_ways)

    def flowgraph(self, from_file: bool) -> Row:
        bank = channelizer(_CHANNELS, device="cuda")
        ports = [(np.complex64, _CHANNELS)], [(np.float32, _CHANNELS)]
        power = array_block(_summed_power, *ports, _SUMMED, device="cuda")
        last, top = blocks.probe_signal_vf(_CHANNELS), gr.top_block()
        with fast_noise.noise_file() if from_file else nullcontext() as path:
            source = (
                recording_source(path, loop=True, format="cf32", rate=1e9)
                if path
                else fast_noise.NoiseSource("cuda")
            )
            top.connect(source, bank, power, last)
            top.start()
            while power.items_in() * _CHANNELS < 2**29 and not power.error():
                time.sleep(_SECONDS)  # CuPy compiles, and the rings fill
            marks = []
            for _ in range(_REPEATS + 1):
                marks.append((time.perf_counter(), power.items_in() * _CHANNELS))
                time.sleep(_SECONDS)
            source.set_loop(False)
            top.wait()
        if problem := bank.error() or power.error():
            raise RuntimeError(problem)
        if bank.bytes_downloaded() or power.bytes_uploaded():
            raise RuntimeError("the channels crossed the bus")
        sums = _summed_power(np, _channels_of(fast_noise.period(), bank.taps()))
        count = source.nitems_written(0) // (_CHANNELS * _SUMMED)
        _require_close(np.array(last.level()), sums[(count - 1) % len(sums)], 1e-5)
        seconds, samples = np.diff(marks, axis=0).T
        pinned = importlib.import_module("cupyx").empty_pinned(2**25, np.complex64)
        pinned[:] = np.resize(fast_noise.period(), len(pinned))
        upload = partial(self._cupy.empty_like(pinned).set, pinned)
        rate = float(np.median(samples / seconds))
        return Row(rate, "pinned upload", self._rate(upload, len(pinned)))

    def by_name(self, has_gpu: bool) -> dict[str, Callable[[], Row]]:
        on_cpu: dict[str, Callable[[], Row]] = {
            "cpu/welch": self.on_cpu,
            "cpu/welch/median": partial(self.on_cpu, average="median"),
        }
        on_gpu: dict[str, Callable[[], Row]] = {
            "card/welch": self.on_card,
            "card/welch/plain": partial(self.on_card, detrend=False),
            "card/welch/linear": partial(self.on_card, detrend="linear"),
            "card/welch/median": partial(self.on_card, average="median"),
            "card/welch/rows": partial(self.on_card, (-1, _SHORT_ROW), nperseg=256),
            "card/welch/short": partial(self.on_card, most=_SHORT_CALL),
            "card/process": partial(self.process, True),
            "host/welch": self.from_host,
            "host/process": partial(self.process, False),
            "flowgraph/array_block": partial(self.flowgraph, False),
            "file/array_block": partial(self.flowgraph, True),
        }
        return {**(on_gpu if has_gpu else {}), **on_cpu}


def _run(options: argparse.Namespace) -> None:
    problem = cuda_problem() or (not importlib.util.find_spec("cupy") and "no CuPy")
    names = (gpu.name for gpu in gpus() if not gpu.problem)
    print(f"The GPU cases are left out: {problem}" if problem else f"On {next(names)}")
    cases = Cases(max(round(options.samples / _SHORT_CALL), 1) * _SHORT_CALL)
    every = cases.by_name(not problem)
    if not (wanted := list(filter(options.only.search, every))):
        raise ValueError(f"no case for this machine matches '{options.only.pattern}'")
    print(f"{'case':<24} {'GS/s':>9} {'baseline':>9} {'ratio':>7}  baseline is")
    rows = []
    for name in wanted:
        try:
            rate, baseline, theirs = row = every[name]()
        except RuntimeError as error:  # as from a CuPy that cannot sort
            print(f"{name:<24} failed: {error}", flush=True)
            continue
        call = f"; a call takes {_SHORT_CALL / rate * 1e6:.0f} us" * ("short" in name)
        figures = f"{rate / 1e9:9.3f} {theirs / 1e9:9.3f} {rate / theirs:7.2f}"
        print(f"{name:<24} {figures}  {baseline}{call}", flush=True)
        rows.append({"name": name, **row._asdict()})
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    if len(rows) < len(wanted):
        raise RuntimeError(f"{len(wanted) - len(rows)} of the cases failed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to run")
    parser.add_argument("--samples", type=quantities.parse, default=2**26, metavar="N")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the rows")
    try:
        options = parser.parse_args()
        options.only = re.compile(options.only)
        _run(options)
    except (ValueError, RuntimeError, OSError, ImportError, re.error) as error:
        sys.exit(f"speed: {error}")


if __name__ == "__main__":
    main()
