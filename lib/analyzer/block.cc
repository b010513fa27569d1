// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "analyzer/block.h"
#include "common/arguments.h"
#include "histogram/options.h"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>

namespace gr::gpudsp::analyzer {
namespace {

// For the samples in the rings further upstream, when a retune comes with no tag.
constexpr double unsure_after_retune = 0.02;

void check_focus(const focus& chosen)
{
    histogram::check_range(chosen.min_db, chosen.max_db);
    within("high_part", chosen.high_part, 0, 1);
    within("low_part", chosen.low_part, 0, chosen.high_part);
    require_finite("band", std::vector{ chosen.band_low, chosen.band_high });
}

void check_tuning(const tuning& given)
{
    within("center_freq", given.centre, -tuning::most_hertz, tuning::most_hertz);
    within("samp_rate", given.rate, tuning::least_rate, tuning::most_hertz);
}

/// Nothing for a tag that names no tuning or time.
std::optional<cut> cut_of(const gr::tag_t& tag)
{
    static const pmt::pmt_t rx_freq = pmt::intern("rx_freq");
    static const pmt::pmt_t rx_rate = pmt::intern("rx_rate");
    const double number = stream::tag_number(tag.value).value_or(NAN);
    cut found;
    if (const auto time = stream::tag_time(tag)) {
        found.time = double(time->first) + time->second;
    } else if (pmt::eq(tag.key, rx_freq) && tuning::is_centre(number)) {
        found.centre = number;
    } else if (pmt::eq(tag.key, rx_rate) && tuning::is_rate(number)) {
        found.rate = number;
    } else {
        return std::nullopt;
    }
    found.is_seam = !found.time; // radios repeat their tuning after lost samples
    return found;
}

/// The last value that was told may still be on its way.
bool is_in_force(std::optional<double> value, std::optional<double> last, double current)
{
    return !value || (*value == current && last.value_or(current) == current);
}

struct settings {
    sample_type input;

    explicit settings(const analyzer_sink_options& given) : input(given.input)
    {
        check_tuning(given.tuning);
        check_focus(given.focus);
    }
};

/// A base, so that it outlives the engine in stream::block.
struct outbox_owner {
    outbox d_outbox;
};

class analyzer_sink_impl final : public analyzer_sink, outbox_owner, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        return { { stream::samples(checked.input) }, {} };
    }

    analyzer_sink_impl(const options& given,
                       const settings& checked,
                       const stream::ports& sides)
        : gr::block("analyzer_sink", sides.inputs(), sides.outputs()),
          stream::block(given, sides),
          d_input(checked.input),
          d_engine(attach(std::make_unique<engine>(compute_queue(),
                                                   d_input,
                                                   given.tuning,
                                                   make_analysis(given.plan),
                                                   d_outbox)))
    {
        d_outbox.store =
            std::make_shared<sample_store>(hardware().staging(), sample_bytes(d_input));
        d_engine.set_focus(given.focus);
        when_outputs_arrive([this](std::size_t /*count*/) { d_engine.deliver(); });
    }

    // The analyses' queues need the device, which goes with the base.
    ~analyzer_sink_impl() override { d_outbox.retired.take(); }

    void set_plan(const plan& wanted, const focus& chosen) override
    {
        check_focus(chosen);
        refocus(chosen, make_analysis(wanted));
    }

    void set_focus(const focus& chosen) override
    {
        check_focus(chosen);
        refocus(chosen, nullptr);
    }

    void retune(std::optional<double> centre, std::optional<double> rate) override
    {
        check_tuning({ centre.value_or(0), rate.value_or(1) });
        const std::lock_guard lock(d_mutex);
        if ((centre || rate) && is_in_force(centre, d_last.centre, d_outbox.centre) &&
            is_in_force(rate, d_last.rate, d_outbox.rate)) {
            return;
        }
        cut told;
        told.centre = centre;
        told.rate = rate;
        told.told = ++d_told;
        told.unsure_seconds = is_in_flowgraph() ? unsure_after_retune : 0;
        d_retune.add(told);
        d_last.add(told);
        d_outbox.readings.drop_before(d_told);
        post("tuning", [this] { place_retune(); });
    }

    void arm(std::optional<trigger_options> given) override
    {
        std::shared_ptr<trigger> armed;
        if (given) {
            armed = std::make_shared<trigger>(
                *std::move(given), d_outbox.store, d_outbox.firings);
        }
        const std::lock_guard lock(d_mutex);
        if (const auto before = std::exchange(d_trigger, armed)) {
            before->disarm();
        }
        post("trigger", [this, armed] { d_engine.set_trigger(armed); });
    }

    void resize_buffer(std::uint64_t samples) override
    {
        d_outbox.store->resize(hardware(), samples);
    }

    outbox& results() override { return d_outbox; }

    bool start() override
    {
        stream::block::start();
        d_engine.resume();
        d_lead = d_engine.position() - position();
        return true;
    }

    // What waited on the host was settled with no call of the listener.
    bool stop() override
    {
        stream::block::stop();
        guarded([this] { d_engine.deliver(); });
        return true;
    }

private:
    stream::device& hardware() { return compute_queue().owner(); }

    std::shared_ptr<analysis> make_analysis(const plan& wanted)
    {
        return std::make_shared<analysis>(hardware(), d_input, wanted);
    }

    /// A later focus must not replace a plan that still waits.
    void refocus(const focus& chosen, std::shared_ptr<analysis> planned)
    {
        const std::lock_guard lock(d_mutex);
        d_focus = chosen;
        if (planned) {
            std::swap(d_planned, planned);
        }
        post("focus", [this] {
            std::unique_lock waiting(d_mutex);
            const focus next = d_focus;
            auto next_analysis = std::move(d_planned);
            waiting.unlock();
            if (next_analysis) {
                d_engine.set_analysis(std::move(next_analysis), next);
            } else {
                d_engine.set_focus(next);
            }
        });
    }

    void place_retune()
    {
        std::unique_lock lock(d_mutex);
        const cut told = std::exchange(d_retune, {});
        lock.unlock();
        std::uint64_t in_ring = 0;
        if (told.unsure_seconds > 0 && is_in_flowgraph()) {
            const gr::buffer_reader_sptr reader = detail()->input(0);
            const gr::thread::scoped_lock ring(*reader->mutex());
            in_ring = reader->items_available();
        }
        d_engine.add_cut(d_engine.position() + in_ring, told);
    }

    void take_tags(std::size_t /*port*/, std::vector<gr::tag_t>& tags) override
    {
        for (const gr::tag_t& tag : tags) {
            if (const std::optional<cut> found = cut_of(tag)) {
                d_engine.add_cut(tag.offset + d_lead, *found);
            }
        }
    }

    const sample_type d_input;
    engine& d_engine;
    std::uint64_t d_lead = 0; ///< of the engine's count over the block's, after arrays

    std::mutex d_mutex; ///< guards the rest
    focus d_focus;
    std::shared_ptr<analysis> d_planned;
    cut d_retune; ///< that waits
    cut d_last;   ///< all so far
    std::uint64_t d_told = 0;
    std::shared_ptr<trigger> d_trigger;
};

} // namespace
} // namespace gr::gpudsp::analyzer

namespace gr::gpudsp {

analyzer_sink::sptr analyzer_sink::make(const options& given)
{
    return stream::make_block<analyzer::analyzer_sink_impl, analyzer::settings>(given);
}

} // namespace gr::gpudsp
