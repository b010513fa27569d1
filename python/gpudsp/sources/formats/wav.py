# SPDX-License-Identifier: GPL-3.0-or-later
"""WAV and RF64 files. libsndfile finds the samples; they are then read as stored."""

import io
import logging
import os
import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from ... import optional
from ...errors import GpudspError
from . import auxi, names, times
from .recording import (
    Capture,
    Options,
    Recording,
    checked_centre,
    whole_samples,
    with_header,
)
from .riff import Riff
from .sample_types import SampleType

log = logging.getLogger(__name__)

_CONTAINERS = {"WAV", "WAVEX", "RF64"}
_ENCODINGS = {
    "PCM_U8": ("u", 8),
    "PCM_16": ("i", 16),
    "PCM_24": ("i", 24),
    "PCM_32": ("i", 32),
    "FLOAT": ("f", 32),
    "DOUBLE": ("f", 64),
}
_CENTRE_WRAP = 2**32
_NAME_ROUNDING_HZ = 1e6
_MOST_ZONE_SECONDS = 14 * 3600


def describe(path: Path, options: Options) -> Recording:
    """Describe a WAV file."""
    name = str(path)
    # With no name, as soundfile takes any file that is called .raw for bare samples.
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as file:
        riff = Riff(file)
        is_kiwi = riff.find(b"kiwi") is not None
        stored, channels, rate, offset = _layout(name, _plain(riff) if is_kiwi else file)
        recording = with_header(path, stored, channels, rate, options)
        if is_kiwi:
            capture, noted = _locate_pieces(name, riff, recording.frame_size), b""
        else:
            capture, end = _locate(name, riff, offset, recording.frame_size)
            noted = riff.body(riff.find(b"auxi") or riff.find(b"auxi", end))
    centre, time = auxi.read(noted)
    capture = replace(capture, start_time=_in_utc(name, time))
    if centre and options.freq is None and channels > 1 and not names.is_audio(name):
        capture = replace(capture, centre=_unwrapped(name, centre))
    return replace(recording, captures=(capture,), sound_channels=channels)


def with_sidecar(sound: Recording, described: Recording) -> Recording:
    """A WAV file's own description, with what SigMF metadata beside it adds.

    The WAV file knows its layout better: sigmf-python calls I and Q two real channels,
    takes 8-bit samples for signed, and gives the time at which the file was last changed.
    """
    (own,), (first, *later) = sound.captures, described.captures
    if later and described.frame_size != sound.frame_size:
        return described
    first = replace(
        first if later else own,
        index=first.index if later else described.first_index,
        centre=own.centre if first.centre is None else first.centre,
        start_time=own.start_time or first.start_time,
    )
    return replace(
        sound,
        rate=described.rate,
        captures=(first, *later),
        metadata=described.metadata,
        first_index=described.first_index,
    )


def _layout(name: str, file: BinaryIO) -> tuple[SampleType, int, int, int]:
    """The type, the channels, the rate and the offset of the samples."""
    with optional.SOUNDFILE.needed_for(f"{name}: reading WAV"):
        import soundfile
    file.seek(0)
    try:
        header = soundfile.SoundFile(file)
    except RuntimeError as error:
        reason = str(error).rpartition(": ")[2].rstrip(".")
        raise GpudspError(f"{name} is not a readable WAV file: {reason}") from None
    with header:
        if header.format not in _CONTAINERS or header.subtype not in _ENCODINGS:
            raise GpudspError(
                f"{name} holds {header.subtype} in {header.format}; only WAV with "
                "PCM or float samples is read"
            )
        header.seek(0)
        stored = SampleType(False, *_ENCODINGS[header.subtype], header.endian == "BIG")
        return stored, header.channels, header.samplerate, file.tell()


def _locate(name: str, riff: Riff, offset: int, frame_size: int) -> tuple[Capture, int]:
    """The samples that start at `offset`, and where the chunks behind them start."""
    rest, stated = riff.size - offset, riff.stated_size(offset)
    size = rest if stated is None else min(stated, rest)
    if not riff.holds_no_samples_from(offset + size + size % 2):
        if rest - size >= frame_size:
            log.warning("%s: its header's length is too short; reading it all", name)
        size = rest
    samples = whole_samples(name, size, frame_size, stated or 0)
    return Capture(offset, samples), offset + size + size % 2


def _plain(riff: Riff) -> BinaryIO:
    """A KiwiSDR file's layout alone, as libsndfile refuses its time stamps."""
    layout = riff.body(riff.find(b"fmt "))
    chunks = b"fmt " + struct.pack("<I", len(layout)) + layout + b"data" + bytes(4)
    return io.BytesIO(b"RIFF" + struct.pack("<I", 4 + len(chunks)) + b"WAVE" + chunks)


def _locate_pieces(name: str, riff: Riff, frame_size: int) -> Capture:
    """A KiwiSDR's samples, which lie in a data chunk behind each time stamp."""
    pieces, end = [], 0
    for chunk in riff.chunks():
        end = chunk.end
        if chunk.tag == b"data":
            size = min(chunk.size, riff.size - chunk.offset)
            pieces.append((chunk.offset, size // frame_size))
    if end != riff.size:
        log.warning("%s is cut short or damaged near byte %d", name, min(end, riff.size))
    total = sum(samples for _, samples in pieces)
    return Capture(pieces[0][0] if pieces else 0, total, more=tuple(pieces[1:]))


def _unwrapped(name: str, centre: int) -> float:
    """The chunk has 32 bits for the centre, so only the name tells one past 4.29 GHz."""
    hertz = checked_centre(name, "its auxi chunk", centre)
    with suppress(GpudspError):
        named = names.centre(name) or 0.0
        nearest = hertz + round((named - hertz) / _CENTRE_WRAP) * _CENTRE_WRAP
        if nearest > hertz and abs(nearest - named) <= _NAME_ROUNDING_HZ:
            return nearest
    return hertz


def _in_utc(name: str, noted: str | None) -> str | None:
    """SDRangel notes the local time in the chunk, and UTC in the name."""
    named = names.sdrangel_time(name)
    local, utc = times.parse(noted or ""), times.parse(named or "")
    if local and utc and 60 < abs(local[0] - utc[0]) <= _MOST_ZONE_SECONDS + 60:
        return named
    return noted
