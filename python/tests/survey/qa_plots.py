# SPDX-License-Identifier: GPL-3.0-or-later
"""The pictures lose no cell and no peak."""

import io
from dataclasses import replace

import numpy as np
from gnuradio import gr_unittest
from gnuradio.gpudsp.survey import Event, Flags, Survey
from gnuradio.gpudsp.survey.waterfall import MAX_ROWS, Waterfall
from scipy import ndimage

from tests.support import HAS_MATPLOTLIB, needs_matplotlib

if HAS_MATPLOTLIB:
    from gnuradio.gpudsp.survey import plots
    from matplotlib import cm, image


def survey_of(spectra, name="test", last_segments=16):
    count, bins = spectra.shape
    waterfall = Waterfall(bins)
    waterfall.add(spectra)
    segments = 16 * (count - 1) + last_segments
    return Survey(
        name=name,
        device="cpu",
        rate=1e6,
        centre=100e6,
        samples=segments * bins,
        nfft=bins,
        hop=bins,
        segments=segments,
        averages=16,
        rbw=1e6 / bins,
        frequencies=100e6 + np.fft.fftshift(np.fft.fftfreq(bins, 1e-6)),
        mean=spectra.mean(axis=0, dtype=float),
        peak=spectra.max(axis=0).astype(float),
        waterfall=waterfall,
    )


def pixels(draw, survey):
    file = io.BytesIO()
    draw(survey, file)
    file.seek(0)
    return image.imread(file)


@needs_matplotlib
class Pictures(gr_unittest.TestCase):
    def test_every_lone_cell_is_drawn(self):
        for count, bins in [(MAX_ROWS, 1024), (4 * MAX_ROWS - 3, 3070)]:
            spectra = np.full((count, bins), 1e-9, np.float32)
            rows = np.linspace(0, count - 1, 101).astype(int)
            columns = np.linspace(0, bins - 1, 103).astype(int)
            spectra[np.ix_(rows, columns)] = 1e-3
            picture = pixels(plots.draw_waterfall, survey_of(spectra, last_segments=1))
            is_hot = (np.abs(picture - cm.inferno(1.0)) < 0.01).all(axis=2)
            _, spots = ndimage.label(is_hot[:, :-105])  # without the colour bar
            self.assertEqual(spots, 101 * 103)

    def test_a_later_start_moves_the_scale_and_no_cell_or_box(self):
        spectra = np.random.default_rng(0).random((100, 1024), np.float32)
        survey = survey_of(spectra)
        event = Event(500_000, 200_000, 100e6, 100.1e6, False)
        mask = Waterfall(1024, np.add)
        mask.add(np.float32(spectra > 0.9))
        survey = replace(survey, flags=Flags(survey.mean, survey.mean, mask, [event]))
        early, late = (
            pixels(plots.draw_mask, replace(survey, skipped=s)) for s in (0, 64)
        )
        inside = np.s_[100:-100, 150:-150]
        self.assertLess(np.mean(early[inside] != late[inside]), 1e-3)
        axes = plots._waterfall(replace(survey, skipped=64), "gray")[1]
        np.testing.assert_allclose(axes.get_ylim(), (64 + 1.6384, 64))

    def test_one_bin_of_many_reaches_the_top_of_the_spectrum(self):
        spectra = np.full((1, 1 << 18), 1e-9, np.float32)
        spectra[0, 12_345] = 1e-3
        picture = pixels(plots.draw_spectrum, survey_of(spectra))
        is_blue = picture[..., 2] - picture[..., 0] > 0.15
        self.assertGreater(is_blue.sum(axis=0).max(), 380)

    def test_silence_under_a_name_that_looks_like_markup(self):
        survey = survey_of(np.zeros((1, 2), np.float32), "$\\frac{$ 電波\udcff\n.cu8")
        for draw in (plots.draw_spectrum, plots.draw_waterfall):
            title = pixels(draw, survey)[15:40, 90:400, :3]
            self.assertLess(title.min(), 0.2)


if __name__ == "__main__":
    gr_unittest.main()
