# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that `view` and `serve` share."""

import argparse
from typing import Any

from .. import flag_types
from ..analyzer import limits
from ..analyzer.feed import LEAST_NFFT, MOST_NFFT, Settings
from ..sources import Mode, Source
from . import arguments
from .source import add_source
from .sweeping import add_sweep, open_swept

_FIELDS = ("nfft", "window", "overlap", "averages", "persistence", "flagger")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE, and the flags for it and for the analyzer."""
    add_source(parser, "demo")
    parser.add_argument("--once", action="store_true", help="do not loop a recording")
    add_sweep(parser)
    arguments.add_device_option(parser)
    group = parser.add_argument_group("spectrum")
    group.add_argument(
        "--nfft",
        type=flag_types.whole_number(LEAST_NFFT, MOST_NFFT),
        metavar="N",
        help="samples in a segment",
    )
    group.add_argument(
        "--window",
        type=arguments.window,
        metavar="NAME",
        help=f"{', '.join(limits.WINDOWS)} or kaiser:BETA",
    )
    group.add_argument(
        "--overlap",
        type=flag_types.fraction(limits.MOST_OVERLAP),
        metavar="FRACTION",
        help="of one segment with the next",
    )
    group.add_argument(
        "--averages",
        type=flag_types.whole_number(1, limits.MOST_AVERAGES),
        metavar="N",
        help="segments in each spectrum of the persistence view",
    )
    for name, text in (("persistence", "the histogram"), ("flagger", "the mask")):
        group.add_argument(
            f"--{name}", action=argparse.BooleanOptionalAction, help=f"compute {text}"
        )


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Settings` that the flags give."""
    given = {k: v for k, v in vars(args).items() if k in _FIELDS and v is not None}
    limits.check(Settings(**given))
    return given


def open_source(args: argparse.Namespace) -> Source:
    """Open SOURCE for a display."""
    mode = Mode(realtime=True, loop=not args.once, follows_changes=True, may_stitch=True)
    return open_swept(args, None, mode, is_endless=True)
