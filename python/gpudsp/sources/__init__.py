# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a command's SOURCE into samples. `open_source` gives any kind as a `Source`."""

from .chain import VectorSink, run_paths
from .formats import Options
from .kind import Mode
from .opener import open_source
from .packet_block import packet_source
from .reader import ReaderSource, Replay
from .recording_block import recording_source
from .source import Samples, Source

open_reader = open_source  # its name in the first release

__all__ = [
    "Mode",
    "Options",
    "ReaderSource",
    "Replay",
    "Samples",
    "Source",
    "VectorSink",
    "open_reader",
    "open_source",
    "packet_source",
    "recording_source",
    "run_paths",
]
