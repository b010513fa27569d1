// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <gnuradio/runtime_types.h>

#include <cstdint>

namespace gr::gpudsp::stream {

constexpr std::size_t max_ring_bytes = std::size_t(1) << 31;
/// GNU Radio's own size.
constexpr std::size_t usual_ring_bytes = std::size_t(1) << 16;

/// Refuses, under the argument `name`, a vector length for which GNU Radio would need a
/// ring of over 2 GiB. A ring is a whole number of both items and pages, so a long
/// vector of odd length needs a thousand items or so. `advice` ends the message.
void require_ring_fits(const std::string& name,
                       std::int64_t value,
                       std::size_t length,
                       std::size_t element_bytes,
                       const std::string& advice = "");

/// The items to ask of a ring for it to hold about `bytes`: even, and within the limit.
std::size_t ring_items(std::size_t bytes, std::size_t item_bytes);

/// The size of the ring that the runtime makes when it is asked for `items`.
std::size_t ring_bytes(std::size_t items, std::size_t item_bytes);

/// Keeps a ring pinned, once however many blocks use it, while the result lives.
/// Null if the ring cannot be pinned.
std::shared_ptr<void> pin_ring(device& hardware, const gr::buffer_sptr& ring);

} // namespace gr::gpudsp::stream
