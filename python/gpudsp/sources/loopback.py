# SPDX-License-Identifier: GPL-3.0-or-later
"""A stand-in for a network radio, in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_PACKET_BYTES = 8972  # a jumbo frame


@contextmanager
def sending(path: str, rate: float, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """`gpudsp send` loops a file of ci16 to that port of this machine meanwhile."""
    command = [sys.executable, "-m", "gnuradio.gpudsp", "send", path, "--loop"]
    command += [f"udp://127.0.0.1:{port}", "--rate", str(rate)]
    command += ["--format", "ci16", "--packet-bytes", str(_PACKET_BYTES)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sender:
        try:
            yield sender
        finally:
            sender.kill()
