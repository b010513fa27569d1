# SPDX-License-Identifier: GPL-3.0-or-later
"""welch_psd at each size and input type, which on a GPU are separate kernels."""

import itertools

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.welch_psd.qa_reference import (
    ALL_DETECTORS,
    WINDOWS,
    Welch,
    WelchTestCase,
)

SIZES = (*(2**n for n in range(6, 15)), 1000)
DETECTOR_SETS = (("mean",), ALL_DETECTORS)


@qa.on_every_device
class Sizes(WelchTestCase):
    def check_each(self, cases, outputs=lambda welch: 3):
        for seed, welch in enumerate(cases):
            with self.subTest(welch=welch):
                self.check(welch, outputs(welch), seed)

    def test_few_averages_and_many_outputs(self):
        self.check_each(
            (
                Welch(size, averages=averages, detectors=detectors)
                for size in SIZES
                for averages, detectors in ((1, ("mean",)), (3, ALL_DETECTORS))
            ),
            outputs=lambda welch: 3 + 2**16 // welch.size,
        )

    def test_many_averages(self):
        self.check_each(
            (
                Welch(size, averages=37 + 2**17 // size, detectors=detectors)
                for size, detectors in itertools.product(SIZES, DETECTOR_SETS)
            ),
            outputs=lambda welch: 2,
        )

    def test_detrend(self):
        self.check_each(
            Welch(size, averages=5, detrend=detrend)
            for size, detrend in itertools.product((*SIZES, 75), ("constant", "linear"))
        )

    def test_padding(self):
        self.check_each(Welch(size - 1, nfft=size, averages=5) for size in SIZES)

    def test_detrend_leaves_the_padding_out_of_the_trend(self):
        self.check_each(
            Welch(size // 3, nfft=size, averages=5, detrend=detrend, detectors=detectors)
            for size, detectors in itertools.product(SIZES, DETECTOR_SETS)
            for detrend in ("constant", "linear")
        )

    def test_every_input_type_at_every_size(self):
        # An odd hop puts segments at every alignment. The variants rotate, so that each
        # meets every type and every size.
        variants = list(itertools.product(DETECTOR_SETS, (None, "constant", "linear")))
        cases = []
        for row, size in enumerate(SIZES):
            for column, input_type in enumerate(qa.COMPONENT_TYPES):
                detectors, detrend = variants[(row + column) % len(variants)]
                welch = Welch(size, size // 4 + 1, averages=4, input=input_type)
                cases.append(welch.but(detectors=detectors, detrend=detrend))
        self.check_each(cases, outputs=lambda welch: 2)

    def test_small_odd_and_prime_sizes(self):
        self.check_each(
            Welch(size, averages=4, window="hamming", detectors=ALL_DETECTORS)
            for size in (1, 2, 3, 32, 75, 127, 1021, 4099)
        )

    def test_short_segments_in_a_long_transform(self):
        self.check(Welch(500, 250, 65536, averages=3), outputs=2)

    def test_long_segments(self):
        self.check(Welch(2**18, averages=2), outputs=2)

    def test_largest_transform(self):
        welch = Welch(1000, nfft=2**24, averages=1, input="rf32", nyquist=False)
        self.check(welch.but(scaling="none"), outputs=1)

    def test_no_overlap_and_full_overlap(self):
        self.check_each(
            Welch(size, noverlap, averages=7, detectors=ALL_DETECTORS)
            for size in (256, 250)
            for noverlap in (0, size - 1)
        )

    def test_real_input_of_odd_and_even_length(self):
        self.check_each(
            Welch(nperseg, nfft=nfft, averages=3, input="rf32", nyquist=nyquist)
            for nperseg, nfft in ((128, 128), (100, 100), (101, 101), (100, 135))
            for nyquist in (True, False)
        )

    def test_random_options(self):
        self.check_each(random_options(np.random.default_rng(n)) for n in range(24))


def random_options(rng):
    def pick(choices):
        return choices[rng.integers(len(choices))]

    nperseg = pick([int(rng.integers(8, 700)), 2 ** int(rng.integers(5, 12))])
    detectors = rng.permutation(ALL_DETECTORS).tolist()[: rng.integers(1, 5)]
    return Welch(
        nperseg=nperseg,
        noverlap=int(rng.integers(nperseg)),
        nfft=pick([None, nperseg + int(rng.integers(300)), 2 ** nperseg.bit_length()]),
        averages=int(rng.integers(2, 40)),
        window=pick(WINDOWS),
        scaling=pick(["density", "spectrum", "none"]),
        db=pick([False, True]),
        samp_rate=pick([1.0, 48e3, 61.44e6]),
        detectors=tuple(detectors),
        detrend=pick([None, "constant", "linear"]),
        shift=pick([False, True]),
        nyquist=pick([False, True]),
        input=pick(list(qa.COMPONENT_TYPES)),
        buffer_bytes=pick([None, 0, 2**18]),
    )


if __name__ == "__main__":
    gr_unittest.main()
