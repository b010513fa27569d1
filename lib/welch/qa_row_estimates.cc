// SPDX-License-Identifier: GPL-3.0-or-later
// The estimator's rows against the definition, from the host and from the device.

#include "stream/qa_array_support.h"
#include "welch/estimator.h"

namespace gr::gpudsp::welch {
namespace {

/// The mean of |X|^2 over a row's segments, with no window.
std::vector<double>
mean_power(const std::complex<float>* row, std::size_t length, const psd::layout& shape)
{
    const std::size_t segments = (length - shape.nperseg) / shape.hop + 1;
    std::vector<double> power(shape.nfft);
    for (std::size_t s = 0; s < segments; ++s) {
        std::vector<std::complex<double>> points(shape.nfft);
        std::copy_n(row + s * shape.hop, shape.nperseg, points.begin());
        const auto bins = qa::plain_dft(points);
        for (std::size_t k = 0; k < shape.nfft; ++k) {
            power[k] += std::norm(bins[k]) / double(segments);
        }
    }
    return power;
}

} // namespace

BOOST_AUTO_TEST_SUITE(row_estimates)

// Rows of one or two segments have the same median as mean.
GPUDSP_TEST_ON_DEVICES(leave_out_what_lies_between_rows)
{
    qa::random_source random(1);
    qa::device_with_queue card(device);
    for (const auto& [nfft, hop] :
         { std::pair<std::size_t, std::size_t>(64, 25), { 30, 7 }, { 30, 100 } }) {
        psd::layout shape{ sample_type::cf32, nfft - 3, hop, nfft };
        shape.shift = false;
        for (const bool takes_median : { false, true }) {
            estimator subject(device, shape, takes_median);
            subject.set_window(window_shape::boxcar);
            for (const std::size_t rows : { 1, 300, 2 }) {
                const std::size_t length =
                    shape.nperseg +
                    qa::uniform(random, 0, (takes_median ? 2 : 4) * hop - 1);
                const auto samples = qa::noise(random, rows * length);
                std::vector<double> expected;
                for (std::size_t row = 0; row < rows; ++row) {
                    const auto power = mean_power(&samples[row * length], length, shape);
                    expected.insert(expected.end(), power.begin(), power.end());
                }

                auto* place =
                    device != "cpu" && rows + takes_median > 2 ? &card : nullptr;
                qa::caller_arrays in(place, { { 'c', 8 } }, samples.size(), random);
                qa::caller_arrays out(place, { { 'f', 4 } }, expected.size(), random);
                in.fill({ reinterpret_cast<const std::byte*>(samples.data()) });
                subject.run(in.places<const void>()[0],
                            rows,
                            length,
                            { psd_scaling::none },
                            out.places<void>()[0],
                            { true, place != nullptr, card.queue->cuda_stream().get() });
                std::vector<float> actual(expected.size());
                std::memcpy(actual.data(), out.contents()[0].data(), 4 * actual.size());
                BOOST_TEST(qa::relative_error(actual, expected) < 2e-6);
            }
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::welch
