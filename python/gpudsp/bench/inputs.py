# SPDX-License-Identifier: GPL-3.0-or-later
"""The files on which the commands are timed, and what is known to be in them."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, gr
from numpy.typing import NDArray

from ..errors import GpudspError
from ..gpudsp_python import filterbank_sink
from ..monitoring import rtl_power
from ..sources import Mode, Options
from ..sources.busy_band import BusyBand
from ..sources.formats import describe
from ..sources.recorded import File
from . import peers
from .timing import SCALE, Lengths

LEAST_BRIEF, MOST_BRIEF = 1 << 12, 1 << 20  # samples
CARRIERS, CARRIER_DB = (-0.48, -0.465, 0.315, 0.47), -45.0  # over the rate; in dBFS
FIL_CHANNELS, FIL_SECONDS = 1024, 64e-6  # of a spectrum
FIL_PERIOD = 2048  # spectra, which repeat
LOG_BINS, LOG_LINES, LOG_SECONDS = 1024, 8640, 10  # a day of `monitor`'s defaults


@dataclass
class Samples:
    """A recording. `band` is what it holds, if that is known."""

    path: Path
    options: Options
    band: BusyBand | None = None

    def __post_init__(self) -> None:
        self._recording = recording = describe(str(self.path), self.options)
        self.rate, self.centre = recording.rate, recording.common_centre() or 0.0
        unit = (recording.samples or 0) // SCALE
        if unit < 2 * LEAST_BRIEF:
            raise GpudspError(
                f"{self.path}: a file of {2 * LEAST_BRIEF * SCALE} samples is the least "
                "that can be timed"
            )
        brief = min(max(unit // SCALE, LEAST_BRIEF), MOST_BRIEF)
        self.lengths = Lengths(brief, unit, self.rate)

    def words(self, samples: int) -> list[object]:
        """That give a command so many."""
        given = self.options
        words = [self.path, "--seconds", samples / self.rate, *["--iq"] * given.iq]
        words += ["--format", given.format.name] if given.format else []
        words += ["--rate", given.rate] if given.rate else []
        return words + ([] if given.channel is None else ["--channel", given.channel])

    @property
    def is_raw(self) -> bool:
        """Whether the peers can read it."""
        each, kind = self._recording, self._recording.sample_type
        is_plain = not (each.unpack or each.is_inverted or kind.used_bits)
        is_whole = each.channels == len(each.captures) == 1 and not each.start.more
        is_aligned = each.start.offset % kind.size == 0
        return kind.name in peers.TYPES and is_plain and is_whole and is_aligned

    def raw(self, samples: int) -> peers.Raw:
        each = self._recording
        kind = each.sample_type.name
        return peers.Raw(str(each.path), each.start.offset, kind, self.rate, samples)

    @cached_property
    def head(self) -> NDArray[Any]:
        """The brief stretch, in double precision, with a full scale of 1."""
        with closing(File(self._recording, Mode())) as source:
            kind = source.sample_type
            values = kind.view(source.read(0, self.lengths.brief))
        if kind.kind == "f":
            return values.astype(complex if kind.is_complex else float)
        values = (values - 127.5 * (kind.kind == "u")) / 2 ** (kind.bits - 1)
        return np.asarray(values.view(complex)[:, 0] if kind.is_complex else values)


def repeat(path: Path, values: NDArray[Any], count: int) -> None:
    """Adds so many of the values to the file, from their start again as they run out."""
    with path.open("ab") as file:
        for start in range(0, count, len(values)):
            values[: count - start].tofile(file)


def busy_band(folder: Path, band: BusyBand, seconds: int) -> Samples:
    """With carriers that stay on, where the band has nothing else."""
    path = folder / "band.cs16"
    band.write(path)
    second = np.fromfile(path, "<i2")
    time = np.arange(200)  # which holds whole periods of each
    tones = sum(np.exp(2j * np.pi * place * time) for place in CARRIERS)
    parts = np.asarray(tones * 10 ** (CARRIER_DB / 20) * 2**15).view(float)
    second += np.resize(parts.round().astype("<i2"), len(second))
    path.unlink()
    repeat(path, second, SCALE * seconds * len(second))
    return Samples(path, Options(rate=band.rate), band)


class Filterbank:
    """SIGPROC files of 8 bits: noise, with interference where `is_hit` says."""

    def __init__(self, folder: Path, spectra: int, seed: int) -> None:
        random, shape = np.random.default_rng(seed), (FIL_PERIOD, FIL_CHANNELS)
        self.is_hit = np.zeros(shape, bool)
        for start in range(0, FIL_PERIOD, 64):
            channel = random.integers(FIL_CHANNELS - 4)
            self.is_hit[start : start + 48, channel : channel + 4] = True
        self.is_hit[100::256] = True
        levels = random.normal(96, 8, shape) + 64 * self.is_hit
        self.period = levels.round().astype(np.uint8)
        self._folder, pixels = folder, FIL_CHANNELS * spectra
        self.lengths = Lengths(FIL_CHANNELS * 256, pixels, FIL_CHANNELS / FIL_SECONDS)

    def path(self, pixels: int) -> Path:
        path = self._folder / f"{pixels}.fil"
        if not path.exists():
            sink = filterbank_sink(str(path), FIL_CHANNELS, 1e9, 1e5, FIL_SECONDS, bits=8)
            first = self.period[0, ::-1].tolist()  # the sink turns it round
            top = gr.top_block()
            top.connect(blocks.vector_source_f(first, False, FIL_CHANNELS), sink)
            top.run()
            rest = np.roll(self.period, -1, 0).ravel()
            repeat(path, rest, pixels - FIL_CHANNELS)
        return path


def logs(folder: Path, values: int, seed: int) -> Path:
    """A folder as `monitor` leaves it, with so many levels and no events."""
    place = folder / f"logs-{values}"
    if place.exists():
        return place
    place.mkdir()
    random = np.random.default_rng(seed)
    for kind, low, high in (("spectra", -100, -90), ("occupancy", 0, 1)):
        rows = random.uniform(low, high, (64, LOG_BINS))
        with (place / f"{kind}-1970-01-01.csv").open("wb") as file:
            for n in range(values // LOG_BINS):
                head = rtl_power.Head(n * LOG_SECONDS, 1e8, 1e8 + LOG_BINS * 1e3, 1e3)
                file.write(rtl_power.line(head, 1000, rows[n % len(rows)], 2))
    return place
