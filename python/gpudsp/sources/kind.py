# SPDX-License-Identifier: GPL-3.0-or-later
"""What the opener and the commands need to know of a kind of source."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .source import Source


@dataclass(frozen=True)
class Mode:
    """How the caller reads a source. By default: once, at full speed, at one tuning."""

    realtime: bool = False  # a recording comes at its own rate
    loop: bool = False  # a recording repeats
    # The caller follows the tags, so a source may change its tuning, or be lost and come
    # back. Otherwise such a file is refused, and such a stream ends there.
    follows_changes: bool = False
    reopens: bool = False  # a lost radio may come back all the same, at its one tuning
    stitches: bool = False  # a recording may have several `tunings`, but only one rate
    may_stitch: bool = False  # the same, but any other is read as `follows_changes` says
    pairs: bool = False  # a recording gives the channel after the chosen one as `second`


@dataclass(frozen=True)
class Kind:
    """One kind of source, which a module defines and `opener.KINDS` lists."""

    usage: str  # its part of the help for SOURCE
    matches: Callable[[str], bool]
    # Takes the SOURCE, `Options`, a `Mode`, and those of `flags` that are given.
    open: Callable[..., Source]
    # Its own flags, by their names in Python, with what `add_argument` takes for each.
    flags: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    title: str = ""  # what those flags are for, such as "radio"
    # Given some of them, words to use in place of "--FLAG is for a TITLE".
    purpose: Callable[..., str] | None = None
