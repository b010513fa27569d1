# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a function as the whole life of another process."""

import os
import subprocess
import sys

from tests import support as qa


def in_a_child(module, call):
    return subprocess.run(
        [sys.executable, "-c", f"import {module} as q; q.{call}"],
        cwd=qa.TEST_ROOT,
        env=os.environ | qa.LOGGING,
        capture_output=True,
        text=True,
        timeout=2 * qa.WAIT_SECONDS,
    )
