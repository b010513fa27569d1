# SPDX-License-Identifier: GPL-3.0-or-later
"""ZeroMQ, which only `serve` and its viewers need."""

from typing import Any

from ... import optional

_MOST_WAITING = 4  # messages, in each direction
_HEARTBEAT_MS, _DEAD_MS = 2000, 30_000


def open_socket(kind: str, address: str, most_part_bytes: int) -> tuple[Any, Any]:
    """The module `zmq`, and a socket with short queues in a context of its own."""
    with optional.ZMQ.needed_for("serving or viewing frames"):
        import zmq
    socket = zmq.Context().socket(getattr(zmq, kind))
    socket.linger = 0
    socket.ipv6 = "[" in address
    socket.sndhwm = socket.rcvhwm = _MOST_WAITING
    socket.maxmsgsize = most_part_bytes
    socket.heartbeat_ivl, socket.heartbeat_timeout = _HEARTBEAT_MS, _DEAD_MS
    return zmq, socket


def close_socket(socket: Any) -> None:
    """Close it and its context."""
    socket.close()
    socket.context.term()
