# SPDX-License-Identifier: GPL-3.0-or-later
"""block.process: every block's results, and the arrays that it takes."""

import inspect
import os
import signal
import threading
import time

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support.arrays import ArrayCase, with_every_library, with_gpu_arrays
from tests.support.channels import formula

SAMPLES = 96_000


def samples(input_type="cf32", length=None, seed=0):
    """Items as process() documents them: only pairs of integers have an axis of 2."""
    items, _ = qa.encode(qa.noise(SAMPLES, seed), input_type)
    if input_type.startswith("cf"):
        items = items.view(np.result_type(items, np.complex64))
    items = items[:, 0] if items.shape[1] == 1 else items
    return items if length is None else items.reshape(-1, length, *items.shape[1:])


def spectra(channels):
    power = np.random.default_rng(0).gamma(16, size=(SAMPLES // channels, channels))
    power[:, 7] *= 30
    return power.astype(np.float32)


def smoothed(xp, x):
    return x[2::3] + x[:-2:3], xp.abs(x[4::3]) > 0.5


# A block's class and arguments, its inputs, and each output's type and item.
CASES = [
    *(
        (gpudsp.welch_psd, {"nperseg": 256, "input": kind}, [samples(kind)], [("f", n)])
        for kind in qa.COMPONENT_TYPES
        for n in [256 if kind.startswith("c") else 129]
    ),
    (
        gpudsp.welch_psd,
        {"nperseg": 300, "noverlap": 7, "detectors": ("max", "mean"), "averages": 3},
        [samples()],
        [("f", 300)] * 2,
    ),
    (
        gpudsp.spectrometer,
        {"nfft": 128, "averages": 7, "inputs": 2, "products": "stokes", "input": "ri8"},
        [samples("ri8", seed=1), samples("ri8", seed=2)],
        [("f", 65)] * 4,
    ),
    (
        gpudsp.spectrometer,
        {"nfft": 100, "averages": 9, "inputs": 3, "products": "cross"},
        [samples(seed=seed) for seed in range(3)],
        [("F", 100)] * 6,
    ),
    (gpudsp.channelizer, {"channels": 10, "decimation": 7}, [samples()], [("F", 10)]),
    (gpudsp.channelizer, {"channels": 8, "input": "rf64"}, [samples("rf64")], [("D", 8)]),
    (
        gpudsp.channelizer,
        {"channels": 64, "channel_map": [3, -1], "output": "streams", "batch": 2},
        [samples(seed=1), samples(seed=2)],
        [("F",)] * 4,
    ),
    (
        gpudsp.tuner,
        {"samp_rate": 1e6, "frequencies": [1e5, -3e5, 0], "out_rate": 62.5e3},
        [samples()],
        [("F", 3)],
    ),
    (
        gpudsp.tuner,
        {"samp_rate": 32e3, "frequencies": [5, -7], "out_rate": 48e3, "output": "streams"}
        | {"input": "cu8"},
        [samples("cu8")],
        [("F",)] * 2,
    ),
    (
        gpudsp.demodulator,
        {"channels": 3, "samp_rate": 16e3, "mode": ["nfm", "am", "usb"]}
        | {"audio_rate": 8e3, "squelch_db": -40},
        [samples(length=3)],
        [("f", 3)],
    ),
    (gpudsp.fft, {"size": 100}, [samples(length=100)], [("F", 100)]),
    (gpudsp.fft, {"size": 75, "input": "cf64"}, [samples("cf64", 75)], [("D", 75)]),
    (
        gpudsp.fft,
        {"size": 128, "shift": True, "input": "ci8"},
        [samples("ci8", 128)],
        [("F", 128)],
    ),
    (gpudsp.fft2d, {"rows": 8, "cols": 15}, [samples(length=120)], [("F", 120)]),
    (
        gpudsp.rfi_flagger,
        {"channels": 96, "block": 128, "replace": "zero"},
        [spectra(96)],
        [("f", 96), ("B", 96)],
    ),
    (
        gpudsp.persistence,
        {"channels": 32, "levels": 8, "min_db": 5, "max_db": 20, "spectra": 70},
        [spectra(32)],
        [("f", 256)],
    ),
    (
        gpudsp.array_block,
        {
            "function": smoothed,
            "inputs": [(np.complex64, 1)],
            "outputs": [(np.complex64, 1), (bool, 1)],
            "decimation": 3,
            "history": 2,
        },
        [samples()],
        [("F",), ("?",)],
    ),
]


def in_a_flowgraph(block, inputs):
    with qa.Rig(block, dtype=np.uint8) as rig:
        rig.push_each(inputs)
    return [port.items for port in rig.ports]


@with_every_library
class Results(ArrayCase):
    def process(self, block, inputs, cuts=()):
        """Each output as one NumPy array, from a call for each piece."""
        pieces = list(zip(*(np.split(x, np.sort(cuts)) for x in inputs), strict=True))
        results = []
        for number, piece in enumerate(pieces, 1):
            got = block.process(*map(self.theirs, piece), last=number == len(pieces))
            self.assertEqual(
                isinstance(got, tuple), block.output_signature().max_streams() > 1
            )
            results.append(map(self.ours, got if isinstance(got, tuple) else [got]))
        return [np.concatenate(port) for port in zip(*results, strict=True)]

    def check(self, kind, arguments, inputs, outputs):
        if kind is gpudsp.array_block:
            qa.require_array_block(self)
        block = kind(**arguments, device=self.device)
        raw = in_a_flowgraph(block, inputs)
        whole = np.array([], int)
        for cuts in (whole, *(qa.random_cuts(len(inputs[0]), seed) for seed in (1, 2))):
            results = self.process(block, inputs, cuts)
            for got, items, (code, *shape) in zip(results, raw, outputs, strict=True):
                self.assertEqual(got.dtype, np.dtype(code))
                wanted = items.view(code).reshape(-1, *shape)
                self.assertGreater(len(wanted), 0)
                tolerance = 1e-12 if code == "D" else 1e-6
                self.assert_close(got.astype(complex), wanted.astype(complex), tolerance)

    def test_equal_a_flowgraphs_whole_and_cut_at_random(self):
        for kind, arguments, inputs, outputs in CASES:
            with self.subTest(kind.__name__, **arguments):
                self.check(kind, arguments, inputs, outputs)

    def test_strided_arrays(self):
        block, matrix = gpudsp.fft(100, device=self.device), samples(length=200)
        for view in (lambda x: x[::3, ::2], lambda x: x[:100].T, lambda x: x[5:9, 1:101]):
            got = self.ours(block.process(view(self.theirs(matrix))))
            self.assert_close(got, np.fft.fft(view(matrix)), 2e-6)

    def test_an_array_that_starts_at_an_odd_sample(self):
        values = samples()
        bank = gpudsp.channelizer(16, device=self.device)
        got = self.ours(bank.process(self.theirs(values)[1:]))
        self.assert_close(got[:, 3], formula(values[1:], 3, 16), 1e-5)

    def test_a_conjugate(self):
        matrix = samples(length=100)
        got = gpudsp.fft(100, device=self.device).process(self.theirs(matrix).conj())
        self.assert_close(self.ours(got), np.fft.fft(matrix.conj()), 2e-6)

    def test_inputs_stay_as_they_were_and_outputs_are_the_callers(self):
        matrix = samples(length=75)
        block = gpudsp.fft(75, window=np.full(75, 2.0), device=self.device)
        given = self.theirs(matrix.copy())
        first = block.process(given)
        block.process(given * 3)
        del block
        np.testing.assert_array_equal(self.ours(given), matrix)
        self.assert_close(self.ours(first), 2 * np.fft.fft(matrix), 2e-6)

    def test_too_few_items_give_no_output(self):
        psd = gpudsp.welch_psd(64, device=self.device)
        for count in (0, 63):
            got = self.ours(psd.process(self.theirs(samples()[:count])))
            self.assertEqual((got.shape, got.dtype), ((0, 64), np.float32))

    def test_a_setter_applies_from_the_next_call(self):
        psd, values = gpudsp.welch_psd(64, device=self.device), self.theirs(samples())
        linear = self.ours(psd.process(values))
        psd.set_db(True)
        self.assert_close_db(self.ours(psd.process(values)), 10 * np.log10(linear))

    def test_only_the_hosts_arrays_cross_the_bus(self):
        block, matrix = gpudsp.fft(100, device=self.device), samples(length=100)
        block.process(self.theirs(matrix))
        crossed = 0 if self.on_gpu or self.device == "cpu" else matrix.nbytes
        self.assertEqual(
            (block.bytes_uploaded(), block.bytes_downloaded()), (crossed,) * 2
        )

    def test_wrong_arrays_are_named_and_the_stream_goes_on(self):
        values = samples()
        bank = gpudsp.channelizer(16, batch=2, device=self.device)
        good = self.theirs(values[:1000])
        first, _ = bank.process(good, good, last=False)
        for error, text, inputs in (
            (TypeError, "each of its 2 inputs, and got 1", [good]),
            (TypeError, "input 1 .* complex64, and .* has float32", [good, good.real]),
            (ValueError, r"\(items,\), and .* \(500, 2\)", [good.reshape(-1, 2), good]),
            (ValueError, "one length, and have from 999 to 1000", [good, good[1:]]),
        ):
            with self.subTest(text), self.assertRaisesRegex(error, text):
                bank.process(*inputs)
        rest, _ = bank.process(*[self.theirs(values[1000:])] * 2)
        got = np.concatenate([self.ours(first), self.ours(rest)])
        self.assert_close(got[:, 3], formula(values, 3, 16), 1e-5)


@with_gpu_arrays
class OnTheCard(ArrayCase):
    def test_work_takes_its_place_in_the_current_stream(self):
        matrix = qa.noise(2**22).astype(np.complex64).reshape(-1, 4096)
        block = gpudsp.fft(4096, device="cuda")
        with self.new_stream():
            given = self.theirs(matrix)
            for scale in (1, 2, 3):  # the first may wait while it loads its kernels
                late = self.late_copy(given * scale)
                result = block.process(late) + 0
                late *= 0
                self.assert_close(self.ours(result), scale * np.fft.fft(matrix), 2e-6)

    def test_an_array_on_another_device_is_refused(self):
        given = self.theirs(samples())
        with self.assertRaisesRegex(ValueError, "on cuda:0, but welch_psd is on .* cpu"):
            gpudsp.welch_psd(device="cpu").process(given)
        with self.assertRaisesRegex(ValueError, "input 1 is a NumPy array on the host"):
            gpudsp.channelizer(4, batch=2, device="cuda").process(given, samples())


@qa.on_every_device
class FromTheHost(qa.TestCase):
    def test_arrays_as_files_give_them(self):
        matrix, block = samples(length=100), gpudsp.fft(100, device=self.device)
        for name, given in {
            "read-only": np.frombuffer(matrix.tobytes(), "F"),
            "unaligned": np.frombuffer(b"x" + matrix.tobytes(), "F", offset=1),
            "big-endian": matrix.astype(">c8"),
        }.items():
            with self.subTest(name):
                got = block.process(given.reshape(-1, 100))
                self.assert_close(got, np.fft.fft(matrix), 2e-6)

    def test_a_block_in_a_running_flowgraph_refuses_them(self):
        psd = gpudsp.welch_psd(64, device=self.device)
        with qa.Rig(psd) as rig:
            rig.push(samples())
            with self.assertRaisesRegex(RuntimeError, "is running in a flowgraph"):
                psd.process(samples())
        self.assert_close(psd.process(samples()), rig.ports[0].items, 1e-6)

    def test_other_threads_run_and_ctrl_c_ends_a_long_call(self):
        psd = gpudsp.welch_psd(2**16, 2**16 - 1, averages=2**30, device=self.device)
        endless = np.zeros(2**25, np.complex64)

        def interrupt():
            while psd.items_in() < 2**16:
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt, daemon=True).start()
        with self.assertRaises(KeyboardInterrupt):
            psd.process(endless)
        self.assertLess(psd.items_in(), len(endless))


class Cases(qa.TestCase):
    def test_cover_every_block_that_has_an_engine(self):
        members = (getattr(gpudsp, name) for name in gpudsp.__all__)
        ours = {m for m in members if inspect.isclass(m) and issubclass(m, gpudsp.block)}
        # The detector has no output array, and its own tests compare its messages.
        others = {gpudsp.block, gpudsp.signal_detector}
        self.assertEqual({case[0] for case in CASES}, ours - others)


if __name__ == "__main__":
    gr_unittest.main()
