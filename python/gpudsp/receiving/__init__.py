# SPDX-License-Identifier: GPL-3.0-or-later
"""Receives many channels of a source at once, for `gpudsp receive`."""

from .bank import Settings
from .channel_list import read_list
from .channels import IQ, MODES, Band, Channel
from .iq import record_iq
from .piping import pipe
from .scanner import Scanner

__all__ = [
    "IQ",
    "MODES",
    "Band",
    "Channel",
    "Scanner",
    "Settings",
    "pipe",
    "read_list",
    "record_iq",
]
