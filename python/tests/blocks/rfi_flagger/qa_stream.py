# SPDX-License-Identifier: GPL-3.0-or-later
"""rfi_flagger in a flowgraph: cuts, stalls, rings, neighbours and reconfiguration."""

import numpy as np
from gnuradio import blocks, gr, gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger import reference
from tests.blocks.rfi_flagger.rig import FlaggerRig, FlaggerTestCase, busy, noise


@qa.on_every_device
class Stream(FlaggerTestCase):
    def test_stream_of_any_length_comes_out_whole(self):
        for length in (1, 2, 5, 99, 100, 101, 163, 164, 165, 200, 264):
            with self.subTest(length=length):
                self.check(busy(300, 128)[:length], block=100)

    def test_empty_stream_ends(self):
        with FlaggerRig(self.block(16)) as rig:
            pass
        self.assertEqual([len(port) for port in rig.ports], [0, 0])

    def test_cuts_and_rings_do_not_change_the_output(self):
        power = busy(1500, 200)
        for block in (16, 100):
            whole = self.check(power, block=block)
            for buffer_bytes in (None, 0, 1, 1_000_001):
                with self.subTest(block=block, buffer_bytes=buffer_bytes):
                    cuts = qa.random_cuts(len(power), seed=buffer_bytes or 0)
                    spectra, mask = self.flag(
                        power, cuts=cuts, block=block, buffer_bytes=buffer_bytes
                    )
                    self.assert_agree(mask, whole)
                    np.testing.assert_array_equal(spectra, np.where(mask, np.nan, power))

    def test_stalled_stream_is_at_most_two_blocks_late(self):
        for block in (16, 50, 100):
            with self.subTest(block=block):
                power = busy(3 * block + 5, 128)
                with FlaggerRig(self.block(128, block=block)) as rig:
                    for count, spectrum in enumerate(power, 1):
                        rig.push(spectrum[None])
                        rig.wait_for_outputs(count - 2 * block)
                self.assert_flagged(rig.flagged, power, block=block)

    def test_stream_that_ends_behind_a_slow_reader_loses_nothing(self):
        power = busy(700, 1024)
        with FlaggerRig(self.block(1024, buffer_bytes=0), bite=3) as rig:
            rig.feed.push(power)
        self.assert_flagged(rig.flagged, power)

    def test_mask_port_may_stay_unconnected(self):
        power = busy(700, 100)
        source = blocks.vector_source_f(power.ravel(), vlen=100)
        top, sink = gr.top_block(), qa.Capture(400)
        top.connect(source, self.block(100), sink)
        top.run()
        mask = np.isnan(sink.items)
        self.assert_agree(mask, reference.flag(power)[0])
        np.testing.assert_array_equal(sink.items[~mask], power[~mask])

    def test_finished_reader_ends_an_endless_stream(self):
        power = noise(100, 64)
        source = blocks.vector_source_f(power.ravel(), repeat=True, vlen=64)
        top, sink = gr.top_block(), qa.Capture(256)
        top.connect(source, self.block(64, replace="keep"), blocks.head(256, 1000), sink)
        top.run()
        np.testing.assert_array_equal(sink.items, np.tile(power, (10, 1)))

    def test_bypass_that_rejoins_does_not_deadlock(self):
        for channels, block, buffer_bytes in (
            (100, 16, 0),
            (1024, 1000, 0),
            (1024, 256, None),
            (16384, 256, None),
        ):
            with self.subTest(channels=channels, block=block, buffer_bytes=buffer_bytes):
                power = noise(5 * block + 7, channels)
                flagger = self.block(
                    channels, block=block, replace="keep", buffer_bytes=buffer_bytes
                )
                feed, sink = qa.Feed(4 * channels), qa.Capture(4 * channels)
                top, subtract = gr.top_block(), blocks.sub_ff(channels)
                top.connect(feed, flagger, subtract, sink)
                top.connect(feed, (subtract, 1))
                feed.push(power)
                feed.end()
                top.run()
                self.assertEqual(len(sink), len(power))
                self.assertFalse(sink.items.any())

    def test_state_survives_lock_and_unlock(self):
        power = busy(1000, 200)
        with FlaggerRig(self.block(200, block=100)) as rig:
            for start, end, outputs in ((0, 30, 0), (30, 333, 200), (333, 764, 700)):
                rig.push(power[start:end], [qa.Tag(end - start - 1, "held", end)])
                rig.wait_for_outputs(outputs)
                with rig.locked():
                    pass
            rig.push(power[764:])
        self.assert_flagged(rig.flagged, power, block=100)
        wanted = [(end - 1, "held", end) for end in (30, 333, 764)]
        self.assertEqual([port.tags for port in rig.ports], [wanted, wanted])

    def test_second_run_starts_afresh(self):
        first, second = busy(333, 200), noise(400, 200)
        rig = FlaggerRig(self.block(200, block=100))
        for power in (first, second):
            with rig:
                rig.push(power)
        self.assert_flagged(rig.flagged, first, second, block=100)

    def test_set_sensitivity_applies_from_the_next_block(self):
        power = busy(800, 200)
        with FlaggerRig(self.block(200, block=100)) as rig:
            rig.push(power[:400])
            rig.wait_for_outputs(300)
            rig.block.set_sensitivity(1.5)
            with self.assertRaisesRegex(ValueError, "^sensitivity=0: "):
                rig.block.set_sensitivity(0)
            rig.push(power[400:])
        self.assertEqual(rig.block.sensitivity(), 1.5)
        before, after = np.split(rig.flagged.mask, [300])
        self.assert_agree(before, reference.flag(power, block=100)[0][:300])
        wanted = reference.flag(power, later={300: 1.5}, block=100)[0][300:]
        self.assert_agree(after, wanted)


class UnpinnedRings(FlaggerTestCase):
    device = "test:unpinned"

    def test_both_ports_come_through_a_bounce_buffer(self):
        self.check(busy(1500, 200))


if __name__ == "__main__":
    gr_unittest.main()
