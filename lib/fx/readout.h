// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/readout.h"

namespace gr::gpudsp::fx {

/// Turns totals over an average into outputs. Both engines end with it. Totals lie in
/// planes: one for each port, or two if it is complex, with the real parts first.
struct readout {
    psd::readout spectrum; ///< has no ports of its own
    std::byte* ports;
    std::size_t port_stride;
    bool is_complex;

    GPUDSP_HOST_DEVICE void
    put(std::size_t output, unsigned plane, unsigned bin, double sum) const
    {
        const std::size_t at = spectrum.position(output, bin);
        auto* port = reinterpret_cast<float*>(ports + (is_complex ? plane / 2 : plane) *
                                                          port_stride);
        port[is_complex ? 2 * at + plane % 2 : at] =
            spectrum.linear(bin, sum * spectrum.mean_scale);
    }
};

} // namespace gr::gpudsp::fx
