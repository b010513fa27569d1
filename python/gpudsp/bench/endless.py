# SPDX-License-Identifier: GPL-3.0-or-later
"""The memory of the commands that loop a file at its own rate, and so have no time."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import Row
from .timing import PROGRAM, SCALE, Words


def resident_mebibytes(process: int) -> float:
    pages = Path(f"/proc/{process}/statm").read_bytes().split()[1]
    return int(pages) * resource.getpagesize() / 2**20


def memory(command: Words, flags: Words, seconds: float, folder: Path) -> Row:
    """Resident, after so many seconds and ten times that. `folder` takes its settings."""
    words = [sys.executable, *PROGRAM, *map(str, [*command, *flags])]
    apart = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(folder)}
    sizes = {}
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(words, stdout=log, stderr=log, env=os.environ | apart) as child,
    ):
        start = time.monotonic()
        try:
            for moment in (seconds, SCALE * seconds):
                try:
                    child.wait(start + moment - time.monotonic())
                except subprocess.TimeoutExpired:
                    sizes[moment] = resident_mebibytes(child.pid)
                else:
                    log.seek(0)
                    raise RuntimeError(log.read().strip().rpartition("\n")[2])
        finally:
            child.kill()
    note = "; ".join(f"{size:.0f} MiB after {at:g} s" for at, size in sizes.items())
    runs = [{"seconds": at, "mebibytes": size} for at, size in sizes.items()]
    return Row(note=note, more={"command": f"gpudsp {command[0]}", "runs": runs})
