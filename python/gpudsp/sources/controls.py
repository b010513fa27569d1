# SPDX-License-Identifier: GPL-3.0-or-later
"""The state of a source's controls, for a window to show."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Tuner:
    """A source's controls, each with its range if it can be changed."""

    gain: float | None = None
    frequency_range: Range | None = None
    rate_range: Range | None = None
    gain_range: Range | None = None


@dataclass(frozen=True)
class FrontEnd:
    """A radio's further controls, as they stand. What it lacks is empty or None."""

    antennas: tuple[str, ...] = ()
    antenna: str = ""
    bandwidth: float | None = None
    agc: bool | None = None
    stages: tuple[tuple[str, float, float, float], ...] = ()  # name, dB, least, most
