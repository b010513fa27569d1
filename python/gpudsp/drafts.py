# SPDX-License-Identifier: GPL-3.0-or-later
"""A hidden folder for results, so that none has its name before all are whole."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import interrupts


@contextmanager
def scratch_folder(parent: Path, command: str) -> Iterator[Path]:
    """`parent/.COMMAND-*.partial`, which goes again whatever ends the block."""
    folder = None
    try:
        with interrupts.held():
            folder = tempfile.mkdtemp(".partial", f".{command}-", parent)
        yield Path(folder)
    finally:
        with interrupts.held():
            if folder:
                shutil.rmtree(folder)
