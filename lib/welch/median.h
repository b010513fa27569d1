// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/device.h"
#include "stream/engine.h"

// gpudsp.welch: the PSD's engine on the rows of an array, and the median of its segments.
namespace gr::gpudsp::welch {

struct layout {
    std::size_t sample_bytes = 0;
    std::size_t bins = 0;
};

/// Gives each row's median of the spectra that another engine computes, bin by bin. This
/// base gathers them on the device, a few rows at a time; a derived engine selects.
class median_engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t most_outputs(std::size_t count) const final;
    std::size_t max_held() const final { return d_spectra.max_held(); }
    stream::rational_rate rate() const final;
    double item_cost() const final { return d_spectra.item_cost(); }
    void restart() final;

    /// Must come before a stream, of `rows` rows that give `per_row` spectra each.
    void prepare(std::size_t rows, std::size_t per_row);
    /// Frees the room for the spectra, if a long row has made it large.
    void release();

protected:
    median_engine(stream::queue& work, const layout& shape, stream::engine& spectra)
        : d_work(work),
          d_bins(shape.bins),
          d_sample_bytes(shape.sample_bytes),
          d_spectra(spectra)
    {}

    stream::queue& d_work;
    const std::size_t d_bins;

private:
    /// `power` is [rows][per_row][bins], and never negative. A NaN makes its median NaN.
    virtual void
    select(const float* power, std::size_t rows, std::size_t per_row, float* medians) = 0;

    const std::size_t d_sample_bytes;
    stream::engine& d_spectra;
    stream::device_array<float> d_power;
    std::size_t d_allocated = 0; ///< spectra
    std::size_t d_per_row = 1;
    std::size_t d_capacity = 0; ///< spectra of whole rows
    std::size_t d_filled = 0;
};

// For stream::make_engine().
std::unique_ptr<median_engine>
make_cpu_engine(stream::queue& work, const layout& shape, stream::engine* spectra);
std::unique_ptr<median_engine>
make_cuda_engine(stream::queue& work, const layout& shape, stream::engine* spectra);

} // namespace gr::gpudsp::welch
