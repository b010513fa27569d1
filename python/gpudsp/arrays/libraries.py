# SPDX-License-Identifier: GPL-3.0-or-later
"""The few things that differ between NumPy's, CuPy's and PyTorch's arrays.

Neither of the last two is imported here: whoever has such an array has done that.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array = Any
"""An array of any of the three."""

Dtype: TypeAlias = "np.dtype[Any]"  # NumPy 1.21 cannot subscript it

# DLPack's kinds of memory.
_HOST, _CUDA, _PINNED_HOST, _MANAGED = 1, 2, 3, 13


class Library:
    """NumPy, and the base of the others. An instance also stands for one device."""

    name = "NumPy"
    xp: Any = np
    device = ""
    """Empty for the host's memory, or cuda:N."""

    def __str__(self) -> str:
        return f"a {self.name} array on {self.device or 'the host'}"

    def selected(self) -> AbstractContextManager[object]:
        """Makes its device the current one, which the methods below need."""
        return nullcontext()

    def stream(self) -> int | None:
        """The caller's current CUDA stream."""
        return None

    def as_array(self, values: object) -> Array:
        return np.asarray(values)

    def dtype_of(self, array: Array) -> Dtype:
        found: Dtype = array.dtype
        return found if found.isnative else found.newbyteorder()

    def contiguous(self, array: Array, dtype: Dtype) -> Array:
        """The array itself if it is that already."""
        array = np.ascontiguousarray(array, dtype)
        return array if array.flags.aligned else array.copy()

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array:
        return self.xp.empty(shape, dtype)

    def copy(self, array: Array) -> Array:
        return array.copy()

    def exported(self, array: Array) -> object:
        """A contiguous array as the bindings take it."""
        return array

    def from_numpy(self, values: NDArray[Any]) -> Array:
        """The result is ready for any stream."""
        return values

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def segments(self, array: Array, length: int, hop: int) -> Array:
        """A view with the last axis as overlapping rows."""
        *outer, samples = array.shape
        *strides, step = array.strides
        count = (samples - length) // hop + 1
        return self.xp.lib.stride_tricks.as_strided(
            array, (*outer, count, length), (*strides, min(hop, samples) * step, step)
        )


class CuPy(Library):
    name = "CuPy"

    def __init__(self, index: int) -> None:
        self.xp, self.device, self._index = sys.modules["cupy"], f"cuda:{index}", index

    def selected(self) -> AbstractContextManager[object]:
        card: AbstractContextManager[object] = self.xp.cuda.Device(self._index)
        return card

    def stream(self) -> int:
        return int(self.xp.cuda.get_current_stream().ptr)

    def as_array(self, values: object) -> Array:
        return values

    def contiguous(self, array: Array, dtype: Dtype) -> Array:
        return self.xp.ascontiguousarray(array, dtype)

    def exported(self, array: Array) -> object:
        return array.__dlpack__(stream=-1)  # the engine follows the stream itself

    def from_numpy(self, values: NDArray[Any]) -> Array:
        array = self.xp.asarray(values)
        self.xp.cuda.get_current_stream().synchronize()
        return array

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())


class PyTorch(Library):
    name = "PyTorch"

    def __init__(self, index: int | None) -> None:
        self.xp = sys.modules["torch"]
        self.device = "" if index is None else f"cuda:{index}"
        self._place = self.xp.device(self.device or "cpu")

    def selected(self) -> AbstractContextManager[object]:
        return self.xp.cuda.device(self._place) if self.device else nullcontext()

    def stream(self) -> int | None:
        return self.xp.cuda.current_stream().cuda_stream if self.device else None

    def as_array(self, values: Array) -> Array:
        return values.detach()

    def dtype_of(self, array: Array) -> Dtype:
        name = str(array.dtype).removeprefix("torch.")
        if name not in np.sctypeDict:
            raise TypeError(
                f"{array.dtype} is not supported: convert it to 32-bit floats"
            )
        return np.dtype(name)

    def contiguous(self, array: Array, dtype: Dtype) -> Array:
        # A conjugate or a negative may be a mere flag on the tensor, which DLPack loses.
        typed = array.to(getattr(self.xp, dtype.name))
        return typed.resolve_conj().resolve_neg().contiguous()

    def empty(self, shape: tuple[int, ...], dtype: Dtype) -> Array:
        return self.xp.empty(
            shape, dtype=getattr(self.xp, dtype.name), device=self._place
        )

    def copy(self, array: Array) -> Array:
        return array.clone()

    def exported(self, array: Array) -> object:
        return self.xp.utils.dlpack.to_dlpack(array)

    def from_numpy(self, values: NDArray[Any]) -> Array:
        return self.xp.from_numpy(values).to(self._place)

    def to_numpy(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.detach().cpu())

    def segments(self, array: Array, length: int, hop: int) -> Array:
        return array.unfold(-1, length, hop)


NUMPY = Library()


def library_of(array: Array) -> Library:
    """Whatever else NumPy can read, such as a list, counts as NumPy's."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return NUMPY
    kind: type = type(array)
    return _library_for(kind, *array.__dlpack_device__())


@cache
def _library_for(kind: type, memory: int, index: int) -> Library:
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if memory in (_HOST, _PINNED_HOST):
        return PyTorch(None) if "torch" in packages else NUMPY
    if memory not in (_CUDA, _MANAGED):
        raise ValueError(f"this {kind.__name__} is on a device that is not a CUDA GPU")
    if "torch" in packages:
        return PyTorch(index)
    if "cupy" in packages:
        return CuPy(index)
    raise TypeError(
        f"an array on a GPU must be CuPy's or PyTorch's, and this is a {kind.__module__}."
        f"{kind.__name__}: cupy.from_dlpack() converts it without a copy"
    )
