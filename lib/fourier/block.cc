// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/block.h"

#include "common/fast_sizes.h"
#include "fourier/options.h"

namespace gr::gpudsp::fourier {
namespace {

/// What the two blocks share.
class transform_block : public stream::block
{
protected:
    transform_block(const block_options& given, const layout& shape)
        : stream::block(given),
          d_shape(shape),
          d_engine(attach(new_engine(shape, slice_outputs())))
    {}

    const layout d_shape;
    engine& d_engine;
};

class fft_impl final : public fft, public transform_block
{
public:
    fft_impl(const options& given, const settings& checked)
        : gr::block("fft",
                    stream::ports(1, checked.shape.input_bytes()),
                    stream::ports(1, checked.shape.output_bytes())),
          transform_block(given, checked.shape)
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
    fft2d_impl(const options& given, const settings& checked)
        : gr::block("fft2d",
                    stream::ports(1, checked.shape.input_bytes()),
                    stream::ports(1, checked.shape.output_bytes())),
          transform_block(given, checked.shape)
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
