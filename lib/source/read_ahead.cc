// SPDX-License-Identifier: GPL-3.0-or-later
#include "source/read_ahead.h"

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>

namespace gr::gpudsp::source {

void read_ahead::watch(const gr::buffer_sptr& ring)
{
    forget();
    if (ring->get_mapping_type() != gr::buffer_mapping_type::double_mapped) {
        return; // another module's buffer, whose items may be anywhere
    }
    d_ring = ring;
    for (std::size_t n = 0; n < ring->nreaders(); ++n) {
        const gr::block_detail_sptr user = ring->reader(n)->link()->detail();
        for (int port = 0; port < user->ninputs(); ++port) {
            if (user->input(port).get() == ring->reader(n)) {
                d_readers.push_back(user->input(port));
            }
        }
    }
}

std::size_t read_ahead::items() const
{
    std::uint64_t most = 0;
    for (const gr::buffer_reader_sptr& reader : d_readers) {
        const std::uint64_t written = d_ring->nitems_written();
        most = std::max(most, written - std::min(written, reader->nitems_read()));
    }
    return most;
}

const std::byte* read_ahead::newest(std::size_t count) const
{
    // The ring's second mapping lies behind the first.
    return static_cast<const std::byte*>(d_ring->write_pointer()) +
           (d_ring->bufsize() - count) * d_ring->get_sizeof_item();
}

void read_ahead::forget()
{
    d_readers.clear();
    d_ring.reset();
}

} // namespace gr::gpudsp::source
