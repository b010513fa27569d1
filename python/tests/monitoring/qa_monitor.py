# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp monitor`: its logs, and what they survive."""

import json
import resource
import signal
import time
import tracemalloc
from datetime import datetime

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.monitoring.journal import Journal, sole_writer
from gnuradio.gpudsp.monitoring.monitor import Monitor
from gnuradio.gpudsp.survey import Settings
from scipy.signal import welch

from tests import support as qa
from tests.support.bursts import (
    BURSTS,
    CARRIER,
    CENTRE,
    RATE,
    band,
    logged_events,
    logged_spectra,
    write_sigmf,
)
from tests.support.commands import CommandCase, limited, run
from tests.support.senders import RADIO, needs_radio, needs_zmq, publisher
from tests.survey.qa_measure import ArrayReader

BEFORE_MIDNIGHT = "2026-12-31T23:59:59.6Z"
MASK = "frequency_hz,psd_db\n99500000,-85\n100000000,-85\n100000000,-20\n100500000,-20\n"


class MonitorCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.recording = write_sigmf(self.folder, band(), (0, CENTRE, BEFORE_MIDNIGHT))

    def monitor(self, *flags, source=None, warning=None):
        """The events that it prints."""
        status, out, errors = run(
            "monitor", source or self.recording, "--out", self.out, *flags
        )
        self.assertEqual((status, len(errors)), (0, 1 + bool(warning)), errors)
        self.assertRegex(errors[0], warning or " events? in ")
        return [json.loads(line) for line in out.splitlines()]


@qa.on_every_device
class Logs(MonitorCase):
    def test_spectra_are_scipys_and_files_roll_at_midnight(self):
        # An interval is 25 spectra of 16 segments.
        printed = self.monitor(
            "--interval", "204.8ms", "--averages", 16, "--device", self.device
        )
        lines = logged_spectra(self.out)
        times = ["2026-12-31 23:59:59"] * 2 + ["2027-01-01 00:00:00"] * 3
        self.assertEqual([line[0] for line in lines], times)
        for index, (_, hertz, levels) in enumerate(lines[:4]):
            samples = band()[index * 204_800 :][: 204_800 + 512]
            options = {"nperseg": 1024, "detrend": False, "return_onesided": False}
            offsets, power = np.fft.fftshift(welch(samples, RATE, **options), 1)
            np.testing.assert_allclose(hertz, CENTRE + offsets, 0, 1e-3)
            np.testing.assert_allclose(levels, 10 * np.log10(power), 0, 0.011)
        _, hertz, shares = logged_spectra(self.out, "occupancy")[2]
        self.assertEqual(shares[hertz == CENTRE + CARRIER], 1)
        self.assertAlmostEqual(
            shares[hertz > CENTRE - 50e3][0], 0.09 / 0.2048, delta=0.06
        )
        self.assertLess(np.median(shares), 1e-3)

        self.assertCountEqual(printed, logged_events(self.out))
        bursts = sorted(
            (e for e in printed if e["kind"] == "burst"), key=lambda e: e["start_s"]
        )
        for event, (start, stop, offset) in zip(bursts, BURSTS, strict=True):
            self.assertAlmostEqual(event["start_s"], start, delta=0.01)
            self.assertAlmostEqual(event["duration_s"], stop - start, delta=0.017)
            self.assertAlmostEqual(event["frequency_hz"], CENTRE + offset, delta=1500)
            self.assertAlmostEqual(event["power_db"], -30.5, delta=2)
        self.assertEqual(
            [e["utc"][:21] for e in bursts[:2]],
            ["2026-12-31T23:59:59.7", "2027-01-01T00:00:00.0"],
        )
        self.assertEqual(
            len((self.out / "events-2026-12-31.jsonl").read_text().splitlines()), 1
        )


class Events(MonitorCase):
    def test_a_carrier_is_announced_and_stays_one_across_gaps(self):
        captures = [(n * 250_000, CENTRE, f"2026-03-04T12:00:0{n}Z") for n in range(4)]
        source = write_sigmf(self.folder, band(1, []), *captures)
        begun, ended = self.monitor("--averages", 1, source=source)
        self.assertEqual(
            (begun["ongoing"], ended["ongoing"], begun["id"]), (True, False, ended["id"])
        )
        self.assertEqual(
            (ended["kind"], ended["utc"]), ("steady", "2026-03-04T12:00:00.000000Z")
        )
        self.assertAlmostEqual(ended["duration_s"], 3.25, delta=0.002)

    @qa.needs_recordings
    def test_what_is_announced_ends_with_no_later_start(self):
        events = self.monitor("--channel", 0, source=f"{qa.RECORDINGS}/sigmf_logo")
        starts = {each["id"]: each["start_s"] for each in events if not each["ongoing"]}
        announced = [each for each in events if each["ongoing"]]
        self.assertTrue(announced)
        for each in announced:
            self.assertLessEqual(starts[each["id"]], each["start_s"])

    @needs_zmq
    def test_a_retune_ends_an_interval_and_a_repeated_tag_does_not(self):
        tunings = [(at, 7e6 if at < 600_000 else 14e6) for at in range(0, 10**6, 1000)]
        source = publisher(self, band(), tunings)
        self.monitor("--rate", "1M", "--seconds", 1, source=source)
        self.assertEqual(
            [hertz[512] for _, hertz, _ in logged_spectra(self.out)], [7e6, 14e6]
        )

    def breaches(self, text, *flags):
        (self.folder / "mask.csv").write_bytes(text.encode())
        events = self.monitor(
            "--mask", self.folder / "mask.csv", "--interval", "50ms", *flags
        )
        return [
            (e["start_s"], e["frequency_hz"], e["limit_db"])
            for e in events
            if e["kind"] == "mask"
        ]

    def test_passing_the_mask_is_one_event(self):
        found = self.breaches(MASK, "--averages", 16)
        expected = [(0.2, CENTRE - 200e3, -85), (0.5, CENTRE - 50e3, -85)]
        np.testing.assert_allclose([each[0] for each in found], [0.2, 0.5], 0, 0.05)
        np.testing.assert_allclose(
            [each[1:] for each in found], [each[1:] for each in expected], 0, 6e3
        )
        for saved in (
            "\ufeff" + MASK.replace("\n", "\r\n") + ",\r\n",
            MASK.replace(",", ";").replace("-85", "-85,0").replace("99500", "99.500."),
            MASK.replace("99500000", '"99,500,000.00"'),
            MASK.replace(",", ";").replace("99500000", "99\xa0500\xa0000,0"),
            "Limits for the roof\n\n# " + MASK.replace("-85", "-8.500e+01"),
            MASK.replace(",", "\t").upper().replace("99500000", "99.5M"),
            "note,psd_db,frequency_hz\n"
            + "".join(
                f'"a, b",{line.split(",")[1]},{line.split(",")[0]}\n'
                for line in MASK.splitlines()[:0:-1]
            ),
        ):
            self.assertEqual(self.breaches(saved, "--averages", 16), found)

    def test_bad_masks(self):
        mask = self.folder / "mask.csv"
        for text, cause in (
            ("1,2\n3,4\n", "must name the columns"),
            (MASK + "5,loud\n", "line 6"),
            (MASK + "5,-20,5\n", "line 6: its cells"),
            (MASK + "5,nan\n", "line 6"),
            (MASK[:33], "two points"),
            ("frequency_hz,psd_db\n99.5,-80\n100.5,-80\n", "limits nothing.*in Hz"),
        ):
            mask.write_text(text)
            self.assert_fails(
                ["monitor", self.recording, "--out", self.out, "--mask", mask], cause
            )

    def test_bursts_are_saved_up_to_the_limit_which_counts_earlier_runs(self):
        def saved(events):
            return [self.out / event["file"] for event in events if "file" in event]

        first = saved(self.monitor("--extract", "--as", "cu8"))
        self.assertCountEqual(first, (self.out / "bursts").iterdir())
        self.assertEqual(len(first), 3)
        limit = 1.5 * sum(path.stat().st_size for path in first)
        events = self.monitor(
            "--extract", "--as", "cu8", "--disk-limit", limit, warning="--disk-limit"
        )
        self.assertIn(len(saved(events)), (1, 2))
        self.assertEqual(sum(event["kind"] == "burst" for event in events), 3)
        self.assertLessEqual(
            sum(p.stat().st_size for p in (self.out / "bursts").iterdir()), limit
        )

    def test_mistakes(self):
        command = "monitor", self.recording, "--out", self.out
        self.assert_fails([*command, "--as", "cu8"], "need --extract")
        self.assert_fails([*command, "--interval", 0], "--interval", 2)
        self.assert_fails([*command, "--disk-limit", "much"], "500M or 20G", 2)
        self.out.mkdir(parents=True)
        with sole_writer(self.out):
            self.assert_fails(command, "another monitor")


class Unattended(MonitorCase):
    def logs(self):
        return {path: path.read_bytes() for path in self.out.glob("*-20*")}

    def assert_next_run_goes_on(self):
        before = self.logs()
        self.monitor("--interval", "0.2")
        for path, text in before.items():
            self.assertTrue(path.read_bytes().startswith(text))
        self.assertGreater(len(logged_spectra(self.out)), 4)
        self.assertGreater(len(logged_events(self.out)), 3)

    def test_a_full_disk(self):
        self.addCleanup(
            signal.signal, signal.SIGXFSZ, signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        )
        self.monitor("--interval", "0.2")
        command = "monitor", self.recording, "--out", self.out, "--interval", "0.2"
        with limited(resource.RLIMIT_FSIZE, max(map(len, self.logs().values())) + 5000):
            self.assert_fails(command, "cannot write .*csv: File too large")
        self.assert_next_run_goes_on()

    def test_a_kill(self):
        flags = "--seconds", "1h", "--interval", "20ms", "--extract"
        process = self.launch("monitor", "demo", "--out", self.out, *flags)
        process.stdout.readline()
        process.kill()
        process.wait()
        for path, text in self.logs().items():  # a write may have been under way
            path.write_bytes(text[: text.rfind(b"\n") + 1])
        self.assert_next_run_goes_on()
        self.monitor("--extract")
        self.assertEqual(list(self.out.glob(".*")), [])

    def test_a_line_that_was_cut_joins_no_other(self):
        self.out.mkdir(parents=True)
        (self.out / "events-2027-01-01.jsonl").write_text('{"kind": "bu')
        self.monitor()
        cut, *rest = (self.out / "events-2027-01-01.jsonl").read_text().splitlines()
        self.assertEqual((cut, len([*map(json.loads, rest)])), ('{"kind": "bu', 3))

    @needs_radio
    def test_a_lost_radio_and_sigterm(self):
        def lines():
            return sum(
                text.count(b"\n")
                for path, text in self.logs().items()
                if "spectra" in path.name
            )

        unplugged, began = self.folder / "unplugged", time.time()
        radio = f"{RADIO},noise=-50,unplugged={unplugged}"
        process = self.launch(
            "monitor", radio, "--rate", "1M", "--out", self.out, "--interval", "0.1"
        )
        self.assertTrue(json.loads(process.stdout.readline())["ongoing"])
        unplugged.touch()
        self.assertIn(b"is lost", process.stderr.readline())
        count = lines()
        unplugged.unlink()
        qa.wait_until(lambda: lines() > count + 5, "more lines")
        process.terminate()
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 0)
        # The other signal is the spike at DC.
        _, carrier = (e for e in logged_events(self.out) if e["frequency_hz"] > 100.1e6)
        self.assertAlmostEqual(carrier["frequency_hz"], 100.25e6, delta=1e3)
        self.assertGreater(carrier["duration_s"], 4)
        start = datetime.fromisoformat(carrier["utc"][:19] + "+00:00").timestamp()
        self.assertTrue(began - 1 < start < time.time() - 4)

    def test_memory_is_flat(self):
        def peak(repeats):
            tracemalloc.reset_peak()
            reader = ArrayReader(samples, False, 1 << 16, repeats)
            monitor = Monitor(
                reader, Settings(sensitivity=1), 0.1, Journal(self.folder), len
            )
            monitor.run(lambda: None)
            self.assertEqual(monitor.events, 3 * repeats + 1)
            return tracemalloc.get_traced_memory()[1]

        samples = band()
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.assertLess(peak(100), 32 << 20)  # readings that wait
        self.assertLess(tracemalloc.get_traced_memory()[0], 2 << 20)


if __name__ == "__main__":
    gr_unittest.main()
