// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/rings.h"

#include "common/arguments.h"
#include "common/arithmetic.h"

#include <gnuradio/buffer.h>

#include <map>
#include <mutex>
#include <numeric>
#include <unistd.h>

namespace gr::gpudsp::stream {
namespace {

// The runtime gives a reader two items, doubled.
constexpr std::size_t fewest_items = 4;

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

/// A ring's size is a multiple of this many items.
std::size_t ring_granule(std::size_t item_bytes)
{
    return page_bytes() / std::gcd(page_bytes(), item_bytes);
}

std::size_t smallest_ring_bytes(std::size_t item_bytes)
{
    return round_up(fewest_items, ring_granule(item_bytes)) * item_bytes;
}

struct pinned_ring {
    gr::buffer_sptr ring;
    std::shared_ptr<void> pin;
    std::size_t users = 0;
};

struct pinned_rings {
    std::mutex mutex;
    std::map<std::pair<device::kind, const gr::buffer*>, pinned_ring> rings;
};

} // namespace

void require_ring_fits(const std::string& name,
                       std::int64_t value,
                       std::size_t length,
                       std::size_t element_bytes,
                       const std::string& advice)
{
    const auto fits = [&](std::size_t elements) {
        return smallest_ring_bytes(elements * element_bytes) <= max_ring_bytes;
    };
    if (fits(length)) {
        return;
    }
    std::size_t nearby = std::min(length, max_ring_bytes / fewest_items / element_bytes);
    while (!fits(nearby)) {
        --nearby;
    }
    refuse(name,
           value,
           "vectors of " + std::to_string(length) + " need a GNU Radio buffer of " +
               std::to_string(smallest_ring_bytes(length * element_bytes) / mebibyte) +
               " MiB, and the limit is 2 GiB; vectors of " + std::to_string(nearby) +
               " fit" + advice);
}

std::size_t ring_items(std::size_t bytes, std::size_t item_bytes)
{
    // The runtime adds a reader's two items, then rounds up to the granule.
    const std::size_t granule = ring_granule(item_bytes);
    const std::size_t most = max_ring_bytes / item_bytes / granule * granule;
    const std::size_t items = std::min(bytes / item_bytes, most - fewest_items);
    return std::max<std::size_t>(items / 2 * 2, 2);
}

std::size_t ring_bytes(std::size_t items, std::size_t item_bytes)
{
    const std::size_t least = std::max(items, usual_ring_bytes / item_bytes);
    return round_up(least, ring_granule(item_bytes)) * item_bytes;
}

std::shared_ptr<void> pin_ring(device& hardware, const gr::buffer_sptr& ring)
{
    static pinned_rings& all = *new pinned_rings; // blocks may still stop during exit
    if (ring->get_mapping_type() != gr::buffer_mapping_type::double_mapped) {
        return nullptr; // another module's buffer, whose items may move between calls
    }
    const std::pair key(hardware.type(), ring.get());
    const std::lock_guard lock(all.mutex);
    if (all.rings.count(key) == 0) {
        const std::size_t bytes = std::size_t(ring->bufsize()) * ring->get_sizeof_item();
        auto pin = hardware.pin(const_cast<char*>(ring->base()), 2 * bytes);
        if (!pin) {
            return nullptr;
        }
        all.rings[key] = { ring, std::move(pin), 0 };
    }
    ++all.rings[key].users;
    return { ring.get(), [key](void* /*ring*/) {
                const std::lock_guard again(all.mutex);
                if (--all.rings[key].users == 0) {
                    all.rings.erase(key);
                }
            } };
}

} // namespace gr::gpudsp::stream
