# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of `gpudsp receive` share: a band, and reading the results."""

import csv
import wave

import numpy as np

from tests.support.commands import CommandCase, run
from tests.support.transmitters import fm, hiss, instants, keyed

RATE, CENTRE = 240e3, 446e6
RAW = "--format", "cf32", "--rate", "240k", "--freq", "446M"
COLUMNS = ["start_s", "duration_s", "frequency_hz", "name", "snr_db", "utc", "file"]


def band(seconds, *calls, rate=RATE, noise_db=-70):
    """Each call is an offset, its spans of time, and its tones as for `fm`."""
    time = instants(seconds, rate)
    samples = hiss(len(time), noise_db)
    for offset, spans, *tones in calls:
        samples += 0.03 * keyed(time, *spans) * fm(time, *tones, offset=offset)
    return samples.astype(np.complex64)


class ReceiveCase(CommandCase):
    def save(self, samples, name="band_446M_240k.cf32"):
        samples.astype(np.complex64).tofile(self.folder / name)
        return self.folder / name

    def save_list(self, text):
        (self.folder / "list.csv").write_text(text, encoding="utf-8")
        return "--list", self.folder / "list.csv"

    def receive(self, source, *flags):
        status, self.printed, errors = run("receive", source, "--out", self.out, *flags)
        self.assertEqual((status, errors), (0, []))
        return self.rows()

    def rows(self):
        """Those of transmissions.csv, each with its `audio` and `rate`. Every WAV file
        must be whole, and have its row."""
        with (self.out / "transmissions.csv").open(encoding="utf-8", newline="") as file:
            reader = csv.DictReader(file)
            rows = list(reader)
        self.assertEqual(reader.fieldnames, COLUMNS)
        self.assertCountEqual(
            [row["file"] for row in rows], [path.name for path in self.out.glob("*.wav")]
        )
        for row in rows:
            row.update({key: float(row[key]) for key in COLUMNS[:3]})
            row["audio"], row["rate"] = self.read_wav(self.out / row["file"])
            self.assertAlmostEqual(
                len(row["audio"]) / row["rate"], row["duration_s"], delta=6e-4
            )
        return sorted(rows, key=lambda row: (row["frequency_hz"], row["start_s"]))

    def read_wav(self, path):
        with wave.open(str(path)) as file:
            self.assertEqual(path.stat().st_size, 44 + 2 * file.getnframes())
            audio = np.frombuffer(file.readframes(file.getnframes()), np.int16)
            return audio / 16384, file.getframerate()

    def assert_spans(self, rows, *wanted):
        """Each is an offset, a start and an end, which its file must just cover."""
        self.assertEqual(
            [row["frequency_hz"] - CENTRE for row in rows], [each[0] for each in wanted]
        )
        for row, (_, start, end) in zip(rows, wanted, strict=True):
            self.assertTrue(
                start - 0.035 <= row["start_s"] <= start, (row["start_s"], start)
            )
            self.assertAlmostEqual(row["start_s"] + row["duration_s"], end, delta=0.04)
