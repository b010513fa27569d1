# SPDX-License-Identifier: GPL-3.0-or-later
"""Run the live analyzer with no window, for 'gpudsp view' elsewhere.

It runs until Ctrl-C. There is no password and no encryption.
"""

import argparse
import ipaddress
from contextlib import closing

from .. import flag_types
from ..analyzer.feed import Settings
from ..analyzer.remote.server import Server
from ..analyzer.session import Session
from ..errors import printable
from . import arguments, live


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    live.add_arguments(parser)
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
        help="0 picks a free one (default: %(default)s)",
    )
    group.add_argument(
        "--control",
        action=argparse.BooleanOptionalAction,
        help="let viewers change the settings and the source (default: on loopback only)",
    )


def run(args: argparse.Namespace) -> None:
    """Serve SOURCE until interrupted."""
    settings = Settings(**live.overrides(args))
    device = arguments.device(args)
    host = f"[{args.bind}]" if args.bind.version == 6 else args.bind
    takes_changes = args.bind.is_loopback if args.control is None else args.control
    with (
        closing(Server(f"tcp://{host}:{args.port}", takes_changes)) as server,
        closing(Session(live.open_source(args), settings, device)) as feed,
    ):
        status = feed.status()
        print(f"device: {arguments.explain_device(args.device, status.device)}")
        print(f"serving {printable(status.source)} at {server.address}", flush=True)
        while True:
            server.step(feed)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if text.lower() == "localhost" else text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not an IP address, such as 127.0.0.1 or 0.0.0.0"
        ) from None
