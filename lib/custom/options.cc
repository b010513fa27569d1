// SPDX-License-Identifier: GPL-3.0-or-later
#include "custom/options.h"

#include "common/arguments.h"
#include "stream/port_shape.h"
#include "stream/rings.h"

namespace gr::gpudsp::custom {
namespace {

constexpr std::size_t most_ports = 4096;
/// Of all inputs' items for one output, with their history.
constexpr std::size_t most_held_bytes = 512 * mebibyte;

void check_ports(const std::string& name,
                 const std::vector<port_type>& side,
                 std::size_t fewest)
{
    if (side.size() < fewest || side.size() > most_ports) {
        refuse(name,
               describe(side),
               "must list " + std::to_string(fewest) + " to 4096 ports");
    }
    for (std::size_t port = 0; port < side.size(); ++port) {
        const std::string entry = name + "[" + std::to_string(port) + "]";
        const std::size_t number = in_range(
            entry + "'s number_bytes", std::int64_t(side[port].number_bytes), 1, 16);
        std::size_t length = 1;
        for (const std::size_t extent : side[port].shape) {
            length *= in_range(entry + "'s length",
                               std::int64_t(extent),
                               1,
                               std::int64_t(most_held_bytes / number / length));
        }
        stream::require_ring_fits(
            entry + "'s length", std::int64_t(length), length, number);
    }
}

} // namespace

settings::settings(const array_block_options& given)
{
    if (!given.function) {
        refuse("function", "<empty>", "must be callable");
    }
    check_ports("inputs", given.inputs, 1);
    check_ports("outputs", given.outputs, 0);
    const stream::port_shape in(given.inputs);
    const auto most = std::int64_t(
        std::max<std::size_t>(most_held_bytes / in.ports() / in.widest(), 1));
    const std::string note = "one output may need up to 512 MiB of input";
    shape = { given.inputs,
              given.outputs,
              in_range("decimation", given.decimation, 1, most, note),
              in_range("history", given.history, 0, most - given.decimation, note) };
}

} // namespace gr::gpudsp::custom
