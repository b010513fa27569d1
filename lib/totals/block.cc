// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "common/inbox.h"
#include "stream/rings.h"
#include "totals/block.h"
#include "totals/engine.h"

namespace gr::gpudsp::totals {
namespace {

struct settings {
    layout shape;

    explicit settings(const spectrum_totals_options& given)
        : shape{ int(in_range("channels", given.channels, 1, 1 << 24)),
                 in_range("period", given.period, 1, UINT32_MAX) }
    {
        stream::require_ring_fits(
            "channels", given.channels, shape.channels, sizeof(float));
    }
};

class spectrum_totals_impl final : public spectrum_totals, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        return { { stream::floats(checked.shape.channels) }, {} };
    }

    spectrum_totals_impl(const options& given,
                         const settings& checked,
                         const stream::ports& sides)
        : gr::block("spectrum_totals", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.restart_tag }),
          d_engine(attach(new_engine(checked.shape)))
    {
        when_outputs_arrive([this](std::size_t count) {
            for (period_totals& each : d_engine.take_periods(count)) {
                d_periods.add(std::move(each));
            }
        });
    }

    std::vector<period_totals> take_periods() override { return d_periods.take(); }

    gpudsp::waterfall waterfall() override
    {
        const auto turn = take_turn("give its waterfall");
        return d_engine.fetch_waterfall();
    }

private:
    void forget_stream() override { d_engine.clear(); }

    engine& d_engine;
    inbox<period_totals> d_periods{ SIZE_MAX };
};

} // namespace
} // namespace gr::gpudsp::totals

namespace gr::gpudsp {

spectrum_totals::sptr spectrum_totals::make(const options& given)
{
    return stream::make_block<totals::spectrum_totals_impl, totals::settings>(given);
}

} // namespace gr::gpudsp
