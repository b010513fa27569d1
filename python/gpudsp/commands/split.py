# SPDX-License-Identifier: GPL-3.0-or-later
"""Cut a source into evenly spaced channels, each a SigMF recording.

Channel 0 is at the centre, channel 1 is RATE/M above it, and channel -1, or M-1, is as
far below. Every channel is written unless --select or --at chooses some. A pipe, a radio
or a stream is read until --seconds or Ctrl-C.
"""

import argparse
import re
from contextlib import closing
from dataclasses import replace

from .. import flag_types
from ..errors import printable
from ..quantities import show
from ..receiving import Band
from ..splitting import MAX_CHANNELS, Plan, split
from . import arguments, flags
from .output import prepare_folder, progress_bar
from .source import add_source, open_given

_SPAN = re.compile(r"(-?\d{1,9})(?:(?:-|\.\.)(-?\d{1,9}))?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser)
    flags.add(parser, "--out", required=True)
    flags.add(parser, "--force")
    arguments.add_device_option(parser)
    group = parser.add_argument_group("channels")
    group.add_argument(
        "--channels",
        type=flag_types.whole_number(2, MAX_CHANNELS),
        required=True,
        metavar="M",
        help="how many channels the band is cut into",
    )
    group.add_argument(
        "--decimation",
        type=flag_types.whole_number(1, MAX_CHANNELS),
        metavar="D",
        help="each channel's rate is RATE/D; from 1 to M (default: M)",
    )
    flags.add(
        group, "--taps", "%(default)s", within=(1, 1024), default=Plan.taps_per_channel
    )
    group.add_argument(
        "--select",
        type=_spans,
        action="extend",
        default=[],
        metavar="LIST",
        help="keep these channels, as 0,5-8 or -3..3",
    )
    flags.add(group, "--at", note="each chooses the nearest")


def run(args: argparse.Namespace) -> None:
    """Split SOURCE, and list the recordings."""
    plan = Plan(
        channels=args.channels,
        decimation=args.decimation,
        taps_per_channel=args.taps,
        numbers=args.select,
        device=arguments.device(args),
    )
    with closing(open_given(args)) as source, progress_bar(source) as progress:
        band = Band(source.rate, source.centre, bare_units=("", "m"))
        plan = replace(plan, frequencies=flags.frequencies_at(args, band))
        prepare_folder(args.out)
        result = split(source, plan, args.out, args.force, progress)
    # Print last, so that a closed standard output costs no result.
    print(
        f"{printable(source.name)}: {len(result.centres)} of {plan.channels} channels, "
        f"each {result.samples} samples at {show(result.rate, 'S/s')}"
    )
    print(f"device: {arguments.explain_device(args.device, result.device)}")
    place = "offset" if source.centre is None else "centre"
    for base, centre in result.centres.items():
        print(f"wrote {printable(str(base))}.sigmf-meta, {place} {show(centre, 'Hz')}")


def _spans(text: str) -> list[range]:
    spans = []
    for part in text.split(","):
        match = _SPAN.fullmatch(part.strip())
        if not match:
            raise argparse.ArgumentTypeError(
                f"{part!r} is not a channel or a range, such as 3, 5-8 or -3..3"
            )
        spans.append(range(int(match[1]), int(match[2] or match[1]) + 1))
        if not spans[-1]:
            raise argparse.ArgumentTypeError(f"{part} must run from low to high")
    return spans
