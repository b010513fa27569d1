// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "persistence/engine.h"
#include "stream/rings.h"

#include <gr-gpudsp/persistence.h>

#include <limits>

namespace gr::gpudsp {
namespace {

constexpr std::int64_t most_channels = 1 << 24;
constexpr std::int64_t most_levels = 65536;

std::size_t checked_spectra(std::int64_t spectra)
{
    return in_range("spectra", spectra, 1, std::numeric_limits<std::int32_t>::max());
}

// Floats hold powers from about -380 to 380 dB.
void check_range(double min_db, double max_db)
{
    if (!(min_db >= -370 && min_db < 370)) {
        refuse("min_db", min_db, "must be from -370 to 370");
    }
    if (!(max_db > min_db && max_db <= 370)) {
        refuse("max_db", max_db, "must be above min_db, and at most 370");
    }
}

histogram::settings checked_settings(const persistence_options& given)
{
    const auto channels = int(in_range("channels", given.channels, 1, most_channels));
    const auto columns = int(
        in_range("columns", given.columns.value_or(channels), 1, channels, "channels"));
    const auto levels = int(in_range("levels", given.levels, 1, most_levels));
    check_range(given.min_db, given.max_db);
    stream::require_ring_fits("channels", channels, channels, sizeof(float));
    stream::require_ring_fits("levels",
                              levels,
                              std::size_t(levels) * columns,
                              sizeof(float),
                              ", so give fewer levels or columns");
    return { channels, columns,      levels,       0,
             channels, given.min_db, given.max_db, checked_spectra(given.spectra) };
}

class persistence_impl final : public persistence, public stream::block
{
public:
    persistence_impl(const options& given, const histogram::settings& checked)
        : gr::block("persistence",
                    stream::ports(1, checked.channels * sizeof(float)),
                    stream::ports(1, sizeof(float) * checked.levels * checked.columns)),
          stream::block(given, given.restart_tag),
          d_channels(checked.channels),
          d_settings(checked),
          d_engine(attach(histogram::make_engine(checked, compute_queue())))
    {}

    void set_range(double min_db, double max_db) override
    {
        check_range(min_db, max_db);
        change("range", [=](histogram::settings& s) {
            s.min_db = min_db;
            s.max_db = max_db;
        });
    }

    void set_spectra(std::int64_t spectra) override
    {
        change("spectra", [count = checked_spectra(spectra)](histogram::settings& s) {
            s.spectra = count;
        });
    }

    void set_span(std::int64_t first, std::int64_t last) override
    {
        in_range("first", first, 0, d_channels - 1);
        in_range("last", last, first, d_channels - 1);
        change("span", [=](histogram::settings& s) {
            s.first = int(first);
            s.span = int(last - first + 1);
        });
    }

private:
    void change(const std::string& setting,
                const std::function<void(histogram::settings&)>& edit)
    {
        post(setting, [this, edit] {
            edit(d_settings);
            d_engine.set(d_settings);
            realign_outputs();
        });
    }

    const std::int64_t d_channels;
    histogram::settings d_settings; ///< for the block's own thread
    histogram::engine& d_engine;
};

} // namespace

persistence::sptr persistence::make(const options& given)
{
    return gnuradio::make_block_sptr<persistence_impl>(given, checked_settings(given));
}

} // namespace gr::gpudsp
