# SPDX-License-Identifier: GPL-3.0-or-later
"""A server of a scripted feed, and its viewers."""

import itertools
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Captured, Settings
from gnuradio.gpudsp.analyzer.limits import MOST_MASK_POINTS
from gnuradio.gpudsp.analyzer.orders import (
    Capture,
    Keep,
    Listen,
    Look,
    Mask,
    Record,
    SaveBox,
    Storage,
    Trigger,
)
from gnuradio.gpudsp.analyzer.remote import client, history, server, wire
from numpy.testing import assert_array_equal

from tests.support.feeds import frames_until, next_frame, wait_for_status
from tests.support.serving import (
    LOOK,
    SETTINGS,
    TRIGGER,
    ServingCase,
    detail_of,
    frame_of,
    news_of,
    wait_for,
)

BOX = SaveBox(0, 9, (1.0, 2.0))


def rows_of(first, count, bins=64, **changes):
    """Row n has level n + 1."""
    rows = np.outer(np.arange(first, first + count) + 1, np.ones(bins)).astype(np.float32)
    parts = {"rows": rows, "peaks": 2 * rows, "band_peaks": None, "mask": None}
    return frame_of(1, first, bins, settings=Settings(bins), **parts | changes)


def up_to_row(viewer, end):
    return frames_until(viewer, lambda frame: frame.first_row + len(frame.rows) == end)


class Frames(ServingCase):
    def test_a_slow_viewer_loses_no_peak_and_holds_up_no_other(self):
        self.serve()
        quick, slow = self.view(), self.dial()
        self.assertIsNone(self.ask(slow).frame)
        for row, level in enumerate([1, 8, 1, 2]):
            self.give(frame_of(level, row))
            self.assertEqual(next_frame(quick).mean[0], level)
        got = self.ask(slow).frame
        self.assertEqual(
            (got.segments, got.mean[0], got.maximum[0], got.minimum[0]), (40, 3, 16, 0.5)
        )
        self.assertEqual((got.rows[:, 0].tolist(), len(got.mask)), ([1, 8, 1, 2], 4))
        self.assertEqual(got.band_peaks.tolist(), [3, 24, 3, 6])
        np.testing.assert_allclose(got.histogram.fractions, 3 / 16, 1e-6)

    def test_a_later_viewer_gets_the_holds_and_the_latest_rows(self):
        self.serve()
        self.give(frame_of(1000, epoch=6), frame_of(50), frame_of(0.5, 1))
        self.give(*(rows_of(2 + 128 * n, 128) for n in range(20)), rows_of(2562, 3))
        frames = up_to_row(self.view(), 2565)
        self.assertEqual((frames[0].maximum[0], frames[0].minimum[0]), (100, 0.25))
        rows = np.concatenate([frame.rows for frame in frames])
        assert_array_equal(rows[:, 0], np.arange(2565 - 2048 - 3, 2565) + 1)
        assert_array_equal(np.concatenate([frame.peaks for frame in frames]), 2 * rows)

    def test_the_history_of_many_bins_is_bounded(self):
        past = history.History()
        for row in range(40):
            past.add(rows_of(row, 1, 2**18))
        frames = past.frames()
        arrays = [x for f in frames for x in vars(f).values() if hasattr(x, "nbytes")]
        self.assertTrue(70 < sum(x.nbytes for x in arrays) / 2**20 <= 80)
        self.assertEqual(frames[-1].first_row, 39)

    def test_a_viewer_that_was_forgotten_gets_no_row_twice(self):
        self.serve()
        viewer = self.view()
        self.give(rows_of(0, 70))
        up_to_row(viewer, 70)
        with mock.patch.object(server, "_FORGET_S", 0):
            self.assertEqual(len(next_frame(viewer).rows), 0)
        self.give(rows_of(70, 2))
        rows = np.concatenate([frame.rows for frame in up_to_row(viewer, 72)])
        self.assertEqual(rows[:, 0].tolist(), [71, 72])

    def test_a_frame_has_its_own_time_or_none(self):
        self.serve()
        viewer = self.view()
        self.give(frame_of(1))
        self.assertEqual(next_frame(viewer).time, 1.7e9)
        self.give(frame_of(1, 1, time=None))
        self.assertIsNone(next_frame(viewer).time)

    @mock.patch.object(server, "_YIELD_S", 60)
    def test_one_viewer_too_many_waits_and_costs_the_others_nothing(self):
        self.serve()
        first, others = self.view(), [self.dial() for _ in range(15)]
        for each in others:
            self.ask(each)
        extra = self.view({"nfft": 128})
        self.give(frame_of(4))
        self.assertEqual([self.ask(each).frame.mean[0] for each in others], [4] * 15)
        self.assertIn("already has 16 viewers", extra.status().problem)
        self.assertEqual((extra.take(), self.feed.asked), (None, SETTINGS))
        first.close()
        self.assertEqual((next_frame(extra).mean[0], extra.status().problem), (4, ""))
        self.assertEqual(self.feed.asked.nfft, 128)
        with mock.patch.object(server, "_YIELD_S", 0):
            self.assertEqual(self.ask(self.dial()).frame.mean[0], 4)


class Changes(ServingCase):
    def test_a_plain_viewer_takes_the_server_s_settings(self):
        self.feed.configure = mock.Mock()
        self.serve()
        viewer = self.view()
        viewer.configure(viewer.settings())
        viewer.order(Capture())
        wait_for(lambda: self.feed.orders, "the order")
        self.assertEqual(viewer.settings(), SETTINGS)
        self.feed.configure.assert_not_called()

    def test_only_the_fields_that_a_user_set_are_changed(self):
        self.serve()
        one, other = self.view({"window": "hann"}), self.view()
        one.configure(replace(one.settings(), nfft=128))
        other.configure(replace(other.settings(), averages=9))
        self.assertEqual(other.settings().averages, 9)
        wanted = replace(SETTINGS, window="hann", nfft=128, averages=9)
        wait_for(lambda: one.settings() == other.settings() == wanted, "agreement")
        stale = Settings(overlap=0.25)
        reply = self.ask(self.dial(), settings=stale, changed=("overlap",))
        self.assertEqual(reply.settings, replace(wanted, overlap=0.25))

    def test_changes_need_leave_and_valid_values(self):
        for allowed in (False, True):
            self.serve(allowed)
            viewer = self.dial()
            viewer.send_multipart(wire.encode(wire.Request(1, Settings(nfft=2**30))))
            viewer.send_multipart(wire.encode(wire.Request(2, None, ("gain", np.nan))))
            viewer.send(b"nonsense")
            self.ask(viewer, settings=Settings(min_db=5, max_db=9), changed=("min_db",))
            self.ask(viewer, order=SaveBox(9, 1, (1.0, 2.0)))
            self.ask(viewer, order=Storage("/elsewhere"))
            self.ask(viewer, order=Listen(1e6))
            self.assertEqual(self.feed.asked, SETTINGS)
            reply = self.ask(
                viewer, settings=Settings(128), control=("gain", 3), order=Capture()
            )
            self.assertEqual((reply.serial, reply.takes_changes), (5, allowed))
            self.assertEqual(self.feed.asked.nfft, 128 if allowed else 64)
            self.assertEqual(self.feed.controls, [("gain", 3)] * allowed)
            self.assertEqual(self.feed.orders, [Capture()] * allowed)
            self.stop_server()

    def test_each_refusal_says_why(self):
        self.serve(takes_changes=False)
        viewer = self.view({"nfft": 128})
        wait_for(lambda: news_of(viewer), "news")
        viewer.configure(replace(SETTINGS, span=(0.25, 0.5)))  # as a zoom does
        viewer.order(Record("yes"))
        for order in (Keep(False), Listen(), Listen(1e6), Storage("/x"), TRIGGER, LOOK):
            viewer.order(order)
        wait_for(lambda: self.feed.orders, "the look")
        reasons = "--control", "on='yes'", "no sound", "command line", "--control"
        for text, reason in zip(news_of(viewer), reasons, strict=True):
            self.assertIn(reason, text)
        self.assertEqual((viewer.settings(), viewer.trigger()), (SETTINGS, Trigger()))
        self.assertEqual(self.feed.orders, [LOOK])

    def test_the_server_s_news_is_passed_on_from_when_a_viewer_came(self):
        self.feed.state = replace(self.feed.state, news=((4, "old"),))
        self.serve()
        viewer = self.view()
        self.feed.state = replace(self.feed.state, news=((4, "old"), (5, "new")))
        wait_for(lambda: news_of(viewer), "news")
        self.give(frame_of(1))
        next_frame(viewer)
        self.assertEqual(viewer.status().news, ((1, "new"),))

    @mock.patch.object(client, "_PATIENCE_S", 0.05)
    @mock.patch.object(client, "_LOST_S", 60)
    def test_a_bad_link_neither_loses_nor_doubles_an_order(self):
        self.serve()
        near, far = self.socket("ROUTER"), self.dial()
        near.bind("tcp://127.0.0.1:0")
        fates, names = np.random.default_rng(0), set()

        def relay():
            if near.poll(1):
                name, *parts = near.recv_multipart()
                names.add(name)
                for _ in range(fates.integers(3)):
                    far.send_multipart(parts)
            while far.poll(1):
                parts = far.recv_multipart()
                for _ in range(fates.integers(3)):
                    near.send_multipart([*names, *parts])

        self.repeat(relay)
        viewer = self.view(address=near.last_endpoint.decode())
        orders = [Capture(), Capture(), Record(True), BOX, Record(False)] * 4
        for order in (*orders, LOOK):
            viewer.order(order)
        wait_for(lambda: LOOK in self.feed.orders, "the last order")
        self.assertEqual(self.feed.orders, [*orders, LOOK])

    def test_a_resend_is_known_after_its_viewer_was_forgotten(self):
        self.serve()
        viewer = self.dial()
        run = self.ask(viewer).run
        self.assertEqual(self.ask(viewer, order=BOX, number=1, run="earlier").done, 0)
        with mock.patch.object(server, "_FORGET_S", 0):
            for _ in range(2):
                self.assertEqual(self.ask(viewer, order=BOX, number=1, run=run).done, 1)
        self.assertEqual(self.feed.orders, [BOX])

    @mock.patch.object(client, "_LOST_S", 0.3)
    def test_a_new_run_gets_the_settings_but_no_old_order(self):
        self.serve()
        viewer = self.view({"nfft": 128})
        wait_for(lambda: self.feed.asked.nfft == 128, "the flag")
        self.stop_server()
        wait_for_status(viewer, lambda status: "is lost" in status.problem)
        for order in (Capture(), BOX):
            viewer.order(order)
        self.feed.asked = Settings(window="hann")
        self.serve(address=self.address)
        wait_for(lambda: self.feed.asked == Settings(128, "hann"), "the flag again")
        self.assertEqual(self.feed.orders, [])
        self.assertRegex("|".join(news_of(viewer)), "Nothing was captured.*started anew")

    def test_an_armed_trigger_never_looks_disarmed_on_its_way(self):
        self.serve()
        viewer, bare = self.view(), self.dial()
        self.assertTrue(self.ask(bare, order=TRIGGER).status.capturing.armed)
        self.assertFalse(self.ask(bare, order=Trigger()).status.capturing.armed)
        self.stop_server()
        viewer.order(TRIGGER)
        self.assertTrue(viewer.status().capturing.armed)

    def test_viewers_learn_the_trigger_once(self):
        self.serve()
        one, other, bare = self.view(), self.view(), self.dial()
        points = np.arange(MOST_MASK_POINTS) + 1e9 + 0.1
        trigger = Trigger(Mask(points, -points / 1e8), armed=True, hold_off=3.0)
        one.order(trigger)
        self.assertEqual(one.trigger(), trigger)
        wait_for(lambda: other.trigger().hold_off == 3, "the trigger")
        mask = other.trigger().mask
        assert_array_equal([mask.hertz, mask.levels], [points, -points / 1e8])
        self.feed.watched = replace(self.feed.watched, after=7.0)
        wait_for(lambda: one.trigger().after == other.trigger().after == 7, "the next")
        self.assertIs(one.trigger().mask, trigger.mask)
        self.assertIs(other.trigger().mask, mask)
        first = self.ask(bare)
        again = self.ask(bare, run=first.run, trigger_serial=first.trigger_serial)
        self.assertEqual((first.trigger.after, again.trigger), (7, None))


class Sharing(ServingCase):
    def test_each_detail_goes_to_the_viewer_that_looked(self):
        self.serve(takes_changes=False)
        looks = [replace(LOOK, start=start) for start in (0, 64)]
        viewers = [self.dial(), self.dial()]
        for viewer, look in zip(viewers, looks, strict=True):
            self.ask(viewer, order=look)
        last = self.view()
        last.order(replace(LOOK, start=128))
        for count in (1, 2, 3):
            wait_for(lambda n=count: len(self.feed.ordered(Look)) == n, "its turn")
            self.feed.details.append(detail_of(self.feed.orders[-1]))
        details = []
        wait_for(lambda: details.append(last.take_detail()) or details[-1], "a detail")
        self.assertEqual((details[-1].first_sample, last.take_detail()), (128, None))
        self.assertEqual([self.ask(each).detail.look for each in viewers], looks)
        self.assertEqual([self.ask(each).detail for each in viewers], [None, None])

    def test_samples_are_held_until_the_last_viewer_lets_go_or_leaves(self):
        self.serve()
        one, other = self.dial(), self.view()
        other.order(Keep(True))
        wait_for(lambda: self.feed.orders, "the order")
        for on in (True, False):
            self.ask(one, order=Keep(on))
        self.assertEqual(self.feed.orders, [Keep(True)] * 2)
        other.close()
        wait_for(lambda: self.feed.orders[2:] == [Keep(False)], "the release")

    def test_a_viewer_that_vanishes_holds_nothing(self):
        self.serve()
        viewer, serials = self.dial(), itertools.count(1)

        def freeze():
            self.feed.set_capturing(latest=Captured(next(serials), 0, 9, 4, frozen=True))

        for hold in (lambda: self.ask(viewer, order=Keep(True)), freeze):
            self.ask(viewer)
            self.feed.orders.clear()
            hold()
            self.ask(viewer)
            self.assertNotIn(Keep(False), self.feed.orders)
            with mock.patch.object(server, "_FORGET_S", 0):
                wait_for(lambda: Keep(False) in self.feed.orders, "the release")
        freeze()
        wait_for(lambda: self.feed.orders == [Keep(False)] * 2, "that of the next")


if __name__ == "__main__":
    gr_unittest.main()
