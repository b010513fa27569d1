# SPDX-License-Identifier: GPL-3.0-or-later
"""The window of a server's viewer."""

import json
import sys
import traceback
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.orders import Capture, Look
from gnuradio.gpudsp.analyzer.remote import wire

from tests.support.serving import (
    SETTINGS,
    STATUS,
    ServingCase,
    as_bytes,
    detail_of,
    frame_of,
    whole_reply,
)
from tests.support.window import ScriptedFeed, WindowCase, wait_for

SIZES = 1e308, 1e50, 1e20, 1e15, 1e14, 2.534e11, 1e11, 1e9, 1e6, 1000.0, 370.0, 1.0
TINY = 0.0, 1e-300, 1e-15, 1e-9
POWERS = np.nan, np.inf, -np.inf, -1, 0, 1e38
# Of each, the first that is accepted is tried.
LADDERS = {
    float: (SIZES, [-size for size in SIZES] + [*TINY]),
    int: ([2**63 - 1, 2**62, 2**53, 2**37, 2**30, 2**20], [0]),
}


def numbers_in(value):
    """Each as its container, its key, and its path."""
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        if type(each) in LADDERS:
            yield value, key, str(key)
        elif isinstance(each, dict | list) and "part" not in each:
            yield from ((*place, f"{key}.{path}") for *place, path in numbers_in(each))


def extremes_of(reply, *names):
    text, *arrays = as_bytes(reply)
    header = json.loads(text)
    for owner, key, path in list(numbers_in({name: header[name] for name in names})):
        usual = owner[key]
        for ladder in LADDERS[type(usual)]:
            for owner[key] in ladder:
                try:
                    reply = wire.decode(
                        wire.Reply, [json.dumps(header).encode(), *arrays]
                    )
                except ValueError:
                    continue
                yield f"{path}={owner[key]}", reply
                break
        owner[key] = usual


class Window(WindowCase, ServingCase):
    def test_it_changes_nothing_at_the_server_until_its_user_does(self):
        served = self.feed
        self.serve()
        self.give(frame_of(1e-3), frame_of(1e-5, 1))
        self.show(self.view())
        self.wait_for_segments(20)
        self.wait_for_timers()
        self.press("s")
        wait_for(lambda: served.orders, "the capture")
        self.assertEqual((served.asked, served.orders), (SETTINGS, [Capture()]))
        self.press("]")
        wait_for(lambda: served.asked != SETTINGS, "the new size")
        self.assertEqual(served.asked, replace(SETTINGS, nfft=128))


class Extremes(WindowCase):
    """No number that a viewer accepts gives a traceback, or a wider window."""

    maxDiff = None

    def setUp(self):
        super().setUp()
        self.faults, self.case = {}, ""
        self.enter(mock.patch.object(sys, "excepthook", self.note))
        feed = ScriptedFeed()
        feed.is_remote = True
        self.show(feed)
        self.press("z")
        for timer in self.widget._timers:
            timer.setInterval(0)

    def note(self, _, error, trace):
        place = traceback.extract_tb(trace)[-1]
        self.faults[self.case] = f"{error!r} in {place.name}"

    def draw_case(self, name):
        self.case = name
        self.draw()
        self.assertEqual(self.widget.width(), 1280, name)

    def test_in_frames_and_statuses(self):
        usual = frame_of(1e-3)
        cases = [*extremes_of(whole_reply(usual), "status", "frame", "trigger")]
        cases += [(f"powers={each}", whole_reply(frame_of(each))) for each in POWERS]
        for number, (name, reply) in enumerate(cases):
            self.feed.state, self.feed.watched = reply.status, reply.trigger
            for frame, epoch in ((reply.frame, 0), (usual, 1), (reply.frame, 1)):
                self.feed.frames.append(replace(frame, epoch=2 * number + epoch))
            self.draw_case(name)
        self.assertEqual(self.faults, {})
        self.assertGreater(len(cases), 100)

    def test_in_details(self):
        feed = self.feed
        feed.state, feed.asked = replace(STATUS, duration=None, position=None), SETTINGS
        feed.set_capturing(samples=((0, 64_000),))
        feed.frames += [
            frame_of(1e-3, n, row_samples=3200, row_seconds=50) for n in range(20)
        ]
        self.draw()

        def next_look():
            feed.orders.clear()
            self.press("0.")
            wait_for(lambda: feed.ordered(Look), "a look")
            return feed.ordered(Look)[-1]

        usual = detail_of(next_look())
        replies = extremes_of(replace(whole_reply(None), detail=usual), "detail")
        cases = [(name, reply.detail) for name, reply in replies if ".look." not in name]
        for each in POWERS:
            rows = np.full_like(usual.rows, each)
            cases.append((f"powers={each}", replace(usual, rows=rows, peaks=rows)))
        for name, detail in cases:
            self.case = name
            feed.details.append(detail)
            wait_for(lambda: not feed.details, "the detail to be taken")
            self.draw_case(name)
            self.press("0")
            self.wait_for_timers()
            self.assertEqual(next_look(), usual.look)
        self.assertEqual(self.faults, {})
        self.assertGreater(len(cases), 20)


if __name__ == "__main__":
    gr_unittest.main()
