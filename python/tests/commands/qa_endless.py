# SPDX-License-Identifier: GPL-3.0-or-later
"""How scan and split end on a source that has no end of its own."""

import fcntl
import re
import signal
import termios
import time
from datetime import datetime
from unittest import mock

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.support.feeds import tone
from tests.support.results import SPLIT, ResultCase
from tests.support.senders import RADIO, named_pipe, needs_radio, needs_zmq, publisher

SAMPLES = (qa.noise(300_000) / 4).astype(np.complex64)
RAW = "--format", "cf32", "--rate", "1M"


def once_samples_have_come(action, least=10_000):
    """Has a command in this process call `action`, once, in the middle of its stream."""
    pending = [action]

    def update(bar, samples):
        if samples >= least and pending:
            pending.pop()()

    return mock.patch("tqdm.tqdm.update", update)


def press():
    signal.raise_signal(signal.SIGINT)


class Pipes(ResultCase):
    def feed(self, *command, samples=SAMPLES):
        """A process that has read all these samples from a pipe that stays open."""
        process = self.launch(*command, "-", *RAW, "--out", self.out)
        process.stdin.write(samples.tobytes())
        process.stdin.flush()

        def is_empty():
            return not any(fcntl.ioctl(process.stdin, termios.FIONREAD, bytes(4)))

        qa.wait_until(is_empty, "the pipe to be read")
        # One more byte is read only once the block has handed on those before it.
        for _ in range(2):
            process.stdin.raw.write(b"\0")
            qa.wait_until(is_empty, "a byte to be read")
        return process

    def assert_ends_well(self, process):
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 0)

    def test_each_signal_finishes_the_results_of_a_silent_pipe(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            process = self.feed("split", *SPLIT)
            process.send_signal(number)
            self.assert_ends_well(process)
            self.assert_split(SAMPLES, 1e6, 0)
            (self.out / "channel_1.sigmf-data").unlink()

    def test_ctrl_c_that_ends_the_writer_too(self):
        process = self.feed("scan", "--flag")
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        self.assert_ends_well(process)
        self.assert_scanned(SAMPLES, 1e6, 0)
        self.assertIn("events.sigmf-meta", self.results())

    def test_ctrl_c_before_the_first_sample_writes_nothing(self):
        for command in (["scan"], ["scan", "--flag"], ["split", *SPLIT]):
            process = self.feed(*command, "--start", 1, samples=SAMPLES[:0])
            process.stdin.raw.write(bytes(6))
            self.assert_interrupted(process)

    def test_seconds_end_it_while_the_writer_stays(self):
        process = self.launch("scan", "-", *RAW, "--out", self.out, "--seconds", 0.3)
        process.stdin.write(SAMPLES.tobytes())
        process.stdin.flush()
        self.assert_ends_well(process)
        self.assert_scanned(SAMPLES, 1e6, 0)

    def test_one_that_ends_too_soon(self):
        late = ["scan", named_pipe(self, SAMPLES), *RAW, "--out", self.out, "--start"]
        self.assert_fails([*late, 0.3], "ends at 0.3 s, so --start 0.3 leaves no samples")
        self.assertEqual(self.results(), [])
        flags = *RAW, "--start", 0.1, "--seconds", 1
        warning = "ends after 0.2 of the 1 s asked for"
        self.succeed("scan", named_pipe(self, SAMPLES), *flags, warning=warning)
        self.assert_scanned(SAMPLES[100_000:], 1e6, 0)


@needs_zmq
class ZeroMq(ResultCase):
    def test_ctrl_c(self):
        with once_samples_have_come(press, len(SAMPLES)):
            self.succeed("scan", publisher(self, SAMPLES), *RAW)
        self.assert_scanned(SAMPLES, 1e6, 0)

    def test_the_tuning_is_the_last_tag_up_to_the_first_sample(self):
        tunings = (0, 5e6), (40_000, 7e6), (100_000, 7e6)
        for start in (40_000, 50_000):
            flags = *RAW, "--start", start / 1e6, "--seconds", 0.2
            self.succeed("scan", publisher(self, SAMPLES, tunings), *flags)
            self.assert_scanned(SAMPLES[start:][:200_000], 1e6, 7e6)
        self.succeed("split", publisher(self, SAMPLES, tunings), *flags, *SPLIT)
        self.assert_split(SAMPLES[start:][:200_000], 1e6, 7e6)

    def test_a_retune_ends_the_results(self):
        warning = "retuned after 0.100003 s, so the results end there"
        for tunings, centre in (([(0, 5e6), (100_003, 7e6)], 5e6), ([(100_003, 7e6)], 0)):
            address = publisher(self, SAMPLES, tunings)
            self.succeed("split", address, *RAW, *SPLIT, warning=warning)
            self.assert_split(SAMPLES[:100_003], 1e6, centre)

    def test_freq_overrides_the_tags(self):
        address = publisher(self, SAMPLES, [(0, 5e6), (100_003, 7e6)])
        self.succeed("scan", address, *RAW, "--freq", "1M", "--seconds", 0.3)
        self.assert_scanned(SAMPLES, 1e6, 1e6)

    def test_silence_is_reported(self):
        address = publisher(self, SAMPLES[:0])
        process = self.launch("scan", address, *RAW, "--out", self.out)
        warnings = (line for line in process.stderr if b"warning" in line)
        line = next(line for line in warnings if b"no pictures" not in line)
        self.assertIn(b"no samples are coming", line)
        self.assert_interrupted(process)


@needs_radio
class Radios(ResultCase):
    def assert_split_the_carrier(self, out, level=0.01):
        count = int(re.search(r"each (\d+) samples", out)[1])
        self.assertGreaterEqual(count, 2500)
        self.assert_split(tone(4 * count, 0.25, level), 1e6, 100e6, any_phase=True)

    def test_ctrl_c_and_the_time_of_the_first_sample(self):
        began = time.time()
        with once_samples_have_come(press):
            flags = "--rate", "1M", "--gain", 20, "--start", 0.5
            out = self.succeed("split", RADIO, *flags, *SPLIT)
        self.assert_split_the_carrier(out, 0.1)
        stated = self.channel()[1]["core:datetime"]
        first = datetime.fromisoformat(stated[:23] + "+00:00").timestamp()
        self.assertTrue(began + 0.5 < first < time.time(), stated)

    def test_a_lost_radio_ends_the_results(self):
        unplugged = self.folder / "unplugged"
        flags = f"{RADIO},unplugged={unplugged}", "--rate", "1M", "--seconds", "1h"
        with once_samples_have_come(unplugged.touch):
            out = self.succeed(
                "split", *flags, *SPLIT, warning="is lost.*results end there"
            )
        self.assert_split_the_carrier(out)

    def test_overflows_are_reported(self):
        flags = f"{RADIO},overflows=2", "--rate", "1M", "--seconds", 1
        self.succeed("scan", *flags, warning="overflowed 2 times, so samples are missing")
        self.assert_scanned(tone(10**6, 0.25, 0.01), 1e6, 100e6)

    def test_a_mistake_never_starts_its_stream(self):
        log = self.folder / "calls"
        scan = ["scan", f"{RADIO},log={log}", "--out", self.out]
        self.assert_fails(
            [*scan, "--seconds", "1e-9"], "less than one sample at 2.4 MS/s"
        )
        self.assert_fails([*scan, "--seconds", "100us"], "fewer than one segment")
        self.assertEqual(log.read_text().split(), ["open", "open"])


if __name__ == "__main__":
    gr_unittest.main()
