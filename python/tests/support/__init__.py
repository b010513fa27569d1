# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of every block share: devices, samples, flowgraphs and tolerances."""

import contextlib
import faulthandler
import importlib.util
import math
import os
import queue
import shutil
import signal
import sys
import tempfile
import time
import unittest
from collections import namedtuple
from pathlib import Path

import numpy as np
import pmt
from gnuradio import gpudsp, gr, gr_unittest

CHECKOUT = Path(__file__).resolve().parents[3]
# Where a process must start to import `tests`.
TEST_ROOT = CHECKOUT / "python"

HAS_GRC = shutil.which("grcc") and importlib.util.find_spec("gnuradio.grc")
needs_grc = unittest.skipUnless(HAS_GRC, "GRC is not installed")

HAS_MATPLOTLIB = importlib.util.find_spec("matplotlib")
needs_matplotlib = unittest.skipUnless(HAS_MATPLOTLIB, "matplotlib is not installed")

RECORDINGS = os.environ.get("GPUDSP_RECORDINGS")
needs_recordings = unittest.skipUnless(RECORDINGS, "GPUDSP_RECORDINGS is not set")

# For a process whose log is read: GNU Radio is silent without a configuration file.
LOGGING = {"GR_CONF_LOG_LOG_LEVEL": "info", "GR_CONF_LOG_LOG_FILE": "stdout"}


def log_lines(text):
    """A process's log, less what GNU Radio says of its rings."""
    return [line for line in text.splitlines() if "buf" not in line.partition(" ")[0]]


# Limits on a hang, far above any real run, even under a sanitizer.
WAIT_SECONDS = 30
TEST_SECONDS = 180

# "test" is the CPU engine behind separate, poisoned memory whose copies complete late.
DEVICES = {"Cpu": "cpu", "Staged": "test", "Cuda": "cuda"}

COMPONENT_TYPES = {
    "cf32": np.float32,
    "cf64": np.float64,
    "rf32": np.float32,
    "rf64": np.float64,
    "ci16": np.int16,
    "ri16": np.int16,
    "ci8": np.int8,
    "ri8": np.int8,
    "cu8": np.uint8,
}

Tag = namedtuple("Tag", "offset key value")


def noise(length, seed=0):
    """Complex white noise, strong enough to reach both ends of an integer's range."""
    return np.random.default_rng(seed).normal(0, 0.4, 2 * length).view(np.complex128)


def encode(samples, input_type="cf32"):
    """Returns stream items, one a row, and the float64 samples that they stand for.

    A real type keeps the real part.
    """
    is_complex = input_type.startswith("c")
    parts = np.stack([samples.real, samples.imag] if is_complex else [samples.real], 1)
    component = COMPONENT_TYPES[input_type]
    if np.issubdtype(component, np.integer):
        limits = np.iinfo(component)
        scale = 2.0 ** (limits.bits - 1)
        zero = 127.5 if input_type == "cu8" else 0.0
        items = np.rint(parts * scale + zero).clip(limits.min, limits.max)
        items = items.astype(component)
        exact = (items - zero) / scale
    else:
        items = parts.astype(component)
        exact = items.astype(np.float64)
    return items, (exact.view(np.complex128) if is_complex else exact)[:, 0]


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def single_precision_tolerance(size):
    """The relative error allowed after a transform of this size."""
    for prime in (2, 3, 5, 7):
        while size % prime == 0:
            size //= prime
    return 2e-6 if size == 1 else 1e-5


def random_cuts(length, seed):
    """Places that cut a stream into long pieces and pieces of 1 to 1000 items."""
    rng = np.random.default_rng(seed)
    cuts = rng.integers(0, length + 1, 5)
    return np.concatenate([cuts, cuts + (1000 ** rng.random(5) ** 2).astype(int)])


def item_sizes(signature):
    return [signature.sizeof_stream_item(n) for n in range(signature.max_streams())]


def wait_until(condition, what, progress=lambda: None):
    """Gives up only on a hang: WAIT_SECONDS in which `progress()` has not changed."""
    last, deadline = progress(), time.monotonic() + WAIT_SECONDS
    while True:
        is_late = time.monotonic() > deadline  # before the last look, not after it
        if condition():
            return TestCase.note_progress()
        if (now := progress()) != last:
            last, deadline = now, time.monotonic() + WAIT_SECONDS
            TestCase.note_progress()
        elif is_late:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.0002)


class Feed(gr.sync_block):
    """A source that gives what it is handed, and stalls in between."""

    def __init__(self, item_size):
        super().__init__("feed", None, [(np.uint8, (item_size,))])
        self.pushed = 0
        self.largest_request = 0
        self._pieces = queue.SimpleQueue()
        self._rest = ()
        # work() does the waiting, in short spells between which the scheduler can stop.
        # By default it would also sleep for 250 ms after each call that gives nothing.
        self.set_blkd_input_timer_value(0)

    def push(self, items, tags=()):
        """Queues one item a row. Tag offsets count from the last start or unlock."""
        if len(items):
            self.pushed += len(items)
            self._pieces.put((items.reshape(len(items), -1).view(np.uint8), tags))

    def end(self):
        self._pieces.put((None, ()))

    def work(self, _, outputs):
        self.largest_request = max(self.largest_request, len(outputs[0]))
        if not len(self._rest):
            try:
                items, tags = self._pieces.get(timeout=0.002)
            except queue.Empty:
                return 0
            if items is None:
                return int(gr.WORK_DONE)
            self._rest = items
            for offset, key, value in tags:
                self.add_item_tag(0, offset, pmt.intern(key), to_pmt(value))
        count = min(len(self._rest), len(outputs[0]))
        outputs[0][:count] = self._rest[:count]
        self._rest = self._rest[count:]
        return count


def to_pmt(value):
    """As pmt.to_pmt, but a pair becomes the (uint64, double) tuple of an rx_time tag."""
    if isinstance(value, tuple):
        return pmt.make_tuple(pmt.from_uint64(value[0]), pmt.from_double(value[1]))
    return pmt.to_pmt(value)


class Capture(gr.sync_block):
    """A sink that keeps its items and tags, and takes at most `bite` items a call.

    A tag's offset is its row in `items`, however often the flowgraph was restarted.
    """

    def __init__(self, item_size, dtype=np.float32, bite=None):
        length = item_size // np.dtype(dtype).itemsize
        super().__init__("capture", [(dtype, (length,))], None)
        self.tags = []
        self._bite = bite
        self._count = 0
        self._pieces = [np.empty((0, length), dtype)]

    def __len__(self):
        return self._count

    @property
    def items(self):
        return np.concatenate(self._pieces)

    def work(self, inputs, _):
        items = inputs[0][: self._bite]
        earlier = len(self) - self.nitems_read(0)
        self.tags += [
            Tag(earlier + tag.offset, str(tag.key), pmt.to_python(tag.value))
            for tag in self.get_tags_in_window(0, 0, len(items))
        ]
        self._pieces.append(items.copy())
        self._count += len(items)
        return len(items)


class Rig:
    """A flowgraph of a block with a Feed on each input and a Capture on each output.

    It runs inside a `with` statement, whose end is the end of the stream.
    """

    def __init__(self, block, connect_outputs=True, **capture_options):
        self.block = block
        self.top = gr.top_block()
        self._taps = []
        self.feeds = [Feed(size) for size in item_sizes(block.input_signature())]
        for port, feed in enumerate(self.feeds):
            self.top.connect(feed, (block, port))
        self.ports = self.capture(block, **capture_options) if connect_outputs else []

    @property
    def feed(self):
        return self.feeds[0]

    @feed.setter
    def feed(self, feed):
        self.feeds[0] = feed

    def capture(self, block, **options):
        """Connects a Capture to each port of a block, and returns them."""
        ports = []
        for port, size in enumerate(item_sizes(block.output_signature())):
            ports.append(Capture(size, **options))
            self.top.connect((block, port), ports[-1])
            self._taps.append((block, port, ports[-1]))
        return ports

    def push(self, items, tags=(), cuts=()):
        """Feeds items, and waits after each cut and at the end until all are read."""
        self.push_each([items], [tags], cuts)

    def push_each(self, streams, tags=None, cuts=()):
        """As push, with items and a list of tags for each input."""
        cuts = np.sort(cuts).astype(int)
        for pieces in zip(*(np.split(items, cuts) for items in streams), strict=True):
            for port, (feed, piece) in enumerate(zip(self.feeds, pieces, strict=True)):
                span = range(feed.pushed, feed.pushed + len(piece))
                own = tags[port] if tags else ()
                feed.push(piece, [tag for tag in own if tag.offset in span])
            wait_until(self._has_read_all, "the block to read its input")

    def wait_for_outputs(self, count):
        wait_until(lambda: min(map(len, self.ports)) >= count, f"{count} outputs")

    @contextlib.contextmanager
    def locked(self):
        """Locks the flowgraph. Unlocking empties the rings and counts items from 0."""
        wait_until(self._has_captured_all, "every capture to read its ring")
        self.top.lock()
        yield
        self.top.unlock()
        self._count_from_zero()

    def _count_from_zero(self):
        for feed in self.feeds:
            feed.pushed = 0

    def _has_read_all(self):
        assert not self.block.error(), self.block.error()
        read = self.block.nitems_read
        return all(read(port) == feed.pushed for port, feed in enumerate(self.feeds))

    def _has_captured_all(self):
        return all(
            capture.nitems_read(0) == block.nitems_written(port)
            for block, port, capture in self._taps
        )

    def __enter__(self):
        self._count_from_zero()
        self.top.start()
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.top.stop()
        else:
            for feed in self.feeds:
                feed.end()
        self.top.wait()
        assert not self.block.error(), self.block.error()


def run(block, items, tags=(), seed=0, **capture_options):
    """Runs a finite stream through a block, in random pieces, and returns its ports."""
    with Rig(block, **capture_options) as rig:
        rig.push(items, tags, random_cuts(len(items), seed))
    return rig.ports


class TestCase(gr_unittest.TestCase):
    """A test whose hang ends the process with a traceback of every thread."""

    device = "cpu"
    _watched_since = math.inf  # while no test runs

    @staticmethod
    def note_progress():
        """Puts off that end, so that a slow machine is not taken for a hang."""
        if time.monotonic() > TestCase._watched_since + 1:
            TestCase._watched_since = time.monotonic()
            # A command that is running on another thread may have replaced sys.stderr.
            faulthandler.dump_traceback_later(
                TEST_SECONDS, exit=True, file=sys.__stderr__
            )

    def setUp(self):
        if self.device == "cuda" and (problem := gpudsp.cuda_problem()):
            if os.environ.get("GPUDSP_DEVICE", "").startswith("cuda"):
                self.fail(f"GPUDSP_DEVICE asks for a GPU: {problem}")
            self.skipTest(problem)
        TestCase._watched_since = -math.inf
        self.note_progress()
        self.addCleanup(faulthandler.cancel_dump_traceback_later)
        self.addCleanup(setattr, TestCase, "_watched_since", math.inf)
        # A test run in the background inherits these as ignored, and would pass that on.
        for number, handler in (
            (signal.SIGINT, signal.default_int_handler),
            (signal.SIGHUP, signal.SIG_DFL),
        ):
            self.addCleanup(signal.signal, number, signal.signal(number, handler))

    def assert_close(self, actual, expected, tolerance):
        self.assertEqual(actual.shape, expected.shape)
        self.assertLessEqual(relative_error(actual, expected), tolerance)

    def assert_close_db(self, actual, expected):
        """Within 0.01 dB, down to 60 dB below the peak of each row."""
        self.assertEqual(actual.shape, expected.shape)
        floor = np.broadcast_to(expected.max(-1, keepdims=True) - 60, expected.shape)
        error = np.where(expected >= floor, np.abs(actual - expected), actual - floor)
        self.assertLessEqual(error.max(), 0.01)


def require_array_block(test):
    """Skips a test on a GPU without CuPy, which is optional."""
    if test.device == "cuda" and not importlib.util.find_spec("cupy"):
        test.skipTest("CuPy is not installed")


def on_every_device(tests):
    """Replaces a TestCase by one for each of DEVICES: `-k Cuda` then picks the GPU's."""
    for suffix, device in DEVICES.items():
        name = tests.__name__ + suffix
        members = {"device": device, "__module__": tests.__module__}
        setattr(sys.modules[tests.__module__], name, type(name, (tests,), members))


class FolderCase(TestCase):
    """Each test has an empty `folder`."""

    def setUp(self):
        super().setUp()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
