// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>

namespace gr::gpudsp::source {

/// Whether the one block that reads a source has ended. The scheduler asks that only when
/// the ring is full, so a slow or silent source must ask in work(), or never end.
inline bool downstream_is_done(const gr::block& source)
{
    const gr::buffer_sptr ring = source.detail()->output(0);
    const gr::thread::scoped_lock lock(*ring->mutex());
    return ring->nreaders() == 1 && ring->done();
}

} // namespace gr::gpudsp::source
