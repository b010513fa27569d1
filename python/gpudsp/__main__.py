# SPDX-License-Identifier: GPL-3.0-or-later
"""Run the `gpudsp` program."""

import sys

from .optional import MissingPackage

try:
    from .commands import main
except MissingPackage as error:
    sys.exit(f"gpudsp: error: {error}")

sys.exit(main())
