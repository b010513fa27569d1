// SPDX-License-Identifier: GPL-3.0-or-later
#include "planner/transform.h"

#include <algorithm>

namespace gr::gpudsp::planner {
namespace {

using table = std::vector<std::complex<double>>;

table twiddles_of(const fft_shape& shape, const table& roots)
{
    table factors(shape.size());
    for (int stage = 1; stage < shape.stages(); ++stage) {
        const std::size_t done = shape.done(stage);
        const std::size_t length = shape.done(stage + 1);
        for (std::size_t entry = done; entry < length; ++entry) {
            factors[entry] =
                roots[entry / done * (entry % done) * (roots.size() / length)];
        }
    }
    return factors;
}

/// The shape's own stages in double. FFTW would take longer to plan than this to run.
table transformed(table points, const fft_shape& shape, const table& roots)
{
    const std::size_t size = points.size();
    for (int stage = 0; stage < shape.stages(); ++stage) {
        const std::size_t done = shape.done(stage);
        const std::size_t length = shape.done(stage + 1);
        table next(size);
        for (std::size_t at = 0; at < size; ++at) {
            const std::size_t step = at % length * (size / length);
            std::size_t turn = 0;
            for (std::size_t from = at / length * done + at % done; from < size;
                 from += shape.butterflies(stage)) {
                next[at] += points[from] * roots[turn];
                turn += turn + step < size ? step : step - size;
            }
        }
        points = std::move(next);
    }
    return points;
}

} // namespace

table roots_of_unity(std::size_t size)
{
    table roots(size);
    for (std::size_t n = 0; n < size; ++n) {
        roots[n] = std::polar(1.0, -2 * pi * double(n) / double(size));
    }
    return roots;
}

int transform::pitch() const
{
    return std::max(shape.pitch(), is_chirped() ? shape.reversed().pitch() : 0);
}

std::string transform::name() const
{
    std::string text =
        point_bytes == 8 ? "cuda::chip_fft<float" : "cuda::chip_fft<double";
    for (const int number : { shape.threads, shape.teams, shape.blocks }) {
        text += ", " + std::to_string(number);
    }
    text += ", planner::layout(" + std::to_string(int(shape.kind)) + ")";
    for (const int radix : shape.radices) {
        text += ", " + std::to_string(radix);
    }
    text += ">";
    return is_chirped() ? "cuda::chirp_fft<" + std::to_string(size) + ", " + text + ">"
                        : text;
}

table transform::tables() const
{
    const std::size_t length = shape.size();
    const table roots = roots_of_unity(length);
    table all = twiddles_of(shape, roots);
    if (is_chirped()) {
        const std::size_t points = size;
        table chirp(length);
        table filter(length);
        for (std::size_t n = 0; n < points; ++n) {
            chirp[n] = std::polar(1.0, -pi * double(n * n % (2 * points)) / size);
            filter[n] = filter[(length - n) % length] =
                std::conj(chirp[n]) / double(length);
        }
        for (const table& more : { twiddles_of(shape.reversed(), roots),
                                   transformed(filter, shape, roots),
                                   chirp }) {
            all.insert(all.end(), more.begin(), more.end());
        }
    }
    return all;
}

} // namespace gr::gpudsp::planner
