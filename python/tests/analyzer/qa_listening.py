# SPDX-License-Identifier: GPL-3.0-or-later
"""The analyzer's sound, between a buffer and a speaker that the test controls."""

import threading
import time
import weakref
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer import listening
from gnuradio.gpudsp.analyzer.buffer import Buffer, Mark
from gnuradio.gpudsp.analyzer.news import News
from gnuradio.gpudsp.analyzer.orders import Listen
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources.formats import SampleType

from tests import support as qa
from tests.support.transmitters import am, fm, heard, hiss, instants

RATE, CENTRE = 240e3, 446e6
TIME = instants(0.5, RATE)
VOICE = 0.1 * fm(TIME, (1000, 1500), offset=25e3)
AT = CENTRE + 25e3


class Hold:
    def __init__(self, block, start):
        self._block, self._start = block, start

    def start(self):
        return self._start

    def end(self):
        return self._block.arrived()

    def is_cut(self):
        return False

    def read(self, start, stop):
        assert self._start <= start <= stop <= self.end()
        return self._block.items[start:stop]

    def release_before(self, sample):
        self._start = max(sample, self._start)


class Block:
    """What `Buffer` asks of the analyzer's block."""

    def __init__(self, size):
        self.items, self.room = np.zeros((0, size), np.uint8), 10**6
        self.marks, self.held = [], lambda: None

    def buffer_bytes(self):
        return self.room * self.items.shape[1]

    def arrived(self):
        return len(self.items)

    def take_marks(self):
        return [self.marks.pop(0) for _ in range(len(self.marks))]

    def hold(self, start, stop):
        hold = Hold(self, start)
        self.held = weakref.ref(hold)
        return hold


class ListenCase(qa.TestCase):
    def open(self, kind="cf32"):
        self.kind, sample_type = kind, SampleType.parse(kind)
        self.block, self.news = Block(sample_type.size), News()
        self.speakers, self.played = [], []
        patch = mock.patch.object(listening, "Speaker", side_effect=self.speaker)
        self.card = patch.start()
        self.addCleanup(patch.stop)
        buffer = Buffer(self.block, sample_type, Mark(0, CENTRE, RATE, None))
        self.listener = listening.Listener(buffer, self.news, self.device)
        self.addCleanup(self.listener.close)

    def speaker(self, rate, device, sets_pace):
        made = mock.Mock(rate=rate, **{"is_stuck.return_value": False})
        made.play.side_effect = self.played.append
        self.speakers.append(made)
        return made

    def wait(self, condition):
        qa.wait_until(lambda: time.sleep(0.002) or condition(), "the listener")

    def wait_for_turns(self):
        """Until it has been right round its loop, and so has done what it had begun."""
        with mock.patch.object(
            self.block, "buffer_bytes", wraps=self.block.buffer_bytes
        ) as asked:
            self.wait(lambda: asked.call_count > 3)

    def settle(self):
        """Until it follows the latest order, and has played all that has come."""
        self.wait_for_turns()
        self.wait(
            lambda: getattr(self.block.held(), "_start", -1) == self.block.arrived()
        )
        self.wait_for_turns()

    def push(self, samples):
        items = qa.encode(samples, self.kind)[0].view(np.uint8)
        self.block.items = np.concatenate([self.block.items, items])

    def hear(self, samples, listen=None):
        if listen:
            self.listener.order(listen)
        self.settle()
        self.played.clear()
        self.push(samples)
        self.settle()
        return np.concatenate(self.played)

    def assert_tone(self, audio, pitch, amplitude, seconds=0.5):
        rate = self.speakers[-1].rate
        self.assertAlmostEqual(len(audio) / rate, seconds, delta=0.04)
        found, sinad = heard(audio[len(audio) // 2 :], rate, pitch)
        self.assertAlmostEqual(found / amplitude, 1, delta=0.03)
        self.assertGreater(sinad, 35)

    def told(self):
        return [text for _, text in self.news.items]

    def retune(self, centre, rate=RATE):
        self.block.marks.append((self.block.arrived(), centre, rate, np.nan))


@qa.on_every_device
class Sound(ListenCase):
    def test_each_mode_beside_a_stronger_neighbour(self):
        self.open()
        upper, lower = (0.01 * fm(TIME, offset=25e3 + hz) for hz in (700, -1900))
        neighbour = 0.5 * fm(TIME, (400, 2000), offset=50e3)
        de_emphasis = 1 / np.hypot(1, 2 * np.pi * 1000 * 75e-6)
        for mode, samples, pitch, amplitude, width in (
            ("nfm", VOICE + neighbour, 1000, 0.6, 11e3),
            ("am", 0.1 * am(TIME, 800, 0.5, 25e3) + neighbour, 800, 0.5, 8e3),
            ("usb", upper + lower / 5 + neighbour, 700, 0.5, 2.8e3),
            ("lsb", lower + upper / 5 + neighbour, 1900, 0.5, 2.8e3),
            ("wfm", fm(TIME, (1000, 45e3), offset=25e3), 1000, 0.6 * de_emphasis, 180e3),
        ):
            with self.subTest(mode):
                self.assert_tone(self.hear(samples, Listen(AT, mode)), pitch, amplitude)
                self.assertEqual(self.listener.state(), Listen(AT, mode, width))
        self.assertEqual([each.stop.call_count for each in self.speakers], [1, 0])
        self.assertEqual(self.told(), [])

    def test_integers_and_real_samples(self):
        for kind in ("cu8", "ci16", "ri16"):
            self.open(kind)
            self.assert_tone(self.hear(5 * VOICE, Listen(AT)), 1000, 0.6)


class Following(ListenCase):
    def setUp(self):
        super().setUp()
        self.open()

    def test_another_frequency_and_a_narrower_band(self):
        both = VOICE + 0.1 * fm(TIME, (300, 500), offset=31e3)
        self.hear(both, Listen(AT, bandwidth=3e3))
        self.assert_tone(self.hear(both, Listen(AT + 6e3, bandwidth=3e3)), 300, 0.2)

    def test_the_squelch(self):
        for level, is_open in ((-23, True), (-10, False), (None, True), (5, False)):
            audio = self.hear(VOICE, Listen(AT, squelch_db=level))
            self.assertEqual(audio[-1000:].any(), is_open, level)

    def test_a_retune_and_a_new_rate(self):
        self.hear(VOICE, Listen(AT))
        self.retune(CENTRE + 60e3)
        self.assert_tone(self.hear(0.1 * fm(TIME, (500, 1000), offset=-35e3)), 500, 0.4)
        self.retune(CENTRE, 1e6)
        faster = 0.1 * fm(instants(0.5, 1e6), (700, 2000), offset=25e3)
        self.assert_tone(self.hear(faster), 700, 0.8)
        self.assertEqual((self.told(), len(self.speakers)), ([], 1))

    def test_a_frequency_that_leaves_the_band_and_comes_back(self):
        self.hear(VOICE, Listen(AT))
        for _ in range(2):
            self.retune(CENTRE + 1e6)
            self.push(hiss(1000, -20))
            self.wait(lambda: self.told() and not self.block.held())
            self.assertEqual(self.listener.state().frequency, AT)
            self.retune(CENTRE)
            self.assert_tone(self.hear(VOICE), 1000, 0.6)
        (text,) = self.told()
        self.assertRegex(text, "446.025 MHz is outside the band")

    def test_no_buffer(self):
        self.block.room = 0
        self.listener.order(Listen(AT))
        self.wait(self.told)
        self.block.room = 10**6
        self.assert_tone(self.hear(VOICE), 1000, 0.6)
        self.assertEqual(self.told(), ["there is no sound without a buffer of samples"])

    def test_it_skips_to_the_newest_samples(self):
        self.listener.order(Listen(AT))
        for room, old in ((10**6, 200_000), (100_000, 30_000), (100_000, 30_000)):
            self.assertEqual(self.told(), [])
            self.block.room = room
            audio = self.hear(np.r_[hiss(old, -20), VOICE[:24_000]])
            self.assert_tone(audio, 1000, 0.6, 0.1)
        self.assertRegex(self.told()[0], "falls behind")

    def test_stopping_lets_go_of_the_buffer_and_the_card(self):
        for number, stop in enumerate(
            (lambda: self.listener.order(Listen()), self.listener.close)
        ):
            self.hear(VOICE, Listen(AT))
            stop()
            self.wait(lambda number=number: self.speakers[number].stop.called)
            self.assertIsNone(self.block.held())

    def test_a_slow_card_holds_up_neither_orders_nor_the_buffer(self):
        go_on = threading.Event()
        self.addCleanup(go_on.set)
        self.hear(VOICE, Listen(AT))
        self.card.side_effect = lambda *given, **more: (
            go_on.wait() and self.speaker(*given, **more)
        )
        self.listener.order(Listen(AT, "wfm"))
        self.wait(lambda: self.card.call_count == 2)
        self.listener.order(Listen(AT, "am"))
        self.assertEqual(self.listener.state().mode, "am")
        self.assertIsNone(self.block.held())

    def assert_fails(self, listen, pattern):
        before = len(self.told())
        self.listener.order(listen)
        self.wait(lambda: len(self.told()) > before)
        self.assertRegex(self.told()[-1], pattern)
        self.assertIsNone(self.listener.state().frequency)

    def test_failures_are_news_and_the_next_order_is_tried(self):
        for width in (5, 1e6):
            self.assert_fails(Listen(AT, bandwidth=width), "from 100 Hz to 192 kHz")
        listen = Listen(AT)
        self.card.side_effect = GpudspError("no card")
        self.assert_fails(listen, "cannot listen: no card")
        self.card.side_effect = self.speaker
        self.assert_tone(self.hear(VOICE, listen), 1000, 0.6)
        self.speakers[0].is_stuck.return_value = True
        self.wait(lambda: self.speakers[0].stop.called)
        self.assertRegex(self.told()[-1], "takes no more")


if __name__ == "__main__":
    gr_unittest.main()
