// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <gr-gpudsp/info.h>

// What code that is built with or without CUDA may ask of it.
// discovery.cu answers where there is CUDA, and absent.cc where there is none.
namespace gr::gpudsp::cuda {

/// Guards, with `if constexpr`, the use of anything that only a CUDA build defines.
constexpr bool built = GPUDSP_WITH_CUDA;

/// Sets `problem` if it returns 0.
int count_gpus(std::string& problem);

/// Why this build cannot use a GPU; empty if it can.
std::string gpu_problem(int index);

/// Why kernels cannot be compiled at run time; empty if they can.
std::string compiler_problem();

/// Loads cuFFT, or says why it cannot. Only a CUDA build defines it.
std::string library_fft_problem();

gpu_info describe_gpu(int index);

std::shared_ptr<stream::device> open_gpu(int index);

/// The memory in use on a queue's GPU, by anyone. Only a CUDA build defines it.
std::size_t used_bytes(stream::queue& work);

} // namespace gr::gpudsp::cuda
