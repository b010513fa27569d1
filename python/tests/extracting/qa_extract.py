# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp extract`: what it cuts, and what a decoder makes of that."""

import gc
import json
import shutil
import signal
import subprocess
import unittest
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.extracting import Cutter
from gnuradio.gpudsp.sources import Source, open_source

from tests import support as qa
from tests.support.bursts import AMPLITUDE, BURSTS, CENTRE, band, wave, write_sigmf
from tests.support.commands import needs_sigmf, run
from tests.support.results import ResultCase

NOON = "2026-03-04T12:00:00Z"


class ExtractCase(ResultCase):
    def setUp(self):
        super().setUp()
        self.recording = write_sigmf(self.folder, band(), (0, CENTRE, NOON))

    def cuts(self):
        """The metadata and the samples of each."""
        return [
            (
                json.loads(path.read_text()),
                np.fromfile(path.with_suffix(".sigmf-data"), np.complex64),
            )
            for path in sorted(self.out.glob("*.sigmf-meta"))
        ]

    def assert_cuts(self, bursts, centres=None):
        """Inside each burst, the samples are its own wave at its own level."""
        cuts = self.cuts()
        self.assertEqual(len(cuts), len(bursts))
        centres = centres or [CENTRE] * len(bursts)
        for (meta, samples), (start, stop, hertz), centre in zip(
            cuts, bursts, centres, strict=True
        ):
            rate, (capture,) = meta["global"]["core:sample_rate"], meta["captures"]
            time = float(capture["core:datetime"][17:-1]) + np.arange(len(samples)) / rate
            self.assertTrue(
                start - 0.03 < time[0] < start - 0.003
                and stop + 0.003 < time[-1] < stop + 0.03
            )
            (marked,) = meta["annotations"]
            self.assertAlmostEqual(time[marked["core:sample_start"]], start, delta=0.004)
            inside = (time > start + 0.002) & (time < stop - 0.002)
            expected = wave(time[inside], centre + hertz - capture["core:frequency"])
            gain = abs(np.vdot(expected, samples[inside])) / inside.sum() / AMPLITUDE**2
            self.assertAlmostEqual(gain, 1, delta=0.02)


@qa.on_every_device
class Bursts(ExtractCase):
    def test_each_is_tuned_and_decimated_and_the_carrier_is_left_out(self):
        out = self.succeed("extract", self.recording, "--device", self.device)
        self.assertIn("3 bursts in 1 s, 0 dropped", out)
        self.assert_cuts(BURSTS)
        for meta, _ in self.cuts():
            self.assertLessEqual(meta["global"]["core:sample_rate"], 62_500)


class Files(ExtractCase):
    @needs_sigmf
    def test_a_second_run_replaces_nothing(self):
        for _ in range(2):
            self.succeed("extract", self.recording)
        self.assert_valid_sigmf(6)

    def test_a_fixed_rate(self):
        self.succeed("extract", self.recording, "--out-rate", "48k")
        self.assert_cuts(BURSTS)
        self.assertEqual(
            {m["global"]["core:sample_rate"] for m, _ in self.cuts()}, {48e3}
        )
        self.succeed(
            "extract", self.recording, "--out-rate", "8k", warning="3 of .* too wide"
        )

    def test_raw_files_state_their_tuning_and_rate_in_their_names(self):
        for kind in ("cu8", "cs16", "cf32"):
            self.succeed("extract", self.recording, "--as", kind)
            paths = sorted(self.out.glob(f"*.{kind}"))
            for path, (start, stop, hertz) in zip(paths, BURSTS, strict=True):
                source = open_source(str(path))
                self.assertAlmostEqual(source.centre, CENTRE + hertz, delta=1500)
                self.assertEqual(source.rate, 250e3)
                self.assertAlmostEqual(
                    source.samples / 250e3, stop - start + 0.033, delta=0.005
                )
                source.close()

    def test_each_tuning_of_a_recording_keeps_its_own_bursts(self):
        captures = (0, CENTRE, NOON), (400_000, 300e6)
        self.succeed("extract", write_sigmf(self.folder, band(), *captures))
        self.assert_cuts(BURSTS, [CENTRE, 300e6, 300e6])

    def test_a_file_or_a_pipe_waits_for_the_cutter(self):
        bursts = [(start, start + 0.02, 2e5) for start in np.arange(0.1, 12, 0.25)]
        path = self.folder / "x_100M_1000k.cf32"
        band(12, bursts).tofile(path)
        flags = "--buffer", "30ms", "--averages", 1
        self.assertIn(
            "48 bursts in 12 s, 0 dropped", self.succeed("extract", path, *flags)
        )
        process = self.launch(
            "extract", "-", "--format", "cf32", "--rate", "1M", "--out", self.out, *flags
        )
        self.assertIn(
            b"48 bursts in 12 s, 0 dropped", process.communicate(path.read_bytes())[0]
        )

    def test_a_live_source_does_not_wait_and_counts_what_is_dropped(self):
        def late(cutter, sighting):
            qa.wait_until(
                lambda: cutter._watch.timeline.samples == 5e6, "the last sample"
            )
            return cut(cutter, sighting)

        bursts, cut = [(0.1, 0.12, 2e5), (4.9, 4.92, -2e5)], Cutter.cut
        meta = write_sigmf(self.folder, band(5, bursts), (0, CENTRE, NOON))
        with (
            mock.patch.object(Source, "can_wait", lambda _: False),
            mock.patch.object(Cutter, "cut", late),
        ):
            out = self.succeed("extract", meta, "--buffer", "0.1", warning="dropped 1 of")
        self.assertIn("1 burst in 5 s, 1 dropped", out)
        self.assert_cuts(bursts[1:])

    def test_a_pipe_gives_its_bursts_at_once_and_ctrl_c_ends_it(self):
        process = self.launch(
            "extract", "-", "--format", "cf32", "--rate", "1M", "--out", self.out
        )
        process.stdin.write(band(1.5).tobytes())
        process.stdin.flush()
        qa.wait_until(lambda: len(list(self.out.glob("*.sigmf-meta"))) == 3, "the bursts")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 0)
        self.assertEqual(len(self.results()), 6)

    def test_no_block_outlives_the_command(self):
        gc.collect()
        gc.disable()
        self.addCleanup(gc.enable)
        for command in (["extract"], ["monitor", "--extract"]):
            self.assertEqual(run(*command, self.recording, "--out", self.out)[0], 0)
            alive = [each for each in gc.get_objects() if isinstance(each, Source)]
            self.assertEqual(alive, [], command)

    def test_ctrl_c_on_a_file(self):
        self.assert_ctrl_c_writes_nothing("extract")

    def test_mistakes(self):
        command = "extract", self.recording, "--out", self.out
        self.assert_fails([*command, "--as", "wav"], "invalid choice", 2)
        self.assert_fails([*command, "--nfft", 8], "16 to 1048576")
        self.assert_fails(
            ["extract", "demo", *command[2:], "--seconds", "9h", "--buffer", "1h"],
            "GiB.*--buffer",
        )
        with mock.patch("pathlib.Path.write_bytes", side_effect=OSError(28, "No space")):
            self.assert_fails(command, "cannot write to .*No space")
        self.assertEqual(self.results(), [])

    @unittest.skipUnless(qa.RECORDINGS and shutil.which("rtl_433"), "needs both")
    def test_rtl_433_decodes_the_meters_with_no_flags(self):
        for name, meter in (
            ("868.95M_1.6Msps", 71200023),
            ("868.625M_2.4Msps", 60168569),
        ):
            for kind in ("cu8", "cs16", "cf32"):
                shutil.rmtree(self.out, ignore_errors=True)
                run(
                    "extract",
                    f"{qa.RECORDINGS}/wmbus_{name}.cu8",
                    "--as",
                    kind,
                    "--out",
                    self.out,
                )
                decoded = subprocess.run(
                    ["rtl_433", "-F", "json", *self.out.iterdir()], capture_output=True
                )
                self.assertIn(
                    meter,
                    [json.loads(line)["id"] for line in decoded.stdout.splitlines()],
                )


if __name__ == "__main__":
    gr_unittest.main()
