# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp.recording_source`: the C++ block, filled in from what a file says of itself."""

import operator
import os
from typing import Any

from .. import gpudsp_python
from ..errors import GpudspError, OptionError
from .block_arguments import as_frequency, as_rate, checked
from .formats import Options, Recording, SampleType, describe


class RecordingBlock(gpudsp_python.recording_source):
    """Streams a recording that is already described."""

    def __init__(
        self,
        recording: Recording,
        loop: bool = False,
        realtime: bool = False,
        buffer_bytes: int | None = None,
        output: str | None = None,
    ) -> None:
        if recording.path is None and os.isatty(0):
            raise GpudspError("standard input is a terminal; pipe samples into it")
        captures = [
            (c.offset, c.first_samples, c.centre, c.time, c.rate, c.more)
            for c in recording.captures
        ]
        channels, channel = recording.interleaving
        with recording.opened() as path:
            super().__init__(
                path=os.fsencode(path),
                datatype=recording.sample_type.name,
                channels=channels,
                channel=channel,
                samp_rate=recording.rate,
                captures=captures,
                loop=loop,
                realtime=realtime,
                buffer_bytes=buffer_bytes,
                used_bits=recording.sample_type.used_bits,
                output=output,
                inverted=recording.is_inverted,
            )
        self._recording = recording
        self._output = output or recording.sample_type.native.name

    def sample_type(self) -> str:
        """The type of the output, to give other blocks as `input`."""
        return self._output

    def samp_rate(self) -> float:
        """Samples a second, at the first sample. Tags give any later rate."""
        return self._recording.rate

    def center_freq(self) -> float | None:
        """The tuning of the first sample in Hz, if known. Tags give any later one."""
        return self._recording.start.centre


class recording_source(RecordingBlock):
    """Streams a recording, a pipe, or standard input for "-".

    Samples keep their stored type if the other blocks take it, and each capture is
    tagged with rx_freq, rx_rate and rx_time. `format`, `rate` and `freq` override what
    the file says. `channel`, `iq` and `capture` choose what is read. `realtime` paces
    the samples as a radio would. `output="cf32"` converts them for stock blocks, and
    `expect` refuses any other `sample_type()`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        loop: bool = False,
        realtime: bool = False,
        format: str | None = None,
        rate: float | str | None = None,
        freq: float | str | None = None,
        channel: int | None = None,
        iq: bool = False,
        capture: int | None = None,
        buffer_bytes: int | None = None,
        expect: str | None = None,
        output: str | None = None,
    ) -> None:
        options = Options(
            checked("format", format, lambda name: SampleType.parse(str(name))),
            checked("rate", rate, as_rate),
            checked("freq", freq, as_frequency),
            checked("channel", channel, _whole),
            iq,
            checked("capture", capture, _whole),
        )
        output = checked("output", output, gpudsp_python.usual_name)
        try:
            recording = describe(checked("path", path or "", os.fsdecode), options)
            _check_output(recording, output, expect)
            super().__init__(recording, loop, realtime, buffer_bytes, output)
        except GpudspError as error:
            raise error.for_python() from None


def _check_output(recording: Recording, output: str | None, expect: str | None) -> None:
    floats = ["cf32"] if recording.sample_type.is_complex else ["cf32", "rf32"]
    if output not in (None, *floats):
        raise OptionError("output", output, f"must be {' or '.join(floats)}, or None")
    given = output or recording.sample_type.native.name
    if checked("expect", expect, gpudsp_python.usual_name) not in (None, given):
        raise OptionError(
            "expect",
            expect,
            f"{recording.name} gives {given}; set the output type, "
            "and the input of the blocks that read it, to that"
            + (f", or convert with output={expect!r}" if expect in floats else ""),
        )


def _whole(value: Any) -> int:
    is_whole_float = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole_float else operator.index(value)
