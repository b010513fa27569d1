# SPDX-License-Identifier: GPL-3.0-or-later
"""gpudsp.welch against scipy.signal.welch."""

import inspect
import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
from gnuradio import gpudsp, gr_unittest
from gnuradio.gpudsp.arrays import engines
from scipy import signal

from tests import support as qa
from tests.support.arrays import ArrayCase, with_every_library, with_gpu_arrays

# All that SciPy 1.8 has, and some of their other names.
WINDOWS = (
    *("barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine"),
    *("exponential", "flattop", "hamming", "hann", "nuttall", "parzen", "taylor"),
    *("triang", "tukey", "rect", "han"),
    ("chebwin", 80),
    ("dpss", 2.5),
    ("exponential", None, 30),
    ("gaussian", 17.5),
    ("general_cosine", [0.5, 0.4, 0.1]),
    ("general_gaussian", 1.5, 20),
    ("general_hamming", 0.6),
    ("kaiser", 8.6),
    ("kaiser", -3),
    ("tukey", 0.25),
)
TYPES = "FFFFfffDddhbBile?"


def noise(shape, code="F", seed=0):
    """With an offset and a slope for detrending to find."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=shape) + 1j * rng.normal(size=shape) + 0.7 - 0.4j
    values += np.linspace(0, 2, values.size).reshape(shape)
    kind = np.dtype(code).kind
    if kind in "iub":
        return values.real > 1 if kind == "b" else (values.real * 10 + 50).astype(code)
    return (values if kind == "c" else values.real).astype(code)


def random_call(seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    nperseg = pick(int(rng.integers(8, 700)), 2 ** int(rng.integers(4, 13)), 256)
    shape = [pick(1, 2, 3, 17) for _ in range(pick(0, 0, 1, 1, 2))]
    axis = int(rng.integers(len(shape) + 1))
    shape.insert(axis, int(nperseg * pick(1, 1.3, 2, 4.7, 19.1)))
    arguments = {
        "fs": pick(1, 48e3, 61.44e6),
        "window": pick(*WINDOWS, rng.uniform(0.5, 1, nperseg)),
        "noverlap": pick(0, int(rng.integers(-nperseg, 0.9 * nperseg))),
        "nfft": pick(nperseg + int(rng.integers(300)), 2 ** nperseg.bit_length()),
        "detrend": pick("constant", "linear", False),
        "return_onesided": pick(False, True),
        "scaling": pick("density", "spectrum"),
        "average": pick("mean", "median"),
    }
    arguments = {name: arguments[name] for name in arguments if rng.random() < 0.6}
    arguments |= {"nperseg": nperseg, "axis": axis - pick(0, len(shape))}
    return noise(shape, pick(*TYPES), seed), arguments


def scipys(x, **arguments):
    """Its frequencies, its power from doubles, and the type of its power from x."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        wide = x.astype(np.result_type(x, float))
        return *signal.welch(wide, **arguments), signal.welch(x, **arguments)[1].dtype


class WelchCase(ArrayCase):
    def welch(self, x, **arguments):
        got = gpudsp.welch(self.theirs(x), **arguments, device=self.device)
        return tuple(map(self.ours, got))

    def check(self, x, **arguments):
        frequencies, power = self.welch(x, **arguments)
        axis, wanted, dtype = scipys(x, **arguments)
        self.assertEqual((frequencies.dtype, power.dtype), (axis.dtype, dtype))
        np.testing.assert_allclose(frequencies, axis, rtol=1e-15)
        size = arguments.get("nfft", arguments.get("nperseg", 256))
        self.assert_close(power, wanted, qa.single_precision_tolerance(size))


@with_every_library
class Results(WelchCase):
    def test_defaults(self):
        for code in sorted(set(TYPES)):
            with self.subTest(code):
                self.check(noise(5000, code))

    def test_random_arguments(self):
        for seed in range(150):
            x, arguments = random_call(seed)
            # On a GPU half of the sizes need compiling. Most of those are left to cuFFT.
            compiler = {"GPUDSP_NVRTC": "none"} if seed % 4 else {}
            with (
                self.subTest(seed=seed, shape=x.shape, dtype=x.dtype, **arguments),
                mock.patch.dict(os.environ, compiler),
            ):
                self.check(x, **arguments)

    def test_every_window(self):
        for window in WINDOWS:
            with self.subTest(window):
                self.check(noise(1000), window=window, nperseg=128)

    def test_a_windows_values_give_the_segments_length(self):
        x, values = noise(1000), signal.windows.hann(100)
        wanted = scipys(x, window=values)[1]
        for window in (list(values), 1e-60 * values, self.theirs(values)):
            self.assert_close(self.welch(x, window=window)[1], wanted, 2e-6)

    def test_a_function_that_detrends(self):
        x = noise((700, 600))
        for axis in (0, 1, -1, -2):
            with self.subTest(axis=axis):
                got = self.welch(
                    x, detrend=lambda s: s - s.mean(-1)[..., None], axis=axis
                )
                self.assert_close(got[1], scipys(x, axis=axis)[1], 2e-6)

    def test_an_offset_that_dwarfs_the_signal(self):
        for code, offset in (("F", 1e4), ("d", 1e9)):
            for detrend in ("constant", "linear"):
                for nperseg in (256, 4096, 300):
                    with self.subTest(code, detrend=detrend, nperseg=nperseg):
                        x = noise(20_000, code) + offset
                        self.check(x, detrend=detrend, nperseg=nperseg)

    def test_doubles_whose_power_no_float_can_hold(self):
        x = noise((3, 3000), "d") * [[1e-25], [1], [1e30]]
        np.testing.assert_allclose(self.welch(x)[1], scipys(x)[1], rtol=1e-5)

    def test_input_shorter_than_a_segment(self):
        for length in (2, 100, 255):
            with (
                self.subTest(length),
                self.assertWarnsRegex(UserWarning, "nperseg = 256"),
            ):
                self.check(noise(length), window="hamming")

    def test_one_sample_a_segment(self):
        self.check(noise(50), nperseg=1, detrend=False)

    def test_empty_input(self):
        for shape in ((0,), (3, 0), (0, 5, 2)):
            got = self.welch(np.empty(shape, np.float32))
            self.assertEqual([each.shape for each in got], [shape] * 2)

    def test_many_short_rows(self):
        for average in ("mean", "median"):
            self.check(noise((5001, 150)), nperseg=64, average=average)

    def test_long_rows(self):
        for average in ("mean", "median"):
            self.check(noise((2, 1_300_001)), nperseg=1024, average=average)

    def test_a_nan_spoils_only_its_own_row(self):
        x = noise((3, 2000))
        x[1, 900] = np.nan
        for average in ("mean", "median"):
            power = self.welch(x, average=average)[1]
            self.assertTrue(np.isnan(power[1]).all())
            self.assert_close(power[::2], scipys(x[::2], average=average)[1], 2e-6)

    def test_a_result_is_the_callers_own(self):
        x = noise(3000)
        for result in gpudsp.welch(self.theirs(x), device=self.device):
            result *= 0
        self.check(x)

    def test_threads_at_once(self):
        rows = noise((12, 30_000))
        with ThreadPoolExecutor(4) as pool:
            got = list(pool.map(lambda x: self.welch(x)[1], rows))
        self.assert_close(np.array(got), scipys(rows)[1], 2e-6)


@with_gpu_arrays
class OnTheCard(WelchCase):
    def test_work_takes_its_place_in_the_current_stream(self):
        x = noise(2**22)
        wanted = scipys(x, nperseg=4096)[1]
        with self.new_stream():
            given = self.theirs(x)
            for scale in (1, 2, 3):  # the first may wait while it loads its kernels
                late = self.late_copy(given * scale)
                power = gpudsp.welch(late, nperseg=4096)[1] + 0
                late *= 0
                self.assert_close(self.ours(power), scale**2 * wanted, 2e-6)

    def test_another_device_is_refused(self):
        with self.assertRaisesRegex(ValueError, "device='cpu': x is a .* on cuda:0"):
            gpudsp.welch(self.theirs(noise(1000)), device="cpu")


class Largest(WelchCase):
    def test_segment(self):
        x = np.random.default_rng(0).standard_normal(2**24, np.float32)
        wanted = np.abs(np.fft.rfft(x)) ** 2 / len(x)
        wanted[1:-1] *= 2
        power = self.welch(x, window="boxcar", nperseg=len(x), detrend=False)[1]
        self.assert_close(power, wanted, 2e-6)


class LargestCuda(Largest):
    device = "cuda"


class Arguments(WelchCase):
    def test_are_scipys_and_the_device(self):
        ours, theirs = (
            [
                (name, each.default)
                for name, each in inspect.signature(f).parameters.items()
            ]
            for f in (gpudsp.welch, signal.welch)
        )
        theirs[2] = ("window", "hann")  # SciPy 1.17 calls it hann_periodic
        self.assertEqual(ours, [*theirs, ("device", "auto")])

    def test_a_list_is_an_array(self):
        x = noise(300, "d")
        got = gpudsp.welch(x.tolist(), device="cpu")[1]
        self.assert_close(got, scipys(x)[1], 2e-6)

    def test_a_bad_one_is_named(self):
        for arguments in (
            {"fs": 0},
            {"fs": np.nan},
            {"window": "hamm1ng"},
            {"window": "kaiser"},
            {"window": np.ones((4, 4))},
            {"window": np.zeros(8)},
            {"window": np.full(8, np.nan)},
            {"nperseg": 0},
            {"nperseg": 9, "window": np.ones(8)},
            {"noverlap": 256},
            {"nfft": 255},
            {"nfft": 2**24 + 1},
            {"detrend": "quadratic"},
            {"detrend": True},
            {"detrend": lambda segments: segments[0]},
            {"scaling": "none"},
            {"axis": 1},
            {"average": "max"},
            {"device": "gpu"},
        ):
            name = next(iter(arguments))
            with self.subTest(arguments), self.assertRaisesRegex(ValueError, f"^{name}"):
                gpudsp.welch(noise(1000), **{"device": "cpu"} | arguments)
        with self.assertRaisesRegex(ValueError, "1001 values, and x only 1000"):
            gpudsp.welch(noise(1000), window=np.ones(1001))
        with self.assertRaisesRegex(TypeError, "x must hold numbers"):
            gpudsp.welch("samples.npy")

    def test_without_scipy_only_its_own_windows_are_missing(self):
        x = noise(1000)
        wanted = scipys(x)[1]
        with mock.patch.dict(sys.modules, {"scipy.signal": None}):
            self.assert_close(self.welch(x)[1], wanted, 2e-6)
            with self.assertRaisesRegex(ImportError, "window='parzen' needs SciPy"):
                self.welch(x, window="parzen", nperseg=77)


class Cache(WelchCase):
    def engines_made_for(self, calls):
        with mock.patch.object(
            engines, "welch_estimator", wraps=engines.welch_estimator
        ) as made:
            for arguments in calls:
                self.check(noise(700), **arguments)
        return made.call_count

    def test_an_engine_serves_any_rate_window_and_scaling(self):
        gpudsp.clear_cache()
        calls = [{}, {"fs": 5}, {"window": "bohman"}, {"scaling": "spectrum"}, {}]
        self.assertEqual(self.engines_made_for(calls), 1)
        gpudsp.clear_cache()
        self.assertEqual(self.engines_made_for(calls), 1)

    def test_only_the_latest_are_kept(self):
        gpudsp.clear_cache()
        calls = [{"noverlap": n} for n in range(100)]
        self.assertEqual(self.engines_made_for(calls), 100)
        self.assertEqual(self.engines_made_for(calls[-64:]), 0)
        self.assertEqual(self.engines_made_for(calls[-65:-64]), 1)


if __name__ == "__main__":
    gr_unittest.main()
