# SPDX-License-Identifier: GPL-3.0-or-later
"""Frames over ZeroMQ: the server of `gpudsp serve`, and the client of `gpudsp view`."""
