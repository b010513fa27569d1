# SPDX-License-Identifier: GPL-3.0-or-later
"""The sweeps of `gpudsp-bench` that are written in Python.

Each is a module of its name, which `apps/bench/python_sweeps.cc` lists. It has
`add_arguments(parser)`, and `cases(args)`, which yields a `Case` for each row.
`args.device` is by then a device's true name, such as "cpu" or "cuda:0".
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Row(NamedTuple):
    """Rates are in items a second. A row that measures something else has none."""

    rate: float | None = None
    baseline: str | None = None
    baseline_rate: float | None = None
    note: str = ""  # lines to print below the row
    more: Mapping[str, Any] = {}  # further keys for --json


# The row's name, and what measures it. That raises RuntimeError at a wrong result.
Case = tuple[str, Callable[[], Row]]
