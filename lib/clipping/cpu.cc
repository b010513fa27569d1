// SPDX-License-Identifier: GPL-3.0-or-later
#include "clipping/engine.h"

namespace gr::gpudsp::clipping {
namespace {

GPUDSP_ALSO_FOR("avx2")
GPUDSP_WITH_CALLEES tally counted(tally sum,
                                  sample_type input,
                                  const std::byte* samples,
                                  std::size_t count)
{
    with_sample_type(input, [&](auto* null) {
        for (std::size_t n = 0; n < count; ++n) {
            sum.count(reinterpret_cast<decltype(null)>(samples)[n]);
        }
    });
    sum.samples += std::uint32_t(count);
    return sum;
}

class cpu_engine final : public engine
{
public:
    cpu_engine(sample_type input, std::size_t run) : engine(input, run) {}

private:
    void clear() override { d_open = {}; }
    void add(const std::byte* samples, std::size_t count) override
    {
        d_open = counted(d_open, d_input, samples, count);
    }
    void read_out(tally* out) override { *out = d_open; }

    tally d_open;
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(sample_type input, std::size_t run)
{
    return std::make_unique<cpu_engine>(input, run);
}

} // namespace gr::gpudsp::clipping
