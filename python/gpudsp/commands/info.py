# SPDX-License-Identifier: GPL-3.0-or-later
"""Show the version, the back ends and the GPUs."""

import argparse
import os

from gnuradio import gpudsp, gr


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command has no arguments."""


def run(args: argparse.Namespace) -> None:
    """Print what this installation can run on, and why it cannot use a GPU."""
    rows = [
        ("gr-gpudsp", gpudsp.version()),
        ("GNU Radio", gr.version()),
        ("Back ends", ", ".join(gpudsp.backends())),
    ]
    for gpu in gpudsp.gpus():
        text = (
            f"{gpu.name}, {gpu.memory_bytes / 2**30:.1f} GiB, "
            f"compute capability {gpu.compute_capability}"
        )
        problem = f"; unusable: {gpu.problem}" if gpu.problem else ""
        rows.append((f"cuda:{gpu.index}", text + problem))
    if problem := gpudsp.cuda_problem():
        rows.append(("No usable GPU", problem))
    elif problem := gpudsp.compiler_problem():
        rows.append(("No NVRTC", f"{problem}, so only powers of two are at full speed"))
    if device := os.environ.get("GPUDSP_DEVICE"):
        rows.append(("GPUDSP_DEVICE", device))
    for label, text in rows:
        print(f"{label:<15}{text}")
