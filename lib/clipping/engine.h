// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "clipping/counts.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::clipping {

struct layout {
    sample_type input = sample_type::cf32;
    std::size_t run = 1; ///< the samples in each output
};

/// Cuts the stream into runs; a derived engine counts into one open output.
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final
    {
        return outputs == 0 ? 0 : (outputs + 1) * d_run - 1 - d_counted;
    }
    std::size_t max_held() const final { return 0; }
    stream::rational_rate rate() const final { return { 1, d_run }; }
    void restart() final;

    std::size_t backlog() const final { return d_is_flushed ? 1 : 0; }
    bool can_flush() const final { return d_counted > 0 && !d_is_flushed; }
    void flush() final { d_is_flushed = d_counted > 0; }

protected:
    explicit engine(const layout& shape) : d_input(shape.input), d_run(shape.run) {}

    const sample_type d_input;

private:
    virtual void clear() = 0;
    virtual void add(const std::byte* samples, std::size_t count) = 0;
    virtual void read_out(counts* out) = 0;

    const std::size_t d_run;
    std::size_t d_counted = 0;
    bool d_is_flushed = false;
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::clipping
