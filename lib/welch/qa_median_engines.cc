// SPDX-License-Identifier: GPL-3.0-or-later
// Both engines' medians against sorting.

#include "common/qa_support.h"
#include "stream/array_call.h"
#include "welch/median.h"

namespace gr::gpudsp::welch {
namespace {

/// Stands for the PSD: its samples are spectra already.
class given_spectra final : public stream::engine
{
public:
    given_spectra(stream::queue& work, std::size_t bytes) : d_work(work), d_bytes(bytes)
    {}

    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) override
    {
        if (count > 0) {
            d_work.copy(
                out.data, in.data, count * d_bytes, stream::direction::within_device);
            d_work.finish();
        }
        return { count, count };
    }
    std::size_t input_limit(std::size_t outputs) const override { return outputs; }
    std::size_t max_held() const override { return 0; }
    stream::rational_rate rate() const override { return {}; }
    void restart() override {}

private:
    stream::queue& d_work;
    const std::size_t d_bytes;
};

float sorted_middle(std::vector<float> values)
{
    if (std::any_of(
            values.begin(), values.end(), [](float v) { return std::isnan(v); })) {
        return NAN;
    }
    std::sort(values.begin(), values.end());
    return float((double(values[(values.size() - 1) / 2]) + values[values.size() / 2]) /
                 2);
}

void check_medians(const std::string& device,
                   std::size_t rows,
                   std::size_t per_row,
                   std::size_t bins,
                   const std::function<float(qa::random_source&)>& draw)
{
    qa::random_source random(rows + per_row);
    std::vector<float> power(rows * per_row * bins);
    std::generate(power.begin(), power.end(), [&] { return draw(random); });

    const std::size_t bytes = bins * sizeof(float);
    qa::device_with_queue place(device);
    given_spectra spectra(*place.queue, bytes);
    const auto medians =
        stream::make_engine(*place.queue, layout{ bytes, bins }, &spectra);
    medians->prepare(rows, per_row);
    stream::pipeline line(*place.queue, *medians, { 1, bytes }, { 1, bytes });
    std::vector<float> actual(rows * bins);
    const auto given = [&actual](std::size_t) {
        return std::vector<void*>{ actual.data() };
    };
    const process_options how;
    BOOST_TEST(
        stream::array_call(line, { power.data() }, rows * per_row, given, how).run() ==
        rows);

    std::size_t wrong = 0;
    std::vector<float> column(per_row);
    for (std::size_t at = 0; at < actual.size(); ++at) {
        for (std::size_t s = 0; s < per_row; ++s) {
            column[s] = power[(at / bins * per_row + s) * bins + at % bins];
        }
        const float expected = sorted_middle(column);
        wrong +=
            !(std::isnan(expected) ? std::isnan(actual[at]) : actual[at] == expected);
    }
    BOOST_TEST_INFO(rows << " rows of " << per_row << " spectra of " << bins);
    BOOST_TEST(wrong == 0U);
}

} // namespace

BOOST_AUTO_TEST_SUITE(median_engines)

GPUDSP_TEST_ON_DEVICES(any_count_of_rows_spectra_and_bins)
{
    const auto noise = [](qa::random_source& random) {
        return std::exponential_distribution<float>()(random);
    };
    for (const std::size_t per_row : { 1, 2, 3, 4, 31, 64, 65, 200, 1001 }) {
        check_medians(device, 3, per_row, 129, noise);
    }
    check_medians(device, 700, 7, 33, noise);
    check_medians(device, 1, 20'000, 5, noise);
}

GPUDSP_TEST_ON_DEVICES(ties_zeros_and_values_that_are_not_finite)
{
    const auto awkward = [](qa::random_source& random) {
        constexpr std::array values = { 0.0F, 1e-30F, 1.0F, 1.0000001F, 3e38F, INFINITY };
        return qa::uniform(random, 0, 999) == 0
                   ? std::copysign(NAN, float(qa::uniform(random, 0, 1)) - 0.5F)
                   : values[qa::uniform(random, 0, values.size() - 1)];
    };
    for (const std::size_t per_row : { 2, 5, 130, 301 }) {
        check_medians(device, 4, per_row, 50, awkward);
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::welch
