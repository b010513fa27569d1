# SPDX-License-Identifier: GPL-3.0-or-later
"""Which orders the analyzer takes, and what it says of the others."""

from math import inf, nan

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.limits import MOST_MASK_POINTS, check, check_order
from gnuradio.gpudsp.analyzer.orders import (
    Capture,
    Keep,
    Listen,
    Look,
    Mask,
    Record,
    SaveBox,
    Storage,
    Trigger,
)
from gnuradio.gpudsp.errors import OptionError

from tests import support as qa

BAND = (-1e3, 1e3)


def masked(hertz, levels, density=False):
    return Trigger(Mask(np.array(hertz), np.array(levels), density), armed=True)


def flat(points):
    return masked(np.arange(float(points)), np.zeros(points))


class Limits(qa.TestCase):
    def test_usual_and_extreme_orders_pass(self):
        for order in (
            *(Trigger(), Storage(), Capture(), Record(True), Keep(False), Listen()),
            Trigger(hold_off=0, before=0, after=0),
            masked([1.0, 2.0, 2.0, 3.0], [-50.0, -50.0, -20.0, -20.0], True),
            flat(MOST_MASK_POINTS),
            Storage("~/a folder", 0, 0),
            SaveBox(np.int64(0), 1, BAND),
            Look(0, 10**9, 1000, BAND, (5.0, 5.0)),
            Listen(-1e3, "usb", 2700, np.float32(-60)),
        ):
            self.assertIsNone(check_order(order))

    def test_absurd_ones_are_refused_briefly_by_name(self):
        for order, name in (
            ("capture", "order"),
            (Trigger(armed=True), "armed"),
            (Trigger(mask=[1, 2]), "mask"),
            (Trigger(repeats="no"), "repeats"),
            (Trigger(condition="x" * 10**6), "condition"),
            (Trigger(condition=["enter"]), "condition"),
            (Trigger(before=nan), "before"),
            (Trigger(after=10**400), "after"),
            (Trigger(hold_off=-1), "hold_off"),
            (masked([2.0, 1.0], [0.0, 0.0]), "mask.hertz"),
            (masked([1.0, inf], [0.0, 0.0]), "mask.hertz"),
            (masked([[1.0, 2.0]], [0.0, 0.0]), "mask.hertz"),
            (masked([1.0, 2.0], [0.0, nan]), "mask.levels"),
            (masked([1.0, 2.0], ["0", "0"]), "mask.levels"),
            (masked([1.0, 2.0], [0.0, 0.0, 0.0]), "mask levels"),
            (masked([1.0, 2.0], [0.0, 0.0], None), "mask.density"),
            (flat(1), "mask points"),
            (flat(MOST_MASK_POINTS + 1), "mask points"),
            (Storage("a\0b"), "folder"),
            (Storage(None), "folder"),
            (Storage(most_bytes=-1), "most_bytes"),
            (Storage(buffer=inf), "buffer"),
            (Record(1), "on"),
            (SaveBox(-1, 5, BAND), "start"),
            (SaveBox("0", 5, BAND), "start"),
            (SaveBox(5, 5, BAND), "stop"),
            (SaveBox(0, 5.0, BAND), "stop"),
            (SaveBox(0, 2**64, BAND), "stop"),
            (SaveBox(0, 5, (1.0, 1.0)), "band"),
            (SaveBox(0, 5, (1.0, 2.0, 3.0)), "band"),
            (Look(0, 5, 0, BAND), "row_segments"),
            (Look(0, 2**60, 1, BAND), "row_segments"),
            (Look(0, 5, 1, (nan, 1.0)), "span"),
            (Look(0, 5, 1, BAND, (2.0, 1.0)), "band"),
            (Listen(nan), "frequency"),
            (Listen(True), "frequency"),
            (Listen(1e6, "cw"), "mode"),
            (Listen(1e6, bandwidth=0), "bandwidth"),
            (Listen(1e6, squelch_db=-inf), "squelch_db"),
        ):
            with self.subTest(name), self.assertRaises(OptionError) as caught:
                check_order(order)
            self.assertEqual(caught.exception.name, name)
            self.assertLess(len(str(caught.exception)), 200)

    def test_rows_are_counted_by_the_settings(self):
        settings = Settings(nfft=1024, overlap=0.75)
        check_order(Look(0, 8192 * 256 * 3, 3, BAND), settings)
        with self.assertRaisesRegex(OptionError, "8192 rows"):
            check_order(Look(0, 8193 * 256 * 3, 3, BAND), settings)

    def test_the_band_of_the_settings(self):
        check(Settings(band=BAND))
        for band in (1.0, 0.0), (0.0, inf), (nan, nan), (1.0,):
            with self.assertRaisesRegex(OptionError, "^band="):
                check(Settings(band=band))


if __name__ == "__main__":
    gr_unittest.main()
