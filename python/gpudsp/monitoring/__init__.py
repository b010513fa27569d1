# SPDX-License-Identifier: GPL-3.0-or-later
"""The logs of `gpudsp monitor`, and the pictures that `gpudsp report` makes of them."""
