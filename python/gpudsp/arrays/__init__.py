# SPDX-License-Identifier: GPL-3.0-or-later
"""Arrays in and out: `block.process`, `welch` and `array_block`."""

from ..gpudsp_python import block
from .array_block import array_block
from .engines import clear_cache
from .process import process
from .welch import welch

block.process = process

__all__ = ["array_block", "clear_cache", "welch"]
