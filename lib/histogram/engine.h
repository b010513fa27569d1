// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "histogram/grid.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::histogram {

struct layout {
    int channels;
    int columns;
    int levels;
    int first;
    int span;
    double min_db;
    double max_db;
    std::size_t spectra;
};

/// Counts into the outputs themselves, and keeps only the one that is unfinished.
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final
    {
        return (outputs + 1) * d_spectra - 1 - d_counted;
    }
    std::size_t max_held() const final { return 0; }
    stream::rational_rate rate() const final { return { 1, d_spectra }; }
    void restart() final { d_counted = 0; }

    /// Restarts too. The channels, columns and levels must stay as they are.
    void set(const layout& given);

protected:
    engine(const layout& given, stream::queue& work);

    stream::queue& work() { return d_work; }

private:
    virtual void clear(std::uint32_t* counts, std::size_t size) = 0;
    /// Adds `rows` spectra to consecutive histograms, `each` to one, of which the first
    /// has had `before` already.
    virtual void add(const grid& cells,
                     const float* power,
                     std::size_t rows,
                     std::size_t before,
                     std::size_t each,
                     std::uint32_t* counts) = 0;
    /// Turns counts into fractions in place, after adding `carried` to the first of them.
    virtual void finish(std::uint32_t* counts,
                        std::size_t size,
                        const std::uint32_t* carried,
                        std::size_t carried_size,
                        std::size_t spectra) = 0;

    stream::queue& d_work;
    stream::device_array<float> d_floors;
    stream::device_array<std::uint32_t> d_open;
    grid d_grid{};
    std::size_t d_spectra = 1;
    std::size_t d_counted = 0; ///< spectra in d_open
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::histogram
