# SPDX-License-Identifier: GPL-3.0-or-later
"""Cuts a source into one SigMF recording a channel, for `gpudsp split`."""

from .plan import MAX_CHANNELS, Plan
from .splitter import Result, split

__all__ = ["MAX_CHANNELS", "Plan", "Result", "split"]
