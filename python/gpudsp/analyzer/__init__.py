# SPDX-License-Identifier: GPL-3.0-or-later
"""The live analyzer. `window` draws it, and alone needs Qt; `remote` serves it."""

from .remote import wire

__all__ = ["wire"]  # at the place that it had in the first release
