// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gr-gpudsp/sample_type.h>

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace gr::gpudsp {

/// One item of a port, in NumPy's terms.
struct port_type {
    /// 'f' for floats, 'c' for complex ones, 'i' and 'u' for integers, 'b' for bool.
    char kind = 'c';
    std::size_t number_bytes = 8;
    /// Empty for one number. A vector has its length, and a pair of integers ends in 2.
    std::vector<std::size_t> shape = {};

    std::size_t item_bytes() const
    {
        std::size_t bytes = number_bytes;
        for (const std::size_t length : shape) {
            bytes *= length;
        }
        return bytes;
    }
};

/// The options that every block has.
struct block_options {
    sample_type input = sample_type::cf32;
    /// "auto", "cpu", "cuda" or "cuda:N".
    std::string device = "auto";
    /// The ring size asked of neighbours: 32 MiB on a GPU if unset, 0 for GNU Radio's.
    std::optional<std::int64_t> buffer_bytes;
};

enum class window_shape { hann, hamming, blackman, blackmanharris, flattop, boxcar };

struct kaiser {
    double beta = 0;
};

/// A named window, periodic as in SciPy, or the window's own values.
using window_spec = std::variant<window_shape, kaiser, std::vector<float>>;

enum class psd_scaling { density, spectrum, none };
enum class psd_detector { mean, max, min, kurtosis };
enum class psd_detrend { none, constant, linear };

enum class spectrometer_products { power, stokes, cross };

using filter_taps = std::variant<std::vector<float>,
                                 std::vector<double>,
                                 std::vector<std::complex<float>>,
                                 std::vector<std::complex<double>>>;

enum class channelizer_output { vector, streams };

using channel_output = channelizer_output;

/// One value for all channels, or one for each.
template <typename Value>
using per_channel = std::vector<Value>;

enum class demodulator_mode { nfm, wfm, am, usb, lsb };

enum class packet_format { vita49, chdr, raw };

/// Where a raw packet's header counts the packets.
struct packet_counter {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    bool is_big_endian = false;
};

enum class flagger_replace { nan, zero, background, keep };

} // namespace gr::gpudsp
