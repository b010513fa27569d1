# SPDX-License-Identifier: GPL-3.0-or-later
"""Spectra, occupancy and events of a source, for `scan`, `extract` and `monitor`.

`measure` gives those of the whole, and a `Watch` gives them as they come. `plots` draws
them, and alone needs matplotlib.
"""

from .measuring import measure
from .result import Event, Flags, Survey, decibels
from .settings import MAX_NFFT, Settings

__all__ = ["MAX_NFFT", "Event", "Flags", "Settings", "Survey", "decibels", "measure"]
