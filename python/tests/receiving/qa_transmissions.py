# SPDX-License-Identifier: GPL-3.0-or-later
"""What `gpudsp receive` writes for a recording."""

import json
import os
import subprocess
import unittest
from unittest import mock

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.receiving import recorder

from tests.support.commands import PROGRAM, run
from tests.support.receiving import CENTRE, RATE, ReceiveCase, band
from tests.support.transmitters import am, fm, heard, hiss, instants, keyed

VOICE = 1000, 1500
PMR446 = [6250 + 12_500 * n for n in range(8)]


def at(*offsets):
    return "--at", ",".join(f"{CENTRE + offset:.0f}" for offset in offsets)


class Transmissions(ReceiveCase):
    def test_eight_pmr446_channels_with_one_40_db_stronger(self):
        spans = [(0.103 + 0.05 * n, 0.9 + 0.07 * n) for n in range(8)]
        calls = [(hz, [spans[n]], (500 + 100 * n, 1500)) for n, hz in enumerate(PMR446)]
        samples = band(1.8, *calls) + 99 * band(1.8, calls[3], noise_db=-300)
        rows = self.receive(self.save(samples), *at(*PMR446, -50e3))
        self.assert_spans(
            rows, *((hz, *span) for hz, span in zip(PMR446, spans, strict=True))
        )
        for n, row in enumerate(rows):
            self.assertEqual((row["rate"], row["name"], row["utc"]), (8000, "", ""))
            steady = row["audio"][round((0.5 - row["start_s"]) * 8000) :][:3000]
            amplitude, sinad = heard(steady, 8000, 500 + 100 * n)
            self.assertAlmostEqual(amplitude, 0.6, delta=0.01)
            self.assertGreater(sinad, 45)
            snr = (
                20 * np.log10(0.03 * (100 if n == 3 else 1))
                + 70
                + 10 * np.log10(RATE / 12_250)
            )
            self.assertAlmostEqual(float(row["snr_db"]), snr, delta=1.5)
        self.assertIn("0.09 s  open    446.00625 MHz\n", self.printed)
        self.assertIn("8 transmissions on 9 channels in 1.8 s", self.printed)

    def test_a_start_is_kept_however_long_the_tone_takes(self):
        time = instants(3, RATE)
        pitch = np.where(time < 0.55, 2000, 700)
        swing = 1500 * np.cos(2 * np.pi * pitch * time) + 350 * np.cos(
            2 * np.pi * 88.5 * time
        )
        call = 0.03 * np.exp(2j * np.pi * np.cumsum(20e3 + swing) / RATE)
        samples = band(3) + call * keyed(time, (0.5, 2.5))
        names = "frequency,name,tone\n446.02,ours,88.5\n446.02,theirs,91.5\n"
        (row,) = self.receive(self.save(samples), *self.save_list(names))
        self.assertEqual(row["name"], "ours")
        self.assert_spans([row], (20e3, 0.5, 2.5))
        audio = row["audio"][round((0.5 - row["start_s"]) * 8000) :]
        self.assertAlmostEqual(heard(audio[16:380], 8000, 2000)[0], 0.6, delta=0.03)
        self.assertGreater(heard(audio[800:15_000], 8000, 700)[1], 40)  # with no hum

    def test_pauses_and_the_ends_of_the_recording(self):
        spans = (0, 0.5), (0.6, 1.0), (1.5, 1.56), (2.0, 2.4)
        rows = self.receive(self.save(band(2.4, (0, spans, VOICE))), *at(0))
        self.assert_spans(rows, (0, 0, 1), (0, 1.5, 1.56), (0, 2, 2.4))

    def test_the_squelch_follows_the_noise(self):
        time = instants(3, RATE)
        slope = 10 ** (np.fft.fftfreq(len(time)) * 10 / 20)  # 10 dB across the band
        noise = np.fft.ifft(np.fft.fft(hiss(len(time), 0)) * slope)
        noise[round(1.7 * RATE)] += 1e4
        offsets = -90e3, 0, 90e3
        for hz in offsets:  # 12 dB over the noise in the channel
            level = 10 ** ((12 + 10 * hz / RATE) / 20) * np.sqrt(12_250 / RATE)
            noise += (
                level * keyed(time, (0.3, 0.7), (2.1, 2.6)) * fm(time, VOICE, offset=hz)
            )
        samples = noise * np.select([time < 1, time < 1.5], [1e-6, 1e-2], 1e-4)
        rows = self.receive(self.save(samples), *at(*offsets, 45e3, -45e3))
        self.assert_spans(
            rows, *((hz, *s) for hz in offsets for s in ((0.3, 0.7), (2.1, 2.6)))
        )

    def test_a_squelch_of_the_users_own(self):
        source = self.save(band(1, (0, [(0.2, 0.6)], VOICE)))
        for squelch, spans in (
            ("-40dBFS", [(0, 0.2, 0.6)]),
            ("60", []),
            ("off", [(0, 0, 1)]),
        ):
            self.out = self.folder / squelch
            rows = self.receive(source, *at(0), "--squelch", squelch)
            self.assert_spans(rows, *spans)
            self.assertEqual([row["snr_db"] for row in rows], [""] * len(spans))

    def test_every_mode_in_one_list(self):
        rate = 960e3
        time = instants(0.8, rate)
        signals = [
            fm(time, (400, 37.5e3), offset=-300e3),
            am(time, 900, 0.5, offset=-50e3),
            fm(time, offset=100e3 - 1200),
            fm(time, (1000, 2500), offset=200e3),
        ]
        samples = band(0.8, rate=rate) + 0.03 * sum(signals) * keyed(time, (0.1, 0.7))
        names = (
            "Mode,Frequency,Bandwidth\nWFM,445.7\nam,445.95\nlsb,446.1\n,446.2,25 kHz\n"
        )
        rows = self.receive(
            self.save(samples, "x_446M_960k.cf32"), *self.save_list(names)
        )
        self.assertEqual([row["rate"] for row in rows], [48_000, 8000, 8000, 8000])
        for row, pitch in zip(rows, (400, 900, 1200, 1000), strict=True):
            audio = row["audio"][row["rate"] // 10 : row["rate"] // 2]
            amplitude, sinad = heard(audio, row["rate"], pitch)
            self.assertAlmostEqual(amplitude, 0.5, delta=0.015)
            self.assertGreater(sinad, 35)

    def test_a_rate_that_is_not_round(self):
        for rate in (1e6 / 3, 240e3 * (1 + 1e-9), 250_007):
            self.out = self.folder / str(rate)
            source = self.save(band(1, (30e3, [(0.2, 0.8)], VOICE), rate=rate))
            (row,) = self.receive(source, *at(30e3), "--rate", repr(rate))
            self.assert_spans([row], (30e3, 0.2, 0.8))
            self.assertGreater(heard(row["audio"][800:1000], 8000, 1000)[1], 35)

    def test_times_count_from_the_sources_start_and_follow_its_clock(self):
        self.save(band(3, (0, [(1.2, 1.4), (2.3, 2.6)], VOICE)), "x.sigmf-data")
        captures = [
            {"core:sample_start": start, "core:frequency": CENTRE, "core:datetime": when}
            for start, when in (
                (0, "2026-12-31T23:59:59Z"),
                (480_000, "2027-01-01T08:00:00Z"),
            )
        ]
        fields = {
            "core:datatype": "cf32_le",
            "core:sample_rate": RATE,
            "core:version": "1.0.0",
        }
        meta = self.folder / "x.sigmf-meta"
        meta.write_text(
            json.dumps({"global": fields, "captures": captures, "annotations": []})
        )
        rows = self.receive(meta, *at(0), "--start", 1)
        self.assert_spans(rows, (0, 1.2, 1.4), (0, 2.3, 2.6))
        self.assertEqual(
            [row["utc"] for row in rows],
            ["2027-01-01T00:00:00.180Z", "2027-01-01T08:00:00.280Z"],
        )
        self.assertEqual(rows[0]["file"], "20270101T000000.180Z_446000000Hz.wav")

    def test_names_stay_text(self):
        names = [
            "../../etc/x",
            "=cmd|' /C calc'!A0",
            'Zürich, "Süd"\nx',
            "é" * 300,
            "-1",
            "$(id) %s",
        ]
        rows = "".join(f'446,"{name.replace(chr(34), chr(34) * 2)}"\n' for name in names)
        source = self.save(band(0.3, (0, [(0.1, 0.2)], VOICE)))
        found = self.receive(source, *self.save_list("frequency,name\n" + rows))
        quoted = [f"'{name}" if name[0] in "=-" else name for name in names]
        self.assertCountEqual([row["name"] for row in found], quoted)
        for row in found:
            self.assertRegex(row["file"], r"^000000\.080s_446000000Hz_[\w-]{1,40}\.wav$")
        self.assertEqual(len(self.printed.splitlines()), 2 * len(names) + 3)

    def test_names_in_an_ascii_locale(self):
        source = self.save(band(0.3, (0, [(0.1, 0.2)], VOICE)))
        names = self.save_list("frequency,name\n446,Süd\x1b[2J\n")
        subprocess.run(
            [*PROGRAM, "receive", source, *names, "--out", self.out],
            env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"},
            capture_output=True,
            check=True,
        )
        row = (self.out / "transmissions.csv").read_bytes().splitlines()[1].split(b",")
        self.assertEqual(row[3].decode(), "Süd\\x1b[2J")
        self.assertTrue(row[6].endswith("_Süd_2J.wav".encode()))
        self.assertIn(row[6], map(os.fsencode, self.results()))

    def test_a_second_run_adds_to_the_first(self):
        source = self.save(band(0.3, (0, [(0.1, 0.2)], VOICE)))
        self.receive(source, *at(0))
        log = self.out / "transmissions.csv"
        log.write_bytes(log.read_bytes().rstrip())  # as some editors save it
        first, second = self.receive(source, *at(0))
        self.assertEqual(second["file"], first["file"].replace(".wav", "_2.wav"))
        log.write_text("my,own\n")
        self.assert_fails(
            ["receive", source, *at(0), "--out", self.out], "has other columns"
        )
        self.assertEqual(len(self.results()), 3)

    def test_a_long_transmission_goes_on_in_new_files(self):
        source = self.save(band(5, (0, [(0.1, 5)], VOICE)))
        with mock.patch.object(recorder, "_LONGEST_FILE_S", 1):
            rows = self.receive(source, *at(0))
        self.assertGreater(len(rows), 2)
        audio = np.concatenate([row["audio"] for row in rows])
        self.assertAlmostEqual(len(audio) / 8000, 4.91, delta=0.02)
        self.assertGreater(heard(audio[400:], 8000, 1000)[1], 45)

    def test_a_band_with_no_room_for_its_noise(self):
        source = self.save(band(0.5, rate=12e3), "x_446M_12k.cf32")
        status, _, (warning,) = run("receive", source, *at(0), "--out", self.out)
        self.assertEqual(status, 0)
        self.assertIn("so the squelch is off", warning)
        self.assert_spans(self.rows(), (0, 0, 0.5))

    def test_mistakes_write_nothing(self):
        source = self.save(band(0.1))
        for flags, pattern, status in (
            ((), "give the channels", 1),
            (
                ("--at", "447M"),
                "--at 447M is outside the band, 445.88 MHz to 446.12 MHz",
                1,
            ),
            (("--at", "446M,,"), "--at: '' is not a number", 2),
            (("--list", self.folder / "none.csv"), "none.csv: No such file", 1),
            ((*at(0), "--mode", "dmr"), "'dmr' is not one of the modes", 2),
            ((*at(0), "--mode", "am", "--tone", "67"), "has a tone, which needs", 1),
            ((*at(0), "--mode", "iq", "--squelch", "5"), "--squelch is for audio", 1),
            ((*at(0), "--out-rate", "8000.5"), "whole number", 1),
            ((*at(0), "--bandwidth", "1M"), "may not pass samp_rate", 1),
            ((*at(0), "--radio-bandwidth", "1M"), "for a radio", 1),
            ((*at(0), "--listen", "446.1M"), "not the name or the frequency", 1),
            ((*at(0, 1), "--out", "-"), "takes one channel", 1),
        ):
            with self.subTest(pattern):
                self.assert_fails(
                    ["receive", source, "--out", self.out, *flags], pattern, status
                )
                self.assertFalse(self.out.exists())

    def listen(self, *flags):
        """Through ALSA's own plug-in that writes a file."""
        played, settings = self.folder / "played.raw", self.folder / "asound.conf"
        settings.write_text(
            f'pcm.tape {{ type file; slave.pcm {{ type null }}; file "{played}" }}'
        )
        calls = (0, [(0.1, 0.9)], VOICE), (25e3, [(0.5, 1.0)], (1700, 1500))
        names = self.save_list("frequency,name\n446,First\n446.025,Second\n")
        done = subprocess.run(
            [
                *PROGRAM,
                "receive",
                self.save(band(1.5, *calls)),
                *names,
                "--out",
                self.out,
                *flags,
            ],
            env=os.environ
            | {"ALSA_CONFIG_PATH": str(settings), "GR_CONF_AUDIO_AUDIO_MODULE": "alsa"},
            capture_output=True,
            text=True,
        )
        return done, played

    def test_listen_plays_one_channel(self):
        try:
            from gnuradio import audio  # noqa: F401
        except ImportError as error:
            raise unittest.SkipTest(str(error)) from None
        done, played = self.listen("--listen", "second", "--audio-device", "tape")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(self.rows()), 2)
        sound = np.fromfile(played, np.int32) / 2**31
        self.assertAlmostEqual(len(sound) / 48e3, 1.5, delta=0.05)
        self.assertLess(abs(np.r_[sound[:22_500], sound[50_000:]]).max(), 1e-3)
        amplitude, sinad = heard(sound[28_000:46_000], 48e3, 1700)
        self.assertAlmostEqual(amplitude, 0.3, delta=0.01)
        self.assertGreater(sinad, 40)
        done, _ = self.listen("--listen", "--audio-device", "absent")
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot open the sound device 'absent'", done.stderr)


if __name__ == "__main__":
    gr_unittest.main()
