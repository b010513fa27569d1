# SPDX-License-Identifier: GPL-3.0-or-later
"""welch_psd in a flowgraph: cuts, stalls, rings, neighbours and reconfiguration."""

import mmap

import numpy as np
from gnuradio import blocks, filter, gr, gr_unittest

from tests import support as qa
from tests.blocks.welch_psd.qa_reference import ALL_DETECTORS, Welch, WelchTestCase

MIB = 2**20
SMALL = Welch(64, 40, averages=5, detectors=ALL_DETECTORS)


@qa.on_every_device
class Stream(WelchTestCase):
    def test_stream_shorter_than_one_average_ends_with_no_output(self):
        for length in (0, 1, SMALL.nperseg, SMALL.length(1) - 1):
            with self.subTest(length=length):
                ports = qa.run(self.block(SMALL), SMALL.noise(length)[0])
                self.assertEqual([len(port) for port in ports], [0] * 4)

    def test_one_sample_at_a_time(self):
        for welch in (SMALL.but(averages=2), Welch(10, 3, averages=3, input="ri8")):
            with self.subTest(welch=welch):
                items, exact = welch.noise(welch.length(3))
                with qa.Rig(self.block(welch)) as rig:
                    rig.push(items, cuts=range(len(items)))
                self.assert_ports(welch, rig.ports, welch.expect(exact))

    def test_stalled_stream_has_given_every_complete_output(self):
        items, exact = SMALL.noise(SMALL.length(500))
        with qa.Rig(self.block(SMALL)) as rig:
            for outputs in (1, 2, 9, 500):
                rig.push(items[rig.feed.pushed : SMALL.length(outputs)])
                rig.wait_for_outputs(outputs)
            self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))

    def test_stream_that_ends_behind_a_slow_reader_loses_nothing(self):
        # Each sample gives a spectrum, so the outputs far outgrow their ring.
        welch = Welch(256, 255, averages=1, detectors=("mean", "max"), buffer_bytes=0)
        items, exact = welch.noise(welch.length(2000))
        with qa.Rig(self.block(welch), bite=7) as rig:
            rig.feed.push(items)
        self.assert_ports(welch, rig.ports, welch.expect(exact))

    def test_any_ring_size(self):
        for buffer_bytes in (0, 1, 100_001, MIB):
            with self.subTest(buffer_bytes=buffer_bytes):
                self.check(Welch(512, 101, buffer_bytes=buffer_bytes), outputs=50)

    def test_segment_longer_than_the_ring(self):
        self.check(Welch(32768, averages=2, buffer_bytes=0))

    def test_default_ring_wraps_around(self):
        welch = Welch(1024, 1, averages=100, input="cf64", scaling="none")
        self.check(welch, outputs=40 * MIB // 16 // welch.decimation)

    def test_buffer_bytes_sizes_the_upstream_ring(self):
        stock = 64 * 1024
        default = MIB // 4 if self.device == "cpu" else 32 * MIB
        for buffer_bytes, ring in ((None, default), (0, stock), (4 * MIB, 4 * MIB)):
            with self.subTest(buffer_bytes=buffer_bytes):
                with qa.Rig(self.block(Welch(buffer_bytes=buffer_bytes))) as rig:
                    rig.push(SMALL.noise(1)[0])
                # The scheduler offers a source half of its ring, which is whole pages.
                offered = 8 * rig.feed.largest_request
                self.assertAlmostEqual(2 * offered, ring, delta=mmap.PAGESIZE)

    def test_samples_cross_the_bus_once_and_as_they_are(self):
        welch = Welch(256, averages=4, input="ci8")
        items, _ = welch.noise(welch.length(100))
        block = self.block(welch)
        (port,) = qa.run(block, items)
        moved = (0, 0) if self.device == "cpu" else (items.nbytes, port.items.nbytes)
        self.assertEqual((block.bytes_uploaded(), block.bytes_downloaded()), moved)

    def test_stock_blocks_on_both_sides_of_an_endless_stream(self):
        welch = Welch(128, averages=4)
        _, exact = welch.noise(1000)
        sink = blocks.vector_sink_f(128)
        top = gr.top_block()
        top.connect(
            blocks.vector_source_c(exact, repeat=True),
            self.block(welch),
            blocks.head(4 * 128, 20),
            sink,
        )
        top.run()
        wanted = welch.expect(np.resize(exact, welch.length(20)))["mean"]
        self.assert_close(np.reshape(sink.data(), (-1, 128)), wanted, 2e-6)

    def test_finished_reader_ends_an_endless_stream_before_the_ring_is_full(self):
        block = self.block(Welch(4096, averages=16, buffer_bytes=32 * MIB))
        top = gr.top_block()
        sink = blocks.null_sink(4 * 4096)
        top.connect(blocks.null_source(8), block, blocks.head(4 * 4096, 1), sink)
        top.run()
        self.assertEqual(sink.nitems_read(0), 1)
        self.assertLess(block.nitems_written(0) * 4 * 4096, 16 * MIB)

    def test_source_shared_with_other_readers(self):
        other = Welch(1000, averages=3)
        items, exact = SMALL.noise(20_000)
        rig = qa.Rig(self.block(SMALL))
        # The filter is a delay of 99 samples that reads the ring with a history.
        second, delay = self.block(other), filter.fir_filter_ccf(1, [0] * 99 + [1])
        rig.top.connect(rig.feed, second)
        rig.top.connect(rig.feed, delay)
        second_ports, (delayed,) = rig.capture(second), rig.capture(delay)
        with rig:
            rig.push(items, cuts=qa.random_cuts(len(items), seed=1))
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))
        self.assert_ports(other, second_ports, other.expect(exact))
        np.testing.assert_array_equal(delayed.items[99:], items[:-99])

    def test_one_block_feeds_another(self):
        # A spectrum of two bins has the size of one cf32 sample.
        first = Welch(2, 0, averages=1, window="boxcar")
        items, exact = first.noise(first.length(5000))
        rig = qa.Rig(self.block(first))
        second = self.block(SMALL)
        rig.top.connect(rig.block, second)
        second_ports = rig.capture(second)
        with rig:
            rig.push(items, cuts=qa.random_cuts(len(items), seed=2))
        self.assert_ports(first, rig.ports, first.expect(exact))
        between = rig.ports[0].items.astype(np.float64).view(np.complex128)[:, 0]
        self.assert_ports(SMALL, second_ports, SMALL.expect(between))

    def test_state_survives_lock_and_unlock(self):
        items, exact = SMALL.noise(SMALL.length(9))
        with qa.Rig(self.block(SMALL)) as rig:
            rig.push(items[:333], [qa.Tag(330, "held", 1)])
            rig.wait_for_outputs(2)
            with rig.locked():
                late_ports = rig.capture(rig.block)
            rig.push(items[333:700])
            rig.wait_for_outputs(5)
            with rig.locked():
                pass
            rig.push(items[700:])
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact))
        self.assert_ports(SMALL, late_ports, SMALL.expect(exact[2 * SMALL.decimation :]))
        self.assertEqual(rig.ports[0].tags, [(2, "held", 1)])

    def test_block_added_under_lock_works_on_the_old_ring(self):
        first, late = SMALL.but(buffer_bytes=0), Welch(16384, averages=2)
        items, exact = late.noise(1000 + late.length(3))
        with qa.Rig(self.block(first)) as rig:
            rig.push(items[:1000])
            rig.wait_for_outputs(8)
            with rig.locked():
                block = self.block(late)
                rig.top.connect(rig.feed, block)
                late_ports = rig.capture(block)
            rig.push(items[1000:])
        self.assert_ports(first, rig.ports, first.expect(exact))
        self.assert_ports(late, late_ports, late.expect(exact[1000:]))

    def test_second_run_starts_afresh(self):
        items, exact = SMALL.noise(1000)
        rig = qa.Rig(self.block(SMALL))
        with rig:
            rig.push(items[:333], [qa.Tag(330, "stale", 1)])
        with rig:
            rig.push(items[333:], [qa.Tag(130, "fresh", 2)])
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact[:333], exact[333:]))
        self.assertEqual(rig.ports[0].tags, [(3, "fresh", 2)])

    def test_new_source_starts_afresh(self):
        items, exact = SMALL.noise(1000)
        with qa.Rig(self.block(SMALL)) as rig:
            rig.push(items[:333], [qa.Tag(330, "stale", 1)])
            rig.wait_for_outputs(2)
            old_feed, rig.feed = rig.feed, qa.Feed(8)
            with rig.locked():
                rig.top.disconnect(old_feed, rig.block)
                rig.top.connect(rig.feed, rig.block)
            rig.push(items[333:], [qa.Tag(130, "fresh", 2)])
        self.assert_ports(SMALL, rig.ports, SMALL.expect(exact[:333], exact[333:]))
        self.assertEqual(rig.ports[0].tags, [(3, "fresh", 2)])


class UnpinnedRings(WelchTestCase):
    device = "test:unpinned"

    def test_results_come_through_a_bounce_buffer(self):
        for buffer_bytes in (None, 0):
            with self.subTest(buffer_bytes=buffer_bytes):
                welch = Welch(512, averages=2, detectors=("mean", "max"))
                self.check(welch.but(buffer_bytes=buffer_bytes), outputs=1500)


if __name__ == "__main__":
    gr_unittest.main()
