// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/qa_support.h"
#include "common/size_classes.h"
#include "fourier/engine.h"

namespace gr::gpudsp::fourier {
namespace {

using exact = std::complex<double>;

/// Transforms the points of one row or column by the definition.
void transform_line(exact* first, std::size_t stride, std::size_t length, const layout& s)
{
    const std::size_t half = s.shift ? length / 2 : 0;
    std::vector<exact> line(length);
    for (std::size_t n = 0; n < length; ++n) {
        line[n] = s.forward ? first[n * stride]
                            : std::conj(first[(n + half) % length * stride]);
    }
    line = qa::reference_dft(line);
    for (std::size_t k = 0; k < length; ++k) {
        first[(s.forward ? (k + half) % length : k) * stride] =
            s.forward ? line[k] : std::conj(line[k]);
    }
}

/// Gives the engine `vectors` of noise in two calls, and checks the first and last few.
template <typename Real>
void check(const std::string& device, layout s, bool windowed, std::size_t vectors)
{
    using point = std::complex<Real>;
    BOOST_TEST_INFO_SCOPE(s.rows << " x " << s.cols << ", forward " << s.forward
                                 << ", shift " << s.shift << ", window " << windowed);
    s.input = std::is_same_v<Real, double> ? sample_type::cf64 : sample_type::cf32;
    qa::random_source random(s.points());
    qa::device_with_queue place(device);
    const auto engine = stream::make_engine(*place.queue, s, 37);
    std::vector<double> window(s.cols, 1);
    if (windowed) {
        std::generate(window.begin(), window.end(), [&] {
            return double(qa::uniform(random, 1, 99));
        });
        engine->set_window(window);
    }

    const std::size_t points = s.points();
    const std::vector<point> input = qa::noise<Real>(random, vectors * points);
    const stream::device_array<point> in(*place.queue, input);
    const stream::device_array<point> out(*place.queue, input.size());
    place.queue->finish();
    for (const auto& [first, count] :
         { std::pair(vectors / 3, vectors - vectors / 3), { 0, vectors / 3 } }) {
        engine->process({ reinterpret_cast<std::byte*>(in.data() + first * points) },
                        count,
                        { reinterpret_cast<std::byte*>(out.data() + first * points) });
    }
    const std::vector<point> output =
        stream::fetch(*place.queue, out.data(), input.size());

    for (std::size_t v = 0; v<vectors; v += points> 1000 ? vectors - 1 : 1) {
        std::vector<exact> expected(points);
        for (std::size_t n = 0; n < points; ++n) {
            expected[n] = exact(input[v * points + n]) * window[n % s.cols];
        }
        for (std::size_t row = 0; row < s.rows; ++row) {
            transform_line(&expected[row * s.cols], 1, s.cols, s);
        }
        for (std::size_t col = 0; s.rows > 1 && col < s.cols; ++col) {
            transform_line(&expected[col], s.cols, s.rows, s);
        }
        const point* actual = &output[v * points];
        BOOST_TEST(qa::relative_error(std::vector(actual, actual + points), expected) <
                   (std::is_same_v<Real, double> ? 1e-12 : 2e-6));
    }
}

template <typename Real = float>
void check_options(const std::string& device, std::size_t rows, std::size_t cols)
{
    const std::size_t vectors = 5 + 9000 / (rows * cols + 30);
    for (const bool forward : { true, false }) {
        for (const bool shift : { false, true }) {
            check<Real>(device,
                        { {}, rows, cols, forward, shift },
                        rows == 1 && forward == shift,
                        vectors);
        }
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(fourier_engines)

GPUDSP_TEST_ON_DEVICES(powers_of_two)
{
    for (std::size_t size = 1; size <= 4096; size *= 2) {
        check_options(device, 1, size);
        check<double>(device, { {}, 1, size, size < 512, true }, true, 5);
    }
    for (std::size_t size = 8192; size <= (device == "cuda" ? 1 << 24 : 1 << 16);
         size *= 2) {
        check<float>(
            device, { {}, 1, size, size % 3 == 1, true }, true, size < 1 << 20 ? 7 : 2);
    }
}

GPUDSP_TEST_ON_DEVICES(random_sizes_of_each_class)
{
    qa::random_source random(1);
    for (const size_class& kind : { sizes::on_chip,
                                    sizes::large,
                                    sizes::prime,
                                    sizes::largest_on_chip,
                                    size_class{ 2, 100, 100 } }) {
        for (int n = 0; n < qa::sizes_to_try(device); ++n) {
            const layout shape{ {}, 1, kind.draw(random), n % 2 == 0, n % 4 != 3 };
            check<float>(device, shape, true, 6 + 9000 / shape.cols);
            if (n == 1) {
                check<double>(device, shape, true, 3);
            }
        }
    }
}

GPUDSP_TEST_ON_DEVICES(an_odd_size_is_shifted_through_three_passes)
{
    for (const bool forward : { true, false }) {
        check<float>(device,
                     { {}, 1, device == "cuda" ? 14'348'907U : 59049U, forward, true },
                     true,
                     2);
    }
}

GPUDSP_TEST_ON_DEVICES(other_sizes)
{
    for (const std::size_t size : { 3, 15, 17, 143, 1000, 1021, 2187 }) {
        check_options(device, 1, size);
        check_options<double>(device, 1, size);
    }
}

GPUDSP_TEST_ON_DEVICES(matrices)
{
    for (const auto& [rows, cols] :
         { std::pair(2, 2), { 7, 1 }, { 16, 32 }, { 5, 37 }, { 33, 8 } }) {
        check_options(device, rows, cols);
        check_options<double>(device, rows, cols);
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::fourier
