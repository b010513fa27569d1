# SPDX-License-Identifier: GPL-3.0-or-later
"""Where to measure the band's noise: in channels of its own, between the wanted ones.

The demodulator then compares each channel with the noise of the same instant. So a
radio's AGC or a click across the band opens no squelch, and a file always gives the same
transmissions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .channels import Channel, Tuned

_FLAT_PART = 0.9  # of the band; a radio's filter takes the noise off its edges
_CANDIDATES, _MOST_PROBES, _PROBES_A_CHANNEL = 1024, 48, 16
_WIDEST = 6e3  # so that a probe fits between signals
_FRAME_S = 0.01
_QUARTILE = 0.76  # standard deviations by which the 4th lowest of 16 lies under the mean

Filter = tuple[float, float]  # a bandwidth and a transition


@dataclass(frozen=True)
class NoiseProbes:
    """Channels that follow the wanted ones in a tuner."""

    channels: list[Channel]
    filter: Filter
    nearest: list[list[int]]  # the demodulator's floor_channels
    gains_db: list[float]  # from its floor to the noise in each wanted channel

    @staticmethod
    def around(
        source: Tuned, wanted: Sequence[Channel], filters: Sequence[Filter]
    ) -> "NoiseProbes | None":
        """None if a single channel takes up the band."""
        width, transition = (min(*each, _WIDEST) for each in zip(*filters, strict=True))
        hertz = np.array([each.frequency for each in wanted])
        reach = np.array(filters)[:, 0] / 2 + width / 2
        places = np.linspace(-0.5, 0.5, _CANDIDATES) * _FLAT_PART * source.rate
        places += source.centre or 0
        free = places[[np.all(np.abs(hertz - place) > reach) for place in places]]
        if len(free) < _MOST_PROBES:
            if source.rate < 8 * reach.max():
                return None
            free = places  # a full list: those that are quiet must serve
        places = free[np.linspace(0, len(free) - 1, _MOST_PROBES).round().astype(int)]
        ranks = np.abs(hertz[:, None] - places).argsort(axis=1, kind="stable")
        used, nearest = np.unique(ranks[:, :_PROBES_A_CHANNEL], return_inverse=True)
        rows = (nearest.reshape(len(wanted), -1) + len(wanted)).tolist()
        own = _noise_bandwidth((width, transition))
        floor = own * max(1 - _QUARTILE / math.sqrt(own * _FRAME_S), 0.25)
        return NoiseProbes(
            [Channel(float(place), mode="nfm") for place in places[used]],
            (width, transition),
            rows + rows[:1] * len(used),
            [10 * math.log10(_noise_bandwidth(each) / floor) for each in filters],
        )


def _noise_bandwidth(band: Filter) -> float:
    return band[0] + 0.83 * band[1]
