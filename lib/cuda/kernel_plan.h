// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/compiler.h"
#include "planner/transform.h"

#include <gr-gpudsp/sample_type.h>

namespace gr::gpudsp::cuda {

/// A kernel with a transform inside it, as a family has chosen it. It takes two
/// arguments: its job, and the transform's tables.
struct kernel_plan {
    kernel_source source;
    const void* built_in = nullptr; ///< the kernel, if it needs no compiling
    planner::transform fft;
    int threads = 0; ///< in a thread block
    std::size_t shared_bytes = 0;
    unsigned cluster = 1; ///< thread blocks in one
};

/// "function<a, b>"
inline std::string instance(const std::string& function,
                            const std::vector<std::string>& arguments)
{
    std::string text = function;
    for (const std::string& argument : arguments) {
        text += (&argument == arguments.data() ? "<" : ", ") + argument;
    }
    return text + ">";
}

/// A sample type as a kernel's template argument.
inline std::string argument_for(sample_type type) { return std::to_string(int(type)); }

/// The later pass of column_pass.cuh.
kernel_plan plan_column_pass(const planner::transform& fft);

} // namespace gr::gpudsp::cuda
