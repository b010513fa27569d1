# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads SIGPROC filterbank files and flags them, for `gpudsp flag`.

`plots` draws the result, and alone needs matplotlib.
"""

from .file import Filterbank
from .flagging import Flagging, Summary

__all__ = ["Filterbank", "Flagging", "Summary"]
