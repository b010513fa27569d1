# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that `view` and `serve` share."""

import argparse
from typing import Any

from ..analyzer import limits
from ..analyzer.feed import LEAST_NFFT, MOST_NFFT, Settings
from ..sources import Mode, Source
from . import arguments, flags
from .source import add_source
from .sweeping import add_sweep, open_swept

_FIELDS = ("nfft", "window", "overlap", "averages", "persistence", "flagger")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE, and the flags for it and for the analyzer."""
    add_source(parser, "demo")
    flags.add_loop(parser, by_default=True)
    add_sweep(parser)
    arguments.add_device_option(parser)
    group = parser.add_argument_group("spectrum")
    flags.add(group, "--nfft", str(Settings.nfft), within=(LEAST_NFFT, MOST_NFFT))
    flags.add(group, "--overlap", str(Settings.overlap))
    flags.add(group, "--window", Settings.window)
    flags.add(
        group,
        "--averages",
        str(Settings.averages),
        "for the persistence view",
        within=(1, limits.MOST_AVERAGES),
    )
    for name, text in (
        ("persistence", "show how often spectra pass each point (default: on)"),
        ("flagger", "mark interference, and show occupancy (default: off)"),
    ):
        group.add_argument(f"--{name}", action=argparse.BooleanOptionalAction, help=text)


def overrides(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Settings` that the flags give."""
    given = {k: v for k, v in vars(args).items() if k in _FIELDS and v is not None}
    limits.check(Settings(**given))
    return given


def open_source(args: argparse.Namespace) -> Source:
    """Open SOURCE for a display."""
    mode = Mode(realtime=True, loop=args.loop, follows_changes=True, may_stitch=True)
    return open_swept(args, None, mode, is_endless=True)
