// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/types.h>

#include <complex>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

namespace gr::gpudsp::bench {

/// Seeded white noise in a stored type, uniform over its full scale.
class noise
{
public:
    noise(sample_type type, std::size_t count, std::uint64_t seed = 1);

    sample_type type() const { return d_type; }
    std::size_t size() const { return d_size; }
    const std::vector<std::byte>& bytes() const { return d_bytes; }

    /// The samples from `first` on, repeating, converted for a reference to use.
    std::vector<std::complex<double>> values(std::uint64_t first,
                                             std::size_t count) const;

private:
    sample_type d_type;
    std::size_t d_size;
    std::vector<std::byte> d_bytes;
};

/// The noise in a file that has no name, so that it cannot outlive the process.
class noise_file
{
public:
    explicit noise_file(const noise& contents);

    std::string path() const;

private:
    std::shared_ptr<FILE> d_file;
};

/// Gives a case's input: `count` samples from the `first` on.
using sample_reader = std::function<std::vector<std::complex<double>>(std::uint64_t first,
                                                                      std::size_t count)>;

/// An output of cf32 or cf64.
std::vector<std::complex<double>> points_of(const std::vector<std::byte>& output,
                                            bool double_precision);

/// exp(-2 pi j n step / size) for n below `size`: one bin of a plain transform.
std::vector<std::complex<double>> phasors(std::size_t step, std::size_t size);

} // namespace gr::gpudsp::bench
