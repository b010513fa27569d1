# SPDX-License-Identifier: GPL-3.0-or-later
"""Where welch_psd puts stream tags, and what restart_tag and rx_time do."""

import numpy as np
from gnuradio import gr_unittest

from tests import support as qa
from tests.blocks.welch_psd.qa_reference import ALL_DETECTORS, Welch, WelchTestCase
from tests.support import Tag

# Output k is made of samples 100 * k to 100 * k + 138.
HUNDRED = Welch(64, 39, averages=4, restart_tag="rx_freq")
EPOCH = 1_800_000_000


@qa.on_every_device
class Tags(WelchTestCase):
    def output_tags(self, tags, welch=HUNDRED):
        (port,) = qa.run(self.block(welch), welch.noise(1000)[0], tags)
        return port.tags

    def assert_times(self, tags, wanted):
        times = [tag for tag in tags if tag.key == "rx_time"]
        self.assertEqual(
            [(tag.offset, tag.value[0]) for tag in times], [row[:2] for row in wanted]
        )
        np.testing.assert_allclose(
            [tag.value[1] for tag in times], [row[2] for row in wanted], 0, 1e-12
        )

    def test_tag_moves_to_its_offset_over_the_decimation_on_every_port(self):
        welch = HUNDRED.but(detectors=ALL_DETECTORS)
        offsets = (0, 1, 99, 100, 138, 139, 550, 550, 899, 900)
        tags = [Tag(offset, f"key{n}", n) for n, offset in enumerate(offsets)]
        ports = qa.run(self.block(welch), welch.noise(1000)[0], tags)
        # The last tag's output is never complete.
        wanted = [tag._replace(offset=tag.offset // 100) for tag in tags[:-1]]
        self.assertEqual([port.tags for port in ports], [wanted] * 4)

    def test_tag_waits_for_an_average_longer_than_the_ring(self):
        welch = Welch(64, 0, averages=1000, buffer_bytes=0)
        tags = [Tag(5, "early", 1), Tag(64_005, "late", 2)]
        (port,) = qa.run(self.block(welch), welch.noise(welch.length(2))[0], tags)
        self.assertEqual(port.tags, [(0, "early", 1), (1, "late", 2)])

    def test_no_tag_restarts_by_default(self):
        welch = HUNDRED.but(restart_tag="")
        items, exact = welch.noise(1000)
        ports = qa.run(
            self.block(welch), items, [Tag(250, "rx_freq", 1), Tag(450, "", 2)]
        )
        self.assert_ports(welch, ports, welch.expect(exact))

    def test_segments_start_again_at_each_restart_tag(self):
        for name, restarts in {
            "first sample": [0],
            "inside an average": [377],
            "one sample short of an output": [238],
            "just after an output": [239],
            "within one segment": [400, 400, 401, 420],
            "scattered": sorted(np.random.default_rng(0).integers(0, 3000, 15).tolist()),
        }.items():
            with self.subTest(name):
                welch = HUNDRED.but(detectors=ALL_DETECTORS)
                items, exact = welch.noise(3000)
                tags = [Tag(offset, "rx_freq", 1e6) for offset in restarts]
                ports = qa.run(self.block(welch), items, tags)
                self.assert_ports(welch, ports, welch.expect(*np.split(exact, restarts)))

    def test_restart_drops_a_nan_with_its_average(self):
        items, exact = HUNDRED.noise(1000)
        items[[260, 329]] = np.nan
        ports = qa.run(self.block(HUNDRED), items, [Tag(330, "rx_freq", 1e6)])
        self.assert_ports(HUNDRED, ports, HUNDRED.expect(exact[:330], exact[330:]))

    def test_dropped_average_hands_its_tags_to_the_next_output(self):
        # Output 2 would end at sample 338, so the one that starts at 330 takes its place.
        rows = (
            (199, "kept", 1),
            (200, "dropped", 2),
            (320, "overlap", 2),
            (330, "rx_freq", 2),
            (429, "first", 2),
            (430, "second", 3),
        )
        tags = self.output_tags([Tag(offset, key, 0) for offset, key, _ in rows])
        self.assertEqual(tags, [(output, key, 0) for _, key, output in rows])

    def test_rx_time_is_left_alone_with_no_rate(self):
        tags = self.output_tags([Tag(250, "rx_time", (EPOCH, 0.5))])
        self.assertEqual(tags, [(2, "rx_time", (EPOCH, 0.5))])

    def test_rx_time_is_corrected_by_samp_rate(self):
        tags = self.output_tags(
            [
                Tag(0, "rx_time", (EPOCH, 0.25)),
                Tag(250, "rx_time", (EPOCH, 0.5)),
                Tag(590, "rx_time", (EPOCH, 0.04)),
            ],
            HUNDRED.but(samp_rate=1000.0),
        )
        self.assert_times(
            tags, [(0, EPOCH, 0.25), (2, EPOCH, 0.45), (5, EPOCH - 1, 0.95)]
        )

    def test_rx_time_uses_the_last_rx_rate_at_or_before_it(self):
        tags = self.output_tags(
            [
                Tag(50, "rx_time", (EPOCH, 0.5)),
                Tag(60, "rx_rate", 500.0),
                Tag(250, "rx_time", (EPOCH, 0.5)),
                Tag(450, "rx_time", (EPOCH, 0.5)),
                Tag(450, "rx_rate", 200.0),
            ],
            HUNDRED.but(samp_rate=1000.0),
        )
        self.assert_times(tags, [(0, EPOCH, 0.45), (2, EPOCH, 0.4), (4, EPOCH, 0.25)])
        rates = [tag for tag in tags if tag.key == "rx_rate"]
        self.assertEqual(rates, [(0, "rx_rate", 500.0), (4, "rx_rate", 200.0)])

    def test_rx_time_of_a_dropped_average_moves_forward(self):
        tags = self.output_tags(
            [
                Tag(0, "rx_rate", 1000),
                Tag(250, "rx_time", (EPOCH, 0.95)),
                Tag(330, "rx_freq", 1e6),
                Tag(440, "rx_time", (EPOCH, 0.5)),
            ]
        )
        self.assert_times(tags, [(2, EPOCH + 1, 0.03), (3, EPOCH, 0.49)])

    def test_malformed_time_and_rate_tags_pass_unchanged(self):
        tags = [
            Tag(10, "rx_rate", "fast"),
            Tag(20, "rx_rate", 0.0),
            Tag(30, "rx_time", (EPOCH, 0.5)),
            Tag(40, "rx_rate", 1000.0),
            Tag(50, "rx_time", "noon"),
        ]
        self.assertEqual(self.output_tags(tags), [tag._replace(offset=0) for tag in tags])


if __name__ == "__main__":
    gr_unittest.main()
