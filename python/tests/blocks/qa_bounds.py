# SPDX-License-Identifier: GPL-3.0-or-later
"""Nothing grows without bound with setters or tags."""

import resource
from pathlib import Path

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests import support as qa


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


class Setters(qa.TestCase):
    def test_only_the_last_change_waits(self):
        size = 2**18
        for block, setter, values in [
            (gpudsp.channelizer(4, device="cpu"), "set_taps", np.ones((2, size))),
            (gpudsp.fft(size, device="cpu"), "set_window", np.ones((2, size))),
            (gpudsp.welch_psd(size, device="cpu"), "set_window", np.ones((2, size))),
        ]:
            values[1] *= 2
            before = resident_bytes()
            for count in range(200):  # each holds 1 MiB or more
                getattr(block, setter)(values[count % 2])
            self.assertLess(resident_bytes() - before, 30 << 20, block.name())


@qa.on_every_device
class Tags(qa.TestCase):
    def test_a_flood_on_one_output_keeps_the_newest_and_every_key(self):
        length = 400_000
        psd = gpudsp.welch_psd(
            100, 0, averages=length // 100, device=self.device, buffer_bytes=0
        )
        first = gr.python_to_tag(
            {
                "offset": 0,
                "key": qa.to_pmt("rx_freq"),
                "value": qa.to_pmt(5.0),
                "srcid": qa.to_pmt(""),
            }
        )
        source = blocks.vector_source_c(np.zeros(length), False, 1, [first])
        top, sink = gr.top_block(), blocks.vector_sink_f(100)
        flood = blocks.stream_to_tagged_stream(8, 1, 1, "rx_rate")
        top.connect(source, flood, psd, sink)
        top.run()
        keys = [str(tag.key) for tag in sink.tags()]
        self.assertEqual(keys.count("rx_freq"), 1)
        self.assertTrue(2**16 <= keys.count("rx_rate") < length / 2, len(keys))


if __name__ == "__main__":
    gr_unittest.main()
