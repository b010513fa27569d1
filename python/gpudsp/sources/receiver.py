# SPDX-License-Identifier: GPL-3.0-or-later
"""Sets a SoapySDR radio's controls, and judges what its driver made of each.

A driver's ranges are advice: an RTL-SDR lists 24 MHz and up even in direct sampling, and
a B210 only the rates of its present clock. So a value is set first, and then read back.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..errors import GpudspError, brief
from ..quantities import show
from .controls import FrontEnd, Range

log = logging.getLogger(__name__)

STAGE = "gain:"  # before the name of a stage, as a control's name
CONTROLS = ("frequency", "rate", "bandwidth", "gain", "agc", "antenna")

# What C++'s standard exceptions become.
DRIVER_FAULTS = (RuntimeError, ValueError, IndexError, OverflowError)

_UNITS = {"frequency": "Hz", "rate": "S/s", "bandwidth": "Hz"}
_TOLERANCE = 0.01  # of the sample rate, for a rate and for a frequency
_SUITABLE_BANDWIDTH = (0.7, 1.5)  # times the rate
# These read back any rate that they were told, so their lists are all that there is.
_ECHOING_DRIVERS = ("airspy", "airspyhf")
_SWITCH = dict.fromkeys(("true", "1", "on", "yes"), "true")
_SWITCH |= dict.fromkeys(("false", "0", "off", "no"), "false")


class Receiver:
    """The controls of a `radio` block that is open. The driver's errors pass through."""

    def __init__(self, name: str, block: Any) -> None:
        self._name, self._block = name, block
        self.driver: str = block.driver().lower()
        self.stages: list[str] = block.stages()
        self._antennas: list[str] = block.antennas()
        # SDRplay's stages are reductions, which SoapySDR adds up as if they were gains.
        self._is_inverted = bool(self.stages) and all(
            s.endswith("GR") for s in self.stages
        )
        self._bandwidth: float | None = None  # as the user set it
        self._follows_rate = self._samples_directly = False

    def write_settings(self, settings: Mapping[str, str], are_optional: bool) -> None:
        """Write the driver's own settings. Unknown ones are refused, unless optional."""
        block = self._block
        known = {
            s.key: (s, block.write_channel_setting) for s in block.channel_settings()
        }
        known |= {s.key: (s, block.write_setting) for s in block.settings()}
        for key, value in settings.items():
            if are_optional and key not in known:
                continue
            setting, write = known[self._choice("setting", key, known)]
            if setting.is_switch:
                value = _SWITCH[self._choice(key, value, _SWITCH, "true, false")]
            elif setting.options and not are_optional:
                value = self._choice(key, value, setting.options)
            write(setting.key, value)
            if setting.key == "direct_samp":
                self._samples_directly = value != "0"

    def antenna_index(self, name: str) -> int:
        """What to give the control "antenna"."""
        return self._antennas.index(self._choice("antenna", name, self._antennas))

    def stage_control(self, name: str) -> str:
        """The control of a stage, however its name is typed."""
        return STAGE + self._choice("gain", name, self.stages)

    def set(self, name: str, value: float) -> str:
        """Come as near to a value as the radio can. Says why, if that is not near."""
        if name == "antenna":
            if 0 <= value < len(self._antennas):
                self._block.set_antenna(self._antennas[int(value)])
        elif name == "agc":
            if self._block.has_agc():
                self._block.set_agc(bool(value))
            elif value:
                return f"{self._name} has no AGC"
        elif name in _UNITS:
            return self._tune(name, value)
        else:
            return self._set_gain(name, value)
        return ""

    def gain(self) -> float:
        """The overall gain in dB."""
        return self._inverted(self._block.gain())

    def extent(self, name: str) -> Range | None:
        """The lowest and the highest value that the driver lists, if they differ."""
        ends = [end for each in self._ranges(name) for end in each]
        return (min(ends), max(ends)) if len(set(ends)) > 1 else None

    def front_end(self) -> FrontEnd:
        """The further controls as they stand."""
        block = self._block
        return FrontEnd(
            tuple(self._antennas),
            block.antenna(),
            block.bandwidth() if self.extent("bandwidth") else None,
            block.agc() if block.has_agc() else None,
            tuple(
                (name, block.stage_gain(name), *self._ranges(STAGE + name)[0])
                for name in self.stages
            ),
        )

    def _tune(self, name: str, value: float) -> str:
        if name == "bandwidth" and not self._ranges(name):
            return f"{self._name} has no bandwidth to set"
        is_binding = name == "rate" and self.driver in _ECHOING_DRIVERS
        read = getattr(self._block, name)
        before = read()
        is_taken = not is_binding and self._try(name, value)
        # A driver that refuses either throws, or logs and stays where it was.
        if not is_taken or (
            read() == before and not _is_within(before, value, self._block.rate())
        ):
            getattr(self._block, f"set_{name}")(self._nearest(name, value))
        got = read()
        if name == "bandwidth":  # filters come in coarse steps, so any in reach will do
            self._bandwidth = got
            is_near = self._nearest(name, value) == value or _is_within(got, value, value)
        else:
            is_near = _is_within(got, value, self._block.rate())
        if name == "rate":
            self._suit_bandwidth(got)
        if is_near:
            self._warn_if_unlisted(name, got)
            return ""
        unit = _UNITS[name]
        return (
            f"{self._name} cannot have a {name} of {show(value, unit)}; the nearest is "
            f"{show(got, unit, 7)}{self._hint(name, value)}"
        )

    def _try(self, name: str, value: float) -> bool:
        """Set a value, and say whether the driver let it pass."""
        with suppress(*DRIVER_FAULTS):
            getattr(self._block, f"set_{name}")(value)
            return True
        return False

    def _suit_bandwidth(self, rate: float) -> None:
        """Some drivers' filters follow the rate, and a Pluto's stays where it was."""
        if self._bandwidth:
            self._try("bandwidth", self._bandwidth)
        elif self.extent("bandwidth"):
            low, high = (rate * factor for factor in _SUITABLE_BANDWIDTH)
            self._follows_rate |= not low <= (self._block.bandwidth() or rate) <= high
            if self._follows_rate:
                self._try("bandwidth", self._nearest("bandwidth", rate))

    def _set_gain(self, name: str, value: float) -> str:
        nearest = self._nearest(name, value)
        self.set("agc", False)
        if name == "gain":
            self._block.set_gain(self._inverted(nearest))
        else:
            self._block.set_stage_gain(name.removeprefix(STAGE), nearest)
        if nearest == value:
            return ""
        what = f"a gain of {value:g} dB" + (
            f" in {name[len(STAGE) :]}" if ":" in name else ""
        )
        return f"{self._name} cannot have {what}; the nearest is {nearest:g} dB"

    def _inverted(self, db: float) -> float:
        return sum(self._ranges("gain")[0]) - db if self._is_inverted else db

    def _warn_if_unlisted(self, name: str, value: float) -> None:
        """A few drivers read back a value that the hardware did not take."""
        low, high = self.extent(name) or (value, value)
        is_listed = _is_within(min(max(value, low), high), value, value)
        if not is_listed and not (name == "frequency" and self._samples_directly):
            log.warning(
                "%s took a %s of %s, though its driver lists only %s to %s%s",
                self._name,
                name,
                *(show(each, _UNITS[name], 7) for each in (value, low, high)),
                self._hint(name, value),
            )

    def _hint(self, name: str, value: float) -> str:
        is_below = name == "frequency" and 0 < value < (self.extent(name) or (0, 0))[0]
        can_switch = any(each.key == "direct_samp" for each in self._block.settings())
        if is_below and can_switch and not self._samples_directly:
            return "; most RTL-SDRs need --setting direct_samp=2 down there"
        return ""

    def _ranges(self, name: str) -> list[Range]:
        if name in _UNITS:
            listed = getattr(self._block, f"{name}_ranges")()
        elif name == "gain":
            listed = [self._block.gain_range()]
        else:
            listed = [self._block.stage_range(name.removeprefix(STAGE))]
        return [(each.low, each.high) for each in listed]

    def _nearest(self, name: str, value: float) -> float:
        allowed = (min(max(value, low), high) for low, high in self._ranges(name))
        return min(allowed, key=lambda each: abs(each - value), default=value)

    def _choice(self, what: str, typed: str, known: Iterable[str], text: str = "") -> str:
        names: Sequence[str] = list(known)
        for name in sorted(names, key=lambda name: name != typed):
            if name.lower() == typed.lower():
                return name
        listed = text or ", ".join(names) or "none"
        raise GpudspError(f"{self._name} has no {what} {typed!r}; it has {brief(listed)}")


def _is_within(got: float, wanted: float, scale: float) -> bool:
    return abs(got - wanted) <= _TOLERANCE * scale
