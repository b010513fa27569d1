// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "clipping/options.h"

namespace gr::gpudsp::clipping {
namespace {

class clip_meter_impl final : public clip_meter, public stream::block
{
public:
    clip_meter_impl(const options& given, const settings& checked)
        : gr::block("clip_meter",
                    stream::ports(1, sample_bytes(given.input)),
                    stream::ports(1, sizeof(counts))),
          stream::block(given)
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
