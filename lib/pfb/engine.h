// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/samples.h"
#include "pfb/prototype.h"
#include "stream/device.h"
#include "stream/engine.h"

// The polyphase filter bank. A row is one output of every channel: each sample in the
// filter's span, times its tap, is added to the column (n + D + 1) mod M, where n counts
// the stream's samples, and the forward FFT of the M columns is the row.
namespace gr::gpudsp::pfb {

/// What stays fixed for an engine's life.
struct layout {
    sample_type input = sample_type::cf32;
    std::size_t channels = 0;
    std::size_t decimation = 0;
    std::size_t batch = 1;
    std::size_t width = 0; ///< the channel map's length
    bool streams = false;

    std::size_t point_bytes() const { return is_double(input) ? 16 : 8; }
    std::size_t output_ports() const { return streams ? batch * width : batch; }
    std::size_t output_bytes() const { return point_bytes() * (streams ? 1 : width); }
};

/// Consecutive rows to compute, for every input port.
struct row_range {
    stream::port_array in;  ///< what the filter would need before this counts as zero
    stream::port_array out; ///< where the first row goes
    std::size_t newest;     ///< the first row's last sample in `in`
    std::size_t column;     ///< that sample's column
    std::size_t rows;
};

/// This base keeps the stream's position; a derived engine filters and transforms.
/// Both setters must be called before the first process().
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t max_held() const final { return d_length - 1 + d_layout.decimation - 1; }
    stream::rational_rate rate() const final { return { 1, d_layout.decimation }; }
    double item_cost() const final { return d_item_cost; }
    void restart() final;

    void set_taps(const prototype& filter);
    /// `map` has the layout's width, and entries below its channels.
    void set_map(const std::vector<int>& map);
    const std::vector<int>& map() const { return d_map; }

protected:
    explicit engine(const layout& shape) : d_layout(shape) { restart(); }

    const layout& shape() const { return d_layout; }
    std::size_t length() const { return d_length; }
    /// Whether the outputs are vectors of all channels, in order.
    bool has_whole_rows() const { return d_whole_rows; }

    /// Computes the first rows of a range, at least one, and returns how many.
    virtual std::size_t compute(const row_range& range) = 0;
    virtual void load_taps(const prototype& filter) = 0;
    virtual void load_map() {}

private:
    const layout d_layout;
    std::vector<int> d_map;
    bool d_whole_rows = false;
    std::size_t d_length = 1;
    double d_item_cost = 1;
    std::size_t d_history = 0; ///< held samples that earlier rows have used
    std::size_t d_column = 0;  ///< of the next row's last sample
};

// For stream::make_engine().
std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work, const layout& shape);

} // namespace gr::gpudsp::pfb
