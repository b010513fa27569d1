# SPDX-License-Identifier: GPL-3.0-or-later
"""The description of a recording: all that a reader needs, whatever the file type."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from ...errors import GpudspError, Option
from ...quantities import MOST_HERTZ, show
from . import times
from .sample_types import SampleType

log = logging.getLogger(__name__)

MOST_CHANNELS = 1000  # SigMF's limit


@dataclass(frozen=True)
class Options:
    """What the user says of a source. It overrides what a file says."""

    format: SampleType | None = None
    rate: float | None = None
    freq: float | None = None
    channel: int | None = None
    iq: bool = False
    capture: int | None = None
    start: float | None = None  # the stretch to read, in seconds
    seconds: float | None = None

    @property
    def has_stretch(self) -> bool:
        """Whether they choose less than the whole."""
        return bool(self.start) or self.seconds is not None

    def refuse(self, subject: str, *names: str) -> None:
        """Raise if any of these is given, to a source that takes none of them."""
        if any(getattr(self, name) is not getattr(Options, name) for name in names):
            listed = [part for name in names[:-1] for part in (", ", Option(name))]
            raise GpudspError(
                f"{subject} takes no ", *listed[1:], " or ", Option(names[-1])
            )


@dataclass(frozen=True)
class Capture:
    """A run of samples that share one tuning."""

    offset: int  # in bytes, from the start of the file
    samples: int | None  # None: a pipe, read until it closes
    centre: float | None = None  # Hz
    start_time: str | None = None  # as SigMF writes it
    index: int = 0  # of its first sample, as SigMF's annotations count
    rate: float | None = None  # if not the recording's
    # If the file interrupts it: further offsets, and their part of `samples`.
    more: tuple[tuple[int, int], ...] = ()

    @property
    def first_samples(self) -> int | None:
        """How many lie at `offset`."""
        return self.samples and self.samples - sum(count for _, count in self.more)

    @property
    def time(self) -> tuple[int, float] | None:
        """The start time in whole seconds since 1970, and a fraction."""
        return times.parse(self.start_time or "")


@dataclass(frozen=True)
class Target:
    """What a telescope observed, as its header spells it."""

    name: str = ""
    ra: str = ""  # hh:mm:ss
    dec: str = ""  # dd:mm:ss
    telescope: str = ""


@dataclass(frozen=True)
class Recording:
    """Where the samples of one channel lie, and what they mean."""

    name: str  # for messages and titles
    path: Path | None  # the file that holds the samples; None for standard input
    sample_type: SampleType
    rate: float
    captures: tuple[Capture, ...]
    channels: int = 1  # interleaved sample by sample
    channel: int = 0  # the one to read
    metadata: Path | None = None  # where that is a file of its own
    first_index: int = 0  # of the file's first sample: SigMF's core:offset
    skipped: float = 0.0  # the seconds before the chosen stretch
    sound_channels: int = 0  # of a sound file, which may hold audio and not I and Q
    polarisations: int = 0  # if the file says that so many channels in a row are those
    is_inverted: bool = False  # whether the band is stored upside down
    target: Target = Target()
    # Gives a temporary file that the offsets refer to, if `path` is compressed or coded.
    unpack: Callable[["Recording"], IO[bytes]] | None = None
    unpacks_one_channel: bool = False

    @property
    def interleaving(self) -> tuple[int, int]:
        """The channels in the file that is read, and the place of ours among them."""
        return (1, 0) if self.unpacks_one_channel else (self.channels, self.channel)

    @property
    def frame_size(self) -> int:
        """Bytes from one sample of a channel to its next."""
        return self.sample_type.size * self.interleaving[0]

    @property
    def samples(self) -> int | None:
        """The length, or None for a pipe."""
        counts = [c.samples for c in self.captures if c.samples is not None]
        return sum(counts) if counts else None

    @property
    def start(self) -> Capture:
        """The capture that holds the first sample."""
        return next((c for c in self.captures if c.samples), self.captures[0])

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """A name by which to open the samples, and keep them open afterwards."""
        if self.unpack:
            with self.unpack(self) as file:
                yield Path(f"/proc/self/fd/{file.fileno()}")
        else:
            # Absolute, since a file may be called "-".
            yield self.path.absolute() if self.path else Path("-")

    def paired(self) -> "Recording":
        """The same bytes, with two real channels taken as I and Q."""
        if self.channels != 2 or self.sample_type.is_complex:
            raise GpudspError(
                f"{self.name}: ",
                Option("iq", True),
                f" needs two real channels, and this has "
                f"{self.channels} of {self.sample_type.name}",
            )
        pair = replace(self.sample_type, is_complex=True)
        return replace(self, sample_type=pair, channels=1)

    def several_tunings(self) -> list[float]:
        """The centres, if they differ and the captures can be stitched; or else none."""
        read = [each for each in self.captures if each.samples != 0]
        stated = [each.centre for each in read if each.centre is not None]
        has_one_rate = len({each.rate or self.rate for each in read}) == 1
        can_stitch = has_one_rate and len(stated) == len(read) and len({*stated}) > 1
        return sorted({*stated}) if can_stitch else []

    def common_centre(self) -> float | None:
        """The tuning that the captures share, for work that cannot follow a retune."""
        read = {n: c for n, c in enumerate(self.captures) if c.samples != 0}
        rates = sorted({c.rate or self.rate for c in read.values()})
        stated = sorted({c.centre for c in read.values() if c.centre is not None})
        untuned = [n for n, c in read.items() if c.centre is None]
        for values, kind, unit in ((stated, "tunings", "Hz"), (rates, "rates", "S/s")):
            if len(values) > 1:
                raise GpudspError(
                    f"{self.name} has {len(values)} {kind}, from {show(values[0], unit)} "
                    f"to {show(values[-1], unit)}; choose one capture with ",
                    Option("capture", "N"),
                    f" (0 to {len(self.captures) - 1})",
                )
        if stated and untuned:
            log.warning(
                "%s: capture %d states no frequency; taking it to be %s like the rest",
                self.name,
                untuned[0],
                show(stated[0], "Hz"),
            )
        return stated[0] if stated else None


def checked_rate(name: str, origin: str, rate: float) -> float:
    """A rate that `origin`, such as "its name", states, within the limits of --rate."""
    if not 1 <= rate <= MOST_HERTZ:
        raise GpudspError(
            f"{name}: by {origin} the rate is {rate:g}, which is not from 1 to "
            f"{MOST_HERTZ:g}; give ",
            Option("rate"),
        )
    return float(rate)


def checked_centre(name: str, origin: str, centre: float) -> float:
    """The same for a centre frequency."""
    if not abs(centre) <= MOST_HERTZ:
        raise GpudspError(
            f"{name}: by {origin} the centre is {centre:g} Hz, which is beyond "
            f"{MOST_HERTZ:g}; give ",
            Option("freq"),
        )
    return float(centre)


def whole_samples(name: str, size: int, frame_size: int, stated: int = 0) -> int:
    """Count the samples in `size` bytes, with a warning if some are missing.

    `stated` is the size that a header gives.
    """
    samples, extra = divmod(size, frame_size)
    faults = []
    if samples < stated // frame_size:
        faults.append(
            f"is cut short: it holds {samples} of the {stated // frame_size} samples "
            "that its header states"
        )
    if extra:
        faults.append(
            f"ends in the middle of a sample ({extra} of {frame_size} bytes), which is "
            "left out"
        )
    if samples and faults:
        log.warning("%s %s", name, ", and ".join(faults))
    return samples


def require_room(name: str, size: int, *advice: str | Option) -> None:
    """Refuse a file that unpacks to more than a temporary file can hold."""
    folder = tempfile.gettempdir()
    if size > (free := shutil.disk_usage(folder).free):
        raise GpudspError(
            f"{name} unpacks to {size} bytes, and {folder} has room for {free}; set "
            "TMPDIR to a folder with more",
            *advice,
        )


def with_header(
    path: Path, stored: SampleType, channels: int, rate: float, options: Options
) -> Recording:
    """A file whose header gives its layout, with no captures yet.

    Two real channels are I and Q unless one of them is asked for.
    """
    name, sample_type = str(path), options.format or stored
    if sample_type.is_complex and not stored.is_complex:
        channels = max(channels // 2, 1)
    rate = options.rate or checked_rate(name, "its header", rate)
    recording = Recording(name, path, sample_type, rate, (), channels)
    is_pair = channels == 2 and not sample_type.is_complex and options.channel is None
    return recording.paired() if is_pair and not options.iq else recording
