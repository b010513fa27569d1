# SPDX-License-Identifier: GPL-3.0-or-later
"""Records every transmission on some channels, in memory that does not grow with time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from .. import interrupts
from ..drafts import scratch_folder
from ..errors import GpudspError
from ..sources import Source, run_paths
from .bank import Settings, audio_banks
from .channels import Channel
from .logbook import Logbook, Transmission
from .recorder import Recorder
from .speaker import Speaker


class Scanner:
    """Makes its blocks at once, so that a mistake shows before anything is written."""

    def __init__(
        self, source: Source, channels: Sequence[Channel], settings: Settings
    ) -> None:
        self._source = source
        self._banks = audio_banks(source, channels, settings, mute=False)
        self._speaker: tuple[Speaker, int, int] | None = None
        self._logbook: Logbook | None = None

    def device(self) -> str:
        """Where the blocks run."""
        return str(self._banks[0].tuner.device())

    def listen(self, wanted: Channel, sound_device: str) -> None:
        """Also play one of the channels. That slows a recording to its own rate."""
        number, place = next(
            (number, place)
            for number, bank in enumerate(self._banks)
            for place, each in enumerate(bank.channels)
            if (each.frequency, each.name) == (wanted.frequency, wanted.name)
        )
        rate = self._banks[number].audio_rate
        advice = "; --audio-device names another"
        speaker = Speaker(rate, sound_device, not self._source.is_endless, advice)
        self._speaker = speaker, number, place

    def open_channels(self) -> list[Channel]:
        """Those with a transmission under way."""
        return self._logbook.open_channels() if self._logbook else []

    def run(
        self,
        folder: Path,
        announce: Callable[[Transmission, bool], None],
        tick: Callable[[], object],
    ) -> int:
        """Read to the end, and return how many files were written into `folder`.

        Whatever ends it early, the finished transmissions are kept. Only Ctrl-C on a
        source that could be read again writes nothing.
        """
        self._source.block()  # now, so that a failure to unpack it is not the folder's
        is_live = self._source.is_endless
        try:
            with scratch_folder(folder, "receive") as scratch:
                self._logbook = logbook = Logbook(folder, scratch, is_live, announce)
                try:
                    self._record(logbook, tick)
                except BaseException as failure:
                    with interrupts.held(), suppress(OSError):
                        logbook.close()
                        is_given_up = (
                            isinstance(failure, KeyboardInterrupt) and not is_live
                        )
                        if self._source.position() and not is_given_up:
                            logbook.publish()
                    raise
                with interrupts.held():
                    logbook.publish()
        except OSError as error:
            raise GpudspError(
                f"cannot write to {folder}: {error.strerror}; the finished transmissions "
                "are kept"
            ) from None
        return logbook.count

    def _record(self, logbook: Logbook, tick: Callable[[], object]) -> None:
        def watch() -> None:
            tick()
            logbook.check()
            for each in recorders:  # a fault in one bank must end the others
                if each.failure:
                    raise each.failure

        recorders = [Recorder(bank, self._source, logbook) for bank in self._banks]
        paths = [
            (bank.tuner, bank.demodulator, recorder)
            for bank, recorder in zip(self._banks, recorders, strict=True)
        ]
        with ExitStack() as playing:
            if self._speaker:
                speaker, number, place = self._speaker
                recorders[number].listen(place, speaker.play)
                with interrupts.held():
                    speaker.start()
                    playing.callback(speaker.close)
            run_paths(self._source, paths, watch)
            with interrupts.held():
                for recorder in recorders:
                    recorder.finish()
