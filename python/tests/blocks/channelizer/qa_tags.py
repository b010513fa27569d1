# SPDX-License-Identifier: GPL-3.0-or-later
"""Where channelizer puts stream tags, and what it does to rates, times and centres."""

from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.channelizer.reference import Bank, ChannelizerTestCase
from tests.support import Tag

# At 1024 samples a second, the ports' offsets are 128, -512 and -128 Hz.
STREAMS = Bank(8, 4, channel_map=[1, 4, -1], output="streams")
VECTOR = STREAMS.but(output="vector")
RATE = Tag(0, "rx_rate", 1024.0)
EPOCH = 1_800_000_000


def values(rig, key):
    """The offset and value of each port's tags with this key."""
    return [
        [(t.offset, t.value) for t in port.tags if t.key == key] for port in rig.ports
    ]


@qa.on_every_device
class Tags(ChannelizerTestCase):
    def tagged(self, bank, *tags):
        """Runs 402 samples, with a list of tags for each input."""
        return self.stream(bank, bank.noise(402)[0], tags)

    def test_tag_moves_to_its_offset_over_the_decimation_on_every_port(self):
        offsets = (0, 3, 4, 150, 150, 399, 400)
        tags = [Tag(offset, f"key{n}", n) for n, offset in enumerate(offsets)]
        # The last tag's output is never complete.
        wanted = [tag._replace(offset=tag.offset // 4) for tag in tags[:-1]]
        for bank, ports in ((VECTOR, 1), (STREAMS, 3)):
            rig = self.tagged(bank, tags)
            self.assertEqual([port.tags for port in rig.ports], [wanted] * ports)

    def test_rx_rate_is_divided_by_the_decimation(self):
        for bank, ports in ((VECTOR, 1), (STREAMS, 3)):
            rig = self.tagged(bank, [RATE, Tag(41, "rx_rate", 50)])
            self.assertEqual(values(rig, "rx_rate"), [[(0, 256), (10, 12.5)]] * ports)

    def test_rx_time_is_corrected_by_the_inputs_rate_once_it_is_known(self):
        times = [Tag(offset, "rx_time", (EPOCH, 0.0)) for offset in (7, 22, 43, 80)]
        rig = self.tagged(STREAMS, [*times, RATE._replace(offset=22)])
        wanted = [(1, (EPOCH, 0)), (5, (EPOCH - 1, 1 - 2 / 1024))]
        wanted += [(10, (EPOCH - 1, 1 - 3 / 1024)), (20, (EPOCH, 0))]
        self.assertEqual(values(rig, "rx_time"), [wanted] * 3)

    def test_rx_freq_is_each_streams_centre_once_the_rate_is_known(self):
        tags = [Tag(offset, "rx_freq", 1e6) for offset in (0, 40, 80)]
        tags += [Tag(40, "rx_rate", 1024.0), Tag(60, "rx_rate", 2048.0)]
        wanted = [[(0, 1e6), (10, 1e6 + f), (20, 1e6 + 2 * f)] for f in (128, -512, -128)]
        self.assertEqual(values(self.tagged(STREAMS, tags), "rx_freq"), wanted)

    def test_rx_freq_of_vectors_stays_the_bands_centre(self):
        for channel_map in ([1, 4], [1]):
            bank = VECTOR.but(channel_map=channel_map)
            rig = self.tagged(bank, [RATE, Tag(9, "rx_freq", 1e6)])
            self.assertEqual(values(rig, "rx_freq"), [[(2, 1e6)]])

    def test_each_input_has_its_own_tags_and_rate(self):
        first = [RATE, Tag(8, "rx_freq", 1e6), Tag(8, "mark", 1)]
        second = [Tag(12, "rx_freq", 2e6)]
        third = [Tag(0, "rx_rate", 8.0), Tag(16, "rx_freq", 3e6)]
        rig = self.tagged(STREAMS.but(batch=3, channel_map=[1, -1]), first, second, third)
        centres = [(2, 1e6 + 128), (2, 1e6 - 128), (3, 2e6), (3, 2e6)]
        centres += [(4, 3e6 + 1), (4, 3e6 - 1)]
        self.assertEqual(values(rig, "rx_freq"), [[centre] for centre in centres])
        self.assertEqual(values(rig, "mark"), [[(2, 1)]] * 2 + [[]] * 4)
        rig = self.tagged(VECTOR.but(batch=3), first, second, third)
        self.assertEqual(values(rig, "rx_rate"), [[(0, 256)], [], [(0, 2)]])

    def test_new_channel_gets_a_new_rx_freq_if_centre_and_rate_are_known(self):
        centre = Tag(0, "rx_freq", 1e6)
        retuned = [[(0, 1e6 + 128), (25, 1e6 + 256)], [(0, 1e6 - 512)], [(0, 1e6 - 128)]]
        for bank, tags, wanted in (
            (STREAMS, [RATE, centre], retuned),
            (STREAMS, [centre], [[(0, 1e6)]] * 3),
            (STREAMS, [RATE], [[]] * 3),
            (VECTOR, [RATE, centre], [[(0, 1e6)]]),
        ):
            with self.subTest(output=bank.output, tags=tags):
                (items,), _ = bank.noise(200)
                with self.rig(bank) as rig:
                    rig.push(items[:102], tags)
                    rig.wait_for_outputs(25)
                    rig.block.set_channel_map([2, -4, 7])
                    rig.push(items[102:])
                self.assertEqual(values(rig, "rx_freq"), wanted)

    def test_rx_freq_after_a_new_map_follows_that_map(self):
        (items,), _ = STREAMS.noise(200)
        with self.rig(STREAMS) as rig:
            rig.push(items[:100], [RATE])
            rig.wait_for_outputs(25)
            rig.block.set_channel_map([2, 0, 3])
            rig.push(items[100:], [Tag(160, "rx_freq", 1e6)])
        self.assertEqual(values(rig, "rx_freq"), [[(40, 1e6 + f)] for f in (256, 0, 384)])

    def test_malformed_rate_and_centre_tags_pass_unchanged(self):
        rig = self.tagged(
            STREAMS, [RATE, Tag(4, "rx_rate", "fast"), Tag(8, "rx_freq", "UHF")]
        )
        wanted = [(0, "rx_rate", 256), (1, "rx_rate", "fast"), (2, "rx_freq", "UHF")]
        self.assertEqual([port.tags for port in rig.ports], [wanted] * 3)


if __name__ == "__main__":
    gr_unittest.main()
