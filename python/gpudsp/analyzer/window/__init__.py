# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's window: it draws and measures the frames of a `Feed`."""

# pyqtgraph uses whichever Qt binding is already loaded, and GNU Radio's is PyQt5.
import PyQt5.QtCore  # noqa: F401
