// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "common/fast_sizes.h"
#include "common/samples.h"
#include "psd/engine.h"
#include "stream/rings.h"

#include <gr-gpudsp/welch_psd.h>

#include <limits>
#include <set>

namespace gr::gpudsp {
namespace {

constexpr std::int64_t largest_nfft = 1 << 24;

psd::layout checked_layout(const welch_psd_options& given)
{
    psd::layout shape;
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
    shape.detrend = given.detrend == psd_detrend::constant;
    shape.shift = given.shift;
    shape.nyquist = given.nyquist;

    const std::set distinct(given.detectors.begin(), given.detectors.end());
    if (distinct.empty() || distinct.size() < given.detectors.size()) {
        refuse("detectors",
               describe(given.detectors),
               "must be one or more of mean, max, min and kurtosis, each at most once");
    }
    if (shape.bins() == 0) {
        refuse("nyquist", "False", "must be true for nfft=1, which has only one bin");
    }
    const bool last_bin_hurts = is_real(shape.input) && shape.nyquist;
    stream::require_ring_fits(given.nfft ? "nfft" : "nperseg",
                              static_cast<std::int64_t>(shape.nfft),
                              shape.bins(),
                              sizeof(float),
                              last_bin_hurts ? ", and nyquist=False drops one bin" : "");
    return shape;
}

std::size_t checked_averages(std::int64_t averages, const psd::layout& shape)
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

/// The options that may change while running, checked before any device is opened.
struct psd_settings {
    psd::layout shape;
    std::size_t averages;
    psd::units units;
    psd::window window;

    explicit psd_settings(const welch_psd_options& given)
        : shape(checked_layout(given)),
          averages(checked_averages(given.averages, shape)),
          units{ given.scaling, checked_rate(given.samp_rate), given.db },
          window(given.window, shape.nperseg)
    {}
};

class welch_psd_impl final : public welch_psd, public stream::block
{
public:
    welch_psd_impl(const options& given, psd_settings checked)
        : gr::block("welch_psd",
                    stream::ports(1, sample_bytes(given.input)),
                    stream::ports(given.detectors.size(),
                                  checked.shape.bins() * sizeof(float))),
          stream::block(given, given.restart_tag),
          d_settings(std::move(checked)),
          d_engine(attach(psd::make_engine(shape(), compute_queue())))
    {
        d_engine.set_averages(d_settings.averages);
        d_engine.set_window(d_settings.window);
        use_units(d_settings.units);
        warn_of_slow_sizes(*d_logger,
                           { { given.nfft ? "nfft" : "nperseg", shape().nfft } });
    }

    std::vector<double> frequencies() const override
    {
        const std::lock_guard lock(d_mutex);
        const auto nfft = static_cast<std::int64_t>(shape().nfft);
        const bool wraps = !shape().shift && !is_real(shape().input);
        std::vector<double> offsets(shape().bins());
        auto bin = -static_cast<std::int64_t>(shape().rotation());
        for (double& offset : offsets) {
            const std::int64_t steps = wraps && 2 * bin >= nfft ? bin - nfft : bin;
            offset = double(steps) * d_settings.units.samp_rate / double(nfft);
            ++bin;
        }
        return offsets;
    }

    double rbw() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_settings.units.samp_rate * d_settings.window.bandwidth();
    }

    void set_averages(std::int64_t averages) override
    {
        const std::size_t count = checked_averages(averages, shape());
        const std::lock_guard lock(d_mutex);
        if (std::exchange(d_settings.averages, count) != count) {
            post("averages", [this, count] {
                d_engine.set_averages(count);
                realign_outputs();
            });
        }
    }

    void set_window(const window_spec& window) override
    {
        const psd::window taper(window, shape().nperseg);
        const std::lock_guard lock(d_mutex);
        if (std::exchange(d_settings.window, taper).values != taper.values) {
            post("window", [this, taper] {
                d_engine.set_window(taper);
                realign_outputs();
            });
        }
    }

    void set_samp_rate(double samp_rate) override
    {
        change_units(&psd::units::samp_rate, checked_rate(samp_rate));
    }
    void set_scaling(psd_scaling scaling) override
    {
        change_units(&psd::units::scaling, scaling);
    }
    void set_db(bool db) override { change_units(&psd::units::db, db); }

private:
    const psd::layout& shape() const { return d_settings.shape; }

    template <typename Value>
    void change_units(Value psd::units::*field, Value value)
    {
        const std::lock_guard lock(d_mutex);
        d_settings.units.*field = value;
        post("units", [this, units = d_settings.units] { use_units(units); });
    }

    void use_units(const psd::units& units)
    {
        d_engine.set_units(units);
        // The default of 1 stands for normalised frequency, and says nothing of time.
        set_nominal_rate(units.samp_rate == 1 ? 0 : units.samp_rate);
    }

    mutable std::mutex d_mutex;
    psd_settings d_settings;
    psd::engine& d_engine;
};

} // namespace

welch_psd::sptr welch_psd::make(const options& given)
{
    stream::check(given);
    return gnuradio::make_block_sptr<welch_psd_impl>(given, psd_settings(given));
}

} // namespace gr::gpudsp
