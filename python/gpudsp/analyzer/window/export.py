# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves the traces as CSV and the window as PNG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PyQt5.QtCore import QIODevice, QSaveFile
from PyQt5.QtGui import QPixmap

from ...errors import GpudspError
from .band import decibels
from .model import Model
from .traces import NAMES


@contextmanager
def _replacing(path: str) -> Iterator[QSaveFile]:
    """A failure leaves any earlier file as it was."""
    file = QSaveFile(path)
    if not file.open(QIODevice.OpenModeFlag.WriteOnly):
        raise GpudspError(f"cannot write {path}: {file.errorString()}")
    yield file
    if not file.commit():
        raise GpudspError(f"cannot write {path}: {file.errorString()}")


def write_bytes(path: str, data: bytes) -> None:
    with _replacing(path) as file:
        file.write(data)


def write_csv(path: str, model: Model) -> None:
    """Every bin of every trace, in the unit on show."""
    if not (traces := model.traces) or not traces.power:
        raise GpudspError("there is no spectrum to save yet")
    band, unit = traces.band, model.unit().lower().replace("/", "_per_")
    columns = {"frequency_hz": band.first_hz + np.arange(band.bins) * band.bin_hz}
    for name in NAMES:
        columns[f"{name}_{unit}"] = decibels(traces.power[name]) + model.offset()
    if (occupancy := traces.occupancy()) is not None:
        columns["occupancy"] = occupancy
    for values in list(columns.values())[1:]:
        values[~traces.known()] = np.nan
    text, table = io.BytesIO(), np.column_stack(list(columns.values()))
    formats = ["%.15g"] + ["%.4f"] * (len(columns) - 1)
    np.savetxt(text, table, formats, ",", header=",".join(columns), comments="")
    write_bytes(path, text.getvalue())


def write_png(path: str, picture: QPixmap) -> None:
    with _replacing(path) as file:
        picture.save(file, "PNG")
