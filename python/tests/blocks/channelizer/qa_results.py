# SPDX-License-Identifier: GPL-3.0-or-later
"""What channelizer computes: the formula, the in-tree block, tones and real bursts."""

from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, gr_unittest
from gnuradio.filter import pfb
from scipy import signal

from tests import support as qa
from tests.blocks.channelizer.reference import (
    Bank,
    ChannelizerTestCase,
    outputs,
    random_taps,
)


class Reference(qa.TestCase):
    def test_is_the_formula_term_by_term(self):
        x, n = qa.noise(103), np.arange(103)
        for size, step, length in ((8, 8, 24), (7, 3, 30), (6, 1, 4), (10, 4, 1)):
            h = random_taps(length, is_complex=True)
            mixed = [x * np.exp(-2j * np.pi * k * n / size) for k in range(size)]
            kept = np.transpose(
                [np.convolve(h, row)[step - 1 : 103 : step] for row in mixed]
            )
            y = np.exp(-2j * np.pi * np.arange(size) * (step + 1) / size) * kept
            self.assert_close(Bank(size, step, h).expect([x])[0], y, 1e-13)


def in_tree(size, step, taps, samples):
    """The outputs [m, channel] of pfb.channelizer_ccf."""
    top, block = gr.top_block(), pfb.channelizer_ccf(size, list(taps), size / step)
    sinks = [blocks.vector_sink_c() for _ in range(size)]
    top.connect(blocks.vector_source_c(samples), block)
    for port, sink in enumerate(sinks):
        top.connect((block, port), sink)
    top.run()
    return np.transpose([sink.data() for sink in sinks])


@qa.on_every_device
class Results(ChannelizerTestCase):
    def test_random_shapes_taps_and_cuts(self):
        for seed in range(24):
            rng = np.random.default_rng(seed)
            size = round(2 * 150 ** rng.random())
            step, length = (int(rng.integers(1, most + 1)) for most in (size, 20 * size))
            with self.subTest(channels=size, decimation=step, taps=length):
                taps = random_taps(length, is_complex=seed % 3 == 0)
                self.check(Bank(size, step, taps), length // step + 50, seed)

    def test_awkward_shapes(self):
        for name, (size, step, length, count) in {
            "coprime": (16, 7, 100, 300),
            "both prime": (13, 11, 100, 300),
            "no decimation": (12, 1, 60, 500),
            "one tap": (8, 8, 1, 100),
            "one tap, oversampled": (10, 3, 1, 100),
            "fewer taps than channels": (64, 48, 23, 100),
            "8 channels with 264 taps": (8, 8, 264, 300),
            "200 taps a channel": (16, 16, 3200, 500),
            "fewest channels": (2, 2, 9, 300),
            "most channels": (65536, 65536, 100_000, 3),
        }.items():
            with self.subTest(name):
                self.check(Bank(size, step, random_taps(length)), count)

    def test_default_taps(self):
        for size in (10, 128, 4096):
            with self.subTest(channels=size):
                self.check(Bank(size), count=40)

    def test_every_input_type_with_real_and_complex_taps(self):
        for input_type in qa.COMPONENT_TYPES:
            for bank in (
                Bank(16, 12, random_taps(100)),
                Bank(21, 21, random_taps(100, is_complex=True)),
            ):
                with self.subTest(input=input_type, channels=bank.channels):
                    self.check(bank.but(input=input_type))

    def test_double_precision_with_the_default_taps(self):
        for size, step in ((10, 5), (64, 64), (1000, 999)):
            with self.subTest(channels=size):
                self.check(Bank(size, step, input="cf64"), count=40)

    def test_maps_and_batches_on_vectors_and_streams(self):
        for bank in (
            Bank(8),
            Bank(8, 6, channel_map=[1, 3]),
            Bank(3, channel_map=[2, 2, -1, 0, -3, 1, 2]),
            Bank(5, 2, batch=3),
            Bank(64, channel_map=[40], batch=4, input="cu8"),
            Bank(22, 9, channel_map=[21, 4, 4], batch=2, input="rf64"),
        ):
            for output in ("vector", "streams"):
                with self.subTest(bank=bank, output=output):
                    self.check(bank.but(output=output))

    def test_equals_the_in_tree_block(self):
        for size, step in ((8, 8), (5, 5), (8, 4), (10, 4), (12, 8), (6, 1)):
            with self.subTest(channels=size, decimation=step):
                bank = Bank(size, step, random_taps(9 * size + 3), output="streams")
                items, exact = bank.noise(200 * size)
                theirs = in_tree(size, step, bank.taps, exact[0])
                (ours,) = outputs(bank, self.stream(bank, items).ports)
                # The in-tree block may hold back the end of a stream.
                self.assertGreater(len(theirs), 0.9 * len(ours))
                self.assert_close(ours[: len(theirs)], theirs, 2e-6)

    def test_tone_keeps_its_level_and_phase_across_calls(self):
        offset = 0.13  # from the channel's centre, in channel spacings
        for size, step, k in ((16, 16, 3), (16, 7, -5), (22, 15, 10)):
            with self.subTest(channels=size, decimation=step):
                bank = Bank(size, step, channel_map=[k])
                tone = np.exp(2j * np.pi * (k + offset) / size * np.arange(20_000))
                with self.rig(bank) as rig:
                    rig.push(qa.encode(tone)[0], cuts=range(0, len(tone), 997))
                y = rig.ports[0].items[len(bank.filter) // step :, 0]
                turn = np.exp(2j * np.pi * offset * step / size)
                np.testing.assert_allclose(abs(y), 1, atol=1e-4)
                np.testing.assert_allclose(y, y[0] * turn ** np.arange(len(y)), atol=1e-5)

    def test_nan_spoils_only_the_outputs_whose_filter_covers_it(self):
        for size, step, length, bad in (
            (8, 8, 64, np.nan),
            (16, 5, 37, np.nan),
            (22, 22, 50, np.inf),
            (64, 48, 5, np.nan),
        ):
            with self.subTest(channels=size, decimation=step, taps=length):
                bank = Bank(size, step, random_taps(length), batch=2)
                items, exact = bank.noise(300 * step)
                ends = step * np.arange(300) + step - 1
                # At both ends of an output's span, and just outside them.
                places = ends[[20, 90, 160, 230]] - [0, -1, length - 1, length]
                items[1, places] = bad
                age = ends[:, None] - places
                spoilt = np.zeros((2, 300), bool)
                spoilt[1] = ((age >= 0) & (age < length)).any(1)
                y = outputs(bank, self.stream(bank, items).ports)
                np.testing.assert_array_equal(~np.isfinite(y).all(2), spoilt)
                self.assert_close(y[~spoilt], bank.expect(exact)[~spoilt], bank.tolerance)

    @qa.needs_recordings
    def test_meter_bursts_land_in_their_channels(self):
        items = np.fromfile(Path(qa.RECORDINGS, "meters_hopping.cu8"), np.uint8)
        x = ((items - 127.5) / 128).view(np.complex128)
        bank = Bank(26, input="cu8")
        (y,) = outputs(bank, self.stream(bank, items.reshape(1, -1, 2)).ports)
        found = []
        # Each of these starts 8000 samples that lie within one strong burst.
        for start in 1000 * np.array([6, 23, 42, 82, 119, 139, 157, 177, 196, 271]):
            f, power = signal.welch(x[start : start + 8000], return_onesided=False)
            rows = y[start // 26 : (start + 8000) // 26]
            found.append(np.linalg.norm(rows, axis=0).argmax())
            self.assertEqual(found[-1], round(f[power.argmax()] * 26) % 26, start)
        self.assertGreaterEqual(len(set(found)), 8)


if __name__ == "__main__":
    gr_unittest.main()
