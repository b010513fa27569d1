# SPDX-License-Identifier: GPL-3.0-or-later
"""Log a source's spectra, occupancy and signals, unattended.

Appends to spectra-DATE.csv and occupancy-DATE.csv, in rtl_power's format, and to
events-DATE.jsonl. Events also go to standard output. It runs until the source ends,
--seconds, Ctrl-C or SIGTERM, and waits for a radio that is lost.
"""

import argparse
import shutil
import sys
from contextlib import ExitStack, closing

from .. import clipping, flag_types
from ..drafts import scratch_folder
from ..errors import GpudspError, printable
from ..extracting import Cutter, Cutting, Shelf
from ..monitoring.journal import Journal, sole_writer
from ..monitoring.limits import Mask
from ..monitoring.monitor import Monitor
from ..monitoring.store import Store
from ..quantities import show
from ..sources import Mode, Source
from . import arguments, flags
from .cutting import add_cutting, cutting_of, warn_of_losses
from .output import Lines, prepare_folder
from .source import add_source
from .sweeping import add_sweep, open_swept

_USUAL_DISK_LIMIT = 1e9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser)
    flags.add(parser, "--out", required=True)
    arguments.add_device_option(parser)
    arguments.add_spectrum_options(parser)
    group = parser.add_argument_group("logs")
    group.add_argument(
        "--interval",
        type=flag_types.positive_seconds,
        default=10.0,
        metavar="TIME",
        help="that each line of the spectra averages (default: 10s)",
    )
    flags.add(group, "--mask", note="passing it is an event")
    flags.add(group, "--sensitivity", "1")
    group = parser.add_argument_group("bursts")
    group.add_argument("--extract", action="store_true", help="save them in DIR/bursts")
    flags.add(group, "--disk-limit", f"{_USUAL_DISK_LIMIT / 1e9:g}G")
    add_cutting(group)
    add_sweep(parser)


def run(args: argparse.Namespace) -> None:
    """Monitor SOURCE."""
    if not args.extract and (
        cutting_of(args) != Cutting() or args.disk_limit is not None
    ):
        raise GpudspError(
            "--disk-limit, --as, --out-rate, --margin and --buffer need --extract"
        )
    settings = arguments.detecting_settings(args)
    mask = Mask(args.mask) if args.mask else None
    mode, lines = Mode(follows_changes=True, stitches=True), Lines()
    with ExitStack() as stack:
        source = stack.enter_context(
            closing(open_swept(args, settings, mode, is_endless=True))
        )
        prepare_folder(args.out)
        stack.enter_context(sole_writer(args.out))
        monitor = Monitor(source, settings, args.interval, Journal(args.out), lines.add)
        band = monitor.watch.coverage(source.centre)
        if mask and source.centre is not None and not mask.reaches(band):
            raise GpudspError(
                f"{args.mask} limits nothing from {show(band.low, 'Hz', 6)} to "
                f"{show(band.high, 'Hz', 6)}; its frequencies must be in Hz"
            )
        monitor.mask = mask
        if args.extract:
            monitor.store = _store(args, source, monitor, stack)
        monitor.run(lambda: lines.print(may_wait=not source.is_endless))
    lines.print(may_wait=not source.is_endless)
    clipping.warn(source.name, monitor.watch.analysis.clipping.share())
    if monitor.store:
        warn_of_losses(monitor.store.cutter)
    seconds = monitor.watch.timeline.samples / source.rate
    device = arguments.explain_device(args.device, monitor.watch.analysis.device)
    print(
        f"{printable(source.name)}: {monitor.events} event{'s' * (monitor.events != 1)} "
        f"in {seconds:.6g} s; device: {device}",
        file=sys.stderr,
    )


def _store(
    args: argparse.Namespace, source: Source, monitor: Monitor, stack: ExitStack
) -> Store:
    for left in args.out.glob(".monitor-*.partial"):  # by a run that was killed
        shutil.rmtree(left)
    folder = args.out / "bursts"
    scratch = stack.enter_context(scratch_folder(args.out, "monitor"))
    return Store(
        folder,
        Cutter(monitor.watch, cutting_of(args)),
        Shelf(folder, scratch, source, args.raw_type),
        _USUAL_DISK_LIMIT if args.disk_limit is None else args.disk_limit,
    )
