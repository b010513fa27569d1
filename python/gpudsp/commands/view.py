# SPDX-License-Identifier: GPL-3.0-or-later
"""Open the live spectrum analyzer.

tcp://HOST:PORT is a 'gpudsp serve' elsewhere or, with --rate, a ZeroMQ stream of samples.
Settings that no flag gives are as they were last time.
"""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .. import interrupts
from ..analyzer.feed import Feed, Settings
from ..analyzer.remote.client import RemoteFeed
from ..analyzer.session import Session
from ..errors import GpudspError
from ..sources.subscription import check_address
from . import arguments, live
from .source import has_source_flags

add_arguments = live.add_arguments

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run(args: argparse.Namespace) -> int:
    """Show SOURCE until the window is closed, and return the exit status."""
    overrides = live.overrides(args)
    start = _opener(args)
    if not any(map(os.environ.get, _DISPLAYS)):
        raise GpudspError(
            "there is no display; run 'gpudsp serve' here, and 'gpudsp view "
            "tcp://HOST:PORT' where there is one"
        )
    try:
        with interrupts.held():
            from ..analyzer.window import application
    except ImportError as error:
        raise GpudspError(
            f"the window needs python3-pyqt5 and python3-pyqtgraph: {error}"
        ) from None
    return application.run(lambda known: start(replace(known, **overrides)), overrides)


def _opener(args: argparse.Namespace) -> Callable[[Settings], Feed]:
    if not args.source.startswith("tcp://") or args.rate is not None:
        device = arguments.device(args)
        return partial(Session, live.open_source(args), device=device)
    check_address(args.source)
    if has_source_flags(args):
        raise GpudspError(
            f"{args.source}: a stream of samples needs --rate, and a server takes no "
            "flags for its source"
        )
    return partial(RemoteFeed, args.source)
