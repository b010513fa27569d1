# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual's pages, and the flags of each command as its parser has them."""

import argparse
import re

from gnuradio.gpudsp import commands

from tests.support import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = {
    path: path.read_text("utf-8")
    for path in [CHECKOUT / "README.md", CHECKOUT / "CONTRIBUTING.md", *DOCS.glob("*.md")]
}
FLAG = re.compile(r"(?<![\w#-])--[a-z]+(?:-[a-z]+)*")


def flags_by_command():
    """For each command, the action of every spelling of its flags."""
    actions = commands._parser()._actions
    (chooser,) = (a for a in actions if isinstance(a, argparse._SubParsersAction))
    return {
        name: {
            flag: action
            for action in parser._actions
            for flag in action.option_strings
            if action.dest != "help"
        }
        for name, parser in chooser.choices.items()
    }
