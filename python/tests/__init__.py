# SPDX-License-Identifier: GPL-3.0-or-later
"""The tests, in a tree that mirrors the package."""
