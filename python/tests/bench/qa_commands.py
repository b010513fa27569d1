# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark of whole commands: its rows, its checks and its sums, but no times."""

import json
import runpy
import socket
import subprocess
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.bench import inputs, jobs, timing
from gnuradio.gpudsp.sources import Options
from gnuradio.gpudsp.sources.busy_band import BusyBand

from tests.support import commands
from tests.support.examples import ExampleCase

RATE, CHANNELS = 2_000_000, 4


def output_of(job, items, folder):
    """In this process, which spares each program's start."""
    words = [str(word) for word in job.words(items, folder)]
    if words[0] == "-m":
        status, output, errors = commands.run(*words[2:])
        assert not status, errors
        return output
    with mock.patch("sys.argv", words), redirect_stdout(StringIO()) as output:
        runpy.run_path(words[0], run_name="__main__")
    return output.getvalue()


class Commands(ExampleCase):
    def band(self, seed):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        file = inputs.busy_band(folder, BusyBand(RATE, CHANNELS, seed), 1)
        return jobs.Jobs(file, CHANNELS)

    def assert_check_tells(self, job, other, items, other_items=None):
        """It passes the job's own results, and not as those of another."""
        with self.subTest(job.title):
            out = Path(tempfile.mkdtemp(dir=self.folder))
            output = output_of(job, items, out)
            job.check(items, out, output)
            with self.assertRaisesRegex(RuntimeError, "should be"):
                other.check(other_items or items, out, output)

    def test_a_row_has_both_lengths_and_a_failed_case_loses_no_other(self):
        path = self.folder / "x_100M_1000k.cs16"
        np.random.default_rng(0).integers(-99, 99, 200_000, "<i2").tofile(path)
        (self.folder / "scipy.py").write_text("raise ImportError('no SciPy here')")
        flags = ["--file", path, "--repeats", "1", "--peer-seconds", "1ms"]
        flags += ["--only", "scipy|split", "--json", self.folder / "rows.json"]
        script = 'PYTHONPATH="$0:$PYTHONPATH" exec gpudsp-bench commands "$@"'
        words = ["sh", "-c", script, self.folder, *flags]
        run = subprocess.run(words, capture_output=True, text=True, check=False)
        self.assertEqual(run.stderr, "gpudsp-bench: 1 of 2 cases failed\n")
        self.assertRegex(run.stdout, "scan/scipy +failed: .*no SciPy here")
        (row,) = json.loads((self.folder / "rows.json").read_bytes())
        self.assertEqual(row["name"], "split")
        self.assertIn("pfb_channelizer_ccf", row["baseline"])
        self.assertEqual([each["items"] for each in row["runs"]], [10_000, 100_000])
        self.assertEqual(row["rate"], 100_000 / row["runs"][1]["seconds"])

    def test_a_peers_start_counts_once_in_its_time_for_the_whole(self):
        start, stretch = timing.Run(10, 1.01, 0), timing.Run(200, 1.2, 0)
        self.assertAlmostEqual(timing.whole_seconds(start, stretch, 1000), 2)
        self.assertAlmostEqual(timing.further_rate(start, stretch), 1000)
        self.assertIsNone(timing.further_rate(start, timing.Run(200, 1.0, 0)))

    def test_memory_is_the_programs_own(self):
        held = b"1" * (256 << 20)  # by the parent
        method = timing.Method(self.folder / "out", 1, 1)
        job = timing.Job("", lambda n, _: ["-Sc", f"b'1' * ({n} << 20)"], lambda *_: None)
        small, large = (method.once(job, n).mebibytes for n in (1, 65))
        self.assertAlmostEqual(large - small, 64, delta=4)
        self.assertLess(large, len(held) >> 20)

    def test_each_check_passes_its_own_results_alone(self):
        ours, others = self.band(0), self.band(1)
        brief, unit, _ = ours.file.lengths
        for make, items, other_items in (
            (lambda each: each.scan("cpu"), brief, brief),
            (jobs.Jobs.stock_psd, brief, brief),
            (jobs.Jobs.scipy_psd, brief, brief),
            (lambda each: each.split("cpu"), brief, brief),
            (jobs.Jobs.stock_receive, unit, unit),
            (lambda each: each.scan_flag("cpu"), unit, 2 * unit),
            (lambda each: each.extract("cpu"), unit, 2 * unit),
            (lambda each: each.monitor("cpu"), unit, 2 * unit),
        ):
            self.assert_check_tells(make(ours), make(others), items, other_items)
        self.assert_check_tells(ours.receive("cpu"), ours.receive("cpu"), unit, 2 * unit)
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.bind(("127.0.0.1", 0))
            for job in (ours.send(link), ours.socket_loop(link)):
                self.assert_check_tells(job, job, brief, 2 * brief)

    def test_the_check_of_a_filterbank_knows_its_interference(self):
        ours, others = (inputs.Filterbank(self.folder, 512, seed) for seed in (0, 1))
        flagging = (jobs.flag(each, "cpu") for each in (ours, others))
        self.assert_check_tells(*flagging, ours.lengths.unit)

    def test_the_peers_read_each_type_as_the_commands_do(self):
        values = np.random.default_rng(0).integers(0, 120, 200_000)
        for name, kind in (("cu8", "u1"), ("cs8", "i1"), ("cf32", "<f4")):
            with self.subTest(name):
                values.astype(kind).tofile(path := self.folder / f"x.{name}")
                each = jobs.Jobs(inputs.Samples(path, Options(rate=1e6)), 1)
                for job in (each.stock_psd(), each.scipy_psd()):
                    output_of(job, brief := each.file.lengths.brief, self.folder)
                    job.check(brief, self.folder, "")


if __name__ == "__main__":
    gr_unittest.main()
