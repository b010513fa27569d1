// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"
#include "stream/qa_test_block.h"

namespace gr::gpudsp::stream {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    const std::size_t parts = at.first.sample_bytes() / sizeof(float);
    qa::test_layout shape{ { at.first.length() * parts }, {} };
    if (draw.one_in(2)) {
        shape.in_lengths.push_back(at.second.length() * parts);
    }
    shape.out_lengths.resize(draw.one_of({ 0, 1, 1, 1, 2, 2, 3 }));
    std::size_t longest = 1;
    for (std::size_t& length : shape.out_lengths) {
        length = parts * draw.one_of<std::size_t>(
                             { 1, 1, 2, 16, std::size_t(at.first.length()) });
        longest = std::max(longest, length);
    }
    shape.rate = draw.one_of<rational_rate>(
        { { 3, 2 }, { 2, 3 }, { 147, 160 }, { 5, 1 }, { 41, 7 }, { 1, 1 } });
    while (shape.rate.output_at(at.first.items()) * longest > 300'000) {
        shape.rate.decimation += 1 + shape.rate.decimation / 2;
    }
    shape.group = draw.one_of({ 1, 1, 10, 3000 });
    shape.flushes = draw.one_in(2);
    const auto made = qa::test_block::make(at.common, shape);
    qa::random_block drawn{ made, at.first.is_complex, true };
    drawn.setters = { [=](bool other) { made->set_gain(other ? 2 : 1); } };
    return drawn;
}

const qa::random_kind kind("test_block", random_block);

} // namespace
} // namespace gr::gpudsp::stream
