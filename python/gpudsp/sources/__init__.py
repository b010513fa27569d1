# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns a command's SOURCE into samples."""

from ..errors import GpudspError
from .chain import VectorSink, run_chain
from .demo_block import DemoBlock
from .formats import Options, describe
from .live import LiveSource, Playback, SampleStream
from .radio import Radio, RadioOptions
from .reader import Reader, ReaderSource, Samples
from .recorded import RecordedSource
from .recording_block import RecordingBlock, recording_source
from .source import Source
from .synthetic import SECONDS, SyntheticReader

__all__ = [
    "LiveSource",
    "RadioOptions",
    "Reader",
    "ReaderSource",
    "RecordedSource",
    "RecordingBlock",
    "Samples",
    "Source",
    "VectorSink",
    "is_live",
    "open_block",
    "open_live",
    "open_reader",
    "recording_source",
    "run_chain",
]


def is_live(source: str) -> bool:
    """Whether SOURCE names a radio or a network stream, which has no end."""
    return source.startswith(("soapy:", "tcp://"))


def open_reader(source: str, options: Options | None = None) -> Source:
    """Open `demo`, a file, or standard input for `-`, to be read once at one tuning.

    The caller closes it.
    """
    if source == "demo":
        return _demo(options or Options(), SECONDS)
    return RecordedSource(describe(source, options))


def open_block(
    source: str,
    options: Options | None = None,
    loop: bool = False,
    realtime: bool = False,
) -> RecordingBlock | DemoBlock:
    """The same as a block, with `sample_type()`, `samp_rate()` and `center_freq()`.

    A file may change its tuning. With `loop` it repeats, `demo` goes on for ever, and a
    pipe still ends when it closes.
    """
    if source == "demo":
        return DemoBlock(_demo(options or Options(), None if loop else SECONDS), realtime)
    recording = describe(source, options)
    return RecordingBlock(recording, loop and recording.samples is not None, realtime)


def open_live(
    source: str,
    options: Options,
    gain: float | None = None,
    loop: bool = True,
    radio: RadioOptions | None = None,
) -> LiveSource:
    """Open any SOURCE to give samples at its own rate. `gain` is a radio's, in dB."""
    if source.startswith("soapy:"):
        return Radio(source, options, gain, radio or RadioOptions())
    if gain is not None:
        raise GpudspError(f"--gain is for a radio, and {source} is not one")
    if radio not in (None, RadioOptions()):
        raise GpudspError(
            "--antenna, --bandwidth, --gain, --agc and --setting are for a radio, and "
            f"{source} is not one"
        )
    if source.startswith("tcp://"):
        return SampleStream(source, options)
    if source == "demo":
        demo = open_block(source, options, loop, realtime=True)
        return LiveSource(source, demo, "cf32", demo.samp_rate(), demo.center_freq())
    return Playback(source, options, loop)


def _demo(options: Options, seconds: float | None) -> SyntheticReader:
    if options != Options(rate=options.rate, freq=options.freq):
        raise GpudspError("demo takes no --format, --channel, --iq or --capture")
    reader = SyntheticReader(seconds)
    reader.rate = options.rate or reader.rate
    if options.freq is not None:
        reader.centre = options.freq
    return reader
