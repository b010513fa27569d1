# SPDX-License-Identifier: GPL-3.0-or-later
"""Cuts bursts out of a stream, for `extract` and `monitor`."""

from .cutter import RAW_TYPES, Cutter, Cutting
from .shelf import Shelf

__all__ = ["RAW_TYPES", "Cutter", "Cutting", "Shelf"]
