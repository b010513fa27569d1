# SPDX-License-Identifier: GPL-3.0-or-later
"""fft and fft2d in a flowgraph: stalls, rings, tags, the bus and set_window."""

import numpy as np
from gnuradio import blocks, gr, gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform, TransformTestCase, random_window
from tests.support import Tag

VECTOR = Transform((60,), shift=True, windowed=True)
MATRIX = Transform((4, 6), shift=True)


@qa.on_every_device
class Stream(TransformTestCase):
    def test_empty_stream_ends_with_no_output(self):
        self.assertEqual(len(self.stream(VECTOR, np.empty((0, 120), np.float32))), 0)

    def test_stalled_stream_has_given_every_vector(self):
        for transform in (VECTOR, MATRIX):
            items, exact = transform.noise(500)
            with self.subTest(transform), self.rig(transform) as rig:
                for count in (1, 2, 9, 500):
                    rig.push(items[rig.feed.pushed : count])
                    rig.wait_for_outputs(count)
                self.assert_close(rig.ports[0].items, transform.expect(exact), 2e-6)

    def test_every_batch_size_to_70(self):
        ends = np.arange(1, 71).cumsum()
        for transform in (VECTOR, MATRIX, Transform((60,)), Transform((32,), shift=True)):
            with self.subTest(transform):
                items, exact = transform.noise(ends[-1])
                with self.rig(transform) as rig:
                    rig.push(items, cuts=ends)
                self.assert_close(rig.ports[0].items, transform.expect(exact), 2e-6)

    def test_any_ring_size(self):
        for buffer_bytes in (0, 1, 100_001):
            for transform in (VECTOR, MATRIX):
                self.check(transform.but(buffer_bytes=buffer_bytes), count=3000)

    def test_vectors_longer_than_gnu_radios_own_ring(self):
        for shape in ((32768,), (128, 256)):
            self.check(Transform(shape, shift=True, input="ri8", buffer_bytes=0))

    def test_default_ring_wraps_around(self):
        self.check(Transform((1000,), input="cf64"), count=2500)

    def test_stream_that_ends_behind_a_slow_reader_loses_nothing(self):
        transform = Transform((256,), input="ri8", buffer_bytes=0)
        items, exact = transform.noise(2000)
        with self.rig(transform, bite=7) as rig:
            rig.feed.push(items)
        self.assert_close(rig.ports[0].items, transform.expect(exact), 2e-6)

    def test_stock_blocks_on_both_sides_of_an_endless_stream(self):
        _, exact = VECTOR.noise(7)
        sink = blocks.vector_sink_c(60)
        top = gr.top_block()
        top.connect(
            blocks.vector_source_c(exact.ravel(), repeat=True),
            blocks.stream_to_vector(8, 60),
            VECTOR.block(self.device),
            blocks.head(8 * 60, 20),
            sink,
        )
        top.run()
        wanted = VECTOR.expect(np.resize(exact, (20, 60)))
        self.assert_close(np.reshape(sink.data(), (-1, 60)), wanted, 2e-6)

    def test_integers_cross_the_bus_as_they_are(self):
        transform = VECTOR.but(input="ci8")
        with self.rig(transform) as rig:
            rig.push(transform.noise(100)[0])
        moved = (rig.block.bytes_uploaded(), rig.block.bytes_downloaded())
        self.assertEqual(moved, (0, 0) if self.device == "cpu" else (12_000, 48_000))

    def test_tags_stay_on_their_vectors_with_their_values(self):
        tags = [Tag(0, "rx_rate", 1e6), Tag(3, "rx_time", (1_800_000_000, 0.25))]
        tags += [Tag(3, "rx_freq", 1e8), Tag(150, "mark", 1), Tag(299, "last", "x")]
        for transform in (VECTOR, MATRIX):
            with self.subTest(transform):
                port = self.stream(transform, transform.noise(300)[0], tags)
                self.assertCountEqual(port.tags, tags)


@qa.on_every_device
class SetWindow(TransformTestCase):
    def test_applies_from_the_next_vector(self):
        # Without a shift, a GPU changes between our kernel and cuFFT with the window.
        for bare in (
            Transform((512,)),
            Transform((60,), input="cf64"),
            Transform((131,)),
            Transform((131,), shift=True),
            Transform((45,), forward=False, shift=True, input="ri16"),
        ):
            first, second = (random_window(bare.points, seed) for seed in (2, 3))
            windows = (first, second, None, list(first), [], tuple(second))
            with self.subTest(bare):
                items, exact = bare.noise(10 * (len(windows) + 1))
                with self.rig(bare) as rig:
                    rig.push(items[:10])
                    for start, window in zip(range(10, 70, 10), windows, strict=True):
                        rig.block.set_window(window)
                        rig.push(items[start : start + 10])
                        if window is not None and len(window):
                            exact[start : start + 10] *= window
                self.assert_close(rig.ports[0].items, bare.expect(exact), bare.tolerance)

    def test_set_before_the_start_and_kept_through_lock_and_restart(self):
        items, exact = VECTOR.noise(30)
        rig = self.rig(VECTOR.but(windowed=False))
        rig.block.set_window(VECTOR.window)
        with rig:
            rig.push(items[:10])
            rig.wait_for_outputs(10)
            with rig.locked():
                pass
            rig.push(items[10:20])
        with rig:
            rig.push(items[20:])
        self.assert_close(rig.ports[0].items, VECTOR.expect(exact), 2e-6)

    def test_refused_window_changes_nothing(self):
        items, exact = VECTOR.noise(20)
        with self.rig(VECTOR) as rig:
            rig.push(items[:10])
            for window in ([1] * 59, [1] * 61, [np.nan] * 60, [1j] * 60, "hann"):
                with self.subTest(window), self.assertRaisesRegex(ValueError, "^window"):
                    rig.block.set_window(window)
            rig.push(items[10:])
        self.assert_close(rig.ports[0].items, VECTOR.expect(exact), 2e-6)

    def test_changes_racing_with_the_stream_never_mix_two_windows(self):
        # A constant under a flat window of height h reads h in bin 0, and 0 elsewhere.
        for size in (64, 131):
            items = np.full((500, size), 1 / size, np.complex64)
            with self.subTest(size=size):
                with self.rig(Transform((size,), buffer_bytes=0)) as rig:
                    for turn in range(30):
                        rig.feed.push(items)
                        rig.wait_for_outputs(500 * turn + 1)
                        rig.block.set_window([[2] * size, [3] * size, None][turn % 3])
                y = rig.ports[0].items.round(3)
                self.assertEqual(len(y), 15_000)
                self.assertEqual(set(y[:, 0]), {1, 2, 3})
                self.assertFalse(y[:, 1:].any())


class UnpinnedRings(TransformTestCase):
    device = "test:unpinned"

    def test_results_come_through_a_bounce_buffer(self):
        for transform in (VECTOR, MATRIX):
            self.check(transform, count=3000)


if __name__ == "__main__":
    gr_unittest.main()
