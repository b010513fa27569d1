# SPDX-License-Identifier: GPL-3.0-or-later
"""Radios, on a mock driver that has the quirks of the real ones."""

import argparse
import time
from dataclasses import replace
from functools import partial

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.remote import wire
from gnuradio.gpudsp.analyzer.session import Session
from gnuradio.gpudsp.commands import live
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources.controls import Tuner

from tests.support.feeds import (
    FLAT,
    FeedCase,
    frames_until,
    next_frame,
    peak_hz,
    wait_for_status,
)
from tests.support.recordings import PACKAGE_LOG
from tests.support.senders import RADIO, needs_radio


def level(frame):
    return round(10 * np.log10(frame.mean.max() + 1e-30), 1)


@needs_radio
class Radios(FeedCase):
    def assert_hears_the_carrier(self, frame):
        """Only it, and at one level."""
        self.assertLessEqual(abs(peak_hz(frame) - 100.25e6), frame.bin_hz / 2)
        self.assertGreater(frame.minimum.max(), 0.99 * frame.maximum.max())

    def open_with(self, arguments, flags):
        parser = argparse.ArgumentParser()
        live.add_arguments(parser)
        self.log = self.folder / "calls"
        args = parser.parse_args([f"{RADIO},log={self.log},{arguments}", *flags.split()])
        feed = Session(live.open_source(args), FLAT, self.device)
        self.addCleanup(feed.close)
        return feed

    def calls(self):
        return self.log.read_text().split()

    def test_controls(self):
        feed = self.open_with("", "--rate 1M --freq 100.1M --gain 10")
        tuner = Tuner(10, (24e6, 1.7e9), (250e3, 3.2e6), (0, 40))
        self.assertEqual(feed.status().tuner, tuner)
        for name, value, wanted in (
            ("gain", 10, (100.1e6, 1e6, -30)),
            ("frequency", 100_400_400, (100.4e6, 1e6, -30)),
            ("rate", 800e3, (100.4e6, 900e3, -30)),
            ("gain", 99, (100.4e6, 900e3, 0)),
        ):
            feed.control(name, value)

            def has_changed(frame, wanted=wanted):
                db = round(10 * np.log10(frame.mean.max()), 1)
                return (frame.center_freq, frame.samp_rate, db) == wanted

            for frame in frames_until(feed, has_changed):
                self.assert_hears_the_carrier(frame)
        status = feed.status()
        self.assertEqual(
            (status.overflows, status.problem, status.tuner.gain), (0, "", 40)
        )

    def test_no_sample_of_a_slow_retune_passes_for_the_old_tuning(self):
        def slowly(read_state):
            time.sleep(0.2)  # as a driver that asks the hardware
            read_state()

        feed = self.open_with("", "--rate 1M --freq 100.1M")
        next_frame(feed)
        feed._source._read_state = partial(slowly, feed._source._read_state)
        feed.control("frequency", 100.4e6)
        for frame in frames_until(feed, lambda f: f.center_freq == 100.4e6):
            self.assert_hears_the_carrier(frame)

    def test_a_stretch_takes_controls_and_new_settings(self):
        feed = self.open_with("", "--rate 1M --start 0.2 --seconds 1h")
        self.assert_hears_the_carrier(next_frame(feed))
        feed.control("frequency", 100.1e6)
        self.assert_hears_the_carrier(
            next_frame(feed, lambda f: f.center_freq == 100.1e6)
        )
        feed.configure(replace(FLAT, nfft=256))
        self.assert_hears_the_carrier(next_frame(feed, lambda f: len(f.mean) == 256))

    def test_overflows_are_counted(self):
        feed = self.open(RADIO + ",overflows=3")
        wait_for_status(feed, lambda status: status.overflows)
        next_frame(feed, lambda frame: frame.first_row > 60)
        self.assertEqual(feed.status().overflows, 3)

    def test_missing_lost_and_back(self):
        unplugged = self.folder / "unplugged"
        name = f"{RADIO},unplugged={unplugged}"
        unplugged.touch()
        with self.assertRaisesRegex(GpudspError, "cannot open the radio.*plugged in"):
            self.open(name)
        unplugged.unlink()
        feed = self.open(name)
        before = next_frame(feed)
        unplugged.touch()
        wait_for_status(feed, lambda status: "is lost" in status.problem)
        unplugged.unlink()
        self.assert_hears_the_carrier(next_frame(feed, lambda f: f.epoch != before.epoch))
        self.assertEqual(feed.status().problem, "")

    def test_mistakes(self):
        self.assert_fails(["view", "soapy:driver=gpudsp_absent"], "cannot open the radio")
        self.assert_fails(["view", RADIO, "--rate", "5M"], "nearest is 3.2 MS/s")
        self.assert_fails(["view", RADIO, "--format", "cu8"], "takes no --format")
        for flags, pattern, status in [
            ("--freq 7.1M", "nearest is 24 MHz; .*--setting direct_samp=2", 1),
            ("--gain 41", "gain of 41 dB; the nearest is 40 dB", 1),
            ("--gain LNA=21", "21 dB in LNA; the nearest is 20 dB", 1),
            ("--gain IF=1", "no gain 'IF'; it has LNA, VGA", 1),
            ("--gain 3 --agc", "give either", 1),
            ("--antenna RX9", "no antenna 'RX9'; it has RX2, TX/RX", 1),
            ("--bandwidth 1G", "bandwidth of 1 GHz; the nearest is 56 MHz", 1),
            ("--setting bias=1", "no setting 'bias'; it has direct_samp, biastee", 1),
            ("--setting biastee=maybe", "it has true, false", 1),
            ("--setting direct_samp=3", "it has 0, 1, 2", 1),
            ("--setting biastee", "not of the form biastee=true", 2),
            ("--gain loud", "such as 30, or auto, or LNA=24", 2),
        ]:
            with self.subTest(flags):
                self.assert_fails(["view", RADIO, *flags.split()], pattern, status)
        b210 = ["view", f"{RADIO},model=b210"]
        self.assert_fails([*b210, "--rate", "100M"], "; the nearest is 61.44 MS/s$")
        self.assert_fails([*b210, "--agc"], "has no AGC")
        self.assert_fails(["view", "demo", "--antenna", "RX2"], "demo is not one")

    def test_an_rtl_sdr_tunes_hf_and_unlisted_rates(self):
        for arguments, flags in (("", "--setting direct_samp=2"), (",direct_samp=2", "")):
            feed = self.open_with(
                f"model=rtlsdr,carrier=7.1e6{arguments}", f"--freq 7M {flags}"
            )
            frame = next_frame(feed)
            self.assertEqual((frame.center_freq, frame.samp_rate), (7e6, 2.4e6))
            self.assertAlmostEqual(peak_hz(frame), 7.1e6, delta=frame.bin_hz)
            feed.control("frequency", 7.2e6)
            frame = next_frame(feed, lambda frame: frame.center_freq == 7.2e6)
            self.assertAlmostEqual(peak_hz(frame), 7.1e6, delta=frame.bin_hz)
            feed.close()

    def test_a_b210_moves_its_clock(self):
        feed = self.open_with("model=b210", "--rate 10M")
        self.assertAlmostEqual(next_frame(feed).samp_rate, 10e6, delta=1)
        feed.control("rate", 20e6)
        self.assert_hears_the_carrier(
            next_frame(feed, lambda f: round(f.samp_rate) == 20e6)
        )
        self.assertEqual(feed.status().problem, "")

    def test_a_plutos_filter_follows_the_rate_unless_it_is_set(self):
        feed = self.open_with("model=pluto", "--rate 1M")
        self.assertEqual(level(next_frame(feed)), -40)
        feed.control("rate", 1.2e6)
        wait_for_status(feed, lambda status: status.front_end.bandwidth == 1.2e6)
        feed.close()
        feed = self.open_with("", "--rate 1M --bandwidth 600k")
        feed.control("rate", 2e6)
        next_frame(feed, lambda frame: frame.samp_rate == 2e6)
        self.assertEqual(feed.status().front_end.bandwidth, 600e3)

    def test_more_gain_is_louder_on_an_sdrplay(self):
        feed = self.open_with("model=sdrplay", "--gain 30dB")
        self.assertEqual((level(next_frame(feed)), feed.status().tuner.gain), (-10, 30))

    def test_antenna_stages_agc_and_settings(self):
        flags = "--antenna tx/rx --gain lna=12,VGA=3 --setting BiasTee=on"
        feed = self.open_with("", flags)
        self.assertEqual(level(next_frame(feed)), -45)
        self.assertIn("biastee=true", self.calls())
        for name, value, db in (
            ("antenna", 0, -25),
            ("agc", 1, -15),
            ("gain:VGA", 20, -8),
        ):
            feed.control(name, value)
            self.assert_hears_the_carrier(
                next_frame(feed, lambda f, db=db: level(f) == db)
            )
        status = feed.status()
        self.assertEqual(
            status.front_end.stages, (("LNA", 12, 0, 20), ("VGA", 20, 0, 20))
        )
        self.assertEqual((status.front_end.antenna, status.front_end.agc), ("RX2", False))
        sent = wire.encode(wire.Reply(1, "", True, FLAT, status))
        self.assertEqual(wire.decode(wire.Reply, sent).status, status)
        feed.close()
        self.assertEqual(level(next_frame(self.open_with("", "--gain auto"))), -15)

    def test_a_slow_radio_is_never_restarted(self):
        feed = self.open_with("restart=2.5,stall=2.5", "--rate 1M")
        next_frame(feed)
        feed.control("frequency", 100.1e6)
        self.assert_hears_the_carrier(
            next_frame(feed, lambda f: f.center_freq == 100.1e6)
        )
        feed.configure(Settings(nfft=64))
        next_frame(feed, lambda frame: len(frame.mean) == 64)
        self.assertEqual(feed.status().problem, "")
        feed.close()
        self.assertEqual(self.calls(), ["open", "activate", "deactivate", "close"])

    def test_a_lost_radio_comes_back_as_it_was_and_both_are_logged(self):
        unplugged = self.folder / "unplugged"
        feed = self.open_with(f"unplugged={unplugged}", "--gain 7 --setting biastee=1")
        feed.control("frequency", 100.1e6)
        before = next_frame(feed, lambda frame: frame.center_freq == 100.1e6)
        with self.assertLogs(PACKAGE_LOG) as logs:
            unplugged.touch()
            wait_for_status(feed, lambda status: "is lost" in status.problem)
            unplugged.unlink()
            after = next_frame(feed, lambda frame: frame.epoch != before.epoch)
            wait_for_status(feed, lambda status: not status.problem)
        self.assertEqual((after.center_freq, level(after)), (100.1e6, -33))
        self.assertEqual(self.calls().count("biastee=true"), 2)
        for line, news in zip(logs.output, ("is lost", "is back"), strict=True):
            self.assertRegex(line, rf"\d{{4}}-\d\d-\d\dT[\d:]{{8}}Z the radio .* {news}")

    def test_only_some_drivers_can_say_that_nothing_was_lost(self):
        for model, can_say in (("rtlsdr", True), ("pluto", False), ("unheard_of", False)):
            feed = self.open_with(f"model={model}", "")
            self.assertEqual(feed.status().counts_overflows, can_say, model)
            feed.close()


if __name__ == "__main__":
    gr_unittest.main()
