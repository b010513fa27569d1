// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/arguments.h"
#include "common/fast_sizes.h"
#include "fft/engine.h"
#include "stream/rings.h"

#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/fft2d.h>

namespace gr::gpudsp {
namespace {

constexpr std::int64_t largest_size = 1 << 24;
constexpr std::int64_t largest_matrix = 1 << 25;

void require_rings_fit(const std::string& name, const fourier::layout& shape)
{
    // The input's ring may be the larger: smaller items need more of them to fill pages.
    for (const std::size_t bytes : { shape.point_bytes(), sample_bytes(shape.input) }) {
        stream::require_ring_fits(
            name, std::int64_t(shape.points()), shape.points(), bytes);
    }
}

void check_window(const std::vector<double>& window, const fourier::layout& shape)
{
    if (!window.empty() && window.size() != shape.cols) {
        refuse("window",
               describe(window),
               "must have " + std::to_string(shape.cols) + " values (size), or none");
    }
    require_finite("window", window);
    if (!is_double(shape.input)) {
        require_finite("window", std::vector<float>(window.begin(), window.end()));
    }
}

/// What the two blocks share.
class transform_block : public stream::block
{
protected:
    transform_block(const block_options& given, const fourier::layout& shape)
        : stream::block(given),
          d_engine(attach(fourier::make_engine(shape, slice_outputs(), compute_queue())))
    {}

    fourier::engine& d_engine;
};

class fft_impl final : public fft, public transform_block
{
public:
    fft_impl(const options& given, const fourier::layout& shape)
        : gr::block("fft",
                    stream::ports(1, shape.input_bytes()),
                    stream::ports(1, shape.output_bytes())),
          transform_block(given, shape),
          d_shape(shape)
    {
        warn_of_slow_sizes(*d_logger, { { "size", shape.cols } });
        if (!given.window.empty()) {
            d_engine.set_window(given.window);
        }
    }

    bool set_window(const std::vector<double>& window) override
    {
        check_window(window, d_shape);
        post("window", [this, window] { d_engine.set_window(window); });
        return true;
    }

private:
    const fourier::layout d_shape;
};

class fft2d_impl final : public fft2d, public transform_block
{
public:
    fft2d_impl(const options& given, const fourier::layout& shape)
        : gr::block("fft2d",
                    stream::ports(1, shape.input_bytes()),
                    stream::ports(1, shape.output_bytes())),
          transform_block(given, shape)
    {
        warn_of_slow_sizes(*d_logger, { { "rows", shape.rows }, { "cols", shape.cols } });
    }
};

} // namespace

fft::sptr fft::make(const options& given)
{
    const fourier::layout shape{ given.input,
                                 1,
                                 in_range("size", given.size, 1, largest_size),
                                 given.forward,
                                 given.shift };
    require_rings_fit("size", shape);
    check_window(given.window, shape);
    return gnuradio::make_block_sptr<fft_impl>(given, shape);
}

fft2d::sptr fft2d::make(const options& given)
{
    const fourier::layout shape{ given.input,
                                 in_range("rows", given.rows, 1, largest_size),
                                 in_range("cols", given.cols, 1, largest_size),
                                 given.forward,
                                 given.shift };
    in_range("rows*cols", given.rows * given.cols, 1, largest_matrix);
    require_rings_fit("rows*cols", shape);
    return gnuradio::make_block_sptr<fft2d_impl>(given, shape);
}

} // namespace gr::gpudsp
