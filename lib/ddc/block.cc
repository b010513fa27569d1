// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "common/factors.h"
#include "ddc/options.h"

namespace gr::gpudsp::ddc {
namespace {

class tuner_impl final : public tuner, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        const port_type output = stream::samples(
            sample_type::cf32, std::vector(s.streams ? 0 : 1, s.channels()));
        return { { stream::samples(s.input) },
                 std::vector(s.streams ? s.channels() : 1, output) };
    }

    tuner_impl(const options& given, settings checked, const stream::ports& sides)
        : gr::block("tuner", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.freq_tag, true }, needs_of(checked.shape)),
          d_settings(std::move(checked)),
          d_engine(attach(new_engine(shape()))),
          d_frequencies(given.frequencies),
          d_set_centre(given.center_freq),
          d_centre(given.center_freq),
          d_tuned(given.frequencies)
    {
        tune_all(d_centre);
        set_nominal_rate(given.samp_rate == 1 ? 0 : given.samp_rate);
        const pmt::pmt_t port = pmt::intern("freq");
        message_port_register_in(port);
        set_msg_handler(port, [this](const pmt::pmt_t& message) { obey(message); });
        warn_of_slow_ratio();
    }

    std::vector<double> frequencies() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_frequencies;
    }

    double center_freq() const override { return d_centre; }
    double filter_seconds() const override { return d_settings.filter_seconds; }
    std::int64_t block_outputs() const override
    {
        return std::int64_t(shape().block_rows());
    }

    void set_frequency(std::int64_t channel, double hz) override
    {
        const std::size_t k =
            in_range("k", channel, 0, std::int64_t(shape().channels()) - 1);
        check_frequency("hz", hz, d_centre, shape());
        const std::lock_guard lock(d_mutex);
        d_frequencies[k] = hz;
        post("frequencies", [this] { follow_frequencies(); });
    }

    void set_frequencies(const std::vector<double>& frequencies) override
    {
        check_frequencies(frequencies, d_centre, shape());
        const std::lock_guard lock(d_mutex);
        d_frequencies = frequencies;
        post("frequencies", [this] { follow_frequencies(); });
    }

    void set_center_freq(double center_freq) override
    {
        check_centre(center_freq);
        d_centre = d_set_centre = center_freq;
        post("centre", [this] { move_centre(d_set_centre); });
    }

private:
    /// A block that finds no room in a slice must be copied once more.
    static stream::slice_needs needs_of(const layout& s)
    {
        return { 1, s.block_rows() * s.channels() * sizeof(phasor) };
    }

    static pmt::pmt_t rx_freq() { return pmt::intern("rx_freq"); }

    static std::optional<double> finite_number(const pmt::pmt_t& value)
    {
        const std::optional<double> number = stream::tag_number(value);
        return number && std::isfinite(*number) ? number : std::nullopt;
    }

    const layout& shape() const { return d_settings.shape; }

    void warn_of_slow_ratio()
    {
        const geometry& cut = shape().cut;
        if (cut.size > 4 * cut.span() || largest_factor(cut.size, 31) > 31 ||
            largest_factor(cut.bins, 31) > 31) {
            d_logger->warn(
                "out_rate is {:d}/{:d} of samp_rate, which is slow: a fraction "
                "with small terms and no large prime factor is faster",
                cut.interpolation,
                cut.decimation);
        }
    }

    /// Takes (k . hz), or a dictionary with "freq" and "channel". Without a channel, as
    /// from a display's ("freq" . hz), it is channel 0.
    void obey(const pmt::pmt_t& message)
    {
        const pmt::pmt_t freq = pmt::intern("freq");
        try {
            pmt::pmt_t channel = pmt::car(message);
            pmt::pmt_t hz = pmt::cdr(message);
            if (pmt::is_pair(channel)) {
                channel = pmt::dict_ref(message, pmt::intern("channel"), freq);
                hz = pmt::dict_ref(message, freq, pmt::PMT_NIL);
            }
            set_frequency(pmt::eq(channel, freq) ? 0 : pmt::to_long(channel),
                          finite_number(hz).value_or(NAN));
        } catch (const std::exception& fault) {
            d_logger->warn("ignores a message that is no (channel . frequency) of its "
                           "own: {:s}",
                           fault.what());
        }
    }

    void follow_frequencies()
    {
        const std::vector<double> wanted = frequencies();
        for (std::size_t k = 0; k < wanted.size(); ++k) {
            if (std::exchange(d_tuned[k], wanted[k]) != wanted[k]) {
                d_engine.tune(k, { wanted[k] - d_tuned_centre });
                if (shape().streams) {
                    tag_next_output(k, rx_freq(), pmt::from_double(wanted[k]));
                }
            }
        }
    }

    void move_centre(double centre)
    {
        d_centre = centre;
        if (centre != d_tuned_centre) {
            tune_all(centre);
        }
    }

    void tune_all(double centre)
    {
        d_tuned_centre = centre;
        std::vector<double> offsets;
        std::size_t outside = 0;
        for (const double hz : d_tuned) {
            outside += shape().is_in_band(offsets.emplace_back(hz - centre)) ? 0 : 1;
        }
        d_engine.tune(0, offsets);
        if (outside > 0 && !std::exchange(d_told_of_zeros, true)) {
            d_logger->warn(
                "the centre is now {:.12g} Hz, so {:d} of its channels lie outside "
                "the band, and give zeros",
                centre,
                outside);
        }
    }

    void forget_stream() override { move_centre(d_set_centre); }

    bool is_cut_by(const pmt::pmt_t& value) const override
    {
        return finite_number(value).value_or(d_tuned_centre) != d_tuned_centre;
    }

    void go_on_from_cut(const pmt::pmt_t& value) override
    {
        move_centre(*finite_number(value));
    }

    pmt::pmt_t tag_value(const stream::tag_queue::entry& moved, std::size_t port) override
    {
        const bool is_centre =
            pmt::eq(moved.tag.key, rx_freq()) && stream::tag_number(moved.tag.value);
        return shape().streams && is_centre ? pmt::from_double(d_tuned[port])
                                            : moved.tag.value;
    }

    const settings d_settings;
    engine& d_engine;

    mutable std::mutex d_mutex; ///< guards the next
    std::vector<double> d_frequencies;
    std::atomic<double> d_set_centre;
    std::atomic<double> d_centre; ///< as last set or tagged

    // What the engine has, for the block's own thread.
    std::vector<double> d_tuned;
    double d_tuned_centre = 0;
    bool d_told_of_zeros = false;
};

} // namespace
} // namespace gr::gpudsp::ddc

namespace gr::gpudsp {

tuner::sptr tuner::make(const options& given)
{
    return stream::make_block<ddc::tuner_impl, ddc::settings>(given);
}

} // namespace gr::gpudsp
