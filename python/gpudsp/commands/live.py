# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that `view` and `serve` share."""

import argparse
from typing import Any

from ..analyzer import limits
from ..analyzer.feed import LEAST_NFFT, MOST_NFFT, Settings
from ..errors import GpudspError
from ..sources import LiveSource, open_live
from . import arguments, radio

_FIELDS = ("nfft", "window", "overlap", "averages", "persistence", "flagger")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE, and the flags for it and for the analyzer."""
    parser.add_argument(
        "source",
        nargs="?",
        default="demo",
        metavar="SOURCE",
        help="demo (default), a recording, - for standard input, soapy:ARGS for a radio, "
        "or tcp://HOST:PORT",
    )
    parser.add_argument("--once", action="store_true", help="do not loop a recording")
    arguments.add_device_option(parser)
    arguments.add_source_options(parser)
    radio.add_arguments(parser)
    group = parser.add_argument_group("spectrum")
    group.add_argument(
        "--nfft",
        type=arguments.whole_number(LEAST_NFFT, MOST_NFFT),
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
        type=arguments.fraction(limits.MOST_OVERLAP),
        metavar="FRACTION",
        help="of one segment with the next",
    )
    group.add_argument(
        "--averages",
        type=arguments.whole_number(1, limits.MOST_AVERAGES),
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
    try:
        limits.check(Settings(**given))
    except ValueError as error:
        raise GpudspError(f"--{error}") from None
    return given


def open_source(args: argparse.Namespace) -> LiveSource:
    """Open SOURCE as the flags say."""
    options = arguments.source_options(args)
    gain, more = radio.options(args)
    return open_live(args.source, options, gain, not args.once, more)
