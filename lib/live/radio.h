// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/fault_keeper.h"

#include <gnuradio/sync_block.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>

namespace SoapySDR {
class Device;
class Stream;
} // namespace SoapySDR

namespace gr::gpudsp::live {

/// Streams the first channel of a SoapySDR radio as cf32, for the commands.
///
/// gr-soapy's source refuses rates that a driver does not list but can give, restarts the
/// stream at each unlock(), and hangs the flowgraph if the driver throws then. Here the
/// stream lasts from open() to close(), whatever the flowgraph does.
class radio final : public gr::sync_block
{
public:
    radio();
    ~radio() override;

    // Any thread may call these, while the flowgraph runs too.

    /// Throws what the driver throws.
    void open(const std::string& arguments);
    void close();

    /// Calls `action` with the device, between two reads. Throws if it is closed.
    template <typename Action>
    auto with_device(Action action)
    {
        const auto lock = lock_device();
        return action(device());
    }

    /// Drops all samples until resume(), which would else pass for the old settings'.
    void pause();
    /// Streams with the device's present settings, once earlier samples are out of its
    /// buffers. The first sample is tagged with rx_rate, rx_freq, and rx_time by the
    /// computer's clock.
    void resume();

    /// For a sweep: after each resume(), gives so many samples and drops the rest.
    void set_dwell(std::uint64_t samples, std::optional<double> settling_seconds);
    bool has_dwelt() const { return d_dwell_left == 0; }
    /// The samples that have been handed on, or are about to be.
    std::uint64_t given() const { return d_given; }

    /// How long reads have brought nothing, since resume() at most.
    double silent_seconds() const;
    /// Whether any has brought samples since resume().
    bool has_answered() const { return d_has_answered; }
    std::uint64_t overflows() const { return d_overflows; }
    /// The driver's last complaint about the stream, if it has given no sample since.
    std::string fault() const { return d_fault.text(); }

    bool start() override;
    int work(int room, gr_vector_const_void_star& in, gr_vector_void_star& out) override;

private:
    using clock = std::chrono::steady_clock;

    std::unique_lock<std::mutex> lock_device();
    SoapySDR::Device& device() const;
    int read(void* samples, std::size_t room);
    void tag(int count);

    std::mutex d_queue; ///< without it, the reading thread would win d_mutex every time
    std::mutex d_mutex; ///< guards the next group
    SoapySDR::Device* d_device = nullptr;
    SoapySDR::Stream* d_stream = nullptr;
    std::size_t d_packet = 0;
    double d_rate = 0;
    double d_centre = 0;
    clock::time_point d_settled_at;
    std::size_t d_stale = 0; ///< samples that are still to be dropped
    bool d_needs_tags = false;
    std::uint64_t d_dwell = UINT64_MAX;
    clock::duration d_settling_time = std::chrono::milliseconds(100);

    std::atomic<std::uint64_t> d_dwell_left = UINT64_MAX;
    std::atomic<std::uint64_t> d_given = 0;
    std::atomic<clock::time_point> d_waiting_since = clock::time_point::max();
    std::atomic<bool> d_has_answered = false;
    std::atomic<bool> d_is_new_run = false;
    std::atomic<std::uint64_t> d_overflows = 0;
    fault_keeper d_fault;
};

} // namespace gr::gpudsp::live
