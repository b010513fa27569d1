// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/discovery.h"
#include "stream/device.h"

namespace gr::gpudsp::stream {

/// Makes a family's engine for the device of `work`. The family is the namespace of
/// `shape`, and has a make_cpu_engine() and a make_cuda_engine() with these arguments.
template <typename Layout, typename... More>
auto make_engine(queue& work, const Layout& shape, const More&... more)
{
    if constexpr (cuda::built) {
        if (work.owner().type() == device::kind::cuda) {
            return make_cuda_engine(work, shape, more...);
        }
    }
    return make_cpu_engine(work, shape, more...);
}

} // namespace gr::gpudsp::stream
