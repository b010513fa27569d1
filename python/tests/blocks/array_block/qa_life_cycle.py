# SPDX-License-Identifier: GPL-3.0-or-later
"""array_block neither hangs nor aborts, whatever its function and its owner do."""

import ctypes
import gc
import sys
import threading
import time
import weakref

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests import support as qa
from tests.support.children import in_a_child

FLOATS = [(np.float32, 1)]


def double(xp, x):
    return 2 * x


def endless(function, device):
    """A flowgraph whose only Python is the function, and the block that calls it."""
    top = gr.top_block()
    block = gpudsp.array_block(function, FLOATS, FLOATS, device=device)
    top.connect(blocks.null_source(4), block, blocks.null_sink(4))
    return top, block


class Stall:
    """A function that does not return until it is told to."""

    def __init__(self):
        self.entered, self.released = threading.Event(), threading.Event()

    def __call__(self, xp, x):
        self.entered.set()
        self.released.wait()
        return x


# Each of these is the whole life of a child process.


def exit_while_running(device, leak, pause):
    def slow(xp, x):
        time.sleep(pause)
        return 2 * x

    global top
    top, block = endless(slow, device)
    top.start()
    qa.wait_until(block.items_out, "outputs")
    if leak:  # so nothing stops the threads
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(top))
    sys.exit(7)


def exit_while_stalled(device):
    global top
    stall = Stall()
    top, _ = endless(stall, device)
    top.start()
    stall.entered.wait()
    sys.exit(7)


def exit_while_a_thread_takes_arrays(device):
    block = gpudsp.array_block(double, FLOATS, FLOATS, device=device)

    def work():
        while True:
            block.process(np.zeros(2**20, np.float32))

    threading.Thread(target=work, daemon=True).start()
    qa.wait_until(block.items_out, "outputs")
    sys.exit(7)


@qa.on_every_device
class LifeCycle(qa.TestCase):
    def setUp(self):
        super().setUp()
        qa.require_array_block(self)

    def test_an_exception_ends_the_stream_and_is_kept(self):
        for raised in (ZeroDivisionError("in the third"), SystemExit(3)):
            sizes = []

            def fail_later(xp, x, sizes=sizes, raised=raised):
                if len(sizes) == 2:
                    raise raised
                sizes.append(len(x))
                return x

            top, block = endless(fail_later, self.device)
            top.run()
            self.assertIn(f"{type(raised).__name__}: {raised}", block.error())
            self.assertIn("fail_later", block.error())
            self.assertEqual(block.items_out(), sum(sizes))

    def test_a_wrong_shape_is_kept_too(self):
        top, block = endless(lambda xp, x: xp.stack([x, x]), self.device)
        top.run()
        self.assertRegex(
            block.error(), r"must return the shape \(\d+,\), and returned \(2, "
        )

    def test_process_raises_the_exception_itself(self):
        block = gpudsp.array_block(
            lambda xp, x: {}[1], FLOATS, FLOATS, device=self.device
        )
        with self.assertRaises(KeyError):
            block.process(np.ones(3, np.float32))
        block.set_function(double)
        self.assertEqual(block.process(np.ones(3, np.float32)).tolist(), [2, 2, 2])

    def test_history_survives_a_lock(self):
        block = gpudsp.array_block(
            lambda xp, x: x[:-3], FLOATS, FLOATS, history=3, device=self.device
        )
        values = np.arange(1, 1001, dtype=np.float32)
        with qa.Rig(block) as rig:
            for piece in np.split(values, 5):
                rig.push(piece)
                with rig.locked():
                    pass
        np.testing.assert_array_equal(rig.ports[0].items[:, 0], [0, 0, 0, *values[:-3]])

    def test_locks_and_stops_at_full_speed(self):
        top, block = endless(double, self.device)
        for _ in range(5):
            top.start()
            for _ in range(3):
                given = block.items_out()
                qa.wait_until(lambda given=given: block.items_out() > given, "outputs")
                top.lock()
                top.unlock()
            top.stop()
            top.wait()
        self.assertEqual(block.error(), "")

    def test_a_stop_does_not_wait_for_a_function_that_never_returns(self):
        stall = Stall()
        self.addCleanup(stall.released.set)
        top, block = endless(stall, self.device)
        top.start()
        stall.entered.wait()
        top.stop()
        top.wait()
        self.assertEqual((block.items_out(), block.error()), (0, ""))
        stall.released.set()
        top.start()
        qa.wait_until(block.items_out, "outputs")
        top.stop()
        top.wait()

    def test_a_lock_drops_a_slow_batch_like_any_unread_items(self):
        stall = Stall()
        self.addCleanup(stall.released.set)
        block = gpudsp.array_block(
            lambda xp, x: x[:-1], FLOATS, FLOATS, history=1, device=self.device
        )
        with qa.Rig(block) as rig:
            rig.push(np.float32([1, 2]))
            rig.wait_for_outputs(2)
            block.set_function(stall)
            rig.feed.push(np.float32([3, 4, 5]))
            stall.entered.wait()
            with rig.locked():
                block.set_function(lambda xp, x: x[:-1])
            stall.released.set()
            rig.push(np.float32([6]))
            time.sleep(0.05)  # an idle source waits until its ring is out of use
            rig.push(np.float32([7]))
        self.assertEqual(rig.ports[0].items[:, 0].tolist(), [0, 1, 2, 6])

    def test_a_flowgraph_that_is_dropped_while_it_runs_frees_its_function(self):
        def function(xp, x):
            return x

        is_alive = weakref.ref(function)
        top, block = endless(function, self.device)
        top.start()
        qa.wait_until(block.items_out, "outputs")
        del top, block, function
        qa.wait_until(lambda: gc.collect() >= 0 and not is_alive(), "its release")

    def assert_exits_silently(self, call):
        child = in_a_child(__spec__.name, call)
        self.assertEqual((child.returncode, child.stderr), (7, ""))
        self.assertNotIn("error", child.stdout)

    def test_an_exit_keeps_its_status(self):
        for leak, pause in ((False, 0), (True, 0), (True, 0.2)):
            with self.subTest(leak=leak, pause=pause):
                call = f"exit_while_running({self.device!r}, {leak}, {pause})"
                self.assert_exits_silently(call)

    def test_an_exit_does_not_wait_for_a_function_that_never_returns(self):
        self.assert_exits_silently(f"exit_while_stalled({self.device!r})")

    def test_an_exit_during_process_on_another_thread(self):
        self.assert_exits_silently(f"exit_while_a_thread_takes_arrays({self.device!r})")


if __name__ == "__main__":
    gr_unittest.main()
