# SPDX-License-Identifier: GPL-3.0-or-later
"""Packets and captures, built from their published layouts, and ways to receive them."""

import contextlib
import socket
import struct
import unittest
from pathlib import Path

import numpy as np
from gnuradio import gpudsp, gr

from tests import support as qa

RATE, FREQ, SECONDS = 1e6, 1.95e9, 1_700_000_000
HERE = "udp://127.0.0.1:0"


def packed(parts, bits):
    """Signed integers from the top bit on, in whole words; and the padding's bits."""
    rows = (
        (np.ravel(parts)[:, None] >> np.arange(bits)[::-1] & 1).astype(np.uint8).ravel()
    )
    return np.packbits(np.pad(rows, (0, -len(rows) % 32))).tobytes(), -len(rows) % 32


def random_parts(count, bits=16, seed=0):
    limit = 1 << bits - 1
    return np.random.default_rng(seed).integers(-limit, limit, (count, 2))


def vita(flags, number, *fields):
    body = b"".join(fields)
    return struct.pack(">HH", flags | number % 16, len(body) // 4 + 1) + body


def difi_prologue(stream, first, kind, padding=0, rate=RATE):
    seconds, picoseconds = divmod(round(first * 10**12 / rate), 10**12)
    return struct.pack(
        ">IIIIQ", stream, padding << 27 | 0x6A621E, kind, SECONDS + seconds, picoseconds
    )


def difi_data(number, first, parts, bits=16, stream=0):
    """Packet `number`, whose first sample has the index `first`."""
    payload, padding = packed(parts, bits)
    return vita(0x18E0, number, difi_prologue(stream, first, 0, padding), payload)


def difi_context(bits=16, first=0, stream=0, rate=RATE, freq=FREQ):
    fields = struct.pack(
        ">I20xq16xq16xI4x",
        0xFBB98000,
        round(freq * 2**20),
        round(rate * 2**20),
        0xA0000000 | (bits - 1) * 65,
    )
    return vita(0x49E0, 0, difi_prologue(stream, first, 1), fields)


def difi_stream(parts, length=100, bits=16, stream=0):
    """A data packet for each `length` samples."""
    return [
        difi_data(first // length, first, parts[first : first + length], bits, stream)
        for first in range(0, len(parts), length)
    ]


def udp(payload, port=4991):
    return struct.pack(">HHHH", 5000, port, 8 + len(payload), 0) + payload


def ipv4(payload, fragment=0, name=0, protocol=17):
    loopback = socket.inet_aton("127.0.0.1")
    fields = 0x45, 20 + len(payload), name, fragment, 64, protocol, loopback, loopback
    return struct.pack(">BxHHHBB2x4s4s", *fields) + payload


def ipv6(payload, following=17):
    return struct.pack(">IHBB32x", 6 << 28, len(payload), following, 64) + payload


def ethernet(packet):
    return bytes(12) + (b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd") + packet


def pcap(frames, link=1, order="<", most=65535):
    head = struct.pack(order + "IHH8xII", 0xA1B2C3D4, 2, 4, 65535, link)
    return head + b"".join(
        struct.pack(order + "IIII", SECONDS, n, len(frame[:most]), len(frame))
        + frame[:most]
        for n, frame in enumerate(frames)
    )


def capture_of(datagrams):
    return pcap(ethernet(ipv4(udp(each))) for each in datagrams)


def send(datagrams, port, host="127.0.0.1"):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as sender:
        for each in datagrams:
            sender.sendto(each, (host, port))


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    return f"0100007F:{port:04X}" in Path("/proc/net/udp").read_text()


def unread_bytes(port):
    rows = (line.split() for line in Path("/proc/net/udp").read_text().splitlines())
    return sum(int(row[4][9:], 16) for row in rows if row[1] == f"0100007F:{port:04X}")


def _reads_captures():
    try:
        gpudsp.packet_source(__file__)
    except ValueError as error:
        return "without libpcap" not in str(error)
    return True


needs_pcap = unittest.skipUnless(_reads_captures(), "built without libpcap")


@contextlib.contextmanager
def running(source):
    """Gives a Capture of its samples."""
    size = source.output_signature().sizeof_stream_item(0)
    top, sink = gr.top_block(), qa.Capture(size, qa.COMPONENT_TYPES[source.sample_type()])
    top.connect(source, sink)
    top.start()
    sink.wait = top.wait
    try:
        yield sink
    finally:
        top.stop()
        top.wait()


def receive(source, datagrams, samples, host="127.0.0.1"):
    """Sends a few at a time, so that even a small socket buffer loses none."""
    with running(source) as sink:
        before = source.received_packets()
        for first in range(0, len(datagrams), 20):
            send(datagrams[first : first + 20], source.port(), host)
            sent = before + min(first + 20, len(datagrams))
            qa.wait_until(
                lambda sent=sent: source.received_packets() >= sent, "the packets"
            )
        qa.wait_until(lambda: len(sink) >= samples, f"{samples} samples")
    return sink


def read_all(source):
    with running(source) as sink:
        sink.wait()
    return sink
