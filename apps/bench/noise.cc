// SPDX-License-Identifier: GPL-3.0-or-later
#include "noise.h"

#include "common/samples.h"

#include <unistd.h>

#include <filesystem>
#include <random>

namespace gr::gpudsp::bench {

noise::noise(sample_type type, std::size_t count, std::uint64_t seed)
    : d_type(type), d_size(count), d_bytes(count * sample_bytes(type))
{
    // Knuth's 64-bit generator: quick, and its upper half is good noise.
    std::linear_congruential_engine<std::uint64_t, 6364136223846793005U, 1, 0> random(
        seed);
    with_sample_type(type, [&](auto* null) {
        using number = typename pointee<decltype(null)>::number;
        auto* numbers = reinterpret_cast<number*>(d_bytes.data());
        for (std::size_t i = 0; i < d_bytes.size() / sizeof(number); ++i) {
            const auto draw = static_cast<std::int32_t>(random() >> 32);
            if constexpr (std::is_floating_point_v<number>) {
                numbers[i] = number(draw) * number(0x1p-31);
            } else {
                numbers[i] = number(draw >> (32 - 8 * sizeof(number)));
            }
        }
    });
}

std::vector<std::complex<double>> noise::values(std::uint64_t first,
                                                std::size_t count) const
{
    std::vector<std::complex<double>> samples(count);
    for (std::size_t done = 0; done < count;) {
        const std::size_t at = (first + done) % d_size;
        const std::size_t part = std::min(count - done, d_size - at);
        convert(d_type,
                &d_bytes[at * sample_bytes(d_type)],
                part,
                2,
                reinterpret_cast<double*>(&samples[done]));
        done += part;
    }
    return samples;
}

std::vector<std::complex<double>> points_of(const std::vector<std::byte>& output,
                                            bool double_precision)
{
    const sample_type type = double_precision ? sample_type::cf64 : sample_type::cf32;
    std::vector<std::complex<double>> points(output.size() / sample_bytes(type));
    convert(
        type, output.data(), points.size(), 2, reinterpret_cast<double*>(points.data()));
    return points;
}

std::vector<std::complex<double>> phasors(std::size_t step, std::size_t size)
{
    constexpr std::size_t run = 1024; // a product is quicker than a sine, and as good
    std::vector<std::complex<double>> values(size);
    for (std::size_t n = 0; n < size; ++n) {
        values[n] =
            n < run || n % run == 0
                ? std::polar(1.0, -2 * pi * double(n * step % size) / double(size))
                : values[n % run] * values[n - n % run];
    }
    return values;
}

noise_file::noise_file(const noise& contents)
{
    std::string name = std::filesystem::temp_directory_path() / "gpudsp-bench-XXXXXX";
    d_file.reset(fdopen(mkstemp(name.data()), "w"),
                 [](FILE* open) { return open != nullptr ? std::fclose(open) : 0; });
    unlink(name.c_str());
    const std::vector<std::byte>& bytes = contents.bytes();
    if (!d_file || std::fwrite(bytes.data(), bytes.size(), 1, d_file.get()) != 1 ||
        std::fflush(d_file.get()) != 0) {
        throw std::runtime_error("cannot write " +
                                 std::to_string(bytes.size() / mebibyte) + " MiB to " +
                                 name);
    }
}

std::string noise_file::path() const
{
    return "/proc/self/fd/" + std::to_string(fileno(d_file.get()));
}

} // namespace gr::gpudsp::bench
