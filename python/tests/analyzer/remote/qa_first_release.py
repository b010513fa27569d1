# SPDX-License-Identifier: GPL-3.0-or-later
"""The first release's viewer with this server, and its server with this viewer."""

import importlib
import json
import subprocess
import sys
import tempfile
import types
import unittest
from dataclasses import replace
from pathlib import Path

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.analyzer.feed import Settings
from gnuradio.gpudsp.analyzer.orders import Capture
from gnuradio.gpudsp.analyzer.remote import wire
from gnuradio.gpudsp.sources import subscription
from numpy.testing import assert_array_equal

from tests import support as qa
from tests.support.feeds import frames_until, next_frame, peak_hz
from tests.support.serving import (
    SETTINGS,
    STATUS,
    ServingCase,
    frame_of,
    news_of,
    wait_for,
)

RELEASE = "f2055dc"
MODULES = "feed", "limits", "mailbox", "remote", "server", "sockets", "wire"

# As that release wrote them.
OLD_SETTINGS = """{"nfft": 64, "window": "hann", "overlap": 0.5, "averages": 4,
    "persistence": true, "flagger": false, "min_db": -120.0, "max_db": 0.0,
    "span": [0.0, 1.0]}"""
OLD_REQUEST = '{"version": 1, "serial": 3, "settings": SETTINGS, "control": ["gain", 2]}'
OLD_REPLY = """{"version": 1, "serial": 3, "run": "a", "takes_changes": true,
    "settings": SETTINGS, "status": {"source": "demo", "device": "cpu",
    "samples_per_second": 1.0, "overflows": 0, "problem": "", "ended": false,
    "tuner": {"gain": null, "frequency_range": null, "rate_range": null,
    "gain_range": null}, "position": null, "duration": null, "loop": false},
    "frame": {"epoch": 0, "settings": SETTINGS, "samp_rate": 64.0, "center_freq": 0.0,
    "first_hz": -32.0, "bin_hz": 1.0, "rbw": 1.5, "segments": 4,
    "mean": {"part": 1, "shape": [64]}, "maximum": {"part": 2, "shape": [64]},
    "minimum": {"part": 3, "shape": [64]}, "rows": {"part": 4, "shape": [1, 64]},
    "first_row": 0, "row_seconds": 2.0, "histogram": null, "mask": null,
    "first_mask_row": 0}}"""


def released_modules(folder):
    """Its own code, from Git. The parts that need its C++ are left out."""
    for path in ("errors", *(f"analyzer/{name}" for name in MODULES)):
        command = ["git", "-C", qa.CHECKOUT, "show", f"{RELEASE}:python/gpudsp/{path}.py"]
        try:
            text = subprocess.check_output(command, stderr=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError):
            raise unittest.SkipTest(f"the checkout lacks commit {RELEASE}") from None
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / f"{path}.py").write_bytes(text)
    sys.modules["released"] = types.ModuleType("released")
    sys.modules["released"].__path__ = [str(folder)]
    sys.modules["released.sources.live"] = subscription
    return types.SimpleNamespace(
        **{name: importlib.import_module(f"released.analyzer.{name}") for name in MODULES}
    )


def stitched(bins, row):
    """Of level 1, with 8 in the last bin and nothing yet in the first."""
    power = np.concatenate([[np.nan], np.ones(bins - 2), [8]]).astype(np.float32)
    spectra = dict.fromkeys(("mean", "maximum", "minimum"), power)
    return frame_of(1, row, bins, epoch=bins, tunings=3, rows=power[None], **spectra)


class Recorded(ServingCase):
    def test_its_reply_is_read_and_claims_nothing_more(self):
        header = OLD_REPLY.replace("SETTINGS", OLD_SETTINGS).encode()
        reply = wire.decode(wire.Reply, [header, *[np.ones(64, "<f4").tobytes()] * 4])
        self.assertEqual((reply.revision, reply.settings), (1, Settings(64, "hann")))
        status, frame = reply.status, reply.frame
        self.assertEqual((status.capturing, status.counts_overflows), (None, False))
        self.assertEqual((frame.rows.sum(), frame.peaks, frame.time), (64, None, None))

    def test_its_request_is_answered_as_it_expects(self):
        self.serve()
        self.give(stitched(20_000, 0))
        viewer = self.dial()
        viewer.send(OLD_REQUEST.replace("SETTINGS", OLD_SETTINGS).encode())
        reply = json.loads(viewer.recv_multipart()[0])
        self.assertEqual((reply["version"], reply["serial"]), (1, 3))
        self.assertEqual(reply["frame"]["settings"]["nfft"], 20_480)
        self.assertEqual(reply["frame"]["rows"]["shape"], [1, 20_480])
        self.assertEqual(self.feed.asked, replace(SETTINGS, window="hann"))
        self.assertEqual(self.feed.controls, [("gain", 2)])


class Released(ServingCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            cls.old = released_modules(Path(folder))

    def old_viewer(self):
        return self.view(self.old.feed.Settings(64), kind=self.old.remote.RemoteFeed)

    def test_its_viewer_gets_the_history_and_then_each_row(self):
        self.feed.state = STATUS
        self.serve()
        rows = np.ones((2100, 4096), np.float32)
        wide = frame_of(5, bins=4096, settings=Settings(), rows=rows, peaks=rows)
        self.give(replace(wide, band_peaks=None))
        viewer = self.old_viewer()
        frame = next_frame(viewer)
        self.assertEqual(
            (frame.maximum[0], frame.first_row + len(frame.rows)), (10, 2100)
        )
        late = frame_of(0, segments=0, rows=rows[:0, :64], peaks=None, epoch=8)
        self.give(replace(late, band_peaks=None))
        self.give(frame_of(3, 1, epoch=8))
        frame = next_frame(viewer)
        self.assertEqual((frame.rows[:, 0].tolist(), len(frame.mask)), ([3], 2))
        self.assertEqual((viewer.status().position, viewer.status().problem), (0.5, ""))

    def test_its_viewer_shows_a_sweep_of_any_width(self):
        self.serve()
        viewer = self.old_viewer()
        for bins in (40, 1001, 16385, 2**20 - 7):
            frame = stitched(bins, 0)
            early = replace(frame, rows=frame.rows[:0], peaks=None, band_peaks=None)
            self.give(early, frame)
            (got,) = frames_until(viewer, bool)
            seen = replace(got, maximum=np.nan_to_num(got.maximum))
            self.assertEqual(peak_hz(seen), bins - 33)
            self.assertEqual((got.segments, got.rows.max(), got.rows[0, 5]), (20, 8, 1))

    def test_its_server_is_viewed_and_changed(self):
        old = self.old.feed
        self.feed.state, self.feed.asked = old.Status("old", "cpu"), old.Settings(64)
        self.serve(kind=self.old.server.Server)
        viewer = self.view({"window": "hann"})
        new = vars(frame_of(2, settings=self.feed.asked, histogram=None))
        self.give(old.Frame(**{name: new[name] for name in old.Frame.__annotations__}))
        assert_array_equal(next_frame(viewer).rows, np.full((1, 64), 2))
        viewer.configure(replace(viewer.settings(), averages=8, band=(1.0, 2.0)))
        viewer.control("gain", 3)
        viewer.order(Capture())
        wait_for(lambda: self.feed.controls and len(news_of(viewer)) == 2, "answers")
        wait_for(lambda: self.feed.asked == old.Settings(64, "hann", averages=8), "both")
        self.assertEqual(viewer.settings(), Settings(64, "hann", averages=8))
        self.assertTrue(all("too old" in text for text in news_of(viewer)))
        self.assertEqual((self.feed.controls, self.feed.orders), ([("gain", 3)], []))


if __name__ == "__main__":
    gr_unittest.main()
