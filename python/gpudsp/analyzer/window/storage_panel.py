# SPDX-License-Identifier: GPL-3.0-or-later
"""Where samples are saved, and how much memory and disk they may take."""

from functools import partial

from ... import flag_types, quantities
from ..feed import Capturing
from . import dialogs
from .fields import Duration, Entry, Section, button, duration, note, plain
from .ordering import Ordering, folder_of

_MOST_PATH = 4096


def _read_folder(text: str) -> str:
    if not text:
        raise ValueError("The folder needs a name")
    return folder_of(text)


def _size(count: int, digits: int = 4) -> str:
    return quantities.show(count, "B", digits)


class StoragePanel(Section):
    """`fields` holds a control for each field of `Storage`."""

    def __init__(self, ordering: Ordering) -> None:
        super().__init__("Storage")
        self._ordering = ordering
        self.fields = fields = {
            "folder": Entry(_read_folder, partial(plain, most=_MOST_PATH)),
            "most_bytes": Entry(
                lambda text: int(flag_types.size(text)), partial(_size, digits=10)
            ),
            "buffer": Duration("Auto"),
        }
        self.browse, self.state = button("Choose a folder"), note()
        self.form.field("Folder", fields["folder"], "Made when something is saved")
        self.form.field("", self.browse)
        self.form.field("Disk limit", fields["most_bytes"], "On what this run saves")
        self.form.field("Buffer", fields["buffer"], "The latest samples, in memory")
        self.form.addRow(self.state)
        for name, field in fields.items():
            field.chosen.connect(partial(ordering.choose_storage, name))
            field.refused.connect(self.said)
        self.browse.clicked.connect(self._ask_for_folder)

    def show_state(self, state: Capturing, why_not: str) -> None:
        is_fixed = bool(why_not) or self._ordering.feed.is_remote
        self.body.setEnabled(not is_fixed)
        for name, field in self.fields.items():
            field.show_value(None if why_not else getattr(state.storage, name))
        lines = [
            f"Buffer: {duration(state.buffer_seconds, 3)} in {_size(state.buffer_bytes)}",
            f"Disk: {_size(state.written_bytes)} of {_size(state.storage.most_bytes)}",
            f"Files: {state.files}" if state.storage.folder else "No folder to save in",
        ]
        if is_fixed:
            lines.append("Set on the server's command line")
        self.state.setText(why_not or "\n".join(lines))

    def _ask_for_folder(self) -> None:
        use = partial(self._ordering.choose_storage, "folder")
        start = self.fields["folder"].text()
        dialogs.ask_for_folder(self, "Folder for captures", start, use)
