// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/column_pass.cuh"
#include "cuda/fft_kernel.h"

namespace gr::gpudsp::cuda {

/// Launches the kernels that plan_large_fft() chose. The bins may be put out rotated, and
/// each pass does that by its own digit of the rotation.
class large_fft
{
public:
    large_fft(const std::vector<fft_kernel>& passes, int size, int rotation = 0)
        : d_passes(passes), d_size(size), d_rotation(rotation)
    {}

    /// For the job of the first pass, which the family launches.
    first_columns first() const
    {
        const int height = d_passes.front().size();
        const int last = d_passes.back().size();
        const int width = d_size / height;
        return { width,
                 divide_up(width, d_passes.front().teams()),
                 last,
                 width / last,
                 d_rotation % height };
    }

    /// `sign` is that of the imaginary parts that are put out.
    void launch_rest(complex<float>* data, unsigned vectors, float sign = 1) const
    {
        int done = d_passes.front().size();
        for (auto pass = d_passes.begin() + 1; pass != d_passes.end(); ++pass) {
            const int length = done * pass->size();
            const unsigned tiles = divide_up(done, pass->teams());
            pass->launch(vectors * (d_size / length) * tiles,
                         column_job{ data,
                                     done,
                                     tiles,
                                     length,
                                     d_rotation % length / done,
                                     d_rotation % done,
                                     length == d_size ? sign : 1 });
            done = length;
        }
    }

private:
    const std::vector<fft_kernel>& d_passes;
    int d_size;
    int d_rotation;
};

} // namespace gr::gpudsp::cuda
