# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark of arrays runs and checks its results. Its figures are not judged."""

import json

from gnuradio import gr_unittest

from tests.support.examples import ExampleCase


class Arrays(ExampleCase):
    def test_rows_are_saved_as_json(self):
        flags = ["--samples", "200k", "--only", "^cpu/welch$", "--json", "rows.json"]
        self.execute("gpudsp-bench", "arrays", *flags)
        (row,) = json.loads((self.folder / "rows.json").read_bytes())
        self.assertEqual(list(row), ["name", "rate", "baseline", "baseline_rate"])
        self.assertEqual(row["name"], "cpu/welch")
        self.assertGreater(min(row["rate"], row["baseline_rate"]), 0)


if __name__ == "__main__":
    gr_unittest.main()
