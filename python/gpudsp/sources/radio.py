# SPDX-License-Identifier: GPL-3.0-or-later
"""A SoapySDR radio, which is opened again whenever it is lost."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import GpudspError, brief
from .formats import Options, times
from .live import LiveSource, built
from .receiver import CONTROLS, DRIVER_FAULTS, STAGE, Receiver

log = logging.getLogger(__name__)

_USUAL_RATE, _USUAL_FREQUENCY = 2.4e6, 100e6
_SILENCE_S = 2.0
_START_S = 15.0  # for the first samples after a change; it doubles whenever that fails
_MOST_START_S = 120.0
_RETRY_S = 1.0
# Those that are known to report lost samples. Pluto and LimeSDR, for two, never do.
_COUNTING_DRIVERS = {
    "rtlsdr",
    "hackrf",
    "airspy",
    "airspyhf",
    "sdrplay",
    "bladerf",
    "uhd",
}


@dataclass(frozen=True)
class RadioOptions:
    """What the user asks of a radio, beside its tuning and its overall gain."""

    antenna: str | None = None
    bandwidth: float | None = None  # of its analogue filter, in Hz
    stages: tuple[tuple[str, float], ...] = ()  # gains in dB, by the driver's names
    agc: bool | None = None
    settings: tuple[tuple[str, str], ...] = ()  # the driver's own


class Radio(LiveSource):
    """The first channel of the radio that `soapy:ARGS` names."""

    def __init__(
        self, source: str, options: Options, gain: float | None, more: RadioOptions
    ) -> None:
        if options != Options(rate=options.rate, freq=options.freq):
            raise GpudspError("a radio takes no --format, --channel, --iq or --capture")
        block = built("radio", "SoapySDR", "libsoapysdr-dev")()
        super().__init__(source, block, "cf32", _USUAL_RATE, _USUAL_FREQUENCY)
        self._settings = dict(more.settings)
        self._controls: dict[str, float] = {}  # as last set, the latest last
        self._lost = ""  # why
        self._retry_at: float | None = None  # while it is closed
        self._patience = _START_S
        with self._closed_on_failure():
            self._open()
            with self._faults("refused its settings"):
                self._configure(options, gain, more)

    def start(self) -> None:
        with self._closed_on_failure(), self._faults("does not start"):
            self.block.resume()

    def close(self) -> None:
        self.block.close()

    def has_control(self, name: str) -> bool:
        return name in CONTROLS or name in (STAGE + s for s in self._receiver.stages)

    def control(self, name: str, value: float) -> None:
        with self._faults(f"refused that {name}"):
            refusal = self._set(name, value)
            self._read_state()
            self.block.resume()
        if refusal and not name.startswith("gain"):  # a gain simply stops at its end
            raise GpudspError(refusal)

    def tend(self) -> bool:
        if self._retry_at is not None:
            return time.monotonic() >= self._retry_at and self._reopen()
        has_answered = self.block.has_answered()
        if self.block.silent_seconds() > (_SILENCE_S if has_answered else self._patience):
            self._give_up(has_answered)
        elif self.is_lost and has_answered:
            log.warning("%s the radio %s is back", times.now(), self.name)
            self.is_lost, self._patience = False, _START_S
        return False

    def overflows(self) -> int:
        return int(self.block.overflows())

    def error(self) -> str:
        if self.is_lost:
            return f"the radio {self.name} is lost: {self._lost}; trying to open it again"
        if self.block.silent_seconds() > _SILENCE_S and not self.block.has_answered():
            return f"waiting for the radio {self.name} to send samples"
        return ""

    def _open(self) -> None:
        arguments = self.name.removeprefix("soapy:")
        try:
            self.block.open(arguments)
            self._receiver = Receiver(self.name, self.block)
        except (*DRIVER_FAULTS, TypeError) as error:
            raise GpudspError(
                f"cannot open the radio {self.name}: {brief(str(error))}; check that it "
                "is plugged in and free, and that its SoapySDR module is installed"
            ) from None
        # Drivers do not all look for their settings among their arguments.
        stated = self.block.parse_arguments(arguments)
        with self._faults("refused its settings"):
            self._receiver.write_settings(stated, are_optional=True)
            self._receiver.write_settings(self._settings, are_optional=False)
        drivers = {self._receiver.driver, stated.get("driver")}
        self.counts_overflows = bool(drivers & _COUNTING_DRIVERS)

    def _configure(
        self, options: Options, gain: float | None, more: RadioOptions
    ) -> None:
        receiver, antenna = self._receiver, more.antenna
        wanted = {
            "antenna": None if antenna is None else receiver.antenna_index(antenna),
            "rate": options.rate,
            "bandwidth": more.bandwidth,
            "frequency": options.freq,
            "gain": gain,
            **{receiver.stage_control(stage): db for stage, db in more.stages},
            "agc": more.agc,
        }
        usual = {"rate": _USUAL_RATE, "frequency": _USUAL_FREQUENCY}
        for name, value in wanted.items():
            if value is not None:
                if refusal := self._set(name, value):
                    raise GpudspError(refusal)
            elif name in usual:
                self._set(name, usual[name])
        self._read_state()

    def _set(self, name: str, value: float) -> str:
        refusal = self._receiver.set(name, value)
        self._controls.pop(name, None)
        self._controls[name] = value
        return refusal

    def _read_state(self) -> None:
        receiver = self._receiver
        self.rate, self.centre = self.block.rate(), self.block.frequency()
        self.gain, self.front_end = receiver.gain(), receiver.front_end()
        self.frequency_range, self.rate_range, self.gain_range = map(
            receiver.extent, ("frequency", "rate", "gain")
        )

    def _give_up(self, has_answered: bool) -> None:
        if not has_answered:
            self._patience = min(2 * self._patience, _MOST_START_S)
        if not self.is_lost:
            fault = brief(self.block.fault().decode(errors="replace"))
            self._lost = "it sends no samples" + (f" ({fault})" if fault else "")
            self.is_lost = True
            log.warning("%s %s", times.now(), self.error())
        self._retry_at = time.monotonic() + _RETRY_S
        self.block.close()

    def _reopen(self) -> bool:
        try:
            with self._closed_on_failure(), self._faults("does not start"):
                self._open()
                for name, value in self._controls.items():
                    self._receiver.set(name, value)
                self._read_state()
                self.block.resume()
        except GpudspError:
            self._retry_at = time.monotonic() + _RETRY_S
            return False
        self._retry_at = None
        return True

    @contextmanager
    def _faults(self, failure: str) -> Iterator[None]:
        try:
            yield
        except DRIVER_FAULTS as error:
            raise GpudspError(f"{self.name} {failure}: {brief(str(error))}") from None

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except GpudspError:
            self.block.close()
            raise
