# SPDX-License-Identifier: GPL-3.0-or-later
"""Several tunings as one spectrum: a recording's, and a radio's sweep."""

import json
import signal

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.bursts import (
    CARRIER,
    NOISE_DENSITY_DB,
    RATE,
    band,
    logged_events,
    logged_spectra,
    write_sigmf,
)
from tests.support.commands import needs_sigmf, run
from tests.support.results import ResultCase
from tests.support.senders import RADIO, needs_radio

EMITTERS = [100.2e6, 100.975e6, 101.5e6, 102.413e6]
# The second is at a tuning's own centre, and the third between two pairs of tunings.
NOISY_RADIO = f"{RADIO},noise=-40,settle=0.03,carrier={'+'.join(map(str, EMITTERS))}"
SWEEP = "--rate", "1M", "--sweep", "100M:103M"


class SweepCase(ResultCase):
    def table(self):
        return np.loadtxt(self.out / "psd.csv", delimiter=",", skiprows=1).T

    def events(self):
        """Each one's middle, label, first sample and length."""
        marks = json.loads((self.out / "events.sigmf-meta").read_text())["annotations"]
        return sorted(
            (
                (each["core:freq_lower_edge"] + each["core:freq_upper_edge"]) / 2,
                each["core:label"],
                each["core:sample_start"],
                each["core:sample_count"],
            )
            for each in marks
        )


@qa.on_every_device
class Recordings(SweepCase):
    def test_tunings_are_stitched_and_gaps_left_out(self):
        centres = [100e6, 100.7e6, 200e6] * 2
        captures = [(n * 200_000, centre) for n, centre in enumerate(centres)]
        meta = write_sigmf(self.folder, band(1.2, [(0.45, 0.5, -2e5)]), *captures)
        self.assertIn(
            "3 tunings",
            self.succeed("scan", meta, "--flag", "--device", self.device),
        )
        hertz, levels, cleaned, occupancy = self.table()
        self.assertEqual(len(hertz), 1741 + 1024)
        np.testing.assert_allclose(cleaned, NOISE_DENSITY_DB, 0, 1.2)
        carriers = np.array(centres[:3]) + CARRIER
        for carrier in carriers:
            near = abs(hertz - carrier) < 3e3
            self.assertAlmostEqual(
                (10 ** (levels[near] / 10)).sum() * RATE / 1024 / 1e-4, 1, delta=0.03
            )
            self.assertEqual(occupancy[near].max(), 1)
        *first, burst, last = self.events()
        self.assertEqual([each[1] for each in (*first, last)], ["steady"] * 3)
        np.testing.assert_allclose([each[0] for each in (*first, last)], carriers, 0, 1e3)
        np.testing.assert_allclose(
            (burst[0], *burst[2:]), (199.8e6, 450_000, 50_000), 0, 4096
        )


class Files(SweepCase):
    @needs_sigmf
    def test_the_events_list_the_tunings(self):
        meta = write_sigmf(self.folder, band(), (0, 100e6), (400_000, 101e6))
        status, _, _ = run("scan", meta, "--flag", "--out", self.out)
        self.assertEqual((status, len(self.results())), (0, 6))
        self.assert_valid_sigmf(1)
        captures = json.loads((self.out / "events.sigmf-meta").read_text())["captures"]
        self.assertEqual(captures, json.loads(meta.read_text())["captures"])

    def test_mistakes(self):
        command = "scan", "--out", self.out
        meta = write_sigmf(self.folder, band(0.01, []), (0, 100e6), (5000, 1e11))
        self.assert_fails([*command, meta], "bins.*smaller --nfft")
        meta = write_sigmf(self.folder, band(0.01, []), (0, 100e6), (5000, 101e6))
        self.assert_fails(
            [*command, meta, "--averages", 9], "no tuning for a whole spectrum"
        )
        self.assert_fails([*command, meta, "--sweep", "88M:108M"], "is for a radio")
        self.assert_fails([*command, meta, "--sweep", "108M:88M"], "LOW:HIGH", 2)
        self.assert_fails([*command, meta, "--dwell", "1"], "need --sweep")


@needs_radio
class Radio(SweepCase):
    def assert_shows_only_the_emitters(self, hertz, levels):
        """The mock's DC spike, its edges and what it hears as it settles are all gone."""
        np.testing.assert_allclose(hertz, 100e6 + np.arange(3073) * RATE / 1024, 0, 1)
        distances = abs(hertz[:, None] - EMITTERS)
        power = 10 ** (levels / 10) * RATE / 1024
        np.testing.assert_allclose(power @ (distances < 4e3), 1e-4, 0.06)
        noise = levels[distances.min(axis=1) > 8e3] - NOISE_DENSITY_DB
        self.assertLess(abs(noise).max(), 2.5)
        self.assertLess(abs(np.convolve(noise, np.ones(64) / 64, "valid")).max(), 0.45)

    def test_a_scan_makes_one_pass_with_no_seams(self):
        self.assertIn("8 tunings", self.succeed("scan", NOISY_RADIO, *SWEEP, "--flag"))
        self.assert_shows_only_the_emitters(*self.table()[:2])
        np.testing.assert_allclose([each[0] for each in self.events()], EMITTERS, 0, 1500)

    def test_what_is_not_dropped_shows(self):
        self.succeed(
            "scan", NOISY_RADIO.replace("0.03", "0.1"), *SWEEP, "--flag", "--settle", 0
        )
        self.assertGreater(len(self.events()), len(EMITTERS))

    def test_a_monitor_logs_each_pass_and_each_emitter_once(self):
        def passes():
            return sum(p.read_text().count("\n") for p in self.out.glob("spectra-*"))

        process = self.launch(
            "monitor", NOISY_RADIO, *SWEEP, "--out", self.out, "--interval", "1ms"
        )
        qa.wait_until(lambda: passes() >= 2, "two passes")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 0)
        for _, hertz, levels in logged_spectra(self.out)[:2]:
            self.assert_shows_only_the_emitters(hertz, levels)
        for is_ongoing in (True, False):
            found = [
                e["frequency_hz"]
                for e in logged_events(self.out)
                if e["ongoing"] == is_ongoing
            ]
            np.testing.assert_allclose(sorted(found), EMITTERS, 0, 1500)

    def test_a_span_that_the_radio_cannot_reach(self):
        command = "scan", RADIO, "--out", self.out, "--sweep"
        self.assert_fails([*command, "1G:2G"], "frequency|tune")
        self.assert_fails([*command, "1G:900G"], "tunings at this rate")
        self.assert_fails([*command, "88M:108M", "--freq", "90M"], "takes no --freq")


if __name__ == "__main__":
    gr_unittest.main()
