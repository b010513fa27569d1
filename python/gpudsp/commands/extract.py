# SPDX-License-Identifier: GPL-3.0-or-later
"""Find each burst, and write it tuned and decimated.

Each becomes a SigMF recording, or a raw file for a decoder such as rtl_433. A signal that
is on throughout is left out. A pipe, a radio or a stream is read until --seconds or
Ctrl-C.
"""

import argparse
from contextlib import closing

from .. import clipping
from ..drafts import scratch_folder
from ..errors import GpudspError, printable
from ..extracting import Cutter, Shelf
from ..sources import Mode, Source
from ..survey.joining import Sighting
from ..survey.watch import Watch
from . import arguments, flags
from .cutting import add_cutting, cutting_of, warn_of_losses
from .output import Lines, prepare_folder, progress_bar
from .source import add_source, open_given

_AVERAGES = 4
_PERIOD = 128  # spectra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser)
    flags.add(parser, "--out", required=True)
    arguments.add_device_option(parser)
    arguments.add_spectrum_options(parser, _AVERAGES)
    group = parser.add_argument_group("bursts")
    flags.add(group, "--sensitivity", "1")
    add_cutting(group)


def run(args: argparse.Namespace) -> None:
    """Cut the bursts out of SOURCE."""
    settings = arguments.detecting_settings(args)
    with closing(open_given(args, Mode(follows_changes=True, stitches=True))) as source:
        prepare_folder(args.out)
        watch = Watch(source, settings.with_averages(source, _AVERAGES), _PERIOD)
        cutter = Cutter(watch, cutting_of(args))
        try:
            count = _extract(args, source, watch, cutter)
        except OSError as error:
            raise GpudspError(f"cannot write to {args.out}: {error.strerror}") from None
    clipping.warn(source.name, watch.analysis.clipping.share())
    warn_of_losses(cutter)
    print(
        f"{printable(source.name)}: {count} burst{'s' * (count != 1)} in "
        f"{watch.timeline.samples / source.rate:.6g} s, {cutter.dropped} dropped"
    )
    print(f"device: {arguments.explain_device(args.device, watch.analysis.device)}")


def _extract(
    args: argparse.Namespace, source: Source, watch: Watch, cutter: Cutter
) -> int:
    def save(sighting: Sighting) -> None:
        if burst := cutter.cut(sighting):
            shelf.add(burst, shelf.contents(burst))
            if source.is_endless:
                publish()

    def publish() -> None:
        for path in shelf.publish():
            lines.add(f"wrote {printable(str(path))}")

    def tick() -> None:
        progress(watch.timeline.samples)
        lines.print(may_wait=False)

    lines = Lines()
    with scratch_folder(args.out, "extract") as scratch, progress_bar(source) as progress:
        shelf = Shelf(args.out, scratch, source, args.raw_type)
        watch.run(lambda reading: None, save, tick)
        publish()
    lines.print(may_wait=True)
    return shelf.count
