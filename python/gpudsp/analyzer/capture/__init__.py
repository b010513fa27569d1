# SPDX-License-Identifier: GPL-3.0-or-later
"""Sizes the analyzer's buffer, follows its trigger, and saves its samples as SigMF."""

from .archive import Archive
from .captures import Captures

__all__ = ["Archive", "Captures"]
