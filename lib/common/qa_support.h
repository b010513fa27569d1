// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/cpu_fft.h"
#include "stream/make_engine.h"
#include "stream/pipeline.h"

#include <gr-gpudsp/info.h>

#include <boost/test/unit_test.hpp>

#include <complex>
#include <cstdlib>
#include <filesystem>
#include <random>

/// Defines a test whose body gets a `device` name, and runs it on the CPU, on the test
/// device and on a GPU.
#define GPUDSP_TEST_ON_DEVICES(name)                                                     \
    void name(const std::string& device);                                                \
    BOOST_AUTO_TEST_CASE(name##_cpu) { name("cpu"); }                                    \
    BOOST_AUTO_TEST_CASE(name##_test) { name("test"); }                                  \
    BOOST_AUTO_TEST_CASE(                                                                \
        name##_cuda, *boost::unit_test::precondition(gr::gpudsp::qa::gpu_is_expected))   \
    {                                                                                    \
        name("cuda");                                                                    \
    }                                                                                    \
    void name(const std::string& device)

namespace gr::gpudsp::qa {

using random_source = std::mt19937_64;

/// Skips a test where there is no GPU, unless GPUDSP_DEVICE promises one.
inline boost::test_tools::assertion_result
gpu_is_expected(boost::unit_test::test_unit_id /*test*/)
{
    const char* promised = std::getenv("GPUDSP_DEVICE");
    boost::test_tools::assertion_result expected(
        cuda_problem().empty() ||
        (promised != nullptr && std::string(promised).rfind("cuda", 0) == 0));
    expected.message() << cuda_problem();
    return expected;
}

inline std::size_t uniform(random_source& random, std::size_t low, std::size_t high)
{
    return std::uniform_int_distribution<std::size_t>(low, high)(random);
}

template <typename Real = float>
std::vector<std::complex<Real>> noise(random_source& random, std::size_t count)
{
    std::normal_distribution<Real> normal;
    std::vector<std::complex<Real>> samples(count);
    for (auto& sample : samples) {
        sample = { normal(random), normal(random) };
    }
    return samples;
}

/// The definition of the forward transform, in double.
inline std::vector<std::complex<double>>
plain_dft(const std::vector<std::complex<double>>& points)
{
    const std::size_t size = points.size();
    std::vector<std::complex<double>> roots(size);
    std::vector<std::complex<double>> bins(size);
    for (std::size_t n = 0; n < size; ++n) {
        roots[n] = std::polar(1.0, -2 * M_PI * double(n) / double(size));
    }
    for (std::size_t k = 0; k < size; ++k) {
        std::complex<double> sum;
        for (std::size_t n = 0, turn = 0; n < size; ++n) {
            sum += points[n] * roots[turn];
            turn += turn + k < size ? k : k - size; // n k modulo size
        }
        bins[k] = sum;
    }
    return bins;
}

/// The same, but by FFTW where the definition would take long.
inline std::vector<std::complex<double>>
reference_dft(const std::vector<std::complex<double>>& points)
{
    if (points.size() <= 2048) {
        return plain_dft(points);
    }
    cpu_fft<double> fft({ int(points.size()) }, cpu_fft<double>::kind::forward);
    std::copy(
        points.begin(), points.end(), reinterpret_cast<std::complex<double>*>(fft.in()));
    fft.run();
    return { fft.out(), fft.out() + points.size() };
}

/// How many random sizes of a class to try. Only on a GPU does each have its own kernel.
inline int sizes_to_try(const std::string& device) { return device == "cuda" ? 8 : 2; }

/// |actual - expected| / |expected|
template <typename Actual, typename Expected>
double relative_error(const std::vector<Actual>& actual,
                      const std::vector<Expected>& expected)
{
    BOOST_REQUIRE_EQUAL(actual.size(), expected.size());
    double error = 0;
    double norm = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) {
        error += std::norm(Expected(actual[i]) - expected[i]);
        norm += std::norm(expected[i]);
    }
    return std::sqrt(error / norm);
}

struct temporary_folder {
    std::filesystem::path path = std::filesystem::temp_directory_path() /
                                 ("gpudsp-" + std::to_string(std::random_device()()));

    temporary_folder() { std::filesystem::create_directory(path); }
    ~temporary_folder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
};

/// A device with the queue to make an engine on.
struct device_with_queue {
    std::shared_ptr<stream::device> device;
    std::unique_ptr<stream::queue> queue;

    explicit device_with_queue(const std::string& name)
        : device(stream::open_device(name).handle), queue(device->make_queue())
    {}
};

/// Streams `input` through an engine as a scheduler might: each step offers a random
/// amount more of input, up to `largest_step` items, and of space. An output item is
/// `length` values, and `input` holds the `in_ports` streams one after the other.
/// Returns the values of each output port.
template <typename Out, typename In>
std::vector<std::vector<Out>> stream_through(device_with_queue& place,
                                             stream::engine& arithmetic,
                                             const std::vector<In>& input,
                                             std::size_t ports,
                                             std::size_t length,
                                             std::size_t largest_step,
                                             random_source& random,
                                             std::size_t in_ports = 1)
{
    const std::size_t total = input.size() / in_ports;
    const std::size_t most = arithmetic.rate().output_at(total) + 1;
    std::vector<std::vector<Out>> output(ports, std::vector<Out>(most * length));
    stream::pipeline line(*place.queue,
                          arithmetic,
                          { in_ports, sizeof(In) },
                          { ports, length * sizeof(Out) });
    const stream::route bounced{ nullptr, true, false };
    line.connect(std::vector(in_ports, bounced), std::vector(ports, bounced));

    stream::progress done;
    stream::progress offered;
    stream::pipeline::outputs out(ports);
    stream::pipeline::inputs in(in_ports);
    while (done.consumed < total) {
        const std::size_t step = uniform(random, 0, largest_step);
        const std::size_t space =
            uniform(random, 0, arithmetic.rate().output_at(step) + 1);
        offered = { std::min(offered.consumed + step, total),
                    std::min(offered.produced + space, most) };
        for (std::size_t port = 0; port < ports; ++port) {
            out[port] = output[port].data() + done.produced * length;
        }
        for (std::size_t port = 0; port < in_ports; ++port) {
            in[port] = input.data() + port * total + done.consumed;
        }
        while (line.submit(in,
                           offered.consumed - done.consumed,
                           out,
                           offered.produced - done.produced)
                   .consumed > 0) {
        }
        const stream::progress complete = line.collect(out);
        done = { done.consumed + complete.consumed, done.produced + complete.produced };
        BOOST_REQUIRE_LE(done.produced, offered.produced);
    }
    for (auto& values : output) {
        values.resize(done.produced * length);
    }
    return output;
}

} // namespace gr::gpudsp::qa
