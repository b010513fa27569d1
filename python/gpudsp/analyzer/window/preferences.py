# SPDX-License-Identifier: GPL-3.0-or-later
"""The choices that the window remembers from one run to the next."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from ..feed import Settings
from ..limits import MOST_DB, check, check_order
from ..orders import Listen, Storage, Trigger
from .traces import NAMES

VERSION = 1
MOST_SECONDS = 3600.0
MOST_OFFSET_DB = 300.0
MASK_TRACES = ("average", "max")


@dataclass
class View:
    """Choices that only the window needs to know."""

    traces: tuple[str, ...] = ("average", "max")
    average_seconds: float = 1.0  # 0 forgets nothing
    decay_seconds: float = 1.0  # of the persistence view; likewise
    density: bool = False
    offset_db: float = 0.0
    marker_trace: str = "average"
    delta: bool = False
    colours: tuple[float, ...] = (-100.0, -20.0)  # the waterfall's levels, in dBFS
    autoscale: bool = True  # at each new RBW, until the levels are set by hand
    row_peaks: bool = False
    zero_span: bool = False
    unfolded: tuple[str, ...] = ("Source", "Analysis", "Traces")  # sections of the panel
    mask_trace: str = "average"
    mask_offset_db: float = 20.0  # single segments of noise reach 15 dB over its average
    # As chosen in the window: with no mask, not armed, and with no frequency.
    trigger: Trigger = field(default_factory=Trigger)
    storage: Storage = field(default_factory=Storage)
    listen: Listen = field(default_factory=Listen)


def _check_view(view: View) -> None:
    low, high = view.colours
    if not (
        {*view.traces, view.marker_trace} <= NAMES.keys()
        and 0 <= view.average_seconds <= MOST_SECONDS
        and 0 <= view.decay_seconds <= MOST_SECONDS
        and abs(view.offset_db) <= MOST_OFFSET_DB
        and view.mask_trace in MASK_TRACES
        and abs(view.mask_offset_db) <= MOST_OFFSET_DB
        and -MOST_DB <= low <= high - 1 < MOST_DB
    ):
        raise ValueError(view)


def path() -> Path:
    folder = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(folder, "gr-gpudsp", "analyzer.json")


def save(settings: Settings, view: View) -> None:
    """Raises OSError."""
    stored = {"version": VERSION, "settings": asdict(settings), "view": asdict(view)}
    path().parent.mkdir(parents=True, exist_ok=True)
    partial = path().with_suffix(f".{os.getpid()}.tmp")
    partial.write_text(json.dumps(stored, indent=2) + "\n")
    partial.replace(path())


def load() -> tuple[Settings, View]:
    """What is stored, less zoom and band, with the default for each unusable value."""
    try:
        stored = json.loads(path().read_bytes())
    except (OSError, ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        return Settings(), View()
    settings = _restored(Settings(), stored.get("settings"), check)
    view = _restored(View(), stored.get("view"), _check_view)
    view.listen = replace(view.listen, frequency=None)
    return replace(settings, span=Settings.span, band=Settings.band), view


_Choices = TypeVar("_Choices", Settings, View, Trigger, Storage, Listen)


def _restored(
    choices: _Choices, stored: object, require: Callable[[_Choices], None]
) -> _Choices:
    if not isinstance(stored, dict):
        return choices
    # Twice, since min_db may be allowed only once max_db is in.
    for name in [each.name for each in fields(choices)] * 2:
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            changed = replace(
                choices, **{name: _like(getattr(choices, name), stored[name])}
            )
            require(changed)
            choices = changed
    return choices


def _like(model: Any, value: Any) -> Any:
    """`value` from JSON, as the type of `model`."""
    if isinstance(model, Trigger | Storage | Listen):
        return _restored(model, value, check_order)  # type: ignore[type-var]
    if model is None:  # a number that may be left out
        return None if value is None else _like(0.0, value)
    if isinstance(model, tuple) and isinstance(value, list):
        return tuple(_like(model[0], each) for each in value)
    if type(value) is type(model) or (type(model), type(value)) == (float, int):
        return type(model)(value)
    raise TypeError(value)
