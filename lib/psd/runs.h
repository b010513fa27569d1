// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <cstdint>

namespace gr::gpudsp::psd {

/// The part of one average that lies in a launch, as the launch's segment numbers.
struct average_span {
    int first;
    int end;
    bool resumes;   ///< it began in an earlier launch
    bool completes; ///< it ends in this one
};

/// Consecutive segments of one average, which one team of threads sums in registers.
struct segment_run {
    int first;
    int end;
    unsigned output;
    average_span average;

    /// Whether no other run of the launch has a share in the average.
    GPUDSP_HOST_DEVICE bool alone() const
    {
        return first == average.first && end == average.end;
    }
};

/// Cuts the segments of a launch into runs, enough of them to fill the card. Every
/// average is cut at the same places, wherever launches begin and end.
class run_plan
{
public:
    /// A float sum of this many terms keeps its error well below the transform's.
    static constexpr std::size_t longest_run = 128;
    /// Shorter runs would move more totals than samples.
    static constexpr std::size_t shortest_run = 4;

    /// Bounds runs() where an average has several, for up to `teams * longest_run`
    /// segments: a run is then over half as long as a team's share.
    static constexpr std::size_t most_shared_runs(std::size_t teams)
    {
        return 3 * teams + 4;
    }

    /// `done` segments of the first average lie before the launch.
    run_plan(std::size_t segments,
             std::size_t averages,
             std::size_t done,
             std::size_t teams)
        : d_segments(static_cast<int>(segments)), d_averages(averages), d_done(done)
    {
        const std::size_t share =
            bounded(divide_up(segments, teams), shortest_run, longest_run);
        d_per_average = divide_up(averages, share);
        d_length = divide_up<std::size_t>(averages, d_per_average);
        d_per_average = divide_up(d_averages, d_length);
        d_skipped = d_done / d_length;
        d_runs = run_of(d_segments - 1) + 1;
    }

    GPUDSP_HOST_DEVICE unsigned runs() const { return d_runs; }

    /// No run has more segments.
    GPUDSP_HOST_DEVICE int longest() const { return lesser(int(d_length), d_segments); }

    /// The averages that the launch has a part in.
    GPUDSP_HOST_DEVICE unsigned averages() const
    {
        return (d_done + d_segments - 1) / d_averages + 1;
    }

    /// Whether some average has several runs, whose totals must then be merged.
    GPUDSP_HOST_DEVICE bool has_shared_averages() const { return d_runs > averages(); }

    /// Where a run that is not a whole average keeps its totals. Unless some average has
    /// several runs, only the first and the last can be such.
    GPUDSP_HOST_DEVICE unsigned row_of(unsigned index) const
    {
        return has_shared_averages() ? index : lesser(index, 1U);
    }

    unsigned most_runs_per_average() const { return lesser(d_per_average, d_runs); }

    GPUDSP_HOST_DEVICE unsigned run_of(int segment) const
    {
        const unsigned position = d_done + segment;
        return position / d_averages * d_per_average + position % d_averages / d_length -
               d_skipped;
    }

    GPUDSP_HOST_DEVICE average_span average(unsigned output) const
    {
        const std::int64_t begin = start_of(output);
        const std::int64_t end = begin + d_averages;
        return { clip(begin), clip(end), begin < 0, end <= d_segments };
    }

    GPUDSP_HOST_DEVICE segment_run run(unsigned index) const
    {
        const unsigned output = (index + d_skipped) / d_per_average;
        const unsigned part = (index + d_skipped) % d_per_average;
        const average_span span = average(output);
        const std::int64_t begin = start_of(output) + std::int64_t(part) * d_length;
        const int end = clip(begin + d_length);
        return { clip(begin), end < span.end ? end : span.end, output, span };
    }

private:
    GPUDSP_HOST_DEVICE std::int64_t start_of(unsigned output) const
    {
        return std::int64_t(output) * d_averages - d_done;
    }

    GPUDSP_HOST_DEVICE int clip(std::int64_t segment) const
    {
        return segment < 0 ? 0 : segment < d_segments ? int(segment) : d_segments;
    }

    int d_segments;
    unsigned d_averages;
    unsigned d_done;
    unsigned d_per_average;
    unsigned d_length;
    unsigned d_skipped; ///< the first average's runs that lie before the launch
    unsigned d_runs;
};

} // namespace gr::gpudsp::psd
