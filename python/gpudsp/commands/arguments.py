# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments that commands share."""

import argparse
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from gnuradio import gpudsp

from .. import quantities
from ..analyzer.limits import window_spec
from ..errors import GpudspError
from ..gpudsp_python import check_device, usual_name
from ..sources import Source, is_live, open_reader
from ..sources.formats import Options, SampleType
from ..survey import MAX_NFFT, Settings


def add_recording_and_folder(parser: argparse.ArgumentParser) -> None:
    """Add SOURCE and --out, for a command that turns a recording into files."""
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a recording, - for standard input, or demo",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="folder for the results"
    )


def open_recording(args: argparse.Namespace) -> closing[Source]:
    """Open a SOURCE that has an end, for a `with` statement."""
    if is_live(args.source):
        raise GpudspError(
            f"{args.command} reads recordings, and {args.source} is a live source; "
            f"record it to a file, or pipe its samples to 'gpudsp {args.command} -'"
        )
    return closing(open_reader(args.source, source_options(args)))


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that say what SOURCE holds; `source_options` collects them."""
    group = parser.add_argument_group("source (these override what a file says)")
    group.add_argument(
        "--format",
        type=_sample_type,
        metavar="TYPE",
        help="cu8, cs8, cs16, cf32, or a SigMF datatype such as ri16_le",
    )
    group.add_argument("--rate", type=rate, help="samples a second, as 2.4M")
    group.add_argument("--freq", type=frequency, help="centre frequency in Hz")
    channels = group.add_mutually_exclusive_group()
    channels.add_argument(
        "--channel", type=int, metavar="N", help="read one of several channels, from 0"
    )
    channels.add_argument(
        "--iq", action="store_true", help="read two real channels as I and Q"
    )
    group.add_argument(
        "--capture", type=int, metavar="N", help="read one SigMF capture, from 0"
    )


def source_options(args: argparse.Namespace) -> Options:
    """What the flags of `add_source_options` say."""
    return Options(args.format, args.rate, args.freq, args.channel, args.iq, args.capture)


def add_spectrum_options(parser: argparse.ArgumentParser) -> None:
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
        default=Settings.overlap,
        metavar="FRACTION",
        help="of one segment with the next (default: %(default)s)",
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
        help="segments in each spectrum of the waterfall (default: up to 16)",
    )


def spectrum_settings(args: argparse.Namespace) -> Settings:
    """What the flags of `add_spectrum_options` and `add_device_option` say."""
    try:
        shape = window_spec(args.window)
    except ValueError as error:
        raise GpudspError(f"--{error}") from None
    return Settings(args.nfft, args.overlap, shape, args.averages, device(args))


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
    try:
        check_device(args.device)
    except (ValueError, RuntimeError) as error:
        raise GpudspError(str(error)) from None
    return str(args.device)


def explain_device(asked: str, used: str) -> str:
    """The device in use, with the reason where `auto` found no GPU."""
    if used == "cpu" and asked == "auto" and (problem := gpudsp.cuda_problem()):
        return f"cpu ({problem})"
    return used


def number(
    least: float,
    most: float,
    example: str = "",
    parse: Callable[[str], float] = quantities.parse,
) -> Callable[[str], float]:
    """An argument type for a quantity within limits. Its refusal advises `example`."""
    allowed = f"from {least:.10g} to {most:.10g}" + (
        f", such as {example}" if example else ""
    )

    def convert(text: str) -> float:
        try:
            value = parse(text)
        except (ValueError, OverflowError):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a number {allowed}"
            ) from None
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(f"{text} is not {allowed}")
        return value

    return convert


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """Like `number`, for a count, which may be typed as 2^16."""

    def parse(text: str) -> float:
        power = re.fullmatch(r"\s*2(?:\^|\*\*)(\d+)\s*", text)
        return 2.0 ** int(power[1]) if power else quantities.parse(text)

    def convert(text: str) -> int:
        value = number(least, most, parse=parse)(text)
        if not value.is_integer():
            raise argparse.ArgumentTypeError(f"{text} is not a whole number")
        return int(value)

    return convert


def fraction(most: float) -> Callable[[str], float]:
    """Like `number`, for a part of the whole, which may be typed as 50%."""

    def parse(text: str) -> float:
        digits = text.strip().removesuffix("%")
        return float(digits) if digits == text.strip() else float(f"{digits.strip()}e-2")

    return number(0, most, "0.5 or 50%", parse)


rate = number(1, quantities.MOST_HERTZ, "2.4M, 2.4e6 or 2400000")
frequency = number(-quantities.MOST_HERTZ, quantities.MOST_HERTZ, "433.92M or 433.92e6")


def window(text: str) -> str:
    """An argument type for a window, in the form of the analyzer's settings."""
    name, beta = re.split("[:,=]", f"{text}:", maxsplit=1)
    name, beta = usual_name(name), beta.removesuffix(":")
    if name == "kaiser" and not beta:
        raise argparse.ArgumentTypeError("kaiser needs its beta, as in kaiser:8.6")
    return f"{name}:{number(0, 700)(beta):.15g}" if beta else name


def _sample_type(text: str) -> SampleType:
    try:
        return SampleType.parse(text)
    except GpudspError as error:
        raise argparse.ArgumentTypeError(error) from None
