// SPDX-License-Identifier: GPL-3.0-or-later
#include "psd/options.h"

#include "common/arguments.h"
#include "common/samples.h"
#include "stream/rings.h"

#include <limits>
#include <set>

namespace gr::gpudsp::psd {
namespace {

layout checked_layout(const welch_psd_options& given)
{
    layout shape;
    const std::int64_t nperseg = given.nperseg;
    shape.input = given.input;
    shape.nperseg = in_range("nperseg", nperseg, 1, largest_nfft);
    shape.hop = shape.nperseg - in_range("noverlap",
                                         given.noverlap.value_or(nperseg / 2),
                                         0,
                                         nperseg - 1,
                                         "nperseg - 1");
    shape.nfft = in_range(
        "nfft", given.nfft.value_or(nperseg), nperseg, largest_nfft, "nperseg to 2^24");
    shape.detectors = given.detectors;
    shape.detrend = given.detrend;
    shape.shift = given.shift;
    shape.nyquist = given.nyquist;

    const std::set distinct(given.detectors.begin(), given.detectors.end());
    if (distinct.empty() || distinct.size() < given.detectors.size()) {
        refuse("detectors",
               describe(given.detectors),
               "must be one or more of mean, max, min and kurtosis, each at most once");
    }
    require_bins_fit(given.nfft ? "nfft" : "nperseg", shape, sizeof(float));
    return shape;
}

} // namespace

void require_bins_fit(const std::string& name, const layout& shape, std::size_t bin_bytes)
{
    if (shape.bins() == 0) {
        refuse("nyquist", "False", "must be true for nfft=1, which has only one bin");
    }
    const bool last_bin_hurts = is_real(shape.input) && shape.nyquist;
    stream::require_ring_fits(name,
                              static_cast<std::int64_t>(shape.nfft),
                              shape.bins(),
                              bin_bytes,
                              last_bin_hurts ? ", and nyquist=False drops one bin" : "");
}

std::size_t checked_averages(std::int64_t averages, const layout& shape)
{
    const bool kurtosis = shape.wants(psd_detector::kurtosis);
    return in_range("averages",
                    averages,
                    kurtosis ? 2 : 1,
                    std::numeric_limits<std::int32_t>::max(),
                    kurtosis ? "kurtosis needs two" : "");
}

double checked_rate(double samp_rate)
{
    if (!(samp_rate > 0 && std::isfinite(samp_rate))) {
        refuse("samp_rate", samp_rate, "must be positive and finite");
    }
    return samp_rate;
}

settings::settings(const welch_psd_options& given)
    : shape(checked_layout(given)),
      averages(checked_averages(given.averages, shape)),
      units{ given.scaling, checked_rate(given.samp_rate), given.db },
      window(given.window, shape.nperseg)
{}

} // namespace gr::gpudsp::psd
