# SPDX-License-Identifier: GPL-3.0-or-later
"""Run the live analyzer with no window, for 'gpudsp view' elsewhere.

It runs until Ctrl-C. With --mask and --out it saves what triggers, viewer or not. There
is no password and no encryption.
"""

import argparse
import ipaddress
from contextlib import closing

from .. import flag_types
from ..analyzer.feed import Settings, Status
from ..analyzer.remote.server import Server
from ..analyzer.session import Session
from ..errors import GpudspError, printable
from ..sources.formats import times
from . import arguments, live, triggering
from .output import Lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    live.add_arguments(parser)
    triggering.add_arguments(parser)
    group = parser.add_argument_group("server")
    group.add_argument(
        "--bind",
        type=_address,
        default="127.0.0.1",
        metavar="IP",
        help="listen on this address; 0.0.0.0 is all (default: %(default)s)",
    )
    group.add_argument(
        "--port",
        type=flag_types.whole_number(0, 65535),
        default=5588,
        metavar="N",
        help="0 picks a free one (default: %(default)s)",
    )
    group.add_argument(
        "--control",
        action=argparse.BooleanOptionalAction,
        help="let viewers change the settings, tune, trigger and save (default: on "
        "loopback only)",
    )


def run(args: argparse.Namespace) -> None:
    """Serve SOURCE until interrupted."""
    settings = Settings(**live.overrides(args))
    device = arguments.device(args)
    host = f"[{args.bind}]" if args.bind.version == 6 else args.bind
    takes_changes = args.bind.is_loopback if args.control is None else args.control
    orders, news = triggering.orders(args, has_own_folder=False), _NewsLines()
    with closing(Server(f"tcp://{host}:{args.port}", takes_changes)) as server:
        feed = Session(triggering.open_source(args, orders), settings, device, orders)
        try:
            status = feed.status()
            print(f"device: {arguments.explain_device(args.device, status.device)}")
            print(f"serving {printable(status.source)} at {server.address}", flush=True)
            while not status.failed:
                status = server.step(feed)
                news.print(status)
        finally:
            feed.close()  # which completes the files that are being written
            news.print(feed.status())
    raise GpudspError(status.problem)


class _NewsLines:
    """Prints each piece of news once, such as the name of a file that was saved."""

    def __init__(self) -> None:
        self._lines, self._told = Lines(), 0

    def print(self, status: Status) -> None:
        for serial, text in status.news:
            if serial > self._told:
                self._told = serial
                self._lines.add(f"{times.now()} {printable(text)}")
        self._lines.print(may_wait=False)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if text.lower() == "localhost" else text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not an IP address, such as 127.0.0.1 or 0.0.0.0"
        ) from None
