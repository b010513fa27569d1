# SPDX-License-Identifier: GPL-3.0-or-later
"""Times whole calls on arrays, each beside its peer, and array_block in a flowgraph."""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any

import numpy as np
from gnuradio import blocks, gr

from .. import fast_noise, flag_types, optional
from ..arrays import array_block, welch
from ..arrays.libraries import Array
from ..gpudsp_python import channelizer
from ..sources import recording_source
from . import Case, Row

_BINS, _CHANNELS, _SUMMED = 4096, 64, 256
_SHORT_CALL, _SHORT_ROW = 2**16, 1024  # samples
_REPEATS, _SECONDS = 7, 0.1

Work = Callable[[], Any]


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
        with optional.SCIPY.needed_for("the baseline"):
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
        rate = self._rate(ours, x.size)
        note = f"a call takes {x.size / rate * 1e6:.0f} us" if most else ""
        return Row(rate, "CuPy's welch", self._rate(peer, x.size), note)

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--samples",
        type=flag_types.whole_number(_SHORT_CALL, 2**32),
        default=2**26,
        metavar="N",
        help="in each array (default: 2^26)",
    )


def cases(args: argparse.Namespace) -> Iterator[Case]:
    has_gpu = args.device.startswith("cuda")
    if not has_gpu:
        print("The GPU cases are left out.")
    yield from Cases(args.samples // _SHORT_CALL * _SHORT_CALL).by_name(has_gpu).items()
