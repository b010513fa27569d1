// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "psd/engine.h"
#include "stream/pipeline.h"
#include "welch/median.h"

#include <gr-gpudsp/block.h>

namespace gr::gpudsp::welch {

/// Welch's estimate for each row of an array, with its bins in SciPy's order. It is no
/// block, so that no ring limits its size and it logs nothing. One thread uses it at a
/// time, and has checked the arguments.
class estimator
{
public:
    estimator(const std::string& device, const psd::layout& shape, bool takes_median);

    std::string device() const { return d_device->name(); }

    /// Throws std::invalid_argument for a window that cannot be used.
    void set_window(const window_spec& window);

    /// Reads `rows` rows of `length` samples, and writes a spectrum for each to `out`.
    void run(const void* samples,
             std::size_t rows,
             std::size_t length,
             psd::units units,
             void* out,
             const process_options& how);

private:
    const psd::layout d_shape;

    // Each of these uses those above it.
    const std::shared_ptr<stream::device> d_device;
    const std::unique_ptr<stream::queue> d_work;
    const std::unique_ptr<psd::engine> d_spectra;
    const std::unique_ptr<median_engine> d_medians; ///< null for the mean
    stream::pipeline d_pipeline;
};

} // namespace gr::gpudsp::welch
