# SPDX-License-Identifier: GPL-3.0-or-later
"""The Python packages that are imported only when they are needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from . import interrupts
from .errors import GpudspError, brief


class MissingPackage(GpudspError, ImportError):
    """One line from a command, and an ImportError to a script."""


class Package(NamedTuple):
    """What its users call it, and how they get it."""

    name: str
    remedy: str

    @contextmanager
    def needed_for(self, purpose: str) -> Iterator[None]:
        """Name the package and the remedy if an import in the block fails."""
        try:
            with interrupts.held():
                yield
        except (ImportError, OSError) as error:  # the second from a library that it loads
            cause = brief(" ".join(str(error).split()))
            raise MissingPackage(
                f"{purpose} needs {self.name} ({cause}); {self.remedy}"
            ) from error


AUDIO = Package("gr-audio", "install a GNU Radio that has it")
BASEBAND = Package("baseband", "run pip install baseband")
CUPY = Package("CuPy", "run pip install cupy-cuda12x, or cupy-cuda13x for CUDA 13")
MATPLOTLIB = Package("matplotlib", "install python3-matplotlib")
QT = Package("PyQt5 and pyqtgraph", "install python3-pyqt5 and python3-pyqtgraph")
SCIPY = Package("SciPy", "install python3-scipy")
SOUNDFILE = Package("soundfile", "install python3-soundfile")
TQDM = Package("tqdm", "install python3-tqdm")
ZMQ = Package("pyzmq", "install python3-zmq")
