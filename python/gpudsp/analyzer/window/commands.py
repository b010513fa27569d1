# SPDX-License-Identifier: GPL-3.0-or-later
"""The tool bar's buttons and the keyboard's shortcuts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QKeySequence
from PyQt5.QtWidgets import QAction, QApplication, QMenu, QToolBar, QToolButton, QWidget

from .fields import Decibels, Entry, return_focus


class Command(NamedTuple):
    text: str
    keys: str  # with spaces between
    run: Callable[[], object]
    checkable: bool = False

    def action(self) -> "Action":
        return Action(self)


class Action(QAction):
    """Its keys work only within the widget that has it, so several can share a window."""

    def __init__(self, command: Command) -> None:
        super().__init__(command.text)
        self.setCheckable(command.checkable)
        self.setShortcuts([QKeySequence(key) for key in command.keys.split()])
        self.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self._run = command.run
        self.triggered.connect(self._carry_out)
        self.set_refusal("")

    def set_refusal(self, why_not: str) -> None:
        """With a reason it is off, and its tip gives that reason."""
        self.setEnabled(not why_not)
        self.setToolTip(why_not or f"{self.text()} ({self.shortcut().toString()})")

    def _carry_out(self) -> None:
        # A button takes no focus, so an entry that was just typed has yet to report.
        if isinstance(entry := QApplication.focusWidget(), Entry | Decibels):
            return_focus(entry)
        self._run()


def install(owner: QWidget, commands: Iterable[Command | Action]) -> dict[str, Action]:
    """The actions, by their text."""
    actions = [each.action() if isinstance(each, Command) else each for each in commands]
    for action in actions:
        action.setParent(owner)
        owner.addAction(action)
    return {action.text(): action for action in actions}


def tool_bar(
    actions: dict[str, Action], groups: list[list[str]], menus: dict[str, list[str]]
) -> QToolBar:
    """Each group names its actions and menus, and each menu its actions."""
    bar = QToolBar()
    for group in groups:
        for name in group:
            if name not in menus:
                bar.addAction(actions[name])
                continue
            menu = QMenu(name, bar)
            menu.addActions([actions[each] for each in menus[name]])
            bar.addAction(menu.menuAction())
            button = bar.widgetForAction(menu.menuAction())
            assert isinstance(button, QToolButton)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        bar.addSeparator()
    return bar
