# SPDX-License-Identifier: GPL-3.0-or-later
"""What rfi_flagger passes on and says beside its spectra: tags, `stats` and its log."""

import os
import subprocess
import sys

import numpy as np
import pmt
from gnuradio import blocks, gr_unittest

from tests import support as qa
from tests.blocks.rfi_flagger.rig import FlaggerRig, FlaggerTestCase, busy, noise
from tests.support import Tag


@qa.on_every_device
class Tags(FlaggerTestCase):
    def test_tags_stay_on_their_spectrum_on_both_ports(self):
        tags = [Tag(0, "rx_rate", 1e3), Tag(0, "rx_time", (7, 0.25))]
        tags += [Tag(offset, "mark", offset) for offset in (1, 99, 100, 164, 300)]
        tags += [Tag(345, "rx_time", (9, 0.5)), Tag(449, "rx_freq", 1e8)]
        power = busy(450, 128)
        with FlaggerRig(self.block(128, block=100)) as rig:
            rig.push(power, tags, qa.random_cuts(450, seed=0))
        self.assertEqual([port.tags for port in rig.ports], [tags, tags])
        self.assert_flagged(rig.flagged, power, block=100)

    def test_restart_tag_ends_the_block_and_forgets_all_history(self):
        power, restarts = busy(900, 128), [1, 2, 130, 330, 331, 700, 899]
        tags = [Tag(offset, "rx_freq", 1e8) for offset in (0, *restarts)]
        tags = sorted([*tags, Tag(130, "rx_freq", 2e8), Tag(500, "other", 1)])
        for buffer_bytes in (None, 0):
            with self.subTest(buffer_bytes=buffer_bytes):
                block = self.block(
                    128, block=100, restart_tag="rx_freq", buffer_bytes=buffer_bytes
                )
                with FlaggerRig(block) as rig:
                    rig.push(power, tags, qa.random_cuts(900, seed=1))
                self.assert_flagged(rig.flagged, *np.split(power, restarts), block=100)
                for port in rig.ports:
                    self.assertCountEqual(port.tags, tags)

    def test_restart_tag_releases_a_stalled_stream(self):
        with FlaggerRig(self.block(64, restart_tag="rx_freq")) as rig:
            rig.push(noise(41, 64), [Tag(40, "rx_freq", 1e8)])
            rig.wait_for_outputs(40)
            self.assertEqual(len(rig.ports[0]), 40)


@qa.on_every_device
class Stats(FlaggerTestCase):
    def check_stats(self, power, starts, tags=(), **options):
        rig = FlaggerRig(self.block(power.shape[1], **options))
        store = blocks.message_debug()
        rig.top.msg_connect(rig.block, "stats", store, "store")
        with rig:
            rig.push(power, tags, qa.random_cuts(len(power), seed=2))
        self.assertEqual(store.num_messages(), len(starts))
        for index, mask in enumerate(np.split(rig.flagged.mask, starts[1:])):
            stats = pmt.to_python(store.get_message(index))
            self.assertEqual(set(stats), {"offset", "spectra", "fraction", "channels"})
            self.assertEqual(stats["offset"], starts[index])
            self.assertEqual(stats["spectra"], len(mask))
            self.assertAlmostEqual(stats["fraction"], mask.mean(), places=6)
            np.testing.assert_allclose(stats["channels"], mask.mean(0), rtol=1e-6)

    def test_each_block_has_a_message(self):
        power = busy(1000, 77)
        power[300:310] = power[:, 5] = np.nan
        for block, buffer_bytes in ((16, None), (256, None), (256, 0), (2000, None)):
            with self.subTest(block=block, buffer_bytes=buffer_bytes):
                starts = range(0, 1000, block)
                self.check_stats(power, starts, block=block, buffer_bytes=buffer_bytes)

    def test_blocks_count_from_a_restart(self):
        self.check_stats(
            busy(400, 77),
            [0, 100, 130, 230, 330],
            [Tag(130, "rx_freq", 1e8)],
            block=100,
            restart_tag="rx_freq",
        )


@qa.on_every_device
class Warnings(FlaggerTestCase):
    def log(self, power):
        """The lines logged by a process that flags an expression of the noise `p`."""
        program = (
            "from numpy import *; from tests.blocks.rfi_flagger.rig import flag, noise\n"
            f"p = noise(1000, 128); flag(float32({power}), {self.device!r}, block=100)"
        )
        output = subprocess.check_output(
            [sys.executable, "-c", program],
            cwd=qa.TEST_ROOT,
            env=os.environ | qa.LOGGING,
            text=True,
        )
        return qa.log_lines(output)

    def test_input_in_db_gets_one_warning(self):
        for offset in (-120, 0):
            with self.subTest(offset=offset):
                (line,) = self.log(f"10 * log10(p) + {offset}")
                self.assertRegex(line, "warn.*dB.*linear")

    def test_zero_as_a_level_gets_one_warning(self):
        for bits in ("digitize(p, [0.75, 1, 1.25])", "p > 1"):
            with self.subTest(bits=bits):
                (line,) = self.log(bits)
                self.assertRegex(line, "warn.*zero_is_data")

    def test_linear_input_with_gaps_gets_none(self):
        gaps = "select([p < 0.5, p < 0.8, p < 1], [-1, 0, nan], p)"
        self.assertEqual(self.log(gaps), [])


if __name__ == "__main__":
    gr_unittest.main()
