# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp receive --mode iq` and `--out -`, and other people's decoders behind them."""

import json
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.tuner.reference import filtered
from tests.support.commands import PROGRAM, needs_sigmf, run
from tests.support.receiving import RATE, ReceiveCase, band
from tests.support.transmitters import heard

SYNC, IDLE = 0x7CD215D8, 0x7A89C197


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


def codeword(bits):
    """POCSAG's: 21 bits, 10 of a BCH code, and even parity."""
    rest = word = bits << 10
    for shift in range(20, -1, -1):
        if rest >> (shift + 10) & 1:
            rest ^= 0x769 << shift
    word |= rest
    return word << 1 | word.bit_count() & 1


def pocsag(address, text):
    """The bits of a message to an address that is a multiple of 8."""
    letters = "".join(f"{ord(letter):07b}"[::-1] for letter in text)
    letters += "0" * (-len(letters) % 20)
    words = [codeword(address >> 3 << 2 | 3)]
    words += [
        codeword(int("1" + letters[n : n + 20], 2)) for n in range(0, len(letters), 20)
    ]
    words = [SYNC, *words] + [IDLE] * (16 - len(words))
    return np.array(
        [int(bit) for bit in "10" * 288 + "".join(f"{w:032b}" for w in words)]
    )


class Iq(ReceiveCase):
    def record(self, source, *flags):
        status, _, errors = run(
            "receive", source, "--mode", "iq", "--out", self.out, *flags
        )
        self.assertEqual((status, errors), (0, []))

    def test_each_channel_is_a_recording_by_the_definition(self):
        samples = qa.noise(12_000)
        names = self.save_list("frequency,name,bandwidth\n446.03,a.b,\n445.9,,5 kHz\n")
        self.record(
            self.save(samples), *names, "--bandwidth", "20k", "--out-rate", "44.1k"
        )
        for name, offset, width in (
            ("446030000Hz_a_b", 30e3, 20e3),
            ("445900000Hz", -1e5, 5e3),
        ):
            got = np.fromfile(self.out / f"{name}.sigmf-data", np.complex64)
            self.assert_close(got, filtered(samples, RATE, offset, 44_100, width), 1e-4)
            meta = json.loads((self.out / f"{name}.sigmf-meta").read_bytes())
            self.assertEqual(meta["global"]["core:sample_rate"], 44_100)
            self.assertEqual(meta["captures"][0]["core:frequency"], 446e6 + offset)

    @needs_sigmf
    def test_recordings_are_valid_and_stay_without_force(self):
        source, names = (
            self.save(band(0.1)),
            self.save_list("frequency,name\n446,a\n446,A\n"),
        )
        self.record(source, *names)
        self.assert_valid_sigmf(2)
        self.assert_fails(
            ["receive", source, *names, "--mode", "iq", "--out", self.out], "--force"
        )
        self.record(source, *names, "--force", "--bandwidth", "47k", "--out-rate", "48k")
        self.assertEqual(len(self.results()), 4)

    @qa.needs_recordings
    @needs("rtl_433")
    def test_rtl_433_decodes_a_meter(self):
        source = Path(qa.RECORDINGS, "wmbus_868.95M_1.6Msps.cu8")
        self.record(source, "--at", "868.95M", "--out-rate", "800k")
        tuning = "-s", "800k", "-f", "868.95M"  # which chooses its FSK detector
        decoded = subprocess.run(
            ["rtl_433", *tuning, "-F", "json", "-r", "cf32:868950000Hz.sigmf-data"],
            cwd=self.out,
            capture_output=True,
            check=True,
        )
        self.assertIn(
            71200023, [json.loads(line)["id"] for line in decoded.stdout.splitlines()]
        )


class Piped(ReceiveCase):
    def piped(self, source, *flags):
        done = subprocess.run(
            [*PROGRAM, "receive", source, "--out", "-", *flags], capture_output=True
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout, done.stderr.decode()

    @needs("multimon-ng")
    def test_multimon_ng_decodes_a_pager(self):
        text = "Meet at the mast, 0730"
        swing = np.repeat(np.where(pocsag(1234560, text), -4500, 4500), int(RATE / 1200))
        call = 0.03 * np.exp(2j * np.pi * np.cumsum(swing - 37_500) / RATE)
        samples = band(1.5, (-12_500, [(0, 2)], (1000, 2500)))
        samples[48_000:][: len(call)] += call
        raw, _ = self.piped(
            self.save(samples), "--at", "445.9625M", "--out-rate", "22050"
        )
        decoded = subprocess.run(
            ["multimon-ng", "-t", "raw", "-a", "POCSAG1200", "-"],
            input=raw,
            capture_output=True,
            check=True,
        )
        self.assertRegex(decoded.stdout.decode(), f"Address: 1234560 .*Alpha: +{text}")

    def test_audio_is_continuous_and_a_squelch_makes_zeros(self):
        source = self.save(band(1, (0, [(0.3, 0.6)], (1000, 1250))))
        for flags, is_muted in (((), False), (("--squelch", "10"), True)):
            raw, note = self.piped(source, "--at", "446M", *flags)
            self.assertEqual(
                note, "gpudsp: writing 446 MHz as 16-bit mono audio at 8 kS/s\n"
            )
            audio = np.frombuffer(raw, np.int16) / 16384
            self.assertEqual((len(audio), not audio[:2400].any()), (8000, is_muted))
            self.assertAlmostEqual(
                heard(audio[2800:4700], 8000, 1000)[0], 0.5, delta=0.01
            )

    def test_iq_is_cf32(self):
        samples = qa.noise(6000)
        raw, _ = self.piped(self.save(samples), "--at", "446.01M", "--mode", "iq")
        self.assert_close(
            np.frombuffer(raw, np.complex64), filtered(samples, RATE, 1e4, 48e3), 1e-4
        )

    def test_it_ends_with_its_reader_and_a_stalled_one_does_not_hold_it(self):
        flags = "--at", "434M", "--mode", "iq", "--seconds", "1h", "--out", "-"
        for number, status in ((None, 0), (signal.SIGTERM, 143)):
            process = self.launch("receive", "demo", *flags)
            process.stdout.read(100_000)
            process.send_signal(number) if number else process.stdout.close()
            self.assertEqual(process.wait(qa.WAIT_SECONDS), status)


if __name__ == "__main__":
    gr_unittest.main()
