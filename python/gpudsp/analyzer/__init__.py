# SPDX-License-Identifier: GPL-3.0-or-later
"""The live analyzer. `window` draws it, and alone needs Qt; `remote` serves it."""
