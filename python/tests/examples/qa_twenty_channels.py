# SPDX-License-Identifier: GPL-3.0-or-later
"""Both examples of receiving hear each of the synthetic band's callers."""

import csv

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.sources import synthetic
from scipy.io import wavfile

from tests import support as qa
from tests.support.commands import PROGRAM
from tests.support.examples import EXAMPLES, ExampleCase
from tests.support.transmitters import heard

FRAME_S = synthetic.FRAME / synthetic.RATE
CALL_S = synthetic.CALL_FRAMES * FRAME_S


class TwentyChannels(ExampleCase):
    @qa.needs_grc
    def test_each_track_holds_its_call_and_silence(self):
        self.assertEqual(self.run_grc("twenty_channels").count("(open . #t)"), 20)
        rate, tracks = wavfile.read(self.folder / "channels.wav")
        self.assertEqual((rate, tracks.shape), (8000, (80_000, 20)))
        for caller, audio in zip(synthetic.CALLERS, tracks.T / 32768, strict=True):
            start, sounding = caller.first_frame * FRAME_S, np.flatnonzero(audio)
            self.assertAlmostEqual(sounding[0] / rate, start + 0.03, delta=0.011)
            self.assertAlmostEqual(
                sounding[-1] / rate, start + CALL_S + 0.05, delta=0.011
            )
            amplitude, sinad = heard(audio[sounding[0] + 400 :][:rate], rate, caller.tone)
            self.assertAlmostEqual(amplitude, 0.6, delta=0.025)
            self.assertGreater(sinad, 20)

    def test_the_list_of_channels_gives_a_file_for_each_call(self):
        flags = "--list", EXAMPLES / "twenty_channels.csv", "--seconds", "10"
        self.execute(*PROGRAM, "receive", "demo", *flags, "--out", "calls")
        with (self.folder / "calls" / "transmissions.csv").open() as file:
            rows = list(csv.DictReader(file))
        for caller, row in zip(synthetic.CALLERS, rows, strict=True):
            self.assertEqual(float(row["frequency_hz"]), synthetic.CENTRE + caller.offset)
            self.assertAlmostEqual(
                float(row["start_s"]), caller.first_frame * FRAME_S - 0.01, delta=0.011
            )
            noise = synthetic.NOISE_DENSITY + 10 * np.log10(12_250)
            self.assertAlmostEqual(float(row["snr_db"]), caller.level - noise, delta=0.5)


if __name__ == "__main__":
    gr_unittest.main()
