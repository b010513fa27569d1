// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "noise.h"
#include "stream/make_engine.h"

#include <cstring>
#include <functional>
#include <map>

namespace gr::gpudsp::bench {

/// The samples of a case on the card: ten times an H100's L2, as cf32.
constexpr std::size_t case_samples = std::size_t(1) << 26;

/// The device under test: its timer, its noise, and the rates that limit it.
class card
{
public:
    struct samples {
        noise host;
        stream::device_array<std::byte> device;
    };

    using task = std::function<void()>;

    explicit card(const std::string& name);

    std::string name() const { return d_device->name(); }
    bool is_gpu() const { return d_device->type() == stream::device::kind::cuda; }
    stream::queue& queue() { return *d_queue; }

    /// The median time of one `submit`, warm, from batches that hide the final wait.
    double seconds(const task& submit) { return seconds_in_turn({ submit }).front(); }
    /// The same for several, whose batches alternate so that all meet the same clocks.
    std::vector<double> seconds_in_turn(const std::vector<task>& tasks);

    /// case_samples of noise, on the host and on the card.
    const samples& noise_of(sample_type type);

    /// Any number of samples on the card, repeating those.
    stream::device_array<std::byte> repeated_noise(sample_type type, std::size_t count);

    /// Bare cuFFT over `count` vectors of noise, with one plan.
    task cufft(const std::vector<int>& shape, bool double_precision, std::size_t count);

    /// The time of a copy from or to pinned memory, of 256 MiB at most.
    double bus_seconds(stream::direction way, std::size_t bytes);

    /// Bytes a second from pinned memory to the card.
    double upload_rate();
    /// Bytes a second each way, with an upload and a download at once.
    double two_way_rate();
    /// Bytes a second read and written by a copy on the card.
    double copy_rate();

private:
    std::byte* pinned_noise();

    std::shared_ptr<stream::device> d_device;
    std::unique_ptr<stream::queue> d_queue;
    std::map<sample_type, samples> d_noise;
    stream::memory d_pinned;
    double d_copy_rate = 0;
};

double median(std::vector<double> values);

/// Seconds on a steady clock.
double now();

} // namespace gr::gpudsp::bench
