# SPDX-License-Identifier: GPL-3.0-or-later
"""The panel's sections give their orders, and show what a feed answers."""

import argparse
from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Capturing, Settings, Signal
from gnuradio.gpudsp.analyzer.orders import (
    Capture,
    Listen,
    Mask,
    Record,
    Storage,
    Trigger,
)
from gnuradio.gpudsp.commands import triggering
from gnuradio.gpudsp.sources.controls import FrontEnd, Tuner

from tests.support.window import (
    CENTRE,
    HAS_QT,
    RATE,
    ScriptedCase,
    ScriptedFeed,
    WindowCase,
    wait_for,
)

if HAS_QT:
    from gnuradio.gpudsp.analyzer.window.application import window
    from gnuradio.gpudsp.analyzer.window.preferences import View
    from PyQt5.QtCore import Qt
    from PyQt5.QtTest import QTest
    from PyQt5.QtWidgets import QLabel

FLAT = np.full(1000, 1e-9)
MASK = Mask(CENTRE + np.array([-1e5, 1e5]), np.full(2, -60.0))


class PanelCase(ScriptedCase):
    capturing = Capturing()

    def setUp(self):
        super().setUp()
        self.feed.put(FLAT)
        self.draw()


class Triggering(PanelCase):
    def test_each_field_reaches_the_feed_and_is_remembered(self):
        fields = self.widget.trigger_panel.fields
        self.choose(fields["condition"], "Leave")
        self.tick(fields["repeats"])
        for name, text in {"hold_off": "2", "before": "50ms", "after": "1min"}.items():
            self.type_in(fields[name], text)
        self.tick(fields["saves"])
        self.tick(fields["freezes"])
        wanted = Trigger(None, False, "leave", True, 2, 0.05, 60, False, True)
        self.press("t")
        mask = self.feed.trigger().mask
        self.assertEqual(self.feed.trigger(), replace(wanted, mask=mask, armed=True))
        np.testing.assert_allclose(mask.levels, -70, atol=1e-4)
        self.assertEqual(self.model.view.trigger, wanted)

    def test_a_bad_time_changes_nothing(self):
        field = self.widget.trigger_panel.fields["before"]
        for text, complaint in (("soon", "not a number"), ("1e8", "before")):
            self.type_in(field, text)
            self.assertIn(complaint, self.notice())
        self.wait_for_timers()
        self.assertEqual((self.feed.ordered(Trigger), field.text()), ([], "100 ms"))

    def test_what_was_typed_counts_without_enter_but_not_after_escape(self):
        field = self.widget.trigger_panel.fields["after"]
        self.reveal(field)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, "5")
        QTest.keyClick(field, Qt.Key_Escape)
        self.assertEqual(self.feed.ordered(Trigger), [])
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, "3")
        self.push(self.widget.tool_bar.widgetForAction(self.widget.commands["Arm"]))
        self.assertEqual(
            (self.feed.trigger().after, self.feed.trigger().armed), (3, True)
        )

    def test_a_single_firing_is_not_armed_again_by_a_change(self):
        self.press("t")
        self.set_capturing(armed=False, firings=1)
        self.assertFalse(self.widget.commands["Arm"].isChecked())
        self.assertIn("Not armed. Firings: 1", self.widget.trigger_panel.state.text())
        self.tick(self.widget.trigger_panel.fields["freezes"])
        self.assertFalse(self.feed.trigger().armed)
        self.press("t")
        self.assertTrue(self.feed.trigger().armed)

    def test_a_status_that_runs_behind_undoes_no_order(self):
        self.feed.set_capturing = lambda **_: None
        self.press("t")
        self.tick(self.widget.trigger_panel.fields["freezes"])
        self.assertTrue(self.feed.trigger().armed)
        self.type_in(self.widget.storage_panel.fields["buffer"], "5")
        self.type_in(self.widget.storage_panel.fields["most_bytes"], "7k")
        folder = str(self.folder / "gpudsp-captures")
        self.assertEqual(self.feed.orders[-1], Storage(folder, 7000, 5))

    def test_the_shortest_signal_fills_a_segment_at_any_offset(self):
        for nfft, overlap, hop in ((1000, 0.5, 500), (64, 0.0, 64), (100, 0.875, 13)):
            samples = max(-start % hop + nfft for start in range(hop))
            self.feed.put(FLAT, settings=Settings(nfft, overlap=overlap))
            self.draw()
            self.wait_for_timers()
            number, unit = self.widget.trigger_panel.state.text().split()[-4:-2]
            seconds = float(number) * {"ms": 1e-3, "us": 1e-6}[unit]
            self.assertAlmostEqual(seconds * RATE, samples)

    def test_keys_capture_and_record(self):
        self.press("sr")
        self.set_capturing(recording=12.2)
        self.assertEqual(self.widget.status_bar.capturing.text(), "Recording 12 s")
        self.press("r")
        self.assertEqual(self.feed.orders[-3:], [Capture(), Record(True), Record(False)])

    def test_arming_or_recording_after_the_end_says_so(self):
        for key, length, wanted in (("t", None, "ended$"), ("r", 2.0, "plays it again")):
            self.set_status(ended=True, duration=length)
            self.press(key)
            self.assertRegex(self.notice(), wanted)

    def test_a_disk_limit_that_is_near_shows_without_the_panel(self):
        for limit, written, wanted in ((100, 89, ""), (100, 95, "95%"), (0, 0, "100%")):
            self.set_capturing(storage=Storage("/x", limit), written_bytes=written)
            shown = self.widget.status_bar.capturing.text()
            self.assertEqual(shown, wanted and f"Disk limit: {wanted}")

    def test_storage_is_chosen_and_its_use_is_shown(self):
        panel = self.widget.storage_panel
        for name, text in {"folder": "~/x", "most_bytes": "2G", "buffer": "3s"}.items():
            self.type_in(panel.fields[name], text)
        wanted = Storage(str(self.folder / "x"), 2 * 10**9, 3)
        self.assertEqual([self.feed.orders[-1], self.model.view.storage], [wanted] * 2)
        self.type_in(panel.fields["folder"], "~no such user/x")
        self.assertIn("no such user", self.notice())
        self.type_in(panel.fields["buffer"], "auto")
        self.push(panel.browse)
        self.answer(self.folder)
        self.assertEqual(self.feed.orders[-1], Storage(str(self.folder), 2 * 10**9))
        self.set_capturing(buffer_seconds=1.5, buffer_bytes=12e6, written_bytes=3e8)
        self.assertRegex(panel.state.text(), "1.5 s in 12 MB\n.*300 MB of 2 GB")

    def test_without_capturing_the_controls_are_off_and_say_why(self):
        self.set_status(capturing=None)
        self.feed.orders.clear()
        self.press("tsrk")
        self.assertEqual(self.feed.orders, [])
        for title in ("Mask", "Trigger", "Storage"):
            section = self.widget.side_panel.sections[title]
            self.assertFalse(section.body.isEnabled())
            self.assertIn("server", section.state.text())
        self.assertIn("server", self.widget.commands["Record"].toolTip())

    def test_a_sweep_is_not_tuned_captured_or_heard(self):
        self.feed.put(FLAT, epoch=1, tunings=3)
        self.draw()
        self.set_status(tuner=Tuner(0.0, (1e6, 1e9), (1e5, 3e6)))
        self.feed.orders.clear()
        self.press("tsrl")
        self.click(self.spectrum, CENTRE, double=True)
        self.assertEqual((self.feed.orders, self.feed.controls), ([], []))
        self.assertIn("sweep", self.notice())
        source, settings = self.widget.source_panel, self.widget.settings_panel.settings
        for field in (source.frequency, source.rate, settings["persistence"]):
            self.assertFalse(field.isEnabled())


class Start(WindowCase):
    def setUp(self):
        super().setUp()
        self.view = View(trigger=Trigger(before=2.0), storage=Storage(most_bytes=5))

    def test_what_was_remembered_is_ordered_and_no_folder_is_made(self):
        self.show(ScriptedFeed(capturing=Capturing()), self.view)
        self.wait_for_timers()
        folder = self.folder / "gpudsp-captures"
        self.assertEqual(self.feed.orders, [Storage(str(folder), 5), self.view.trigger])
        self.assertFalse(folder.exists())

    def test_flags_come_first_and_are_not_remembered(self):
        feed = ScriptedFeed(capturing=Capturing(Storage("/flag")))
        feed.order(armed := Trigger(MASK, True, after=7.0))
        self.show(feed, self.view)
        self.assertEqual(feed.orders, [armed, Storage("/flag", 5)])
        self.assertTrue(self.widget.commands["Arm"].isChecked())
        self.assertEqual(self.widget.trigger_panel.fields["after"].text(), "7 s")
        self.assertEqual(self.view.storage.folder, "")

    def test_flags_at_their_defaults_come_first_too(self):
        self.view.trigger = Trigger(before=2.0, after=3.0, freezes=True)
        self.view.storage = Storage(most_bytes=5, buffer=8.0)
        parser = argparse.ArgumentParser()
        triggering.add_arguments(parser)
        args = parser.parse_args(["--before", "0.1", "--out", str(self.folder)])
        feed = ScriptedFeed(capturing=Capturing())
        for order in triggering.orders(args, has_own_folder=True):
            feed.order(order)
        self.enter(window(feed, self.view, triggering.flagged(args)))
        self.assertEqual(feed.trigger(), Trigger(before=0.1, after=3.0, freezes=True))
        self.assertEqual(feed.ordered(Storage)[-1], Storage(str(self.folder), buffer=8.0))

    def test_a_server_is_left_alone_until_the_view_is_moved_by_hand(self):
        feed = ScriptedFeed(capturing=Capturing(Storage("/theirs")))
        feed.is_remote = True
        self.show(feed, self.view)
        theirs = self.feed.asked = Settings(span=(0.1, 0.2), band=(1.0, 2.0))

        def settle(**frame):
            self.feed.put(FLAT, **frame)
            self.draw()
            for _ in range(3):
                self.wait_for_timers()

        settle()
        settle(epoch=1, rbw=7e3, maximum=np.float32(FLAT * 1e7))
        self.assertIs(self.feed.asked, theirs)
        self.assertEqual(self.feed.orders, [])
        self.assertFalse(self.widget.commands["Listen"].isEnabled())
        self.assertFalse(self.widget.storage_panel.fields["folder"].isEnabled())
        self.assertEqual(self.widget.storage_panel.fields["folder"].text(), "/theirs")
        self.press("+")
        wait_for(lambda: self.feed.asked.span == (0.25, 0.75), "the zoom")
        self.drag(self.spectrum, Qt.LeftButton, CENTRE + 1e5, CENTRE)
        wait_for(lambda: self.feed.asked.span[0] > 0.3, "the pan")
        self.feed.asked = theirs  # by another viewer
        settle(epoch=2)
        self.assertIs(self.feed.asked, theirs)
        self.type_in(self.widget.trigger_panel.fields["before"], "9")
        self.assertEqual((self.feed.trigger().before, self.view.trigger.before), (9, 2))


class Hearing(PanelCase):
    def setUp(self):
        super().setUp()
        power = FLAT.copy()
        power[697:704] = [5e-5, 1e-5, 1e-5, 1e-5, 1e-5, 1e-5, 4.9e-5]  # as FM has horns
        self.feed.put(power, epoch=1)
        self.draw()
        self.panel, self.hz = self.widget.listen_panel, CENTRE + 200e3

    def heard(self):
        return self.feed.ordered(Listen)[-1]

    def is_green_at(self, hz):
        blue, green, _ = self.patch(self.spectrum, hz, 20).T
        return bool((green > blue + 5).any())

    def test_a_click_tunes_to_a_signals_centre_only_while_listening(self):
        self.click(self.spectrum, CENTRE)
        self.press("xl")
        self.assertEqual(self.feed.ordered(Listen), [])
        for pane in (self.spectrum, self.waterfall):
            self.feed.orders.clear()
            self.click(pane, self.hz - 3e3, y=1)
            self.assertAlmostEqual(self.heard().frequency, self.hz, delta=50)
        self.wait_for_timers()
        self.assertTrue(self.is_green_at(self.hz))
        self.assertFalse(self.is_green_at(self.hz + 15e3))
        self.press("l")
        self.wait_for_timers()
        self.assertEqual(self.heard(), Listen())
        self.assertFalse(self.is_green_at(self.hz))
        self.assertFalse(self.widget.commands["Listen"].isChecked())

    def test_mode_bandwidth_and_squelch(self):
        self.press("pl")
        self.assertAlmostEqual(self.heard().frequency, self.hz, delta=50)
        self.type_in(self.widget.settings_panel.offset, "10")
        self.choose(self.panel.mode, "LSB")
        self.type_in(self.panel.frequency, "100.1M")
        self.type_in(self.panel.bandwidth, "20k")
        self.tick(self.panel.has_squelch)
        self.assertEqual(self.heard().squelch_db, -90 + 10 + 6)  # 10 RBWs of noise
        self.wait_for_timers()
        self.type_in(self.panel.squelch, "-40")
        self.assertEqual(self.heard(), Listen(100.1e6, "lsb", 20e3, -50))
        self.assertEqual(self.model.view.listen, Listen(None, "lsb", 20e3, -50))
        self.assertEqual(self.spectrum.channel, (100.08e6, 100.1e6))

    def test_a_click_in_the_list_goes_to_that_signal(self):
        self.press("i")
        self.assertTrue(self.feed.asked.signals)
        found = Signal(99.6e6, 99.7e6, 1e-3, 9), Signal(100.195e6, 100.205e6, 1e-4, 30, 4)
        self.set_status(signals=found)
        row = self.widget.signals_panel.table.topLevelItem(1)
        self.assertEqual(list(map(row.text, range(4))), ["100.2M", "10k", "-40.0", "4"])
        self.pick_signal(1)
        np.testing.assert_allclose(self.spectrum.span(), (100.16e6, 100.24e6))
        self.assertEqual(self.model.markers.hz, [100.197e6])
        self.assertEqual(self.feed.ordered(Listen), [])
        self.press("l")
        self.pick_signal(0)
        self.assertEqual(self.heard().frequency, 99.65e6)
        self.assertLess(self.spectrum.span()[0], 99.6e6)


class Shell(PanelCase):
    def test_all_fits_a_small_screen_and_folds(self):
        bar, side = self.widget.tool_bar, self.widget.side_panel
        self.assertLess(bar.sizeHint().width(), 1280)
        self.assertEqual(side.verticalScrollBar().maximum(), 0)
        self.push(side.sections["Traces"].heading)
        self.assertFalse(self.widget.settings_panel.traces["max"].isVisible())
        self.press("t")
        self.assertEqual(self.model.view.unfolded, ("Source", "Analysis", "Trigger"))

    def test_help_lists_each_key_and_no_key_has_two_uses(self):
        self.press(Qt.Key_F1)
        sheet = self.widget.help_sheet
        texts = [each.text() for each in sheet.findChildren(QLabel) if each.isVisible()]
        for name, action in self.widget.commands.items():
            self.assertEqual(texts[texts.index(name) - 1], action.shortcut().toString())
        keys = [k.toString() for a in self.widget.actions() for k in a.shortcuts()]
        self.assertEqual(len(keys), len(set(keys)))
        self.assertEqual(sheet.size(), sheet.sizeHint())

    def test_news_is_told_once(self):
        for news, wanted in (
            ([(1, "a")], "a"),
            ([(1, "a"), (2, "b"), (3, "c")], "b\nc"),
            ([(2, "b"), (3, "c"), (4, "c")], "c"),
        ):
            self.set_status(news=tuple(news))
            self.assertEqual(self.notice(), wanted)

    def test_keys_work_after_an_entry(self):
        self.type_in(self.widget.trigger_panel.fields["after"], "1")
        self.press("s")
        self.type_in(self.widget.settings_panel.offset, "1")
        self.press("s")
        self.assertEqual(len(self.feed.ordered(Capture)), 2)

    def test_no_text_or_count_from_a_server_resizes_anything(self):
        for section in self.widget.side_panel.sections.values():
            section.unfold()
        self.press("i")
        self.set_status(tuner=Tuner(0.0, gain_range=(0, 1)))
        before = self.plots.size(), self.widget.side_panel.widget().width()
        text, count = "<b>W\n" * 10**6, 2**63 - 1
        for huge in (1e308, -1e308, 1e-308):
            stages = tuple((f"{n}{text[:999]}", huge, -huge, huge) for n in range(999))
            self.feed.asked = replace(self.feed.asked, window="kaiser:" + "0" * 10**6)
            self.feed.watched = Trigger(hold_off=huge, before=huge)
            storage = Storage(text, count, huge)
            self.set_status(
                **dict.fromkeys(("source", "device", "problem"), text),
                **dict.fromkeys(("samples_per_second", "duration", "clipped"), huge),
                position=-huge,
                overflows=count,
                tuner=Tuner(huge, gain_range=(-huge, huge)),
                front_end=FrontEnd((text,) * 999, text, huge, True, stages),
                capturing=Capturing(storage, huge, count, (), True, count, None, huge),
                listening=Listen(huge, text, huge, huge),
                signals=(Signal(-huge, huge, huge, huge, count),) * 10**4,
                news=((count, f"{huge}{text}"),) * 999,
            )
            self.pick_signal(0)
            self.assertEqual((self.widget.width(), self.widget.height()), (1280, 720))
            after = self.plots.size(), self.widget.side_panel.widget().width()
            self.assertEqual(after, before)
            labels = self.widget.findChildren(QLabel)
            self.assertEqual({each.textFormat() for each in labels}, {Qt.PlainText})
            self.assertLess(max(len(each.text()) for each in labels), 2000)
            self.assertEqual(self.widget.signals_panel.table.topLevelItemCount(), 200)


if __name__ == "__main__":
    gr_unittest.main()
