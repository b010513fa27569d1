# SPDX-License-Identifier: GPL-3.0-or-later
"""A running analyzer that is fed by hand, and the files that it saves."""

import json
import time
from typing import NamedTuple

import numpy as np
from gnuradio import gr
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Mask, Storage, Trigger
from gnuradio.gpudsp.analyzer.processing import Analyzer
from gnuradio.gpudsp.sources.formats import Recording, SampleType, describe

from tests import support as qa
from tests.support.commands import CommandCase
from tests.support.feeds import tone

RATE, CENTRE, NFFT, HOP = 1e6, 100e6, 256, 128
TONE_HZ = CENTRE + RATE / 8
MASK = Mask(np.array([CENTRE - RATE, CENTRE + RATE]), np.array([-30.0, -30.0]))


def armed(**more):
    return Trigger(MASK, True, **{"before": 0.01, "after": 0.02, **more})


def scene(length, *bursts, input="ci16"):
    """Faint noise that never repeats, with a tone at -6 dBFS in each stretch."""
    samples = 0.01 * qa.noise(length)
    for start, stop in bursts:
        samples[start:stop] += tone(stop - start, 1 / 8, 0.5)
    return qa.encode(samples, input)[0]


class Saved(NamedTuple):
    data: bytes
    recording: Recording  # as our reader has it
    annotations: list


class CaptureCase(CommandCase):
    def start(self, input="ci16", **storage):
        self.source = qa.Feed(SampleType.parse(input).size)
        settings = Settings(nfft=NFFT, persistence=False)
        self.analyzer = Analyzer(RATE, CENTRE, settings, input, self.device)
        self.top = gr.top_block()
        self.top.connect(self.source, self.analyzer)
        self.top.start()
        self.addCleanup(self.top.wait)
        self.addCleanup(self.top.stop)
        self.addCleanup(self.analyzer.close)
        self.store(**storage)

    def state(self):
        return self.analyzer.status().capturing

    def wait(self, condition):
        qa.wait_until(lambda: time.sleep(0.002) or condition(self.state()), "a state")
        return self.state()

    def order(self, order):
        self.analyzer.order(order)

    def store(self, **more):
        storage = Storage(**{"folder": str(self.out), **more})
        self.order(storage)
        return self.wait(lambda state: state.storage == storage)

    def arm(self, **more):
        self.order(armed(**more))
        self.wait(lambda state: state.armed)

    def push(self, items, tags=()):
        self.source.push(items, tags)
        qa.wait_until(lambda: self.analyzer.samples() == self.source.pushed, "the stream")

    def push_and_store(self, items, tags=()):
        self.source.push(items, tags)
        self.wait(lambda now: now.samples and now.samples[-1][1] == self.source.pushed)

    def news(self):
        return [text for _, text in self.analyzer.status().news]

    def wait_for_news(self, part):
        try:
            self.wait(lambda _: any(part in text for text in self.news()))
        except AssertionError:
            self.fail(f"{part!r} is not in {self.news()}")

    def saved(self, count):
        """Once so many are complete; by name."""
        self.wait(lambda state: state.files >= count)
        paths = sorted(self.out.glob("*.sigmf-meta"))
        self.assertEqual((len(paths), len(self.results())), (count, 2 * count))
        return [read(path) for path in paths]

    def assert_same(self, data, items):
        self.assertEqual(len(data), items.nbytes)
        self.assertTrue(data == items.tobytes(), "the samples differ")


def read(path):
    return Saved(
        path.with_suffix(".sigmf-data").read_bytes(),
        describe(str(path)),
        json.loads(path.read_bytes())["annotations"],
    )
