// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "histogram/options.h"

namespace gr::gpudsp::histogram {
namespace {

class persistence_impl final : public persistence, public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        return { { stream::floats(s.channels) },
                 { stream::floats(std::size_t(s.levels) * s.columns) } };
    }

    persistence_impl(const options& given,
                     const settings& checked,
                     const stream::ports& sides)
        : gr::block("persistence", sides.inputs(), sides.outputs()),
          stream::block(given, sides, { given.restart_tag }),
          d_channels(checked.shape.channels),
          d_shape(checked.shape),
          d_engine(attach(new_engine(checked.shape)))
    {}

    void set_range(double min_db, double max_db) override
    {
        check_range(min_db, max_db);
        change("range", [=](layout& s) {
            s.min_db = min_db;
            s.max_db = max_db;
        });
    }

    void set_spectra(std::int64_t spectra) override
    {
        change("spectra",
               [count = checked_spectra(spectra)](layout& s) { s.spectra = count; });
    }

    void set_span(std::int64_t first, std::int64_t last) override
    {
        in_range("first", first, 0, d_channels - 1);
        in_range("last", last, first, d_channels - 1);
        change("span", [=](layout& s) {
            s.first = int(first);
            s.span = int(last - first + 1);
        });
    }

private:
    void change(const std::string& setting, const std::function<void(layout&)>& edit)
    {
        post(setting, [this, edit] {
            edit(d_shape);
            d_engine.set(d_shape);
            realign_outputs();
        });
    }

    const std::int64_t d_channels;
    layout d_shape; ///< for the block's own thread
    engine& d_engine;
};

} // namespace
} // namespace gr::gpudsp::histogram

namespace gr::gpudsp {

persistence::sptr persistence::make(const options& given)
{
    return stream::make_block<histogram::persistence_impl, histogram::settings>(given);
}

} // namespace gr::gpudsp
