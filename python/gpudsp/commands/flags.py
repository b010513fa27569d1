# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags that commands have in common, besides a source's.

Each is spelt, read and explained here alone. A command gives only its default, and the
limits of a count.
"""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import flag_types, quantities
from ..analyzer import limits
from ..errors import GpudspError
from ..gpudsp_python import usual_name
from ..receiving import Band


def add(
    group: argparse._ActionsContainer,
    flag: str,
    usual: str = "",
    note: str = "",
    within: tuple[int, int] | None = None,
    **own: Any,
) -> None:
    """Add a flag. Its help ends with `note`, and `usual`: the default, in words."""
    settings = {**_SHARED[flag], **own}
    if within:
        settings["type"] = flag_types.whole_number(*within)
    settings["help"] += f"; {note}" * bool(note) + f" (default: {usual})" * bool(usual)
    group.add_argument(flag, *settings.pop("aliases", ()), **settings)


def add_loop(parser: argparse.ArgumentParser, by_default: bool) -> None:
    """Add --loop and --once, which both set `loop`."""
    group = parser.add_mutually_exclusive_group()
    for flag, loops in ("--loop", True), ("--once", False):
        note = "the default" * (loops == by_default)
        add(group, flag, note=note, dest="loop", default=by_default)


def frequencies_at(args: argparse.Namespace, band: Band) -> list[float]:
    """What --at says, in Hz."""
    try:
        return [band.frequency(text, may_group=False) for text in args.at]
    except ValueError as error:
        raise GpudspError(f"--at {error}") from None


def parsed_by(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argument type that keeps the words of `parse`'s ValueError."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(error) from None

    return convert


def _frequencies(text: str) -> list[str]:
    """They stay text, as a bare number's unit depends on the source's band."""
    parts = text.split(",")
    for part in parts:
        Band(math.inf, None).frequency(part, may_group=False)
    return parts


def _window(text: str) -> str:
    """In the form of the analyzer's settings."""
    name, beta = re.split("[:,=]", f"{text}:", maxsplit=1)
    name, beta = usual_name(name), beta.removesuffix(":")
    if name == "kaiser" and not beta:
        raise argparse.ArgumentTypeError("kaiser needs its beta, as in kaiser:8.6")
    return f"{name}:{flag_types.number(0, 700)(beta):.15g}" if beta else name


def _valued(metavar: str, kind: Any, text: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": text, **more}


short_time = flag_types.number(0, limits.MOST_SECONDS, "2.5 or 300ms", flag_types.seconds)

_SHARED: dict[str, dict[str, Any]] = {
    "--device": _valued("NAME", str.lower, "auto, cpu, cuda or cuda:N"),
    "--out": _valued("DIR", Path, "folder for the results"),
    "--force": {"action": "store_true", "help": "replace recordings of the same names"},
    "--loop": {"action": "store_true", "help": "repeat a recording"},
    "--once": {"action": "store_false", "help": "end with a recording"},
    "--nfft": _valued("N", int, "samples in a segment"),
    "--overlap": _valued(
        "FRACTION",
        flag_types.fraction(limits.MOST_OVERLAP),
        "of one segment with the next",
    ),
    "--window": _valued("NAME", _window, f"{', '.join(limits.WINDOWS)} or kaiser:BETA"),
    "--averages": _valued("N", int, "segments in each spectrum"),
    "--taps": _valued(
        "N",
        int,
        "of the polyphase filter, for each channel; more give steeper edges",
        aliases=["--taps-per-channel"],
    ),
    "--sensitivity": _valued(
        "S", flag_types.number(0.01, 100), "a larger one finds fainter signals"
    ),
    "--mask": _valued("FILE", Path, "a limit, as a CSV file of frequency_hz,psd_db"),
    "--at": _valued(
        "LIST",
        parsed_by(_frequencies),
        "the channels at these frequencies, as 868.3M,868.95M",
        action="extend",
        default=[],
    ),
    "--out-rate": _valued(
        "RATE",
        flag_types.number(1000, quantities.MOST_HERTZ, "22050 or 250k"),
        "of what is written",
    ),
    "--buffer": _valued("TIME", short_time, "of samples kept in memory"),
    "--disk-limit": _valued(
        "BYTES", flag_types.size, "of the saved samples' folder, at which saving ends"
    ),
}
