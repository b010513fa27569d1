# SPDX-License-Identifier: GPL-3.0-or-later
"""A block whose arithmetic is the user's Python."""

import importlib
import logging
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from .. import optional
from ..errors import OptionError
from ..gpudsp_python import array_batch, array_block_base, check_device
from .libraries import NUMPY, Array, CuPy, Dtype, Library, library_of
from .ports import Port, ports_of

Function = Callable[..., Any]

_log = logging.getLogger(__name__)


class array_block(array_block_base):
    """Calls function(xp, *arrays) on a stream, with CuPy as xp on a GPU and else NumPy.

    `inputs` and `outputs` list a (dtype, length) for each port. Each array has
    history + n * decimation items, and the function returns n items for each output.
    """

    def __init__(
        self,
        function: Function,
        inputs: Iterable[tuple[DTypeLike, int]],
        outputs: Iterable[tuple[DTypeLike, int]],
        decimation: int = 1,
        history: int = 0,
        device: str = "auto",
        buffer_bytes: int | None = None,
    ) -> None:
        self._caller = _Caller()
        self.set_function(function)
        sides = _typed("inputs", inputs), _typed("outputs", outputs)
        device = _where_python_runs(device)
        super().__init__(self._caller, *sides, decimation, history, device, buffer_bytes)
        self._caller.prepare(self, int(decimation), int(history))

    def set_function(self, function: Function) -> None:
        """It gets the next batch, and all after it."""
        if not callable(function):
            raise OptionError("function", function, "must be callable")
        self._caller.function = function


def _typed(name: str, side: Iterable[tuple[DTypeLike, int]]) -> list[tuple[Dtype, int]]:
    rule = "must list a (dtype, length) for each port"
    try:
        ports = [(np.dtype(dtype), length) for dtype, length in side]
    except (TypeError, ValueError) as error:
        raise OptionError(name, side, f"{rule}: {error}") from None
    for dtype, _ in ports:
        if dtype.char not in "?bBhHiIlLqQefdFD" or not dtype.isnative:
            raise OptionError(name, side, f"{rule}, and {dtype} is no type of number")
    return ports


def _where_python_runs(device: str) -> str:
    """The block's `device`, which cannot be a GPU without CuPy."""
    if not (found := check_device(device)).startswith("cuda"):
        return device
    try:
        # CuPy keeps an exception from its import, and with it every frame on the stack.
        # Those of this thread hold the block, which would then never be freed.
        with (
            optional.CUPY.needed_for(f"array_block on {found}"),
            ThreadPoolExecutor(1) as thread,
        ):
            thread.submit(importlib.import_module, "cupy").result()
    except optional.MissingPackage as error:
        if device.lower() != "auto":
            raise RuntimeError(str(error)) from error
        _log.warning("running on the CPU, with NumPy, as %s", error)
        return "cpu"
    return device


class _Caller:
    """Turns a batch into a call. The C++ block owns it, and may outlive its wrapper."""

    function: Function

    def prepare(self, owner: array_block, decimation: int, history: int) -> None:
        self._inputs, self._outputs = ports_of(owner)
        self._decimation, self._history = decimation, history
        kind, _, index = owner.device().partition(":")
        self._library: Library = CuPy(int(index)) if kind == "cuda" else NUMPY
        self._stream: AbstractContextManager[object] | None = None

    def __call__(self, batch: array_batch) -> None:
        library = self._library
        items = self._history + batch.items * self._decimation
        with library.selected(), self._stream or self._adopt(batch.stream):
            # These are copies, so the function may change them or keep them.
            arrays = [library.empty((items, *p.shape), p.dtype) for p in self._inputs]
            if self._copy(batch.read, arrays):
                results = self.function(library.xp, *arrays)
                self._copy(batch.write, self._fitted(results, batch.items))

    def _copy(self, way: Callable[..., bool], arrays: list[Array]) -> bool:
        exported = [self._library.exported(array) for array in arrays]
        return way(exported, [array.nbytes for array in arrays])

    def _adopt(self, handle: int) -> AbstractContextManager[object]:
        if not handle:
            return nullcontext()
        cupy = self._library.xp
        if hasattr(cupy.cuda.Stream, "from_external"):  # from CuPy 14 on
            theirs = SimpleNamespace(__cuda_stream__=lambda: (0, handle))
            stream = cupy.cuda.Stream.from_external(theirs)
        else:
            stream = cupy.cuda.ExternalStream(handle)
        # CuPy keeps a stream's freed memory for that stream alone.
        weakref.finalize(self, _free_memory, self._library, stream).atexit = False
        self._stream = stream
        return cast(AbstractContextManager[object], stream)

    def _fitted(self, results: object, items: int) -> list[Array]:
        if isinstance(results, tuple | list):
            arrays = list(results)
        else:
            arrays = [] if results is None else [results]
        if len(arrays) != len(self._outputs):
            got = "None" if results is None else len(arrays)
            raise ValueError(
                f"the function must return an array for each of the block's "
                f"{len(self._outputs)} outputs, and returned {got}"
            )
        return [
            self._fitted_to(port, array, items, f"for output {number}, the function")
            for number, (array, port) in enumerate(
                zip(arrays, self._outputs, strict=True)
            )
        ]

    def _fitted_to(self, port: Port, array: Array, items: int, who: str) -> Array:
        library = self._library
        if not isinstance(array, library.xp.ndarray):
            theirs = library_of(array)
            is_array = theirs is not NUMPY or isinstance(array, np.ndarray)
            got = theirs if is_array else f"the type {type(array).__name__}"
            raise TypeError(f"{who} must return {library}, and returned {got}")
        # NumPy and CuPy differ in where they widen a result, so that is undone.
        if not np.can_cast(array.dtype, port.dtype, "same_kind"):
            raise TypeError(
                f"{who} must return the type {port.dtype}, and returned {array.dtype}"
            )
        if not port.takes(array.shape) or len(array) != items:
            raise ValueError(
                f"{who} must return the shape {port.shape_for(items)}, "
                f"and returned {array.shape}"
            )
        return library.contiguous(array, port.dtype)


def _free_memory(library: Library, stream: object) -> None:
    with library.selected():
        library.xp.get_default_memory_pool().free_all_blocks(stream)
