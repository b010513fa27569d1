# SPDX-License-Identifier: GPL-3.0-or-later
"""A radio's sweep and a recording's tunings, from the flags to a session's frames."""

import argparse
import json
from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.commands import live

from tests.support.bursts import NOISE_DENSITY_DB, RATE, band, write_sigmf
from tests.support.commands import run
from tests.support.feeds import FeedCase, frames_until, next_frame, wait_for_status
from tests.support.senders import RADIO, needs_radio

EMITTERS = [100.2e6, 100.975e6, 101.5e6, 102.413e6]
NOISY_RADIO = f"{RADIO},noise=-40,settle=0.03,carrier={'+'.join(map(str, EMITTERS))}"
SWEEP = "--rate", "1M", "--sweep", "100M:103M"
AS_SCAN = Settings(nfft=1024, window="hann")


def hertz_of(frame):
    return frame.first_hz + frame.bin_hz * np.arange(len(frame.mean))


def has_row(frame):
    return len(frame.rows)


class SweepCase(FeedCase):
    def view(self, *flags, settings=AS_SCAN):
        parser = argparse.ArgumentParser()
        live.add_arguments(parser)
        source = live.open_source(parser.parse_args(map(str, flags)))
        feed = Session(source, settings, self.device)
        self.addCleanup(feed.close)
        return feed


class Recordings(SweepCase):
    def test_it_agrees_with_a_scan(self):
        captures = [(0, 100e6), (200_000, 100.7e6), (400_000, 103e6)]
        meta = write_sigmf(self.folder, band(0.6, [(0.45, 0.5, -2e5)]), *captures)
        self.assertEqual(run("scan", meta, "--out", self.out)[0], 0)
        hertz, levels = np.loadtxt(self.out / "psd.csv", delimiter=",", skiprows=1).T
        frame = next_frame(self.view(meta, "--once"), has_row)
        (row,) = frame.rows
        is_known = ~np.isnan(row)
        np.testing.assert_allclose((frame.tunings, frame.row_seconds), (3, 0.6))
        np.testing.assert_allclose(hertz_of(frame)[is_known], hertz, 0, 1)
        # Each leaves out its own unfinished spectrum before a retune.
        errors = 10 * np.log10(row[is_known] / frame.rbw) - levels
        self.assertLess(abs(errors).max(), 0.5)
        self.assertLess(abs(errors.mean()), 0.01)

    def test_its_occupancy_agrees_with_a_scan(self):
        meta = write_sigmf(self.folder, band(), (0, 100e6), (400_000, 100.7e6))
        self.assertEqual(run("scan", meta, "--flag", "--out", self.out)[0], 0)
        scanned = np.loadtxt(self.out / "psd.csv", delimiter=",", skiprows=1)[:, 3]
        feed = self.view(meta, "--once", settings=replace(AS_SCAN, flagger=True))
        self.assertGreater(scanned.max(), 0.9)
        np.testing.assert_allclose(next_frame(feed, has_row).occupancy, scanned, 0, 0.03)

    def test_a_signal_about_as_weak_as_the_noise_is_not_listed(self):
        samples = band(0.8, [])
        spectrum = np.fft.fft(samples)
        hertz = np.fft.fftfreq(len(samples), 1 / RATE)
        for centre, snr in ((-2e5, 1.0), (2e5, 10.0)):
            spectrum[abs(hertz - centre) < 2e4] *= np.sqrt(1 + snr)
        samples = np.fft.ifft(spectrum).astype(np.complex64)
        meta = write_sigmf(self.folder, samples, (0, 100e6), (400_000, 102e6))
        feed = self.view(meta, "--once", settings=replace(AS_SCAN, signals=True))
        wait_for_status(feed, lambda status: status.ended)
        found = [(each.low + each.high) / 2 for each in feed.status().signals]
        np.testing.assert_allclose(
            found, [100.125e6, 100.2e6, 102.125e6, 102.2e6], 0, 3000
        )

    def test_a_loop_gives_a_row_for_each_pass(self):
        meta = write_sigmf(self.folder, band(0.1, []), (0, 100e6), (50_000, 101e6))
        feed = self.view(meta)
        frames = frames_until(feed, lambda f: f.first_row + len(f.rows) >= 3)
        rows = np.concatenate([each.rows for each in frames])
        np.testing.assert_allclose(rows[1:3], rows[[0, 0]], 1e-4)
        self.assertEqual(len({each.epoch for each in frames}), 1)

    def test_a_tuning_that_is_too_short_for_the_fft_is_told(self):
        meta = write_sigmf(self.folder, band(0.1, []), (0, 100e6), (3000, 101e6))
        feed = self.view(meta)
        with self.assertLogs("gnuradio.gpudsp") as logs:
            feed.configure(replace(AS_SCAN, nfft=4096))
            wait_for_status(feed, lambda status: status.problem and logs.output)
        self.assertRegex(feed.status().problem, "only 3000 samples.* need 4096")
        feed.configure(AS_SCAN)
        wait_for_status(feed, lambda status: not status.problem)

    def test_a_rate_that_changes_is_followed_and_not_stitched(self):
        meta = write_sigmf(self.folder, band(0.4, []), (0, 100e6), (200_000, 101e6))
        fields = json.loads(meta.read_text())
        fields["captures"][1]["sdrangel:sample_rate"] = 5e5
        meta.write_text(json.dumps(fields))
        frame = next_frame(self.view(meta), lambda f: f.center_freq == 101e6)
        self.assertEqual((frame.tunings, frame.samp_rate), (1, 5e5))

    def test_mistakes(self):
        for command in (["view"], ["serve", "--port", 0]):
            self.assert_fails([*command, "--sweep", "88M:108M"], "is for a radio")
            self.assert_fails([*command, "--dwell", "1"], "need --sweep")


@needs_radio
class Radio(SweepCase):
    def assert_shows_only_the_emitters(self, frame, power):
        distances = abs(hertz_of(frame)[:, None] - EMITTERS)
        found = power @ (distances < 4e3) * frame.bin_hz / frame.rbw
        np.testing.assert_allclose(found, 1e-4, 0.08)
        return 10 * np.log10(power[distances.min(1) > 8e3] / frame.rbw) - NOISE_DENSITY_DB

    def test_passes_have_no_seams_and_the_holds_no_spikes(self):
        feed = self.view(NOISY_RADIO, *SWEEP)
        frames = frames_until(feed, lambda f: f.first_row + len(f.rows) >= 2)
        frame = frames[-1]
        np.testing.assert_allclose(hertz_of(frame), 100e6 + np.arange(3073) * RATE / 1024)
        self.assertEqual({(f.epoch, f.tunings) for f in frames}, {(frame.epoch, 8)})
        self.assertAlmostEqual(frame.row_seconds, 8 * 0.15)
        for row in np.concatenate([each.rows for each in frames]):
            noise = self.assert_shows_only_the_emitters(frame, row)
            self.assertLess(abs(noise).max(), 3)
            self.assertLess(abs(np.convolve(noise, np.ones(64) / 64, "valid")).max(), 0.6)
        hold = np.fmax.reduce([each.maximum for each in frames])
        is_noise = abs(hertz_of(frame)[:, None] - EMITTERS).min(1) > 8e3
        highest = 10 * np.log10(hold[is_noise].max() / frame.rbw)
        self.assertLess(highest, NOISE_DENSITY_DB + 15)

    def test_the_dwell_grows_with_the_fft(self):
        feed = self.view(NOISY_RADIO, *SWEEP, "--dwell", "30ms")
        for nfft in (1024, 65536):
            feed.configure(replace(AS_SCAN, nfft=nfft))
            frame = next_frame(
                feed,
                lambda f, nfft=nfft: (
                    f.settings.nfft == nfft and np.isfinite(f.mean).all()
                ),
            )
            self.assert_shows_only_the_emitters(frame, frame.mean)

    def test_only_the_gain_can_be_set(self):
        feed = self.view(RADIO, "--rate", "1M", "--sweep", "100M:100.9M")
        tuner = feed.status().tuner
        self.assertEqual((tuner.frequency_range, tuner.rate_range), (None, None))
        for name, value in (("frequency", 200e6), ("rate", 2e6), ("gain", 20)):
            feed.control(name, value)
        frame = next_frame(feed, lambda f: np.nanmax(f.mean) > 0.005)
        feed.control("gain", 0)  # whose holds must not have the higher gain's
        next_frame(feed, lambda f: f.epoch != frame.epoch)
        self.assertEqual((frame.samp_rate, frame.first_hz), (RATE, 100e6))

    def test_the_signals_are_the_emitters(self):
        feed = self.view(NOISY_RADIO, *SWEEP, settings=replace(AS_SCAN, signals=True))
        next_frame(feed, lambda f: f.first_row + len(f.rows) >= 2)
        found = [(each.low + each.high) / 2 for each in feed.status().signals]
        np.testing.assert_allclose(found, EMITTERS, 0, 1500)

    def test_it_goes_on_when_a_lost_radio_is_back(self):
        unplugged = self.folder / "unplugged"
        feed = self.view(f"{NOISY_RADIO},unplugged={unplugged}", *SWEEP)
        next_frame(feed)
        with self.assertLogs("gnuradio.gpudsp"):
            unplugged.touch()
            wait_for_status(feed, lambda status: "is lost" in status.problem)
            unplugged.unlink()
            frame = next_frame(feed, lambda f: f.first_row + len(f.rows) >= 2)
        self.assert_shows_only_the_emitters(frame, frame.rows[-1])

    def test_seconds_end_it_after_a_whole_pass(self):
        feed = self.view(
            NOISY_RADIO,
            *SWEEP,
            "--seconds",
            "1ms",
            "--dwell",
            "1ms",
            settings=replace(AS_SCAN, nfft=65536),
        )
        wait_for_status(feed, lambda status: status.ended)
        frame = next_frame(feed, has_row)
        (row,) = frame.rows
        self.assert_shows_only_the_emitters(frame, row)


if __name__ == "__main__":
    gr_unittest.main()
