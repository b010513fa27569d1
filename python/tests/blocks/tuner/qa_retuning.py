# SPDX-License-Identifier: GPL-3.0-or-later
"""tuner's setters, its message port and its tags."""

import numpy as np
import pmt
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.blocks.tuner.reference import filtered, run

RATE, OUT_RATE, CENTRE = 1e6, 93.75e3, 100e6  # 3/32
HERTZ = [100.1e6, 99.7e6]
SAMPLES = qa.noise(24_000)
ITEMS, _ = qa.encode(SAMPLES)


def expect(offset, samples=SAMPLES):
    return filtered(samples, RATE, offset, OUT_RATE)


@qa.on_every_device
class Retuning(qa.TestCase):
    def make(self, **options):
        return gpudsp.tuner(
            RATE, HERTZ, OUT_RATE, center_freq=CENTRE, device=self.device, **options
        )

    def assert_retunes(self, retune, channel=1):
        """One channel moves at a tagged output, and the other stays bit for bit."""
        block = self.make(output="streams")
        unchanged = run(self.make(output="streams"), SAMPLES)[1 - channel].items
        with qa.Rig(block, dtype=np.complex64) as rig:
            rig.push(ITEMS[:12_000])
            retune(block, 100.25e6)
            qa.wait_until(lambda: block.frequencies()[channel] == 100.25e6, "the retune")
            rig.push(ITEMS[12_000:])
        np.testing.assert_array_equal(rig.ports[1 - channel].items, unchanged)
        self.assertEqual(rig.ports[1 - channel].tags, [])
        ((at, key, value),) = rig.ports[channel].tags
        self.assertEqual((key, value), ("rx_freq", 100.25e6))
        self.assertTrue(0 < 1125 - at <= block.block_outputs() + 22)
        expected = np.r_[expect(HERTZ[channel] - CENTRE)[:at], expect(250e3)[at:]]
        self.assert_close(rig.ports[channel].items[:, 0], expected, 1e-4)

    def test_setters(self):
        self.assert_retunes(lambda block, hz: block.set_frequency(1, hz))
        self.assert_retunes(lambda block, hz: block.set_frequencies([HERTZ[0], hz]))

    def test_messages(self):
        def sending(make):
            def send(block, hz):
                for message in (pmt.PMT_T, pmt.to_pmt({"freq": 1.0}), make(hz)):
                    block.to_basic_block()._post(pmt.intern("freq"), message)

            return send

        def pair(key):
            return lambda hz: pmt.cons(pmt.to_pmt(key), pmt.from_double(hz))

        self.assert_retunes(sending(pair(1)))
        self.assert_retunes(sending(pair("freq")), channel=0)
        self.assert_retunes(sending(lambda hz: pmt.to_pmt({"channel": 1, "freq": hz})))

    def test_setters_between_arrays(self):
        block, samples = self.make(output="streams"), SAMPLES.astype(np.complex64)
        block.set_frequency(0, 100.2e6)
        block.set_center_freq(100.05e6)
        first, second = block.process(samples)
        self.assert_close(first, expect(150e3), 1e-4)
        self.assert_close(second, expect(-350e3), 1e-4)

    def test_channels_stay_on_their_frequencies_as_the_centre_moves(self):
        centres = {
            0: 100.05e6,
            5003: 100.05e6,
            7001: 100.4e6,
            7002: 100.3e6,
            7010: 99.9e6,
        }
        centres |= {15_555: 99.5e6, 23_990: CENTRE}
        tags = [qa.Tag(at, "rx_freq", hz) for at, hz in centres.items()]
        tags.append(qa.Tag(20_000, "rx_freq", "unknown"))
        del centres[5003]  # the same centre again is no change
        expected = np.zeros((2250, 2), complex)
        for start, end in zip(centres, [*centres, 24_000][1:], strict=True):
            alone = np.zeros_like(SAMPLES)
            alone[start:end] = SAMPLES[start:end]
            own = slice(start * 3 // 32, end * 3 // 32)
            for channel, hz in enumerate(HERTZ):
                if abs(offset := hz - centres[start]) <= RATE / 2:
                    expected[own, channel] = expect(offset, alone)[own]
        for seed, bite in enumerate((None, 3)):
            block = self.make(buffer_bytes=0)
            (port,) = run(block, SAMPLES, tags, seed, bite=bite)
            np.testing.assert_allclose(port.items, expected, atol=1e-4)
            self.assertFalse(port.items[1458:2249, 0].any())
            self.assertCountEqual(
                port.tags, [(tag.offset * 3 // 32, *tag[1:]) for tag in tags]
            )

    def test_a_new_stream_forgets_the_tagged_centre(self):
        block = self.make()
        run(block, SAMPLES, [qa.Tag(5, "rx_freq", 99.9e6)])
        self.assertEqual(block.center_freq(), 99.9e6)
        (port,) = run(block, SAMPLES)
        self.assert_close(port.items[:, 0], expect(100e3), 1e-4)

    def test_tags_can_be_ignored(self):
        (port,) = run(self.make(freq_tag=""), SAMPLES, [qa.Tag(0, "rx_freq", 5e6)])
        self.assert_close(port.items[:, 0], expect(100e3), 1e-4)

    def test_each_stream_is_tagged_with_its_rate_time_and_frequency(self):
        tags = [
            qa.Tag(100, "rx_time", (7, 0.5)),
            qa.Tag(100, "rx_rate", RATE),
            qa.Tag(100, "rx_freq", CENTRE),
            qa.Tag(23_999, "last", 1),
        ]
        ports = run(self.make(output="streams"), SAMPLES, tags)
        for port, hz in zip(ports, HERTZ, strict=True):
            found = {key: (at, value) for at, key, value in port.tags}
            at, (seconds, fraction) = found.pop("rx_time")
            self.assertEqual((at, seconds), (9, 7))
            self.assertAlmostEqual(fraction, 0.5 - 4e-6, 12)
            self.assertEqual(
                found, {"rx_rate": (9, OUT_RATE), "rx_freq": (9, hz), "last": (2249, 1)}
            )


if __name__ == "__main__":
    gr_unittest.main()
