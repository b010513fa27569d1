# SPDX-License-Identifier: GPL-3.0-or-later
"""The window of a server's viewer."""

import json
import sys
from dataclasses import replace
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.orders import Capture
from gnuradio.gpudsp.analyzer.remote import wire

from tests.support.serving import SETTINGS, ServingCase, as_bytes, frame_of, whole_reply
from tests.support.window import ScriptedFeed, WindowCase, wait_for

SIZES = 1e308, 1e50, 1e20, 1e15, 1e14, 2.534e11, 1e11, 1e9, 1e6, 1000.0, 370.0, 1.0
TINY = 0.0, 1e-300, 1e-15, 1e-9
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


def extreme_replies():
    text, *arrays = as_bytes(whole_reply(frame_of(1e-3)))
    header = json.loads(text)
    shown = {name: header[name] for name in ("status", "frame", "trigger")}
    for owner, key, path in list(numbers_in(shown)):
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
    for level in (np.nan, np.inf, -np.inf, -1, 0, 1e38):
        yield f"powers of {level}", whole_reply(frame_of(level))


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

    def test_no_number_that_is_accepted_gives_a_traceback_or_a_wider_window(self):
        self.maxDiff = None
        faults, tried = {}, []

        def note(_, error, trace):
            while trace.tb_next:
                trace = trace.tb_next
            faults[tried[-1]] = f"{error!r} in {trace.tb_frame.f_code.co_name}"

        self.enter(mock.patch.object(sys, "excepthook", note))
        feed = ScriptedFeed()
        feed.is_remote = True
        self.show(feed)
        for timer in self.widget._timers:
            timer.setInterval(0)
        for epoch, (name, reply) in enumerate(extreme_replies()):
            tried.append(name)
            feed.state, feed.watched = reply.status, reply.trigger
            first = replace(reply.frame, epoch=2 * epoch)
            later = (
                frame_of(1e-3, epoch=2 * epoch + 1),
                replace(first, epoch=2 * epoch + 1),
            )
            feed.frames += first, *later
            self.draw()
            if self.widget.width() != 1280:
                faults[name] = f"{self.widget.width()} pixels wide"
                self.widget.resize(1280, 720)
        self.assertEqual(faults, {})
        self.assertGreater(len(tried), 100)


if __name__ == "__main__":
    gr_unittest.main()
