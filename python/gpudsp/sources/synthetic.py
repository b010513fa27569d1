# SPDX-License-Identifier: GPL-3.0-or-later
"""The synthetic band that SOURCE `demo` stands for: 2.4 MS/s of cf32, from a seed.

    from gnuradio.gpudsp.sources import synthetic
    samples = synthetic.band(2_400_000)  # the first second

The constants below say what lies where. Frequencies are offsets from the centre in Hz,
and levels are a signal's whole power in dBFS while it is on. The band has no end, and
each sample depends only on its index and the seed.
"""

import sys
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .formats import SampleType
from .reader import Reader
from .source import Samples

Signal = NDArray[np.complex64]


class Carrier(NamedTuple):
    """A steady tone."""

    offset: float
    level: float


class Station(NamedTuple):
    """Narrow FM on the channel grid, modulated by one audio tone."""

    channel: int  # centred at channel * CHANNEL_SPACING
    tone: float
    level: float


class Caller(NamedTuple):
    """Narrow FM that is keyed now and then, modulated by one audio tone."""

    offset: float
    tone: float
    ctcss: float  # 0 for none
    level: float
    first_frame: int


RATE = 2_400_000
CENTRE = 434e6
SECONDS = 2.0  # the length of `demo` as a recording
NOISE_DENSITY = -120.0  # dBFS/Hz

# A channelizer with 50 channels gives each station at the audio rate of 48 kS/s.
CHANNELS = 50
CHANNEL_SPACING = RATE // CHANNELS
FM_DEVIATION = 5e3
STATIONS = (
    Station(-22, 400.0, -34.0),
    Station(-20, 650.0, -42.0),
    Station(-19, 1000.0, -37.0),
    Station(-17, 1550.0, -46.0),
    Station(-15, 2300.0, -40.0),
)
CARRIERS = (Carrier(-600e3, -32.0), Carrier(60e3, -55.0), Carrier(1125e3, -76.0))

# The hopper takes one of these frequencies in each frame.
HOPS = tuple(-500e3 + 60e3 * step for step in range(8))
HOP_LEVEL = -44.0

# The chirp rises from the first edge to the second, then starts again.
CHIRP_EDGES = (140e3, 480e3)
CHIRP_FRAMES = 25
CHIRP_LEVEL = -46.0

# A wide signal is on for the first frames of each cycle. In the gap comes one
# short burst inside the same band, too weak to show in the average or in a peak hold.
WIDE_EDGES = (600e3, 1000e3)
WIDE_LEVEL = -30.0
WIDE_FRAMES = 6
CYCLE_FRAMES = 10
BURST_OFFSETS = (700e3, 800e3, 900e3)
BURST_SAMPLES = 12_000  # 5 ms
BURST_LEVEL = -52.0

# Callers lie on three rasters of 12.5 kHz, and come on in turn once SECONDS have passed.
CALL_DEVIATION, CTCSS_DEVIATION = 1500.0, 350.0
CALL_FRAMES = 60
CALL_PERIOD = 400  # frames
CALLERS = tuple(
    Caller(offset, 400.0 + 100 * n, 100.0 * (n % 2), -45.0 - 3 * (n % 5), 105 + 15 * n)
    for n, offset in enumerate(
        first + 12.5e3 * step
        for first, count in ((-681.25e3, 4), (496.25e3, 8), (1018.75e3, 8))
        for step in range(count)
    )
)

FRAME = 48_000  # samples made at once: 20 ms, a whole period of every steady signal
_RAMP = 1200  # samples in which a signal comes on, so that it does not splatter


def band(count: int, start: int = 0, seed: int = 0) -> Signal:
    """Make `count` samples of the band, from index `start`."""
    first, skip = divmod(start, FRAME)
    frames = [_frame(first + n, seed) for n in range(max(-(-(skip + count) // FRAME), 1))]
    return np.concatenate(frames)[skip : skip + count]


class SyntheticReader(Reader):
    """The first `seconds` of the band, or all of it for None, made as they are read."""

    def __init__(self, seconds: float | None = SECONDS, seed: int = 0) -> None:
        self.name = "demo"
        self.sample_type = SampleType.parse("cf32")
        self.rate = RATE
        self.centre = CENTRE
        self.samples = None if seconds is None else round(seconds * RATE)
        self._unread = range(sys.maxsize if self.samples is None else self.samples)
        self._seed = seed

    def read_into(self, out: Samples) -> int | None:
        if not self._unread:
            return None
        first = self._unread[0]
        count = min(len(out), len(self._unread), FRAME - first % FRAME)
        out[:count] = band(count, first, self._seed).view(np.uint8).reshape(count, -1)
        self._unread = self._unread[count:]
        return count


def _frame(index: int, seed: int) -> Signal:
    random = np.random.default_rng([seed, index])
    noise = random.standard_normal(2 * FRAME, np.float32).view(np.complex64)
    frame: Signal = _steady() + noise * _amplitude(NOISE_DENSITY) * (RATE / 2) ** 0.5
    frame += _pulse(HOPS[random.integers(len(HOPS))], HOP_LEVEL, FRAME)
    frame += _chirp(index % CHIRP_FRAMES)
    step = index % CYCLE_FRAMES
    if step < WIDE_FRAMES:
        frame += _fade(_wide(random), True, True)
    elif step == CYCLE_FRAMES - 2:
        offset = BURST_OFFSETS[random.integers(len(BURST_OFFSETS))]
        at = random.integers(FRAME - BURST_SAMPLES)
        frame[at : at + BURST_SAMPLES] += _pulse(offset, BURST_LEVEL, BURST_SAMPLES)
    for caller in CALLERS:
        into = (index - caller.first_frame) % CALL_PERIOD
        if index >= caller.first_frame and into < CALL_FRAMES:
            frame += _fade(_call(caller).copy(), into == 0, into == CALL_FRAMES - 1)
    return frame


@cache
def _call(caller: Caller) -> Signal:
    time = np.arange(FRAME) / RATE
    turns = caller.offset * time + _swing(caller.tone, CALL_DEVIATION, time)
    if caller.ctcss:
        turns += _swing(caller.ctcss, CTCSS_DEVIATION, time)
    return _wave(turns, caller.level)


def _swing(
    tone: float, deviation: float, time: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The turns by which a tone modulates a carrier's frequency."""
    sine: NDArray[np.float64] = np.sin(2 * np.pi * tone * time)
    return deviation / (2 * np.pi * tone) * sine


@cache
def _steady() -> Signal:
    time = np.arange(FRAME) / RATE
    total = np.zeros(FRAME, np.complex64)
    for offset, level in CARRIERS:
        total += _wave(offset * time, level)
    for channel, tone, level in STATIONS:
        swing = _swing(tone, FM_DEVIATION, time)
        total += _wave(channel * CHANNEL_SPACING * time + swing, level)
    return total


@cache
def _pulse(offset: float, level: float, samples: int) -> Signal:
    return _fade(_wave(offset * np.arange(samples) / RATE, level), True, True)


@cache
def _chirp(step: int) -> Signal:
    time = (step * FRAME + np.arange(FRAME)) / RATE
    low, high = CHIRP_EDGES
    slope = (high - low) * RATE / (CHIRP_FRAMES * FRAME)
    sweep = _wave((low + slope / 2 * time) * time, CHIRP_LEVEL)
    return _fade(sweep, step == 0, step == CHIRP_FRAMES - 1)


def _wide(random: np.random.Generator) -> Signal:
    """One frame of subcarriers with random phases, as in OFDM."""
    low, high = (round(edge * FRAME / RATE) for edge in WIDE_EDGES)
    bins = np.zeros(FRAME, np.complex64)
    bins[low:high] = _wave(random.random(high - low), WIDE_LEVEL) / (high - low) ** 0.5
    return np.fft.ifft(bins, norm="forward").astype(np.complex64)


def _wave(turns: NDArray[np.float64], level: float) -> Signal:
    wave: Signal = (_amplitude(level) * np.exp(2j * np.pi * turns)).astype(np.complex64)
    return wave


def _fade(signal: Signal, at_start: bool, at_end: bool) -> Signal:
    ramp = np.sin(np.linspace(0, np.pi / 2, _RAMP)) ** 2
    if at_start:
        signal[:_RAMP] *= ramp
    if at_end:
        signal[-_RAMP:] *= ramp[::-1]
    return signal


def _amplitude(level: float) -> float:
    return float(10 ** (level / 20))
