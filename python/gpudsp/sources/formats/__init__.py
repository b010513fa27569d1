# SPDX-License-Identifier: GPL-3.0-or-later
"""Describes recordings: their sample type, rate, tunings, and where the samples lie.

No samples are read here. A reader needs only the `Recording` that `describe` returns.
"""

import logging
from dataclasses import replace
from pathlib import Path

from ...errors import GpudspError, Option
from . import (
    archives,
    containers,
    dada,
    decoded,
    names,
    npy,
    raw,
    sdriq,
    sigmf,
    stretch,
    times,
    wav,
)
from .recording import Capture, Options, Recording, Target
from .sample_types import SampleType

__all__ = [
    "Capture",
    "Options",
    "Recording",
    "SampleType",
    "Target",
    "describe",
    "describe_both",
]

log = logging.getLogger(__name__)

_READERS = {
    containers.WAV: wav.describe,
    containers.NPY: npy.describe,
    containers.SDRIQ: sdriq.describe,
    containers.DADA: dada.describe,
    containers.GUPPI: decoded.describe_guppi,
    containers.VDIF: decoded.describe_vdif,
}
# These are never bare samples, so their reader says what is wrong with one.
_SUFFIXES = {
    ".wav": containers.WAV,
    ".sdriq": containers.SDRIQ,
    ".sigmf": containers.TAR,
    ".dada": containers.DADA,
    ".vdif": containers.VDIF,
}


def describe(source: str, options: Options | None = None) -> Recording:
    """Describe a file, or standard input for `-`.

    Each fact comes from `options`, else the file's metadata, else its name. Raises
    GpudspError where one that is needed is missing or unclear. Of a file, only the
    stretch that `options` choose is described.
    """
    options = options or Options()
    if source == "-":
        recording = raw.describe(None, options)
    else:
        recording = _describe_file(_find(source), options)
    if recording.samples == 0:
        raise GpudspError(f"{recording.name} holds no samples")
    recording = _choose_capture(_choose_channel(recording, options), options)
    if recording.samples is not None and options.has_stretch:
        recording = stretch.cut(recording, options.start, options.seconds)
    return _with_utc_times(_tune(_with_first_rate(recording), options))


def describe_both(source: str, options: Options) -> tuple[Recording, Recording]:
    """Two polarisations: a file's only channels, or the chosen one and the next."""
    stokes, number = Option("stokes", True), options.channel or 0
    if options.iq:
        raise GpudspError(stokes, " takes no ", Option("iq", True))
    first = describe(source, replace(options, channel=number))
    name, channels = first.name, first.channels
    if channels == 1 or first.polarisations == 1:
        raise GpudspError(stokes, f" needs two polarisations, and {name} has one")
    is_odd_one = first.polarisations and (number + 1) % first.polarisations == 0
    if number + 1 == channels or is_odd_one or (channels > 2 and options.channel is None):
        raise GpudspError(
            f"{name} has {channels} channels, of which ",
            stokes,
            " takes two in a row; give the first polarisation as ",
            Option("channel", "N"),
        )
    return first, replace(first, channel=number + 1)


def _find(source: str) -> Path:
    """The file that `source` names, which may be the base name of a SigMF recording."""
    path = Path(source)
    if path.exists() and not path.is_dir():
        return path
    for suffix in (
        sigmf.META,
        *(sigmf.ARCHIVE + end for end in ("", ".gz", ".xz", ".zip")),
    ):
        # The shell completes the name of a pair as far as `x.sigmf-`.
        whole = Path(source.removesuffix(".sigmf-") + suffix)
        if whole.is_file():
            return whole
    if source and path.is_dir():
        raise GpudspError(f"{source} is a directory; name a recording in it")
    raise GpudspError(f"{source}: no such file")


def _describe_file(path: Path, options: Options) -> Recording:
    if not path.is_file():
        return raw.describe(path, options)
    if path.stat().st_size == 0:
        raise GpudspError(f"{path} is empty")
    suffix = path.suffix.lower()
    if recording := sigmf.describe_pair(path, options):
        if recording.path and containers.is_wav(recording.path):
            return wav.with_sidecar(wav.describe(recording.path, options), recording)
        return recording
    kind = containers.recognise(path) or _SUFFIXES.get(suffix)
    if kind in _READERS:
        return _READERS[kind](path, options)
    if kind:
        return archives.describe(path, kind, options)
    if suffix == sigmf.DATA and not options.format:
        raise GpudspError(
            f"{path}: no {sigmf.META} file describes it; give ",
            Option("format"),
            " and ",
            Option("rate"),
        )
    return raw.describe(path, options)


def _choose_channel(recording: Recording, options: Options) -> Recording:
    if options.iq:
        recording = recording.paired()
    name, channels = recording.name, recording.channels
    if options.channel is not None:
        _check_index(name, "channel", options.channel, channels)
        return replace(recording, channel=options.channel)
    if channels > 1:
        pairing = ", or ", Option("iq", True), " to read them as I and Q"
        is_telescopes = recording.polarisations or recording.unpacks_one_channel
        can_pair = channels == 2 and not (
            recording.sample_type.is_complex or is_telescopes
        )
        kind = "polarisations" if channels == recording.polarisations else "channels"
        raise GpudspError(
            f"{name} has {channels} {kind}; give ",
            Option("channel", "N"),
            f" (0 to {channels - 1})",
            *(pairing if can_pair else ()),
        )
    return recording


def _choose_capture(recording: Recording, options: Options) -> Recording:
    if options.capture is None:
        return recording
    _check_index(recording.name, "capture", options.capture, len(recording.captures))
    return replace(recording, captures=(recording.captures[options.capture],))


def _check_index(name: str, option: str, index: int, count: int) -> None:
    if not 0 <= index < count:
        allowed = f"0 to {count - 1}" if count > 1 else "only 0"
        raise GpudspError(f"{name} has no ", Option(option, index), f"; it has {allowed}")


def _with_first_rate(recording: Recording) -> Recording:
    """Where captures have rates of their own, the recording's is that of its start."""
    rate = recording.start.rate
    if not rate:
        return recording
    captures = (replace(c, rate=c.rate or recording.rate) for c in recording.captures)
    return replace(recording, rate=rate, captures=tuple(captures))


def _named_centre(recording: Recording) -> float | None:
    if recording.sound_channels == 1:
        return None  # audio, whose name gives its pitch or the station that it came from
    may_be_audio = recording.sound_channels or not recording.sample_type.is_complex
    return names.centre(recording.name, recording.rate if may_be_audio else None)


def _tune(recording: Recording, options: Options) -> Recording:
    centre = options.freq
    if centre is not None:
        # One value cannot stand for several tunings.
        recording.common_centre()
    elif all(capture.centre is None for capture in recording.captures):
        centre = _named_centre(recording)
    if centre is None:
        return recording
    captures = tuple(replace(capture, centre=centre) for capture in recording.captures)
    return replace(recording, captures=captures)


def _with_utc_times(recording: Recording) -> Recording:
    if bad := [c.start_time for c in recording.captures if c.start_time and not c.time]:
        log.warning(
            "%s: the start time %.60r is left out; it must be from 1970 on, with its "
            "zone, as in 2026-01-31T12:00:00Z",
            recording.name,
            bad[0],
        )
    captures = (
        replace(c, start_time=times.in_utc(c.start_time or ""))
        for c in recording.captures
    )
    return replace(recording, captures=tuple(captures))
