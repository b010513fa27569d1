# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives a window's settings to the analyzer's block."""

from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import reason_of
from ..gpudsp_python import analyzer_sink
from ..sources import Source
from ..survey import Settings as ScanSettings
from .feed import Settings
from .limits import check, window_spec
from .overlays import needs_detector

_DWELL_SPECTRA = 8  # for the detector to know the noise


class _Plan(NamedTuple):
    """All that needs new engines."""

    nfft: int
    noverlap: int
    window: str | tuple[str, float]
    glow_averages: int
    spectrum_averages: int


class Planner:
    """Makes the block, and changes it. Any thread may `ask`, and one does the rest."""

    def __init__(
        self,
        centre: float,
        rate: float,
        settings: Settings,
        input: str,
        device: str,
        source: Source | None,
    ) -> None:
        check(settings)
        self.asked = self._applied = settings
        self.problem = ""
        self.has_changed = False  # in more than what follows the view
        self._source = source
        self._by_serial = {0: settings}  # those that readings may still have
        plan = self._plan(settings)
        self.block = analyzer_sink(
            centre, rate, analyzer_sink.plan(*plan), _focus(0, settings), input, device
        )
        self._lengthen_dwell(plan)

    def ask(self, settings: Settings) -> None:
        """Bad settings are left out, and `problem` says why."""
        try:
            check(settings)
        except ValueError as error:
            self.problem = str(error)
        else:
            self.problem, self.asked = "", settings

    def follow(self) -> None:
        """Apply what was asked. New engines may take seconds."""
        if (settings := self.asked) == self._applied:
            return
        serial, plan = max(self._by_serial) + 1, self._plan(settings)
        try:
            if plan == self._plan(self._applied):
                self.block.set_focus(_focus(serial, settings))
            else:
                self.block.set_plan(analyzer_sink.plan(*plan), _focus(serial, settings))
        except (ValueError, RuntimeError, MemoryError) as error:
            if self.asked is settings:
                self.asked = self._applied
            self.problem = reason_of(error)
        else:
            self.has_changed |= _without_view(settings) != _without_view(self._applied)
            self._by_serial[serial] = self._applied = settings
            self._lengthen_dwell(plan)

    def settings_of(self, serial: int) -> Settings:
        """For each reading in its turn."""
        self._by_serial = {k: v for k, v in self._by_serial.items() if k >= serial}
        return self._by_serial[serial]

    def _plan(self, settings: Settings) -> _Plan:
        source, scan = self._source, ScanSettings(settings.nfft, settings.overlap)
        glows = settings.persistence and not (source and source.tunings)
        averages = scan.averages_for(source.samples if source else None)
        return _Plan(
            settings.nfft,
            settings.noverlap,
            window_spec(settings.window),
            settings.averages if glows else 0,
            averages if needs_detector(settings) else 0,
        )

    def _lengthen_dwell(self, plan: _Plan) -> None:
        if self._source:
            segments = max(_DWELL_SPECTRA * plan.spectrum_averages, 1)
            hop = plan.nfft - plan.noverlap
            self._source.set_least_dwell(segments * hop + plan.noverlap)


def _without_view(settings: Settings) -> Settings:
    return replace(settings, min_db=0, max_db=0, span=(0, 0), band=(0, 0))


def _focus(serial: int, settings: Settings) -> Any:
    levels = settings.min_db, settings.max_db
    return analyzer_sink.focus(serial, levels, settings.span, settings.band)
