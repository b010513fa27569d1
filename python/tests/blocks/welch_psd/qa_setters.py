# SPDX-License-Identifier: GPL-3.0-or-later
"""welch_psd's setters, before a run and during one."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.welch_psd.qa_reference import ALL_DETECTORS, Welch, WelchTestCase
from tests.support import Tag

# Segment s is made of samples 25 * s to 25 * s + 63. After 300 samples there are two
# outputs, the third started at sample 200, and the next segment starts at sample 250.
BEFORE = Welch(64, 39, averages=4, samp_rate=1000.0, detectors=ALL_DETECTORS)
STALL, UNFINISHED_AVERAGE, NEXT_SEGMENT = 300, 200, 250


@qa.on_every_device
class Setters(WelchTestCase):
    def check_change(self, resumes_at, before=BEFORE, tags=(), **change):
        """Makes a change in a stalled stream, and checks the outputs on both sides."""
        ((name, value),) = change.items()
        after = before.but(**change)
        items, exact = before.noise(1500)
        with qa.Rig(self.block(before)) as rig:
            rig.push(items[:STALL], tags)
            rig.wait_for_outputs(2)
            getattr(rig.block, f"set_{name}")(value)
            rig.push(items[STALL:], tags, qa.random_cuts(1200, seed=0))
        self.assert_ports(before, rig.ports, before.expect(exact[:STALL]), slice(2))
        expected = after.expect(exact[resumes_at:])
        self.assert_ports(after, rig.ports, expected, slice(2, None))
        return rig

    def test_set_averages_drops_the_unfinished_average(self):
        for nfft, averages in ((64, 2), (64, 11), (70, 11)):
            with self.subTest(nfft=nfft, averages=averages):
                self.check_change(NEXT_SEGMENT, BEFORE.but(nfft=nfft), averages=averages)

    def test_set_window_drops_the_unfinished_average(self):
        for nfft, window in ((64, "flattop"), (70, ("kaiser", 5)), (64, np.arange(64.0))):
            with self.subTest(nfft=nfft, window=window):
                self.check_change(NEXT_SEGMENT, BEFORE.but(nfft=nfft), window=window)

    def test_setting_the_same_value_keeps_the_unfinished_average(self):
        self.check_change(UNFINISHED_AVERAGE, averages=BEFORE.averages)
        self.check_change(UNFINISHED_AVERAGE, window=BEFORE.window)

    def test_set_scaling_keeps_the_unfinished_average(self):
        for input_type, scaling in (("cf32", "spectrum"), ("rf32", "none")):
            with self.subTest(input=input_type, scaling=scaling):
                before = BEFORE.but(input=input_type)
                self.check_change(UNFINISHED_AVERAGE, before, scaling=scaling)

    def test_set_db_keeps_the_unfinished_average(self):
        self.check_change(UNFINISHED_AVERAGE, db=True)
        self.check_change(UNFINISHED_AVERAGE, BEFORE.but(db=True), db=False)

    def test_set_samp_rate_moves_the_density_the_axis_and_the_clock(self):
        tags = [Tag(450, "rx_time", (7, 0.5))]
        rig = self.check_change(UNFINISHED_AVERAGE, tags=tags, samp_rate=200.0)
        self.assertAlmostEqual(rig.block.frequencies()[0], -100)
        self.assertAlmostEqual(rig.block.rbw(), 1.5 * 200 / 64, places=5)
        self.assertEqual(rig.ports[0].tags, [(4, "rx_time", (7, 0.25))])

    def test_tags_follow_a_change_of_averages(self):
        outputs = {199: 1, 210: 2, 299: 2, 499: 2, 500: 3, 750: 4}
        tags = [Tag(offset, "mark", offset) for offset in outputs]
        rig = self.check_change(NEXT_SEGMENT, tags=tags, averages=10)
        wanted = [(output, "mark", offset) for offset, output in outputs.items()]
        self.assertEqual(rig.ports[0].tags, wanted)

    def test_setters_before_the_start(self):
        welch = BEFORE.but(
            averages=7, window="blackman", samp_rate=5e6, scaling="spectrum", db=True
        )
        block = self.block(BEFORE)
        for name in ("averages", "window", "samp_rate", "scaling", "db"):
            getattr(block, f"set_{name}")(getattr(welch, name))
        items, exact = welch.noise(1000)
        self.assert_ports(welch, qa.run(block, items), welch.expect(exact))

    def test_largest_averages_can_be_run_and_left(self):
        items, exact = BEFORE.noise(1000)
        with qa.Rig(self.block(BEFORE.but(averages=2**31 - 1))) as rig:
            rig.push(items[:STALL])
            rig.block.set_averages(BEFORE.averages)
            rig.push(items[STALL:])
        self.assert_ports(BEFORE, rig.ports, BEFORE.expect(exact[NEXT_SEGMENT:]))

    def test_refused_value_changes_nothing(self):
        items, exact = BEFORE.noise(1000)
        with qa.Rig(self.block(BEFORE)) as rig:
            rig.push(items[:STALL])
            for name, value in (
                ("averages", 0),
                ("averages", 1),  # too few for kurtosis
                ("averages", 2**31),
                ("window", "triangle"),
                ("window", [1.0] * 63),
                ("samp_rate", -1.0),
                ("scaling", "power"),
            ):
                with self.subTest(name), self.assertRaisesRegex(ValueError, f"^{name}"):
                    getattr(rig.block, f"set_{name}")(value)
            rig.push(items[STALL:])
        self.assert_ports(BEFORE, rig.ports, BEFORE.expect(exact))

    def test_changes_racing_with_the_stream_never_mix_two_settings(self):
        # A constant reads 1 at 0 Hz, unless its sum, count and window disagree.
        welch = Welch(64, averages=3, scaling="spectrum", shift=False, buffer_bytes=0)
        items, _ = qa.encode(np.ones(5000))
        with qa.Rig(self.block(welch)) as rig:
            for turn in range(100):
                outputs = len(rig.ports[0])
                rig.feed.push(items)
                rig.wait_for_outputs(outputs + 1)
                rig.block.set_window(("hann", "boxcar", "flattop")[turn % 3])
                rig.block.set_averages(2 + turn % 7)
        np.testing.assert_allclose(rig.ports[0].items[:, 0], 1, rtol=2e-6)


if __name__ == "__main__":
    gr_unittest.main()
