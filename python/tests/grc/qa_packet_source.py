# SPDX-License-Identifier: GPL-3.0-or-later
"""packet_source in GNU Radio Companion."""

from gnuradio import gr_unittest

from tests import support as qa
from tests.support.grc import BlockTestCase, place
from tests.support.packets import HERE


@qa.needs_grc
class PacketSource(BlockTestCase):
    name = "packet_source"

    def test_every_parameter_reaches_its_argument(self):
        given = {
            "address": "x.pcap",
            "format": "ci8",
            "rate": 1e6,
            "freq": 0,
            "stream_id": 0,
        }
        given |= {
            "interface": "eth1",
            "realtime": True,
            "buffer_bytes": 0,
            "expect": "cf32",
        }
        raw = {"header_bytes": 8, "counter": (0, 8, "little")}
        chdr = {"bus_width": 256, "tick_rate": 2e8}
        unused = {"header_bytes": 0, "counter": None, "bus_width": 64, "tick_rate": None}
        for packets, own in (("raw", raw), ("chdr", chdr), ("vita49", {})):
            self.assertEqual(
                self.arguments(
                    **given, **raw, **chdr, packets=packets, repeat=True, convert=True
                ),
                given
                | unused
                | own
                | {"packets": packets, "loop": True, "output": "cf32"},
            )

    def test_every_type_gives_the_real_port(self):
        for choice in qa.COMPONENT_TYPES:
            with self.subTest(choice):
                self.assert_ports_match(
                    place(self.name, address=HERE, format=choice, expect=choice)
                )

    def test_bad_values_are_marked_on_the_canvas(self):
        for parameters in (
            {"address": ""},
            {"convert": True},
            {"packets": "raw"},
            {"bus_width": 32},
        ):
            with self.subTest(**parameters):
                self.assert_marked(parameters)


if __name__ == "__main__":
    gr_unittest.main()
