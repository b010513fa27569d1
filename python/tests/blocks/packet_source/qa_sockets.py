# SPDX-License-Identifier: GPL-3.0-or-later
"""Where packet_source listens, and what its socket loses. Multicast has a network
namespace of its own."""

import socket
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
from gnuradio import gpudsp, gr_unittest

from tests import support as qa
from tests.support import packets as pk
from tests.support.commands import run
from tests.support.packets import HERE, receive

PARTS = pk.random_parts(2000)
STREAM = pk.difi_stream(PARTS)
UDP_SEGMENT, SO_RCVBUFFORCE = 103, 33
LINKS = """
ip link set lo up
for link in one two; do
    ip link add $link type veth peer name $link-far
    ip link set $link up
    ip link set $link-far up
done
ip address add 10.1.0.1/24 dev one
ip address add 10.2.0.1/24 dev two
ip address add fd01::1/64 dev one nodad
ip address add fd02::1/64 dev two nodad
"""


def source_at(address, **options):
    return gpudsp.packet_source(address, format="ci16", **options)


def in_a_namespace(*command):
    script = f'set -e{LINKS}exec "$@"'
    return subprocess.run(
        ["unshare", "--map-root-user", "--net", "sh", "-c", script, "sh", *command],
        cwd=qa.TEST_ROOT,
        capture_output=True,
        text=True,
    )


class Sockets(qa.TestCase):
    def test_it_listens_only_where_it_is_told(self):
        source = source_at(HERE)
        pk.send(pk.difi_stream(-PARTS), source.port(), "127.0.0.2")
        np.testing.assert_array_equal(receive(source, STREAM, 2000).items, PARTS)

    def test_one_packet_is_not_held_back(self):
        source = source_at(HERE)
        with pk.running(source) as sink:
            for number, packet in enumerate(STREAM[:3], 1):
                pk.send([packet], source.port())
                qa.wait_until(lambda count=100 * number: len(sink) == count, "one packet")

    def test_a_run_of_datagrams_in_one_buffer(self):
        source = source_at(HERE)
        stream = pk.difi_stream(PARTS[:1950])
        with pk.running(source) as sink, socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.setsockopt(socket.SOL_UDP, UDP_SEGMENT, len(stream[0]))
            sender.sendto(b"".join(stream), ("127.0.0.1", source.port()))
            qa.wait_until(lambda: len(sink) == 1950, "the samples")
        np.testing.assert_array_equal(sink.items, PARTS[:1950])

    def test_loss_in_the_socket_is_told_apart(self):
        def overflow(source):
            before = source.socket_drops()
            while source.socket_drops() < before + 5:
                send_some(source, 1)

        def send_some(source, count):
            nonlocal number
            for _ in range(count):
                pk.send([number.to_bytes(4, "little") + bytes(60_000)], source.port())
                number += 1

        def caught_up(source):
            send_some(source, 1)
            return source.lost_samples() > 0

        number = 0
        source = gpudsp.packet_source(
            HERE, "raw", "ci16", header_bytes=4, counter=(0, 4, "little")
        )
        overflow(source)  # before the first start, which is no loss
        with pk.running(source) as sink:
            qa.wait_until(lambda: source.socket_drops() == 0, "a fresh start")
            send_some(source, 2)
            qa.wait_until(lambda: len(sink) >= 30_000, "the samples")
        self.assertEqual(source.lost_samples(), 0)
        overflow(source)
        with pk.running(source):
            qa.wait_until(lambda: caught_up(source), "the gap")
        self.assertGreaterEqual(source.lost_samples(), 5 * 15_000)
        self.assertIn("lost in this machine's socket", source.warnings()[-1])

    def test_the_socket_holds_a_quarter_of_a_second_of_a_fast_stream(self):
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            try:
                probe.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 2**20)
            except PermissionError:
                self.skipTest("only root may have a buffer of that size")
        rate, packet = 160e6, bytes(60_000)
        source = gpudsp.packet_source(HERE, "raw", "ci16", rate=rate)
        with pk.running(source) as sink:
            pk.send([packet], source.port())
            qa.wait_until(lambda: len(sink) > 0, "the start")
        pk.send([packet] * int(4 * rate / 4 / len(packet)), source.port())
        self.assertEqual(source.socket_drops(), 0)

    def test_multicast_and_ipv6_in_a_namespace(self):
        try:
            problem = in_a_namespace("true").stderr
        except FileNotFoundError as error:
            problem = str(error)
        if problem:
            self.skipTest(problem)
        done = in_a_namespace(sys.executable, "-m", __spec__.name, "--in-a-namespace")
        self.assertEqual(done.returncode, 0, done.stderr)


class InANamespace(qa.TestCase):
    def test_each_member_of_a_group_hears_its_own_interface(self):
        for group, other in (("239.1.2.3", "10.2.0.1"), ("[ff12::1234]", "fd02::1")):
            address = f"udp://{group}:4991"
            first, second = (source_at(address, interface="one") for _ in range(2))
            apart = source_at(address, interface=other)
            with pk.running(first) as a, pk.running(second) as b, pk.running(apart) as c:
                for link, seconds in (("one", "10ms"), ("two", "5ms")):
                    flags = "--seconds", seconds, "--send-interface", link
                    self.assertEqual(run("send", "demo", address, *flags)[0], 0)
                qa.wait_until(
                    lambda: min(len(a), len(b)) >= 24_000 and len(c) >= 12_000,
                    "all three",
                )
            self.assertEqual((len(a), first.dropped_packets()), (24_000, 0))
            np.testing.assert_array_equal(a.items, b.items)
            self.assertTrue(
                group.startswith("[") or (len(c), apart.dropped_packets()) == (12_000, 0)
            )

    def test_a_fast_stream_of_packets_too_large_for_the_link_goes_in_fragments(self):
        address = "udp://239.1.2.3:4991"
        source = source_at(address, interface="one")
        flags = "--rate", "100M", "--packet-bytes", "2028", "--send-interface", "one"
        with NamedTemporaryFile(suffix=".ci16") as file, pk.running(source) as sink:
            PARTS.astype("<i2").tofile(file.name)
            self.assertEqual(run("send", file.name, address, *flags)[0], 0)
            qa.wait_until(lambda: len(sink) == len(PARTS), "the samples")
        np.testing.assert_array_equal(sink.items, PARTS)

    def test_ipv6_takes_no_ipv4(self):
        source = source_at("udp://[::]:0")
        pk.send(pk.difi_stream(-PARTS), source.port())
        np.testing.assert_array_equal(receive(source, STREAM, 2000, "::1").items, PARTS)

    def test_a_small_buffer_gets_one_line_with_its_remedy(self):
        # Here root may not force a buffer beyond the host's limit.
        is_small = int(Path("/proc/sys/net/core/rmem_max").read_text()) < 2**26
        lines = source_at(HERE, rate=1e9).warnings()
        self.assertEqual(len(lines), is_small)
        for line in lines:
            self.assertRegex(line, "sysctl -w net.core.rmem_max=67108864$")

    def test_an_unknown_interface_and_no_route(self):
        with self.assertRaisesRegex(ValueError, "interface='three'"):
            source_at("udp://239.1.2.3:4991", interface="three")
        status, _, errors = run("send", "demo", "udp://10.9.0.1:4991")
        self.assertEqual(status, 1)
        self.assertRegex(
            errors[0], "cannot send to udp://10.9.0.1:4991: Network is unreachable"
        )


if __name__ == "__main__":
    chosen = "InANamespace" if "--in-a-namespace" in sys.argv else "Sockets"
    gr_unittest.main(defaultTest=chosen, argv=sys.argv[:1])
