// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/cell_loop.h"
#include "totals/engine.h"

namespace gr::gpudsp::totals {
namespace {

GPUDSP_ALSO_FOR("avx2")
GPUDSP_WITH_CALLEES void add_all(const add_spectra<cell_loop::lanes>& stage)
{
    cell_loop()(stage, 1, divide_up(stage.channels, cell_loop::lanes));
}

/// Each stage first waits for the queue, which clears and reads the same memory.
class cpu_engine final : public engine
{
public:
    cpu_engine(stream::queue& work, const layout& shape) : engine(work, shape) {}

private:
    void add(const float* spectra, int count) override
    {
        d_work.finish();
        add_all({ spectra,
                  d_channels,
                  count,
                  channel_totals(d_open.get(), d_channels),
                  d_row_peaks.data() });
    }
    void run(const draw_row& stage, int columns) override
    {
        d_work.finish();
        cell_loop()(stage, 1, columns);
    }
    void run(const merge_rows& stage) override
    {
        d_work.finish();
        cell_loop()(stage, 1, stage.columns);
    }
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cpu_engine>(work, shape);
}

} // namespace gr::gpudsp::totals
