# SPDX-License-Identifier: GPL-3.0-or-later
"""fft's memory stays flat, whatever batch sizes the scheduler brings."""

import ctypes
import mmap
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, gr_unittest

from tests import support as qa
from tests.blocks.fft.reference import Transform

ROUNDS = 20
CALLS = 500  # in a round
LARGEST_BATCH = 1000
MIB = 2**20

# A GPU leaves this to cuFFT, whose plans for a prime hold tables and need a work area.
TRANSFORM = Transform((131,))


def host_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def card_bytes(device):
    """The memory that all processes together use on "cuda:N"."""
    driver = ctypes.CDLL("libcuda.so.1")
    card, context = ctypes.c_int(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    statuses = [
        driver.cuDeviceGet(ctypes.byref(card), int(device.removeprefix("cuda:"))),
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), card),
        driver.cuCtxSetCurrent(context),
        driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)),
        driver.cuDevicePrimaryCtxRelease_v2(card),
    ]
    assert not any(statuses), statuses
    return total.value - free.value


def batches(turn):
    """One round's batch sizes. A tenth of them are in no other round."""
    rng = np.random.default_rng(turn)
    own = np.arange(turn + 1, LARGEST_BATCH + 1, ROUNDS)
    return rng.permutation([*own, *rng.integers(1, 20, CALLS - len(own))])


@qa.on_every_device
class Memory(qa.TestCase):
    def test_is_flat_over_10000_calls_of_varying_size(self):
        items, _ = TRANSFORM.noise(LARGEST_BATCH)
        feed, block = qa.Feed(items[0].nbytes), TRANSFORM.block(self.device)
        top = gr.top_block()
        top.connect(feed, block, blocks.null_sink(items[0].nbytes))

        def memory_after(counts):
            # Each batch is consumed before the next comes, so no call sees two of them.
            for count in counts:
                feed.push(items[:count])
                qa.wait_until(lambda: block.nitems_read(0) == feed.pushed, "a batch")
            on_card = card_bytes(block.device()) if self.device == "cuda" else 0
            return host_bytes(), on_card

        top.start()
        try:
            # The first reading follows enough vectors to touch every page of the rings.
            readings = [memory_after([LARGEST_BATCH] * 70 + list(range(1, 20)))]
            readings += [memory_after(batches(turn)) for turn in range(ROUNDS)]
        finally:
            top.stop()
            top.wait()
        host, card = np.transpose(readings)

        self.assertEqual(block.error(), "")
        self.assertLess(host.max() - host[0], 4 * MIB, host // 1024)
        # Other processes move the card's figure both ways, and by any amount. Memory
        # kept for each call or each batch size would raise it in every round.
        self.assertLess(np.count_nonzero(np.diff(card) > 0), 0.8 * ROUNDS, card // MIB)


if __name__ == "__main__":
    gr_unittest.main()
