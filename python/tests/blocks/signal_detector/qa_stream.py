# SPDX-License-Identifier: GPL-3.0-or-later
"""signal_detector in a flowgraph: its messages, restarts and arguments."""

import numpy as np
import pmt
from gnuradio import blocks, gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.signal_detector.scenes import detect, drawn

CARRIER, BURST, LAST = (
    (0, 1500, 20, 22, 9),
    (300, 320, 100, 140, 9),
    (1490, 1500, 7, 9, 99),
)


def listen(rig, port):
    """Gives a function for the messages so far."""
    store = blocks.message_debug()
    rig.top.msg_connect(rig.block, port, store, "store")
    return lambda: [
        pmt.to_python(store.get_message(n)) for n in range(store.num_messages())
    ]


def box(message):
    start = message["start"]
    return start, start + message["length"], message["low"], message["high"]


@qa.on_every_device
class Messages(qa.TestCase):
    def rig(self, **options):
        return qa.Rig(
            gpudsp.signal_detector(512, first_freq=0.5, device=self.device, **options)
        )

    def test_are_those_of_an_array_however_the_stream_is_cut(self):
        spectra = drawn(CARRIER, BURST, LAST)
        expected = detect(spectra, device=self.device)
        self.assertEqual(len(expected), 3)
        for seed in range(3):
            rig = self.rig()
            signals, uses = listen(rig, "signals"), listen(rig, "occupancy")
            with rig:
                for piece in np.split(spectra, np.sort(qa.random_cuts(1500, seed))):
                    rig.feed.push(piece)
            finished = [each for each in signals() if not each["ongoing"]]
            for message, signal in zip(finished, expected, strict=True):
                self.assertEqual(message, {key: getattr(signal, key) for key in message})
            self.assertEqual(
                [(use["start"], use["length"]) for use in uses()], [(0, 1500)]
            )
            self.assertEqual(rig.block.take_signals(), [])

    def test_come_while_the_stream_goes_on(self):
        rig = self.rig()
        signals = listen(rig, "signals")
        with rig:
            rig.feed.push(drawn(CARRIER, BURST)[: BURST[1] + 330])
            qa.wait_until(lambda: len(signals()) == 2, "two messages")
        begun, burst, ended = signals()
        self.assertEqual([m["ongoing"] for m in signals()], [True, False, False])
        self.assertEqual([m["steady"] for m in signals()], [True, False, True])
        self.assertEqual((box(burst), box(ended)), (BURST[:4], (0, 650, 20, 22)))
        self.assertEqual((begun["id"], begun["start"]), (ended["id"], 0))

    def test_a_restart_ends_signals_and_forgets_the_floor(self):
        spectra = drawn(CARRIER, BURST)
        spectra[310:] *= 1000
        rig = self.rig(restart_tag="rx_freq")
        signals, uses = listen(rig, "signals"), listen(rig, "occupancy")
        with rig:
            rig.feed.push(spectra, [qa.Tag(310, "rx_freq", 1e6)])
        self.assertEqual(
            sorted(box(each) for each in signals() if not each["ongoing"]),
            [
                (0, 310, 20, 22),
                (300, 310, 100, 140),
                (310, 320, 100, 140),
                (310, 1500, 20, 22),
            ],
        )
        self.assertEqual([use["start"] for use in uses()], [0, 310])


class Arguments(qa.TestCase):
    def test_bad_values_are_named(self):
        bad = {"channels": 15, "sensitivity": 0, "spacing": 0, "period": -1}
        for name, value in (
            bad | {"first_freq": np.nan, "looks": 0, "block": 65}
        ).items():
            with self.assertRaisesRegex(ValueError, f"^{name}="):
                gpudsp.signal_detector(**{"channels": 64, name: value})

    def test_sensitivity_can_change(self):
        spectra = drawn((100, 104, 50, 52, 0.9))
        detector = gpudsp.signal_detector(512, 0.3)
        detector.process(spectra)
        self.assertEqual(detector.take_signals(), [])
        detector.set_sensitivity(1.7)
        detector.process(spectra)
        self.assertIn(100, [each.start for each in detector.take_signals()])


if __name__ == "__main__":
    gr_unittest.main()
