// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "clipping/tally.h"
#include "stream/device.h"
#include "stream/engine.h"

namespace gr::gpudsp::clipping {

/// Cuts the stream into runs; a derived engine counts into one open tally.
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
    std::uint64_t decimation() const final { return d_run; }
    void restart() final;

    std::size_t backlog() const final { return d_is_flushed ? 1 : 0; }
    bool can_flush() const final { return d_counted > 0 && !d_is_flushed; }
    void flush() final { d_is_flushed = d_counted > 0; }

protected:
    engine(sample_type input, std::size_t run) : d_input(input), d_run(run) {}

    const sample_type d_input;

private:
    virtual void clear() = 0;
    virtual void add(const std::byte* samples, std::size_t count) = 0;
    virtual void read_out(tally* out) = 0;

    const std::size_t d_run;
    std::size_t d_counted = 0;
    bool d_is_flushed = false;
};

/// The engine for the device of `work`, with `run` samples in each output.
std::unique_ptr<engine>
make_engine(sample_type input, std::size_t run, stream::queue& work);

std::unique_ptr<engine> make_cpu_engine(sample_type input, std::size_t run);
std::unique_ptr<engine>
make_cuda_engine(sample_type input, std::size_t run, stream::queue& work);

} // namespace gr::gpudsp::clipping
