// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/fast_sizes.h"
#include "common/samples.h"
#include "psd/options.h"

namespace gr::gpudsp::psd {
namespace {

class welch_psd_impl final : public welch_psd, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        return { { stream::samples(s.input) },
                 std::vector(s.detectors.size(), stream::floats(s.bins())) };
    }

    welch_psd_impl(const options& given, settings checked, const stream::ports& sides)
        : gr::block("welch_psd", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.restart_tag }),
          d_settings(std::move(checked)),
          d_engine(attach(new_engine(shape())))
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
        return shape().frequencies(d_settings.units.samp_rate);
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
        change_units(&units::samp_rate, checked_rate(samp_rate));
    }
    void set_scaling(psd_scaling scaling) override
    {
        change_units(&units::scaling, scaling);
    }
    void set_db(bool db) override { change_units(&units::db, db); }

private:
    const layout& shape() const { return d_settings.shape; }

    template <typename Value>
    void change_units(Value units::*field, Value value)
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
    settings d_settings;
    engine& d_engine;
};

} // namespace
} // namespace gr::gpudsp::psd

namespace gr::gpudsp {

welch_psd::sptr welch_psd::make(const options& given)
{
    return stream::make_block<psd::welch_psd_impl, psd::settings>(given);
}

} // namespace gr::gpudsp
