// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"
#include "cuda/launch.cuh"

namespace gr::gpudsp::cuda {

/// A thread owns one cell of one line, and shares nothing with the others.
template <typename Stage>
__global__ void run_cells(const __grid_constant__ Stage stage, unsigned cells)
{
    if (const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x; cell < cells) {
        stage(int(blockIdx.y), int(cell));
    }
}

/// Runs stages that the CPU engine calls in a plain loop: stage(line, cell).
struct cell_runner {
    static constexpr int lanes = 1; ///< the channels that one call takes
    stream::queue& work;

    template <typename Stage>
    void operator()(const Stage& stage, unsigned lines, unsigned cells) const
    {
        // Few, so that a thousand channels still spread over many multiprocessors.
        constexpr unsigned threads = 64;
        launch(run_cells<Stage>,
               work,
               dim3(divide_up(cells, threads), lines),
               threads,
               0,
               stage,
               cells);
    }
};

} // namespace gr::gpudsp::cuda
