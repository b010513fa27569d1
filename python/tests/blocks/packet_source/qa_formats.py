# SPDX-License-Identifier: GPL-3.0-or-later
"""packet_source on each format, over loopback."""

import importlib.util
import struct
import threading
import unittest

import numpy as np
from gnuradio import blocks, gpudsp, gr, gr_unittest

from tests import support as qa
from tests.support import packets as pk
from tests.support.packets import FREQ, HERE, RATE, SECONDS, receive

PARTS = pk.random_parts(3000)


def announced(offset, first=None, rate=RATE, freq=FREQ):
    first = offset if first is None else first
    time = (SECONDS + int(first // RATE), first % RATE / RATE)
    return [
        (offset, "rx_time", time),
        (offset, "rx_rate", rate),
        (offset, "rx_freq", freq),
    ]


def with_context(context, **options):
    """A source whose constructor has waited for that packet."""
    port, made = pk.free_port(), []
    waiting = threading.Thread(
        target=lambda: made.append(
            gpudsp.packet_source(f"udp://127.0.0.1:{port}", **options)
        )
    )
    waiting.start()
    qa.wait_until(lambda: pk.is_listening(port), "the socket")
    pk.send(context, port)
    waiting.join()
    return made[0]


class Vita49(qa.TestCase):
    def test_the_context_gives_each_depth_at_full_scale(self):
        for bits in range(4, 17):
            with self.subTest(bits=bits):
                source = with_context([pk.difi_context(bits)])
                whole = 8 if bits <= 8 else 16
                self.assertEqual(
                    (source.sample_type(), source.samp_rate(), source.center_freq()),
                    (f"ci{whole}", RATE, FREQ),
                )
                parts = pk.random_parts(1000, bits)
                sink = receive(source, pk.difi_stream(parts, 37, bits), 1000)
                np.testing.assert_array_equal(sink.items, parts << whole - bits)
                self.assertCountEqual(sink.tags, announced(0))

    def test_data_before_the_context_is_kept(self):
        stream = pk.difi_stream(PARTS)
        source = with_context([*stream[:5], pk.difi_context(), *stream[5:9]])
        sink = receive(source, stream[9:], 3000)
        np.testing.assert_array_equal(sink.items, PARTS)
        self.assertEqual(source.dropped_packets(), 0)

    def test_arguments_override_the_context_and_the_byte_order(self):
        little = PARTS.astype("<i2").view(">i2").astype(int)
        source = gpudsp.packet_source(
            HERE, format="cs16_le", rate="2M", freq=5e6, output="cf32"
        )
        sink = receive(source, [pk.difi_context(8), *pk.difi_stream(little)], 3000)
        np.testing.assert_array_equal(sink.items, PARTS / 32768)
        self.assertCountEqual(sink.tags, announced(0, rate=2e6, freq=5e6))

    def test_fields_lie_where_the_flags_say(self):
        payload, trailer = PARTS[:50].astype(">i2").tobytes(), b"\xff" * 4
        for flags, fields, time in (
            (0x0000, b"", None),
            (0x1400, struct.pack(">I", 9), None),
            (0x0420, struct.pack(">Q", 5 * 10**11), (0, 0.5)),
            (0x1050, struct.pack(">IIQ", 9, 77, 250_000), (77, 0.25)),
            (0x00A0, struct.pack(">IQ", 1_400_000_018, 0), (1_715_964_800, 0)),  # GPS
            (0x0830, struct.pack(">QQ", 0x123456 << 32, 3_500_000), (3, 0.5)),
        ):
            with self.subTest(hex(flags)):
                packet = pk.vita(flags, 0, fields, payload, trailer * (flags >> 10 & 1))
                sink = receive(
                    gpudsp.packet_source(HERE, format="ci16", rate=RATE), [packet], 50
                )
                np.testing.assert_array_equal(sink.items, PARTS[:50])
                self.assertTrue(
                    time is None or (0, "rx_time", time) in sink.tags, sink.tags
                )

    def test_a_context_of_another_dialect(self):
        # With a further indicator word, an offset to its frequency, and floats.
        fields = struct.pack(
            ">IIIqqIqI4x",
            3,
            0x0C608002,
            0,
            10**9 << 20,
            -(5000 << 20),
            7,
            48_000 << 20,
            0x2E0007DF,
        )
        source = with_context([pk.vita(0x4000, 0, fields)])
        self.assertEqual(
            (source.sample_type(), source.samp_rate(), source.center_freq()),
            ("cf32", 48e3, 1e9 - 5e3),
        )
        packet = pk.vita(
            0x1000, 0, struct.pack(">I", 3), PARTS[:9].astype(">f4").tobytes()
        )
        np.testing.assert_array_equal(receive(source, [packet], 9).items, PARTS[:9])

    def test_loss_junk_and_a_retune(self):
        good, other = (
            pk.difi_stream(PARTS, 50),
            pk.difi_stream(-PARTS[:100], 50, stream=7),
        )
        junk = [
            b"",
            b"\x18",
            good[0][:-4],
            good[0] + bytes(4),
            b"\xff" * 200,
            bytes(65_000),
        ]
        stream = [pk.difi_context(), *good[:3], good[4], good[3], good[3], *junk, *other]
        stream += [
            *good[5:10],
            *good[27:50],
            pk.difi_context(first=2500, freq=1e8),
            *good[50:],
        ]
        source = gpudsp.packet_source(HERE, format="ci16")
        sink = receive(source, stream, 3000)
        expected = PARTS.copy()
        expected[500:1350] = 0
        np.testing.assert_array_equal(sink.items, expected)
        self.assertCountEqual(
            sink.tags,
            [
                *announced(0),
                (500, "rx_gap", 850),
                *announced(1350),
                *announced(2500, freq=1e8),
            ],
        )
        self.assertEqual((source.lost_samples(), source.dropped_packets()), (850, 9))
        self.assertEqual((source.center_freq(), source.socket_drops()), (1e8, 0))
        self.assertIn("packets are lost upstream", source.warnings()[-1])

    def test_a_lost_packet_of_another_length(self):
        cuts = np.cumsum([0, *[100, 60, 73] * 6])
        stream = [
            pk.difi_data(n, cuts[n], PARTS[cuts[n] : cuts[n + 1]]) for n in range(18)
        ]
        del stream[13]
        sink = receive(
            gpudsp.packet_source(HERE, format="ci16", rate=RATE), stream, cuts[-1]
        )
        self.assertIn((cuts[13], "rx_gap", 60), sink.tags)
        np.testing.assert_array_equal(sink.items[cuts[14] :], PARTS[cuts[14] : cuts[-1]])

    def test_stream_id_chooses_and_a_stray_first_packet_does_not(self):
        ours, theirs = pk.difi_stream(PARTS, stream=2), pk.difi_stream(-PARTS, stream=1)
        both = [each for pair in zip(theirs, ours, strict=True) for each in pair]
        sink = receive(gpudsp.packet_source(HERE, format="ci16", stream_id=2), both, 3000)
        np.testing.assert_array_equal(sink.items, PARTS)
        sink = receive(
            gpudsp.packet_source(HERE, format="ci16"), [theirs[0], *ours], 1600
        )
        np.testing.assert_array_equal(sink.items[100:], PARTS[1500:])


class Chdr(qa.TestCase):
    @unittest.skipUnless(importlib.util.find_spec("uhd"), "python3-uhd is not installed")
    def test_packets_that_uhd_has_made_on_each_bus(self):
        from uhd import chdr

        def made(width, number):
            header = chdr.ChdrHeader()
            header.seq_num, header.dst_epid = (65_530 + number) % 65_536, 2
            is_timed = width != 128
            header.pkt_type = (
                chdr.PacketType.DATA_WITH_TS if is_timed else chdr.PacketType.DATA_NO_TS
            )
            payload = PARTS[100 * number :][:100].astype("<i2").tobytes()
            metadata = b"\x07" * (width // 8 * (number % 3))
            time = 10**9 + 400 * number if is_timed else None
            bus = getattr(chdr.ChdrWidth, f"W{width}")
            return bytes(
                chdr.ChdrPacket(bus, header, payload, time, metadata).serialize()
            )

        for width in (64, 128, 256, 512):
            with self.subTest(width):
                source = gpudsp.packet_source(
                    HERE, "chdr", rate=RATE, bus_width=width, tick_rate=4e6
                )
                sink = receive(
                    source, [made(width, n) for n in range(30) if n != 6], 3000
                )
                np.testing.assert_array_equal(
                    np.delete(sink.items, range(600, 700), 0),
                    np.delete(PARTS, range(600, 700), 0),
                )
                self.assertIn((600, "rx_gap", 100), sink.tags)
                self.assertTrue(
                    width == 128 or (700, "rx_time", (250, 7e-4)) in sink.tags
                )


class Raw(qa.TestCase):
    @unittest.skipUnless(importlib.util.find_spec("gnuradio.network"), "no gr-network")
    def test_gnu_radios_udp_sink(self):
        from gnuradio import network

        samples = qa.noise(128 * 30).astype(np.complex64)
        for kind, header in enumerate((0, 8, 16)):
            counter = (0, 8, "little") if header else None
            source = gpudsp.packet_source(
                HERE, "raw", "cf32", header_bytes=header, counter=counter
            )
            sender = network.udp_sink(
                8, 1, "127.0.0.1", source.port(), kind, 1024 + header, False
            )
            with pk.running(source) as sink:
                top = gr.top_block()
                top.connect(blocks.vector_source_c(samples), sender)
                top.run()
                qa.wait_until(lambda sink=sink: len(sink) == len(samples), "the samples")
            np.testing.assert_array_equal(sink.items.view(np.complex64)[:, 0], samples)

    def test_each_type_in_each_order_with_a_gap(self):
        for name, part in qa.COMPONENT_TYPES.items():
            for suffix, order in (("", "<"), ("_be", ">")):
                items, _ = qa.encode(qa.noise(1200), name)
                stream = [
                    struct.pack(">xHx", (65_533 + n) % 65_536)
                    + piece.astype(np.dtype(part).newbyteorder(order)).tobytes()
                    for n, piece in enumerate(np.split(items, 24))
                    if n != 3
                ]
                source = gpudsp.packet_source(
                    HERE,
                    "raw",
                    name + suffix,
                    RATE,
                    header_bytes=4,
                    counter=(1, 2, "big"),
                )
                sink = receive(source, stream, 1200)
                items[150:200] = 128 if name == "cu8" else 0
                np.testing.assert_array_equal(sink.items, items, name + suffix)
                before, after = (sum(v) for _, key, v in sink.tags if key == "rx_time")
                self.assertAlmostEqual(after - before, 200 / RATE, delta=1e-6)


class Arguments(qa.TestCase):
    def test_each_bad_value_is_named(self):
        raw = {"packets": "raw", "header_bytes": 4}
        for change, pattern in (
            ({"address": "udp://:5"}, "address='udp://:5': must be like"),
            ({"address": "udp://127.0.0.1:65536"}, "must be like"),
            ({"address": "udp://[1.2]x:5"}, "must be like"),
            ({"packets": "rtp"}, "must be one of vita49, difi, chdr, raw"),
            ({"format": "ci24"}, "format='ci24'"),
            ({"format": None, "wait": 0.1}, "no VITA 49 packet came .* within 0.1 s"),
            ({"format": None, "packets": "raw"}, "raw packets do not say their type"),
            ({"rate": 0}, "rate=0"),
            ({"stream_id": 2**32}, "stream_id=4294967296"),
            ({"header_bytes": 8}, "header_bytes=8: is for raw packets"),
            (raw | {"counter": (1, 4, "big")}, "within the header of 4"),
            (raw | {"counter": (0, 2, "middle")}, "must be one of little, big"),
            (raw | {"counter": 2}, "must be \\(offset"),
            (raw | {"stream_id": 1}, "raw packets have none"),
            ({"packets": "chdr", "bus_width": 96}, "bus_width=96"),
            ({"interface": "lo"}, "is for a multicast group"),
            ({"loop": True}, "is for a capture"),
            ({"expect": "cf32"}, "gives ci16"),
        ):
            with self.subTest(pattern), self.assertRaisesRegex(ValueError, pattern):
                gpudsp.packet_source(**{"address": HERE, "format": "ci16"} | change)

    def test_a_port_that_is_taken(self):
        first = gpudsp.packet_source(HERE, format="ci16")
        with self.assertRaisesRegex(OSError, f"in use.*:{first.port()}"):
            gpudsp.packet_source(f"udp://127.0.0.1:{first.port()}", format="ci16")


if __name__ == "__main__":
    gr_unittest.main()
