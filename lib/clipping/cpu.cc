// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"

#include <algorithm>
#include <limits>

namespace gr::gpudsp::clipping {
namespace {

/// Whether any part may count. This is several times faster than counting.
template <typename Sample>
bool comes_near_limit(const Sample* samples, std::size_t count)
{
    using number = typename Sample::number;
    constexpr bool is_float = std::is_floating_point_v<number>;
    constexpr double top = is_float ? 1 : std::numeric_limits<number>::max();
    constexpr double bottom = is_float ? -1 : std::numeric_limits<number>::min();
    constexpr double margin = (top - bottom) / 50;
    const auto* parts = reinterpret_cast<const number*>(samples);
    // A flag as wide as the numbers lets the loop fill whole vectors.
    std::conditional_t<is_float, int, number> found = 0;
    for (std::size_t n = 0; n < count * Sample::parts; ++n) {
        found |=
            (parts[n] >= number(top - margin)) | (parts[n] <= number(bottom + margin));
    }
    return found != 0;
}

GPUDSP_ALSO_FOR("avx2")
GPUDSP_WITH_CALLEES counts counted(counts sum,
                                   sample_type input,
                                   const std::byte* bytes,
                                   std::size_t count)
{
    constexpr std::size_t stretch = 1024;
    with_sample_type(input, [&](auto* null) {
        const auto* samples = reinterpret_cast<decltype(null)>(bytes);
        for (std::size_t first = 0; first < count; first += stretch) {
            const std::size_t end = std::min(first + stretch, count);
            if (comes_near_limit(samples + first, end - first)) {
                for (std::size_t n = first; n < end; ++n) {
                    sum.count(samples[n]);
                }
            }
        }
    });
    sum.samples += std::uint32_t(count);
    return sum;
}

class cpu_engine final : public engine
{
public:
    explicit cpu_engine(const layout& shape) : engine(shape) {}

private:
    void clear() override { d_open = {}; }
    void add(const std::byte* samples, std::size_t count) override
    {
        d_open = counted(d_open, d_input, samples, count);
    }
    void read_out(counts* out) override { *out = d_open; }

    counts d_open;
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& /*work*/, const layout& shape)
{
    return std::make_unique<cpu_engine>(shape);
}

} // namespace gr::gpudsp::clipping
