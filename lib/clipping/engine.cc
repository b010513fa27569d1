// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"

#include "cuda/discovery.h"

#include <algorithm>

namespace gr::gpudsp::clipping {

stream::progress
engine::process(stream::port_array in, std::size_t count, stream::port_array out)
{
    stream::progress done;
    while (true) {
        if (d_counted == d_run || (d_is_flushed && out.room > 0)) {
            read_out(out.port<tally>(0) + done.produced++);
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

std::unique_ptr<engine>
make_engine(sample_type input, std::size_t run, stream::queue& work)
{
    if constexpr (cuda::built) {
        if (work.owner().type() == stream::device::kind::cuda) {
            return make_cuda_engine(input, run, work);
        }
    }
    return make_cpu_engine(input, run);
}

} // namespace gr::gpudsp::clipping
