# SPDX-License-Identifier: GPL-3.0-or-later
"""A WAV file for each transmission, and a row for it in transmissions.csv."""

import csv
import io
import os
import re
import threading
import wave
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..appending import append_lines, free_stem, moment_in_name
from ..errors import GpudspError, printable
from .channels import Channel

Audio = NDArray[np.float32]

LOG_NAME = "transmissions.csv"

_COLUMNS = ("start_s", "duration_s", "frequency_hz", "name", "snr_db", "utc", "file")
_FULL_MODULATION = 16384  # half of full scale, as transmitters overshoot
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_RESERVE_BYTES = 8192  # given up on a full disk, for the last rows and names
_MOST_WAITING = 4096  # transmissions, for a slow disk


def pcm(audio: Audio) -> bytes:
    """Audio as 16-bit samples, in the machine's byte order."""
    scaled = np.nan_to_num(audio * _FULL_MODULATION, copy=False)
    return bytes(scaled.round().clip(-32768, 32767).astype(np.int16).data)


@dataclass(eq=False)
class Transmission:
    """It grows in a draft that is always a valid WAV file, and is never held open."""

    channel: Channel
    rate: int
    start_s: float
    utc: str
    draft: Path
    samples: int = 0
    snr_db: float | None = None

    @property
    def seconds(self) -> float:
        """Its length so far."""
        return self.samples / self.rate

    def add(self, audio: Audio) -> None:
        """Append audio."""
        with self.draft.open("r+b" if self.samples else "wb") as file:
            file.seek(len(self._header(0)) + 2 * self.samples)
            file.write(pcm(audio))
            file.seek(0)
            file.write(self._header(self.samples + len(audio)))
        self.samples += len(audio)

    def stem(self) -> str:
        """Its file's name, which sorts by time."""
        return f"{moment_in_name(self.utc, self.start_s)}_{self.channel.label()}"

    def _header(self, samples: int) -> bytes:
        memory = io.BytesIO()
        with wave.open(memory, "wb") as writer:
            writer.setparams((1, 2, self.rate, samples, "NONE", ""))
            writer.writeframesraw(b"")
            return memory.getvalue()


class Logbook:
    """Any thread may begin and end transmissions. A thread of its own waits for the disk.

    A live one names each file as its transmission ends. Any other names all in `publish`.
    `announce` is told of each transmission, and whether it is beginning.
    """

    def __init__(
        self,
        folder: Path,
        scratch: Path,
        is_live: bool,
        announce: Callable[[Transmission, bool], None],
    ) -> None:
        self.count = 0  # of the files that have their names
        self._folder, self._scratch, self._is_live = folder, scratch, is_live
        self._announce = announce
        self._check_log()
        self._reserve = scratch / "reserve"
        self._reserve.write_bytes(bytes(_RESERVE_BYTES))
        self._numbers = count()
        self._unfinished: set[Transmission] = set()
        self._unnamed: deque[Transmission] = deque()
        self._fault: OSError | None = None
        self._worker = ThreadPoolExecutor(1)
        self._room = threading.Semaphore(_MOST_WAITING)

    def begin(
        self, channel: Channel, rate: int, start_s: float, utc: str
    ) -> Transmission:
        """A transmission to add audio to."""
        draft = self._scratch / f"{next(self._numbers)}_{channel.label()}.wav.partial"
        transmission = Transmission(channel, rate, start_s, utc, draft)
        self._unfinished.add(transmission)
        self._announce(transmission, True)
        return transmission

    def end(self, transmission: Transmission) -> None:
        """All its audio is added."""
        self._unfinished.remove(transmission)
        self._announce(transmission, False)
        if transmission.samples:
            self._room.acquire()
            self._worker.submit(self._settle, transmission).add_done_callback(self._note)

    def open_channels(self) -> list[Channel]:
        """Those with a transmission under way."""
        return [each.channel for each in self._unfinished.copy()]

    def check(self) -> None:
        """Raise the OSError that the disk has given, if any."""
        if self._fault:
            raise self._fault

    def publish(self) -> None:
        """Name all that have ended, even on a full disk. Any that has not ended is kept
        as NAME.wav.partial, and gets no row."""
        self.close()
        self._reserve.unlink()
        self._append(b"")
        for transmission in sorted(self._unnamed, key=lambda each: each.start_s):
            self._name(transmission)
        for transmission in self._unfinished:
            if transmission.samples:
                transmission.draft.rename(self._free_path(transmission, ".wav.partial"))
        self.check()

    def close(self) -> None:
        """Wait for the disk."""
        self._worker.shutdown()

    def _note(self, settled: "Future[None]") -> None:
        self._room.release()
        if isinstance(fault := settled.exception(), OSError):
            self._fault = self._fault or fault

    def _settle(self, transmission: Transmission) -> None:
        self._unnamed.append(transmission)
        with transmission.draft.open("ab") as file:
            os.fsync(file.fileno())
        if self._is_live and not self._fault:
            self._name(transmission)
            self._unnamed.pop()
        else:
            with self._reserve.open("ab") as file:
                file.write(2 * _row(transmission, transmission.draft))

    def _name(self, transmission: Transmission) -> None:
        """The file comes before its row. A second call only tries the row again."""
        if transmission.draft.parent == self._scratch:
            path = self._free_path(transmission, ".wav")
            transmission.draft = transmission.draft.rename(path)
            self.count += 1
        self._append(_row(transmission, transmission.draft))

    def _free_path(self, transmission: Transmission, suffix: str) -> Path:
        return self._folder / (
            free_stem(self._folder, transmission.stem(), suffix) + suffix
        )

    def _append(self, row: bytes) -> None:
        append_lines(self._folder / LOG_NAME, row, _line(*_COLUMNS))

    def _check_log(self) -> None:
        path = self._folder / LOG_NAME
        with suppress(FileNotFoundError), path.open("rb") as file:
            first = file.readline(1000).decode("utf-8-sig", "replace").strip()
            if first and first != ",".join(_COLUMNS):
                raise GpudspError(
                    f"{path} has other columns; move it, or give another --out"
                )


def _row(transmission: Transmission, path: Path) -> bytes:
    name = _CONTROL.sub(lambda code: printable(code[0]), transmission.channel.name)
    return _line(
        f"{transmission.start_s:.3f}",
        f"{transmission.seconds:.3f}",
        f"{transmission.channel.frequency:.15g}",
        # A spreadsheet would run it as a formula.
        f"'{name}" if name.startswith(("=", "+", "-", "@")) else name,
        "" if transmission.snr_db is None else f"{transmission.snr_db:.1f}",
        transmission.utc,
        path.name,
    )


def _line(*cells: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode(errors="surrogateescape")
