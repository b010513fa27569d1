# SPDX-License-Identifier: GPL-3.0-or-later
"""demodulator's squelch, its tones and its messages."""

import numpy as np
import pmt
from gnuradio import blocks, gpudsp, gr_unittest

from tests import support as qa
from tests.support.transmitters import CTCSS_TONES, fm, hiss, instants, keyed

RATE = 16e3
VOICE = 1000, 2000


def columns(signals):
    return np.stack(signals, 1).astype(np.complex64)


def seconds(events, key="index"):
    return [(e["channel"], e["open"], round(e[key] / RATE, 3)) for e in events]


@qa.on_every_device
class Squelch(qa.TestCase):
    def make(self, channels, **options):
        return gpudsp.demodulator(channels, RATE, device=self.device, **options)

    def listen(self, block, *pieces):
        """The audio and the events. A piece is the channels' signals, or a function."""
        rig, messages = qa.Rig(block), blocks.message_debug()
        rig.top.msg_connect(block, "squelch", messages, "store")
        with rig:
            for piece in pieces:
                if callable(piece):
                    qa.wait_until(
                        lambda: block.items_out() == rig.feed.pushed, "the audio"
                    )
                    piece()
                else:
                    rig.push(columns(piece), cuts=qa.random_cuts(len(piece[0]), 0))
        events = [
            pmt.to_python(messages.get_message(n)) for n in range(messages.num_messages())
        ]
        for number, port in enumerate(rig.ports):
            own = [e for e in events if len(rig.ports) == 1 or e["channel"] == number]
            self.assertEqual(port.tags, [(e["index"], "squelch", e) for e in own])
        return np.hstack([port.items for port in rig.ports]), events

    def test_a_channel_is_heard_from_its_opening_to_its_closing(self):
        time = instants(1, RATE)
        signal = 0.1 * fm(time, VOICE) * keyed(time, (0.2, 0.5), (0.8, 1))
        signal += hiss(len(time), -70)
        levels = [-30, -10, None]
        for output in ("vector", "streams"):
            block = self.make(3, squelch_db=levels, output=output)
            audio, events = self.listen(block, [signal] * 3)
            self.assertEqual(
                seconds(events), [(0, True, 0.23), (0, False, 0.55), (0, True, 0.83)]
            )
            self.assertEqual([e["since"] / RATE for e in events], [0.2, 0.5, 0.8])
            np.testing.assert_allclose([e["power_db"] for e in events], -20, atol=0.05)
            is_open = keyed(time, (0.23, 0.55), (0.83, 1))
            np.testing.assert_array_equal(audio[:, 0], audio[:, 2] * is_open)
            self.assertFalse(audio[:, 1].any())

    def test_those_that_are_open_at_the_end_give_their_closings(self):
        time = instants(0.5, RATE)
        signals = [fm(time) * keyed(time, (0.1, end)) for end in (0.2, 0.47, 1, 1)]
        block = self.make(4, squelch_db=[-9, -9, -9, None])
        block.process(columns(signals))
        events = [pmt.to_python(message) for message in block.closings_at_end()]
        self.assertEqual(seconds(events, "since"), [(1, False, 0.47), (2, False, 0.5)])
        with qa.Rig(block), self.assertRaisesRegex(RuntimeError, "in a flowgraph"):
            block.closings_at_end()

    def test_indices_count_the_audio(self):
        time = instants(0.5, RATE)
        signal = fm(time, VOICE) * keyed(time, (0.1, 0.3))
        block = self.make(1, squelch_db=-10, audio_rate=RATE / 3, hang=0.1)
        audio, events = self.listen(block, [signal])
        self.assertEqual(
            [(e["since"], e["index"]) for e in events], [(533, 693), (1600, 2133)]
        )
        self.assertFalse(audio[:693].any() or audio[2133:].any())
        self.assertTrue(audio[693:1600].all())

    def test_hysteresis_a_fade_and_a_click(self):
        time = instants(1, RATE)
        steps = np.repeat([-22, -22, -19, -22, -22, -19, -22, -24, -22, -22], 1600)
        faded = keyed(time, (0.1, 0.4), (0.42, 0.7), (0.725, 0.735))
        clicked = keyed(time, (0.305, 0.314))
        signals = [
            fm(time) * level for level in (10 ** (steps / 20), faded, 10 * clicked)
        ]
        _, events = self.listen(self.make(3, squelch_db=-20), signals)
        self.assertEqual(
            sorted(seconds(events, "since")),
            [(0, False, 0.7), (0, True, 0.15), (1, False, 0.7), (1, True, 0.1)],
        )

    def test_it_can_leave_the_audio_as_it_is(self):
        time = instants(0.3, RATE)
        signal = fm(time, VOICE) * (0.01 + keyed(time, (0.1, 0.2)))
        audio, events = self.listen(
            self.make(2, squelch_db=[-10, None], mute=False), [signal] * 2
        )
        self.assertEqual(len(events), 2)
        np.testing.assert_array_equal(audio[:, 0], audio[:, 1])

    def test_it_follows_the_floor_of_other_channels(self):
        time = instants(1, RATE)
        gain = np.where(time < 0.5, 1e-4, 1e-2)  # as a radio's AGC steps
        signals = [gain * hiss(len(time), 0, seed) for seed in range(9)]
        signals[0] += gain * 10 * fm(time, VOICE) * keyed(time, (0.2, 0.3), (0.7, 0.8))
        for busy in range(1, 6):
            signals[busy] += gain * 100
        block = self.make(9, squelch_db=[8] + [None] * 8, floor_channels=range(1, 9))
        _, events = self.listen(block, signals)
        self.assertEqual([e["since"] / RATE for e in events], [0.2, 0.3, 0.7, 0.8])
        np.testing.assert_allclose(
            [e["floor_db"] for e in events], [-80, -80, -40, -40], atol=0.6
        )

    def test_setters_close_and_open_a_channel(self):
        signal = [fm(instants(1, RATE), VOICE, (100, 400))]
        block = self.make(1)
        _, events = self.listen(
            block,
            signal,
            lambda: block.set_squelch_db(3.5),
            signal,
            lambda: block.set_squelch_db([-3]),
            signal,
            lambda: block.set_ctcss(103.5),
            signal,
            lambda: block.set_ctcss(100),
            signal,
        )
        found = [(e["open"], int(e["index"] / RATE)) for e in events]
        self.assertEqual(found, [(False, 1), (True, 2), (False, 3), (True, 4)])

    def test_each_standard_tone_opens_only_for_itself(self):
        time = instants(1.2, RATE)
        block = self.make(len(CTCSS_TONES), ctcss=CTCSS_TONES)
        for number, tone in enumerate(CTCSS_TONES):
            # From the weakest that transmitters send to the strongest, and off tune.
            signal = fm(time, VOICE, (tone, (200, 750)[number % 2]), offset=1500)
            signal = signal * keyed(time, (0.1, 0.9)) + hiss(len(time), -20, number)
            audio = block.process(columns([signal] * len(CTCSS_TONES)))
            self.assertEqual(list(np.flatnonzero(audio.any(axis=0))), [number], tone)
            heard = time[audio[:, number] != 0]
            self.assertAlmostEqual(heard[0], 0.44, delta=0.015)
            self.assertAlmostEqual(heard[-1], 0.95, delta=0.015)
            self.assertGreater(len(heard), 0.49 * RATE)

    def test_a_tone_may_be_a_little_off_and_is_reported_from_its_start(self):
        time = instants(1, RATE)
        signals = [
            fm(time, VOICE, (tone * error, 350)) * keyed(time, (0.2, 1))
            + hiss(len(time), -12)
            for tone, error in ((67, 1.01), (250.3, 0.996))
        ]
        _, events = self.listen(self.make(2, ctcss=[67, 250.3], squelch_db=-6), signals)
        self.assertCountEqual(seconds(events, "since"), [(0, True, 0.2), (1, True, 0.2)])

    def test_no_tone_is_found_in_noise_a_bare_carrier_or_a_change_of_tone(self):
        time = instants(20, RATE)
        pitch = np.where(time % 1 < 0.5, 67, 71.9)
        swing = np.cumsum(500 * np.cos(2 * np.pi * np.cumsum(pitch) / RATE)) / RATE
        signals = [
            hiss(len(time), 0),
            fm(time, VOICE, offset=3000) + hiss(len(time), -10),
            np.exp(2j * np.pi * swing),
        ]
        block = self.make(9, ctcss=[67, 100, 254.1, 97.4, 100, 199.5, 69.3, 69.3, 74.4])
        self.assertFalse(block.process(np.repeat(columns(signals), 3, axis=1)).any())


if __name__ == "__main__":
    gr_unittest.main()
