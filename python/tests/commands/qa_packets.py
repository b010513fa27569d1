# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp send`, and the commands' flags for packets."""

import json
import shutil
import socket
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support import packets as pk
from tests.support.commands import PROGRAM, CommandCase, run

PARTS = pk.random_parts(5001)
AS_IT_IS = "--mode", "iq", "--at", "1.95G", "--out-rate", "1M"


class Send(CommandCase):
    def sent(self, source, *flags):
        """The datagrams."""

        def take():
            while each := far.recv(65536):
                datagrams.append(each)

        datagrams = []
        with socket.socket(type=socket.SOCK_DGRAM) as far, ThreadPoolExecutor() as pool:
            far.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
            far.bind(("127.0.0.1", 0))
            port = far.getsockname()[1]
            pool.submit(take)
            try:
                status, out, errors = run(
                    "send", source, f"udp://127.0.0.1:{port}", *flags
                )
            finally:
                pk.send([b""], port)
        self.assertEqual((status, errors), (0, []))
        self.assertIn(f"sent {len(datagrams)} packets", out)
        return datagrams

    def recording_of(self, parts, captures):
        parts.astype("<i2").tofile(self.folder / "x.sigmf-data")
        fields = {
            "core:datatype": "ci16_le",
            "core:sample_rate": 1e5,
            "core:version": "1.0.0",
        }
        keys = "core:sample_start", "core:frequency", "core:datetime"
        captures = [dict(zip(keys, each, strict=True)) for each in captures]
        meta = self.folder / "x.sigmf-meta"
        meta.write_text(
            json.dumps({"global": fields, "captures": captures, "annotations": []})
        )
        return meta

    @unittest.skipUnless(shutil.which("tshark"), "tshark is not installed")
    def test_tshark_reads_what_it_sends(self):
        source = self.recording_of(PARTS, [(0, 1.95e9, "2023-11-14T22:13:20.99Z")])
        datagrams = self.sent(source, "--send-id", "0x2a", "--packet-bytes", "1028")
        (self.folder / "sent.pcap").write_bytes(pk.capture_of(datagrams))
        names = "type", "seq", "sid", "oui", "tsi", "tsf", "ts_int", "ts_frac_picosecond"
        rows = subprocess.run(
            ["tshark", "-r", self.folder / "sent.pcap", "-T", "fields"]
            + [word for name in (*names, "data") for word in ("-e", f"vrt.{name}")],
            capture_output=True,
            text=True,
            check=True,
        ).stdout.splitlines()
        (context, *data) = [row.split("\t") for row in rows]
        self.assertEqual((context[0], len(data)), ("4", 21))
        self.assertEqual(context[-1][:8], "fbb98000")
        for number, row in enumerate(data):
            seconds, picoseconds = divmod(990 * 10**9 + number * 250 * 10**7, 10**12)
            self.assertEqual(
                [int(cell, 0) for cell in row[:-1]],
                [1, number % 16, 42, 0x6A621E, 3, 2, pk.SECONDS + seconds, picoseconds],
            )
        payload = bytes.fromhex("".join(row[-1] for row in data))
        self.assertEqual(payload, PARTS.astype(">i2").tobytes())
        for place, hertz in ((52, 1.95e9), (76, 1e5)):
            self.assertEqual(
                int.from_bytes(datagrams[0][place : place + 8], "big"), hertz * 2**20
            )

    def test_runs_of_a_fast_stream_arrive_as_single_packets(self):
        PARTS.astype("<i2").tofile(source := self.folder / "x.ci16")
        flags = "--format", "ci16", "--rate", "100M", "--packet-bytes", "228"
        _, *data = self.sent(source, *flags)
        self.assertEqual([len(each) for each in data], [228] * 100 + [32])
        self.assertEqual(b"".join(d[28:] for d in data), PARTS.astype(">i2").tobytes())

    def test_it_says_when_it_cannot_keep_the_rate(self):
        PARTS.astype("<i2").tofile(source := self.folder / "x.ci16")
        flags = "--format", "ci16", "--rate", "900G", "--loop"
        with socket.socket(type=socket.SOCK_DGRAM) as far:
            far.bind(("127.0.0.1", 0))
            address = f"udp://127.0.0.1:{far.getsockname()[1]}"
            command = [*PROGRAM, "send", source, address, *flags]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sender:
                line = sender.stderr.readline()
                sender.kill()
        self.assertIn("plays slower than its rate", line)

    @pk.needs_pcap
    def test_retunes_gaps_and_packed_samples_come_back(self):
        captures = [
            (0, 1e8, "2023-11-14T22:13:20Z"),
            (2001, 2e8, "2023-11-14T22:13:20.03Z"),
        ]
        datagrams = self.sent(
            self.recording_of(PARTS >> 4 << 4, captures), "--send-bits", "12"
        )
        (self.folder / "sent.pcap").write_bytes(pk.capture_of(datagrams))
        sink = pk.read_all(gpudsp.packet_source(self.folder / "sent.pcap"))
        np.testing.assert_array_equal(
            sink.items, np.insert(PARTS >> 4 << 4, [2001] * 999, 0, 0)
        )
        self.assertEqual(
            [tag for tag in sink.tags if tag.key in ("rx_freq", "rx_gap")],
            [(0, "rx_freq", 1e8), (2001, "rx_gap", 999), (3000, "rx_freq", 2e8)],
        )

    def test_it_takes_the_sources_own_time_and_repeats_its_context(self):
        began = time.monotonic()
        datagrams = self.sent(self.recording, "--rate", "60k", "--packet-bytes", "9000")
        self.assertGreater(time.monotonic() - began, 0.49)
        self.assertEqual([each[0] for each in datagrams].count(0x49), 5)
        parts = np.frombuffer(
            b"".join(each[28:] for each in datagrams if each[0] == 0x18), ">i2"
        )
        np.testing.assert_array_equal(parts, (self.stored - 127.5) * 256)

    def test_one_command_into_another(self):
        port = pk.free_port()
        address = f"udp://127.0.0.1:{port}"
        sender = self.launch("send", self.recording, address, "--loop", "--rate", "200k")
        self.assertIn(b"16 bits at 200 kS/s, 6.4 Mbit/s", sender.stdout.readline())
        status, out, _ = run("scan", address, "--seconds", "0.3", "--out", self.out)
        self.assertEqual(status, 0)
        self.assertIn("at 200 kS/s, centre 868.95 MHz", out)

    def test_mistakes(self):
        for address, pattern in (
            ("127.0.0.1:5", "must be like udp://"),
            (pk.HERE, "needs the port"),
        ):
            self.assert_fails(["send", "demo", address], pattern)


@pk.needs_pcap
class Flags(CommandCase):
    def capture(self, datagrams):
        (self.folder / "taken").write_bytes(pk.capture_of(datagrams))
        return self.folder / "taken"

    def samples_of(self, source, *flags):
        status, _, errors = run(
            "receive", source, *AS_IT_IS, "--out", self.out, "--force", *flags
        )
        self.assertEqual(status, 0, errors)
        return np.fromfile(self.out / "1950000000Hz.sigmf-data", np.complex64), errors

    def test_each_way_to_say_what_packets_hold(self):
        parts = PARTS >> 4
        little = (parts << 4).astype("<i2")
        expected, _ = self.samples_of(
            self.capture([pk.difi_context(12), *pk.difi_stream(parts, bits=12)])
        )
        tuning = "--rate", "1M", "--freq", "1.95G"
        counted = [
            bytes([0, n, 0]) + little[100 * n :][:100].tobytes() for n in range(51)
        ]
        mixed = pk.difi_stream(-parts, stream=1) + pk.difi_stream(parts << 4, stream=16)
        for datagrams, flags in (
            (pk.difi_stream(parts, bits=12), ("--bits", "12")),
            (pk.difi_stream(little.view(">i2").astype(int)), ("--format", "ci16_le")),
            (mixed, ("--format", "cs16", "--stream-id", "0x10")),
            (
                counted,
                (
                    "--packets",
                    "raw",
                    "--format",
                    "cs16",
                    "--header-bytes",
                    "3",
                    "--counter",
                    "0,2,big",
                ),
            ),
        ):
            got, errors = self.samples_of(self.capture(datagrams), *tuning, *flags)
            self.assertEqual(errors, [])
            np.testing.assert_array_equal(got, expected)

    def test_loss_is_reported(self):
        stream = pk.difi_stream(PARTS)
        got, (warning,) = self.samples_of(
            self.capture([pk.difi_context(), *stream[:9], *stream[11:]])
        )
        self.assertEqual(len(got), 5001)
        self.assertIn("lost 200 samples upstream", warning)

    def test_a_late_context_does_not_end_a_live_scan(self):
        port = pk.free_port()
        flags = "--format", "cs16", "--rate", "1M", "--seconds", "5ms", "--out", self.out
        process = self.launch("scan", f"udp://127.0.0.1:{port}", *flags)
        qa.wait_until(lambda: pk.is_listening(port), "the socket")
        stream = pk.difi_stream(PARTS)
        pk.send([*stream[:20], pk.difi_context(first=2000), *stream[20:]], port)
        out, errors = process.communicate(timeout=qa.WAIT_SECONDS)
        self.assertEqual(process.returncode, 0, errors)
        self.assertIn(b"0.005 s at 1 MS/s, centre 1.95 GHz", out)

    def test_mistakes_name_their_flags(self):
        source = self.capture(pk.difi_stream(PARTS))
        for flags, pattern in (
            ((), "--format: .*holds no context packet"),
            (("--format", "cs16"), "does not say its rate; give --rate"),
            (("--packets", "chdr"), "taken: holds no data packets of this format"),
            (("--packets", "rtp"), "--packets 'rtp': must be one of"),
            (("--header-bytes", "8"), "--header-bytes 8: is for raw packets"),
            (("--gain", "3"), "--gain is for a radio"),
        ):
            with self.subTest(pattern):
                self.assert_fails(["scan", source, "--out", self.out, *flags], pattern)
        self.assert_fails(
            ["scan", "demo", "--packets", "raw", "--out", self.out],
            "is for a packet stream",
        )


if __name__ == "__main__":
    gr_unittest.main()
