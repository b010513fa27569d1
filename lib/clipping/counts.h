// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/samples.h"

#include <cmath>

namespace gr::gpudsp::clipping {

/// Clipping piles samples up at full scale, while a signal that is merely strong, or
/// floats on another scale, are about as dense just below it. So both are counted, by the
/// larger of a sample's I and Q.
struct counts {
    std::uint32_t samples = 0;
    std::uint32_t at_limit = 0; ///< from 127/128 of full scale, the last code of 8 bits
    std::uint32_t below = 0;    ///< from 125/128 to there

    template <typename Sample>
    GPUDSP_INLINE void count(const Sample& sample)
    {
        const float i = fabsf(sample.template value<float>(0));
        const float q = fabsf(sample.template value<float>(1));
        const float peak = i > q ? i : q;
        // Complex floats on the unit circle are a tone of 0 dBFS, and are whole.
        constexpr bool may_touch =
            std::is_floating_point_v<typename Sample::number> && Sample::parts == 2;
        const bool is_cut = !may_touch || i * i + q * q > 1.01F;
        // Some drivers divide by 32767, and HackRF's by 127, which takes the lowest code
        // past -1.
        const bool is_in_scale = (peak <= 1.001F) | (fabsf(peak - 128.0F / 127) < 1e-5F);
        at_limit += (peak >= 127.0F / 128) & is_in_scale & is_cut;
        below += (peak >= 125.0F / 128) & (peak < 127.0F / 128);
    }
};

} // namespace gr::gpudsp::clipping
