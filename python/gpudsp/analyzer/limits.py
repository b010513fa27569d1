# SPDX-License-Identifier: GPL-3.0-or-later
"""Which settings the analyzer takes."""

import math

from ..errors import OptionError
from ..rings import RING_STEP
from .feed import LEAST_NFFT, MOST_NFFT, Settings

WINDOWS = ("hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar")
MOST_OVERLAP = 0.99
MOST_AVERAGES = 2**20
MOST_DB = 370
_MOST_ODD_NFFT = 16384  # beyond it, such a ring is too large


def window_spec(text: str) -> str | tuple[str, float]:
    """`Settings.window` as `welch_psd` takes it."""
    if text in WINDOWS:
        return text
    name, _, beta = text.partition(":")
    try:
        if name == "kaiser" and 0 <= float(beta) <= 700:
            return name, float(beta)
    except ValueError:
        pass
    raise OptionError(
        "window",
        text,
        f"must be {', '.join(WINDOWS)} or kaiser:BETA, with BETA from 0 to 700",
    )


def check(settings: Settings) -> None:
    """Raise OptionError for the first setting that is not allowed."""
    window_spec(settings.window)
    nfft, (low, high) = settings.nfft, settings.span
    for name, is_allowed, rule in (
        ("nfft", LEAST_NFFT <= nfft <= MOST_NFFT, f"from {LEAST_NFFT} to {MOST_NFFT}"),
        (
            "nfft",
            nfft <= _MOST_ODD_NFFT or nfft % RING_STEP == 0,
            f"a multiple of {RING_STEP} if above {_MOST_ODD_NFFT}",
        ),
        ("overlap", 0 <= settings.overlap <= MOST_OVERLAP, f"from 0 to {MOST_OVERLAP}"),
        (
            "averages",
            1 <= settings.averages <= MOST_AVERAGES,
            f"from 1 to {MOST_AVERAGES}",
        ),
        ("min_db", -MOST_DB <= settings.min_db < MOST_DB, f"within ±{MOST_DB}"),
        (
            "max_db",
            settings.min_db < settings.max_db <= MOST_DB,
            f"above min_db, and at most {MOST_DB}",
        ),
        ("span", 0 <= low <= high <= 1, "two rising fractions from 0 to 1"),
    ):
        if not is_allowed:
            raise OptionError(name, getattr(settings, name), f"must be {rule}")


def check_tuning(center_freq: float, samp_rate: float) -> None:
    """Raise OptionError unless a frequency axis can be drawn from these."""
    if not math.isfinite(center_freq):
        raise OptionError("center_freq", center_freq, "must be finite")
    if not 0 < samp_rate < math.inf:
        raise OptionError("samp_rate", samp_rate, "must be positive and finite")
