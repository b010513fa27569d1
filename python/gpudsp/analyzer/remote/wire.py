# SPDX-License-Identifier: GPL-3.0-or-later
"""The messages between `serve` and `view`: JSON, then raw arrays. See docs/protocol.md.

Whatever is wrong with a message, reading it raises ValueError.
"""

import dataclasses
import json
import math
import types
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..feed import Frame, Settings, Status
from ..limits import check

VERSION = 1
MOST_REQUEST_BYTES = 4096
MOST_PART_BYTES = 2**25

_TYPES = {"mask": "u1"}  # the others are "<f4"
_Message = TypeVar("_Message", "Request", "Reply")


class VersionError(ValueError):
    """The other end speaks another version."""


@dataclass(frozen=True)
class Request:
    """A viewer asks for what is new, and perhaps for changes."""

    serial: int
    settings: Settings | None = None
    control: tuple[str, float] | None = None


@dataclass(frozen=True)
class Reply:
    """The server's answer."""

    serial: int  # the request's
    run: str  # differs each time that a server starts
    takes_changes: bool
    settings: Settings
    status: Status
    frame: Frame | None = None


def encode(message: Request | Reply) -> list[Any]:
    """The parts of a ZeroMQ message."""
    arrays: list[Any] = []

    def plain(value: Any, name: str = "") -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(np.ascontiguousarray(value, _TYPES.get(name, "<f4")))
            return {"part": len(arrays), "shape": value.shape}
        if dataclasses.is_dataclass(value):
            return {key: plain(field, key) for key, field in vars(value).items()}
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        return value

    header = {"version": VERSION} | plain(message)
    return [json.dumps(header, default=np.generic.item).encode(), *arrays]


def decode(kind: type[_Message], parts: Sequence[bytes]) -> _Message:
    """Read a message, and check all that its reader relies on."""
    try:
        header = json.loads(parts[0])
        if (version := _read(int, header["version"], parts)) != VERSION:
            raise VersionError(f"version {version}, and this is version {VERSION}")
        message: _Message = _read(kind, header, parts)
    except (LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"malformed message: {error!r}") from None
    if message.settings:
        check(message.settings)
    if isinstance(message, Reply) and message.frame:
        _check_frame(message.frame)
    return message


def _read(kind: Any, value: Any, parts: Sequence[bytes], name: str = "") -> Any:
    """Build a `kind` from its JSON, as the annotations in `feed` describe it."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _read(inner[0], value, parts, name)
    if origin is tuple and inner[-1] is ...:
        return tuple(_read(inner[0], each, parts, name) for each in value)
    if origin is tuple:
        return tuple(_read(*pair, parts) for pair in zip(inner, value, strict=True))
    if origin in (np.ndarray, NDArray):  # in NumPy 2.5 the alias is its own origin
        array = np.frombuffer(parts[value["part"]], _TYPES.get(name, "<f4"))
        return array.reshape(value["shape"])
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and type(value) is dict:
        return kind(
            **{
                field.name: _read(field.type, value[field.name], parts, field.name)
                for field in dataclasses.fields(kind)
                if field.name in value
            }
        )
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if type(value) is kind and (
        kind in (str, bool) or (kind is int and 0 <= value < 2**63)
    ):
        return value
    raise ValueError(f"{name} is not a valid {kind.__name__}")


def _check_frame(frame: Frame) -> None:
    check(frame.settings)
    bins, histogram = frame.mean.size, frame.histogram
    tables: list[Any] = [frame.rows] if frame.mask is None else [frame.rows, frame.mask]
    beside = (
        (frame.peaks, frame.rows.shape),
        (frame.band_peaks, frame.rows.shape[:1]),
        (frame.occupancy, (bins,)),
    )
    positive = (frame.samp_rate, frame.bin_hz, frame.rbw, frame.row_seconds)
    if not (
        (frame.tunings > 1 or bins in (frame.settings.nfft, frame.settings.nfft // 2))
        and frame.mean.shape == frame.maximum.shape == frame.minimum.shape == (bins,)
        and all(table.shape[1:] == (bins,) for table in tables)
        and all(part is None or part.shape == shape for part, shape in beside)
        and min(bins, *positive) > 0
    ):
        raise ValueError("the frame's parts do not fit together")
    if histogram and not (
        histogram.fractions.ndim == 2
        and min(histogram.fractions.size, histogram.spectra) > 0
        and histogram.min_db < histogram.max_db
        and histogram.first_bin <= histogram.last_bin < bins
    ):
        raise ValueError("the histogram does not fit its frame")
