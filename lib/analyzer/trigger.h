// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/plan.h"
#include "analyzer/reducer.h"
#include "analyzer/sample_store.h"
#include "common/inbox.h"

#include <atomic>

namespace gr::gpudsp::analyzer {

/// python/gpudsp/analyzer/orders.py explains these.
struct trigger_options {
    std::vector<double> hertz;
    std::vector<double> levels;
    bool density = false;
    bool on_leave = false;
    bool repeats = false;
    double hold_off = 0;
    double before = 0;
    double after = 0;
};

/// Consecutive segments that were over the mask.
struct excursion {
    stretch samples;
    double low; ///< Hz
    double high;
    float excess;
    bool is_over;
};

/// An excursion that goes on in one thread while others read it.
class shared_excursion
{
public:
    excursion get() const
    {
        const std::lock_guard lock(d_mutex);
        return d_value;
    }
    void set(const excursion& value)
    {
        const std::lock_guard lock(d_mutex);
        d_value = value;
    }

private:
    mutable std::mutex d_mutex;
    excursion d_value{};
};

struct firing {
    std::uint64_t sample; ///< where the segment begins that met the condition
    std::shared_ptr<sample_store::hold> hold;
    std::shared_ptr<const shared_excursion> cause;
};

struct firing_log {
    inbox<firing> latest{ 64 };
    std::atomic<std::uint64_t> count = 0;
    std::atomic<bool> is_muted = false; ///< for samples that are computed again
};

/// Judges the findings of each segment on the host, from its arming on. It takes hold of
/// the samples as it fires, so they are safe however late anybody asks for them.
class trigger
{
public:
    /// Throws std::invalid_argument for a bad option.
    trigger(trigger_options given, std::shared_ptr<sample_store> store, firing_log& log);

    /// The mask at each bin's centre, as `question` takes it.
    std::vector<float> inverse_limits(const epoch& at) const;

    /// The first of these segments begins at that sample.
    void
    see(const epoch& at, std::uint64_t sample, const finding* each, std::size_t count);
    /// Ends an excursion with no firing, as the band or the stream has gone.
    void interrupt();
    /// Any thread may call this.
    void disarm() { d_is_armed = false; }

private:
    void fire(const epoch& at, std::uint64_t sample);

    const trigger_options d_given;
    const std::shared_ptr<sample_store> d_store;
    firing_log& d_log;
    std::atomic<bool> d_is_armed = true;
    std::uint64_t d_earliest = 0; ///< the sample at which the hold-off ends
    std::optional<excursion> d_open;
    std::shared_ptr<shared_excursion> d_published; ///< if that one has fired
};

} // namespace gr::gpudsp::analyzer
