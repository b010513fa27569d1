# SPDX-License-Identifier: GPL-3.0-or-later
"""The tuner that cuts one band out of a stream, and the name of what it gives."""

import math
from typing import Any

from gnuradio import gpudsp

from ..appending import moment_in_name
from ..errors import block_errors
from ..sources.formats import SampleType

FILTER_SHARE = 0.7  # of the output's rate, which leaves room for the usual transition
_MOST_HALVINGS = 16


def decimation_for(rate: float, width: float) -> int:
    """The largest power of two that leaves room for the band."""
    steps = math.floor(math.log2(FILTER_SHARE * rate / width))
    return 1 << min(max(steps, 0), _MOST_HALVINGS)


def make_tuner(
    sample_type: SampleType,
    rate: float,
    device: str,
    out_rate: float,
    bandwidth: float,
    **more: float,
) -> Any:
    """It has one channel, at the centre."""
    with block_errors():
        return gpudsp.tuner(
            rate,
            [0.0],
            out_rate,
            bandwidth,
            input=sample_type.name,
            device=device,
            **more,
        )


def file_stem(
    utc: str | None, seconds: float, centre: float, rate: float, is_offset: bool = False
) -> str:
    """rtl_433 reads the tuning and the rate from such a name."""
    where = f"offset{centre:+.0f}" if is_offset else f"{centre / 1e6:.6f}M"
    return f"{moment_in_name(utc, seconds)}_{where}_{rate / 1e3:.12g}k"
