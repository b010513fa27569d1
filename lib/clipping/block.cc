// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "clipping/options.h"

namespace gr::gpudsp::clipping {
namespace {

class clip_meter_impl final : public clip_meter, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        constexpr std::size_t number = sizeof(counts::samples);
        return { { stream::samples(checked.shape.input) },
                 { { 'u', number, { sizeof(counts) / number } } } };
    }

    clip_meter_impl(const options& given,
                    const settings& checked,
                    const stream::ports& sides)
        : gr::block("clip_meter", sides.inputs(), sides.outputs()),
          stream::block(given, sides)
    {
        attach(new_engine(checked.shape));
    }
};

} // namespace
} // namespace gr::gpudsp::clipping

namespace gr::gpudsp {

clip_meter::sptr clip_meter::make(const options& given)
{
    return stream::make_block<clipping::clip_meter_impl, clipping::settings>(given);
}

} // namespace gr::gpudsp
