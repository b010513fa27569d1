# SPDX-License-Identifier: GPL-3.0-or-later
"""The `gpudsp` program.

Each command is a module with `add_arguments(parser)` and `run(args)`, and the first line
of its docstring is its help. `run` may return an exit status.
"""

import argparse
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from gnuradio import gpudsp

from .. import interrupts
from ..errors import GpudspError, OptionError, brief, printable
from ..gpudsp_python import quieten_log
from . import (
    extract,
    flag,
    info,
    monitor,
    receive,
    report,
    scan,
    send,
    serve,
    split,
    view,
)

_COMMANDS = {
    "info": info,
    "scan": scan,
    "flag": flag,
    "split": split,
    "receive": receive,
    "extract": extract,
    "monitor": monitor,
    "report": report,
    "view": view,
    "serve": serve,
    "send": send,
}
_FAILED, _BAD_USAGE, _SIGNALLED = 1, 2, 128
_LONGEST_LINE = 1000

# The parent of the logger of every module in the package.
log = logging.getLogger(__name__.rpartition(".")[0])


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not suit the locale
        sys.stdout.reconfigure(errors="backslashreplace")
    # GNU Radio's notes on buffer sizes mean nothing to a command's user, and a block's
    # fault is reported below.
    if "GR_CONF_LOG_LOG_LEVEL" not in os.environ:
        quieten_log()
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    log.addHandler(handler)
    try:
        with interrupts.raising():
            args = _parser().parse_args(argv)
            status: int = _COMMANDS[args.command].run(args) or 0
    except _UsageError as error:
        log.error("%s", error)
        return _BAD_USAGE
    except GpudspError as error:
        log.error("%s", error)
        return _FAILED
    except OptionError as error:
        log.error("%s", error.for_command())
        return _FAILED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("%s%s", place, error.strerror or error)
        return _FAILED
    except MemoryError:
        log.error("out of memory")
        return _FAILED
    except KeyboardInterrupt as interrupt:
        log.error("interrupted")
        return _SIGNALLED + getattr(interrupt, "number", signal.SIGINT)
    finally:
        log.removeHandler(handler)
    return status


def _open_closed_streams() -> None:
    """After `2>&-`, the next file opened would get whatever a library prints."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            null = os.open(os.devnull, os.O_RDWR)  # the lowest free number
            setattr(sys, name, os.fdopen(null, "w" if number else "r"))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gpudsp", description="Spectrum tools for GNU Radio, on a GPU.")
    parser.add_argument(
        "--version", action="version", version=f"gpudsp {gpudsp.version()}"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in _COMMANDS.items():
        text = module.__doc__ or ""
        module.add_arguments(
            commands.add_parser(name, help=text.partition("\n")[0], description=text)
        )
    return parser


class _UsageError(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # argparse would take values such as -1M and -3..3 for unknown options.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise _UsageError(f"{message} (see '{self.prog} --help')")


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = printable(brief(record.getMessage(), _LONGEST_LINE))
        return f"gpudsp: {record.levelname.lower()}: {text}"
