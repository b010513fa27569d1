// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cstdint>

namespace gr::gpudsp::psd {

/// Where segments lie: every `hop` samples from the start of each row, as far as whole
/// ones fit. A flowgraph's stream is one endless row.
struct segment_grid {
    std::uint64_t nperseg = 1;
    std::uint64_t hop = 1;
    std::uint64_t row_length = std::uint64_t(1) << 63;

    std::uint64_t per_row() const { return in_part_of_row(row_length); }

    /// How many the first samples hold.
    std::uint64_t within(std::uint64_t samples) const
    {
        return samples / row_length * per_row() + in_part_of_row(samples % row_length);
    }

    std::uint64_t start_of(std::uint64_t segment) const
    {
        return segment / per_row() * row_length + segment % per_row() * hop;
    }

private:
    std::uint64_t in_part_of_row(std::uint64_t samples) const
    {
        return samples < nperseg ? 0 : (samples - nperseg) / hop + 1;
    }
};

} // namespace gr::gpudsp::psd
