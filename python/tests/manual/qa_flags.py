# SPDX-License-Identifier: GPL-3.0-or-later
"""A flag is the same in every command, and the manual has the flags that they have."""

import argparse
import re
import shlex
import sys
from collections import defaultdict
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp import commands

from tests.support.manual import DOCS, FLAG, PAGES, flags_by_command

COMMANDS = flags_by_command()
# These pages tell of other programs' flags too.
MIXED_PAGES = {"CONTRIBUTING", "install", "kernels", "performance", "station", "testing"}
OF_OTHER_PROGRAMS = {"--cupy", "--find", "--report"}


def commands_with(flag):
    return {name for name, flags in COMMANDS.items() if flag in flags}


def shared_flags():
    every = {flag for flags in COMMANDS.values() for flag in flags}
    return {flag for flag in every if len(commands_with(flag)) > 1}


class Parsers(gr_unittest.TestCase):
    def test_each_flag_is_declared_in_one_place(self):
        places, declare = defaultdict(set), argparse._ActionsContainer.add_argument

        def note(container, *names, **settings):
            caller = sys._getframe(1)
            places[names[0]].add((caller.f_code.co_filename, caller.f_lineno))
            return declare(container, *names, **settings)

        with mock.patch.object(argparse._ActionsContainer, "add_argument", note):
            commands._parser()
        self.assertIn("--nfft", places)
        self.assertEqual({flag: at for flag, at in places.items() if len(at) > 1}, {})

    def test_each_has_one_form_and_meaning(self):
        for flag in shared_flags() - {"--bandwidth"}:  # a radio's older spelling
            actions = (COMMANDS[name][flag] for name in commands_with(flag))
            forms = {
                (type(a), a.metavar, a.dest, re.split(r";| \(default", a.help)[0])
                for a in actions
            }
            self.assertEqual(len(forms), 1, forms)

    def test_a_recording_loops_by_the_same_flags(self):
        for words, by_default in (["view"], True), (["send", "x", "udp://y:1"], False):
            for flags, loops in ([], by_default), (["--loop"], True), (["--once"], False):
                self.assertIs(commands._parser().parse_args(words + flags).loop, loops)


class Manual(gr_unittest.TestCase):
    def test_it_names_every_flag_and_no_other(self):
        named = {
            flag
            for page, text in PAGES.items()
            if page.stem not in MIXED_PAGES
            for span in re.findall(r"`([^`\n]+)`", text)
            for flag in FLAG.findall(span)
        }
        real = {"--help", "--version"}.union(*COMMANDS.values())
        self.assertEqual(named - OF_OTHER_PROGRAMS, real)

    def test_its_table_of_shared_flags(self):
        table = PAGES[DOCS / "commands.md"].split("## Shared flags")[1].split("\n## ")[0]
        stated = {}
        for flags, names in re.findall(r"(?m)^\| (`--.*?) \| (.*?) \|", table):
            listed = set(names.removeprefix("All but ").split(", "))
            having = COMMANDS.keys() - listed if names.startswith("All") else listed
            stated |= dict.fromkeys(FLAG.findall(flags), having)
        of_source = {
            f for f in shared_flags() if commands_with(f) >= commands_with("--rate")
        }
        of_analyzer = {f for f in shared_flags() if commands_with(f) == {"view", "serve"}}
        wanted = shared_flags() - of_source - of_analyzer - {"--taps-per-channel"}
        self.assertEqual(stated, {flag: commands_with(flag) for flag in wanted})

    def test_its_command_lines_are_understood(self):
        pattern = r"(?m)(?:^ *|\| |/bin/)gpudsp ([a-z]+\b[^|&\n]*)"
        lines = [line for text in PAGES.values() for line in re.findall(pattern, text)]
        self.assertGreater(len(lines), 40)
        for line in lines:
            with self.subTest(line):
                commands._parser().parse_args(shlex.split(line, comments=True))


if __name__ == "__main__":
    gr_unittest.main()
