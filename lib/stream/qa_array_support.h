// SPDX-License-Identifier: GPL-3.0-or-later
// Runs a block's process() as awkwardly as a caller may.
#pragma once

#include "stream/qa_flowgraph_support.h"

namespace gr::gpudsp::qa {

/// An array for each port, on the host or on a device, with NaN all around. They are
/// either the aligned rows of a matrix, or scattered and aligned only as their numbers.
class caller_arrays
{
public:
    /// A null `place` is the host.
    caller_arrays(device_with_queue* place,
                  const std::vector<port_type>& types,
                  std::size_t items,
                  random_source& random)
        : d_place(place)
    {
        const bool is_matrix = uniform(random, 0, 1) == 0;
        std::size_t end = 0;
        for (const port_type& type : types) {
            const std::size_t start =
                round_up(end + margin, margin) +
                (is_matrix ? 0 : type.number_bytes * uniform(random, 0, 40));
            end = start + items * type.item_bytes();
            d_spans.emplace_back(start, end);
        }
        d_host.assign(end + margin, poison);
        if (place != nullptr) {
            d_device = { *place->queue, d_host.size() };
        }
        send();
    }

    template <typename Void>
    std::vector<Void*> places()
    {
        std::vector<Void*> all;
        for (const auto& [start, end] : d_spans) {
            all.push_back((d_place != nullptr ? d_device.data() : d_host.data()) + start);
        }
        return all;
    }

    void fill(const std::vector<const std::byte*>& values)
    {
        for (std::size_t port = 0; port < d_spans.size(); ++port) {
            const auto [start, end] = d_spans[port];
            std::copy_n(values[port], end - start, d_host.data() + start);
        }
        send();
    }

    /// As a caller does who uses them for something else.
    void spoil()
    {
        std::fill(d_host.begin(), d_host.end(), poison);
        send();
    }

    /// Also checks that nothing around them was written.
    std::vector<bytes> contents() const
    {
        bytes all = d_place != nullptr
                        ? stream::fetch(*d_place->queue, d_device.data(), d_host.size())
                        : d_host;
        std::vector<bytes> ports;
        for (const auto& [start, end] : d_spans) {
            ports.emplace_back(all.data() + start, all.data() + end);
            std::fill(all.data() + start, all.data() + end, poison);
        }
        BOOST_TEST((all == bytes(all.size(), poison)), "the arrays' margins are whole");
        return ports;
    }

private:
    static constexpr std::size_t margin = 256;
    static constexpr std::byte poison{ 0xff };

    void send()
    {
        if (d_place == nullptr) {
            return;
        }
        d_device.assign(*d_place->queue, d_host);
        if (!d_place->queue->cuda_stream()) { // else the block itself must wait for it
            d_place->queue->finish();
        }
    }

    device_with_queue* d_place;
    std::vector<std::pair<std::size_t, std::size_t>> d_spans;
    bytes d_host;
    stream::device_array<std::byte> d_device;
};

/// One call of process(), on `items` items from `first` on. Appends to `outputs`.
inline void process_piece(block& subject,
                          device_with_queue* place,
                          const std::vector<bytes>& inputs,
                          std::size_t first,
                          std::size_t items,
                          bool last,
                          std::vector<bytes>& outputs,
                          random_source& random)
{
    std::vector<const std::byte*> values;
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        values.push_back(inputs[port].data() +
                         first * subject.input_types()[port].item_bytes());
    }
    caller_arrays in(place, subject.input_types(), items, random);
    in.fill(values);
    std::optional<caller_arrays> out;
    const auto allocate = [&](std::size_t room) {
        return out.emplace(place, subject.output_types(), room, random).places<void>();
    };
    const std::size_t count = subject.process(
        in.places<const void>(),
        items,
        allocate,
        { last, place != nullptr, place ? place->queue->cuda_stream().get() : nullptr });
    in.spoil();
    const std::vector<bytes> results = out->contents();
    outputs.resize(results.size());
    for (std::size_t port = 0; port < results.size(); ++port) {
        const std::size_t size = count * subject.output_types()[port].item_bytes();
        BOOST_REQUIRE_LE(size, results[port].size());
        outputs[port].insert(
            outputs[port].end(), results[port].data(), results[port].data() + size);
    }
}

/// What a block gives for arrays that are cut in up to `most_cuts` places. Some pieces
/// are tiny or empty, and each lies on the host or on the block's device.
inline std::vector<bytes> run_on_arrays(block& subject,
                                        const std::vector<bytes>& inputs,
                                        std::size_t most_cuts,
                                        random_source& random)
{
    std::size_t items = SIZE_MAX;
    for (std::size_t port = 0; port < inputs.size(); ++port) {
        items = std::min(items,
                         inputs[port].size() / subject.input_types()[port].item_bytes());
    }
    device_with_queue card(subject.device());
    std::vector<bytes> outputs;
    std::size_t done = 0;
    for (std::size_t left = uniform(random, 0, most_cuts) + 1; left-- > 0;) {
        const std::size_t longest =
            std::min(items - done, uniform(random, 0, 2) == 0 ? 3 : items);
        const std::size_t count = left == 0 ? items - done : uniform(random, 0, longest);
        const bool on_device = subject.device() != "cpu" && uniform(random, 0, 1) == 0;
        process_piece(subject,
                      on_device ? &card : nullptr,
                      inputs,
                      std::exchange(done, done + count),
                      count,
                      left == 0,
                      outputs,
                      random);
    }
    return outputs;
}

} // namespace gr::gpudsp::qa
