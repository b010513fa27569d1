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

from ...errors import brief
from ..feed import Detail, Frame, Settings, Status
from ..limits import MOST_MASK_POINTS, check, check_order
from ..orders import Order, Trigger
from . import checks, first_revision

VERSION = 1  # ends of different versions cannot talk
REVISION = 2  # ends of different revisions can
MOST_REQUEST_BYTES = 4096  # of its JSON
MOST_MASK_BYTES = 8 * MOST_MASK_POINTS
MOST_PART_BYTES = 2**25

_MOST_REPLY_BYTES = 2**21  # of its JSON
_MOST_CHARACTERS = 4096
_TYPES = {"mask": "u1", "hertz": "<f8", "levels": "<f8"}  # the others are "<f4"
_ORDERS = {kind.__name__: kind for kind in typing.get_args(Order)}
_Message = TypeVar("_Message", "Request", "Reply")


class VersionError(ValueError):
    """The other end speaks another version."""


@dataclass(frozen=True)
class Request:
    """A viewer asks for what is new, and perhaps for changes."""

    serial: int
    settings: Settings | None = None
    control: tuple[str, float] | None = None
    revision: int = 1
    changed: tuple[str, ...] = first_revision.SETTINGS  # the fields to take of `settings`
    order: Order | None = None
    number: int = 0  # of these changes, rising, so that a resend does not double them
    run: str = ""  # the one that `number` and `trigger_serial` are meant for
    trigger_serial: int = 0  # of the trigger that the viewer has
    leaves: bool = False


@dataclass(frozen=True)
class Reply:
    """The server's answer."""

    serial: int  # the request's
    run: str  # differs each time that a server starts
    takes_changes: bool
    settings: Settings
    status: Status
    frame: Frame | None = None
    revision: int = 1
    done: int = 0  # the `number` of this viewer's latest changes
    refusal: str = ""  # why some of those were not made
    trigger: Trigger | None = None  # only if the viewer lacks it
    trigger_serial: int = 0
    detail: Detail | None = None


def encode(message: Request | Reply) -> list[Any]:
    """The parts of a ZeroMQ message."""
    arrays: list[Any] = []

    def plain(value: Any, name: str = "") -> Any:
        if isinstance(value, np.ndarray):
            arrays.append(np.ascontiguousarray(value, _TYPES.get(name, "<f4")))
            return {"part": len(arrays), "shape": value.shape}
        if dataclasses.is_dataclass(value):
            kind = {"kind": type(value).__name__} if name == "order" else {}
            return kind | {key: plain(field, key) for key, field in vars(value).items()}
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        return value

    header = {"version": VERSION} | plain(message)
    return [json.dumps(header, default=np.generic.item).encode(), *arrays]


def decode(kind: type[_Message], parts: Sequence[bytes]) -> _Message:
    """Read a message, and check all that its reader relies on but a request's order."""
    most_bytes = MOST_REQUEST_BYTES if kind is Request else _MOST_REPLY_BYTES
    try:
        if len(parts[0]) > most_bytes:
            raise ValueError(f"the JSON is over {most_bytes} bytes")
        header = json.loads(parts[0])
        if (version := _read(int, header["version"], parts, "version")) != VERSION:
            raise VersionError(f"version {version}, and this is version {VERSION}")
        message: _Message = _read(kind, header, parts)
    except (LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"malformed message: {error!r}") from None
    if message.settings:
        check(message.settings)
    if isinstance(message, Reply):
        _check_reply(message)
    return message


def _check_reply(reply: Reply) -> None:
    checks.check_status(reply.status)
    if reply.frame:
        checks.check_frame(reply.frame)
    if reply.trigger:
        check_order(reply.trigger)
    if reply.detail:
        checks.check_detail(reply.detail)


def _read(kind: Any, value: Any, parts: Sequence[bytes], name: str = "") -> Any:
    """Build a `kind` from its JSON, as the annotations in `feed` describe it."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        if value is None:
            return None
        chosen = _ORDERS[value["kind"]] if name == "order" else inner[0]
        return _read(chosen, value, parts, name)
    if origin is tuple and type(value) is list:
        kinds = inner[:1] * len(value) if inner[-1] is ... else inner
        return tuple(_read(*pair, parts, name) for pair in zip(kinds, value, strict=True))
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
    if kind is str and type(value) is str:
        return brief(value, _MOST_CHARACTERS)
    if type(value) is kind and (kind is bool or (kind is int and 0 <= value < 2**63)):
        return value
    raise ValueError(f"{name} is not a valid {kind.__name__}")
