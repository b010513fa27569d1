# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark's command line and JSON. Its figures are not judged here."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from gnuradio import gr_unittest


def bench(*arguments):
    return subprocess.run(
        ["gpudsp-bench", *arguments], capture_output=True, text=True, check=False
    )


class Bench(gr_unittest.TestCase):
    def test_rows_are_saved_as_json(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows.json")
            run = bench("--device", "cpu", "--only", "cpu/psd", "--json", path)
            self.assertEqual(run.returncode, 0, run.stderr)
            (row,) = json.loads(path.read_bytes())
        self.assertEqual(list(row), ["name", "rate", "baseline", "baseline_rate"])
        self.assertEqual(row["name"], "cpu/psd")
        self.assertGreater(min(row["rate"], row["baseline_rate"]), 0)

    def test_a_file_feeds_the_same_flowgraph_and_passes_its_check(self):
        run = bench("--device", "cpu", "--only", "^file/fft/cpu$")
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertRegex(run.stdout, r"file/fft/cpu +[0-9.]+")

    def test_channelizer_sweep_gives_microseconds_and_points_a_second(self):
        flags = "-M 6 -D 4 --input-type double --filter-type cd --only /1x3000$"
        run = bench("channelizer", *flags.split())
        self.assertEqual(run.returncode, 0, run.stderr)
        batch, length, time, rate = map(float, run.stdout.splitlines()[-1].split())
        self.assertEqual((batch, length), (1, 3000))
        self.assertAlmostEqual(time * rate * 1e3 / (750 * 6), 1, delta=0.25)

    def test_the_python_of_a_sweep_can_be_named(self):
        with mock.patch.dict(os.environ, GPUDSP_PYTHON="echo"):
            run = bench("--device", "cpu", "station")
        self.assertEqual(run.stdout, "-mgnuradio.gpudsp.bench station --device cpu\n")
        with mock.patch.dict(os.environ, GPUDSP_PYTHON="/no/python"):
            run = bench("station")
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr, r"\Agpudsp-bench: cannot run /no/python.*\n\Z")

    def test_a_mistake_gives_one_line(self):
        for arguments, cause in (
            (["--device", "tpu"], "device='tpu'"),
            (["--only", "nothing"], "'nothing'"),
            (["--only", "("], "--only"),
            (["--json", "/"], "cannot write /"),
            (["--fast"], "--fast"),
            (["mixer"], "'mixer'"),
            (["--seed", "2"], "gpudsp-bench sizes"),
            (["sizes", "--device", "cpu"], "needs a GPU"),
            (["-M", "8"], "gpudsp-bench channelizer"),
            (["channelizer", "-M", "8", "-D", "9"], "-D=9"),
            (["channelizer", "--filter-type", "half"], "--filter-type='half'"),
            (["--device", "tpu", "arrays"], "device='tpu'"),
            (["--only=(", "arrays"], "--only"),
            (["arrays", "--only", "nothing"], "'nothing'"),
            (["arrays", "--json", "/"], "'/'"),
            (["arrays", "--fast"], "--fast"),
        ):
            with self.subTest(arguments):
                run = bench(*arguments)
                self.assertEqual(run.returncode, 1)
                self.assertEqual(len(run.stderr.splitlines()), 1, run.stderr)
                self.assertIn(cause, run.stderr)


if __name__ == "__main__":
    gr_unittest.run(Bench)
