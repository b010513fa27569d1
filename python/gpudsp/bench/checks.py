# SPDX-License-Identifier: GPL-3.0-or-later
"""Holds a run's results to what was put in. Each check raises RuntimeError."""

import csv
import json
import re
import wave
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..sources.busy_band import BURSTS, BURSTS_EDGES, NOISE_DB, BusyBand
from .inputs import CARRIER_DB, CARRIERS, FIL_CHANNELS, Filterbank, Samples

_CLEAR_DB = 10.0
_EDGE_AND_SNR = itemgetter("core:freq_lower_edge", "gpudsp:snr_db")
_OUTPUTS = 64  # of a channel, that are computed


def require(what: str, actual: float, expected: float, tolerance: float = 0) -> None:
    if not abs(actual - expected) <= tolerance:
        raise RuntimeError(f"{what} is {actual:.6g}, and should be {expected:.6g}")


def require_within(what: str, actual: float, least: float, most: float) -> None:
    if not least <= actual <= most:
        raise RuntimeError(f"{what} is {actual:.6g}, and should be {least:g} to {most:g}")


def _welch(x: NDArray[Any], rate: float, nfft: int) -> NDArray[Any]:
    window = np.hanning(nfft + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(x, nfft)[:: nfft // 2]
    psd = (abs(np.fft.fft(segments * window)) ** 2).mean(0) / rate / (window**2).sum()
    if np.iscomplexobj(x):
        return np.fft.fftshift(psd)
    return np.asarray(psd[: nfft // 2 + 1] * np.r_[1, [2] * (nfft // 2 - 1), 1])


def levels(folder: Path) -> NDArray[Any]:
    return np.loadtxt(folder / "psd.csv", delimiter=",", skiprows=1, usecols=1)


def spectrum(file: Samples, samples: int, folder: Path, nfft: int) -> None:
    """A brief run by the definition, and a longer one by its noise and its carriers."""
    decibels = levels(folder)
    if samples == len(file.head):
        expected = _welch(file.head, file.rate, nfft)
        error = abs(10 ** (decibels / 10) - expected) / (expected + expected.max() / 1e9)
        require("the PSD's error", error.max(), 0, 0.05)
    elif file.band:
        floor = decibels[-nfft // 64 :].mean() + 10 * np.log10(file.rate)
        require("the noise in dBFS", floor, NOISE_DB, 0.5)
        for place in CARRIERS:
            near = decibels[round((place + 0.5) * nfft) - 3 :][:7]
            power = (10 ** (near / 10)).sum() * file.rate / nfft
            require("a carrier in dBFS", 10 * np.log10(power), CARRIER_DB, 0.5)


def annotations(meta: Path) -> list[dict[str, Any]]:
    return list(json.loads(meta.read_bytes())["annotations"])


def _bursts(file: Samples, samples: int, events: Iterable[Sequence[float]]) -> None:
    """Events are seconds, a lower edge and an SNR. A burst may be found in parts."""
    if file.band and samples >= file.lengths.unit:
        least, most = (edge * file.rate for edge in BURSTS_EDGES)
        found = {
            round(start * BURSTS)
            for start, low, snr in events
            if least - file.rate / 200 < low < most and snr > _CLEAR_DB
        }
        require("the count of bursts", len(found), round(BURSTS * samples / file.rate))


def annotated_bursts(file: Samples, samples: int, folder: Path) -> None:
    events = annotations(folder / "events.sigmf-meta")
    found = ((e["core:sample_start"] / file.rate, *_EDGE_AND_SNR(e)) for e in events)
    _bursts(file, samples, found)


def extracted_bursts(file: Samples, samples: int, folder: Path) -> None:
    found = (
        (float(meta.name.partition("s_")[0]), *_EDGE_AND_SNR(*annotations(meta)))
        for meta in folder.glob("*.sigmf-meta")
    )
    _bursts(file, samples, found)


def logged_bursts(file: Samples, samples: int, folder: Path) -> None:
    logs = (path.read_bytes().splitlines() for path in folder.glob("events-*.jsonl"))
    events = (json.loads(line) for lines in logs for line in lines)
    _bursts(file, samples, map(itemgetter("start_s", "low_hz", "snr_db"), events))


def channels(
    file: Samples, samples: int, folder: Path, count: int, kept: list[int], taps: Any
) -> None:
    """Each one's length, and its first samples by the channelizer's definition."""
    x = file.head[: _OUTPUTS * count]
    for k in kept:
        path = folder / f"channel_{k:02}.sigmf-data"
        require("a channel's length", path.stat().st_size // 8, samples // count, 1)
        mixed = x * np.exp(-2j * np.pi * k * (np.arange(len(x)) + count + 1) / count)
        expected = np.convolve(taps, mixed)[count - 1 : len(x) : count]
        error = abs(np.fromfile(path, np.complex64, len(expected)) - expected).max()
        require("a channel's error", error, 0, 1e-4 * abs(x).max())


def _calls(band: BusyBand, seconds: float, heard: Sequence[Sequence[Path]]) -> None:
    """Each channel is on for half of the time, and has its own tone."""
    for tone, paths in zip(band.tones, heard, strict=True):
        pieces, rate = [np.zeros(0)], 1
        for path in paths:
            with wave.open(str(path)) as sound:
                rate, frames = sound.getframerate(), sound.readframes(sound.getnframes())
            pieces.append(np.frombuffer(frames, "<i2"))
        audio = np.concatenate(pieces)
        require("a channel's share of time", len(audio) / rate / seconds, 0.5, 0.1)
        loudest = abs(np.fft.rfft(audio[: rate // 4], rate)).argmax()
        require("a channel's tone", float(loudest), tone, 10)


def logged_calls(file: Samples, samples: int, folder: Path) -> None:
    with (folder / "transmissions.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    if file.band and samples >= file.lengths.unit:
        heard: dict[float, list[Path]] = {each: [] for each in file.band.frequencies}
        for row in rows:
            heard[float(row["frequency_hz"])].append(folder / row["file"])
        _calls(file.band, samples / file.rate, list(heard.values()))


def gated_calls(file: Samples, samples: int, folder: Path) -> None:
    """Of one file for each channel."""
    if file.band and samples >= file.lengths.unit:
        heard = [[folder / f"{n}.wav"] for n in range(len(file.band.tones))]
        _calls(file.band, samples / file.rate, heard)


def flags(file: Filterbank, pixels: int, folder: Path) -> None:
    """Of the last spectra, up to one period."""
    mask = np.load(folder / "mask.npy", mmap_mode="r")
    require("the mask's size", mask.size, pixels)
    rows = np.arange(len(mask))[-len(file.period) :] % len(file.period)
    mask, is_hit, before = mask[-len(rows) :], file.is_hit[rows], file.period[rows]
    require("the flagged share of the interference", mask[is_hit].mean(), 1, 0.01)
    require("the flagged share of the noise", mask[~is_hit].mean(), 0, 0.02)
    after = np.memmap(folder / "cleaned.fil", mode="r")[-mask.size :]
    changed = after.reshape(-1, FIL_CHANNELS) != before
    require("the count of other changes", changed[~mask].sum(), 0)
    require("the changed share of the interference", changed[is_hit].mean(), 1, 0.01)


def printed(output: str, noun: str) -> int:
    """The count that a program gives of something."""
    found = re.search(rf"(\d+) {noun}", output)
    return int(found[1]) if found else 0


def pictures(folder: Path, *names: str) -> None:
    for name in names:
        if not (folder / name).read_bytes().startswith(b"\x89PNG"):
            raise RuntimeError(f"{name} is no picture")


def packets(samples: int, each: int, output: str) -> None:
    """A few may be of context."""
    least = -(-samples // each)
    require("the count of packets", printed(output, "packets"), least, 1 + least // 1000)


def payload(file: Samples, data: bytes, samples: int) -> None:
    """Of the first packet."""
    require("a packet's size", len(data), 4 * samples)
    parts = file.head[:samples].astype(complex).view(float) * 2**15
    error = abs(np.frombuffer(data, ">i2") - parts.clip(-(2**15), 2**15 - 1)).max()
    require("a packet's error", error, 0, 1)
