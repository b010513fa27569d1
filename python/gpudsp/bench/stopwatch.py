# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a program, and ends its output with its seconds and its peak resident KiB.

It is a process of its own, as Linux counts a parent's peak memory as its child's.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{time.perf_counter() - start} {usage.ru_maxrss}")
    sys.exit(os.waitstatus_to_exitcode(status))
