# SPDX-License-Identifier: GPL-3.0-or-later
"""A file or a pipe as a command's input."""

import os
from pathlib import Path

from .formats import Recording
from .formats.recording import whole_samples
from .recording_block import RecordingBlock
from .source import Source


class RecordedSource(Source):
    """One channel of a recording, its captures end to end."""

    def __init__(self, recording: Recording) -> None:
        self.name = recording.name
        self.sample_type = recording.sample_type.native
        self.rate = recording.rate
        self.centre = recording.common_centre()
        self.samples = recording.samples
        self.start_time = recording.start.start_time
        self.start_index = recording.start.index
        self.file_index = recording.first_index
        self._frame_size = recording.frame_size
        self._recording: Recording | None = recording
        # A compressed file is unpacked only once the command has found no mistake.
        self._block = None if recording.unpack else RecordingBlock(recording)
        self._files = [recording.path.stat() if recording.path else os.fstat(0)]
        if recording.metadata:
            self._files.append(recording.metadata.stat())

    def reads(self, path: Path) -> bool:
        return path.exists() and any(
            os.path.samestat(path.stat(), file) for file in self._files
        )

    def block(self) -> RecordingBlock:
        if self._recording is None:
            raise ValueError(f"{self.name} is closed")
        if self._block is None:
            self._block = RecordingBlock(self._recording)
        return self._block

    def close(self) -> None:
        """Let the file go, with a warning if a pipe ended in the middle of a sample."""
        if self._block is not None:
            size = self._block.position() * self._frame_size + self._block.stray_bytes()
            whole_samples(self.name, size, self._frame_size)
        self._block = self._recording = None
