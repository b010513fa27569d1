// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/kernel_plan.h"
#include "cuda/runtime.h"

namespace gr::gpudsp::cuda {

/// A planned kernel on a card, with its tables.
class fft_kernel
{
public:
    /// All of the kernels, or none if one would need a compiler that is missing. Those
    /// that need compiling are compiled side by side.
    static std::vector<fft_kernel> load(stream::queue& work,
                                        const std::vector<kernel_plan>& plans);

    const kernel_plan& plan() const { return d_plan; }
    int size() const { return d_plan.fft.size; }
    int teams() const { return d_plan.fft.shape.teams; }

    /// How many of its thread blocks the card runs at once.
    std::size_t resident_blocks() const { return d_resident_blocks; }

    /// For a kernel that has a transform of its own for the plan's size.
    void set_tables(const std::vector<std::complex<double>>& tables);

    template <typename Job>
    void launch(dim3 blocks, const Job& job) const
    {
        launch_with(blocks, &job);
    }

private:
    fft_kernel(stream::queue& work,
               const kernel_plan& plan,
               const std::optional<machine_code>& code);

    void launch_with(dim3 blocks, const void* job) const;

    stream::queue* d_work;
    kernel_plan d_plan;
    std::shared_ptr<void> d_module;
    cudaFunction_t d_function = nullptr;
    std::size_t d_resident_blocks = 0;
    stream::device_array<std::byte> d_tables;
};

} // namespace gr::gpudsp::cuda
