# SPDX-License-Identifier: GPL-3.0-or-later
"""What the commands know of their input, whether it is read or made."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from .formats import SampleType


class Source(ABC):
    """A finite stream of samples at one tuning, in a type that the blocks take."""

    name: str
    sample_type: SampleType
    rate: float
    centre: float | None  # Hz, if known
    samples: int | None  # the length, if known before the end
    start_time: str | None = None  # of the first sample, as SigMF writes it
    start_index: int = 0  # of the first sample, as SigMF's annotations count
    file_index: int = 0  # the same for its file's first sample: core:offset

    def reads(self, path: Path) -> bool:
        """Whether `path` holds this source's samples or metadata, by whatever name."""
        return False

    def sigmf_capture(self, index: int, centre: float | None) -> dict[str, object]:
        """The SigMF capture of a result that starts when these samples do."""
        fields = {
            "core:sample_start": index,
            "core:datetime": self.start_time,
            "core:frequency": centre,
        }
        return {key: value for key, value in fields.items() if value is not None}

    @abstractmethod
    def block(self) -> Any:
        """The block that streams the samples once. It has `position` and `error`."""

    @abstractmethod
    def close(self) -> None:
        """Release what the source holds."""
