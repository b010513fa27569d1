// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/array_block.h>

namespace gr::gpudsp::custom {
namespace {

// It delays its inputs and groups their items, which takes only copies, and so no kernel.
qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    auto given = qa::options_of<array_block>(at.common);
    const bool has_samples = at.first.length() * at.second.length() == 1;
    given.decimation = has_samples && draw.one_in(2) ? draw.any_length() : 1;
    given.history = draw.one_of({ 0, 1, 7 }) * draw.between(1, at.first.items() / 20 + 1);
    const std::size_t skipped =
        given.history - std::min(given.history, draw.between(0, 3));
    for (const qa::random_stream* from : { &at.first, &at.second }) {
        const char kind = from->is_complex ? 'c' : 'f';
        const auto length = std::size_t(from->length());
        given.inputs.push_back({ kind, from->sample_bytes(), { length } });
        given.outputs.push_back(
            { kind, from->sample_bytes(), { length * given.decimation } });
    }
    given.inputs.resize(draw.between(1, 2));
    given.outputs.resize(draw.one_in(8) ? 0 : draw.between(1, given.inputs.size()));
    given.function =
        [in = given.inputs, out = given.outputs, skipped](const array_batch& batch) {
            for (std::size_t port = 0; port < out.size(); ++port) {
                batch.copy(batch.outputs[port],
                           static_cast<const std::byte*>(batch.inputs[port]) +
                               skipped * in[port].item_bytes(),
                           batch.items * out[port].item_bytes());
            }
        };
    return { array_block::make(given), at.first.is_complex, true };
}

const qa::random_kind kind("array_block", random_block);

} // namespace
} // namespace gr::gpudsp::custom
