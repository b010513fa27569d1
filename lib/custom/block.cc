// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "custom/options.h"

namespace gr::gpudsp::custom {
namespace {

// A call into Python takes about as long as the bus takes for a usual slice.
constexpr std::size_t larger_slices = 4;

class array_block_impl final : public array_block, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        return { checked.shape.inputs, checked.shape.outputs };
    }

    array_block_impl(const options& given,
                     const settings& checked,
                     const stream::ports& sides)
        : gr::block("array_block", sides.inputs(), sides.outputs()),
          stream::block(given, sides, tag_rules(), { larger_slices })
    {
        const std::size_t largest = std::clamp<std::size_t>(
            slice_inputs() / checked.shape.decimation, 1, slice_outputs());
        attach(std::make_unique<engine>(
            compute_queue(), checked.shape, given.function, largest));
    }

private:
    static stream::tag_rules tag_rules()
    {
        stream::tag_rules rules;
        rules.scales_rate = true;
        return rules;
    }
};

} // namespace
} // namespace gr::gpudsp::custom

namespace gr::gpudsp {

array_block::sptr array_block::make(const options& given)
{
    return stream::make_block<custom::array_block_impl, custom::settings>(given);
}

} // namespace gr::gpudsp
