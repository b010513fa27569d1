// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <random>
#include <vector>

namespace gr::gpudsp::bench {

/// Fills spectra with noise of 16 averages, whose mean is 1.
inline void fill_with_averaged_noise(std::vector<float>& power, std::mt19937& random)
{
    std::vector<float> period(1000003); // a prime, so that no two spectra are alike
    std::gamma_distribution<float> averaged(16, 1.0F / 16);
    std::generate(period.begin(), period.end(), [&] { return averaged(random); });
    for (std::size_t n = 0; n < power.size(); ++n) {
        power[n] = period[n % period.size()];
    }
}

} // namespace gr::gpudsp::bench
