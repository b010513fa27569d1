// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <list>
#include <mutex>

namespace gr::gpudsp::analyzer {

struct stretch {
    std::uint64_t start;
    std::uint64_t stop;
};

/// The latest samples, in chunks of pinned memory that the device fills. A new chunk is
/// the oldest that no `hold` covers. So a capture waits for a slow disk with no copy and
/// no more memory, and only shortens the past that is kept meanwhile.
class sample_store : public std::enable_shared_from_this<sample_store>
{
    struct claim {
        std::uint64_t start;
        std::uint64_t stop;
        std::uint64_t gap; ///< the first sample that is not stored, or `stop`
    };

public:
    /// Keeps samples, those to come too. python/gpudsp/analyzer/buffer.py explains it.
    class hold
    {
    public:
        hold(std::shared_ptr<sample_store> store, stretch wanted);
        ~hold();
        hold(const hold&) = delete;
        hold& operator=(const hold&) = delete;

        std::uint64_t start() const;
        std::uint64_t stop() const { return d_claim->stop; }
        std::uint64_t end() const;
        bool is_cut() const;
        std::size_t sample_bytes() const { return d_store->d_sample_bytes; }
        /// These two throw std::out_of_range for samples that it lacks.
        void require(stretch part) const;
        void read(stretch part, std::byte* to) const;
        void release_before(std::uint64_t sample);

    private:
        const std::shared_ptr<sample_store> d_store;
        std::list<claim>::iterator d_claim;
    };

    sample_store(const stream::staging_sizes& sizes, std::size_t sample_bytes);

    // Any thread may call these.
    void resize(stream::device& owner, std::uint64_t samples);
    /// Frees one chunk that was held when it was resized, and says whether there was one.
    bool shrink();
    std::size_t bytes() const;
    std::uint64_t arrived() const;
    std::vector<stretch> stretches() const;

    // These are for the engine.
    /// Submits the download of the samples `part`, which follow the last.
    void add(stream::queue& work, const std::byte* samples, stretch part);
    /// Says that the downloads before that sample are complete.
    void arrive(std::uint64_t sample);
    /// Gives up those that are not, after a fault.
    void abandon();

private:
    using clock = std::chrono::steady_clock;

    struct chunk {
        std::uint64_t start;
        std::uint64_t stop;
        stream::memory samples;
    };

    std::size_t chunks() const { return d_filled.size() + d_spare.size(); }
    bool grow(stream::device& owner);
    stream::memory take_unused();
    std::pair<std::byte*, std::size_t> room_for(stretch part);
    void skip(stretch part);

    const std::size_t d_sample_bytes;
    const std::size_t d_chunk_samples;
    const std::size_t d_under_way; ///< the most samples that are being downloaded
    std::atomic<clock::time_point> d_added_at = clock::time_point();

    mutable std::mutex d_mutex;
    std::deque<chunk> d_filled; ///< oldest first
    std::vector<stream::memory> d_spare;
    std::list<claim> d_claims;
    std::size_t d_wanted = 0; ///< chunks
    std::uint64_t d_added = 0;
    std::uint64_t d_arrived = 0;
};

} // namespace gr::gpudsp::analyzer
