# SPDX-License-Identifier: GPL-3.0-or-later
"""A kind of source needs only its entry in KINDS to reach a command, with its flags."""

from unittest import mock

from gnuradio import blocks, gr_unittest
from gnuradio.gpudsp.commands import source
from gnuradio.gpudsp.sources import opener
from gnuradio.gpudsp.sources.formats import SampleType
from gnuradio.gpudsp.sources.kind import Kind
from gnuradio.gpudsp.sources.stream import Stream

from tests.support.feeds import tone
from tests.support.results import SPLIT, ResultCase


class Generator(Stream):
    def __init__(self, name, options, mode, tone_level=1.0):
        self.name, self.sample_type, self.rate = name, SampleType.parse("cf32"), 1e6
        block = blocks.vector_source_c(tone(8, 0.25, tone_level), True)
        super().__init__(block, options, mode)


KIND = Kind("tone", "tone".__eq__, Generator, {"tone_level": {"type": float}}, "tone")


class NewKind(ResultCase):
    def test_it_gets_its_flags_and_a_stretch(self):
        kinds = KIND, *opener.KINDS
        with (
            mock.patch.object(opener, "KINDS", kinds),
            mock.patch.object(source, "KINDS", kinds),
        ):
            flags = "--tone-level", 0.5, "--start", "3us", "--seconds", "10ms"
            self.succeed("split", "tone", *flags, *SPLIT)
            self.assert_split(tone(10_003, 0.25, 0.5)[3:], 1e6, 0)
            command = ["scan", "demo", "--out", self.out, *flags]
            self.assert_fails(command, "--tone-level is for a tone, and demo is not one")


if __name__ == "__main__":
    gr_unittest.main()
