# SPDX-License-Identifier: GPL-3.0-or-later
"""scipy.signal.welch on the PSD's engines."""

import math
import operator
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..errors import OptionError
from ..gpudsp_python import largest_nfft
from . import engines, windows
from .libraries import Array, Dtype, Library, library_of
from .rows import Job, spectra

_DETRENDS = {"constant": "constant", "c": "constant", "linear": "linear", "l": "linear"}
_LONGEST_HOP = 2**48  # no array reaches a second segment
_LARGEST_KEPT_AXIS = 2**18


def welch(
    x: Array,
    fs: float = 1.0,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | Callable[[Array], Array] | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    device: str = "auto",
) -> tuple[Array, Array]:
    """Welch's power spectrum, as scipy.signal.welch, at single-precision accuracy.

    Returns the frequencies and the power, as arrays of x's own library: NumPy, CuPy or
    PyTorch. An array on a GPU stays there.
    """
    library = library_of(x)
    fs = _checked_rate(fs)
    _choose("scaling", scaling, "density", "spectrum")
    _choose("average", average, "mean", "median")
    if detrend and not callable(detrend):
        _choose("detrend", detrend, *_DETRENDS, also=", False or a function")
    device = _device_for(library, device)
    with library.selected():
        x = library.as_array(x)
        types = _types_for(library.dtype_of(x))
        if 0 in x.shape:
            return tuple(library.empty(x.shape, np.dtype(float)) for _ in "fp")
        axis = operator.index(axis)
        if not -x.ndim <= axis < x.ndim:
            raise OptionError("axis", axis, f"x has the shape {tuple(x.shape)}")
        is_last = axis in (-1, x.ndim - 1)
        x = x if is_last else library.xp.moveaxis(x, axis, -1)
        outer, result_type = x.shape[:-1], types.result
        taper, nperseg, hop, nfft = _sizes(window, nperseg, noverlap, nfft, x.shape[-1])
        two_sided = types.is_complex() or not return_onesided
        if callable(detrend):
            x = _detrended(library, x, detrend, nperseg, hop, axis, two_sided)
            types, hop = _types_for(library.dtype_of(x)), nperseg
        shape = engines.Shape(
            device,
            types.input,
            nperseg,
            hop,
            nfft,
            _DETRENDS.get(detrend) if isinstance(detrend, str) else None,
            two_sided,
            average == "median",
        )
        rows = library.contiguous(x, types.stored).reshape(math.prod(outer), -1)
        job = Job(shape, taper, scaling, fs, types.gain)
        estimate = _over_any_range if types.input.endswith("64") else spectra
        power = library.contiguous(estimate(library, rows, job), result_type)
        power = power.reshape(*outer, -1)
        power = power if is_last else library.xp.moveaxis(power, -1, axis)
        return _frequencies(library, nfft, fs, two_sided), power


def _choose(name: str, value: object, *allowed: str, also: str = "") -> None:
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(name, value, f"must be one of {', '.join(allowed)}{also}")


def _checked_rate(fs: float) -> float:
    if not 0 < float(fs) < math.inf:
        raise OptionError("fs", fs, "must be positive and finite")
    return float(fs)


def _device_for(library: Library, device: str) -> str:
    if library.device and device in ("auto", "cuda"):
        return library.device
    found = engines.device_for(device)
    if library.device not in ("", found):
        raise OptionError("device", device, f"x is {library}: use auto, or move x")
    return found


class _Types(NamedTuple):
    stored: Dtype  # as the engine reads it
    input: str
    gain: float  # undoes the full scale that the engine gives integers
    result: Dtype

    def is_complex(self) -> bool:
        return self.stored.kind == "c"


@lru_cache
def _types_for(dtype: Dtype) -> _Types:
    if dtype.kind not in "biufc":
        raise TypeError(f"x must hold numbers, and has the type {dtype}")
    result = np.finfo(np.result_type(dtype, np.complex64)).dtype
    if dtype in (np.int8, np.int16):
        bits = 8 * dtype.itemsize
        return _Types(dtype, f"ri{bits}", 4.0 ** (bits - 1), result)
    bits = min(8 * result.itemsize, 64)
    if dtype.kind == "c":
        return _Types(np.dtype(f"complex{2 * bits}"), f"cf{bits}", 1.0, result)
    return _Types(np.dtype(f"float{bits}"), f"rf{bits}", 1.0, result)


def _sizes(
    window: object,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    samples: int,
) -> tuple[windows.Window, int, int, int]:
    """The window, and nperseg, the hop and nfft with their defaults."""
    values = None if windows.is_named(window) else windows.values_of(window)
    usual = 256 if values is None else len(values)
    length = usual if nperseg is None else int(nperseg)
    if length < 1:
        raise OptionError("nperseg", nperseg, "must be at least 1")
    if values is not None and length != usual:
        raise OptionError("nperseg", nperseg, f"must be the window's length, {usual}")
    if length > samples:
        if values is not None:
            raise ValueError(f"the window has {usual} values, and x only {samples}")
        text = f"nperseg = {length} is greater than input length, so {samples} is used"
        warnings.warn(text, stacklevel=3)
        length = samples
    if length > largest_nfft:
        raise OptionError("nperseg", length, f"must be at most {largest_nfft}")
    size = length if nfft is None else int(nfft)
    if not length <= size <= largest_nfft:
        raise OptionError("nfft", nfft, f"must be from {length} (nperseg) to 2^24")
    hop = length - (length // 2 if noverlap is None else int(noverlap))
    if hop < 1:
        raise OptionError("noverlap", noverlap, f"must be less than {length} (nperseg)")
    taper = windows.named(window, length) if values is None else windows.packed(values)
    return taper, length, min(hop, _LONGEST_HOP), size


def _detrended(
    library: Library,
    x: Array,
    detrend: Callable[[Array], Array],
    nperseg: int,
    hop: int,
    axis: int,
    keeps_complex: bool,
) -> Array:
    """Each row's segments, after the function."""

    def checked(segments: Array) -> Array:
        result, shape = library.as_array(detrend(segments)), tuple(segments.shape)
        if str(library_of(result)) != str(library) or tuple(result.shape) != shape:
            raise ValueError(f"detrend must return what it gets: {library}, of {shape}")
        return result

    segments = library.copy(library.segments(x, nperseg, hop))
    if axis == -1:
        result = checked(segments)
    else:  # SciPy's releases differ in which axis of many would hold a segment
        singly = [checked(each) for each in segments.reshape(-1, nperseg)]
        result = library.xp.stack(singly).reshape(segments.shape)
    return result if keeps_complex else result.real


def _over_any_range(library: Library, rows: Array, job: Job) -> Array:
    """For doubles, whose power may lie beyond a float's range, as a strain's does."""
    xp, double = library.xp, np.dtype(float)
    unit = job._replace(samp_rate=1.0)
    power = library.contiguous(spectra(library, rows, unit), double)
    peaks = xp.amax(power, -1)
    if not ((peaks > 2.0**-70) & (peaks < math.inf)).all():
        levels = xp.amax(xp.abs(rows), -1)[:, None]
        levels[~((levels > 0) & (levels < math.inf))] = 1
        power = spectra(library, rows / levels, unit) * levels * levels
    return power / job.samp_rate if job.scaling == "density" else power


def _frequencies(library: Library, nfft: int, fs: float, two_sided: bool) -> Array:
    if nfft > _LARGEST_KEPT_AXIS:
        return _axis.__wrapped__(library, nfft, fs, two_sided)
    return library.copy(_axis(library, nfft, fs, two_sided))


@lru_cache(maxsize=8)
def _axis(library: Library, nfft: int, fs: float, two_sided: bool) -> Array:
    of_bins = np.fft.fftfreq if two_sided else np.fft.rfftfreq
    return library.from_numpy(of_bins(nfft, 1 / fs))
