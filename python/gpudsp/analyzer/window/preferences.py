# SPDX-License-Identifier: GPL-3.0-or-later
"""The choices that the window remembers from one run to the next."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from ..feed import Settings
from ..limits import MOST_DB, check
from .traces import NAMES

VERSION = 1
MOST_SECONDS = 3600.0
MOST_OFFSET_DB = 300.0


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


def _check_view(view: View) -> None:
    low, high = view.colours
    if not (
        {*view.traces, view.marker_trace} <= NAMES.keys()
        and 0 <= view.average_seconds <= MOST_SECONDS
        and 0 <= view.decay_seconds <= MOST_SECONDS
        and abs(view.offset_db) <= MOST_OFFSET_DB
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
    """What is stored, less the zoom, with the default for each unusable value."""
    try:
        stored = json.loads(path().read_bytes())
    except (OSError, ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("version") != VERSION:
        return Settings(), View()
    settings = _restored(Settings(), stored.get("settings"), check)
    view = _restored(View(), stored.get("view"), _check_view)
    return replace(settings, span=Settings().span), view


_Choices = TypeVar("_Choices", Settings, View)


def _restored(
    choices: _Choices, stored: object, require: Callable[[_Choices], None]
) -> _Choices:
    if not isinstance(stored, dict):
        return choices
    # Twice, since min_db may be allowed only once max_db is in.
    for name in [field.name for field in fields(choices)] * 2:
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            changed = replace(
                choices, **{name: _like(getattr(choices, name), stored[name])}
            )
            require(changed)
            choices = changed
    return choices


def _like(model: Any, value: Any) -> Any:
    """`value` from JSON, as the type of `model`."""
    if isinstance(model, tuple) and isinstance(value, list):
        return tuple(_like(model[0], each) for each in value)
    if type(value) is type(model) or (type(model), type(value)) == (float, int):
        return type(model)(value)
    raise TypeError(value)
