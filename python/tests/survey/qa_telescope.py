# SPDX-License-Identifier: GPL-3.0-or-later
"""scan's --taps, --filterbank and --stokes, against the spectrometer's formula."""

import json
import resource
from pathlib import Path

import numpy as np
from gnuradio import gr_unittest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import spectrogram

from tests import support as qa
from tests.support.commands import limited, run
from tests.support.results import ResultCase
from tests.support.senders import named_pipe
from tests.support.telescope import dada, needs_baseband, read_filterbank

RATE, CENTRE, NFFT, SAMPLES = 16e6, 1420e6, 64, 40_011
FLAGS = "--nfft", NFFT, "--averages", 10
ABOUT = {
    "SOURCE": "J0437-4715",
    "RA": "04:37:15.9",
    "DEC": "-00:15:09",
    "TELESCOPE": "PKS",
}


def frames(samples, taps):
    """Each frame's spectrum, lowest frequency first, scaled so that |X|² is a density."""
    length = taps * NFFT
    h = np.hanning(length) * np.sinc((np.arange(length) + 0.5) / NFFT - taps / 2)
    folded = (
        (sliding_window_view(samples, length)[::NFFT] * h).reshape(-1, taps, NFFT).sum(1)
    )
    return np.fft.fftshift(np.fft.fft(folded), 1) / np.sqrt(RATE * (h**2).sum())


def stokes(x, y):
    cross = 2 * x.conj() * y
    return np.stack(
        [abs(x) ** 2 + abs(y) ** 2, abs(x) ** 2 - abs(y) ** 2, cross.real, cross.imag], 1
    )


def whole_spectra(products, averages=10):
    whole = products[: len(products) // averages * averages]
    return whole.reshape(-1, averages, *products.shape[1:]).mean(1)


def voltages():
    """As stored, and as samples. A line at +2 MHz is elliptically polarised."""
    line = 0.2 * np.exp(2j * np.pi * 2e6 / RATE * np.arange(SAMPLES))
    pairs = [
        qa.encode(0.3 * qa.noise(SAMPLES, seed) + gain * line, "ci8")
        for seed, gain in enumerate((1, 0.3 + 0.6j))
    ]
    return np.stack([items for items, _ in pairs], 1), [exact for _, exact in pairs]


class TelescopeCase(ResultCase):
    def setUp(self):
        super().setUp()
        self.stored, (self.x, self.y) = voltages()
        self.path = self.folder / "x.dada"
        self.path.write_bytes(dada(self.stored, OBS_OFFSET=64_000_000, **ABOUT))

    def scan(self, *flags, source=None):
        self.succeed("scan", source or self.path, "--device", self.device, *FLAGS, *flags)
        return np.genfromtxt(self.out / "psd.csv", delimiter=",", names=True)

    def spectra(self):
        """The header, and the spectra with the lowest frequency first."""
        keys, values = read_filterbank(self.out / "spectra.fil")
        return keys, values[..., ::-1]


@qa.on_every_device
class Results(TelescopeCase):
    def test_taps_give_the_mean_of_every_frame(self):
        for taps in (1, 8):
            table = self.scan("--channel", 1, "--taps", taps)
            self.assertEqual(table.dtype.names, ("frequency_hz", "psd_db"))
            self.assertEqual(self.results(), ["psd.csv"])
            mean = (abs(frames(self.y, taps)) ** 2).mean(0)
            np.testing.assert_allclose(table["psd_db"], 10 * np.log10(mean), 0, 1e-3)
        offsets = np.fft.fftshift(np.fft.fftfreq(NFFT, 1 / RATE))
        np.testing.assert_array_equal(table["frequency_hz"], CENTRE + offsets)

    def test_the_filterbank_has_every_whole_spectrum_and_the_headers_facts(self):
        self.scan("--channel", 0, "--taps", 4, "--filterbank", "--start", "1ms")
        keys, values = self.spectra()
        self.assert_close(
            values[:, 0], whole_spectra(abs(frames(self.x[16000:], 4)) ** 2), 1e-5
        )
        self.assertAlmostEqual(keys.pop("tstart"), 61071.5 + 1.001 / 86400, 10)
        expected = {"nchans": NFFT, "nifs": 1, "nbits": 32, "data_type": 1, "tsamp": 4e-5}
        expected |= {"fch1": 1427.75, "foff": -0.25, "source_name": "J0437-4715"}
        expected |= {
            "src_raj": 43715.9,
            "src_dej": -1509,
            "telescope_id": 4,
            "machine_id": 0,
        }
        self.assertEqual(keys, expected)

    def test_a_filterbank_without_taps_is_welchs(self):
        self.scan("--channel", 0, "--filterbank")
        options = {"noverlap": NFFT // 2, "detrend": False, "return_onesided": False}
        power = spectrogram(self.x, RATE, "hann", NFFT, **options)[2].T
        keys, values = self.spectra()
        self.assert_close(values[:, 0], whole_spectra(np.fft.fftshift(power, 1)), 1e-5)
        self.assertEqual(keys["tsamp"], 2e-5)

    def test_stokes(self):
        table = self.scan("--stokes", "--filterbank")
        expected = stokes(frames(self.x, 4), frames(self.y, 4))
        self.assert_close(self.spectra()[1], whole_spectra(expected), 1e-5)
        total, *parts = expected.mean(0)
        np.testing.assert_allclose(table["psd_db"], 10 * np.log10(total), 0, 1e-3)
        for name, part in zip(table.dtype.names[2:], parts, strict=True):
            np.testing.assert_allclose(table[name], part / total, 0, 1e-5)
        self.assertEqual(table.dtype.names[2:], ("q_over_i", "u_over_i", "v_over_i"))
        (line,) = table[table["frequency_hz"] == 1422e6]
        np.testing.assert_allclose(
            list(line)[2:], np.array([0.55, 0.6, 1.2]) / 1.45, 0.04
        )

    def test_an_inverted_band_keeps_the_sign_of_v(self):
        upright = self.scan("--stokes")
        self.path.write_bytes(dada(self.stored * np.int8([1, -1]), BW=-16))
        np.testing.assert_array_equal(self.scan("--stokes"), upright)

    def test_real_samples_span_the_headers_band(self):
        self.path.write_bytes(dada(self.stored[..., 0].copy(), NDIM=1, BW=8))
        table = self.scan("--stokes", "--filterbank")
        np.testing.assert_array_equal(
            table["frequency_hz"], np.linspace(1416e6, 1424e6, 33)
        )
        keys, values = self.spectra()
        self.assertEqual((keys["fch1"], keys["nchans"]), (1424, 33))
        expected = 2 * stokes(frames(self.x.real, 4), frames(self.y.real, 4))[..., 33:]
        self.assert_close(values[..., 1:-1], whole_spectra(expected), 1e-5)

    def test_signals_are_found_in_i(self):
        table = self.scan("--stokes", "--flag", "--taps", 8)
        self.assertEqual(table.dtype.names[2:5], ("cleaned_db", "occupancy", "q_over_i"))
        (event,) = json.loads((self.out / "events.sigmf-meta").read_text())["annotations"]
        self.assertLess(event["core:freq_lower_edge"], 1422e6)
        self.assertGreater(event["core:freq_upper_edge"], 1422e6)
        self.assertAlmostEqual(
            event["gpudsp:power_db"], 10 * np.log10(0.04 * 1.45), delta=0.5
        )
        self.assertEqual(event["core:sample_count"], SAMPLES // NFFT * NFFT)


class Sources(TelescopeCase):
    def sigmf(self, data, channels=1, centres=(CENTRE,)):
        facts = {"datatype": "ci8", "sample_rate": RATE, "num_channels": channels}
        meta = {
            "global": {f"core:{key}": value for key, value in facts.items()},
            "captures": [
                {"core:sample_start": 20_000 * n, "core:frequency": centre}
                for n, centre in enumerate(centres)
            ],
        }
        data.tofile(self.folder / "x.sigmf-data")
        (self.folder / "x.sigmf-meta").write_text(json.dumps(meta))
        return self.folder / "x.sigmf-meta"

    def test_stokes_takes_two_channels_of_any_recording(self):
        expected = self.scan("--stokes")
        source = self.sigmf(np.concatenate([self.stored[:, 1:], self.stored], 1), 3)
        got = self.scan("--stokes", "--channel", 1, "--filterbank", source=source)
        np.testing.assert_array_equal(got, expected)
        keys, _ = self.spectra()
        self.assertEqual((keys["tstart"], keys["source_name"]), (40587, "unknown"))
        for flags in ([], ["--channel", 2]):
            arguments = "scan", source, "--out", self.out, "--stokes", *flags
            self.assert_fails(arguments, "3 channels.*first polarisation as --channel N")

    @needs_baseband
    def test_stokes_of_guppi(self):
        import baseband.data

        source = Path(baseband.data.SAMPLE_PUPPI)
        table = self.scan("--stokes", "--channel", 2, source=source)
        with baseband.open(str(source), "rs", format="guppi") as stream:
            x, y = stream.read()[:, :, 1].T
        total, _, _, circular = stokes(frames(x, 4), frames(y, 4)).mean(0)
        np.testing.assert_allclose(table["v_over_i"], circular / total, 0, 1e-5)
        arguments = "scan", source, "--out", self.out, "--stokes", "--channel", 1
        self.assert_fails(arguments, "first polarisation")

    def test_a_pipe_gives_a_filterbank(self):
        source = named_pipe(self, self.stored[:, 0].copy())
        flags = "--format", "cs8", "--rate", RATE, "--freq", CENTRE, "--taps", 4
        self.scan(*flags, "--filterbank", source=source)
        keys, values = self.spectra()
        self.assert_close(values[:, 0], whole_spectra(abs(frames(self.x, 4)) ** 2), 1e-5)
        self.assertEqual(keys["fch1"], 1427.75)

    def test_several_tunings_take_taps_but_make_no_filterbank(self):
        source = self.sigmf(self.stored[:, 0].copy(), centres=(CENTRE, CENTRE + RATE))
        table = self.scan("--taps", 4, source=source)
        expected = [
            whole_spectra(abs(frames(part, 4)) ** 2).mean(0)
            for part in np.split(self.x, [20_000])
        ]
        np.testing.assert_allclose(
            table["psd_db"], 10 * np.log10(np.ravel(expected)), 0, 1e-3
        )
        arguments = "scan", source, "--out", self.out, "--filterbank"
        self.assert_fails(arguments, "2 tunings.*--capture")

    def test_flag_takes_the_result_in_the_same_folder(self):
        self.scan("--stokes", "--filterbank")
        before = self.spectra()[1]
        self.assertEqual(run("flag", self.out / "spectra.fil", "--out", self.out)[0], 0)
        after = read_filterbank(self.out / "cleaned.fil")[1][..., ::-1]
        self.assertTrue(np.load(self.out / "mask.npy")[:, 23].all())  # 1422 MHz
        self.assertLess(after[:, 0, 40].mean(), before[:, 0, 40].mean() / 20)

    def test_refusals_write_nothing(self):
        self.path.with_name("one.dada").write_bytes(dada(self.stored, NPOL=1))
        for source, flags, pattern in [
            (self.path, ["--stokes", "--overlap", "0.5"], "take no --overlap"),
            (self.path, ["--stokes", "--iq"], "--stokes takes no --iq"),
            (self.path, ["--stokes", "--nfft", "2^14"], "segment of 65536.*fewer --taps"),
            (self.path, ["--stokes", "--filterbank", "--averages", 99], "36 segments"),
            (self.path, [], "2 polarisations; give --channel"),
            (self.path.with_name("one.dada"), ["--stokes"], "one.dada has one"),
            (self.recording, ["--stokes"], "needs two polarisations"),
            ("demo", ["--stokes"], "recording of two polarisations"),
        ]:
            with self.subTest(pattern):
                self.assert_fails(["scan", source, "--out", self.out, *flags], pattern)
                self.assertEqual(self.results(), [])

    def test_a_full_disk_keeps_the_earlier_filterbank(self):
        self.scan("--stokes", "--filterbank")
        earlier = (self.out / "spectra.fil").read_bytes()
        with self.path.open("ab") as file:
            file.truncate(1 << 27)
        arguments = "scan", self.path, "--out", self.out, "--stokes", "--filterbank"
        with limited(resource.RLIMIT_FSIZE, 150 << 20):  # rings are files too
            self.assert_fails([*arguments, "--averages", 1], "cannot write .*spectra.fil")
        self.assertEqual(self.results(), ["psd.csv", "spectra.fil"])
        self.assertEqual((self.out / "spectra.fil").read_bytes(), earlier)

    def test_ctrl_c_writes_nothing(self):
        self.assert_ctrl_c_writes_nothing(
            "scan", "--taps", 4, "--filterbank", "--averages", 9999
        )


if __name__ == "__main__":
    gr_unittest.main()
