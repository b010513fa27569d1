# SPDX-License-Identifier: GPL-3.0-or-later
"""packet_source on captures."""

import shutil
import struct
import subprocess
import unittest
from pathlib import Path

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support import packets as pk
from tests.support.commands import CommandCase
from tests.support.packets import ethernet, ipv4, ipv6, pcap, read_all, udp

PARTS = pk.random_parts(3000)
STREAM = [*pk.difi_stream(PARTS, 500), pk.difi_context()]  # which comes last

needs_tshark = unittest.skipUnless(shutil.which("tshark"), "tshark is not installed")


def fragments(datagram, name, version):
    for offset in range(0, len(datagram), 800):
        piece, more = datagram[offset : offset + 800], offset + 800 < len(datagram)
        if version == 4:
            yield ipv4(piece, more << 13 | offset // 8, name)
        else:
            yield ipv6(struct.pack(">BxHI", 17, offset | more, name) + piece, 44)


@pk.needs_pcap
class Captures(CommandCase):
    def open(self, contents, **options):
        (self.folder / "x.pcap").write_bytes(contents)
        return gpudsp.packet_source(self.folder / "x.pcap", **options)

    def assert_whole(self, source):
        self.assertEqual((source.samp_rate(), source.port()), (pk.RATE, None))
        np.testing.assert_array_equal(read_all(source).items, PARTS)
        self.assertEqual(source.error(), "")

    def test_each_link_layer(self):
        for link, order, wrap in (
            (1, "<", lambda each: ethernet(ipv4(each)) + b"\xaa" * 4),
            (1, ">", lambda each: ethernet(ipv6(each))),
            (
                1,
                "<",
                lambda each: bytes(12) + b"\x88\xa8..\x81\x00..\x08\x00" + ipv4(each),
            ),
            (113, "<", lambda each: bytes(14) + b"\x81\x00..\x08\x00" + ipv4(each)),
            (276, "<", lambda each: b"\x86\xdd" + bytes(18) + ipv6(each)),
            (0, "<", lambda each: b"\x02\0\0\0" + ipv4(each)),
            (101, "<", ipv4),
        ):
            with self.subTest(link):
                self.assert_whole(
                    self.open(pcap((wrap(udp(p)) for p in STREAM), link, order))
                )

    def test_fragments_are_joined_and_a_lost_one_is_a_gap(self):
        for version in (4, 6):
            frames = [
                f for n, p in enumerate(STREAM) for f in fragments(udp(p), n, version)
            ]
            self.assert_whole(self.open(pcap(frames, 101)))
            del frames[7]
            source = self.open(pcap(frames, 101))
            self.assertIn((1000, "rx_gap", 500), read_all(source).tags)
            self.assertEqual(source.dropped_packets(), 1)

    def test_other_traffic_is_left_out(self):
        chatter = [ipv4(udp(bytes(40), 53)), ipv4(bytes(40), protocol=6)] * 5
        frames = [*chatter, *(ipv4(udp(each)) for each in STREAM), *chatter]
        self.assert_whole(self.open(pcap(frames, 101)))
        pieces = np.split(PARTS.astype("<i2"), 30)
        frames = [*chatter, *(ipv4(udp(each.tobytes())) for each in pieces), *chatter]
        self.assert_whole(
            self.open(pcap(frames, 101), packets="raw", format="ci16", rate=1e6)
        )
        source = self.open(pcap(frames, 101), packets="raw", format="ci16", stream_id=53)
        self.assertIn((0, "rx_time", (pk.SECONDS, 0)), read_all(source).tags)

    @unittest.skipUnless(shutil.which("editcap"), "editcap is not installed")
    def test_pcapng(self):
        self.open(pk.capture_of(STREAM))
        subprocess.run(
            ["editcap", "-F", "pcapng", "x.pcap", "y"], cwd=self.folder, check=True
        )
        self.assert_whole(gpudsp.packet_source(self.folder / "y"))

    def test_a_loop(self):
        with pk.running(
            self.open(pk.capture_of(STREAM), loop=True, realtime=True)
        ) as sink:
            qa.wait_until(lambda: len(sink) >= 9000, "three passes")
        np.testing.assert_array_equal(sink.items[:9000], np.tile(PARTS, (3, 1)))

    def test_a_file_that_is_cut_short_or_damaged_gives_what_it_has(self):
        whole = pk.capture_of([STREAM[-1], *STREAM[:-1]])
        source = self.open(whole[:-100])
        np.testing.assert_array_equal(read_all(source).items, PARTS[:2500])
        self.assertRegex(f"{source.warnings()}{source.error()}", "middle of a packet.*]$")
        source = self.open(whole + b"\xff" * 10_000)
        np.testing.assert_array_equal(read_all(source).items, PARTS)
        self.assertRegex(source.error(), "x.pcap: .*length")

    def test_what_cannot_be_read_names_its_cause(self):
        frames = [ethernet(ipv4(udp(each))) for each in STREAM]
        for contents, pattern in (
            (b"samples", "nor a packet capture"),
            (pcap([]), "holds no data packets"),
            (pcap(frames, most=96), "cut short; capture them whole"),
            (pcap(frames, 127), "link type 127"),
            (pcap(frames[:-1]), "holds no context packet; give the type"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(ValueError, pattern):
                self.open(contents)
        with self.assertRaises(FileNotFoundError):
            gpudsp.packet_source(self.folder / "none.pcap")

    @qa.needs_recordings
    @needs_tshark
    def test_the_difi_consortiums_captures_against_tshark(self):
        for name, rate, length, lost in (
            ("difi_1Msps_8bit", 1e6, 720, 0),
            ("difi_500Msps_8bit_gap", 5e8, 4472, 6),
        ):
            path = Path(qa.RECORDINGS, f"{name}.pcap")
            fields = "-T", "fields", "-e", "vrt.seq", "-e", "vrt.data"
            lines = subprocess.run(
                ["tshark", "-r", path, "-Y", "vrt.type == 1", *fields],
                capture_output=True,
                text=True,
                check=True,
            ).stdout.splitlines()
            counts, payloads = zip(*map(str.split, lines), strict=True)
            expected = np.frombuffer(bytes.fromhex("".join(payloads)), np.int8).reshape(
                -1, 2
            )
            skips = length * (1 + np.flatnonzero(np.diff([*map(int, counts)]) % 16 != 1))
            source = gpudsp.packet_source(path)
            self.assertEqual((source.samp_rate(), source.center_freq()), (rate, 1.95e9))
            sink = read_all(source)
            self.assertEqual(
                [(at, value) for at, key, value in sink.tags if key == "rx_gap"],
                [(at, 26_832) for at in skips],
            )
            self.assertEqual(
                (len(sink), source.dropped_packets()), ((100 + lost) * length, 0)
            )
            np.testing.assert_array_equal(
                sink.items, np.insert(expected, np.repeat(skips, 26_832), 0, axis=0)
            )


if __name__ == "__main__":
    gr_unittest.main()
