# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of recordings share: files to read, and a flowgraph to read them."""

import contextlib
import json

import numpy as np
from gnuradio import gr
from gnuradio.gpudsp.errors import GpudspError
from gnuradio.gpudsp.sources import open_reader
from gnuradio.gpudsp.sources.formats import Options

from tests import support as qa

RAMP = np.arange(-1000, 1000, dtype="<i2")  # 1000 samples of ci16
PACKAGE_LOG = "gnuradio.gpudsp"


@contextlib.contextmanager
def playing(block, dtype=np.uint8, most=10**8):
    """Runs a source into a Capture, `most` items a call, and gives the graph and that."""
    top = gr.top_block()
    sink = qa.Capture(block.output_signature().sizeof_stream_item(0), dtype)
    top.connect(block, sink)
    top.start(most)
    try:
        yield top, sink
    finally:
        top.stop()
        top.wait()


def drain(block, *arguments, **options):
    """The Capture of a source that has run to its end."""
    with playing(block, *arguments, **options) as (top, sink):
        top.wait()
    return sink


class FileCase(qa.FolderCase):
    def write(self, name, data=RAMP):
        path = self.folder / name
        path.write_bytes(bytes(data))
        return path

    def pair(self, data=RAMP, captures=({"sample_start": 0},), **fields):
        def core(values):
            return {f"core:{key}": value for key, value in values.items()}

        fields = {"datatype": "ci16_le", "sample_rate": 48e3, "version": "1.2.0"} | fields
        meta = {"global": core(fields), "captures": [core(c) for c in captures]}
        self.write(fields.get("dataset", "x.v1.sigmf-data"), data)
        return self.write("x.v1.sigmf-meta", json.dumps(meta).encode())

    def assert_warned(self, logs, text):
        self.assertEqual(len(logs.output), 1)
        self.assertIn(text, logs.output[0])


def read_bytes(path, **options):
    """The type and the bytes that the blocks would get, read in awkward pieces."""
    with contextlib.closing(open_reader(str(path), Options(**options))) as source:
        block = source.block()
        return block.sample_type(), drain(block, most=37).items.tobytes()


class ReadCase(FileCase):
    def assert_reads(self, source, type_name, data, **options):
        self.assertEqual(read_bytes(source, **options), (type_name, bytes(data)))

    def assert_refused(self, source, pattern, **options):
        with self.assertRaisesRegex(GpudspError, pattern):
            read_bytes(source, **options)
