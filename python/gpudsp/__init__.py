# SPDX-License-Identifier: GPL-3.0-or-later
"""GPU signal processing blocks for GNU Radio."""

from . import interrupts as _interrupts

_interrupts.die_at_once_if_program(__name__)

# The bindings' classes derive from GNU Radio's, which must be loaded first.
from gnuradio import gr as _gr

from . import optional as _optional
from .arrays import array_block, clear_cache, welch
from .gpudsp_python import (
    backends,
    block,
    channelizer,
    channelizer_taps,
    compiler_problem,
    cuda_problem,
    demodulator,
    fft,
    fft2d,
    filterbank_sink,
    gpu_info,
    gpus,
    next_fast_size,
    persistence,
    rfi_flagger,
    signal_detector,
    spectrometer,
    tuner,
    version,
    welch_psd,
)
from .sources import packet_source, recording_source

__version__: str = version()


def __getattr__(name: str) -> object:
    """Load Qt only for the block that needs it, which `import *` therefore leaves out."""
    if name != "spectrum_sink":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _optional.QT.needed_for("spectrum_sink"):
        from .analyzer.window.sink import spectrum_sink
    return spectrum_sink


# The classes and functions that are imported above.
__all__ = [
    name for name, value in list(globals().items()) if callable(value) and name[0] != "_"
]
