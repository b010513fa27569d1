// SPDX-License-Identifier: GPL-3.0-or-later
// The detector on a GPU: each shared stage is a kernel over all tiles of a batch. The
// last writes its segments straight into pinned memory, so noise does not cross the bus.

#include "cuda/cells.cuh"
#include "detector/engine.h"
#include "detector/stages.h"

namespace gr::gpudsp::detector {

std::unique_ptr<engine>
make_cuda_engine(stream::queue& work, const layout& shape, std::size_t usual_count)
{
    return std::make_unique<engine>(work, shape, usual_count, [&work](const batch& job) {
        run_stages(job, cuda::cell_runner{ work });
    });
}

} // namespace gr::gpudsp::detector
