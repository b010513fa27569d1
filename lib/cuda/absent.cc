// SPDX-License-Identifier: GPL-3.0-or-later
// GPU discovery in a build without CUDA.

#include "cuda/discovery.h"

#include <stdexcept>

namespace gr::gpudsp::cuda {

int count_gpus(std::string& problem)
{
    problem = gpu_problem(0);
    return 0;
}

std::string gpu_problem(int /*index*/)
{
    return "this build has no CUDA engines; build again with nvcc on PATH";
}

std::string compiler_problem() { return gpu_problem(0); }

gpu_info describe_gpu(int index) { throw std::runtime_error(gpu_problem(index)); }

std::shared_ptr<stream::device> open_gpu(int index)
{
    throw std::runtime_error(gpu_problem(index));
}

} // namespace gr::gpudsp::cuda
