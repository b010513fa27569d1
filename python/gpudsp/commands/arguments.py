# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags for the device and for a measured spectrum, and what they say."""

import argparse
from dataclasses import replace

from gnuradio import gpudsp

from ..analyzer.limits import window_spec
from ..errors import block_errors
from ..gpudsp_python import check_device
from ..survey import MAX_NFFT, Settings
from . import flags


def add_spectrum_options(parser: argparse.ArgumentParser, averages: int = 16) -> None:
    """Add the flags that shape a spectrum; `spectrum_settings` collects them."""
    group = parser.add_argument_group("spectrum")
    flags.add(group, "--nfft", "%(default)s", within=(2, MAX_NFFT), default=Settings.nfft)
    flags.add(group, "--overlap", str(Settings.overlap))
    flags.add(group, "--window", "%(default)s", default=Settings.window)
    flags.add(group, "--averages", f"up to {averages}", within=(1, 2**31 - 1))


def spectrum_settings(args: argparse.Namespace) -> Settings:
    """What the flags of `add_spectrum_options` and `add_device_option` say."""
    shape = window_spec(args.window)
    overlap = Settings.overlap if args.overlap is None else args.overlap
    return Settings(args.nfft, overlap, shape, args.averages, device(args))


def detecting_settings(args: argparse.Namespace) -> Settings:
    """`spectrum_settings`, with --sensitivity."""
    return replace(spectrum_settings(args), sensitivity=args.sensitivity or 1.0)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    """Add --device."""
    flags.add(parser, "--device", "%(default)s", default="auto")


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
