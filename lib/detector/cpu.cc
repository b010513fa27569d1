// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/cell_loop.h"
#include "detector/engine.h"
#include "detector/stages.h"

namespace gr::gpudsp::detector {
namespace {

GPUDSP_ALSO_FOR("avx2")
GPUDSP_WITH_CALLEES void search(const batch& job) { run_stages(job, cell_loop{}); }

} // namespace

std::unique_ptr<engine>
make_cpu_engine(stream::queue& work, const layout& shape, std::size_t usual_count)
{
    return std::make_unique<engine>(work, shape, usual_count, search);
}

} // namespace gr::gpudsp::detector
