# SPDX-License-Identifier: GPL-3.0-or-later
"""Begins the files of captures, recordings and boxes, or tells why not."""

from collections.abc import Callable

from ...errors import GpudspError
from ..buffer import Buffer
from ..feed import Capturing
from ..news import News
from ..orders import SaveBox, Storage
from .archive import Archive
from .box import Box
from .copying import Copy, PlainCopy, Take
from .files import Folder
from .jobs import Destination, Worker

MOST_FILES, MOST_BOXES = 64, 8  # at once


class Saver:
    """For one caller at a time. One thread writes, and one cuts boxes."""

    def __init__(self, buffer: Buffer, archive: Archive, news: News, device: str) -> None:
        self.storage = Storage()
        self.has_buffer = False
        self._buffer, self._archive, self._news = buffer, archive, news
        self._device = device
        self._folders: dict[str, Folder] = {}
        self._recording: Copy | None = None
        self._writer = Worker("capture writer", news)
        self._cutter = Worker("capture boxes", news)

    def store(self, storage: Storage) -> None:
        """For the files that begin from now on."""
        self.storage = storage
        folder = self._folders.setdefault(storage.folder, Folder(storage.folder))
        folder.most_bytes = storage.most_bytes

    def status(self) -> Capturing:
        """With the fields that are about files."""
        folder, recording = self._folders.get(self.storage.folder), self.recording()
        return Capturing(
            storage=self.storage,
            recording=recording.seconds if recording else None,
            files=sum(each.files for each in self._folders.values()),
            written_bytes=folder.written_bytes if folder else 0,
        )

    def room(self) -> int:
        """How many more captures and recordings may begin."""
        return max(MOST_FILES - self._writer.count(), 0)

    def save_capture(self, take: Take, tell: Callable[[str], None]) -> Copy | None:
        """`tell` hears if nothing is saved."""
        if not (destination := self._destination("capture", tell)):
            return None
        self._writer.add(copy := Copy("capture", take, self._buffer, destination))
        return copy

    def recording(self) -> Copy | None:
        """The one that is on."""
        recording = self._recording
        return recording if recording and not recording.is_done else None

    def record_from(self, sample: int) -> None:
        """Unless a recording is on."""
        if self.recording():
            return
        if not self.room():
            self._news.tell("The recording is not saved: too many files are under way")
        elif destination := self._destination("recording", self._news.tell):
            take = Take(self._buffer.hold(sample), sample)
            self._recording = PlainCopy("recording", take, self._buffer, destination)
            self._writer.add(self._recording)

    def stop_recording(self, sample: int) -> None:
        """If one is on."""
        if self._recording:
            self._recording.take.end_at(sample)
        self._recording = None

    def save_box(self, box: SaveBox, most: int | None) -> None:
        """`most` is as for `Box`."""
        if not (destination := self._destination("box", self._news.tell)):
            return
        try:
            if self._cutter.count() >= MOST_BOXES:
                raise GpudspError("too many are under way")
            job = Box(box, self._buffer, self._device, destination, most)
        except GpudspError as error:
            self._news.tell(f"The box is not saved: {error}")
        else:
            self._cutter.add(job)

    def close(self, seconds: float) -> None:
        """Let each thread go on for so long."""
        self._writer.close(seconds)
        self._cutter.close(seconds)

    def _destination(self, what: str, tell: Callable[[str], None]) -> Destination | None:
        if not self.storage.folder:
            tell(f"The {what} is not saved: no folder is named")
        elif not self.has_buffer and what != "box":  # which a recording may have
            tell(f"The {what} is not saved: there is no buffer")
        else:
            folder = self._folders[self.storage.folder]
            return Destination(folder, self._archive, self._news.tell, tell)
        return None
