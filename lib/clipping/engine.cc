// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"

#include <algorithm>

namespace gr::gpudsp::clipping {

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    stream::progress done;
    while (true) {
        if (d_counted == d_run || (d_is_flushed && out.room > 0)) {
            read_out(out.port<counts>(0) + done.produced++);
            restart();
        }
        if (done.consumed == count) {
            return done;
        }
        if (d_counted == 0) {
            clear();
        }
        const std::size_t taken = std::min(count - done.consumed, d_run - d_counted);
        add(in.data + done.consumed * sample_bytes(d_input), taken);
        done.consumed += taken;
        d_counted += taken;
    }
}

void engine::restart()
{
    d_counted = 0;
    d_is_flushed = false;
}

} // namespace gr::gpudsp::clipping
