# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the sweep that the first argument names, and prints and saves its rows."""

import argparse
import importlib
import json
import re
import sys
import textwrap
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from .. import interrupts
from ..errors import GpudspError
from ..gpudsp_python import check_device, gpus, version
from . import Case, Row

_FAULTS = (GpudspError, ValueError, RuntimeError, OSError, ImportError, MemoryError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression") from None


def _parse(sweep: ModuleType, name: str, words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog=f"gpudsp-bench {name}", description=sweep.__doc__)
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    parser.add_argument(
        "--only",
        type=_pattern,
        default="",
        metavar="REGEX",
        help="run the cases whose names match",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the rows")
    sweep.add_arguments(parser)
    return parser.parse_args(words)


def _print(name: str, row: Row) -> None:
    rate, baseline, theirs = row[:3]
    if rate is not None and theirs:
        figures = f"{rate / 1e9:10.4g} {theirs / 1e9:10.4g} {rate / theirs:7.2f}"
        print(f"{name:<34} {figures}  {baseline}")
    else:
        print(name)
    print(textwrap.indent(row.note + "\n", "    ").lstrip("\n"), end="", flush=True)


def _run(cases: Iterable[Case], args: argparse.Namespace) -> None:
    """A case that fails loses no other row, nor does a run that is cut short."""
    rows: list[dict[str, Any]] = []
    tried = 0
    for name, measure in cases:
        if not args.only.search(name):
            continue
        if not tried:
            print(f"{'case':<34}  G items/s   baseline   ratio  baseline is", flush=True)
        tried += 1
        try:
            row = measure()
        except _FAULTS as fault:
            print(f"{name:<34} failed: {fault}", flush=True)
            continue
        _print(name, row)
        rates = dict(zip(Row._fields, row[:3], strict=False))
        rows.append({"name": name, **rates, **row.more})
        if args.json:
            args.json.write_text(json.dumps(rows, indent=1) + "\n")
    if not tried:
        raise ValueError(f"no case for this device matches '{args.only.pattern}'")
    if len(rows) < tried:
        raise RuntimeError(f"{tried - len(rows)} of {tried} cases failed")


def main(name: str, *words: str) -> None:
    sweep = importlib.import_module(f".{name}", __package__)
    args = _parse(sweep, name, list(words))
    if args.json:  # found out now; appending keeps an earlier file whole
        args.json.open("a").close()
    args.device = check_device(args.device)
    card = [gpu.name for gpu in gpus() if args.device == f"cuda:{gpu.index}"]
    print(", ".join([f"gr-gpudsp {version()} on {args.device}", *card]), flush=True)
    with closing(sweep.cases(args)) as cases:
        _run(cases, args)


if __name__ == "__main__":
    try:
        with interrupts.raising():
            main(*sys.argv[1:])
    except _FAULTS as fault:
        sys.exit(f"gpudsp-bench: {fault}")
    except KeyboardInterrupt:
        sys.exit("gpudsp-bench: interrupted")
