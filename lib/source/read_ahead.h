// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/runtime_types.h>

#include <vector>

namespace gr::gpudsp::source {

/// What a source has put in its ring and the slowest reader has not consumed. GNU Radio
/// drops that at unlock(), and at a start after a stop.
class read_ahead
{
public:
    /// Holds on to the ring and its readers, which may leave the flowgraph before the
    /// end.
    void watch(const gr::buffer_sptr& ring);

    // These are for the time between two runs.

    std::size_t items() const;
    /// The newest `count` items in the ring.
    const std::byte* newest(std::size_t count) const;
    void forget();

private:
    gr::buffer_sptr d_ring;
    std::vector<gr::buffer_reader_sptr> d_readers;
};

} // namespace gr::gpudsp::source
