# SPDX-License-Identifier: GPL-3.0-or-later
"""Logs what a `Watch` gives."""

import json
import math
from collections.abc import Callable

from ..sources import Source
from ..sources.formats import times
from ..survey import Settings
from ..survey.joining import Sighting
from ..survey.panorama import Reading
from ..survey.watch import Watch
from .intervals import Intervals
from .journal import EVENTS, Journal
from .limits import Mask
from .store import Store

_READING_S = 1.0  # the longest, which is how finely a breach of the mask is timed
_MOST_READING_SPECTRA = 4096


class Monitor:
    """`announce` gets each line of the events."""

    def __init__(
        self,
        source: Source,
        settings: Settings,
        interval: float,
        journal: Journal,
        announce: Callable[[str], None],
    ) -> None:
        spectrum = (
            max(settings.averages_for(source.samples), 1) * settings.hop / source.rate
        )
        readings = math.ceil(interval / min(_READING_S, _MOST_READING_SPECTRA * spectrum))
        self.watch = Watch(
            source, settings, max(round(interval / readings / spectrum), 1)
        )
        self.watch.timeline.fall_back_on_clock()
        self.mask: Mask | None = None
        self.store: Store | None = None
        self.events = 0
        self._source, self._journal, self._announce = source, journal, announce
        self._intervals = Intervals(self.watch, interval, journal)

    def run(self, tick: Callable[[], object]) -> None:
        """Read to the end. Whatever ends that, what was measured is logged."""

        def flush_and_tick() -> None:
            self._journal.flush()
            tick()

        try:
            self.watch.run(self._read, self._see, flush_and_tick)
        finally:
            self._intervals.end()
            self._journal.flush()

    def _read(self, reading: Reading) -> None:
        began = self.watch.timeline.time_at(reading.start) or 0.0
        self._intervals.add(reading, began)
        if not self.mask:
            return
        for breach in self.mask.new_breaches(
            reading, self.watch.coverage(reading.centre)
        ):
            self._log(
                began,
                {"kind": "mask", "utc": times.from_seconds(began)}
                | self._place(
                    reading.start,
                    (reading.stop - reading.start) / self._source.rate,
                    breach.frequency,
                    breach.low,
                    breach.high,
                )
                | {
                    "psd_db": round(breach.psd_db, 2),
                    "limit_db": round(breach.limit_db, 2),
                },
            )

    def _see(self, sighting: Sighting) -> None:
        event, ended = sighting.event, sighting.ended or 0.0
        seconds = event.samples / self._source.rate
        if not sighting.dwell and (began := times.parse(event.utc or "")):
            seconds = ended - sum(began)  # with the time between its dwells
        path = self.store.save(sighting) if self.store else None
        self._log(
            ended,
            {"kind": "steady" if event.steady else "burst", "utc": event.utc}
            | self._place(
                event.start, seconds, (event.low + event.high) / 2, event.low, event.high
            )
            | event.levels()
            | {"id": sighting.number, "ongoing": sighting.is_ongoing}
            | ({"file": f"{path.parent.name}/{path.name}"} if path else {}),
        )

    def _place(
        self, sample: int, seconds: float, frequency: float, low: float, high: float
    ) -> dict[str, object]:
        return {
            "start_s": round(self._source.skipped + sample / self._source.rate, 9),
            "duration_s": round(seconds, 9),
            "frequency_hz": round(frequency, 3),
            "low_hz": round(low, 3),
            "high_hz": round(high, 3),
        }

    def _log(self, seconds: float, fields: dict[str, object]) -> None:
        line = json.dumps(fields)
        self.events += not fields.get("ongoing")
        self._journal.add(EVENTS, seconds, line.encode() + b"\n")
        self._announce(line)
