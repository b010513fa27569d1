# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the range and speed of synthetic targets in one frame of an FMCW radar.

A frame is a matrix with a chirp in each row. A target's range sets the frequency of its
beat along a row, and its speed turns the beat's phase from row to row, so one
two-dimensional FFT gathers it into one cell.
"""

import argparse
import sys
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from gnuradio import blocks, gpudsp, gr
from numpy.typing import NDArray

Matrix = NDArray[np.float64]

LIGHT = 299_792_458.0
CARRIER_HZ = 77e9
SWEEP_HZ = 300e6  # while a chirp is sampled
SAMP_RATE = 20e6
SAMPLES = 512  # of a chirp
CHIRPS = 128
CHIRP_PERIOD = 40e-6
NOISE_AMPLITUDE = 0.1
THRESHOLD_DB = 15  # above the map's median, which is noise

# The map's axes. The beat is real, so its negative frequencies only mirror the others.
RANGES = np.arange(SAMPLES // 2) * LIGHT / (2 * SWEEP_HZ)
SPEEDS = np.fft.fftshift(np.fft.fftfreq(CHIRPS, CHIRP_PERIOD)) * LIGHT / (2 * CARRIER_HZ)


class Target(NamedTuple):
    range: float  # metres
    speed: float  # metres a second, away from the radar
    level: float  # dB, where a beat of amplitude 1 is 0


TARGETS = (
    Target(12.0, 0.0, 0.0),
    Target(35.0, -11.0, -10.0),
    Target(35.0, 6.5, -20.0),
    Target(90.0, 15.2, -35.0),  # below the noise in any one sample
)


def beat_signal() -> Matrix:
    """The mixer's output: each echo times the chirp that is being sent, and noise."""
    in_chirp = (np.arange(SAMPLES) - SAMPLES / 2) / SAMP_RATE
    in_frame = (np.arange(CHIRPS)[:, None] - CHIRPS / 2) * CHIRP_PERIOD + in_chirp
    sent_hz = CARRIER_HZ + in_chirp * SWEEP_HZ * SAMP_RATE / SAMPLES
    beat = np.random.default_rng(1).normal(0, NOISE_AMPLITUDE, (CHIRPS, SAMPLES))
    for target in TARGETS:
        delay = 2 * (target.range + target.speed * in_frame) / LIGHT
        beat += 10 ** (target.level / 20) * np.cos(2 * np.pi * sent_hz * delay)
    return beat


def range_doppler_map(beat: Matrix) -> Matrix:
    """Levels in dB, with a row for each of SPEEDS and a column for each of RANGES."""
    cells = CHIRPS * SAMPLES
    # Without a window, a strong target's sidelobes would hide the weak ones.
    window = np.outer(np.hanning(CHIRPS), np.hanning(SAMPLES))
    sink = blocks.vector_sink_f(cells, reserve_items=1)
    flowgraph = gr.top_block()
    flowgraph.connect(
        blocks.vector_source_f(beat.ravel()),
        blocks.stream_to_vector(gr.sizeof_float, cells),
        blocks.multiply_const_vff(window.ravel() * 2 / window.sum()),
        gpudsp.fft2d(rows=CHIRPS, cols=SAMPLES, shift=True, input="rf32"),
        blocks.complex_to_mag_squared(cells),
        blocks.nlog10_ff(10, cells),
        sink,
    )
    flowgraph.run()
    return np.reshape(sink.data(), (CHIRPS, SAMPLES))[:, SAMPLES // 2 :]


def detect(levels: Matrix) -> list[Target]:
    """The cells that stand above the noise and their eight neighbours, nearest first."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(levels, 1, "edge"), (3, 3))
    peaks = (levels == around.max((2, 3))) & (levels > np.median(levels) + THRESHOLD_DB)
    return sorted(
        Target(RANGES[column], SPEEDS[row], levels[row, column])
        for row, column in np.argwhere(peaks)
    )


def draw(levels: Matrix, found: list[Target], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4), layout="constrained")
    axes = figure.subplots()
    mesh = axes.pcolormesh(RANGES, SPEEDS, levels, vmin=np.median(levels), vmax=0)
    figure.colorbar(mesh, label="Echo level (dB)")
    for target in found:
        place = (target.range, target.speed)
        axes.plot(*place, "wo", markersize=16, fillstyle="none")
        label = f"{target.range:.1f} m, {target.speed:.1f} m/s"
        axes.annotate(label, place, (12, -3), textcoords="offset points", color="white")
    axes.set(xlabel="Range (m)", ylabel="Speed away from the radar (m/s)")
    axes.set_title("Range-Doppler map of synthetic targets")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", metavar="FILE", help="save the map, as in map.png")
    picture = parser.parse_args().picture
    if picture and not find_spec("matplotlib"):
        sys.exit("--picture needs matplotlib; install python3-matplotlib")

    levels = range_doppler_map(beat_signal())
    found = detect(levels)
    for target in found:
        print(f"{target.range:6.1f} m {target.speed:6.1f} m/s {target.level:6.1f} dB")
    if picture:
        draw(levels, found, picture)


if __name__ == "__main__":
    main()
