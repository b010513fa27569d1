// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/reservation.h"

#include <algorithm>
#include <numeric>

namespace gr::gpudsp::stream {

std::shared_ptr<reservation>
reservation::join(const void* block, device& hardware, const std::vector<port>& ports)
{
    static thread_local std::weak_ptr<reservation> latest;
    std::shared_ptr<reservation> current = latest.lock();
    if (current && !current->admit(block)) {
        current->release();
        current.reset();
    }
    if (!current) {
        latest = current = std::make_shared<reservation>();
        current->admit(block);
    }
    try {
        current->add(block, hardware, ports);
    } catch (const std::exception&) {
        current->release();
        throw;
    }
    return current;
}

// A block that comes twice shows that the earlier start failed for some other reason.
bool reservation::admit(const void* block)
{
    const std::lock_guard lock(d_mutex);
    return !d_released && d_blocks.insert(block).second;
}

void reservation::add(const void* block, device& hardware, const std::vector<port>& ports)
{
    const std::lock_guard lock(d_mutex);
    device_needs& needs = d_devices[hardware.name()];
    for (const port& each : ports) {
        port_group& group = needs.groups[each.item_bytes];
        group.blocks.insert(block);
        group.inputs += each.is_input ? 1 : 0;
        group.ring_bytes.insert(each.ring_bytes);
    }
    std::size_t wanted = 0;
    for (const auto& [item_bytes, group] : needs.groups) {
        wanted += group.most_shared_bytes();
    }
    if (wanted > needs.taken_bytes) {
        needs.taken.push_back(hardware.allocate(wanted - needs.taken_bytes));
        needs.taken_bytes = wanted;
    }
}

void reservation::release()
{
    const std::lock_guard lock(d_mutex);
    d_released = true;
    d_devices.clear();
}

// A shared ring has two ports or more, and at most one of them is an output.
std::size_t reservation::port_group::most_shared_bytes() const
{
    const std::size_t rings =
        blocks.size() < 2 ? 0 : std::min(inputs, ring_bytes.size() / 2);
    return std::accumulate(ring_bytes.begin(),
                           std::next(ring_bytes.begin(), std::ptrdiff_t(rings)),
                           std::size_t(0));
}

} // namespace gr::gpudsp::stream
