#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws docs/images/sizes.png from the file of `gpudsp-bench sizes --json FILE`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

PANELS = {
    "welch_psd, 50% overlap": {
        "psd/small": ("Factors up to 13", "C0"),
        "psd/large": ("Factors up to 7", "C2"),
        "psd/prime": ("Primes", "C3"),
    },
    "fft, with window and shift": {
        "fft/smooth": ("Factors up to 7", "C2"),
        "fft/prime": ("Primes", "C3"),
    },
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=Path)
parser.add_argument(
    "--out", type=Path, default=Path(__file__).parents[1] / "images" / "sizes.png"
)
arguments = parser.parse_args()
rows = json.loads(arguments.file.read_text())

figure = Figure(figsize=(9, 6.5), layout="constrained")
for axes, (title, classes) in zip(figure.subplots(2), PANELS.items(), strict=True):
    for prefix, (label, colour) in classes.items():
        own = [row for row in rows if row["name"].startswith(f"{prefix}/")]
        sizes = [int(row["name"].split("/")[2]) for row in own]
        ours = [row["rate"] / 1e9 for row in own]
        cufft = [row["baseline_rate"] / 1e9 for row in own]
        axes.vlines(sizes, cufft, ours, colour, linewidth=0.6, alpha=0.5)
        axes.plot(sizes, ours, "o", color=colour, markersize=4, label=label)
        axes.plot(sizes, cufft, "_", color=colour)
    axes.plot([], [], "k_", label="Bare cuFFT")
    axes.set_xscale("log", base=2)
    axes.set(title=title, xlabel="Size (points)", ylabel="Rate (GS/s of cf32)", ylim=0)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
figure.savefig(arguments.out, dpi=100)
