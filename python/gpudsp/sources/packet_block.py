# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp.packet_source`: the C++ block, with its arguments as people type them."""

import os

from .. import gpudsp_python
from ..errors import OptionError
from .block_arguments import as_frequency, as_rate, checked
from .formats.sample_types import sigmf_spelling


class packet_source(gpudsp_python.packet_source):
    """Streams the samples of UDP packets, from udp://HOST:PORT or from a capture.

    `packets` is "vita49", which covers DIFI, "chdr" or "raw". Packets are put in order,
    and lost ones become zeros with an rx_gap tag. `format`, `rate` and `freq` override
    what the packets say. `output="cf32"` converts the samples for stock blocks, and
    `expect` refuses any other `sample_type()`.
    """

    def __init__(
        self,
        address: str | os.PathLike[str],
        packets: str = "vita49",
        format: str | None = None,
        rate: float | str | None = None,
        freq: float | str | None = None,
        stream_id: int | None = None,
        header_bytes: int = 0,
        counter: tuple[int, int, str] | None = None,
        bus_width: int = 64,
        tick_rate: float | str | None = None,
        interface: str = "",
        wait: float | None = None,
        loop: bool = False,
        realtime: bool = False,
        buffer_bytes: int | None = None,
        expect: str | None = None,
        output: str | None = None,
    ) -> None:
        super().__init__(
            address=checked("address", address or "", os.fsencode),
            packets=packets,
            format=checked("format", format, lambda name: sigmf_spelling(str(name))),
            rate=checked("rate", rate, as_rate),
            freq=checked("freq", freq, as_frequency),
            stream_id=stream_id,
            header_bytes=header_bytes,
            counter=counter,
            bus_width=bus_width,
            tick_rate=checked("tick_rate", tick_rate, as_rate),
            interface=interface or "",
            wait=wait,
            loop=loop,
            realtime=realtime,
            buffer_bytes=buffer_bytes,
            output=output,
        )
        given = self.sample_type()
        if checked("expect", expect, gpudsp_python.usual_name) not in (None, given):
            raise OptionError(
                "expect",
                expect,
                f"{os.fsdecode(address)} gives {given}; set the output type, and the "
                "input of the blocks that read it, to that",
            )
