// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/samples.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::fourier {

/// What stays fixed for an engine's life. A one-dimensional transform has one row.
struct layout {
    sample_type input = sample_type::cf32;
    std::size_t rows = 1;
    std::size_t cols = 1;
    bool forward = true;
    bool shift = false;

    std::size_t points() const { return rows * cols; }
    std::size_t input_bytes() const { return points() * sample_bytes(input); }
    std::size_t point_bytes() const { return is_double(input) ? 16 : 8; }
    std::size_t output_bytes() const { return points() * point_bytes(); }

    /// For cuFFT and FFTW.
    std::vector<int> dimensions() const
    {
        if (rows == 1 || cols == 1) {
            return { static_cast<int>(points()) };
        }
        return { static_cast<int>(rows), static_cast<int>(cols) };
    }

    /// Along an axis of this length, point n of the transform's input is sample
    /// n + input_rotation(), and bin k is put out at k + output_rotation(), modulo the
    /// length.
    std::size_t input_rotation(std::size_t length) const
    {
        return shift && !forward ? length / 2 : 0;
    }
    std::size_t output_rotation(std::size_t length) const
    {
        return shift && forward ? length / 2 : 0;
    }
};

/// Transforms each item on its own, so it has no state but the window.
class engine : public stream::engine
{
public:
    std::size_t input_limit(std::size_t outputs) const final { return outputs; }
    std::size_t max_held() const final { return 0; }
    stream::rational_rate rate() const final { return {}; }
    void restart() final {}

    /// A factor for each column, or none.
    virtual void set_window(const std::vector<double>& window) = 0;
};

// For stream::make_engine(). An engine's plans suit calls of up to `usual_count`
// vectors, and serve any others.
std::unique_ptr<engine>
make_cpu_engine(stream::queue& work, const layout& shape, std::size_t usual_count);
std::unique_ptr<engine>
make_cuda_engine(stream::queue& work, const layout& shape, std::size_t usual_count);

} // namespace gr::gpudsp::fourier
