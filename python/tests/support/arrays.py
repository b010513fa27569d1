# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a test with each library's arrays, on each device that can take them."""

import importlib
import sys

import numpy as np

from tests import support as qa

# The library, whether its arrays lie on the GPU, and the device of the blocks.
PLACES = {
    **{suffix: ("numpy", False, device) for suffix, device in qa.DEVICES.items()},
    "CuPyCuda": ("cupy", True, "cuda"),
    "TorchCpu": ("torch", False, "cpu"),
    "TorchCuda": ("torch", True, "cuda"),
}


class ArrayCase(qa.TestCase):
    library = "numpy"
    on_gpu = False

    def setUp(self):
        super().setUp()
        try:
            self.xp = importlib.import_module(self.library)
        except ImportError as error:
            self.skipTest(str(error))

    def theirs(self, values):
        """A NumPy array as one of the library's."""
        if self.library == "torch":
            return self.xp.from_numpy(values.copy()).to("cuda" if self.on_gpu else "cpu")
        return self.xp.asarray(values)

    def ours(self, array):
        """The reverse, for an array that must be the library's and on its device."""
        if self.library == "torch":
            self.assertIsInstance(array, self.xp.Tensor)
            self.assertEqual(array.is_cuda, self.on_gpu)
            return array.cpu().numpy()
        self.assertIsInstance(array, self.xp.ndarray)
        return array.get() if self.on_gpu else array

    def late_copy(self, array):
        """A copy that the current stream makes only after some milliseconds of work."""
        copy, load = self.xp.zeros_like(array), self.theirs(np.ones(2**24, np.float32))
        for _ in range(200):
            self.xp.sin(load, out=load)
        copy += array
        return copy

    def new_stream(self):
        """A context for a CUDA stream that the default one does not wait for."""
        if self.library == "torch":
            return self.xp.cuda.stream(self.xp.cuda.Stream())
        return self.xp.cuda.Stream(non_blocking=True)


def _in_each(tests, places):
    for suffix, (library, on_gpu, device) in places:
        name = tests.__name__ + suffix
        members = {"library": library, "on_gpu": on_gpu, "device": device}
        members["__module__"] = tests.__module__
        setattr(sys.modules[tests.__module__], name, type(name, (tests,), members))


def with_every_library(tests):
    """As qa.on_every_device. CuPy and PyTorch are skipped unless they are installed."""
    _in_each(tests, PLACES.items())


def with_gpu_arrays(tests):
    _in_each(tests, (place for place in PLACES.items() if place[1][1]))
