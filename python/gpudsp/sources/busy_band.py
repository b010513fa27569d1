# SPDX-License-Identifier: GPL-3.0-or-later
"""A crowded band of any width, as a file of ci16 that loops without a seam.

Each channel carries narrow FM with a tone of its own for half of each second, and wide
bursts come and go above the channels. All of it is built from frames of 10 ms, in which
every tone has whole periods, so a second at 375 MS/s takes only a few to make.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.complex64]

BANDWIDTH = 11e3  # of a channel
DEVIATION = 1500.0
BURSTS = 10  # in each second

NOISE_DB = -40.0  # of the whole band, in dBFS
_CALL_SNR_DB, _BURST_SNR_DB = 25.0, 15.0
_FRAMES = 100  # in a second, and so also the hertz between a frame's bins
_CALL_BINS = 240
_SHIFTS = 4  # groups of channels that come on in turn
_CHANNELS_EDGES, BURSTS_EDGES, _BURST_WIDTH = (-0.45, 0.3), (0.33, 0.45), 0.02
_LEAST_SPACING = 35e3


class BusyBand:
    """Channel n lies at `frequencies[n]` from the centre, and carries `tones[n]`."""

    def __init__(self, rate: float, channels: int, seed: int = 0) -> None:
        low, high = (edge * rate for edge in _CHANNELS_EDGES)
        if rate % _FRAMES or not 1e5 <= rate <= 1e9:
            raise ValueError(f"rate={rate:g}: must be whole hundreds from 100k to 1G")
        if not 1 <= channels <= (most := int((high - low) / _LEAST_SPACING)):
            raise ValueError(
                f"channels={channels}: must be from 1 to {most} at this rate"
            )
        self.rate, self._length = rate, int(rate) // _FRAMES
        self._random = random = np.random.default_rng(seed)
        places = (np.arange(channels) + random.uniform(0.4, 0.6, channels)) / channels
        self.frequencies = np.round((low + (high - low) * places) / _FRAMES) * _FRAMES
        self.tones = random.integers(4, 16, channels) * float(_FRAMES)
        self.channel_noise_db = NOISE_DB + 10 * np.log10(BANDWIDTH / rate)

    def write(self, path: str | Path) -> None:
        """One second of it."""
        length, random = self._length, self._random
        noise = random.standard_normal(4 * length, np.float32).view(np.complex64)
        noise *= _amplitude(NOISE_DB) / 2**0.5
        # Noise that came again as it was would have lines, which the detector finds.
        signs = random.choice(np.array([-1, 1], np.float32), 2 * length)
        calls = [self._calls(shift) for shift in range(_SHIFTS)]
        with Path(path).open("wb") as file:
            for index in range(_FRAMES):
                first, other = random.integers(length, size=2)
                frame = noise[first:][:length] * signs[other:][:length]
                for shift, signal in enumerate(calls):
                    into = (index - shift * _FRAMES // _SHIFTS) % _FRAMES
                    frame += _keyed(signal, into, _FRAMES // 2)
                if (into := index % (_FRAMES // BURSTS)) == 0:
                    burst = self._burst()
                frame += _keyed(burst, into, 3)
                np.rint(frame.view(np.float32) * 2**15).astype("<i2").tofile(file)

    def _calls(self, shift: int) -> Signal:
        bins = np.zeros(self._length, complex)
        time = np.arange(_CALL_BINS) / (_CALL_BINS * _FRAMES)
        offsets = np.fft.fftfreq(_CALL_BINS, 1 / _CALL_BINS).round().astype(int)
        for n in range(shift, len(self.tones), _SHIFTS):
            start, lag = self._random.uniform(0, 2 * np.pi, 2)
            swing = np.sin(2 * np.pi * self.tones[n] * time + lag)
            call = np.exp(1j * (start + DEVIATION / self.tones[n] * swing))
            centre = round(self.frequencies[n] / _FRAMES)
            bins[centre + offsets] += np.fft.fft(call, norm="forward")
        return _frame_of(bins, self.channel_noise_db + _CALL_SNR_DB)

    def _burst(self) -> Signal:
        """Subcarriers with random phases."""
        bins, count = np.zeros(self._length, complex), int(_BURST_WIDTH * self._length)
        low, high = (int(edge * self._length) for edge in BURSTS_EDGES)
        first = self._random.integers(low, high - count)
        bins[first : first + count] = np.exp(2j * np.pi * self._random.random(count))
        return _frame_of(bins, NOISE_DB + _BURST_SNR_DB - 10 * np.log10(self._length))


def _frame_of(bins: NDArray[np.complex128], level: float) -> Signal:
    return np.fft.ifft(bins * _amplitude(level), norm="forward").astype(np.complex64)


def _keyed(signal: Signal, index: int, frames: int) -> Signal | float:
    """Its part in a frame, if it is on for so many. Ramps keep it from splattering."""
    if index not in (0, frames - 1):
        return signal if index < frames else 0.0
    rise = np.minimum(np.linspace(0, 4, len(signal), dtype=np.float32), 1)
    ramp = np.sin(np.pi / 2 * rise) ** 2
    faded: Signal = signal * (ramp if index == 0 else ramp[::-1])
    return faded


def _amplitude(level: float) -> float:
    return float(10 ** (level / 20))
