# SPDX-License-Identifier: GPL-3.0-or-later
"""The `window` of `welch`, as an engine takes it."""

from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import optional
from ..errors import OptionError
from .libraries import library_of

Window = str | tuple[str, float] | bytes
"""One that the engines know by name, or the values as float32."""

_BUILT_IN = "hann", "hamming", "blackman", "blackmanharris", "flattop", "boxcar"


def is_named(window: object) -> bool:
    return isinstance(window, str | tuple)


def named(window: Any, length: int) -> Window:
    parts = window if isinstance(window, tuple) else (window,)
    match parts:
        case (str(name),) if name in _BUILT_IN:
            return name
        case ("kaiser", Real() as beta) if 0 <= float(beta) <= 700:
            return "kaiser", float(beta)
    is_hashable = all(isinstance(part, str | Real) for part in parts)
    return (_from_scipy if is_hashable else _from_scipy.__wrapped__)(window, length)


@lru_cache(maxsize=4)
def _from_scipy(window: Any, length: int) -> bytes:
    with optional.SCIPY.needed_for(f"window={window!r}"):
        from scipy.signal import get_window
    try:
        return packed(get_window(window, length))
    except (TypeError, ValueError, IndexError) as error:
        raise OptionError("window", window, f"is not one of SciPy's: {error}") from None


def values_of(window: object) -> NDArray[Any]:
    values = library_of(window).to_numpy(window)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "biuf":
        found = f"<{values.dtype} of shape {values.shape}>"
        raise ValueError(f"window={found}: must be a name, or a row of real numbers")
    return values


def packed(values: NDArray[Any]) -> bytes:
    """The window's own scale does not change a result, so it is made to fit a float."""
    peak = float(np.abs(values.astype(float)).max())
    scaled: NDArray[Any] = values / (peak if 0 < peak < np.inf else 1.0)
    return scaled.astype(np.float32).tobytes()


def for_engine(window: Window) -> object:
    return np.frombuffer(window, np.float32) if isinstance(window, bytes) else window
