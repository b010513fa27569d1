# SPDX-License-Identifier: GPL-3.0-or-later
"""tuner against its definition."""

import numpy as np
from gnuradio import blocks, fft, filter, gpudsp, gr, gr_unittest

from tests import support as qa
from tests.blocks.tuner.reference import filtered, output_count, run, tone

NAMED_RATES = [(2.048e6, 48e3), (61.44e6, 12.5e3), (2359296, 250e3), (2.4e6, 44.1e3)]


def random_rates(random):
    up, down = random.integers(1, 40), random.integers(1, 500)
    step = float(random.choice([125, 1000, 4410]))
    return down * step, up * step


@qa.on_every_device
class Results(qa.TestCase):
    def assert_tones(self, rate, out_rate, offsets, seed, input_type="cf32", **options):
        """A tone for each channel passes. It and one more stop in all the others."""
        random = np.random.default_rng(seed)
        bandwidth = options.get("bandwidth", min(0.7 * out_rate, 0.8 * rate))
        transition = options.get("transition", bandwidth / 5)
        block = gpudsp.tuner(
            rate, offsets, out_rate, input=input_type, device=self.device, **options
        )
        edge = int(np.ceil(6 / transition * out_rate))
        self.assertAlmostEqual(block.filter_seconds(), 6 / transition)
        count = int((2 * edge + 2.3 * block.block_outputs()) * rate / out_rate)
        stop = bandwidth / 2 + transition
        beats = [-bandwidth / 2, bandwidth / 2, random.uniform(-1, 1) * bandwidth / 2]
        beats += [stop, -stop, random.uniform(stop, rate / 2)] * int(2 * stop <= rate)
        for number, beat in enumerate(beats):
            hertz = offsets[number % len(offsets)] + beat
            items, _ = qa.encode(tone(hertz, rate, count), input_type)
            (port,) = qa.run(block, items, seed=seed + number, dtype=np.complex64)
            self.assertEqual(len(port), output_count(count, rate, out_rate))
            parts = (
                [(hertz, 1)] if input_type == "cf32" else [(hertz, 0.5), (-hertz, 0.5)]
            )
            for got, offset in zip(port.items.T, offsets, strict=True):
                away = [
                    ((part - offset + rate / 2) % rate - rate / 2, size)
                    for part, size in parts
                ]
                passing = [
                    (f, a) for f, a in away if abs(f) <= bandwidth / 2 * (1 + 1e-9)
                ]
                if len(passing) + sum(
                    abs(f) >= stop * (1 - 1e-9) for f, _ in away
                ) == len(away):
                    ideal = sum(a * tone(f, out_rate, len(got)) for f, a in passing)
                    self.assertLess(abs(got - ideal)[edge:-edge].max(), 1e-4)

    def test_named_rates(self):
        for seed, (rate, out_rate) in enumerate(NAMED_RATES):
            with self.subTest(rate=rate, out_rate=out_rate):
                self.assert_tones(rate, out_rate, [0.3123 * rate, -1234.5], seed)

    def test_random_rates_frequencies_and_filters(self):
        for seed in range(8 if self.device == "cuda" else 16):
            random = np.random.default_rng(seed)
            rate, out_rate = random_rates(random)
            whole = min(rate, out_rate)
            bandwidth = whole * random.uniform(0.02, 0.9)
            transition = (whole - bandwidth) / 2 * random.choice([1, 0.4])
            with self.subTest(rate=rate, out_rate=out_rate):
                offsets = random.uniform(-0.5, 0.5, 3) * rate
                self.assert_tones(
                    rate,
                    out_rate,
                    offsets,
                    seed,
                    bandwidth=bandwidth,
                    transition=transition,
                )

    def test_channels_at_the_edges_and_across_the_centre(self):
        self.assert_tones(1e6, 62.5e3, [-5e5, 5e5, 499e3, 0, 3e3, -7e3], 1)
        self.assert_tones(1e6, 62.5e3, [3e3, -7e3, -499e3], 2)

    def test_a_real_tone_has_half_of_its_amplitude_on_either_side(self):
        self.assert_tones(1e6, 62.5e3, [2e5, -2e5, 0, 5e5], 1, "rf32")

    def test_every_input_type_to_the_streams_very_ends(self):
        for input_type in qa.COMPONENT_TYPES:
            with self.subTest(input_type):
                items, exact = qa.encode(qa.noise(9001), input_type)
                block = gpudsp.tuner(
                    1e6, [1e5, -3e3], 125e3, input=input_type, device=self.device
                )
                (port,) = qa.run(block, items, dtype=np.complex64)
                expected = [filtered(exact, 1e6, hz, 125e3) for hz in (1e5, -3e3)]
                self.assert_close(port.items, np.transpose(expected), 1e-4)

    def test_each_channel_has_its_own_bandwidth_and_port(self):
        samples, widths = qa.noise(8000), [9e3, 40e3, 20e3]
        hertz = [100.1e6, 99.9e6, 100.1e6]
        block = gpudsp.tuner(
            500e3, hertz, 62.5e3, widths, None, 100e6, "streams", device=self.device
        )
        for port, hz, width in zip(run(block, samples), hertz, widths, strict=True):
            expected = filtered(samples, 500e3, hz - 100e6, 62.5e3, width)
            self.assert_close(port.items[:, 0], expected, 1e-4)

    def test_streams_shorter_than_a_filter(self):
        block = gpudsp.tuner(1e6, 1e5, 125e3, device=self.device)
        for count in (0, 7, 8, 100):
            samples = qa.noise(count)
            got = block.process(samples.astype(np.complex64))[:, 0]
            np.testing.assert_allclose(got, filtered(samples, 1e6, 1e5, 125e3), atol=1e-4)

    def test_it_stands_in_for_gnu_radios_filter(self):
        rate, step, offset = 1e6, 8, 123_456.0
        samples = tone(offset + 20e3, rate, 20_000) + tone(offset + 80e3, rate, 20_000)
        taps = filter.firdes.low_pass_2(1, rate, 52e3, 17e3, 90, fft.window.WIN_KAISER, 9)
        stock = filter.freq_xlating_fir_filter_ccf(step, taps, offset, rate)
        top, sink = gr.top_block(), blocks.vector_sink_c()
        top.connect(blocks.vector_source_c(samples), stock, sink)
        top.run()
        (port,) = run(
            gpudsp.tuner(rate, offset, rate / step, device=self.device), samples
        )
        ours, theirs = port.items[100:2000, 0], np.array(sink.data())[100:2000]
        lag = np.angle(np.vdot(ours, theirs))  # its filter's delay is not taken off
        self.assert_close(ours * np.exp(1j * lag), theirs, 2e-3)

    def test_a_nan_spoils_two_blocks_at_most(self):
        block = gpudsp.tuner(1e6, [1e5, -2e5], 125e3, device=self.device)
        samples = qa.noise(30_000).astype(np.complex64)
        clean = block.process(samples)
        for place in range(9000, 13_000, 211):
            spoiled = samples.copy()
            spoiled[place] = np.nan
            got = block.process(spoiled)
            is_lost = np.isnan(got).any(axis=1)
            self.assertTrue(is_lost[place // 8])
            self.assertLessEqual(is_lost.sum(), 2 * block.block_outputs())
            np.testing.assert_array_equal(got[~is_lost], clean[~is_lost])

    def test_an_output_waits_50_ms_or_two_filter_lengths(self):
        for rate, out_rate, bandwidth in (
            *((*rates, None) for rates in NAMED_RATES[::2]),
            (48e3, 8e3, None),
            (48e3, 8e3, 1200),
            (48e3, 8e3, 200),
        ):
            block = gpudsp.tuner(rate, 0, out_rate, bandwidth, device=self.device)
            limit = max(0.05, 2 * block.filter_seconds())
            piece = np.zeros(int(limit * rate / 50), np.complex64)
            for _ in range(150):
                block.process(piece, last=False)
                behind = block.items_in() / rate - block.items_out() / out_rate
                self.assertLess(behind, limit)


if __name__ == "__main__":
    gr_unittest.main()
