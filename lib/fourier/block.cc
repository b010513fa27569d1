// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/fast_sizes.h"
#include "fourier/options.h"

namespace gr::gpudsp::fourier {
namespace {

/// What the two blocks share.
class transform_block : public stream::block
{
public:
    static stream::ports ports_of(const settings& checked)
    {
        const layout& s = checked.shape;
        return { { stream::samples(s.input, { s.points() }) },
                 { { 'c', s.point_bytes(), { s.points() } } } };
    }

protected:
    transform_block(const block_options& given,
                    const layout& shape,
                    const stream::ports& sides)
        : stream::block(given, sides),
          d_shape(shape),
          d_engine(attach(new_engine(shape, slice_outputs())))
    {}

    const layout d_shape;
    engine& d_engine;
};

class fft_impl final : public fft, public transform_block
{
public:
    fft_impl(const options& given, const settings& checked, const stream::ports& sides)
        : gr::block("fft", sides.inputs(), sides.outputs()),
          transform_block(given, checked.shape, sides)
    {
        warn_of_slow_sizes(*d_logger, { { "size", d_shape.cols } });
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
};

class fft2d_impl final : public fft2d, public transform_block
{
public:
    fft2d_impl(const options& given, const settings& checked, const stream::ports& sides)
        : gr::block("fft2d", sides.inputs(), sides.outputs()),
          transform_block(given, checked.shape, sides)
    {
        warn_of_slow_sizes(*d_logger,
                           { { "rows", d_shape.rows }, { "cols", d_shape.cols } });
    }
};

} // namespace
} // namespace gr::gpudsp::fourier

namespace gr::gpudsp {

fft::sptr fft::make(const options& given)
{
    return stream::make_block<fourier::fft_impl, fourier::settings>(given);
}

fft2d::sptr fft2d::make(const options& given)
{
    return stream::make_block<fourier::fft2d_impl, fourier::settings>(given);
}

} // namespace gr::gpudsp
