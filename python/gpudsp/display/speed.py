# SPDX-License-Identifier: GPL-3.0-or-later
"""Times the analyzer's window."""

import sys

from ..analyzer.window.speed import main

if __name__ == "__main__":
    sys.exit(main())
