// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "card.h"
#include "report.h"

// What the sweep of random sizes asks of a family.
namespace gr::gpudsp::bench {

struct sized_job {
    /// Makes the engine for a size, and drops it.
    void (*make)(stream::queue& work, std::size_t size);
    /// Times it beside bare cuFFT, and checks its output.
    row (*measure)(card& device, const std::string& name, std::size_t size);
};

/// 50% overlap and 16 averages.
sized_job psd_of_any_size();
/// With a window and a shift.
sized_job fft_of_any_size();

} // namespace gr::gpudsp::bench
