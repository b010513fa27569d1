# SPDX-License-Identifier: GPL-3.0-or-later
"""Times `gpudsp scan` as a whole, on cached ci16 files that it makes.

Run it as `python3 -m gnuradio.gpudsp.survey.speed`.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..flag_types import whole_number

_PIECE = 1 << 24  # samples, which repeat
_BURST = 1 << 15
_NOISE = 300.0
_CARRIERS, _CARRIER_BINS = 3000, 32768
_BURSTS = 10_000  # in 2^30 samples

Band = NDArray[np.complex64]


def _noise(random: np.random.Generator) -> Band:
    return random.standard_normal(2 * _PIECE, np.float32).view(np.complex64) * _NOISE


def _add_bursts(band: Band, random: np.random.Generator) -> int:
    """Each is 20 bins of 1024 wide, and 20 dB over the noise."""
    count = -(-_BURSTS * _PIECE // 2**30)
    for start in np.arange(count) * (_PIECE // count) + _BURST:
        bins = np.zeros(_BURST, complex)
        used = random.integers(-_BURST // 3, _BURST // 3) + np.arange(_BURST // 50)
        bins[used] = np.exp(2j * np.pi * random.random(len(used)))
        band[start : start + _BURST] += (
            10 * _NOISE * (2 * _BURST) ** 0.5 * np.fft.ifft(bins)
        )
    return count


def _add_carriers(band: Band, random: np.random.Generator) -> None:
    """Each is 15 dB over the noise in its bin."""
    bins = np.zeros(_CARRIER_BINS, complex)
    places = np.arange(_CARRIERS) * _CARRIER_BINS // _CARRIERS + 5
    bins[places] = np.exp(2j * np.pi * random.random(_CARRIERS))
    band.reshape(-1, _CARRIER_BINS)[:] += (
        10 * _NOISE * _CARRIER_BINS**0.5 * np.fft.ifft(bins)
    )


def _write(path: Path, band: Band, samples: int) -> None:
    values = band.view(np.float32).round().astype("<i2")
    with path.open("wb") as file:
        for _ in range(samples // _PIECE):
            values.tofile(file)


def _time(path: Path, flags: list[str], events: int | None) -> float:
    """The median of three runs, after one that is checked."""
    command = [sys.executable, "-m", "gnuradio.gpudsp", "scan", str(path), *flags]
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run([*command, "--out", path.parent], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    if events is not None:
        meta = json.loads((path.parent / "events.sigmf-meta").read_bytes())
        if abs((found := len(meta["annotations"])) - events) > events / 50:
            sys.exit(f"{' '.join(flags)} found {found} events, and there are {events}")
    return statistics.median(seconds[1:])


def main() -> None:
    """Print a line for each case."""

    def case(name: str, flags: str, events: int | None = None, parts: int = 1) -> None:
        given = [*flags.split(), "--device", args.device]
        whole = _time(path, given, events)
        line = f"{name:14} {flags:22} {whole:6.2f} s"
        if parts > 1:
            stretch = ["--seconds", str(samples // parts / 1e8)]
            further = samples - samples // parts
            rate = further / (whole - _time(path, given + stretch, None))
            line += f", and {rate / 1e9:.2f} GS/s for further samples"
        print(line, flush=True)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=whole_number(_PIECE, 2**36), default=2**30)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    samples, random = args.samples // _PIECE * _PIECE, np.random.default_rng(args.seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "band_1000M_100000k.cs16")
        _write(path, band := _noise(random), samples)
        case("noise", "", parts=8)
        case("noise", "--flag", 0, parts=8)
        case("noise", "--nfft 1048576")
        bursts = _add_bursts(band, random) * samples // _PIECE
        _write(path, band, samples)
        case(f"{bursts} bursts", "--flag", bursts, parts=8)
        _add_carriers(band := _noise(random), random)
        _write(path, band, samples)
        case(
            f"{_CARRIERS} carriers", f"--flag --nfft {_CARRIER_BINS}", _CARRIERS, parts=8
        )


if __name__ == "__main__":
    main()
