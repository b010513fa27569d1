// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"
#include "totals/block.h"

namespace gr::gpudsp::totals {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    if (at.first.is_complex || at.first.length() < 16) {
        return {};
    }
    auto given = qa::options_of<spectrum_totals>(at.common);
    given.channels = at.first.length();
    given.period = draw.between(20, 2000);
    const auto made = spectrum_totals::make(given);
    qa::random_block drawn{ made };
    drawn.take_results = [made] {
        std::vector<float> values;
        for (const period_totals& period : made->take_periods()) {
            for (const double sum : period.sums) {
                values.push_back(float(sum / double(period.length)));
            }
            values.insert(values.end(), period.peaks.begin(), period.peaks.end());
        }
        return qa::bytes_of(values);
    };
    return drawn;
}

const qa::random_kind kind("spectrum_totals", random_block);

} // namespace
} // namespace gr::gpudsp::totals
