# SPDX-License-Identifier: GPL-3.0-or-later
"""recording_source on pipes, named or not."""

import os
import time
from contextlib import closing

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources import Mode, open_reader, open_source
from gnuradio.gpudsp.sources.formats import Options, SampleType

from tests import support as qa
from tests.support.recordings import PACKAGE_LOG, RAMP, FileCase, drain, playing

OPTIONS = Options(SampleType.parse("cs16"), rate=1.0)


class Pipes(FileCase):
    def setUp(self):
        super().setUp()
        self.named = self.folder / "x_433M_250k.cs16"
        os.mkfifo(self.named)

    def pipe(self):
        """The path of a new pipe, and the file that writes to it."""
        read_end, write_end = os.pipe()
        self.addCleanup(os.close, read_end)
        writer = os.fdopen(write_end, "wb", buffering=0)
        self.addCleanup(writer.close)
        return f"/dev/fd/{read_end}", writer

    def test_whole_samples_come_as_they_arrive(self):
        path, writer = self.pipe()
        with (
            self.assertLogs(PACKAGE_LOG) as logs,
            closing(open_reader(path, OPTIONS)) as source,
            playing(source.block()) as (top, sink),
        ):
            for count, sent in enumerate([b"abcdef", b"ghi"], 1):
                writer.write(sent)
                qa.wait_until(lambda count=count: len(sink) == count, "a sample")
            writer.close()
            top.wait()
        self.assertEqual(sink.items.tobytes(), b"abcdefgh")
        self.assert_warned(logs, "1 of 4 bytes")

    def test_conversion_however_the_bytes_are_cut(self):
        path, writer = self.pipe()
        stored = np.random.default_rng(4).integers(256, size=3_000_000, dtype="u1")
        source = gpudsp.recording_source(path, format="ci16_be", rate=1)
        with playing(source, np.float32) as (top, sink):
            for piece in np.split(stored, np.sort(qa.random_cuts(len(stored), 5))):
                writer.write(piece)
            writer.close()
            top.wait()
        np.testing.assert_array_equal(sink.items.ravel(), stored.view(">i2") / 32768)
        self.assertEqual((source.error(), source.stray_bytes()), ("", 0))

    def test_a_named_pipe_waits_for_its_writer(self):
        source = gpudsp.recording_source(self.named)
        with playing(source) as (top, sink):
            time.sleep(0.25)  # longer than one wait of the block
            self.named.write_bytes(RAMP)
            top.wait()
        self.assertEqual(sink.items.tobytes(), RAMP.tobytes())
        self.assertCountEqual(sink.tags, [(0, "rx_rate", 250e3), (0, "rx_freq", 433e6)])

    def test_a_silent_one_lets_the_flowgraph_stop_and_go_on(self):
        path, writer = self.pipe()
        source = gpudsp.recording_source(path, format="cs16", rate=1)
        writer.write(b"abcdef")
        with playing(source) as (_, sink):
            qa.wait_until(lambda: len(sink), "a sample")
        writer.write(b"gh")
        writer.close()
        self.assertEqual(drain(source).items.tobytes(), b"efgh")

    def test_realtime(self):
        path, writer = self.pipe()
        writer.write(RAMP)
        source = gpudsp.recording_source(path, realtime=True, format="cs16", rate=5000)
        writer.close()
        began = time.monotonic()
        self.assertEqual(drain(source).items.tobytes(), RAMP.tobytes())
        self.assertGreaterEqual(time.monotonic() - began, 0.2)

    def test_no_loop_and_no_seek(self):
        source = open_source(str(self.named), mode=Mode(loop=True)).block()
        self.assertIsNone(source.samples())
        for attempt in (
            lambda: source.seek(0),
            lambda: source.set_loop(True),
            lambda: gpudsp.recording_source(self.named, loop=True),
        ):
            self.assertRaisesRegex(ValueError, "needs a file", attempt)


if __name__ == "__main__":
    gr_unittest.main()
