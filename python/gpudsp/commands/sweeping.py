# SPDX-License-Identifier: GPL-3.0-or-later
"""--sweep and its flags."""

import argparse
import math
from copy import copy

from .. import flag_types
from ..errors import GpudspError
from ..sources import Mode, Source
from ..sources.radio import KIND, Radio
from ..sources.sweep import Plan
from ..survey import Settings
from .source import open_given

_USUAL_DWELL_S = 0.05
_LEAST_SPECTRA = 8  # in a dwell, for the detector to know the noise


def add_sweep(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `open_swept` reads."""
    group = parser.add_argument_group("sweep")
    group.add_argument(
        "--sweep",
        type=flag_types.span,
        metavar="LOW:HIGH",
        help="step a radio through this span, as 88M:1G",
    )
    group.add_argument(
        "--dwell",
        type=flag_types.seconds,
        metavar="TIME",
        help=f"measured at each tuning (default: {_USUAL_DWELL_S * 1000:g}ms)",
    )
    group.add_argument(
        "--settle",
        type=flag_types.seconds,
        metavar="TIME",
        help="dropped after each retune (default: 100ms)",
    )


def has_sweep_flags(args: argparse.Namespace) -> bool:
    """Whether any flag of `add_sweep` is given."""
    return any(each is not None for each in (args.sweep, args.dwell, args.settle))


def open_swept(
    args: argparse.Namespace, settings: Settings | None, mode: Mode, is_endless: bool
) -> Source:
    """As `open_given`. With no --seconds, a sweep that can end makes one pass.

    With `settings`, a dwell is a whole number of their spectra.
    """
    if not args.sweep:
        if has_sweep_flags(args):
            raise GpudspError("--dwell and --settle need --sweep")
        return open_given(args, mode)
    if not KIND.matches(args.source):
        raise GpudspError(f"--sweep is for a radio, and {args.source} is not one")
    if args.freq is not None or args.start is not None:
        raise GpudspError("--sweep takes no --freq or --start")
    whole = copy(args)
    whole.seconds = None
    radio = open_given(whole, Mode(follows_changes=True))
    assert isinstance(radio, Radio)
    try:
        wanted = (args.dwell or _USUAL_DWELL_S) * radio.rate
        dwell = _whole_spectra(wanted, settings) if settings else math.ceil(wanted)
        seconds = args.seconds or (math.inf if is_endless else 0)
        low, high = args.sweep
        radio.sweep(Plan(low, high, dwell, args.settle, seconds, is_endless))
    except BaseException:
        radio.close()
        raise
    return radio


def _whole_spectra(samples: float, settings: Settings) -> int:
    averages = settings.averages_for(None)
    spectra = max(round(samples / (averages * settings.hop)), _LEAST_SPECTRA)
    return (spectra * averages - 1) * settings.hop + settings.length
