// SPDX-License-Identifier: GPL-3.0-or-later
// The pipeline's staging, with an engine whose right output is plain to see.

#include "common/qa_support.h"
#include "pfb/engine.h"
#include "psd/engine.h"

#include <cstring>
#include <numeric>

using namespace gr::gpudsp;

namespace {

/// Output k is the sum of the `span` items from k * step.
class moving_sum final : public stream::engine
{
public:
    moving_sum(std::size_t span, std::size_t step) : d_span(span), d_step(step) {}

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override
    {
        const std::size_t sums = count < d_span ? 0 : (count - d_span) / d_step + 1;
        for (std::size_t k = 0; k < sums; ++k) {
            const auto* first = in.port<std::uint64_t>(0) + k * d_step;
            out.port<std::uint64_t>(0)[k] =
                std::accumulate(first, first + d_span, std::uint64_t(0));
        }
        return { sums * d_step, sums };
    }
    std::size_t input_limit(std::size_t outputs) const override
    {
        return outputs * d_step + d_span - 1;
    }
    std::size_t max_held() const override { return d_span - 1; }
    stream::rational_rate rate() const override { return { 1, d_step }; }
    void restart() override {}

private:
    std::size_t d_span;
    std::size_t d_step;
};

std::vector<std::uint64_t> counting(std::size_t count)
{
    std::vector<std::uint64_t> items(count);
    std::iota(items.begin(), items.end(), 0);
    return items;
}

} // namespace

BOOST_AUTO_TEST_SUITE(pipeline)

BOOST_AUTO_TEST_CASE(any_cut_of_the_stream_gives_the_same_sums)
{
    qa::random_source random(1);
    const auto input = counting(300'000);
    // The longest span holds more items than all slices together.
    const std::vector<std::pair<std::size_t, std::size_t>> cases = {
        { 1, 1 }, { 7, 1 }, { 100, 33 }, { 4096, 4096 }, { 70'001, 5000 }
    };
    for (const char* device : { "cpu", "test" }) {
        for (const auto& [span, step] : cases) {
            for (const std::size_t largest_step : { 50, 5000, 300'000 }) {
                qa::device_with_queue place(device);
                moving_sum engine(span, step);
                const auto sums = qa::stream_through<std::uint64_t>(
                    place, engine, input, 1, 1, largest_step, random)[0];
                std::vector<std::uint64_t> expected((input.size() - span) / step + 1);
                for (std::size_t k = 0; k < expected.size(); ++k) {
                    expected[k] = span * k * step + span * (span - 1) / 2;
                }
                BOOST_CHECK(sums == expected);
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(later_slices_stay_under_way_and_outputs_arrive_late)
{
    qa::device_with_queue place("test");
    moving_sum engine(1, 1);
    stream::pipeline line(*place.queue, engine, { 1, 8 }, { 1, 8 });
    auto input = counting(100'000);
    std::vector<std::uint64_t> output(input.size());
    const auto in_pin = place.device->pin(input.data(), input.size() * 8);
    const auto out_pin = place.device->pin(output.data(), output.size() * 8);

    std::size_t slices = 0;
    while (line.submit({ input.data() }, input.size(), { output.data() }, output.size())
               .consumed > 0) {
        ++slices;
    }
    BOOST_TEST(slices == place.device->staging().slices);
    BOOST_TEST(output[1] == 0U);

    const std::size_t first = line.collect({ output.data() }).produced;
    BOOST_TEST(output[first - 1] == first - 1);
    BOOST_TEST(output[first] == 0U);
    BOOST_TEST(line.under_way().produced == (slices - 1) * first);
    line.abandon();
}

BOOST_AUTO_TEST_CASE(small_pieces_cross_the_bus_only_once_they_complete_an_output)
{
    const qa::device_with_queue place("test");
    moving_sum engine(100, 100);
    stream::pipeline line(*place.queue, engine, { 1, 8 }, { 1, 8 });
    const stream::route bounced{ nullptr, true, false };
    line.connect({ bounced }, { bounced });
    const auto input = counting(120);
    for (std::size_t first = 0; first < 90; first += 30) {
        BOOST_TEST(line.buffer_on_host({ &input[first] }, 30));
    }
    BOOST_TEST(!line.buffer_on_host({ &input[90] }, 10));
    BOOST_TEST(line.totals().uploaded == 0U);

    std::uint64_t sum = 0;
    line.submit({ &input[90] }, 30, { &sum }, 1);
    BOOST_TEST(line.collect({ &sum }).produced == 1U);
    BOOST_TEST(sum == 4950U);
    BOOST_TEST(line.totals().uploaded == 120U * 8);
}

BOOST_AUTO_TEST_CASE(a_small_slice_is_complete_although_a_large_one_follows_it)
{
    const qa::device_with_queue place("test");
    moving_sum engine(2, 1);
    stream::pipeline line(*place.queue, engine, { 1, 8 }, { 1, 8 });
    const stream::route bounced{ nullptr, true, false };
    line.connect({ bounced }, { bounced });
    const auto input = counting(4000);
    std::vector<std::uint64_t> sums(input.size() - 1);
    line.submit({ input.data() }, 10, { sums.data() }, sums.size());
    line.submit({ input.data() }, input.size(), { sums.data() }, sums.size());
    BOOST_TEST(line.collect({ sums.data() }).produced == 9U);
    BOOST_TEST(line.collect({ &sums[9] }).produced == sums.size() - 9);

    std::vector<std::uint64_t> odd(sums.size());
    for (std::size_t k = 0; k < odd.size(); ++k) {
        odd[k] = 2 * k + 1;
    }
    BOOST_CHECK(sums == odd);
}

BOOST_AUTO_TEST_CASE(the_test_device_is_poisoned_and_refuses_unpinned_copies)
{
    const qa::device_with_queue place("test");
    const stream::device_array<float> values(*place.queue, 1);
    BOOST_TEST(std::isnan(*values.data()));

    float unpinned = 0;
    place.queue->copy(values.data(), &unpinned, sizeof(float), stream::direction::upload);
    BOOST_CHECK_THROW(place.queue->finish(), std::runtime_error);
}

// stop() waits for the slices under way, so each must be short in time.
GPUDSP_TEST_ON_DEVICES(a_small_hop_makes_small_slices)
{
    qa::device_with_queue place(device);
    constexpr std::size_t size = 65536;
    const auto psd = stream::make_engine(*place.queue,
                                         psd::layout{ sample_type::cf32, size, 1, size });
    psd->set_window(psd::window(window_shape::hann, size));
    psd->set_averages(1'000'000);
    const auto bank = stream::make_engine(
        *place.queue, pfb::layout{ sample_type::cf32, size, 1, 1, 1 });
    bank->set_taps(pfb::prototype(std::vector<double>(size, 1), false));
    bank->set_map({ 0 });

    const std::vector<std::complex<float>> samples(1 << 20);
    std::vector<std::complex<float>> results(samples.size());
    const stream::staging_sizes sizes = place.device->staging();
    const double most = sizes.slice_cost / (size * std::log2(size));
    // The PSD only holds its first segment, so that need not come in small slices.
    for (const auto& [engine, item_bytes, held] :
         { std::tuple<stream::engine*, std::size_t, std::size_t>(
               psd.get(), 4 * size, size - 1),
           { bank.get(), 8, 0 } }) {
        stream::pipeline line(*place.queue, *engine, { 1, 8 }, { 1, item_bytes });
        line.connect({ { nullptr, true, false } }, { { nullptr, true, false } });
        const auto slice = [&line, &samples, &results, each = item_bytes] {
            const std::size_t room = 8 * results.size() / each;
            line.submit({ samples.data() }, samples.size(), { results.data() }, room);
            return line.collect({ results.data() }).consumed;
        };
        std::size_t taken = 0;
        for (std::size_t n = 0; n <= held * 8 / sizes.slice_bytes; ++n) {
            taken += slice();
        }
        BOOST_TEST(taken > held);
        BOOST_TEST(taken < held + most);
        BOOST_TEST(line.host_buffer_room() < most);
        BOOST_TEST(slice() < most);
    }
}

BOOST_AUTO_TEST_SUITE_END()
