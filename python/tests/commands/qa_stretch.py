# SPDX-License-Identifier: GPL-3.0-or-later
"""--start and --seconds on files: what is read, and what the results say of its place."""

import json
from contextlib import closing
from fractions import Fraction

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp import flag_types
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import Mode, Options, open_source, synthetic
from gnuradio.gpudsp.sources.formats import times

from tests import support as qa
from tests.support.feeds import tone
from tests.support.recordings import drain, playing
from tests.support.results import SPLIT, ResultCase
from tests.support.senders import named_pipe

LATE = "2026-12-31T23:59:59.95Z"


class StretchCase(ResultCase):
    def sigmf(self, samples, *captures, **more):
        fields = {"core:datatype": "cf32_le", "core:sample_rate": 1e6} | more
        samples.astype(np.complex64).tofile(self.folder / "in.sigmf-data")
        meta = self.folder / "in.sigmf-meta"
        meta.write_text(json.dumps({"global": fields, "captures": captures}))
        return str(meta)


def capture(start, **fields):
    return {f"core:{k}": v for k, v in (fields | {"sample_start": start}).items()}


class Reading(StretchCase):
    def test_captures_count_end_to_end_at_their_own_rates(self):
        rates = {0: 100, 200: 1000, 1200: 10}  # 2 s, 1 s and 5 s
        captures = [capture(at) | {"sdrangel:sample_rate": r} for at, r in rates.items()]
        meta = self.sigmf(np.arange(1250), *captures)
        for start, seconds, first, end in [
            (None, 0.5, 0, 50),
            (1.5, 1, 150, 700),
            (1.999, 1, 200, 1200),
            (2, 1, 200, 1200),
            (1, 2.5, 100, 1205),
            (2.25, None, 450, 1250),
            (7.9, 0.1, 1249, 1250),
        ]:
            options = Options(start=start, seconds=seconds)
            with (
                self.subTest(start=start, seconds=seconds),
                self.assertNoLogs(),
                closing(open_source(meta, options, Mode(follows_changes=True))) as source,
            ):
                self.assertEqual(
                    (source.start_index, source.samples), (first, end - first)
                )
                got = drain(source.block(), np.complex64).items[:, 0]
                np.testing.assert_array_equal(got, np.arange(first, end))

    def test_a_loop_repeats_only_the_stretch(self):
        meta = self.sigmf(np.arange(5000), capture(0))
        for name, start, expected in [
            (meta, 0.002, np.arange(2000, 3000)),
            ("demo", 100, synthetic.band(1000, 10**8)),
        ]:
            options = Options(rate=1e6, start=start, seconds=0.001)
            source = open_source(name, options, Mode(realtime=True, loop=True))
            with closing(source), playing(source.block(), np.complex64) as (_, sink):
                qa.wait_until(lambda: len(sink) >= 3000, "three passes")
            np.testing.assert_array_equal(sink.items[:3000, 0], np.tile(expected, 3))

    def test_a_seek_stays_in_the_stretch(self):
        meta = self.sigmf(np.arange(5000), capture(0))
        with closing(open_source(meta, Options(rate=1000, start=2, seconds=1))) as source:
            source.control("position", 0.75)
            self.assertEqual((source.elapsed(), source.duration), (0.75, 1))
            got = drain(source.block(), np.complex64).items[:, 0]
        np.testing.assert_array_equal(got, np.arange(2750, 3000))

    def test_the_demo_keeps_its_length_unless_it_is_given_one(self):
        for seconds, samples in ((None, 4_800_000), (10, 24_000_000)):
            source = open_source("demo", Options(start=3600, seconds=seconds))
            self.assertEqual(source.samples, samples)


class Results(StretchCase):
    def test_times_carry_over(self):
        for text, seconds, expected in [
            (LATE, Fraction(1, 20), "2027-01-01T00:00:00Z"),
            (
                "2026-01-01T01:00:00+01:00",
                Fraction(259201, 3),
                "2026-01-02T00:00:00.333333333Z",
            ),
            ("2026-01-01T00:00:09.000000000001Z", 1, "2026-01-01T00:00:10.000000000001Z"),
            ("noon", 1, "noon"),
        ]:
            self.assertEqual(times.later(text, seconds), expected)

    def test_a_stretch_within_one_tuning_needs_no_capture(self):
        samples = (qa.noise(300_000) / 4).astype(np.complex64)
        second = capture(100_000, frequency=2e6, datetime=LATE)
        meta = self.sigmf(
            samples, capture(0, frequency=1e6), second, capture(250_000, frequency=3e6)
        )
        self.succeed("split", meta, "--start", 0.175, "--seconds", 0.05, *SPLIT)
        self.assert_split(samples[175_000:225_000], 1e6, 2e6)
        self.assertEqual(self.channel()[1]["core:datetime"], "2027-01-01T00:00:00.025Z")
        self.succeed("scan", meta, "--capture", 1, "--start", 0.1)
        self.assert_scanned(samples[200_000:250_000], 1e6, 2e6)
        command = ["split", meta, "--out", self.out, "--start", 0.175, *SPLIT]
        self.assert_fails(command, r"2 tunings, from 2 MHz to 3 MHz.*\(0 to 2\)")

    def test_events_keep_the_indices_of_the_whole_source(self):
        samples = (qa.noise(300_000) / 4).astype(np.complex64)
        samples[200_000:205_000] += tone(5000, 0.2, 0.3)
        meta = self.sigmf(samples, capture(7000, datetime=LATE), **{"core:offset": 7000})
        samples.tofile(self.folder / "raw.cf32")
        for source, offset, time in [
            (meta, 7000, "2027-01-01T00:00:00.1Z"),
            (self.folder / "raw.cf32", 0, None),
            (named_pipe(self, samples), 0, None),
        ]:
            self.succeed("scan", source, "--rate", "1M", "--flag", "--start", 0.15)
            found = json.loads((self.out / "events.sigmf-meta").read_text())
            (first,), (burst,) = found["captures"], found["annotations"]
            self.assertEqual(found["global"]["core:offset"], offset)
            self.assertEqual(first["core:sample_start"], offset + 150_000)
            self.assertEqual(first.get("core:datetime"), time)
            self.assertAlmostEqual(
                burst["core:sample_start"], offset + 200_000, delta=1024
            )

    def test_a_bad_sample_is_placed_in_the_whole_file(self):
        samples = np.ones(10_000)
        samples[5000] = np.nan
        command = ["scan", self.sigmf(samples, capture(0)), "--out", self.out]
        self.assert_fails(
            [*command, "--start", "5ms"], r"samples 5000 and 6023 \(0.005 s\)"
        )

    def test_a_file_that_ends_too_soon(self):
        flags = "--start", "10ms", "--seconds", "1min"
        warning = "ends after 0.00875 of the 60 s asked for"
        self.succeed("scan", self.recording, *flags, warning=warning)
        samples = ((self.stored - 127.5) / 128).view(complex)
        self.assert_scanned(samples[16_000:], 1.6e6, 868.95e6)


class Mistakes(StretchCase):
    def test_spellings(self):
        for text in ("90", "9e1", "90s", "90 S", "1.5min", "0.025h", "90000ms"):
            self.assertAlmostEqual(flag_types.seconds(text), 90)

    def test_in_flags(self):
        writers = [["scan"], ["split", "--channels=2"]]
        for command in (
            *([*c, "--out", self.out] for c in writers),
            ["view"],
            ["serve", "--port=0"],
        ):
            for flags, pattern, status in [
                ("--start -1", "--start: -1 is not from 0 to", 2),
                ("--start nan", "--start: nan is not from 0 to", 2),
                ("--seconds 5m", "'5m' is not a number.*such as 2.5, 300ms, 5min", 2),
                ("--seconds 0", "--seconds 0 is less than one sample at 1.6 MS/s", 1),
                ("--start 0.01875", "ends at 0.01875 s, so --start 0.01875 leaves no", 1),
                ("--start 1e9 --seconds 1e9 --rate 1e12", "leaves no samples", 1),
                ("--agc", "are for a radio, and .* is not one", 1),
                ("--gain 3", "--gain is for a radio", 1),
            ]:
                with self.subTest(command[0], flags=flags):
                    self.assert_fails(
                        [*command, self.recording, *flags.split()], pattern, status
                    )
        self.assertFalse(self.out.exists())
        self.assert_fails(["view", "tcp://127.0.0.1:1", "--start", 1], "takes no flags")

    def test_in_python(self):
        for name in ("demo", str(self.recording)):
            for option in ("start", "seconds"):
                for value in (-1, np.nan):
                    with self.assertRaises(GpudspError) as caught:
                        open_source(name, Options(**{option: value}))
                    self.assertEqual(caught.exception.args[0].name, option)


if __name__ == "__main__":
    gr_unittest.main()
