// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"

#include <vector>

namespace gr::gpudsp::cuda {

/// How much to pass through cuFFT at once, where kernels run before or after it.
std::size_t tile_bytes(stream::queue& work);

/// cuFFT, for complex transforms in batches of any size. The scheduler rarely repeats a
/// batch size, so there is a fixed ladder of plans, made at once, with one work area.
class library_fft
{
public:
    /// Plans row-major transforms with the dimensions `shape`, `largest_batch` at most
    /// in one launch.
    library_fft(stream::queue& work,
                const std::vector<int>& shape,
                bool double_precision,
                std::size_t largest_batch);

    /// Transforms at least `count` vectors in place, with one plan. `data` must have
    /// room for the largest batch, and what lies behind `count` is overwritten.
    void in_place(void* data, std::size_t count, bool forward = true);

    /// Transforms exactly `count` vectors, however many. `in` may be `out`, and is
    /// otherwise left as it is.
    void exactly(const void* in, void* out, std::size_t count, bool forward = true);

private:
    struct plan {
        std::size_t batch = 0;
        std::shared_ptr<int> handle;
    };

    void execute(const plan& chosen, const void* in, void* out, bool forward);

    stream::queue& d_work;
    bool d_double;
    std::size_t d_vector_bytes;
    stream::memory d_work_area;
    std::vector<plan> d_plans; ///< the largest batch first, down to 1
};

} // namespace gr::gpudsp::cuda
