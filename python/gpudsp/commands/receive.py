# SPDX-License-Identifier: GPL-3.0-or-later
"""Receive any number of channels at once, each at any frequency.

Each transmission becomes a WAV file and a row of transmissions.csv. The squelch sets
itself from the band's noise. A pipe, a radio or a stream is read until --seconds or
Ctrl-C.
"""

import argparse
import sys
from contextlib import closing, suppress
from pathlib import Path

from .. import flag_types, receiving
from ..errors import GpudspError, printable
from ..quantities import show
from ..receiving import IQ, Band, Channel, Scanner, Settings, channels
from ..receiving.logbook import LOG_NAME, Transmission
from ..sources import Mode, Source
from . import arguments, flags
from .output import Lines, prepare_folder, progress_bar
from .source import add_source, open_given

_USUAL_SQUELCH_DB = 8.0
_OFF = "off"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser, own_flags=["bandwidth"])
    flags.add(
        parser,
        "--out",
        note="or - to pipe one channel's raw samples",
        required=True,
        type=str,
    )
    flags.add(parser, "--force", note="for --mode iq")
    arguments.add_device_option(parser)
    group = parser.add_argument_group("channels")
    flags.add(group, "--at")
    group.add_argument(
        "--list",
        type=Path,
        metavar="FILE",
        help="those of a CSV file, with the columns frequency and perhaps name, mode, "
        "tone and bandwidth",
    )
    group.add_argument(
        "--mode",
        type=flags.parsed_by(
            lambda text: IQ if text.lower() == IQ else channels.mode_of(text)
        ),
        default=Settings.mode,
        help="nfm (default), wfm, am, usb or lsb; or iq, for a SigMF recording of each",
    )
    group.add_argument(
        "--bandwidth",
        type=flags.parsed_by(channels.bandwidth_of),
        metavar="HZ",
        help="of each channel (default: to suit the mode)",
    )
    flags.add(group, "--out-rate", "8k, or 48k for wfm and iq")
    group = parser.add_argument_group("audio")
    group.add_argument(
        "--squelch",
        type=_squelch,
        metavar="DB",
        help=f"over the noise (default: {_USUAL_SQUELCH_DB:g}); in dBFS if negative; or "
        "off, as it is for --out -",
    )
    group.add_argument(
        "--tone",
        type=flags.parsed_by(channels.tone_of),
        metavar="HZ",
        help="a CTCSS tone that must be there too",
    )
    group.add_argument(
        "--deemphasis",
        type=flag_types.seconds,
        metavar="TIME",
        help="of FM, as 50us (default: none, or 75us for wfm)",
    )
    group.add_argument(
        "--listen",
        nargs="?",
        const="",
        metavar="CHANNEL",
        help="also play the channel of this name or frequency, or else the first",
    )
    group.add_argument(
        "--audio-device", default="", metavar="NAME", help="gr-audio's, for --listen"
    )


def run(args: argparse.Namespace) -> None:
    """Receive from SOURCE, and say what is heard."""
    _check(args)
    is_piped = args.out == "-"
    squelch = _USUAL_SQUELCH_DB if args.squelch is None and not is_piped else args.squelch
    settings = Settings(
        mode=args.mode,
        tone=args.tone,
        bandwidth=args.bandwidth,
        out_rate=args.out_rate,
        squelch=None if squelch == _OFF else squelch,
        deemphasis=args.deemphasis,
        device=arguments.device(args),
    )
    with closing(open_given(args, Mode(reopens=args.mode != IQ))) as source:
        band = Band(source.rate, source.centre)
        wanted = _channels(args, band)
        if is_piped:
            _pipe(source, wanted, settings)
        elif args.mode == IQ:
            _record_iq(args, source, wanted, settings)
        else:
            scanner = Scanner(source, wanted, settings)
            if args.listen is not None:
                scanner.listen(_find(args.listen, wanted, band), args.audio_device)
            _scan(args, source, scanner, len(wanted))


def _check(args: argparse.Namespace) -> None:
    if not args.at and not args.list:
        raise GpudspError("give the channels, with --at LIST or --list FILE")
    for name in ("squelch", "tone", "deemphasis", "listen"):
        if args.mode == IQ and getattr(args, name) is not None:
            raise GpudspError(f"--{name} is for audio, and --mode iq gives none")
    if args.mode != IQ and (args.out_rate or 0) % 1:
        raise GpudspError("--out-rate must be a whole number for audio")
    if args.out == "-" and args.listen is not None:
        raise GpudspError("--listen needs a folder for --out")
    if args.out == "-" and sys.stdout.isatty():
        raise GpudspError("--out - writes raw samples; pipe them into a decoder")


def _channels(args: argparse.Namespace, band: Band) -> list[Channel]:
    typed = flags.frequencies_at(args, band)
    listed = receiving.read_list(args.list, band) if args.list else []
    wanted = list(dict.fromkeys([*map(Channel, typed), *listed]))
    if len(wanted) > channels.MOST_CHANNELS:
        raise GpudspError(
            f"{len(wanted)} channels are more than {channels.MOST_CHANNELS}"
        )
    return wanted


def _find(text: str, wanted: list[Channel], band: Band) -> Channel:
    found = [each for each in wanted if text.casefold() in ("", each.name.casefold())]
    with suppress(ValueError):
        frequency = band.frequency(text, may_group=False)
        found += [each for each in wanted if each.frequency == frequency]
    if not found:
        raise GpudspError(
            f"--listen {text} is not the name or the frequency of a channel"
        )
    return found[0]


def _pipe(source: Source, wanted: list[Channel], settings: Settings) -> None:
    if len(wanted) > 1:
        raise GpudspError(f"--out - takes one channel, and there are {len(wanted)}")
    receiving.pipe(
        source,
        wanted[0],
        settings,
        sys.stdout.fileno(),
        lambda kind: print(f"gpudsp: writing {wanted[0]} as {kind}", file=sys.stderr),
    )


def _record_iq(
    args: argparse.Namespace, source: Source, wanted: list[Channel], settings: Settings
) -> None:
    folder = Path(args.out)
    with progress_bar(source) as progress:
        prepare_folder(folder)
        result = receiving.record_iq(
            source,
            wanted,
            settings,
            folder,
            args.force,
            lambda: progress(source.position()),
        )
    print(
        f"{printable(source.name)}: {result.samples} samples at "
        f"{show(result.rate, 'S/s')}"
    )
    print(f"device: {arguments.explain_device(args.device, result.device)}")
    for base in result.centres:
        print(f"wrote {printable(str(base))}.sigmf-meta")


def _scan(args: argparse.Namespace, source: Source, scanner: Scanner, count: int) -> None:
    def announce(transmission: Transmission, is_beginning: bool) -> None:
        lines.add(_describe(transmission, is_beginning))

    def tick() -> None:
        progress(source.position())
        lines.print(may_wait=False)

    def note() -> str:
        names = [
            printable(c.name) or show(c.frequency, "Hz") for c in scanner.open_channels()
        ]
        return f"{len(names)} of {count} open: {', '.join(sorted(names))}".rstrip(": ")

    lines = Lines()
    folder = Path(args.out)
    prepare_folder(folder)
    with progress_bar(source, note) as progress:
        written = scanner.run(folder, announce, tick)
    lines.print(may_wait=True)
    print(
        f"{printable(source.name)}: {written} transmission{'s' * (written != 1)} on "
        f"{count} channel{'s' * (count != 1)} in {source.position() / source.rate:.6g} s"
    )
    print(f"device: {arguments.explain_device(args.device, scanner.device())}")
    print(f"wrote {printable(str(folder / LOG_NAME))}")


def _describe(transmission: Transmission, is_beginning: bool) -> str:
    channel, seconds = transmission.channel, transmission.seconds
    if is_beginning:
        return f"{transmission.start_s:9.2f} s  open    {channel}"
    snr = "" if transmission.snr_db is None else f" at {transmission.snr_db:.0f} dB SNR"
    end = transmission.start_s + seconds
    return f"{end:9.2f} s  closed  {channel}, {seconds:.2f} s{snr}"


def _squelch(text: str) -> float | str:
    plain = text.strip().lower()
    digits = plain.removesuffix("fs").removesuffix("db")
    return (
        _OFF if plain == _OFF else flag_types.number(-200, 100, "10, -60 or off")(digits)
    )
