# SPDX-License-Identifier: GPL-3.0-or-later
"""Telescopes' files, written and read by their definitions, and the optional readers."""

import importlib.util
import sys
import sysconfig
import unittest

from tests.support import CHECKOUT

# scripts/test installs them there. The system's own packages come first.
_VERSION = sysconfig.get_python_version()
sys.path.append(str(CHECKOUT / ".venv" / "lib" / f"python{_VERSION}" / "site-packages"))
needs_baseband, needs_blimpy = (
    unittest.skipUnless(importlib.util.find_spec(name), f"needs the {name} package")
    for name in ("baseband", "blimpy")
)

DADA_KEYS = {
    "HEADER": "DADA",
    "HDR_VERSION": "1.0",
    "HDR_SIZE": 4096,
    "UTC_START": "2026-01-31-12:00:00",
    "OBS_OFFSET": 0,
    "FREQ": 1420,
    "BW": 16,
    "TSAMP": 0.0625,
    "NBIT": 8,
    "NDIM": 2,
    "NPOL": 2,
    "NCHAN": 1,
}


def dada(data, line="{} {}\n", pad=b"\0", **keys):
    """A file's bytes. A key of None is left out."""
    keys = DADA_KEYS | keys
    text = "".join(line.format(*pair) for pair in keys.items() if pair[1] is not None)
    return text.encode().ljust(int(keys["HDR_SIZE"] or 4096), pad) + bytes(data)
