# SPDX-License-Identifier: GPL-3.0-or-later
"""A viewer's checks pass all that a real feed gives."""

import json

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Look
from gnuradio.gpudsp.analyzer.remote import wire

from tests import support as qa
from tests.support.feeds import FeedCase, tone
from tests.support.serving import as_bytes, wait_for

LENGTH = 200_000


def bursts(level=1.0, noise=0.01):
    samples = qa.noise(LENGTH) * np.float32(noise)
    samples[100_000:110_000] += tone(10_000, 0.25, level)
    return samples


class Sources(FeedCase):
    def assert_passes(self, path, nfft=256, centre=5e6):
        band = centre - 1e5, centre + 3e5
        settings = Settings(nfft, flagger=True, band=band, signals=True)
        feed, frames = self.open(path, settings=settings, loop=False), []

        def passed():
            status = feed.status()
            reply = wire.Reply(
                1, "", True, settings, status, feed.take(), detail=feed.take_detail()
            )
            frames.extend(filter(None, [reply.frame]))
            return wire.decode(wire.Reply, as_bytes(reply))

        wait_for(lambda: passed().status.ended, "the end")
        self.assertGreater(sum(len(frame.rows) for frame in frames), 0)
        for start, span in ((99_000, band), (10**9, band), (0, (1e9, 2e9))):
            feed.order(Look(start, start + 5000, 1, span, band))
            wait_for(lambda: passed().detail, "a detail")

    def test_levels_that_are_extreme_or_no_numbers(self):
        spoilt = bursts()
        spoilt[[500, 105_000, 150_000]] = np.nan, np.inf, 3e38
        for name, samples in {
            "silent": bursts(0, 0),
            "noiseless": bursts(noise=0),
            "huge": bursts(1e18, 1e15),
            "tiny": bursts(1e-18, 1e-21),
            "spoilt": spoilt,
        }.items():
            with self.subTest(name):
                self.assert_passes(self.write(f"{name}_5M_1000k.cf32", samples))

    def test_real_samples_odd_sizes_dates_and_several_tunings(self):
        for kind, nfft, captures in (
            ("rf32_le", 256, [{}]),
            ("rf32_le", 255, [{}]),
            ("cf32_le", 255, [{"core:datetime": "9999-01-01T00:00:00Z"}]),
            ("cf32_le", 64, [{}, {"core:sample_start": 90_000, "core:frequency": 9e6}]),
        ):
            usual = {"core:sample_start": 0, "core:frequency": 5e6}
            header = {"core:datatype": kind, "core:sample_rate": 1e6}
            meta = {"global": header, "captures": [usual | each for each in captures]}
            path = self.write(f"{kind}{nfft}.sigmf-data", bursts())
            path.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
            with self.subTest(path.name):
                self.assert_passes(path, nfft)


if __name__ == "__main__":
    gr_unittest.main()
