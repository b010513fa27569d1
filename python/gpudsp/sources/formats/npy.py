# SPDX-License-Identifier: GPL-3.0-or-later
"""NumPy's .npy files. NumPy reads the header; the samples are then read as stored."""

import math
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ...errors import GpudspError
from . import names
from .recording import (
    MOST_CHANNELS,
    Capture,
    Options,
    Recording,
    whole_samples,
    with_header,
)
from .sample_types import SampleType

# The header is a Python expression, and these are the ways in which parsing one fails.
_FAULTS = (ValueError, TypeError, SyntaxError, TokenError, RecursionError, MemoryError)


def describe(path: Path, options: Options) -> Recording:
    """Describe an array of samples, with a column for each channel if it has several."""
    headers: Any = np.lib.format
    with path.open("rb") as file:
        try:
            if headers.read_magic(file) == (1, 0):
                shape, is_fortran, dtype = headers.read_array_header_1_0(file)
            else:
                shape, is_fortran, dtype = headers.read_array_header_2_0(file)
        except _FAULTS as error:
            raise GpudspError(
                f"{path}: its NumPy header is damaged: {error!s:.80}"
            ) from None
        offset = file.tell()

    stored = _sample_type(path, dtype)
    axes = [length for length in shape[:: -1 if is_fortran else 1] if length != 1]
    rows, channels = (*axes, 1, 1)[:2]
    if len(axes) > 2 or not (rows == 0 or 1 <= channels <= min(rows, MOST_CHANNELS)):
        order = " in Fortran order" * is_fortran
        raise GpudspError(
            f"{path} holds a NumPy array of shape {shape!s:.60}{order}; it must be "
            "(samples,) or (samples, channels) in C order"
        )
    rate = options.rate or names.rate(str(path))
    recording = with_header(path, stored, max(channels, 1), rate, options)
    stated = math.prod(shape) * stored.size
    size = min(stated, path.stat().st_size - offset)
    samples = whole_samples(recording.name, size, recording.frame_size, stated)
    return replace(recording, captures=(Capture(offset, samples),))


def _sample_type(path: Path, dtype: Any) -> SampleType:
    # A record of two equal numbers is how NumPy holds complex integers.
    fields = [dtype[name] for name in dtype.names or ()]
    is_pair = len(fields) == 2 and fields[0] == fields[1]
    is_pair = (
        is_pair and fields[0].kind != "c" and dtype.itemsize == 2 * fields[0].itemsize
    )
    part = fields[0] if is_pair else dtype
    is_complex = is_pair or part.kind == "c"
    kind = "f" if part.kind == "c" else part.kind
    bits = 8 * dtype.itemsize // (2 if is_complex else 1)
    order = "_be" if part.str[0] == ">" else "_le"
    try:
        return SampleType.parse(f"{'c' if is_complex else 'r'}{kind}{bits}{order}")
    except GpudspError:
        raise GpudspError(
            f"{path} holds NumPy's {dtype!s:.60}; save it as complex64, float32, or "
            "integers of up to 32 bits"
        ) from None
