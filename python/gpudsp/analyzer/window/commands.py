# SPDX-License-Identifier: GPL-3.0-or-later
"""The tool bar's buttons and the keyboard's shortcuts."""

from collections.abc import Callable
from typing import NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QToolBar, QWidget

MOUSE_HELP = (
    "Click: marker.  Double-click: tune.  Drag: pan.  Wheel: zoom.  "
    "Right-drag or Shift-drag: band power.  Axes and the colour bar drag and zoom too."
)


class Command(NamedTuple):
    text: str
    keys: str  # with spaces between
    run: Callable[[], object]
    checkable: bool = False


def install(
    owner: QWidget, groups: list[list[Command]], keys_only: list[Command]
) -> tuple[QToolBar, dict[str, QAction]]:
    """Shortcuts work only within `owner`, so that several can share a window."""
    bar, actions = QToolBar(), {}
    for command in sum(groups, keys_only):
        action = actions[command.text] = QAction(command.text, owner)
        action.setCheckable(command.checkable)
        action.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.setToolTip(f"{command.text} ({command.keys.split()[0]})")
        action.triggered.connect(lambda _, run=command.run: run())
        owner.addAction(action)
    for group in groups:
        bar.addActions([actions[command.text] for command in group])
        bar.addSeparator()
    return bar, actions


def help_text(actions: dict[str, QAction]) -> str:
    keys = (
        f"{action.shortcut().toString()}: {text}." for text, action in actions.items()
    )
    return f"{MOUSE_HELP}\n{'  '.join(keys)}"
