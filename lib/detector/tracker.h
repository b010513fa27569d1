// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "detector/channel_runs.h"
#include "detector/faint_signals.h"

namespace gr::gpudsp::detector {

struct sighting {
    outline shape;
    std::uint64_t id;
    bool is_steady;
    bool is_ongoing;
};

/// Makes signals of the engine's segments. It works some rows behind them, so that a
/// burst is known to have ended, and a steady signal to be one, before they are told
/// apart.
class tracker
{
public:
    using listener = std::function<void(const sighting&)>;

    tracker(int channels, listener tell);

    void set_sensitivity(float sensitivity) { d_sensitivity = sensitivity; }
    /// After the last tile, rows count from 0 again.
    void add(const tile_report& tile);
    /// Drops what is unfinished.
    void clear();

private:
    using piece_list = std::vector<piece*>;

    void cut_at_pauses(piece& each);
    bool has_ended(piece& each);
    double evidence_of(const piece& each) const;
    void follow_carriers();
    void give_to_wholes(piece_list& parts);
    bool is_lasting(piece& each) const;
    void announce(piece& each);
    void publish(piece& each);
    void add_faint(piece& each);
    void publish_faint();
    void tell(const outline& shape, std::uint64_t id, bool is_ongoing) const;
    void tidy();

    const std::int64_t d_steady_rows;
    const listener d_tell;
    channel_runs d_runs;
    std::vector<std::unique_ptr<piece>> d_pieces;
    faint_signals d_faint;
    float d_sensitivity = 1;
    float d_channels_alike = 1;
    std::int64_t d_known = 0;   ///< the rows that have come
    std::int64_t d_grouped = 0; ///< the runs that start before this are in pieces
    bool d_is_last = false;
    std::uint64_t d_next_id = 0;
};

} // namespace gr::gpudsp::detector
