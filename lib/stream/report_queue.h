// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <deque>

namespace gr::gpudsp::stream {

/// Pinned buffers for results that leave an engine beside its ports, each with a note of
/// what it holds. A buffer may be read once the output that it belongs to has arrived.
template <typename Note>
class report_queue
{
public:
    report_queue(device& owner, std::size_t bytes) : d_owner(owner), d_bytes(bytes)
    {
        // Large ones take many slices to fill, so one is under way at a time.
        const staging_sizes sizes = owner.staging();
        d_spare.resize(bytes > 2 * sizes.slice_bytes ? 1 : sizes.slices);
        for (memory& buffer : d_spare) {
            buffer = owner.allocate_pinned(bytes);
        }
    }

    /// A buffer for the next so many outputs.
    std::byte* add(const Note& note, std::size_t outputs)
    {
        if (d_spare.empty()) {
            d_spare.push_back(d_owner.allocate_pinned(d_bytes));
        }
        d_waiting.push_back({ note, outputs, std::move(d_spare.back()) });
        d_spare.pop_back();
        return d_waiting.back().buffer.get();
    }

    /// Calls read(note, buffer) for the outputs that have arrived.
    template <typename Reader>
    void take(std::size_t outputs, Reader read)
    {
        while (outputs > 0 && !d_waiting.empty()) {
            entry oldest = std::move(d_waiting.front());
            d_waiting.pop_front();
            outputs -= std::min(outputs, oldest.outputs);
            d_spare.push_back(oldest.buffer);
            read(oldest.note, static_cast<const std::byte*>(oldest.buffer.get()));
        }
    }

    void clear()
    {
        take(SIZE_MAX, [](const Note& /*note*/, const std::byte* /*buffer*/) {});
    }

private:
    struct entry {
        Note note;
        std::size_t outputs;
        memory buffer;
    };

    device& d_owner;
    const std::size_t d_bytes;
    std::deque<entry> d_waiting;
    std::vector<memory> d_spare;
};

} // namespace gr::gpudsp::stream
