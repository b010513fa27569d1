# SPDX-License-Identifier: GPL-3.0-or-later
"""SOURCE and its flags: `add_source` and `open_given` give a command every kind."""

import argparse
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from .. import flag_types
from ..errors import GpudspError, Option
from ..sources import Mode, Options, Source, open_source
from ..sources.formats import SampleType
from ..sources.opener import KINDS

_KIND_PREFIX = "source_"
# The short one means a channel's in `receive`.
_SPELLINGS = {"bandwidth": ["radio_bandwidth", "bandwidth"]}


def add_source(
    parser: argparse.ArgumentParser,
    default: str | None = None,
    own_flags: Collection[str] = (),
) -> None:
    """Add SOURCE, the flags that say what it holds, and those of each kind.

    Those of `own_flags` are left to the command.
    """
    usage = ", ".join(kind.usage for kind in reversed(KINDS))
    parser.add_argument(
        "source",
        nargs="?" if default else None,
        default=default,
        metavar="SOURCE",
        help=f"{usage} (default: {default})" if default else usage,
    )
    group = parser.add_argument_group("stretch of time")
    group.add_argument(
        "--start",
        type=flag_types.seconds,
        metavar="TIME",
        help="leave out this much at first, in seconds or as 300ms, 5min or 1h",
    )
    group.add_argument(
        "--seconds",
        type=flag_types.seconds,
        metavar="TIME",
        help="read no more than this",
    )
    group = parser.add_argument_group("source (these override what a file says)")
    group.add_argument(
        "--format",
        type=_sample_type,
        metavar="TYPE",
        help="cu8, cs8, cs16, cf32, or a SigMF datatype such as ri16_le",
    )
    group.add_argument("--rate", type=flag_types.rate, help="samples a second, as 2.4M")
    group.add_argument(
        "--freq", type=flag_types.frequency, metavar="HZ", help="the centre, as 433.92M"
    )
    channels = group.add_mutually_exclusive_group()
    channels.add_argument(
        "--channel", type=int, metavar="N", help="read one of several channels, from 0"
    )
    channels.add_argument(
        "--iq", action="store_true", help="read two real channels as I and Q"
    )
    group.add_argument(
        "--capture", type=int, metavar="N", help="read one SigMF capture, from 0"
    )
    for kind in KINDS:
        group = parser.add_argument_group(kind.title)
        for name, settings in kind.flags.items():
            names = _SPELLINGS.get(name, [name])
            flags = [Option(each).as_flag() for each in names if each not in own_flags]
            group.add_argument(*flags, dest=_KIND_PREFIX + name, **settings)


def open_given(args: argparse.Namespace, mode: Mode | None = None) -> Source:
    """Open SOURCE as the flags say. The caller closes it."""
    return open_source(args.source, _options(args), mode, **_own_flags(args))


def has_source_flags(args: argparse.Namespace) -> bool:
    """Whether any flag of `add_source` is given."""
    return _options(args) != Options() or bool(_own_flags(args))


def _options(args: argparse.Namespace) -> Options:
    return Options(**{each.name: getattr(args, each.name) for each in fields(Options)})


def _own_flags(args: argparse.Namespace) -> dict[str, Any]:
    values = {
        name: getattr(args, _KIND_PREFIX + name) for kind in KINDS for name in kind.flags
    }
    return {name: value for name, value in values.items() if value is not None}


def _sample_type(text: str) -> SampleType:
    try:
        return SampleType.parse(text)
    except GpudspError as error:
        raise argparse.ArgumentTypeError(error) from None
