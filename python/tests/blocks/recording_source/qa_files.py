# SPDX-License-Identifier: GPL-3.0-or-later
"""recording_source on files. tests/sources/formats reads every kind of file with it."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from gnuradio import gpudsp, gr, gr_unittest
from gnuradio.gpudsp.sources import Mode, open_source, synthetic
from gnuradio.gpudsp.sources.formats import Options
from scipy.signal import welch

from tests import support as qa
from tests.support.recordings import PACKAGE_LOG, RAMP, FileCase, drain, playing

NOON, NOON_SECONDS = "2026-03-04T12:00:00", 1_772_625_600  # by `date -u +%s`
SMALL_RING = {"buffer_bytes": 0}


class CountingCase(FileCase):
    """Sample n is the float n. At 1024 S/s, every sample's time is exact."""

    def counting(self, length, captures=None):
        captures = captures or [{"frequency": 1e6, "datetime": f"{NOON}Z"}]
        data = np.arange(length, dtype="<f4")
        return self.pair(data, captures, datatype="rf32_le", sample_rate=1024)

    def assert_jumps_are_tagged(self, sink):
        """Samples count on from each rx_time tag, which gives the first one's time."""
        values = sink.items[:, 0]
        times = {tag.offset: tag.value for tag in sink.tags if tag.key == "rx_time"}
        self.assertLessEqual({0, *(np.flatnonzero(np.diff(values) != 1) + 1)}, set(times))
        for offset, stamp in times.items():
            self.assertEqual(
                stamp, divmod(NOON_SECONDS + float(values[offset]) / 1024, 1)
            )
        for key, value in [("rx_rate", 1024), ("rx_freq", 1e6)]:
            found = [(tag.offset, tag.value) for tag in sink.tags if tag.key == key]
            self.assertEqual(found, [(offset, value) for offset in times])


class Arguments(FileCase):
    def test_tells_what_the_file_says(self):
        source = gpudsp.recording_source(self.write("x_868.95M_1600k.cs16"))
        facts = source.sample_type(), source.samp_rate(), source.center_freq()
        self.assertEqual(facts, ("ci16", 1.6e6, 868.95e6))
        self.assertEqual((source.samples(), source.position()), (1000, 0))
        self.assertIsNone(gpudsp.recording_source(self.write("x_1k.cu8")).center_freq())

    def test_overrides(self):
        path = self.write("x_868.95M_1600k.cs16")
        source = gpudsp.recording_source(path, format="ri16_be", rate="2.4M", freq=0)
        facts = source.sample_type(), source.samp_rate(), source.center_freq()
        self.assertEqual(facts, ("rf32", 2.4e6, 0.0))

    def test_channels(self):
        meta = self.pair(datatype="ri16_le", num_channels=2)
        for options, name, data in [
            ({"channel": 0}, "ri16", RAMP[::2]),
            ({"channel": 1.0}, "ri16", RAMP[1::2]),
            ({"iq": True}, "ci16", RAMP),
        ]:
            source = gpudsp.recording_source(meta, expect=name, **options)
            self.assertEqual(drain(source).items.tobytes(), data.tobytes())

    def test_bad_ones_name_themselves(self):
        meta = self.pair(datatype="ri16_le", num_channels=2)
        for options, pattern in [
            ({"channel": None}, r"give channel=N \(0 to 1\), or iq=True"),
            ({"channel": 2}, "no channel=2; it has 0 to 1"),
            ({"channel": 0.5}, "channel=0.5: .*integer"),
            ({"capture": -1}, "no capture=-1; it has only 0"),
            ({"format": "mp3"}, "format='mp3': .*the types are"),
            ({"rate": 0}, "rate=0: must be from 1 to"),
            ({"rate": float("nan")}, "rate=nan: .*not a number"),
            ({"freq": 1e13}, "freq=1.*: must be from"),
            ({"buffer_bytes": -1}, "buffer_bytes=-1: must be from 0"),
            ({"expect": "cf32"}, "expect='cf32': .* gives ri16"),
            ({"output": "ci8"}, "output='ci8': must be cf32 or rf32, or None"),
            ({"path": 5}, "path=5"),
            ({"path": self.folder / "a --rate 1"}, "a --rate 1: no such file"),
            ({"path": self.folder / "gone"}, "no such file"),
            ({"path": self.write("x.cu8")}, "rate is unknown; give rate, such as"),
        ]:
            with self.subTest(options), self.assertRaisesRegex(ValueError, pattern):
                gpudsp.recording_source(**{"path": meta, "channel": 0} | options)

    def test_a_file_called_dash_is_not_standard_input(self):
        self.write("-")
        self.addCleanup(os.chdir, os.path.realpath("."))
        os.chdir(self.folder)
        source = gpudsp.recording_source("./-", format="cs16", rate=1)
        self.assertEqual(source.samples(), 1000)

    def test_the_import_loads_no_optional_module(self):
        code = "import sys; from gnuradio import gpudsp; print(*sys.modules)"
        loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
        optional = {"matplotlib", "tqdm", "soundfile", "scipy", "PyQt5"}
        self.assertEqual(optional & set(loaded), set())


class Reading(FileCase):
    def test_reads_that_are_split_over_threads(self):
        data = np.random.default_rng(1).integers(256, size=(400_003, 3, 4), dtype="u1")
        big_endian = data.view(">i2")[:, 1] / np.float32(32768)
        for datatype, channels, channel, expected in [
            ("cu8", 1, 0, data),
            ("ci16_le", 3, 2, data[:, 2]),
            ("ci16_be", 3, 1, big_endian),
        ]:
            captures = [{"header_bytes": 3}]
            fields = {"datatype": datatype, "num_channels": channels}
            meta = self.pair(b"HDR" + data.tobytes(), captures, **fields)
            got = drain(gpudsp.recording_source(meta, channel=channel)).items
            self.assertTrue(got.tobytes() == expected.tobytes(), datatype)

    def test_conversion_for_stock_blocks(self):
        for stored in qa.COMPONENT_TYPES:
            items, exact = qa.encode(qa.noise(3000), stored)
            meta = self.pair(items, datatype=stored)
            source = gpudsp.recording_source(meta, output="cf32", expect="cf32")
            self.assertEqual(source.sample_type(), "cf32")
            got = drain(source, np.complex64).items[:, 0]
            np.testing.assert_array_equal(got, exact.astype(np.complex64), stored)
        meta = self.pair(RAMP.astype(">i2"), datatype="ri16_be", num_channels=2)
        for output, dtype in (("cf32", np.complex64), ("rf32", np.float32)):
            source = gpudsp.recording_source(meta, channel=1, output=output)
            np.testing.assert_array_equal(
                drain(source, dtype).items[:, 0], RAMP[1::2] / 32768
            )

    def test_every_run_gets_the_large_ring(self):
        source = gpudsp.recording_source(self.write("x_1k.cu8", bytes(8 << 20)))
        top, sink = gr.top_block(), qa.Capture(2, np.uint8, bite=1)
        top.connect(source, sink)
        for _ in range(3):
            source.seek(0)
            top.start()
            try:
                qa.wait_until(lambda: source.position() == 4 << 20, "all to be read")
            finally:
                top.stop()
                top.wait()
        self.assertLess(len(sink), 1 << 20)

    def test_offsets_past_4_gib(self):
        path = self.write("x_1k.cu8", b"")
        with path.open("r+b") as file:
            file.seek(1 << 33)
            file.write(b"tail")
        source = gpudsp.recording_source(path)
        source.seek(1 << 32)
        self.assertEqual(drain(source).items.tobytes(), b"tail")

    def test_file_that_shrinks(self):
        for name, length in [("x_1k.cs16", 4000), ("\udcff_1k.cs16", 4 << 20)]:
            path = self.write(name, b"\1" * length)
            source = gpudsp.recording_source(path, loop=True)
            os.truncate(path, length // 2)
            sink = drain(source)
            self.assertRegex(source.error(), f"{name} became shorter")
            self.assertLessEqual(sink.items.size, length // 2)
            self.assertTrue(sink.items.all())


@qa.on_every_device
class IntoOurBlocks(FileCase):
    def test_spectra_of_the_stored_type(self):
        items, exact = qa.encode(qa.noise(3 * 4096), "cu8")
        source = gpudsp.recording_source(self.write("x_1M_250k.cu8", items))
        options = {"samp_rate": source.samp_rate(), "input": source.sample_type()}
        psd = gpudsp.welch_psd(256, 0, shift=False, device=self.device, **options)
        top, sink = gr.top_block(), qa.Capture(4 * 256)
        top.connect(source, psd, sink)
        top.run()
        options = {"noverlap": 0, "detrend": False, "return_onesided": False}
        _, power = welch(exact.reshape(3, -1), 250e3, nperseg=256, **options)
        self.assert_close(sink.items, power, 2e-6)
        self.assertIn((0, "rx_freq", 1e6), sink.tags)


class Tags(CountingCase):
    def test_each_capture_has_its_own(self):
        captures = [
            {"sample_start": 0, "frequency": 99e6},  # holds no samples
            {"sample_start": 0, "frequency": 1e8, "datetime": f"{NOON}.123456789012Z"},
            {"sample_start": 300},
            {"sample_start": 301, "frequency": 2e8, "datetime": f"{NOON}.5Z"},
        ]
        meta = self.counting(1000, captures)
        expected = [
            (0, "rx_time", (NOON_SECONDS, 0.123456789012)),
            (0, "rx_freq", 1e8),
            *[(offset, "rx_rate", 1024) for offset in (0, 300, 301)],
            (301, "rx_time", (NOON_SECONDS, 0.5)),
            (301, "rx_freq", 2e8),
        ]
        for most in (7, 10**6):
            source = gpudsp.recording_source(meta)
            self.assertEqual(source.center_freq(), 1e8)
            sink = drain(source, np.float32, most)
            np.testing.assert_array_equal(sink.items[:, 0], np.arange(1000))
            self.assertCountEqual(sink.tags, expected)
        last = drain(gpudsp.recording_source(meta, capture=3, rate=5), np.float32)
        self.assertEqual(last.items[0, 0], 301)
        moved = [(0, key, value) for _, key, value in expected[-2:]]
        self.assertCountEqual(last.tags, [*moved, (0, "rx_rate", 5)])

    def times(self, text):
        source = gpudsp.recording_source(self.counting(5, [{"datetime": text}]))
        return [tag.value for tag in drain(source).tags if tag.key == "rx_time"]

    def test_odd_times(self):
        self.assertEqual(self.times("1970-01-01T00:00:00Z"), [(0, 0.0)])
        self.assertEqual(self.times("2016-12-31T23:59:60.25Z"), [(1_483_228_800, 0.25)])
        nines = self.times(f"{NOON}.{'9' * 30}Z")
        self.assertEqual(nines, [(NOON_SECONDS, 0.999_999_999_999_999)])

    def test_a_bad_time_warns_and_gives_no_tag(self):
        for text in ("noon", NOON, "2026-02-30T00:00:00Z", "1969-12-31T23:59:59Z", 17):
            with self.subTest(text), self.assertLogs(PACKAGE_LOG) as logs:
                self.assertEqual(self.times(text), [])
            self.assert_warned(logs, f"'{text}' is left out")

    def test_they_come_again_after_unlock(self):
        source = gpudsp.recording_source(self.counting(1 << 20), realtime=True)
        with playing(source, np.float32) as (top, sink):
            qa.wait_until(lambda: len(sink), "a sample")
            top.lock()
            top.unlock()
            qa.wait_until(lambda: len(sink.tags) == 6, "new tags")
        self.assertGreater(sink.items[sink.tags[-1].offset, 0], 0)
        self.assert_jumps_are_tagged(sink)


class Moving(CountingCase):
    def test_loop_until_told_to_end(self):
        source = gpudsp.recording_source(self.counting(1001), loop=True, **SMALL_RING)
        with playing(source, np.float32, 300) as (top, sink):
            qa.wait_until(lambda: len(sink) > 3003, "a fourth pass")
            source.set_loop(False)
            top.wait()
        expected = np.tile(np.arange(1001), len(sink) // 1001)
        np.testing.assert_array_equal(sink.items[:, 0], expected)
        self.assert_jumps_are_tagged(sink)

    def test_seek_while_stopped(self):
        later = {"sample_start": 2048, "frequency": 1e6, "datetime": f"{NOON[:-1]}2Z"}
        meta = self.counting(5000, [{"frequency": 1e6, "datetime": f"{NOON}Z"}, later])
        source = gpudsp.recording_source(meta)
        for sample in (1500, 4999, 0, 2048):
            source.seek(sample)
            self.assertEqual(source.position(), sample)
            sink = drain(source, np.float32)
            np.testing.assert_array_equal(sink.items[:, 0], np.arange(sample, 5000))
            self.assert_jumps_are_tagged(sink)
        source.seek(5000)
        self.assertEqual(len(drain(source)), 0)
        for sample in (-1, 5001, 0.5):
            with self.assertRaisesRegex(ValueError, f"sample={sample}: must be"):
                source.seek(sample)

    def test_seek_from_other_threads_while_running(self):
        source = gpudsp.recording_source(self.counting(1 << 20), loop=True, **SMALL_RING)
        targets = np.random.default_rng(2).integers(1 << 20, size=200)

        def jump(sample):
            source.seek(sample)
            time.sleep(0.0005)

        with playing(source, np.float32, 1000) as (_, sink):
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(jump, targets))
            source.seek(12_345)
            stamp = divmod(NOON_SECONDS + 12_345 / 1024, 1)
            qa.wait_until(lambda: stamp in [t.value for t in sink.tags], "the last seek")
        self.assert_jumps_are_tagged(sink)
        starts = set(sink.items[[tag.offset for tag in sink.tags], 0])
        self.assertLessEqual(starts, {0, 12_345, *targets})

    def test_realtime_is_never_early(self):
        for rate, length in [(20, 5), (1e5, 25_000)]:
            source = gpudsp.recording_source(
                self.counting(length), realtime=True, rate=rate
            )
            began = time.monotonic()
            with playing(source, np.float32) as (top, sink):
                while len(sink) < length:
                    self.assertLessEqual(len(sink), (time.monotonic() - began) * rate)
                    time.sleep(0.005)
                self.assertGreaterEqual(time.monotonic() - began, length / rate)
                top.wait()
            np.testing.assert_array_equal(sink.items[:, 0], np.arange(length))

    def test_pacing_is_switched_off_while_it_runs(self):
        source = gpudsp.recording_source(self.counting(100_000), realtime=True, rate=100)
        with playing(source, np.float32) as (top, sink):
            qa.wait_until(sink.__len__, "a sample")
            self.assertLess(len(sink), 50_000)
            source.set_realtime(False)
            top.wait()
        np.testing.assert_array_equal(sink.items[:, 0], np.arange(100_000))


class NewRuns(CountingCase):
    """GNU Radio empties the ring for each, and the source is far ahead of its reader."""

    def read_on(self, source, interrupt, total):
        top, sink = gr.top_block(), Gate()
        top.connect(source, sink)
        top.start()
        for sink.limit in (1000, 2500, total):
            qa.wait_until(lambda: len(sink) == sink.limit, "the reader")
            interrupt(top)
        top.stop()
        top.wait()
        return sink

    def test_go_on_from_the_first_sample_that_was_not_consumed(self):
        def restart(top):
            top.stop()
            top.wait()
            top.start()

        for interrupt in (relock, restart):
            for length, loop in ((5000, False), (10**7, False), (700, True)):
                with self.subTest(interrupt.__name__, length=length):
                    source = gpudsp.recording_source(
                        self.counting(length), loop=loop, buffer_bytes=2**18
                    )
                    sink = self.read_on(source, interrupt, 5000)
                    np.testing.assert_array_equal(
                        sink.items[:, 0], np.arange(5000) % length
                    )
                    self.assert_jumps_are_tagged(sink)

    def test_a_pipe_gives_again_what_was_in_the_ring(self):
        read_end, write_end = os.pipe()
        self.addCleanup(os.close, read_end)
        with os.fdopen(write_end, "wb") as writer:
            writer.write(np.arange(5000, dtype="<f4").tobytes())
        source = gpudsp.recording_source(f"/dev/fd/{read_end}", format="rf32", rate=1)
        sink = self.read_on(source, relock, 5000)
        np.testing.assert_array_equal(sink.items[:, 0], np.arange(5000))
        self.assertEqual(source.position(), 5000)

    def test_a_seek_is_not_undone(self):
        source = gpudsp.recording_source(self.counting(10**6), **SMALL_RING)

        def seek_and_relock(top):
            source.seek(500_000)
            relock(top)

        values = self.read_on(source, seek_and_relock, 3000).items[:, 0]
        self.assertEqual(values[[999, 1000, 2500]].tolist(), [999, 500_000, 500_000])


def relock(top):
    top.lock()
    top.unlock()


class Gate(qa.Capture):
    """Takes no more than `limit` items in all."""

    def __init__(self):
        super().__init__(4)
        self.limit = 0

    def work(self, inputs, outputs):
        time.sleep(0.002)
        return super().work([inputs[0][: self.limit - len(self)]], outputs)


class Modes(CountingCase):
    def test_a_file_may_loop_and_retune(self):
        meta = self.counting(9, [{"frequency": 1}, {"sample_start": 4, "frequency": 2}])
        source = open_source(str(meta), mode=Mode(loop=True, follows_changes=True))
        with playing(source.block()) as (_, sink):
            qa.wait_until(lambda: len(sink) > 9, "a second pass")
        tunings = [(tag.offset, tag.value) for tag in sink.tags if tag.key == "rx_freq"]
        self.assertEqual(tunings[:3], [(0, 1), (4, 2), (9, 1)])

    def test_demo_in_real_time(self):
        source = open_source("demo", Options(rate=1e5), Mode(realtime=True))
        facts = source.sample_type.name, source.rate, source.centre
        self.assertEqual(facts, ("cf32", 1e5, 434e6))
        began = time.monotonic()
        with playing(source.block(), np.complex64) as (_, sink):
            qa.wait_until(lambda: len(sink) > 20_000, "samples")
            self.assertLessEqual(len(sink), (time.monotonic() - began) * 1e5)
        np.testing.assert_array_equal(sink.items[:, 0], synthetic.band(len(sink)))

    def test_demo_ends_unless_it_loops(self):
        self.assertEqual(len(drain(open_source("demo").block())), 4_800_000)
        endless = open_source("demo", mode=Mode(loop=True))
        with playing(endless.block(), np.complex64) as (_, sink):
            qa.wait_until(lambda: len(sink) > 4_800_100, "a third second")
        expected = synthetic.band(100, 4_800_000)
        np.testing.assert_array_equal(sink.items[4_800_000:4_800_100, 0], expected)


if __name__ == "__main__":
    gr_unittest.main()
