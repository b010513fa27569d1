# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs scan and split on any source, and holds their files to SciPy's numbers."""

import json
import re
import sys
from unittest import mock

import numpy as np
from scipy.signal import welch

from tests.support.channels import formula
from tests.support.commands import CommandCase, run

SPLIT = "--channels", 4, "--select", 1, "--force"


class ResultCase(CommandCase):
    def succeed(self, command, *arguments, warning=None):
        """Returns the output. The command may give no warning but this one."""
        with mock.patch.dict(sys.modules, {"gnuradio.gpudsp.survey.plots": None}):
            status, out, errors = run(command, *arguments, "--out", self.out)
        # A sender falls silent for as long as the command takes to catch up.
        errors = [e for e in errors if not re.search("no pictures|no samples are com", e)]
        self.assertEqual((status, len(errors)), (0, bool(warning)), errors)
        if warning:
            self.assertRegex(errors[0], f"^gpudsp: warning: .*{warning}")
        return out

    def assert_scanned(self, samples, rate, centre):
        options = {"nperseg": 1024, "detrend": False, "return_onesided": False}
        offsets, power = np.fft.fftshift(
            welch(samples.astype(complex), rate, **options), axes=1
        )
        table = np.loadtxt(self.out / "psd.csv", delimiter=",", skiprows=1)
        np.testing.assert_allclose(table[:, 0], centre + offsets, 0, 1e-4)
        self.assert_close_db(table[:, 1], 10 * np.log10(np.maximum(power, 1e-30)))

    def channel(self):
        """The samples and the capture that SPLIT writes."""
        meta = json.loads((self.out / "channel_1.sigmf-meta").read_text())
        samples = np.fromfile(self.out / "channel_1.sigmf-data", np.complex64)
        return samples, meta["captures"][0]

    def assert_split(self, samples, rate, centre, any_phase=False):
        (got, capture), expected = self.channel(), formula(samples, 1, 4)
        if any_phase:
            expected *= np.exp(1j * np.angle(np.vdot(expected, got)))
        self.assert_close(got, expected, 1e-5)
        self.assertEqual(capture["core:frequency"], centre + rate / 4)
