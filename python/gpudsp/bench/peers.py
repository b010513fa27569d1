# SPDX-License-Identifier: GPL-3.0-or-later
"""The commands' jobs, as a user of stock GNU Radio, SciPy or NumPy would write them.

It is run as a script, with a function's name and its arguments in JSON. So a peer loads
nothing of gpudsp, and only the libraries that it uses.
"""

import json
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# The type of I and of Q, their zero, and their full scale.
TYPES = {
    "cf32": ("<f4", 0.0, 1.0),
    "ci16": ("<i2", 0.0, 32768.0),
    "ci8": ("i1", 0.0, 128.0),
    "cu8": ("u1", 127.5, 128.0),
}

_RING = 1 << 18  # samples
_SUMS = 64  # of spectra, from each branch
_PIECE = 1 << 18  # samples for each call of SciPy, so that they stay in a cache
_MIDDLE_RATE, _CHANNEL_RATE, _AUDIO_DECIMATION = 192e3, 24e3, 3


class Raw(NamedTuple):
    """A stretch of a file of complex samples."""

    path: str
    offset: int  # in bytes
    type: str
    rate: float
    samples: int

    @property
    def size(self) -> int:
        return 2 * np.dtype(TYPES[self.type][0]).itemsize

    def mapped(self, start: int, count: int) -> NDArray[Any]:
        at, count = self.offset + start * self.size, min(count, self.samples - start)
        return np.memmap(self.path, TYPES[self.type][0], "r", at, 2 * count)


def _chain(top: Any, *blocks: Any, ring: int = _RING) -> Any:
    """Connects them with large rings, and returns the last."""
    for block in blocks:
        if (ports := block.output_signature()).max_streams():
            block.set_min_output_buffer(8 * ring // max(ports.sizeof_stream_item(0), 8))
    top.connect(*blocks)
    return blocks[-1]


def _flowgraph(raw: Raw) -> tuple[Any, Any]:
    """With its block that gives the samples as complex floats."""
    from gnuradio import blocks, gr

    _, zero, scale = TYPES[raw.type]
    size = 1 if raw.type == "cu8" else raw.size
    count = raw.samples * raw.size // size
    file = blocks.file_source(size, raw.path, False, raw.offset // size, count)
    file.set_min_output_buffer(_RING)
    top = gr.top_block()
    if raw.type == "ci16":
        return top, _chain(top, file, blocks.interleaved_short_to_complex(1, 0, scale))
    if raw.type == "ci8":
        return top, _chain(top, file, blocks.interleaved_char_to_complex(1, scale))
    if raw.type == "cu8":
        floats = blocks.uchar_to_float(), blocks.add_const_ff(-zero)
        pairs = blocks.multiply_const_ff(1 / scale), blocks.stream_to_vector(4, 2)
        return top, _chain(top, file, *floats, *pairs)
    return top, file


def _save_psd(out: str, rate: float, psd: NDArray[Any]) -> None:
    hertz = np.fft.fftshift(np.fft.fftfreq(len(psd), 1 / rate))
    rows = np.column_stack([hertz, 10 * np.log10(np.fft.fftshift(psd))])
    np.savetxt(Path(out, "psd.csv"), rows, "%.4f", ",", header="frequency_hz,psd_db")


def stock_psd(out: str, raw: Raw, nfft: int) -> None:
    """Half-overlapped segments are two branches, each with threads of its own."""
    from gnuradio import blocks, fft

    top, source = _flowgraph(raw)
    window = np.hanning(nfft + 1)[:-1]
    segments = max(raw.samples // nfft // _SUMS, 1)  # an unfinished sum is lost
    sinks = []
    for skipped in ([], [blocks.skiphead(8, nfft // 2)]):
        sinks.append(blocks.vector_sink_f(nfft))
        _chain(
            top,
            source,
            *skipped,
            blocks.stream_to_vector(8, nfft),
            fft.fft_vcc(nfft, True, window.tolist(), False, 1),
            blocks.complex_to_mag_squared(nfft),
            blocks.integrate_ff(segments, nfft),
            sinks[-1],
        )
    top.run()
    sums = np.concatenate([sink.data() for sink in sinks]).reshape(-1, nfft)
    _save_psd(out, raw.rate, sums.mean(0) / (segments * raw.rate * (window**2).sum()))


def scipy_psd(out: str, raw: Raw, nfft: int) -> None:
    """Pieces of the file on all cores, as SciPy lets go of the interpreter."""
    from scipy.signal import welch

    def summed(start: int) -> NDArray[Any]:
        parts = raw.mapped(start, _PIECE + hop).astype(np.float32)
        if zero:
            parts -= zero
        x = parts.view(np.complex64)
        psd = welch(x, raw.rate, nperseg=nfft, detrend=False, return_onesided=False)[1]
        return np.asarray(psd * (len(x) // hop - 1), float)

    (_, zero, scale), hop = TYPES[raw.type], nfft // 2
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        total = sum(pool.map(summed, range(0, raw.samples - nfft + 1, _PIECE)))
    _save_psd(out, raw.rate, np.asarray(total) / (raw.samples // hop - 1) / scale**2)


def stock_split(
    out: str, raw: Raw, channels: int, kept: list[int], taps: list[float]
) -> None:
    from gnuradio import blocks, filter, gr

    top, source = _flowgraph(raw)
    branches = blocks.stream_to_streams(8, channels)
    bank = filter.pfb_channelizer_ccf(channels, taps, 1)
    bank.set_channel_map(kept)
    bank.set_tag_propagation_policy(gr.TPP_DONT)  # or it must put out every channel
    top.connect(source, branches)
    for block in (branches, bank):
        block.set_min_output_buffer(max(4 * _RING // channels, 8192))
    for n in range(channels):
        top.connect((branches, n), (bank, n))
    for port, n in enumerate(kept):
        sink = blocks.file_sink(8, f"{out}/channel_{n:02}.sigmf-data")
        top.connect((bank, port), sink)
    top.run()


def stock_receive(
    out: str, raw: Raw, offsets: list[float], bandwidth: float, squelch_db: float
) -> None:
    """Two stages, of which the first has only some three taps for each sample."""
    from gnuradio import analog, blocks, filter

    top, source = _flowgraph(raw)
    first = max(int(raw.rate // _MIDDLE_RATE), 1)
    middle = raw.rate / first
    second = max(int(middle // _CHANNEL_RATE), 1)
    rate = middle / second
    design = filter.firdes.low_pass
    wide = design(1, raw.rate, middle / 2.5, 0.8 * middle - bandwidth)
    narrow = design(1, middle, 0.6 * bandwidth, 0.3 * bandwidth)
    voice = design(1, rate, 3500, 1000)
    for n, offset in enumerate(offsets):
        top.connect(
            source,
            filter.freq_xlating_fir_filter_ccf(first, wide, offset, raw.rate),
            filter.fir_filter_ccf(second, narrow),
            analog.pwr_squelch_cc(squelch_db, 0.005, 0, True),
            analog.quadrature_demod_cf(rate / (2 * np.pi * 5000)),
            filter.fir_filter_fff(_AUDIO_DECIMATION, voice),
            blocks.wavfile_sink(
                f"{out}/{n}.wav",
                1,
                round(rate / _AUDIO_DECIMATION),
                blocks.FORMAT_WAV,
                blocks.FORMAT_PCM_16,
            ),
        )
    top.run()


def socket_loop(out: str, raw: Raw, port: int, samples: int) -> None:
    """Bare samples as they are stored, with no header and no pacing."""
    count = 0
    with socket.socket(type=socket.SOCK_DGRAM) as link, Path(raw.path).open("rb") as file:
        link.connect(("127.0.0.1", port))
        file.seek(raw.offset)
        piece, step = _PIECE // samples * samples, samples * raw.size
        for start in range(0, raw.samples, piece):
            data = memoryview(file.read(min(piece, raw.samples - start) * raw.size))
            for at in range(0, len(data), step):
                link.send(data[at : at + step])
                count += 1
    print(f"sent {count} packets")


def numpy_report(out: str, logs: str, bins: int) -> None:
    from matplotlib.figure import Figure

    def table(kind: str) -> NDArray[Any]:
        (path,) = Path(logs).glob(f"{kind}-*.csv")
        return np.loadtxt(path, np.float32, delimiter=",", usecols=range(6, 6 + bins))

    levels = table("spectra")
    waterfall, occupancy = (Figure((12, 7)) for _ in range(2))
    waterfall.colorbar(waterfall.subplots().imshow(levels, aspect="auto"))
    waterfall.savefig(Path(out, "waterfall.png"))
    occupancy.subplots().plot(table("occupancy").mean(0))
    occupancy.savefig(Path(out, "occupancy.png"))
    print(f"{len(levels)} lines")


if __name__ == "__main__":
    arguments = json.loads(sys.argv[2])
    if "raw" in arguments:
        arguments["raw"] = Raw(*arguments["raw"])
    globals()[sys.argv[1]](**arguments)
