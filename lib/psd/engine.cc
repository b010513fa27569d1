// SPDX-License-Identifier: GPL-3.0-or-later
#include "psd/engine.h"

#include "common/fast_sizes.h"
#include "common/samples.h"

#include <algorithm>

namespace gr::gpudsp::psd {

bool layout::is_one_sided() const { return is_real(input) && !two_sided; }

std::size_t layout::bins() const
{
    return is_one_sided() ? nfft / 2 + (nyquist ? 1 : 0) : nfft;
}

std::size_t layout::rotation() const { return shift && !is_one_sided() ? nfft / 2 : 0; }

bool layout::wants(psd_detector detector) const
{
    return std::find(detectors.begin(), detectors.end(), detector) != detectors.end();
}

std::vector<double> layout::frequencies(double samp_rate) const
{
    const auto size = static_cast<std::int64_t>(nfft);
    const bool wraps = !shift && !is_one_sided();
    std::vector<double> offsets(bins());
    auto bin = -static_cast<std::int64_t>(rotation());
    for (double& offset : offsets) {
        const std::int64_t steps = wraps && 2 * bin >= size ? bin - size : bin;
        offset = double(steps) * samp_rate / double(size);
        ++bin;
    }
    return offsets;
}

readout layout::readout_for(std::size_t averages, double scale) const
{
    readout to;
    to.nfft = nfft;
    to.bins = bins();
    to.rotation = rotation();
    to.fold = is_one_sided();
    to.averages = averages;
    to.scale = scale;
    to.mean_scale = scale / static_cast<double>(averages);
    return to;
}

engine::engine(layout shape)
    : averager({ shape.nperseg, shape.hop },
               sample_bytes(shape.input),
               shape.bins() * sizeof(float),
               transform_cost(shape.nfft)),
      d_layout(std::move(shape))
{}

void engine::set_window(const window& taper)
{
    load_window(taper.values);
    d_window_sum = taper.sum;
    d_window_sum_of_squares = taper.sum_of_squares;
    restart();
}

readout engine::readout_to(stream::port_array out) const
{
    const auto port_of = [&](psd_detector detector) -> float* {
        const auto& wanted = d_layout.detectors;
        const auto found = std::find(wanted.begin(), wanted.end(), detector);
        return found == wanted.end() ? nullptr : out.port<float>(found - wanted.begin());
    };
    double scale = d_units.gain;
    if (d_units.scaling == psd_scaling::density) {
        scale /= d_units.samp_rate * d_window_sum_of_squares;
    } else if (d_units.scaling == psd_scaling::spectrum) {
        scale /= d_window_sum * d_window_sum;
    }
    readout to = d_layout.readout_for(averages(), scale);
    to.mean = port_of(psd_detector::mean);
    to.max = port_of(psd_detector::max);
    to.min = port_of(psd_detector::min);
    to.kurtosis = port_of(psd_detector::kurtosis);
    to.fold = to.fold && d_units.scaling != psd_scaling::none;
    to.db = d_units.db;
    return to;
}

} // namespace gr::gpudsp::psd
