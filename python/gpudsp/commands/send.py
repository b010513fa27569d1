# SPDX-License-Identifier: GPL-3.0-or-later
"""Play a source as DIFI packets over UDP, at its own rate.

'gpudsp view udp://HOST:PORT', or any other command, takes them at the far end. They carry
no authentication. A pipe, a radio or a stream is sent until --seconds or Ctrl-C.
"""

import argparse
import logging
from contextlib import closing

from .. import flag_types
from ..errors import GpudspError, printable
from ..gpudsp_python import packet_sender
from ..quantities import show
from ..sources import Mode, Source, run_paths
from ..sources.packets import stream_id
from . import flags
from .output import progress_bar
from .source import add_source, open_given

_LIVE_PACE = 1.001  # a radio's clock may be faster than this machine's

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser)
    parser.add_argument(
        "address", metavar="udp://HOST:PORT", help="a host, or a multicast group"
    )
    flags.add_loop(parser, by_default=False)
    group = parser.add_argument_group("packets that are sent")
    group.add_argument(
        "--send-bits",
        type=flag_types.whole_number(4, 16),
        metavar="N",
        help="of I and of Q (default: 8 for signed bytes, and else 16)",
    )
    group.add_argument(
        "--packet-bytes",
        type=flag_types.whole_number(128, 65507),
        metavar="N",
        help="at most, with the header (default: what fits Ethernet's usual frame; 8972 "
        "suits jumbo frames)",
    )
    group.add_argument(
        "--send-id", type=stream_id, default=0, metavar="ID", help="their stream ID"
    )
    group.add_argument(
        "--send-interface", default="", metavar="NAME", help="for a multicast group"
    )
    group.add_argument(
        "--ttl",
        type=flag_types.whole_number(0, 255),
        default=1,
        metavar="N",
        help="the hops that multicast may take (default: 1, the local network)",
    )


def run(args: argparse.Namespace) -> None:
    """Send SOURCE to its end."""
    mode = Mode(loop=args.loop, follows_changes=True)
    with closing(open_given(args, mode)) as source, progress_bar(source) as progress:
        bits = args.send_bits or (8 if source.sample_type.name[1:] == "i8" else 16)
        sender = _Sender(source, args, bits)
        source.block()
        print(
            f"sending {printable(source.name)} to {printable(args.address)}: "
            f"{bits} bits at {show(source.rate, 'S/s')}, "
            f"{show(2 * bits * source.rate, 'bit/s', 3)}",
            flush=True,
        )
        may_warn = source.duration is not None  # any other source sets the pace itself

        def tick() -> None:
            nonlocal may_warn
            progress(source.position())
            if may_warn and sender.slips():
                may_warn = False
                log.warning(
                    "it has fallen behind, and plays slower than its rate; a larger "
                    "--packet-bytes may help"
                )

        run_paths(source, [[sender]], tick)
    print(f"sent {sender.packets()} packets")


class _Sender(packet_sender):
    def __init__(self, source: Source, args: argparse.Namespace, bits: int) -> None:
        try:
            super().__init__(
                address=args.address.encode(errors="surrogateescape"),
                interface=printable(args.send_interface),
                input=source.sample_type.name,
                rate=source.rate,
                freq=source.centre or 0.0,
                bits=bits,
                packet_bytes=args.packet_bytes or (1452 if "[" in args.address else 1472),
                stream_id=args.send_id,
                ttl=args.ttl,
                pace=_LIVE_PACE if source.is_endless else 1,
            )
        except ValueError as error:
            raise GpudspError(str(error)) from None

    @property
    def failure(self) -> GpudspError | None:
        return GpudspError(f"cannot send to {fault}") if (fault := self.error()) else None
