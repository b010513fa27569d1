# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes a few well-formed streams into a folder, for the fuzzer to start from."""

import struct
import sys
from collections.abc import Callable
from pathlib import Path

ORDER = [0, 1, 2, 4, 3, 3, *range(9, 30), *range(20)]  # with a gap, and a restart
CONTEXT = struct.pack(
    ">IIIQIqqQ", 0x4060000C, 0, 7, 0, 0x08208000, 5 << 20, 1000 << 20, 0xA00003CF << 32
)


def vita(n: int) -> bytes:
    return struct.pack(">IIIQ8x", 0x10600007 | n % 16 << 16, 0, 7, n * 2 * 10**9)


def chdr(n: int) -> bytes:
    return struct.pack("<QQ8x", 7 << 53 | n << 32 | 24 << 16, 8 * n)


def raw(n: int) -> bytes:
    return struct.pack("xB8x", n)


def ipv4(n: int) -> bytes:
    ethernet = bytes(12) + b"\x81\x00\x00\x01\x08\x00"
    return ethernet + struct.pack(">BxH4xxB10x4xH2x", 0x45, 38, 17, 18) + raw(n)


def ipv6(n: int) -> bytes:
    return struct.pack(">B3xHB33xBxH4x4xH2x", 0x60, 26, 44, 17, 0, 18) + raw(n)


STREAMS: dict[bytes, Callable[[int], bytes]] = {
    b"\x00\x00": vita,
    b"\x21\x00": chdr,
    b"\x03\x00": raw,
    b"\x03\xfb": ipv4,
    b"\x03\xff": ipv6,
}

for settings, make in STREAMS.items():
    datagrams = [CONTEXT] * (make is vita) + [*map(make, ORDER)]
    Path(sys.argv[1], make.__name__).write_bytes(
        settings + b"".join(bytes([len(each)]) + each for each in datagrams)
    )
