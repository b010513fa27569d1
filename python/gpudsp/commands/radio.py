# SPDX-License-Identifier: GPL-3.0-or-later
"""The flags that set up a radio."""

import argparse
import re

from ..errors import GpudspError
from ..sources import RadioOptions
from . import arguments

_OVERALL, _AUTO = "", "auto"
_decibels = arguments.number(
    -1000,
    1000,
    "30, or auto, or LNA=24,VGA=20",
    lambda text: float(text.lower().strip().removesuffix("db")),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags; `options` collects them."""
    group = parser.add_argument_group("radio")
    group.add_argument(
        "--gain",
        type=_gains,
        action="extend",
        default=[],
        metavar="DB",
        help="overall, as 30; of named stages, as LNA=24,VGA=20; or auto, for the AGC",
    )
    group.add_argument(
        "--agc", action=argparse.BooleanOptionalAction, help="automatic gain control"
    )
    group.add_argument("--antenna", metavar="NAME", help="the input to use, as RX2")
    group.add_argument(
        "--bandwidth",
        type=arguments.rate,
        metavar="HZ",
        help="of the analogue filter (default: to suit the rate)",
    )
    group.add_argument(
        "--setting",
        type=_settings,
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="one of the driver's own, as biastee=true or direct_samp=2",
    )


def options(args: argparse.Namespace) -> tuple[float | None, RadioOptions]:
    """The overall gain, and all else that the flags say."""
    stages = dict(args.gain)
    gain = stages.pop(_OVERALL, None)
    agc = True if stages.pop(_AUTO, None) else args.agc
    if agc and gain is not None:
        raise GpudspError("the AGC sets the overall gain; give either that or --gain DB")
    settings = tuple(args.setting)
    return gain, RadioOptions(
        args.antenna, args.bandwidth, tuple(stages.items()), agc, settings
    )


def _gains(text: str) -> list[tuple[str, float]]:
    if text.strip().lower() in (_AUTO, "agc"):
        return [(_AUTO, True)]
    if not re.search("[=:]", text):
        return [(_OVERALL, _decibels(text))]
    return [
        (name, _decibels(db)) for name, db in _pairs(text.replace(":", "="), "LNA=24")
    ]


def _settings(text: str) -> list[tuple[str, str]]:
    return _pairs(text, "biastee=true")


def _pairs(text: str, example: str) -> list[tuple[str, str]]:
    parts = [part.partition("=") for part in text.split(",")]
    if not all(name.strip() and equals for name, equals, _ in parts):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form {example}")
    return [(name.strip(), value.strip()) for name, _, value in parts]
