// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace gr::gpudsp {

struct gpu_info {
    int index = 0;
    std::string name;
    std::size_t memory_bytes = 0;
    std::string compute_capability;
    /// Why this build cannot use the GPU; empty if it can.
    std::string problem;
};

std::string version();

/// "cpu", and "cuda" if the CUDA engines were built.
std::vector<std::string> backends();

std::vector<gpu_info> gpus();

/// Why no GPU is usable; empty if one is.
std::string cuda_problem();

/// Why kernels cannot be compiled at run time, which leaves sizes other than powers of
/// two to cuFFT; empty if they can.
std::string compiler_problem();

} // namespace gr::gpudsp
