# SPDX-License-Identifier: GPL-3.0-or-later
"""Open the live spectrum analyzer.

tcp://HOST:PORT is a 'gpudsp serve' elsewhere or, with --rate, a ZeroMQ stream of samples.
Settings that no flag gives are as they were last time, or as a server has them.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .. import optional
from ..analyzer.feed import Feed, Settings
from ..analyzer.remote.client import RemoteFeed
from ..analyzer.session import Session
from ..errors import GpudspError
from ..sources.subscription import check_address
from . import arguments, live, triggering
from .source import has_source_flags
from .sweeping import has_sweep_flags

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    live.add_arguments(parser)
    triggering.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Show SOURCE until the window is closed, and return the exit status."""
    overrides = live.overrides(args)
    start = _opener(args, overrides)
    if not any(map(os.environ.get, _DISPLAYS)):
        raise GpudspError(
            "there is no display; run 'gpudsp serve' here, and 'gpudsp view "
            "tcp://HOST:PORT' where there is one"
        )
    with optional.QT.needed_for("the window"):
        from ..analyzer.window import application
    return application.run(start, overrides, triggering.flagged(args))


def _opener(
    args: argparse.Namespace, overrides: dict[str, Any]
) -> Callable[[Settings], Feed]:
    if not args.source.startswith("tcp://") or args.rate is not None:
        device = arguments.device(args)
        orders = triggering.orders(args, has_own_folder=True)
        source = triggering.open_source(args, orders)
        return lambda known: Session(source, replace(known, **overrides), device, orders)
    check_address(args.source)
    if has_source_flags(args) or has_sweep_flags(args):
        raise GpudspError(
            f"{args.source}: a stream of samples needs --rate, and a server takes no "
            "flags for its source"
        )
    if triggering.has_flags(args):
        raise GpudspError(
            f"{args.source}: give the flags for the trigger and its files to 'gpudsp "
            "serve', which has the samples"
        )
    return lambda _: RemoteFeed(args.source, overrides)
