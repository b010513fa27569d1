// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/thread_pool.h"
#include "source/frames.h"

#include <deque>

namespace gr::gpudsp::source {

/// An open file or pipe, read as output items. Faults throw std::runtime_error.
class reader
{
public:
    reader(const std::string& path, const frame_format& format);

    /// None for a pipe.
    std::optional<std::int64_t> file_bytes() const { return d_file_bytes; }

    /// Reads `count` frames of a file, on several threads: one core cannot copy from
    /// the page cache as fast as a GPU's bus takes it.
    /// `position` is that of the first frame in the stream.
    void read_at(std::int64_t offset,
                 std::int64_t position,
                 std::size_t count,
                 std::byte* out);

    /// Reads up to `count` frames that have arrived on a pipe, after a short wait for
    /// the first. Gives none at its end.
    std::optional<std::size_t>
    read_arrived(std::int64_t position, std::size_t count, std::byte* out);

    /// Has read_arrived() give these output items again, before any others.
    void put_back(const std::byte* items, std::size_t count);

    /// The bytes that a pipe has given of a frame that is not yet whole.
    std::size_t stray_bytes() const { return d_stray; }

private:
    void read_exactly(std::int64_t offset, std::size_t bytes, std::byte* to) const;

    const std::string d_name;
    const frame_format d_format;
    std::shared_ptr<int> d_file;
    std::optional<std::int64_t> d_file_bytes;
    std::optional<thread_pool> d_pool;
    std::vector<std::byte> d_frames; ///< before they become output items
    std::size_t d_stray = 0;
    std::deque<std::byte> d_put_back;
};

} // namespace gr::gpudsp::source
