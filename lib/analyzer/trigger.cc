// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/trigger.h"

#include "common/arguments.h"

#include <cfloat>

namespace gr::gpudsp::analyzer {

trigger::trigger(trigger_options given,
                 std::shared_ptr<sample_store> store,
                 firing_log& log)
    : d_given(std::move(given)), d_store(std::move(store)), d_log(log)
{
    const std::vector<double>& hertz = d_given.hertz;
    require_finite("hertz", hertz);
    require_finite("levels", d_given.levels);
    if (hertz.size() < 2 || hertz.size() != d_given.levels.size() ||
        !std::is_sorted(hertz.begin(), hertz.end())) {
        refuse(
            "hertz", describe(hertz), "must be two or more, rising, each with a level");
    }
    within("hold_off", d_given.hold_off, 0, DBL_MAX);
    within("before", d_given.before, 0, DBL_MAX);
    within("after", d_given.after, 0, DBL_MAX);
}

std::vector<float> trigger::inverse_limits(const epoch& at) const
{
    const std::vector<double>& hertz = d_given.hertz;
    const std::vector<double>& levels = d_given.levels;
    std::vector<float> inverses(at.bins);
    auto next = hertz.begin();
    for (std::size_t bin = 0; bin < at.bins; ++bin) {
        const double centre = at.hertz(double(bin));
        if (centre >= hertz.front() && centre <= hertz.back()) {
            next = std::upper_bound(next, hertz.end(), centre);
            const std::size_t right = next - hertz.begin();
            double level = levels[right - 1];
            if (next != hertz.end()) {
                level +=
                    (levels[right] - level) * (centre - next[-1]) / (*next - next[-1]);
            }
            const double limit =
                std::pow(10, level / 10) * (d_given.density ? at.rbw : 1);
            inverses[bin] = float(std::min<double>(1 / limit, FLT_MAX));
        }
    }
    return inverses;
}

void trigger::see(const epoch& at,
                  std::uint64_t sample,
                  const finding* each,
                  std::size_t count)
{
    for (const finding* end = each + count; each != end; ++each, sample += at.hop) {
        if (each->excess > 1) {
            const bool enters = !d_open;
            excursion& open = enters ? d_open.emplace(excursion{
                                           { sample, 0 }, INFINITY, -INFINITY, 0, false })
                                     : *d_open;
            open.samples.stop = sample + at.nfft;
            open.low = std::min(open.low, at.hertz(each->over.first - 0.5));
            open.high = std::max(open.high, at.hertz(each->over.end - 0.5));
            open.excess = std::max(open.excess, each->excess);
            if (enters && !d_given.on_leave) {
                fire(at, sample);
            }
        } else if (d_open) {
            d_open->is_over = true;
            if (d_given.on_leave) {
                fire(at, sample);
            }
            interrupt();
        }
    }
    if (d_published) {
        d_published->set(*d_open);
    }
}

void trigger::interrupt()
{
    if (d_published) {
        d_open->is_over = true;
        std::exchange(d_published, nullptr)->set(*d_open);
    }
    d_open.reset();
}

void trigger::fire(const epoch& at, std::uint64_t sample)
{
    if (!d_is_armed || d_log.is_muted || sample < d_earliest) {
        return;
    }
    const auto samples_in = [&at](double seconds) {
        return std::uint64_t(std::min(std::round(seconds * at.tuning.rate), 0x1p61));
    };
    if (!d_given.repeats) {
        disarm();
    }
    d_earliest = sample + samples_in(d_given.hold_off);
    d_published = std::make_shared<shared_excursion>();
    d_published->set(*d_open);
    const stretch around{ sample - std::min(sample, samples_in(d_given.before)),
                          sample + at.nfft + samples_in(d_given.after) };
    d_log.latest.add(
        { sample, std::make_shared<sample_store::hold>(d_store, around), d_published });
    ++d_log.count;
}

} // namespace gr::gpudsp::analyzer
