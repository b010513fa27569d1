# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs each file in examples/ and checks what it gives.

NAME.* needs a test_NAME here, or a file qa_NAME.py.
"""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.sources import synthetic

from tests import support as qa
from tests.support.channels import formula
from tests.support.examples import EXAMPLES, ExampleCase


class Examples(ExampleCase):
    def test_every_example_has_a_test(self):
        names = {path.stem for path in EXAMPLES.glob("*.*")}
        self.assertTrue(names)
        for name in names:
            own_file = Path(__file__).with_name(f"qa_{name}.py")
            self.assertTrue(hasattr(self, f"test_{name}") or own_file.exists(), name)

    def assert_workers_got_every_sample(self):
        band = synthetic.band(round(synthetic.SECONDS * synthetic.RATE))
        for station in synthetic.STATIONS:
            channel = station.channel % synthetic.CHANNELS
            got = np.fromfile(self.folder / f"channel_{channel}.cf32", np.complex64)
            self.assert_close(got, formula(band, channel, synthetic.CHANNELS), 1e-5)

    def test_channels_to_workers(self):
        output = self.run_python("channels_to_workers")
        self.assertEqual(output.count("from tcp://127.0.0.1:"), len(synthetic.STATIONS))
        self.assert_workers_got_every_sample()

    def test_workers_started_by_hand(self):
        script = EXAMPLES / "channels_to_workers.py"
        with subprocess.Popen(
            [sys.executable, script, "--listen", "127.0.0.1"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as sender:
            printed = (line for line in sender.stdout if "--work" in line)
            jobs = [next(printed).split()[2:] for _ in synthetic.STATIONS]
            workers = [
                subprocess.Popen([sys.executable, script, *job], cwd=self.folder)
                for job in jobs
            ]
            for worker in workers:
                self.addCleanup(worker.kill)
            for worker in workers:
                self.assertEqual(worker.wait(qa.WAIT_SECONDS), 0)
            sender.communicate("\n")
        self.assertEqual(sender.returncode, 0)
        self.assert_workers_got_every_sample()

    def test_array_session(self):
        has_cupy = not gpudsp.cuda_problem() and importlib.util.find_spec("cupy")
        for flags in [[], ["--cupy"]] if has_cupy else [[]]:
            output = self.run_python("array_session", *flags)
            peak, noise = re.search(r"peak: (\S+) Hz\nnoise: (\S+)", output).groups()
            self.assertAlmostEqual(float(peak), -600e3, delta=2.4e6 / 4096)
            self.assertAlmostEqual(float(noise), -120, delta=1)
            for station in synthetic.STATIONS:
                self.assertIn(
                    f"{station.channel}: a tone of {station.tone:.0f} Hz", output
                )
            self.assertIn(f"{(2_400_000 - 512) // (512 * 16)} spectra of 1024", output)

    @qa.needs_grc
    def test_channel_power(self):
        self.run_grc("channel_power")
        power = np.fromfile(self.folder / "power.f32", np.float32).reshape(-1, 50)
        band = synthetic.band(4_800_000)
        for channel in (3, 28, 45):
            wanted = (np.abs(formula(band, channel, 50)) ** 2).reshape(200, -1).mean(1)
            self.assert_close_db(power[:, channel], 10 * np.log10(wanted))

    def test_measure_tone(self):
        output = self.run_python("measure_tone")
        found = re.search(r"tone: (\S+) dBFS at (\S+) Hz\nnoise: (\S+) dBFS/Hz", output)
        self.assertIsNotNone(found, output)
        power, frequency, density = map(float, found.groups())
        self.assertAlmostEqual(power, 20 * np.log10(0.1), delta=0.02)
        self.assertAlmostEqual(frequency, -312_345, delta=2.4e6 / 4096)
        self.assertAlmostEqual(density, 10 * np.log10(0.01**2 / 2.4e6), delta=0.1)

    @qa.needs_grc
    def test_tone_in_noise(self):
        self.run_grc("tone_in_noise")
        mean, peak = (
            np.fromfile(self.folder / name, np.float32).reshape(-1, 1024)
            for name in ("mean.f32", "max.f32")
        )
        self.assertEqual(len(mean), (1_024_000 - 512) // (512 * 256))
        # Bins are 1 kHz apart, and a Hann window's noise bandwidth is 1.5 bins.
        np.testing.assert_array_equal(mean.argmax(1), 512 + 100)
        np.testing.assert_allclose(mean.max(1), 10 * np.log10(0.5**2 / 1500), atol=0.02)
        density = 10 * np.log10(0.1**2 / 1_024_000)
        np.testing.assert_allclose(np.median(mean, 1), density, atol=0.1)
        # The median of the largest of n exponential variables is ln(n / ln 2) means.
        crest = 10 * np.log10(np.log(256 / np.log(2)))
        np.testing.assert_allclose(np.median(peak, 1), density + crest, atol=0.2)


if __name__ == "__main__":
    gr_unittest.main()
