# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp split`: its samples against the formula, its metadata, and its failures."""

import errno
import json
import os
import resource
import shutil
import subprocess
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources.recording_block import RecordingBlock
from gnuradio.gpudsp.splitting import files

from tests import support as qa
from tests.support.channels import formula
from tests.support.commands import PROGRAM, CommandCase, limited, needs_sigmf, run

START = "2026-03-04T05:06:07.123456789Z"


class SplitCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.samples = ((self.stored - 127.5) / 128).view(complex)

    def command(self, flags, source=None):
        source = source or self.recording
        return ["split", source, "--out", self.out, "--device", "cpu", *flags.split()]

    def split(self, flags, source=None):
        status, out, errors = run(*self.command(flags, source))
        self.assertEqual((status, errors), (0, []))
        return out

    def data(self, number, dtype="<c8"):
        return np.fromfile(self.out / f"channel_{number}.sigmf-data", dtype)

    def meta(self, number):
        return json.loads((self.out / f"channel_{number}.sigmf-meta").read_text())

    def numbers(self):
        return [int(path.stem[8:]) for path in sorted(self.out.glob("*.sigmf-meta"))]

    def contents(self):
        return {path.name: path.read_bytes() for path in self.out.iterdir()}

    def sigmf(self, *captures):
        fields = {"core:datatype": "cu8", "core:sample_rate": 1e6}
        self.stored.tofile(self.folder / "in.sigmf-data")
        meta = self.folder / "in.sigmf-meta"
        meta.write_text(json.dumps({"global": fields, "captures": captures}))
        return meta


class Results(SplitCase):
    def test_every_channel_on_the_default_device(self):
        status, out, errors = run(
            "split", self.recording, "--channels", 8, "--out", self.out
        )
        self.assertEqual((status, errors), (0, []))
        self.assertIn(f"device: {gpudsp.channelizer(channels=8).device()}", out)
        self.assertEqual(len(self.results()), 16)
        for k, spacings in enumerate([0, 1, 2, 3, -4, -3, -2, -1]):
            self.assert_close(self.data(k), formula(self.samples, k, 8), 2e-6)
            self.assertEqual(self.meta(k)["global"]["core:sample_rate"], 200e3)
            capture = {
                "core:sample_start": 0,
                "core:frequency": 868.95e6 + spacings * 2e5,
            }
            self.assertEqual(self.meta(k)["captures"], [capture])

    def test_oversampled_through_a_small_buffer(self):
        with mock.patch.object(files, "_BUFFER_BYTES", 1000):
            self.split("--channels 10 --decimation 7 --taps-per-channel 5 --select -3,1")
        for k in (1, 7):
            self.assert_close(self.data(k), formula(self.samples, k, 10, 7, 5), 2e-6)
            self.assertEqual(self.meta(k)["global"]["core:sample_rate"], 1.6e6 / 7)

    def test_sample_types(self):
        for stored, written, dtype, tolerance in [
            ("ri16", "cf32_le", "<c8", 2e-6),
            ("cf64", "cf64_le", "<c16", 1e-12),
            ("rf64", "cf64_le", "<c16", 1e-12),
        ]:
            items, exact = qa.encode(qa.noise(5001), stored)
            items.tofile(self.recording)
            self.split(f"--channels 4 --select 1 --format {stored} --force")
            self.assertEqual(self.meta(1)["global"]["core:datatype"], written)
            self.assert_close(self.data(1, dtype), formula(exact, 1, 4), tolerance)

    def test_choosing_channels(self):
        for flags, expected in [
            ("--select 0,5-8,6", [0, 5, 6, 7, 8]),
            ("--select -2..1 --select 9", [0, 1, 9, 14, 15]),
            ("--select -4--3", [12, 13]),
            ("--at 868.3M,869.2M --freq 869M --select 1", [1, 2, 9]),
            ("--at 868.3,869200000 --freq 869M", [2, 9]),
            ("--at 0.3 --freq 0", [0]),
            ("--at -100.5k,800k --freq 0", [8, 15]),
        ]:
            self.split(f"--channels 16 {flags}")
            self.assertEqual(self.numbers(), expected, flags)
            shutil.rmtree(self.out)

    def test_a_frequency_between_channels_gets_the_nearest_and_a_warning(self):
        for at, numbers, warning in [
            (
                "-149k,190k,200k",
                [2, 15],
                "-149 kHz .*nor .*1 more.*-100 kHz, 49 kHz away",
            ),
            ("125k", [1], "125 kHz is not on a channel.*--channels 64 has one on each"),
        ]:
            status, _, errors = run(*self.command(f"--channels 16 --freq 0 --at {at}"))
            self.assertEqual((status, len(errors), self.numbers()), (0, 1, numbers))
            self.assertRegex(errors[0], f"^gpudsp: warning: --at {warning}")
            shutil.rmtree(self.out)

    def test_standard_input_with_no_centre(self):
        flags = "--channels 5 --select -2 --format cu8 --rate 1M"
        command = [*PROGRAM, *self.command(flags, "-")]
        subprocess.run(
            command, input=self.stored.tobytes(), check=True, capture_output=True
        )
        self.assert_close(self.data(3), formula(self.samples, 3, 5), 2e-6)
        self.assertEqual(self.meta(3)["captures"][0]["core:frequency"], -400e3)
        self.assertIn("offset", self.meta(3)["global"]["core:description"])

    def test_start_time_is_that_of_the_chosen_capture(self):
        source = self.sigmf(
            {"core:sample_start": 0, "core:datetime": "yesterday"},
            {"core:sample_start": 1000, "core:datetime": START},
        )
        self.split("--channels 2 --capture 1", source)
        self.assertEqual(self.meta(1)["captures"][0]["core:datetime"], START)
        status, _, errors = run(*self.command("--channels 2 --force", source))
        self.assertEqual((status, len(errors)), (0, 1))
        self.assertRegex(errors[0], "warning: .*'yesterday' is left out")
        self.assertNotIn("core:datetime", self.meta(1)["captures"][0])

    @needs_sigmf
    def test_the_sigmf_package_validates_them(self):
        self.split("--channels 3", self.sigmf({"core:datetime": START}))
        self.split("--channels 11 --select 4 --format ci16")
        qa.noise(100).tofile(self.recording)
        self.split("--channels 11 --select 5 --format cf64")
        self.assert_valid_sigmf(5)

    def test_more_channels_than_open_files(self):
        with limited(resource.RLIMIT_NOFILE, 200), mock.patch("os.fsync"):
            self.split("--channels 2048")
        self.assertEqual(self.numbers(), list(range(2048)))
        got = np.array([self.data(k) for k in range(1000, 1020)])
        expected = np.array([formula(self.samples, k, 2048) for k in range(1000, 1020)])
        self.assert_close(got, expected, 2e-6)

    def test_memory_does_not_hold_the_output(self):
        os.truncate(self.recording, 8 << 20)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        with mock.patch.object(files, "_BUFFER_BYTES", 1 << 20):
            self.split("--channels 8")
        self.assertLess(tracemalloc.get_traced_memory()[1], 3 << 20)
        self.assertEqual(self.data(7).nbytes, 4 << 20)

    @qa.needs_recordings
    def test_hopping_meters(self):
        path = Path(qa.RECORDINGS, "meters_hopping.cu8")
        samples = ((np.fromfile(path, np.uint8) - 127.5) / 128).view(complex)
        self.split("--channels 16 --rate 2.4M", path)
        got = np.array([self.data(f"{k:02}") for k in range(16)])
        expected = np.array([formula(samples, k, 16) for k in range(16)])
        self.assert_close(got, expected, 2e-6)


class Failures(SplitCase):
    def test_mistakes(self):
        for flags, pattern, status in [
            ("", "required: --channels", 2),
            ("--channels 1", "--channels: 1 is not from 2 to 65536", 2),
            ("--channels 8 --select 1,,2", "'' is not a channel", 2),
            ("--channels 8 --select 5-2", "5-2 must run from low to high", 2),
            ("--channels 8 --at x", "--at: 'x' is not a number", 2),
            ("--channels 8 --select 0-999999999", "999999999 is not a channel", 1),
            ("--channels 8 --select -9", "-9 is not a channel.*0 to 7", 1),
            ("--channels 8 --at 870M", "outside the band, 868.15 MHz to 869.75 MHz", 1),
            ("--channels 8 --decimation 9", "decimation.*9", 1),
            ("--channels 8 --device tpu", "device.*tpu", 1),
            ("--channels 32768 --select 0", "holds 30000 samples.*takes 32768", 1),
        ]:
            with self.subTest(flags):
                self.assert_fails(self.command(flags), pattern, status)
        self.assertEqual(self.results(), [])

    def test_only_force_replaces(self):
        self.out.mkdir(parents=True)
        for name in ("channel_3.sigmf-data", "channel_3.sigmf-meta"):
            (self.out / name).write_text("earlier")
            self.assert_fails(self.command("--channels 4"), f"{name} exists.*--force")
            self.assertEqual(self.contents(), {name: b"earlier"})
            (self.out / name).unlink()
        self.split("--channels 8")
        self.split("--channels 4 --force")
        self.assert_close(self.data(3), formula(self.samples, 3, 4), 2e-6)
        self.assert_close(self.data(4), formula(self.samples, 4, 8), 2e-6)

    def test_file_that_appears_meanwhile_stays(self):
        late = self.out / "channel_1.sigmf-data"
        with mock.patch("os.fsync", lambda _: late.write_text("late")):
            self.assert_fails(self.command("--channels 2"), "exists")
        self.assertEqual(self.contents(), {late.name: b"late"})

    def test_never_replaces_its_input(self):
        self.split("--channels 2")
        before = self.contents()
        data, link = self.out / "channel_1.sigmf-data", self.folder / "link_1Msps.cf32"
        link.symlink_to(data)
        for source in (data, self.out / "channel_1", link):
            self.assert_fails(self.command("--channels 2 --force", source), "the input")
        piped = self.command("--channels 2 --force --format cf32 --rate 1M", "-")
        with data.open("rb") as file:
            done = subprocess.run([*PROGRAM, *piped], stdin=file, capture_output=True)
        self.assertIn(b"is the input", done.stderr)
        self.assertEqual(self.contents(), before)

    def test_never_replaces_metadata_that_names_its_input(self):
        self.out.mkdir(parents=True)
        shutil.copy(self.recording, self.out / "x.bin")
        fields = {"core:datatype": "cu8", "core:dataset": "x.bin"}
        meta = self.out / "channel_0.sigmf-meta"
        meta.write_text(json.dumps({"global": fields}))
        self.assert_fails(
            self.command("--channels 2 --rate 1M --force", meta), "the input"
        )

    def test_failures_keep_earlier_recordings(self):
        self.split("--channels 4")
        before = self.contents()
        make = gpudsp.channelizer

        def faulty(**options):
            block = mock.Mock(wraps=make(**options))
            block.error.return_value = "the card fell off the bus"
            return block

        def fail_while_running(drafts):
            raise OSError(errno.ENOSPC, "No space")

        for fault, pattern in [
            (mock.patch.object(gpudsp, "channelizer", faulty), "fell off the bus"),
            (
                mock.patch.object(RecordingBlock, "error", lambda _: "bad sector"),
                "sector",
            ),
            (mock.patch.object(files.Drafts, "_flush", fail_while_running), "No space"),
            (mock.patch("os.fsync", side_effect=OSError(0, "Quota")), "write to.*Quota"),
        ]:
            with fault, mock.patch.object(files, "_BUFFER_BYTES", 1 << 16):
                self.assert_fails(self.command("--channels 2 --force"), pattern)
            self.assertEqual(self.contents(), before)

    def test_ctrl_c(self):
        self.assert_ctrl_c_writes_nothing("split", "--channels=4", "--device=cpu")


if __name__ == "__main__":
    gr_unittest.main()
