# SPDX-License-Identifier: GPL-3.0-or-later
"""What fft and fft2d refuse, next_fast_size, and every block's warning of a slow size."""

import bisect
import os
import re
import resource
import subprocess
import sys

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa

# The bad argument first, then any that make it bad, and a hint of what is allowed.
BAD_FOR_BOTH = (
    ({"input": "cu16"}, "ci16"),
    ({"device": "gpu"}, "cuda"),
    ({"buffer_bytes": -1}, "from 0"),
)
BAD_FOR_FFT = (  # of size 8
    ({"size": 0}, "1 to 16777216"),
    ({"size": -8}, "1 to 16777216"),
    ({"size": 2**24 + 1}, "1 to 16777216"),
    ({"size": 2**32 + 8}, "1 to 16777216"),
    ({"size": 8.5}, "whole"),
    ({"window": [1.0] * 7}, "8 values"),
    ({"window": [1.0] * 9}, "8 values"),
    ({"window": [1.0] * 7 + [np.nan]}, "finite"),
    ({"window": [np.inf] * 8, "input": "cf64"}, "finite"),
    ({"window": [1e300] * 8}, "finite"),
    ({"window": [1j] * 8}, "real"),
    ({"window": np.ones((2, 4))}, "sequence"),
    ({"window": "hann"}, "sequence"),
)
BAD_FOR_FFT2D = (  # of 8 x 8
    ({"rows": 0}, "from 1"),
    ({"cols": 0}, "from 1"),
    ({"rows": -8, "cols": -8}, "from 1"),
    ({"rows": 2**32, "cols": 2**32}, "from 1"),
    ({"cols": 2.5}, "whole"),
    ({"rows": 8192, "cols": 4097}, "cols.*33554432"),
)


@qa.on_every_device
class Arguments(qa.TestCase):
    def test_bad_argument_is_named_with_what_is_allowed(self):
        for make, good, table in (
            (gpudsp.fft, {"size": 8}, BAD_FOR_FFT),
            (gpudsp.fft2d, {"rows": 8, "cols": 8}, BAD_FOR_FFT2D),
        ):
            for bad, allowed in table + BAD_FOR_BOTH:
                pattern = f"^{next(iter(bad))}.*{allowed}"
                with self.subTest(**bad), self.assertRaisesRegex(ValueError, pattern):
                    make(**good | {"device": self.device} | bad)

    def test_size_whose_ring_would_not_fit_is_refused_before_any_allocation(self):
        peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for make, shape, name in (
            (gpudsp.fft, [2**19 + 1], "size=524289"),
            (gpudsp.fft, [2**24 - 1], "size=16777215"),
            (gpudsp.fft, [3**13], "size=1594323"),
            (gpudsp.fft2d, [4095, 4095], r"rows\*cols=16769025"),
        ):
            for kind in qa.COMPONENT_TYPES:
                with self.subTest(name, input=kind):
                    self.assertRaisesRegex(
                        ValueError,
                        f"^{name}.*2 GiB",
                        make,
                        *shape,
                        input=kind,
                        device=self.device,
                    )
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak_kib
        self.assertLess(grown, 16 * 1024)

    def test_size_that_the_refusal_suggests_is_accepted(self):
        for kind in ("cf32", "cf64", "rf32", "ri8"):
            with self.subTest(kind):
                with self.assertRaises(ValueError) as refusal:
                    gpudsp.fft(2**20 + 3, input=kind, device=self.device)
                size = int(re.search(r"(\d+) fit", str(refusal.exception))[1])
                self.assertAlmostEqual(size, 2**20, delta=100)
                block = gpudsp.fft(size, input=kind, device=self.device)
                (item,) = qa.item_sizes(block.output_signature())
                self.assertEqual(item, size * (16 if kind == "cf64" else 8))


def smooth_numbers(limit):
    """Every product of 2, 3, 5 and 7 up to the limit, in order."""
    numbers = [1]
    for prime in (2, 3, 5, 7):
        for number in numbers:
            if number * prime <= limit:
                numbers.append(number * prime)
    return sorted(numbers)


class NextFastSize(qa.TestCase):
    def test_equals_a_search_of_every_such_number(self):
        smooth = smooth_numbers(2**59)
        large = [size + step for size in smooth[2000:-1:101] for step in (-1, 0, 1)]
        for n in (*range(1, 20_000), *large, 2**59):
            wanted = smooth[bisect.bisect_left(smooth, n)]
            self.assertEqual(gpudsp.next_fast_size(n), wanted, n)

    def test_bad_argument_is_named(self):
        for n in (0, -1, 2.5, 2**59 + 1, 2**64, "8"):
            with self.subTest(n), self.assertRaisesRegex(ValueError, "^n="):
                gpudsp.next_fast_size(n)


# Each call, and what its one line must say, or None where nothing is logged.
WARNINGS = {
    "fft(1021)": "size=1021 .* 1024$",
    "fft(4099)": "size=4099 .* 4116$",
    "fft(2042)": "size=2042 .* 2048$",
    "fft2d(1021, 4)": "rows=1021 .* 1024$",
    "fft2d(4, 1021)": "cols=1021 .* 1024$",
    "fft2d(262, 139)": "rows=262 .* 270; cols=139 .* 140$",
    "welch_psd(1021)": "nperseg=1021 .* 1024$",
    "welch_psd(1024, nfft=4099)": "nfft=4099 .* 4116$",
    "channelizer(1021)": "channels=1021 .* 1024$",
    "fft(1)": None,
    "fft(1000)": None,
    "fft(1024)": None,
    "fft2d(1000, 4)": None,
    "welch_psd(1000)": None,
    "welch_psd(1021, nfft=1024)": None,
    "channelizer(1024, 1021)": None,
}

RUN_EACH = """
import sys
from gnuradio import blocks, gpudsp, gr
for call in sys.argv[1:]:
    print("call:", flush=True)
    block = eval("gpudsp." + call)
    item = block.input_signature().sizeof_stream_item(0)
    sink = blocks.null_sink(block.output_signature().sizeof_stream_item(0))
    top = gr.top_block()
    top.connect(blocks.null_source(item), blocks.head(item, 2**20 // item), block, sink)
    top.run()
"""


@qa.on_every_device
class SlowSizes(qa.TestCase):
    def test_each_block_logs_one_line_that_names_the_next_fast_size(self):
        output = subprocess.check_output(
            [sys.executable, "-c", RUN_EACH, *WARNINGS],
            env=os.environ | qa.LOGGING | {"GPUDSP_DEVICE": self.device},
            stderr=subprocess.STDOUT,
            text=True,
        )
        logs = output.split("call:\n")[1:]
        for (call, pattern), log in zip(WARNINGS.items(), logs, strict=True):
            with self.subTest(call):
                lines = qa.log_lines(log)
                self.assertEqual(len(lines), 1 if pattern else 0, lines)
                if pattern:
                    self.assertRegex(lines[0], f"warning.* {pattern}")


if __name__ == "__main__":
    gr_unittest.main()
