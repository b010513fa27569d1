# SPDX-License-Identifier: GPL-3.0-or-later
"""channelizer in a flowgraph: cuts, stalls, rings, the bus and reconfiguration."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.channelizer.reference import Bank, ChannelizerTestCase, random_taps

SMALL = Bank(10, 7, random_taps(45), [9, 2], "streams", batch=2)


@qa.on_every_device
class Stream(ChannelizerTestCase):
    def test_stream_shorter_than_the_decimation_ends_with_no_output(self):
        for length in (0, 1, 6):
            with self.subTest(length=length):
                rig = self.stream(SMALL, SMALL.noise(length)[0])
                self.assertEqual([len(port) for port in rig.ports], [0] * 4)

    def test_one_sample_at_a_time(self):
        items, exact = SMALL.noise(100)
        with self.rig(SMALL) as rig:
            rig.push_each(items, cuts=range(100))
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))

    def test_stalled_stream_has_given_every_complete_output(self):
        items, exact = SMALL.noise(7 * 500)
        with self.rig(SMALL) as rig:
            for count in (1, 2, 9, 500):
                rig.push_each(items[:, rig.feed.pushed : 7 * count])
                rig.wait_for_outputs(count)
            self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))

    def test_inputs_that_arrive_apart_stay_in_step(self):
        items, exact = SMALL.noise(1000)
        with self.rig(SMALL) as rig:
            rig.feeds[0].push(items[0])
            for count, piece in enumerate(np.split(items[1], 10), 1):
                rig.feeds[1].push(piece)
                rig.wait_for_outputs(100 * count // 7)
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))

    def test_stream_that_ends_behind_a_slow_reader_loses_nothing(self):
        # Each sample gives a vector, so the outputs far outgrow their ring.
        bank = Bank(128, 1, random_taps(200), buffer_bytes=0)
        items, exact = bank.noise(2000)
        with self.rig(bank, bite=7) as rig:
            rig.feed.push(items[0])
        self.assert_ports(bank, rig.ports, bank.expect(exact))

    def test_any_ring_size(self):
        for buffer_bytes in (0, 1, 100_001, 2**20):
            with self.subTest(buffer_bytes=buffer_bytes):
                self.check(SMALL.but(buffer_bytes=buffer_bytes), count=25_000)

    def test_decimation_and_filter_longer_than_the_ring(self):
        self.check(Bank(16384, 12000, random_taps(50_000), buffer_bytes=0), count=8)

    def test_stream_of_several_slices(self):
        self.check(Bank(20, 13, random_taps(30), [3, 17], input="cf64"), count=50_000)

    def test_only_mapped_channels_cross_the_bus(self):
        for output in ("vector", "streams"):
            with self.subTest(output):
                bank = Bank(64, None, None, [5, -2, 9], output, batch=2, input="ci8")
                block = self.stream(bank, bank.noise(6400)[0]).block
                moved = (
                    (0, 0) if self.device == "cpu" else (2 * 6400 * 2, 2 * 100 * 3 * 8)
                )
                self.assertEqual(
                    (block.bytes_uploaded(), block.bytes_downloaded()), moved
                )

    def test_state_survives_lock_and_unlock(self):
        items, exact = SMALL.noise(1000)
        with self.rig(SMALL) as rig:
            for done, end in ((0, 333), (333, 705)):
                rig.push_each(
                    items[:, done:end], [[qa.Tag(end - done - 1, "held", 1)], []]
                )
                rig.wait_for_outputs(end // 7)
                with rig.locked():
                    pass
            rig.push_each(items[:, 705:])
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))
        self.assertEqual(rig.ports[0].tags, [(47, "held", 1), (100, "held", 1)])

    def test_second_run_starts_afresh(self):
        items, exact = SMALL.noise(1000)
        rig = self.rig(SMALL)
        for part in np.split(items, [333], 1):
            with rig:
                rig.push_each(part)
        wanted = np.hstack([SMALL.expect(part) for part in np.split(exact, [333], 1)])
        self.assert_ports(SMALL, rig.ports, wanted)


class UnpinnedRings(ChannelizerTestCase):
    device = "test:unpinned"

    def test_results_come_through_a_bounce_buffer(self):
        for output in ("vector", "streams"):
            with self.subTest(output):
                self.check(SMALL.but(output=output), count=5000)


if __name__ == "__main__":
    gr_unittest.main()
