# SPDX-License-Identifier: GPL-3.0-or-later
"""Flag the interference in a SIGPROC filterbank file.

Writes cleaned.fil, with the input's header and bit depth, mask.npy and pictures, in place
of any earlier ones. Without --transients, a bright dispersed burst is flagged too.
"""

import argparse
from contextlib import closing
from pathlib import Path

from .. import flag_types
from ..drafts import scratch_folder
from ..errors import GpudspError, printable
from ..filterbank import Filterbank, Flagging
from ..filterbank.flagging import FILLS
from . import arguments, flags
from .output import Pictures, Results, prepare_folder, progress_bar

_CLEANED, _MASK = "cleaned.fil", "mask.npy"
_PICTURES = {
    f"{name}.png": f"draw_{name}" for name in ("before", "after", "flagged", "bandpass")
}
_BLOCK_OPTIONS = ("transients", "sensitivity", "sir", "block")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", type=Path, metavar="FILE", help="spectra of 1 to 32 bits")
    flags.add(parser, "--out", required=True)
    arguments.add_device_option(parser)
    group = parser.add_argument_group("flagger")
    group.add_argument(
        "--transients", action="store_true", help="keep dispersed bursts and pulses"
    )
    flags.add(group, "--sensitivity", "1")
    group.add_argument(
        "--protect",
        type=lambda text: [flag_types.span(each) for each in text.split(",")],
        action="extend",
        default=[],
        metavar="LOW:HIGH",
        help="leave these frequencies alone, as 1420M:1421M; commas part several",
    )
    group.add_argument(
        "--replace",
        type=str.lower,
        choices=FILLS,
        default="background",
        help="what a flagged sample becomes (default: background, its channel's level)",
    )
    group.add_argument(
        "--sir",
        type=flag_types.fraction(0.9),
        metavar="FRACTION",
        help="by about which a run of flags grows at each end (default: 0.02)",
    )
    group.add_argument(
        "--block",
        type=flag_types.whole_number(16, 2**20),
        metavar="N",
        help="spectra that are searched together (default: 256)",
    )
    group.add_argument(
        "--zero-is-data",
        action=argparse.BooleanOptionalAction,
        help="whether 0 is a level or lost data; by default the file's values tell",
    )


def run(args: argparse.Namespace) -> None:
    """Flag FILE, and write the results."""
    given = {name: vars(args)[name] for name in _BLOCK_OPTIONS}
    with closing(Filterbank(args.file)) as file:
        flagging = Flagging(
            file,
            args.protect,
            args.replace,
            args.zero_is_data,
            device=arguments.device(args),
            **{name: value for name, value in given.items() if value is not None},
        )
        prepare_folder(args.out)
        for path in (args.out / name for name in (_CLEANED, _MASK, *_PICTURES)):
            if path.is_dir() or file.is_at(path):
                what = "a folder" if path.is_dir() else "the input"
                raise GpudspError(f"{path} is {what}; give another --out")
        with scratch_folder(args.out, "flag") as scratch:
            results, pictures = Results(args.out, scratch), Pictures("..filterbank.plots")
            with (
                results.writing(_MASK) as mask,
                results.writing(_CLEANED) as cleaned,
                progress_bar(file) as progress,
            ):
                summary = flagging.run(cleaned, mask, progress)
            pictures.draw(results, summary, _PICTURES)
            results.publish(_PICTURES)
    print(f"{printable(file.name)}: {file.summary()}")
    print(summary.share())
    print(f"device: {arguments.explain_device(args.device, flagging.device)}")
    for path in results.paths:
        print(f"wrote {printable(str(path))}")
