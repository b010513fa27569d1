// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/sample_store.h"

#include "common/arithmetic.h"

#include <algorithm>
#include <thread>

namespace gr::gpudsp::analyzer {

// CUDA stalls other threads' calls while it pins memory, so a chunk takes it only about a
// millisecond.
sample_store::sample_store(const stream::staging_sizes& sizes, std::size_t sample_bytes)
    : d_sample_bytes(sample_bytes),
      d_chunk_samples(std::clamp(sizes.slice_bytes, 256 * kibibyte, 4 * mebibyte) /
                      sample_bytes),
      d_under_way(sizes.slices * sizes.slice_bytes / sample_bytes)
{}

// Memory is taken and freed outside the lock, which the stream needs. It needs CUDA's
// lock too, and never gets that from a thread that does not rest.
void sample_store::resize(stream::device& owner, std::uint64_t samples)
{
    {
        const std::lock_guard lock(d_mutex);
        d_wanted =
            samples == 0 ? 0 : divide_up(samples + d_under_way, d_chunk_samples) + 1;
    }
    for (auto began = clock::now(); grow(owner) || shrink(); began = clock::now()) {
        if (began - d_added_at.load() < std::chrono::milliseconds(200)) {
            std::this_thread::sleep_for(3 * (clock::now() - began));
        }
    }
}

bool sample_store::grow(stream::device& owner)
{
    std::unique_lock lock(d_mutex);
    if (chunks() >= d_wanted) {
        return false;
    }
    lock.unlock();
    stream::memory more = owner.allocate_pinned(d_chunk_samples * d_sample_bytes);
    lock.lock();
    d_spare.push_back(std::move(more));
    return true;
}

bool sample_store::shrink()
{
    std::unique_lock lock(d_mutex);
    const stream::memory unused = chunks() > d_wanted ? take_unused() : nullptr;
    lock.unlock();
    return unused != nullptr;
}

std::size_t sample_store::bytes() const
{
    const std::lock_guard lock(d_mutex);
    return chunks() * d_chunk_samples * d_sample_bytes;
}

std::uint64_t sample_store::arrived() const
{
    const std::lock_guard lock(d_mutex);
    return d_arrived;
}

std::vector<stretch> sample_store::stretches() const
{
    const std::lock_guard lock(d_mutex);
    std::vector<stretch> all;
    for (const chunk& each : d_filled) {
        const std::uint64_t stop = std::min(each.stop, d_arrived);
        if (!all.empty() && all.back().stop == each.start) {
            all.back().stop = stop;
        } else if (each.start < stop) {
            all.push_back({ each.start, stop });
        }
    }
    return all;
}

void sample_store::add(stream::queue& work, const std::byte* samples, stretch part)
{
    d_added_at = clock::now();
    while (part.start < part.stop) {
        const auto [to, count] = room_for(part);
        if (to != nullptr) {
            work.copy(to, samples, count * d_sample_bytes, stream::direction::download);
        }
        samples += count * d_sample_bytes;
        part.start += count;
    }
}

void sample_store::arrive(std::uint64_t sample)
{
    const std::lock_guard lock(d_mutex);
    d_arrived = sample;
}

void sample_store::abandon()
{
    const std::lock_guard lock(d_mutex);
    while (!d_filled.empty() && d_filled.back().stop > d_arrived) {
        chunk& last = d_filled.back();
        last.stop = d_arrived;
        if (last.start >= last.stop) {
            d_spare.push_back(std::move(last.samples));
            d_filled.pop_back();
        }
    }
    if (d_arrived < d_added) {
        skip({ d_arrived, d_added });
    }
    d_arrived = d_added;
}

stream::memory sample_store::take_unused()
{
    stream::memory taken;
    if (!d_spare.empty()) {
        taken = std::move(d_spare.back());
        d_spare.pop_back();
        return taken;
    }
    const auto is_unused = [this](const chunk& each) {
        return each.stop <= d_arrived &&
               std::none_of(d_claims.begin(), d_claims.end(), [&each](const claim& on) {
                   return std::max(on.start, each.start) < std::min(on.gap, each.stop);
               });
    };
    const auto oldest = std::find_if(d_filled.begin(), d_filled.end(), is_unused);
    if (oldest != d_filled.end()) {
        taken = std::move(oldest->samples);
        d_filled.erase(oldest);
    }
    return taken;
}

// Where the first samples go, or null for nowhere, and how many they are.
std::pair<std::byte*, std::size_t> sample_store::room_for(stretch part)
{
    const std::lock_guard lock(d_mutex);
    if (d_filled.empty() || d_filled.back().stop != part.start ||
        d_filled.back().stop - d_filled.back().start == d_chunk_samples) {
        stream::memory next = d_wanted > 0 ? take_unused() : nullptr;
        if (!next) {
            skip(part);
            d_added = part.stop;
            return { nullptr, part.stop - part.start };
        }
        d_filled.push_back({ part.start, part.start, std::move(next) });
    }
    chunk& last = d_filled.back();
    d_added = last.stop = std::min(part.stop, last.start + d_chunk_samples);
    return { last.samples.get() + (part.start - last.start) * d_sample_bytes,
             last.stop - part.start };
}

void sample_store::skip(stretch part)
{
    for (claim& each : d_claims) {
        if (each.start < part.stop) {
            each.gap = std::min(each.gap, std::max(part.start, each.start));
        }
    }
}

// Where there are gaps, it takes the latest run of samples, as a firing lies in that one.
sample_store::hold::hold(std::shared_ptr<sample_store> store, stretch wanted)
    : d_store(std::move(store))
{
    const std::lock_guard lock(d_store->d_mutex);
    const std::deque<chunk>& all = d_store->d_filled;
    const std::uint64_t stop = std::max(wanted.start, wanted.stop);
    claim made{ std::clamp(d_store->d_added, wanted.start, stop), stop, stop };
    auto each = std::make_reverse_iterator(std::partition_point(
        all.begin(), all.end(), [stop](const chunk& one) { return one.start < stop; }));
    if (each != all.rend() && each->stop > wanted.start) {
        made.gap = each->stop < std::min(stop, d_store->d_added) ? each->stop : stop;
        do {
            made.start = std::max(each->start, wanted.start);
        } while (made.start > wanted.start && ++each != all.rend() &&
                 each->stop == made.start);
    }
    d_claim = d_store->d_claims.insert(d_store->d_claims.end(), made);
}

sample_store::hold::~hold()
{
    const std::lock_guard lock(d_store->d_mutex);
    d_store->d_claims.erase(d_claim);
}

std::uint64_t sample_store::hold::start() const
{
    const std::lock_guard lock(d_store->d_mutex);
    return d_claim->start;
}

std::uint64_t sample_store::hold::end() const
{
    const std::lock_guard lock(d_store->d_mutex);
    return std::clamp(d_store->d_arrived, d_claim->start, d_claim->gap);
}

bool sample_store::hold::is_cut() const
{
    const std::lock_guard lock(d_store->d_mutex);
    return d_claim->gap < d_claim->stop && d_claim->gap <= d_store->d_arrived;
}

void sample_store::hold::require(stretch part) const
{
    if (part.start < start() || part.start > part.stop || part.stop > end()) {
        throw std::out_of_range("samples " + std::to_string(part.start) + " to " +
                                std::to_string(part.stop) + " are not held");
    }
}

void sample_store::hold::read(stretch part, std::byte* to) const
{
    // Another thread may release them meanwhile.
    const hold kept(d_store, part);
    require(part);
    const std::deque<chunk>& all = d_store->d_filled;
    const std::size_t size = sample_bytes();
    while (part.start < part.stop) {
        std::unique_lock lock(d_store->d_mutex);
        const chunk from =
            *std::partition_point(all.begin(), all.end(), [&part](const chunk& one) {
                return one.stop <= part.start;
            });
        lock.unlock();
        const std::size_t count = std::min(from.stop, part.stop) - part.start;
        to = std::copy_n(
            from.samples.get() + (part.start - from.start) * size, count * size, to);
        part.start += count;
    }
}

void sample_store::hold::release_before(std::uint64_t sample)
{
    const std::uint64_t most = end();
    const std::lock_guard lock(d_store->d_mutex);
    d_claim->start = std::max(d_claim->start, std::min(sample, most));
}

} // namespace gr::gpudsp::analyzer
