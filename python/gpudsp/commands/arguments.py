# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that commands share."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from gnuradio import gpudsp

from ..analyzer.limits import window_spec
from ..errors import block_errors
from ..flag_types import fraction, number, whole_number
from ..gpudsp_python import check_device, usual_name
from ..survey import MAX_NFFT, Settings


def add_folder(parser: argparse.ArgumentParser) -> None:
    """Add --out, for a command that writes files."""
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="folder for the results"
    )


def add_spectrum_options(parser: argparse.ArgumentParser, averages: int = 16) -> None:
    """Add the flags that shape a spectrum; `spectrum_settings` collects them."""
    group = parser.add_argument_group("spectrum")
    group.add_argument(
        "--nfft",
        type=whole_number(2, MAX_NFFT),
        default=Settings.nfft,
        metavar="N",
        help="samples in a segment (default: %(default)s)",
    )
    group.add_argument(
        "--overlap",
        type=fraction(0.99),
        metavar="FRACTION",
        help=f"of one segment with the next (default: {Settings.overlap})",
    )
    group.add_argument(
        "--window",
        type=window,
        default=Settings.window,
        metavar="NAME",
        help="hann (default), hamming, blackman, blackmanharris, flattop, boxcar or "
        "kaiser:BETA",
    )
    group.add_argument(
        "--averages",
        type=whole_number(1, 2**31 - 1),
        metavar="N",
        help=f"segments in each spectrum (default: up to {averages})",
    )


def spectrum_settings(args: argparse.Namespace) -> Settings:
    """What the flags of `add_spectrum_options` and `add_device_option` say."""
    shape = window_spec(args.window)
    overlap = Settings.overlap if args.overlap is None else args.overlap
    return Settings(args.nfft, overlap, shape, args.averages, device(args))


def add_sensitivity(
    group: argparse._ActionsContainer, subject: str = "the detector"
) -> None:
    """Add --sensitivity, which is None unless it is given."""
    group.add_argument(
        "--sensitivity",
        type=number(0.01, 100),
        metavar="S",
        help=f"of {subject}; a larger one finds fainter signals (default: 1)",
    )


def detecting_settings(args: argparse.Namespace) -> Settings:
    """`spectrum_settings`, with --sensitivity."""
    return replace(spectrum_settings(args), sensitivity=args.sensitivity or 1.0)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add --device."""
    parser.add_argument(
        "--device",
        type=str.lower,
        default="auto",
        help="auto (default), cpu, cuda or cuda:N",
    )


def device(args: argparse.Namespace) -> str:
    """What --device says, once it is known to work. Ask before making anything large."""
    with block_errors():
        check_device(args.device)
    return str(args.device)


def explain_device(asked: str, used: str) -> str:
    """The device in use, with the reason where `auto` found no GPU."""
    if used == "cpu" and asked == "auto" and (problem := gpudsp.cuda_problem()):
        return f"cpu ({problem})"
    return used


def window(text: str) -> str:
    """An argument type for a window, in the form of the analyzer's settings."""
    name, beta = re.split("[:,=]", f"{text}:", maxsplit=1)
    name, beta = usual_name(name), beta.removesuffix(":")
    if name == "kaiser" and not beta:
        raise argparse.ArgumentTypeError("kaiser needs its beta, as in kaiser:8.6")
    return f"{name}:{number(0, 700)(beta):.15g}" if beta else name
