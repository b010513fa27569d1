# SPDX-License-Identifier: GPL-3.0-or-later
"""Draw the waterfall, occupancy and events of what `monitor` or rtl_power has logged.

Writes waterfall.png, occupancy.png and, for a monitor's logs, events.png, in place of any
earlier ones.
"""

import argparse
import math
from datetime import datetime, timedelta, timezone
from pathlib import Path

from .. import optional
from ..drafts import scratch_folder
from ..errors import printable
from ..monitoring.reading import Period
from ..monitoring.report import gather
from . import flags
from .output import Results, prepare_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "logs", type=Path, metavar="DIR", help="a folder of logs, or one CSV file"
    )
    flags.add(parser, "--out", "that of the logs")
    parser.add_argument(
        "--from",
        dest="start",
        type=_moment,
        default=-math.inf,
        metavar="DATE",
        help="leave out what is earlier, as 2026-01-31 or 2026-01-31T12:00, in UTC",
    )
    parser.add_argument(
        "--to",
        dest="stop",
        type=lambda text: _moment(text, ends_day=True),
        default=math.inf,
        metavar="DATE",
        help="and what is later; a date alone includes that day",
    )


def run(args: argparse.Namespace) -> None:
    """Read the logs, and write the pictures."""
    with optional.MATPLOTLIB.needed_for("a report"):
        from ..monitoring import plots
    report = gather(args.logs, Period(args.start, args.stop))
    folder = args.out or (args.logs if args.logs.is_dir() else args.logs.parent)
    prepare_folder(folder)
    pictures = {
        "waterfall.png": plots.draw_waterfall,
        "occupancy.png": plots.draw_occupancy,
    }
    if report.events or report.is_own:
        pictures["events.png"] = plots.draw_events
    with scratch_folder(folder, "report") as scratch:
        results = Results(folder, scratch)
        for name, draw in pictures.items():
            with results.writing(name) as file:
                draw(report, file)
        results.publish([])
    length = timedelta(seconds=round(report.period.stop - report.period.start))
    print(
        f"{printable(str(args.logs))}: {report.lines} line{'s' * (report.lines != 1)} "
        f"and {report.events} event{'s' * (report.events != 1)} over {length}"
    )
    for path in results.paths:
        print(f"wrote {printable(str(path))}")


def _moment(text: str, ends_day: bool = False) -> float:
    text = text.strip().upper()
    try:
        moment = datetime.fromisoformat(text.removesuffix("Z"))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a time such as 2026-01-31 or 2026-01-31T12:00"
        ) from None
    seconds = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    return seconds + (86400 if ends_day and len(text) <= len("2026-01-31") else 0)
