// SPDX-License-Identifier: GPL-3.0-or-later
// array_block with a function in C++.

#include "stream/qa_array_support.h"

#include <gr-gpudsp/array_block.h>

namespace gr::gpudsp::custom {
namespace {

/// Its output is each run of history + decimation floats.
array_block::options
sliding(const std::string& device, std::size_t decimation, std::size_t history)
{
    const std::size_t run = (history + decimation) * sizeof(float);
    auto given = qa::options_of<array_block>(qa::on(device));
    given.inputs = { { 'f', sizeof(float) } };
    given.outputs = { { 'f', sizeof(float), { history + decimation } } };
    given.decimation = std::int64_t(decimation);
    given.history = std::int64_t(history);
    given.function = [run, decimation](const array_batch& batch) {
        for (std::size_t n = 0; n < batch.items; ++n) {
            batch.copy(static_cast<std::byte*>(batch.outputs[0]) + n * run,
                       static_cast<const float*>(batch.inputs[0]) + n * decimation,
                       run);
        }
    };
    return given;
}

} // namespace

BOOST_AUTO_TEST_SUITE(own_functions)

GPUDSP_TEST_ON_DEVICES(get_their_history_with_zeros_before_the_stream)
{
    const qa::watchdog dog;
    qa::random_source random(1);
    const qa::bytes values = qa::random_floats(1, 200'017);
    for (const auto& [decimation, history] :
         { std::pair<std::size_t, std::size_t>(100, 0),
           { 1000, 37 },
           { 9000, 50'000 } }) {
        qa::bytes padded(history * sizeof(float));
        padded.insert(padded.end(), values.begin(), values.end());
        const std::size_t run = (history + decimation) * sizeof(float);
        std::vector<qa::bytes> expected(1);
        for (std::size_t at = 0; at + run <= padded.size();
             at += decimation * sizeof(float)) {
            expected[0].insert(expected[0].end(), &padded[at], padded.data() + at + run);
        }
        const auto subject = array_block::make(sliding(device, decimation, history));
        BOOST_CHECK(qa::run_alone(subject, { values }) == expected);
        BOOST_CHECK(qa::run_on_arrays(*subject, { values }, 8, random) == expected);
    }
}

GPUDSP_TEST_ON_DEVICES(end_the_stream_with_an_exception)
{
    const qa::watchdog dog;
    auto given = sliding(device, 100, 0);
    given.function = [](const array_batch& /*batch*/) { throw std::range_error("no"); };
    const auto subject = array_block::make(given);
    BOOST_TEST(qa::run_alone(subject, { qa::random_floats(1, 1'000'000) })[0].empty());
    BOOST_TEST(subject->error() == "no");
}

BOOST_AUTO_TEST_CASE(are_required)
{
    auto given = sliding("cpu", 1, 0);
    given.function = nullptr;
    BOOST_CHECK_THROW(array_block::make(given), std::invalid_argument);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::custom
