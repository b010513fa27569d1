// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "cuda/divisor.cuh"

namespace gr::gpudsp::pfb {

/// Where a launch's mapped channels go.
template <typename Real>
struct output_map {
    std::byte* ports;
    std::size_t port_stride;
    const int* slots; ///< where each mapped channel lies in a transformed row
    cuda::divisor width;
    bool streams;
    bool whole_rows; ///< vectors of all channels, in order

    __device__ cuda::complex<Real>* at(unsigned input, unsigned row, unsigned entry) const
    {
        const unsigned port = streams ? input * width.value() + entry : input;
        return reinterpret_cast<cuda::complex<Real>*>(ports + port * port_stride) +
               (streams ? row : std::size_t(row) * width.value() + entry);
    }
};

} // namespace gr::gpudsp::pfb
