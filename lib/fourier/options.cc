// SPDX-License-Identifier: GPL-3.0-or-later
#include "fourier/options.h"

#include "common/arguments.h"
#include "stream/rings.h"

namespace gr::gpudsp::fourier {
namespace {

constexpr std::int64_t largest_size = 1 << 24;
constexpr std::int64_t largest_matrix = 1 << 25;

void require_rings_fit(const std::string& name, const layout& shape)
{
    // The input's ring may be the larger: smaller items need more of them to fill pages.
    for (const std::size_t bytes : { shape.point_bytes(), sample_bytes(shape.input) }) {
        stream::require_ring_fits(
            name, std::int64_t(shape.points()), shape.points(), bytes);
    }
}

} // namespace

void check_window(const std::vector<double>& window, const layout& shape)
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

settings::settings(const fft_options& given)
    : shape{ given.input,
             1,
             in_range("size", given.size, 1, largest_size),
             given.forward,
             given.shift }
{
    require_rings_fit("size", shape);
    check_window(given.window, shape);
}

settings::settings(const fft2d_options& given)
    : shape{ given.input,
             in_range("rows", given.rows, 1, largest_size),
             in_range("cols", given.cols, 1, largest_size),
             given.forward,
             given.shift }
{
    in_range("rows*cols", given.rows * given.cols, 1, largest_matrix);
    require_rings_fit("rows*cols", shape);
}

} // namespace gr::gpudsp::fourier
