# SPDX-License-Identifier: GPL-3.0-or-later
"""`gpudsp report`, on a monitor's logs and on those of rtl_power."""

import tracemalloc
from datetime import datetime, timedelta

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.monitoring.reading import Period
from gnuradio.gpudsp.monitoring.report import gather

from tests.support import needs_matplotlib
from tests.support.bursts import CARRIER, CENTRE, band, write_sigmf
from tests.support.commands import CommandCase, run


def rtl_power_lines(passes, seconds=10):
    """Two hops of 256 bins, with the last value twice. One bin is on in 1 pass of 4."""
    for index in range(passes):
        when = datetime(2026, 3, 4, 23, 50) + timedelta(seconds=index * seconds)
        for low in (88_000_000, 90_500_000):
            values = ["-30.00"] * 257
            if low > 90e6 and index % 4 == 1:
                values[100] = "-5.25"
            head = f"{when:%Y-%m-%d, %H:%M:%S}, {low}, {low + 2_500_000}, 9765.62, 4096"
            yield f"{head}, {', '.join(values)}\n"


class RtlPower(CommandCase):
    def gather(self, text):
        (self.folder / "survey.csv").write_bytes(text.encode())
        return gather(self.folder, Period())

    def assert_is_the_survey(self, report):
        expected = np.full((100, 512), -30.0)
        expected[1::4, 356] = -5.25
        np.testing.assert_array_equal(report.levels, expected)
        np.testing.assert_array_equal(report.occupancy, (np.arange(512) == 356) / 4)
        np.testing.assert_allclose(report.span, np.array([88e6, 93e6]) - 4883, 0, 1)
        self.assertEqual(report.period.stop - report.period.start, 1000)

    def test_hops_are_put_side_by_side(self):
        text = "".join(rtl_power_lines(100))
        for saved in (
            text,
            "\ufeff" + text.replace("\n", "\r\n").replace(", ", ",") + "\r\n",
        ):
            self.assert_is_the_survey(self.gather(saved))

    def test_values_that_are_not_finite_are_blank(self):
        for word in ("nan", "-inf", "-1.#J"):
            report = self.gather("".join(rtl_power_lines(2)).replace("-5.25", word))
            self.assertEqual(np.argwhere(np.isnan(report.levels)).tolist(), [[1, 356]])

    def test_lines_that_were_cut_are_left_out_and_named(self):
        lines = list(rtl_power_lines(100))
        lines[50:50] = [lines[50][:900] + "\n", "\0\0\0\n"]
        with self.assertLogs("gnuradio.gpudsp") as logs:
            self.assert_is_the_survey(self.gather("".join(lines) + lines[0][:-3]))
        self.assertRegex(logs.output[0], "survey.csv: left out 3 lines.*line 51")

    def test_a_long_log_keeps_its_peaks_in_bounded_memory(self):
        with (self.folder / "survey.csv").open("w") as file:
            file.writelines(rtl_power_lines(3000))  # 12 MB
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        report = gather(self.folder, Period())
        self.assertLess(tracemalloc.get_traced_memory()[1], 6 << 20)
        np.testing.assert_array_equal(report.levels[:, 356], np.full(720, -5.25))

    @needs_matplotlib
    def test_a_period_of_one_file(self):
        path = self.folder / "$survey$.txt"
        path.write_text("".join(rtl_power_lines(100)))
        for flags, lines in (
            (["--to", "2026-03-04"], 120),
            (["--from", "2026-03-05"], 80),
            (["--from", "2026-03-04T23:55Z", "--to", "2026-03-05 00:56+01:00"], 12),
        ):
            status, out, errors = run("report", path, "--out", self.out, *flags)
            self.assertEqual((status, errors), (0, []))
            self.assertIn(f": {lines} lines", out)
        self.assertEqual(self.results(), ["occupancy.png", "waterfall.png"])
        self.assert_fails(
            ["report", path, "--from", "2027-01-01"], "no spectra.*that period"
        )
        self.assert_fails(["report", path, "--from", "noon"], "not a time", 2)
        self.assert_fails(["report", self.out], "no spectra in rtl_power's format")
        self.assert_fails(["report", self.folder / "none"], "No such file")


class OwnLogs(CommandCase):
    def setUp(self):
        super().setUp()
        samples = band(6, [(2.1, 2.3, -2e5), (4.5, 4.52, 3e5)])
        meta = write_sigmf(self.folder, samples, (0, CENTRE, "2026-03-04T23:59:57.01Z"))
        self.assertEqual(run("monitor", meta, "--out", self.out, "--interval", 1)[0], 0)

    def test_each_signal_is_at_its_time_and_frequency(self):
        report = gather(self.out, Period())
        self.assertEqual((report.levels.shape, report.events), ((6, 1024), 3))
        columns = [round(512 + 1024e-6 * hertz) for hertz in (-2e5, 3e5, CARRIER)]
        self.assertEqual(report.levels[:, columns[:2]].argmax(axis=0).tolist(), [2, 4])
        np.testing.assert_allclose(
            report.occupancy[columns], [0.2 / 6, 0.02 / 6, 1], 0, 0.004
        )
        marks = sorted(
            (m.start - report.period.start, m.stop - m.start) for m in report.marks
        )
        np.testing.assert_allclose(marks, [(0.01, 6), (2.11, 0.2), (4.51, 0.02)], 0, 0.02)

    def test_a_run_shorter_than_its_interval_keeps_its_events(self):
        (meta,), out = self.folder.glob("*.sigmf-meta"), self.folder / "short"
        self.assertEqual(run("monitor", meta, "--out", out)[0], 0)
        report = gather(out, Period())
        self.assertEqual((report.lines, report.events), (1, 3))
        self.assertAlmostEqual(report.period.stop - report.period.start, 6, delta=0.05)

    @needs_matplotlib
    def test_pictures(self):
        from matplotlib import image

        status, out, errors = run("report", self.out)
        self.assertEqual((status, errors), (0, []))
        self.assertIn("6 lines and 3 events over 0:00:06", out)
        red, _, blue, _ = image.imread(self.out / "events.png")[80:-70].transpose(2, 0, 1)
        (columns,) = np.nonzero((blue - red > 0.3).mean(axis=0) > 0.9)
        self.assertAlmostEqual(columns.mean(), 90 + 512 + 128, delta=2)


if __name__ == "__main__":
    gr_unittest.main()
