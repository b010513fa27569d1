# SPDX-License-Identifier: GPL-3.0-or-later
"""What a channel of `split` must hold."""

import numpy as np
from gnuradio import gpudsp
from scipy.signal import upfirdn


def formula(samples, channel, channels, decimation=None, taps_per_channel=17):
    """exp(-j2πk(D+1)/M) · (h * (x[n]·exp(-j2πkn/M)))[mD + D - 1], in float64."""
    step = decimation or channels
    taps = np.asarray(gpudsp.channelizer_taps(channels, taps_per_channel), float)
    turns = np.exp(-2j * np.pi * channel * np.arange(channels) / channels)
    mixed = samples * turns[np.arange(len(samples)) % channels]
    # After one leading zero, every Dth output from the second is at mD + D - 1.
    filtered = upfirdn(taps, np.pad(mixed, (1, 0)), down=step)
    return turns[(step + 1) % channels] * filtered[1 : 1 + len(samples) // step]
