// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <map>
#include <mutex>
#include <set>

namespace gr::gpudsp::stream {

/// Holds device memory for a flowgraph's mirrors while it is being started.
///
/// Only start() shows a block its neighbours, and an exception there hangs the runtime.
/// One in check_topology() reaches whoever starts the flowgraph. So there each block adds
/// its ports, and room is taken for the most rings that the blocks so far could share,
/// judging by their item sizes. The first block to start gives it up for the mirrors.
class reservation
{
public:
    struct port {
        bool is_input = false;
        std::size_t item_bytes = 0;
        std::size_t ring_bytes = 0;
    };

    /// Adds a block to the reservation of the flowgraph that this thread is starting.
    /// Throws out_of_memory, and then holds nothing.
    static std::shared_ptr<reservation>
    join(const void* block, device& hardware, const std::vector<port>& ports);

    void release();

private:
    /// The ports with one item size.
    struct port_group {
        std::set<const void*> blocks;
        std::size_t inputs = 0;
        std::multiset<std::size_t, std::greater<>> ring_bytes;

        std::size_t most_shared_bytes() const;
    };

    struct device_needs {
        std::map<std::size_t, port_group> groups;
        std::vector<memory> taken;
        std::size_t taken_bytes = 0;
    };

    bool admit(const void* block);
    void add(const void* block, device& hardware, const std::vector<port>& ports);

    std::mutex d_mutex;
    bool d_released = false;
    std::set<const void*> d_blocks;
    std::map<std::string, device_needs> d_devices;
};

} // namespace gr::gpudsp::stream
