#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Draws docs/images/spectrometer-response.png. Run it after `. build/activate`."""

from pathlib import Path

import numpy as np
from gnuradio import gpudsp
from matplotlib.figure import Figure

CHANNELS = 256
OFFSETS = np.linspace(-4, 4, 1601)


def response(taps: int, window: str | list[float]) -> np.ndarray:
    """The level in dB that the block gives in one channel, for a tone at each offset."""
    block = gpudsp.spectrometer(CHANNELS, taps, 1, window=window, shift=False)
    turns = np.outer(OFFSETS / CHANNELS, np.arange(taps * CHANNELS))
    tones = np.exp(2j * np.pi * turns).astype(np.complex64)
    power = np.array([block.process(tone)[0, 0] for tone in tones])
    return 10 * np.log10(power * block.rbw() + 1e-20)


figure = Figure(figsize=(9, 3.6), layout="constrained")
wide, close = figure.subplots(1, 2, width_ratios=(2, 1))
for label, color, gain in (
    ("Plain FFT", "0.6", response(1, [1.0] * CHANNELS)),
    ("4 taps", "C0", response(4, "hann")),
    ("16 taps", "C1", response(16, "hann")),
):
    for axes in (wide, close):
        axes.plot(OFFSETS, gain, color, label=label, linewidth=1.2)
wide.set(xlim=(-4, 4), ylim=(-120, 5), ylabel="Gain (dB)")
close.set(xlim=(-0.7, 0.7), ylim=(-10, 1))
for axes in (wide, close):
    axes.grid(alpha=0.3)
close.legend(loc="lower center")
figure.supxlabel("Offset from the channel's centre (channel spacings)", size="medium")
figure.savefig(
    Path(__file__).parents[1] / "images" / "spectrometer-response.png", dpi=100
)
