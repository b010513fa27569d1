# SPDX-License-Identifier: GPL-3.0-or-later
"""Asks for a file or a folder, while the window goes on drawing."""

from collections.abc import Callable

from PyQt5.QtWidgets import QFileDialog, QWidget

from ...errors import GpudspError

_Use = Callable[[str], None]


def _ask(dialog: QFileDialog, use: _Use) -> None:
    dialog.fileSelected.connect(use)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def ask_to_save(parent: QWidget, name: str, write: _Use, say: _Use) -> None:
    """`name` is suggested. `write` may raise GpudspError; `say` gets the outcome."""

    def save(path: str) -> None:
        try:
            write(path)
        except GpudspError as error:
            say(str(error))
        else:
            say(f"Saved {path}")

    kind = name.rpartition(".")[2]
    dialog = QFileDialog(parent, f"Save as {kind.upper()}", "", f"*.{kind}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(kind)
    dialog.selectFile(name)
    _ask(dialog, save)


def ask_to_open(parent: QWidget, title: str, kind: str, read: _Use) -> None:
    dialog = QFileDialog(parent, title, "", f"*.{kind};;*")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _ask(dialog, read)


def ask_for_folder(parent: QWidget, title: str, start: str, use: _Use) -> None:
    dialog = QFileDialog(parent, title, start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    _ask(dialog, use)
