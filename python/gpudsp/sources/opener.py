# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens any SOURCE."""

from typing import Any

from ..errors import GpudspError, Option
from . import demo, packets, radio, recorded, subscription
from .formats import Options
from .kind import Mode
from .source import Source

# The first that matches opens it, and any name may be a file's.
KINDS = (demo.KIND, radio.KIND, subscription.KIND, packets.KIND, recorded.KIND)


def open_source(
    source: str, options: Options | None = None, mode: Mode | None = None, **flags: Any
) -> Source:
    """Open what `source` names. The caller closes it.

    `flags` are those of its kind alone, such as a radio's `antenna`. Raises GpudspError
    or OSError if it cannot be opened as they and `options` say.
    """
    kind = next(each for each in KINDS if each.matches(source))
    for other in KINDS:
        if foreign := other.flags.keys() & flags.keys() - kind.flags.keys():
            purpose = Option(min(foreign)), f" is for a {other.title}"
            given = {name: flags[name] for name in foreign}
            raise GpudspError(
                *([other.purpose(**given)] if other.purpose else purpose),
                f", and {source} is not one",
            )
    return kind.open(source, options or Options(), mode or Mode(), **flags)
