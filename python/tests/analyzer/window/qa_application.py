# SPDX-License-Identifier: GPL-3.0-or-later
"""The window as a program: its start, its end, and what it remembers."""

import json
import shutil
import signal
import subprocess
import sys
import unittest
from dataclasses import replace
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Listen, Storage, Trigger
from gnuradio.gpudsp.errors import GpudspError

from tests import support as qa
from tests.support.window import HAS_QT, USES_X, ScriptedFeed, WindowCase

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window import application, preferences
    from PyQt5.QtCore import QTimer
    from PyQt5.QtWidgets import QApplication

# Says when it has drawn and when it has the keyboard, and closes its window if asked to.
PROGRAM = """
import json, signal, sys
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.analyzer.window import application
from gnuradio.gpudsp.sources import Mode, open_source
from PyQt5.QtCore import QTimer

class Watched(application.AnalyzerWidget):
    has_drawn = False

    def showEvent(self, _):
        self.watch = QTimer(self, interval=20, timeout=self.look)
        self.watch.start()
        if sys.argv[2] == "signal":
            signal.raise_signal(signal.SIGTERM)

    def look(self):
        if self.has_drawn and self.isActiveWindow():
            self.watch.stop()
            print("active", flush=True)
        elif not self.has_drawn and self.plots.spectrum.frames_painted > 2:
            self.has_drawn = True
            print("drawn", len(self.model.frame.mean), int(self.winId()), flush=True)
            if sys.argv[2] == "close":
                self.close()

application.AnalyzerWidget = Watched
demo = open_source("demo", mode=Mode(realtime=True, loop=True))
make_feed = lambda settings: Session(demo, settings, "auto")
sys.exit(application.run(make_feed, json.loads(sys.argv[1])))
"""

FIRST_RELEASE = json.loads("""{
"version": 1,
"settings": {"nfft": 2048, "window": "hann", "overlap": 0.75, "averages": 8,
  "persistence": false, "flagger": true, "min_db": -90.0, "max_db": -10.0,
  "span": [0.0, 1.0]},
"view": {"traces": ["min"], "average_seconds": 3.0, "decay_seconds": 0.0, "density": true,
  "offset_db": -3.5, "marker_trace": "max", "delta": true, "colours": [-80.0, -30.0],
  "autoscale": false}
}""")


class Program(WindowCase):
    def begin(self, action, **overrides):
        command = sys.executable, "-c", PROGRAM, json.dumps(overrides), action
        self.process = self.enter(
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            )
        )
        self.addCleanup(self.process.kill)

    def launch(self, action, **overrides):
        """Returns the FFT size on show, and the window's id."""
        self.begin(action, **overrides)
        for line in self.process.stdout:
            if line.startswith("drawn"):
                return line.split()[1:]
        return self.fail(self.process.stderr.read())

    def assert_ends_cleanly(self):
        _, errors = self.process.communicate(timeout=qa.WAIT_SECONDS)
        self.assertEqual(self.process.returncode, 0, errors)
        self.assertNotIn("Traceback", errors)

    def test_closing_ends_it_and_settings_are_remembered(self):
        for overrides, nfft in (
            ({"nfft": 512}, "512"),
            ({}, "512"),
            ({"nfft": 64}, "64"),
        ):
            self.assertEqual(self.launch("close", **overrides)[0], nfft)
            self.assert_ends_cleanly()

    def test_signals_end_it(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.launch("stay")
            self.process.send_signal(number)
            self.assert_ends_cleanly()

    def test_a_signal_before_the_event_loop_ends_it(self):
        self.begin("signal")
        self.assert_ends_cleanly()

    @unittest.skipUnless(USES_X and shutil.which("xdotool"), "needs Xvfb and xdotool")
    def test_keys_from_the_x_server(self):
        _, window = self.launch("stay")
        subprocess.run(["xdotool", "windowfocus", "--sync", window], check=True)
        self.assertIn("active\n", self.process.stdout)
        subprocess.run(["xdotool", "key", "bracketright", "d", "ctrl+q"], check=True)
        self.assert_ends_cleanly()
        settings, view = preferences.load()
        self.assertEqual((settings.nfft, view.delta), (8192, True))

    def test_a_source_that_does_not_open_shows_no_window(self):
        with self.assertRaisesRegex(GpudspError, "no radio"):
            application.run(mock.Mock(side_effect=GpudspError("no radio")), {})
        self.assertEqual(QApplication.topLevelWidgets(), [])

    def test_the_speed_measurement_accounts_for_its_samples(self):
        command = [sys.executable, "-m", "gnuradio.gpudsp.display.speed", "--rate", "2M"]
        command += ["--seconds", "0.3", "--png", self.folder / "speed.png"]
        self.assertIn(b"every sample shown: yes", subprocess.check_output(command))
        self.assertTrue((self.folder / "speed.png").exists())

    def test_the_speed_from_a_file_accounts_for_its_samples(self):
        command = [sys.executable, "-m", "gnuradio.gpudsp.display.speed", "--file"]
        output = subprocess.check_output([*command, "--seconds", "0.3"])
        self.assertIn(b"every sample shown: yes", output)


class Stored(WindowCase):
    def setUp(self):
        super().setUp()
        self.settings = Settings(2048, "kaiser:7", 0.75, 8, False, True, 10.0, 50.0)
        self.view = preferences.View(("min",), 3.0, 0.0, True, -3.5, "max", True)
        self.view.trigger = Trigger(
            None, False, "leave", True, 2.0, 0.5, 3.0, False, True
        )
        self.view.storage = Storage("/data", 10**6, 4.0)
        self.view.listen = Listen(None, "am", 6e3, -50.0)
        self.view.unfolded, self.view.mask_offset_db = ("Mask",), 12.0
        preferences.save(replace(self.settings, span=(0.2, 0.3), band=(1, 2)), self.view)
        self.stored = json.loads(preferences.path().read_text())

    def test_all_but_the_zoom_and_the_band_comes_back(self):
        self.assertTrue(preferences.path().is_relative_to(self.folder))
        self.assertEqual(preferences.load(), (self.settings, self.view))

    def test_a_bad_value_costs_only_itself(self):
        bad = None, "x", float("nan"), 10**400, -1e9, {}, [[]], [1, 1], ["x"]
        for part, default in (("settings", Settings()), ("view", preferences.View())):
            for name in self.stored[part].keys() - {"span", "max_db", "unfolded"}:
                wanted = {"settings": self.settings, "view": self.view}
                wanted[part] = replace(wanted[part], **{name: getattr(default, name)})
                for value in bad:
                    damaged = self.stored | {part: self.stored[part] | {name: value}}
                    preferences.path().write_text(json.dumps(damaged))
                    self.assertEqual(preferences.load(), tuple(wanted.values()), value)

    def test_a_bad_value_in_an_order_costs_only_itself(self):
        bad = True, float("nan"), 10**400, -1e9, {}, [1, 1], "\0"
        for part in ("trigger", "storage", "listen"):
            chosen, stored = getattr(self.view, part), self.stored["view"][part]
            for name, default in vars(type(chosen)()).items():
                wanted = replace(self.view, **{part: replace(chosen, **{name: default})})
                for value in bad[name in ("repeats", "saves", "freezes") :]:
                    view = self.stored["view"] | {part: stored | {name: value}}
                    preferences.path().write_text(
                        json.dumps(self.stored | {"view": view})
                    )
                    self.assertEqual(preferences.load()[1], wanted, (name, value))

    def test_a_file_of_the_first_release_opens_whole(self):
        preferences.path().write_text(json.dumps(FIRST_RELEASE))
        for part, loaded in zip(("settings", "view"), preferences.load(), strict=True):
            for name, value in FIRST_RELEASE[part].items():
                self.assertEqual(json.dumps(getattr(loaded, name)), json.dumps(value))

    def test_a_servers_settings_are_not_remembered(self):
        feed = ScriptedFeed()
        feed.is_remote, feed.close = True, mock.Mock()
        QTimer.singleShot(0, QApplication.quit)
        application.run(lambda _: feed, {"nfft": 64})
        self.assertEqual(preferences.load(), (self.settings, self.view))

    def test_a_damaged_file_or_another_version_gives_the_defaults(self):
        newer = json.dumps(self.stored | {"version": 2}).encode()
        for data in (
            b"",
            b"\xff\x00",
            b"[]",
            b"[" * 10**5,
            b'{"version":1,"view":3}',
            newer,
        ):
            preferences.path().write_bytes(data)
            self.assertEqual(preferences.load(), (Settings(), preferences.View()))


if __name__ == "__main__":
    gr_unittest.main()
