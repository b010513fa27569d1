# SPDX-License-Identifier: GPL-3.0-or-later
"""soapy:ARGS: a SoapySDR radio, and its flags."""

import argparse
import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .. import flag_types
from ..errors import GpudspError, Option, brief
from .controls import Tuner
from .formats import Options, SampleType, times
from .kind import Kind, Mode
from .receiver import CONTROLS, DRIVER_FAULTS, STAGE, Receiver
from .stream import Stream, built
from .sweep import Plan, Sweep

log = logging.getLogger(__name__)

_USUAL_RATE, _USUAL_FREQUENCY = 2.4e6, 100e6
_OVERALL, _AUTO = "", "auto"  # in place of a stage's name
_SILENCE_S = 2.0
_START_S = 15.0  # for the first samples after a change; it doubles whenever that fails
_MOST_START_S = 120.0
_RETRY_S = 1.0
_SWEEP_POLL_S = 0.002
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


Pairs = Sequence[tuple[str, Any]]


class Radio(Stream):
    """The first channel of the radio that `soapy:ARGS` names.

    `gain` has pairs of a stage's name and its dB, as `_gains` makes them, and `setting`
    pairs of the driver's own keys and values.
    """

    has_host_time = True

    def __init__(
        self,
        name: str,
        options: Options,
        mode: Mode,
        gain: Pairs = (),
        agc: bool | None = None,
        antenna: str | None = None,
        bandwidth: float | None = None,
        setting: Pairs = (),
    ) -> None:
        stages = dict(gain)
        agc = True if stages.pop(_AUTO, None) else agc
        if agc and _OVERALL in stages:
            raise GpudspError(
                "the AGC sets the overall gain; give either that or ",
                Option("gain", "DB"),
            )
        options.refuse("a radio", "format", "channel", "iq", "capture")
        self.name, self.sample_type = name, SampleType.parse("cf32")
        self._block = built("radio", "SoapySDR", "libsoapysdr-dev")()
        self._settings = dict(setting)
        self._controls: dict[str, float] = {}  # as last set, the latest last
        self._lost = ""  # why
        self._retry_at: float | None = None  # while it is closed
        self._start_timeout = _START_S
        self._sweep: Sweep | None = None
        self._least_dwell = 0
        self._has_refused_a_step = False
        with self._closed_on_failure():
            self._open()
            with self._faults("refused its settings"):
                receiver = self._receiver
                self._configure(
                    {
                        "antenna": None
                        if antenna is None
                        else receiver.antenna_index(antenna),
                        "rate": options.rate,
                        "bandwidth": bandwidth,
                        "frequency": options.freq,
                        "gain": stages.pop(_OVERALL, None),
                        **{
                            receiver.stage_control(stage): db
                            for stage, db in stages.items()
                        },
                        "agc": agc,
                    }
                )
            super().__init__(self._block, options, mode)

    def sweep(self, plan: Plan) -> None:
        """Before `start`: have it step through a span."""
        self._sweep = Sweep(plan, self.rate)
        self.tunings, self.span = self._sweep.tunings, (plan.low, plan.high)
        self.poll_seconds, self.pass_seconds = _SWEEP_POLL_S, self._sweep.pass_seconds
        self._block.set_dwell(plan.dwell, plan.settle)
        for centre in (self.tunings[-1], self.tunings[0]):
            self.control("frequency", centre)

    def set_least_dwell(self, samples: int) -> None:
        self._least_dwell = samples

    def start(self) -> None:
        with self._closed_on_failure(), self._faults("does not start"):
            self._update_dwell()
            self._block.resume()

    def close(self) -> None:
        self._block.close()

    def has_control(self, name: str) -> bool:
        if self._sweep and name in ("frequency", "rate"):
            return False
        return name in CONTROLS or name in (STAGE + s for s in self._receiver.stages)

    def control(self, name: str, value: float) -> None:
        with self._faults(f"refused that {name}"):
            self._block.pause()
            try:
                refusal = self._set(name, value)
                self._read_state()
            finally:
                self._block.resume()
        if refusal and not name.startswith("gain"):  # a gain simply stops at its end
            raise GpudspError(refusal)

    def poll(self) -> bool:
        super().poll()
        if self._trim.is_ending():
            return False
        if self._retry_at is not None:
            return time.monotonic() >= self._retry_at and self._reopen()
        has_answered = self._block.has_answered()
        if self._block.silent_seconds() > (
            _SILENCE_S if has_answered else self._start_timeout
        ):
            self._give_up(has_answered)
        elif self.is_lost and has_answered:
            log.warning("%s the radio %s is back", times.now(), self.name)
            self.is_lost, self._start_timeout = False, _START_S
        elif self._sweep and self._block.has_dwelt():
            self._step(self._sweep)
        return False

    def overflows(self) -> int:
        return int(self._block.overflows())

    def problem(self) -> str:
        if self._trim.is_ending():
            return ""
        if self.is_lost:
            return f"the radio {self.name} is lost: {self._lost}; trying to open it again"
        if self._block.silent_seconds() > _SILENCE_S and not self._block.has_answered():
            return f"waiting for the radio {self.name} to send samples"
        return ""

    def _update_dwell(self) -> None:
        if self._sweep:
            self._block.set_dwell(max(self._sweep.plan.dwell, self._least_dwell), None)

    def _step(self, sweep: Sweep) -> None:
        if self.position() + self.start_index < self._block.given():
            return  # the end of the stream would cut off what is still on its way
        if (centre := sweep.next_tuning()) is None:
            self.finish()
            return
        self._update_dwell()
        try:
            self.control("frequency", centre)
        except GpudspError as refusal:  # some tuners have holes in their range
            if not self._has_refused_a_step:
                log.warning("%s; the sweep leaves out what is refused", refusal)
            self._has_refused_a_step = True
            self._controls["frequency"] = self.tunings[0]  # for when it is opened again

    def _open(self) -> None:
        arguments = self.name.removeprefix("soapy:")
        try:
            self._block.open(arguments)
            self._receiver = Receiver(self.name, self._block)
        except (*DRIVER_FAULTS, TypeError) as error:
            raise GpudspError(
                f"cannot open the radio {self.name}: {brief(str(error))}; check that it "
                "is plugged in and free, and that its SoapySDR module is installed"
            ) from None
        # Drivers do not all look for their settings among their arguments.
        stated = self._block.parse_arguments(arguments)
        with self._faults("refused its settings"):
            self._receiver.write_settings(stated, are_optional=True)
            self._receiver.write_settings(self._settings, are_optional=False)
        drivers = {self._receiver.driver, stated.get("driver")}
        self.counts_overflows = bool(drivers & _COUNTING_DRIVERS)

    def _configure(self, wanted: dict[str, float | None]) -> None:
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
        self.rate, self.centre = self._block.rate(), self._block.frequency()
        self.front_end = receiver.front_end()
        ranges = (
            receiver.extent(name) if self.has_control(name) else None
            for name in ("frequency", "rate", "gain")
        )
        self.tuner = Tuner(receiver.gain(), *ranges)

    def _give_up(self, has_answered: bool) -> None:
        if not has_answered:
            self._start_timeout = min(2 * self._start_timeout, _MOST_START_S)
        if not self.is_lost:
            fault = brief(self._block.fault().decode(errors="replace"))
            self._lost = "it sends no samples" + (f" ({fault})" if fault else "")
            waits = self._mode.follows_changes or self._mode.reopens
            if not (self._sweep.plan.outlasts_loss if self._sweep else waits):
                log.warning(
                    "the radio %s is lost: %s; the results end there",
                    self.name,
                    self._lost,
                )
                self.finish()
                return
            self.is_lost = True
            log.warning("%s %s", times.now(), self.problem())
        self._retry_at = time.monotonic() + _RETRY_S
        self._block.close()

    def _reopen(self) -> bool:
        try:
            with self._closed_on_failure(), self._faults("does not start"):
                self._open()
                for name, value in self._controls.items():
                    self._receiver.set(name, value)
                self._read_state()
                self._block.resume()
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
            self._block.close()
            raise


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


def _purpose(gain: Pairs = (), **others: object) -> str:
    if _OVERALL in dict(gain):
        return "--gain is for a radio"
    return "--antenna, --radio-bandwidth, --gain, --agc and --setting are for a radio"


_decibels = flag_types.number(
    -1000,
    1000,
    "30, or auto, or LNA=24,VGA=20",
    lambda text: float(text.lower().strip().removesuffix("db")),
)
_FLAGS: dict[str, dict[str, Any]] = {
    "gain": {
        "type": _gains,
        "action": "extend",
        "metavar": "DB",
        "help": "overall, as 30; of named stages, as LNA=24,VGA=20; or auto, for the AGC",
    },
    "agc": {"action": argparse.BooleanOptionalAction, "help": "automatic gain control"},
    "antenna": {"metavar": "NAME", "help": "the input to use, as RX2"},
    "bandwidth": {
        "type": flag_types.rate,
        "metavar": "HZ",
        "help": "of the analogue filter (default: to suit the rate)",
    },
    "setting": {
        "type": _settings,
        "action": "extend",
        "metavar": "KEY=VALUE",
        "help": "one of the driver's own, as biastee=true or direct_samp=2",
    },
}
KIND: Kind = Kind(
    "soapy:ARGS for a radio",
    lambda name: name.startswith("soapy:"),
    Radio,
    _FLAGS,
    "radio",
    _purpose,
)
