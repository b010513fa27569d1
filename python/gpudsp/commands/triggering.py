# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags of `view` and `serve` for the trigger, and for what it saves."""

import argparse
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analyzer.limits import check_order
from ..analyzer.orders import CONDITIONS, Mask, Order, Storage, Trigger
from ..errors import GpudspError, OptionError
from ..monitoring.limits import read_points
from ..quantities import show
from ..sources import Source
from . import flags, live
from .output import prepare_folder

log = logging.getLogger(__name__)

_OF_A_MASK = ("condition", "hold_off", "single")
_FLAGS = ("mask", *_OF_A_MASK, "before", "after", "out", "disk_limit", "buffer")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `orders` reads."""

    def add_time(flag: str, text: str) -> None:
        group.add_argument(flag, type=flags.short_time, metavar="TIME", help=text)

    group = parser.add_argument_group("trigger")
    flags.add(group, "--mask", note="it arms the trigger")
    group.add_argument(
        "--condition",
        type=str.lower,
        choices=CONDITIONS,
        help="fire when a signal passes the limit, or falls back (default: enter)",
    )
    add_time("--hold-off", f"from a firing to the next (default: {Trigger.hold_off:g}s)")
    group.add_argument(
        "--single", action="store_true", default=None, help="fire only once"
    )
    add_time("--before", f"saved before a firing (default: {Trigger.before:g}s)")
    add_time("--after", f"and after it (default: {Trigger.after:g}s)")
    flags.add(group, "--out", note="saved samples go there")
    flags.add(group, "--disk-limit", f"{Storage.most_bytes / 1e9:g}G")
    flags.add(group, "--buffer", "to suit --before")


def has_flags(args: argparse.Namespace) -> bool:
    """Whether any of them is given."""
    return bool(_given(args, *_FLAGS))


def flagged(args: argparse.Namespace) -> list[str]:
    """The fields of `orders` that stand over remembered ones, even at their defaults."""
    return [*_given(args, "before", "after", "buffer"), *["most_bytes"] * bool(args.out)]


def orders(args: argparse.Namespace, has_own_folder: bool) -> list[Order]:
    """What the flags ask of a feed. A window has a folder even without --out."""
    if not args.mask and _given(args, *_OF_A_MASK):
        raise GpudspError("--condition, --hold-off and --single need --mask")
    if not args.out and args.disk_limit is not None:
        raise GpudspError("--disk-limit needs --out")
    trigger = Trigger(**_given(args, "condition", "hold_off", "before", "after"))
    least = 2 * trigger.before if _given(args, "mask", "before") else 0
    if args.buffer is not None and args.buffer < least:
        raise GpudspError(
            f"--buffer must be twice --before at least, which is {least:g}s"
        )
    if args.mask:
        trigger = replace(
            trigger,
            mask=_read_mask(args.mask),
            armed=True,
            repeats=not args.single,
            saves=has_own_folder or bool(args.out),
        )
    storage = Storage(buffer=args.buffer)
    if args.out:
        folder = args.out.absolute()
        storage = replace(storage, folder=str(folder), most_bytes=_room(args))
    return [each for each in (storage, trigger) if each != type(each)()]


def open_source(args: argparse.Namespace, given: list[Order]) -> Source:
    """Open SOURCE, unless the mask of those orders could never fire on it."""
    source = live.open_source(args)
    for order in given:
        if (
            isinstance(order, Trigger)
            and order.mask
            and (fault := _misfit(order.mask, source))
        ):
            source.close()
            raise GpudspError(f"{args.mask} {fault}")
    return source


def _misfit(mask: Mask, source: Source) -> str:
    if source.tunings:
        return "cannot trigger on a sweep, or on a recording of several tunings"
    centre = source.centre or 0.0
    low, high = centre - source.rate / 2, centre + source.rate / 2
    if source.centre is None or (mask.hertz[0] <= high and mask.hertz[-1] >= low):
        return ""
    return (
        f"limits nothing from {show(low, 'Hz', 6)} to {show(high, 'Hz', 6)}; its "
        "frequencies must be in Hz"
    )


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {k: v for k, v in vars(args).items() if k in names and v is not None}


def _read_mask(path: Path) -> Mask:
    mask = Mask(*read_points(path), density=True)
    try:
        check_order(Trigger(mask))
    except OptionError as error:
        raise GpudspError(f"{path}: {error}") from None
    return mask


def _room(args: argparse.Namespace) -> int:
    """Files of earlier runs count too, so that restarts cannot fill the disk."""
    prepare_folder(args.out)
    limit = Storage.most_bytes if args.disk_limit is None else int(args.disk_limit)
    used = sum(path.stat().st_size for path in args.out.iterdir() if path.is_file())
    if used >= limit:
        log.warning("%s has reached its --disk-limit; nothing will be saved", args.out)
    return max(limit - used, 0)
