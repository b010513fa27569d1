// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/block.h"

#include "clipping/engine.h"
#include "common/arguments.h"
#include "stream/block.h"

namespace gr::gpudsp {
namespace {

class clip_meter_impl final : public clip_meter, public stream::block
{
public:
    explicit clip_meter_impl(const options& given)
        : gr::block("clip_meter",
                    stream::ports(1, sample_bytes(given.input)),
                    stream::ports(1, sizeof(clipping::tally))),
          stream::block(given)
    {
        attach(clipping::make_engine(given.input, given.samples, compute_queue()));
    }
};

} // namespace

clip_meter::sptr clip_meter::make(const options& given)
{
    in_range("samples", given.samples, 1, std::int64_t(1) << 31);
    return gnuradio::make_block_sptr<clip_meter_impl>(given);
}

} // namespace gr::gpudsp
