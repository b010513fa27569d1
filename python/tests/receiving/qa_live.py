# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp receive` on sources with no end, and what ends it."""

import errno
import resource
import signal
import time
from contextlib import suppress
from unittest import mock

from gnuradio import gr_unittest
from gnuradio.gpudsp.receiving.logbook import Logbook, Transmission
from gnuradio.gpudsp.sources.formats import times
from gnuradio.gpudsp.splitting import files

from tests import support as qa
from tests.support.commands import limited, run
from tests.support.receiving import RAW, ReceiveCase, band
from tests.support.senders import RADIO, named_pipe, needs_radio

VOICE = 1000, 1500
BOTH = "--at", "446M,446.05M"
# One that ends, and one that does not.
CALLS = (0, [(0.1, 0.5)], VOICE), (50e3, [(0.3, 9)], VOICE)


class Live(ReceiveCase):
    def start(self, *flags):
        """The program, once it has finished the first call and its pipe has stalled."""
        process = self.launch("receive", "-", *RAW, *BOTH, "--out", self.out, *flags)
        process.stdin.write(band(2, *CALLS).tobytes())
        process.stdin.flush()
        qa.wait_until(lambda: self.lines() == 2, "the first row")
        return process

    def lines(self):
        with suppress(FileNotFoundError):
            return (self.out / "transmissions.csv").read_text().count("\n")
        return 0

    def test_a_signal_finishes_the_transmissions(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            self.out = self.folder / number.name
            process = self.start()
            self.assertIn(b"open    446 MHz", process.stdout.readline())
            self.assert_spans(self.rows(), (0, 0.1, 0.5))
            process.send_signal(number)
            self.assertEqual(process.wait(qa.WAIT_SECONDS), 0, process.stderr.read())
            first, second = self.rows()
            self.assertGreater(second["duration_s"], first["duration_s"])
            self.assertEqual(len(self.results()), 3)

    def test_a_kill_leaves_whole_files_and_the_next_run_goes_on(self):
        process = self.start()
        qa.wait_until(lambda: list(self.out.glob(".*/*Hz.wav.partial")), "a draft")
        process.kill()
        process.wait()
        self.assert_spans(self.rows(), (0, 0.1, 0.5))
        self.assertEqual(len(self.receive(self.save(band(1, *CALLS)), *BOTH)), 3)

    def test_a_closed_standard_output_costs_nothing(self):
        process = self.start()
        process.stdout.close()
        process.stdin.write(band(1, *CALLS).tobytes())
        process.stdin.close()
        process.wait(qa.WAIT_SECONDS)
        self.assertEqual(len(self.rows()), 4)

    def test_ctrl_c_on_a_file_writes_nothing(self):
        self.assert_ctrl_c_writes_nothing("receive", "--at", "0", "--squelch", "off")

    def assert_disk_fills(self, owner, method, source, flags, pattern):
        """While that method runs, no file may pass 50 kB."""
        write = getattr(owner, method)

        def cramped(*arguments):
            with limited(resource.RLIMIT_FSIZE, 50_000):
                return write(*arguments)

        with mock.patch.object(owner, method, cramped):
            command = ["receive", source, *RAW, *BOTH, "--out", self.out, *flags]
            self.assert_fails(command, f"cannot write to .*: File too large; {pattern}")

    def test_a_full_disk_keeps_what_was_finished(self):
        for give in (self.save, lambda samples: named_pipe(self, samples)):
            source = give(band(6, *CALLS))
            self.out = source.with_suffix("")
            self.assert_disk_fills(Transmission, "add", source, (), "the finished")
            self.assert_spans(self.rows(), (0, 0.1, 0.5))
            self.assertRegex(self.results()[1], r"_446050000Hz\.wav\.partial$")
            self.assertEqual(len(self.results()), 3)

    def test_a_row_that_finds_no_room_is_written_from_the_reserve(self):
        def append(logbook, row):
            if list(self.out.glob(".*/reserve")):
                raise OSError(errno.ENOSPC, "No space left on device")
            write(logbook, row)

        write, source = Logbook._append, named_pipe(self, band(1, CALLS[0]))
        with mock.patch.object(Logbook, "_append", append):
            command = ["receive", source, *RAW, *BOTH, "--out", self.out]
            self.assert_fails(command, "No space left")
        self.assert_spans(self.rows(), (0, 0.1, 0.5))

    def test_a_full_disk_keeps_the_start_of_live_recordings(self):
        source = named_pipe(self, band(1, *CALLS))
        with mock.patch.object(files, "_BUFFER_BYTES", 16_000):
            self.assert_disk_fills(
                files.Drafts, "_flush", source, ("--mode", "iq"), "the first 0.0823333 s"
            )
        sizes = {path.stat().st_size for path in self.out.glob("*.sigmf-data")}
        self.assertEqual((len(self.results()), sizes), (4, {31_616}))

    def test_hundreds_of_open_channels_need_few_files(self):
        hertz = ",".join(str(446_000_000 + 10 * n) for n in range(300))
        source = self.save(band(0.3, (1500, [(0.1, 0.3)], VOICE)))
        with limited(resource.RLIMIT_NOFILE, 100):
            self.assertEqual(
                run("receive", source, "--at", hertz, "--out", self.out)[0], 0
            )
        self.assertEqual(len(self.rows()), 300)

    @needs_radio
    def test_a_lost_radio_is_opened_again(self):
        unplugged, log = self.folder / "unplugged", self.folder / "log"
        radio = f"{RADIO},model=b210,unplugged={unplugged},log={log}"
        flags = "--rate", "1M", "--freq", "100M", "--radio-bandwidth", "900k"
        began = time.time()
        process = self.launch(
            "receive",
            radio,
            *flags,
            "--at",
            "100.25M",
            "--squelch",
            "-60",
            "--out",
            self.out,
        )
        self.assertIn(b"open    100.25 MHz", process.stdout.readline())
        unplugged.touch()
        self.assertIn(b"is lost", process.stderr.readline())
        unplugged.unlink()
        while b"is back" not in (line := process.stderr.readline()):
            self.assertTrue(line)
        process.terminate()
        self.assertEqual(process.wait(qa.WAIT_SECONDS), 0)
        (row,) = self.rows()
        self.assertTrue(began - 1 <= times.parse(row["utc"])[0] <= time.time())
        self.assertLess(abs(row["audio"][400:800]).max(), 0.1)


if __name__ == "__main__":
    gr_unittest.main()
