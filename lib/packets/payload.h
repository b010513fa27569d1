// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "packets/packet.h"

namespace gr::gpudsp::packets {

/// Reads a name such as ci16_be or ci12. With no suffix, the order is `is_big_endian`.
/// Throws std::invalid_argument.
payload_format format_named(const std::string& name, bool is_big_endian);

/// The whole samples in a packet, or 0 if what is left over cannot be padding.
std::size_t samples_in(const packet& data, const payload_format& format, bool is_padded);

/// Writes `count` samples from the `first` on, as the format's type at full scale 1.
void unpack(const payload_format& format,
            byte_view payload,
            std::size_t first,
            std::size_t count,
            void* out);

void fill_with_silence(sample_type type, std::size_t count, void* out);

} // namespace gr::gpudsp::packets
