# SPDX-License-Identifier: GPL-3.0-or-later
"""Holds the command `python3 -m gnuradio.gpudsp.display.speed`."""
