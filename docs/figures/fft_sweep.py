#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plots the file of `gpudsp-bench fft --json FILE`."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

CLASSES = {"Powers of two": "C0", "Factors 2, 3, 5 and 7": "C2", "Primes": "C3"}
OURS = {"marker": "o", "markersize": 3.5}
CUFFT = {"marker": "o", "markersize": 7, "fillstyle": "none", "linestyle": "", "mew": 0.6}
FFTW = {"linestyle": "--", "linewidth": 1}
COPIES = {"upload": "-", "download": ":"}


def colour_of(size: int) -> str:
    powers, small_factors, primes = CLASSES.values()
    if size.bit_count() == 1:
        return powers
    return small_factors if (2 * 3 * 5 * 7) ** size.bit_length() % size == 0 else primes


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument("--out", type=Path, default="fft-sweep.png")
arguments = parser.parse_args()
rows = {row["name"]: row for row in json.loads(arguments.file.read_text())}
swept = sorted(int(name.split("/")[1]) for name in rows if name.endswith("/planning"))
if not swept:
    parser.error(f"{arguments.file} holds no sweep")


def rates(sizes: list[int], step: str = "", key: str = "rate") -> NDArray[np.float64]:
    return np.array([rows[f"fft/{size}{step}"][key] for size in sizes])


figure = Figure(figsize=(9, 7), layout="constrained")
speed, planning = figure.subplots(2, sharex=True, height_ratios=(2, 1))
for colour in CLASSES.values():
    sizes = [size for size in swept if colour_of(size) == colour]
    speed.plot(sizes, rates(sizes) / 1e9, colour, **OURS)
    speed.plot(sizes, rates(sizes, key="baseline_rate") / 1e9, colour, **CUFFT)
    speed.plot(sizes, rates(sizes, "/upload", "baseline_rate") / 1e9, colour, **FFTW)
    planning.plot(sizes, 1e3 / rates(sizes, "/planning"), colour, **OURS)
    planning.plot(sizes, 1e3 / rates(sizes, "/planning", "baseline_rate"), colour, **FFTW)
for way, style in COPIES.items():
    speed.plot(swept, rates(swept, f"/{way}") / 1e9, color="0.55", linestyle=style)

speed.set(yscale="log", ylabel="Rate (GS/s of cf32)")
planning.set(yscale="log", ylabel="Planning (ms)", xlabel="Size (points)")
planning.set_xscale("log", base=2)
for axes in (speed, planning):
    axes.grid(alpha=0.3)
    axes.yaxis.set_major_formatter("{x:g}")
keys = {name: {"color": colour, "linewidth": 6} for name, colour in CLASSES.items()}
keys |= {"gpudsp.fft, on the card": OURS, "Bare cuFFT": CUFFT, "FFTW, one core": FFTW}
keys |= {
    way.title(): {"color": "0.55", "linestyle": style} for way, style in COPIES.items()
}
handles = [Line2D([], [], **{"color": "k"} | style) for style in keys.values()]
speed.legend(
    handles, keys, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
)
figure.savefig(arguments.out, dpi=100)
