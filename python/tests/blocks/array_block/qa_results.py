# SPDX-License-Identifier: GPL-3.0-or-later
"""array_block: what its function gets, and what becomes of what it returns."""

import sys
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from numpy.lib.stride_tricks import sliding_window_view

from tests import support as qa
from tests.support.channels import formula

FLOATS = [(np.float32, 1)]


def ramp(count):
    return np.arange(1, count + 1, dtype=np.float32)


@qa.on_every_device
class Results(qa.TestCase):
    def setUp(self):
        super().setUp()
        qa.require_array_block(self)

    def block(self, function, inputs=FLOATS, outputs=FLOATS, **more):
        return gpudsp.array_block(function, inputs, outputs, device=self.device, **more)

    def test_the_function_gets_the_devices_library(self):
        seen = set()

        def note(xp, x):
            seen.add((xp.__name__, type(x) is xp.ndarray, x.dtype.name, x.shape[1:]))
            return x[:, 0]

        (port,) = qa.run(self.block(note, [(np.float32, 3)]), ramp(3000).reshape(-1, 3))
        np.testing.assert_array_equal(port.items[:, 0], ramp(3000)[::3])
        library = "cupy" if self.device == "cuda" else "numpy"
        self.assertEqual(seen, {(library, True, "float32", (3,))})

    def test_history_begins_with_zeros_and_spans_any_cut(self):
        values = qa.noise(50_001).real.astype(np.float32)
        for decimation, history in ((1, 1), (1, 30), (7, 0), (7, 3), (1000, 20_000)):
            with self.subTest(decimation=decimation, history=history):
                run = history + decimation

                def ends(xp, x, run=run, decimation=decimation):
                    last = x[run - 1 :: decimation]
                    return xp.stack([x[::decimation][: len(last)], last], 1)

                block = self.block(
                    ends, FLOATS, [("f4", 2)], decimation=decimation, history=history
                )
                runs = sliding_window_view(np.pad(values, (history, 0)), run)
                wanted = runs[::decimation, [0, -1]]
                np.testing.assert_array_equal(qa.run(block, values)[0].items, wanted)

    def test_ports_of_different_types(self):
        def mix(xp, pairs, gains):
            return pairs[:, 0] > 0, (pairs[:, 0] + 1j * pairs[:, 1]) * gains

        pairs, gains = qa.encode(qa.noise(20_000), "ci8")[0], ramp(20_000).astype(float)
        block = self.block(mix, [("i1", 2), (float, 1)], [(bool, 1), (complex, 1)])
        with qa.Rig(block, dtype=np.uint8) as rig:
            rig.push_each([pairs, gains], cuts=qa.random_cuts(20_000, 0))
        for port, wanted in zip(rig.ports, mix(np, pairs, gains), strict=True):
            np.testing.assert_array_equal(port.items.view(wanted.dtype)[:, 0], wanted)

    def test_a_sink_may_change_and_keep_its_arrays(self):
        kept = []

        def keep(xp, x):
            x *= 2
            kept.append(x)

        qa.run(self.block(keep, outputs=[], history=1), ramp(100_000))
        got = [value for batch in kept for value in batch[1:].tolist()]
        np.testing.assert_array_equal(got, 2 * ramp(100_000))
        self.assertEqual(
            [float(batch[0]) for batch in kept[1:]], [float(b[-1]) for b in kept[:-1]]
        )

    def test_a_wider_or_strided_result_is_fitted(self):
        block = self.block(lambda xp, x: xp.repeat(x.astype(float), 2)[::2])
        np.testing.assert_array_equal(block.process(ramp(10)), ramp(10))

    def test_between_our_blocks_nothing_crosses_the_bus(self):
        samples = qa.noise(2**18).astype(np.complex64)
        bank = gpudsp.channelizer(16, device=self.device)
        conjugate = self.block(lambda xp, x: x[:, 3].conj(), [("c8", 16)], [("c8", 1)])
        last = gpudsp.channelizer(4, device=self.device)
        rig = qa.Rig(bank, connect_outputs=False)
        rig.top.connect(bank, conjugate, last)
        (port,) = rig.capture(last, dtype=np.complex64)
        with rig:
            rig.push(samples, cuts=qa.random_cuts(len(samples), 0))
        wanted = formula(formula(samples, 3, 16).conj(), 1, 4)
        self.assert_close(port.items[:, 1], wanted, 1e-5)
        moved = [
            (each.bytes_uploaded(), each.bytes_downloaded())
            for each in (bank, conjugate, last)
        ]
        ends = (0, 0) if self.device == "cpu" else (samples.nbytes, port.items.nbytes)
        self.assertEqual(moved, [(ends[0], 0), (0, 0), (0, ends[1])])

    def test_tags_follow_the_decimation(self):
        block = self.block(lambda xp, x: x[5::10], decimation=10, history=5)
        tags = [qa.Tag(0, "rx_rate", 1000.0), qa.Tag(29, "a", 1), qa.Tag(30, "b", 2)]
        (port,) = qa.run(block, ramp(100), tags)
        self.assertEqual(port.tags, [(0, "rx_rate", 100.0), (2, "a", 1), (3, "b", 2)])

    def test_a_new_function_takes_over_under_way(self):
        block = self.block(lambda xp, x: x)
        with qa.Rig(block) as rig:
            rig.push(ramp(10))
            block.set_function(lambda xp, x: -x)
            rig.push(ramp(10))
        np.testing.assert_array_equal(rig.ports[0].items[:, 0], [*ramp(10), *-ramp(10)])

    def test_a_wrong_result_is_named(self):
        cases = [
            (lambda xp, x: None, ValueError, "block's 1 outputs, and returned None"),
            (lambda xp, x: (x, x), ValueError, "block's 1 outputs, and returned 2"),
            (lambda xp, x: x[1:], ValueError, r"output 0.* \(10,\), and returned \(9,\)"),
            (lambda xp, x: xp.stack([x, x], 1), ValueError, r"returned \(10, 2\)"),
            (lambda xp, x: x * 1j, TypeError, "float32, and returned complex64"),
            (lambda xp, x: 1.0, TypeError, "returned the type float"),
        ]
        if self.device == "cuda":
            cases.append((lambda xp, x: x.get(), TypeError, "CuPy.*returned a NumPy"))
        for function, error, text in cases:
            with self.subTest(text), self.assertRaisesRegex(error, text):
                self.block(function).process(ramp(10))


class WithoutCuPy(qa.TestCase):
    """As on a machine that has a GPU."""

    def setUp(self):
        super().setUp()
        module = sys.modules[gpudsp.array_block.__module__]
        for patch in (
            mock.patch.object(module, "check_device", return_value="cuda:0"),
            mock.patch.dict(sys.modules, cupy=None),
        ):
            patch.start()
            self.addCleanup(patch.stop)

    def test_auto_runs_on_numpy_and_says_why(self):
        with self.assertLogs("gnuradio.gpudsp") as log:
            block = gpudsp.array_block(lambda xp, x: xp.sqrt(x * x), FLOATS, FLOATS)
        self.assertRegex(log.output[0], "on the CPU, with NumPy, .* needs CuPy")
        self.assertEqual(block.device(), "cpu")
        np.testing.assert_array_equal(block.process(-ramp(5)), ramp(5))

    def test_a_gpu_by_name_is_refused(self):
        with self.assertRaisesRegex(RuntimeError, "on cuda:0 needs CuPy.*install cupy"):
            gpudsp.array_block(print, FLOATS, FLOATS, device="cuda")


class Arguments(qa.TestCase):
    def test_a_bad_one_is_named(self):
        good = {"function": print, "inputs": FLOATS, "outputs": FLOATS, "device": "cpu"}
        for name, value in (
            ("function", "xp.abs(x)"),
            ("inputs", []),
            ("inputs", [np.float32]),
            ("inputs", (np.float32, 1)),
            ("inputs", [("U3", 1)]),
            ("inputs", [(">f4", 1)]),
            ("inputs", FLOATS * 4097),
            ("outputs", [("nonsense", 1)]),
            ("outputs", [(np.float32, 0)]),
            ("outputs", [(np.float32, 2**30)]),
            ("decimation", 0),
            ("decimation", 2**40),
            ("history", -1),
            ("history", 2**40),
            ("device", "gpu"),
            ("buffer_bytes", -1),
        ):
            with self.subTest(value), self.assertRaisesRegex(ValueError, f"^{name}"):
                gpudsp.array_block(**good | {name: value})


if __name__ == "__main__":
    gr_unittest.main()
