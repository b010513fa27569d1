# SPDX-License-Identifier: GPL-3.0-or-later
"""Measure a source's spectrum and waterfall.

Writes psd.csv, spectrum.png and waterfall.png, in place of any earlier ones. With --flag,
also mask.png, occupancy.png and events.sigmf-meta. A pipe, a radio or a stream is read
until --seconds or Ctrl-C. A recording of several tunings is stitched, as is a --sweep.
--filterbank adds spectra.fil, and --stokes takes two polarisations.
"""

import argparse
import os
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from .. import clipping
from ..drafts import scratch_folder
from ..errors import GpudspError, printable
from ..sources import Mode, Source
from ..sources.formats import sigmf_writer
from ..sources.formats.sigmf import DATA
from ..survey import Settings, Survey, decibels, measure
from . import arguments, flags
from .output import Pictures, Results, prepare_folder, progress_bar
from .source import add_source
from .sweeping import add_sweep, open_swept

_TABLE, _SPECTRUM, _WATERFALL = "psd.csv", "spectrum.png", "waterfall.png"
_EVENTS, _MASK, _OCCUPANCY = "events.sigmf-meta", "mask.png", "occupancy.png"
_SPECTRA = "spectra.fil"
_ROWS_AT_ONCE = 4096
_USUAL_TAPS, _MOST_TAPS = 4, 32


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_source(parser)
    flags.add(parser, "--out", required=True)
    arguments.add_device_option(parser)
    arguments.add_spectrum_options(parser)
    group = parser.add_argument_group("signals")
    group.add_argument(
        "--flag",
        action="store_true",
        help="also find the mask, the cleaned spectrum, occupancy and events",
    )
    flags.add(group, "--sensitivity", "1", "for --flag")
    group = parser.add_argument_group("telescope")
    flags.add(group, "--taps", "a plain FFT", within=(1, _MOST_TAPS))
    group.add_argument(
        "--filterbank",
        action="store_true",
        help=f"also write every spectrum to {_SPECTRA}, as SIGPROC floats",
    )
    group.add_argument(
        "--stokes",
        action="store_true",
        help="measure I, Q, U and V of two linear polarisations, by default with "
        f"{_USUAL_TAPS} taps",
    )
    add_sweep(parser)


def run(args: argparse.Namespace) -> None:
    """Scan SOURCE, and write the results."""
    settings = _settings(args)
    mode = Mode(stitches=not (args.filterbank or args.stokes), pairs=args.stokes)
    source = open_swept(args, settings, mode, is_endless=False)
    with closing(source):
        if args.stokes and not source.second:
            raise GpudspError(
                "--stokes needs a recording of two polarisations, and "
                f"{source.name} is none"
            )
        prepare_folder(args.out)
        _replaced(args.out, args.flag)
        spectra = args.out / _SPECTRA
        if args.filterbank and (spectra.is_dir() or source.reads(spectra)):
            raise GpudspError(f"{spectra} is a folder or the input; give another --out")
        # Before the source closes, which the driver of a lost radio may never do.
        with scratch_folder(args.out, "scan") as scratch:
            results, pictures = Results(args.out, scratch), Pictures("..survey.plots")
            draft = results.draft(_SPECTRA) if args.filterbank else None
            with progress_bar(source) as progress:
                survey = measure(source, settings, progress, draft)
            if draft:
                results.keep(_SPECTRA)
            _write_table(survey, results)
            if survey.flags:
                _write_events(source, survey, results)
            pictures.draw(results, survey, _pictures_of(survey))
            results.publish(_replaced(args.out, args.flag))  # the folder may have changed
    clipping.warn(survey.name, survey.clipped)
    # Print last, so that a closed standard output costs no result.
    print(f"{printable(survey.name)}: {survey.summary()}")
    if survey.flags:
        print(survey.flags.summary())
    print(f"device: {arguments.explain_device(args.device, survey.device)}")
    for path in results.paths:
        print(f"wrote {printable(str(path))}")


def _settings(args: argparse.Namespace) -> Settings:
    if args.sensitivity and not args.flag:
        raise GpudspError("--sensitivity needs --flag")
    taps = args.taps or (_USUAL_TAPS if args.stokes else None)
    if taps and args.overlap is not None:
        raise GpudspError("--taps and --stokes take no --overlap, as the taps set it")
    if args.flag:
        return replace(arguments.detecting_settings(args), taps=taps)
    return replace(arguments.spectrum_settings(args), taps=taps)


def _replaced(folder: Path, is_flagging: bool) -> list[str]:
    """The files that this scan replaces or removes, lest they pass for its results."""
    events = folder / _EVENTS
    flagged_before = sigmf_writer.is_ours_and_alone(events)
    if is_flagging and not flagged_before:
        for path in (events, events.with_suffix(DATA)):
            if os.path.lexists(path):
                raise GpudspError(f"{path} is not a scan's result; give another --out")
    names = [_TABLE, _SPECTRUM, _WATERFALL]
    if is_flagging or flagged_before:
        names += [_EVENTS, _MASK, _OCCUPANCY]
    for name in names:
        if (folder / name).is_dir():
            raise GpudspError(f"{folder / name} is a folder; give another --out")
    return names


def _write_table(survey: Survey, results: Results) -> None:
    columns = [
        ("frequency_hz", "%.15g", survey.frequencies),
        ("psd_db", "%.4f", decibels(survey.mean)),
    ]
    if survey.flags:
        columns.append(("cleaned_db", "%.4f", decibels(survey.flags.cleaned)))
        columns.append(("occupancy", "%.6g", survey.flags.occupancy))
    for letter, part in zip("quv", survey.polarised, strict=False):
        share = np.divide(part, survey.mean, np.zeros_like(part), where=survey.mean > 0)
        columns.append((f"{letter}_over_i", "%.6f", share))
    names, formats, values = zip(*columns, strict=True)
    rows = np.column_stack(values)[~np.isnan(survey.mean)]
    with results.writing(_TABLE) as file:
        file.write(",".join(names).encode() + b"\n")
        line = ",".join(formats).encode() + b"\n"
        # np.savetxt formats a row at a time, which takes four times as long.
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            file.write(line * len(some) % tuple(some.ravel().tolist()))


def _write_events(source: Source, survey: Survey, results: Results) -> None:
    assert survey.flags
    (_, centre), *retunes = survey.retunes or [(0, source.centre)]
    text = sigmf_writer.metadata(
        source.sample_type,
        source.rate,
        f"Events in {printable(Path(source.name).name)}",
        centre=centre,
        start_time=source.start_time,
        start_index=source.start_index,
        annotations=[event.annotation() for event in survey.flags.events],
        retunes=retunes,
        other_offset=source.file_index,
    )
    with results.writing(_EVENTS) as file:
        file.write(text)


def _pictures_of(survey: Survey) -> dict[str, str]:
    pictures = {_SPECTRUM: "draw_spectrum", _WATERFALL: "draw_waterfall"}
    if survey.flags:
        pictures |= {_MASK: "draw_mask", _OCCUPANCY: "draw_occupancy"}
    return pictures
