# SPDX-License-Identifier: GPL-3.0-or-later
"""The spectrometer's tags and restarts, and its life in a flowgraph."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.spectrometer.reference import Spectrometer, SpectrometerTestCase
from tests.support import Tag

# Output k is made of samples 96 * k to 96 * k + 191.
STOKES = Spectrometer(32, averages=3, inputs=2, products="stokes", restart_tag="rx_freq")
EPOCH = 1_800_000_000


def expect_each(spec, pieces):
    return np.concatenate([spec.expect(piece) for piece in pieces], axis=1)


@qa.on_every_device
class Tags(SpectrometerTestCase):
    def output_tags(self, spec, tags):
        return [port.tags for port in self.ports(spec, spec.noise(1000)[0], tags)]

    def test_a_power_has_only_its_own_inputs_tags(self):
        tags = [[Tag(95, "a", 1), Tag(96, "b", 2)], [Tag(300, "c", 3)]]
        self.assertEqual(
            self.output_tags(STOKES.but(products="power"), tags),
            [[(0, "a", 1), (1, "b", 2)], [(3, "c", 3)]],
        )

    def test_other_products_have_all_inputs_tags(self):
        tags = [[Tag(95, "a", 1)], [Tag(300, "c", 3)]]
        for products, ports in (("stokes", 4), ("cross", 3)):
            self.assertEqual(
                self.output_tags(STOKES.but(products=products), tags),
                [[(0, "a", 1), (3, "c", 3)]] * ports,
            )

    def test_rx_time_is_that_of_an_outputs_first_sample(self):
        tags = [[Tag(200, "rx_time", (EPOCH, 0.5))], []]
        ((tag,), *_) = self.output_tags(STOKES.but(samp_rate=1000.0), tags)
        self.assertEqual((tag.offset, tag.value[0]), (2, EPOCH))
        self.assertAlmostEqual(tag.value[1], 0.492, 12)

    def test_a_restart_on_either_input_starts_the_frames_of_both_again(self):
        items, exact = STOKES.noise(3000)
        items[0][700] = np.nan  # only the dropped average has it
        tags = [[Tag(at, "rx_freq", 1e6) for at in own] for own in ([717, 2001], [1333])]
        wanted = expect_each(STOKES, np.split(exact, [717, 1333, 2001], axis=1))
        self.assert_outputs(STOKES, self.outputs(STOKES, items, tags), wanted)

    def test_no_tag_restarts_by_default(self):
        spec = STOKES.but(restart_tag="")
        items, exact = spec.noise(1000)
        actual = self.outputs(spec, items, [[Tag(250, "rx_freq", 1)], []])
        self.assert_outputs(spec, actual, spec.expect(exact))


@qa.on_every_device
class LifeCycle(SpectrometerTestCase):
    def assert_ports(self, rig, wanted):
        self.assert_outputs(STOKES, np.array([port.items for port in rig.ports]), wanted)

    def test_an_open_average_survives_a_lock(self):
        items, exact = STOKES.noise(2000)
        with qa.Rig(self.block(STOKES)) as rig:
            rig.push_each([x[:730] for x in items])
            rig.wait_for_outputs(6)
            with rig.locked():
                pass
            rig.push_each([x[730:] for x in items])
        self.assert_ports(rig, STOKES.expect(exact))

    def test_a_second_run_starts_afresh(self):
        items, exact = STOKES.noise(730)
        rig = qa.Rig(self.block(STOKES))
        for _ in range(2):
            with rig:
                rig.push_each(items)
        self.assert_ports(rig, expect_each(STOKES, [exact, exact]))

    def test_the_stream_ends_with_the_shorter_input(self):
        items, exact = STOKES.noise(1000)
        with qa.Rig(self.block(STOKES)) as rig:
            rig.feeds[0].push(items[0])
            rig.feeds[1].push(items[1][:500])
        self.assert_ports(rig, STOKES.expect(exact[:, :500]))

    def test_less_than_an_average_gives_nothing(self):
        items, _ = STOKES.noise(STOKES.length(1) - 1)
        self.assertEqual(self.outputs(STOKES, items).shape, (4, 0, 32))


if __name__ == "__main__":
    gr_unittest.main()
