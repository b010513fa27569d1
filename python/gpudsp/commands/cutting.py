# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags and warnings of the commands that save bursts."""

import argparse
import logging

from .. import flag_types
from ..extracting import RAW_TYPES, Cutter, Cutting
from . import flags

log = logging.getLogger(__name__)


def add_cutting(group: argparse._ActionsContainer) -> None:
    """Add the flags that `cutting_of` reads."""
    group.add_argument(
        "--as",
        dest="raw_type",
        type=str.lower,
        choices=RAW_TYPES,
        help="write raw files, named as rtl_433 expects (default: SigMF)",
    )
    flags.add(group, "--out-rate", "to suit each burst")
    group.add_argument(
        "--margin",
        type=flag_types.seconds,
        metavar="TIME",
        help="kept before and after each (default: up to 20ms, and 3 spectra at least)",
    )
    flags.add(
        group, "--buffer", "10s, or what 256 MiB hold", "a longer burst may be lost"
    )


def cutting_of(args: argparse.Namespace) -> Cutting:
    """What those flags say."""
    return Cutting(args.out_rate, args.raw_type, args.margin, args.buffer)


def warn_of_losses(cutter: Cutter) -> None:
    """Say what the files lack."""
    if cutter.dropped:
        log.warning(
            "dropped %d of the bursts, whose samples had left the buffer; give a longer "
            "--buffer",
            cutter.dropped,
        )
    if cutter.clipped:
        log.warning(
            "%d of the bursts lost their edges, as they are too wide for the rate",
            cutter.clipped,
        )
