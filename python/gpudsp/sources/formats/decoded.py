# SPDX-License-Identifier: GPL-3.0-or-later
"""VDIF and GUPPI, which the baseband package decodes.

The chosen stretch of the chosen channel goes into a temporary file of floats.
"""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from ... import optional
from ...errors import GpudspError, Option, brief
from .recording import (
    Capture,
    Options,
    Recording,
    Target,
    checked_centre,
    checked_rate,
    require_room,
)
from .sample_types import SampleType

log = logging.getLogger(__name__)

# What baseband gives at full scale.
_FULL_SCALE = {"VDIF": 4, "GUPPI": 128}
_PIECE_SAMPLES = 1 << 20


def describe_vdif(path: Path, options: Options) -> Recording:
    """Its headers give no tuning, and some give no rate."""
    options.refuse(f"{path} is VDIF, which", "format", "iq")
    with _stream(path, "VDIF", options.rate) as stream:
        return _describe(path, "VDIF", stream, options, options.rate)


def describe_guppi(path: Path, options: Options) -> Recording:
    """Each of its frequency channels has a tuning of its own."""
    options.refuse(f"{path} is GUPPI, which", "format", "iq")
    with _stream(path, "GUPPI") as stream:
        recording = _describe(path, "GUPPI", stream, options, None)
        header, (polarisations, bands) = stream.header0, stream.sample_shape
        width, centre = float(header.get("OBSBW", 0)) * 1e6, None
        if options.freq is None and "OBSFREQ" in header:
            band = min(options.channel or 0, recording.channels - 1) // polarisations
            centre = float(header["OBSFREQ"]) * 1e6 + width * ((band + 0.5) / bands - 0.5)
            below = 0 if stream.complex_data else recording.rate / 4
            centre = checked_centre(recording.name, "its header", centre - below)
        keys = ("SRC_NAME", "RA_STR", "DEC_STR", "TELESCOP")
        return replace(
            recording,
            captures=(replace(recording.start, centre=centre),),
            polarisations=polarisations,
            is_inverted=width < 0,
            target=Target(*(str(header.get(key, "")) for key in keys)),
        )


def _describe(
    path: Path, kind: str, stream: Any, options: Options, given_rate: float | None
) -> Recording:
    name, start = str(path), stream.start_time.copy()
    start.precision = 9
    return Recording(
        name,
        path,
        SampleType(bool(stream.complex_data), "f", 32),
        options.rate
        or checked_rate(name, "its header", stream.sample_rate.to_value("Hz")),
        (Capture(0, int(stream.shape[0]), start_time=f"{start.isot}Z"),),
        int(np.prod(stream.sample_shape)),
        unpack=partial(_decode, path, kind, given_rate),
        unpacks_one_channel=True,
    )


@contextmanager
def _stream(path: Path, kind: str, rate: float | None = None) -> Iterator[Any]:
    """baseband's reader. What it raises or warns of becomes a line of ours."""
    with optional.BASEBAND.needed_for(f"{path} is {kind}, which"):
        from astropy import units
        from astropy.utils import iers
        from baseband import guppi, vdif
    reader = vdif if kind == "VDIF" else guppi
    given = {"sample_rate": rate * units.Hz} if rate else {}
    with (
        path.open("rb") as file,
        iers.conf.set_temp("auto_download", False),  # of the table of leap seconds
        warnings.catch_warnings(record=True) as remarks,
    ):
        try:
            yield reader.open(file, "rs", squeeze=False, **given)
        except (GpudspError, MemoryError):
            raise
        except Exception as error:  # a damaged file fails in any way, asserts included
            if getattr(error, "errno", None):
                raise
            if "sample_rate" in str(error):
                raise GpudspError(
                    f"{path} states no rate, and is too short or damaged to tell; give ",
                    Option("rate"),
                ) from None
            raise GpudspError(
                f"{path} is damaged or cut short, or is not {kind} that baseband reads "
                f"({brief(repr(error))})"
            ) from None
    if own := [each for each in remarks if "baseband" in each.filename]:
        more = f" (and {len(own) - 1} more)" * (len(own) > 1)
        log.warning("%s: %s%s", path, brief(str(own[0].message)), more)


def _decode(path: Path, kind: str, rate: float | None, recording: Recording) -> IO[bytes]:
    capture, size = recording.start, recording.frame_size
    samples = capture.samples or 0
    require_room(
        recording.name, samples * size, ", or read less with ", Option("seconds")
    )
    with ExitStack() as on_failure, _stream(path, kind, rate) as stream:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        copy.seek(capture.offset)  # what precedes the stretch takes no room
        stream.seek(capture.offset // size)
        band, row = divmod(recording.channel, stream.sample_shape[0])
        step = max(_PIECE_SAMPLES // recording.channels, 1)
        for done in range(0, samples, step):
            values = stream.read(min(step, samples - done))[:, row, band]
            copy.write((values / np.float32(_FULL_SCALE[kind])).tobytes())
        copy.flush()
        on_failure.pop_all()
    return copy
