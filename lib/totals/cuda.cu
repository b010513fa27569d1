// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/cells.cuh"
#include "totals/engine.h"

namespace gr::gpudsp::totals {
namespace {

class cuda_engine final : public engine
{
public:
    cuda_engine(stream::queue& work, const layout& shape)
        : engine(work, shape), d_run{ work }
    {}

private:
    void add(const float* spectra, int count) override
    {
        d_run(add_spectra<1>{ spectra,
                              d_channels,
                              count,
                              channel_totals(d_open.get(), d_channels),
                              d_row_peaks.data() },
              1,
              d_channels);
    }
    void run(const draw_row& stage, int columns) override { d_run(stage, 1, columns); }
    void run(const merge_rows& stage) override { d_run(stage, 1, stage.columns); }

    const cuda::cell_runner d_run;
};

} // namespace

std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cuda_engine>(work, shape);
}

} // namespace gr::gpudsp::totals
