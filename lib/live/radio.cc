// SPDX-License-Identifier: GPL-3.0-or-later
#include "live/radio.h"

#include "source/downstream.h"

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Errors.hpp>
#include <SoapySDR/Formats.hpp>
#include <gnuradio/io_signature.h>

#include <cmath>
#include <thread>
#include <utility>

namespace gr::gpudsp::live {
namespace {

constexpr long radio_ring_samples = 1 << 22; // lets the blocks fall behind for a while
constexpr long radio_wait_us = 100'000;
constexpr std::chrono::milliseconds rest_after_failure(5);

/// For steps that a radio which is gone may refuse, and that must not stop the next.
template <typename Step>
void attempt(Step step)
{
    try {
        step();
    } catch (const std::exception&) {
    }
}

} // namespace

radio::radio()
    : gr::sync_block("radio",
                     gr::io_signature::make(0, 0, 0),
                     gr::io_signature::make(1, 1, sizeof(gr_complex)))
{
    set_blkd_input_timer_value(0); // work() does the waiting
    set_min_output_buffer(0, radio_ring_samples);
}

radio::~radio() { close(); }

std::unique_lock<std::mutex> radio::lock_device()
{
    const std::lock_guard waiting(d_queue);
    return std::unique_lock(d_mutex);
}

SoapySDR::Device& radio::device() const
{
    if (d_device == nullptr) {
        throw std::runtime_error("the radio is not open");
    }
    return *d_device;
}

void radio::open(const std::string& arguments)
{
    close();
    SoapySDR::Device* opened = SoapySDR::Device::make(arguments);
    const auto lock = lock_device();
    d_device = opened;
}

void radio::close()
{
    const auto lock = lock_device();
    if (SoapySDR::Stream* stream = std::exchange(d_stream, nullptr)) {
        attempt(
            [&] { d_device->deactivateStream(stream); }); // an Airspy needs this first
        attempt([&] { d_device->closeStream(stream); });
    }
    if (SoapySDR::Device* opened = std::exchange(d_device, nullptr)) {
        attempt([&] { SoapySDR::Device::unmake(opened); });
    }
}

void radio::pause()
{
    const auto lock = lock_device();
    d_stale = SIZE_MAX;
}

void radio::resume()
{
    const auto lock = lock_device();
    if (d_stream == nullptr) {
        d_stream = device().setupStream(SOAPY_SDR_RX, SOAPY_SDR_CF32, { 0 });
        // A driver that streams by itself answers that it does not support this.
        const int status = d_device->activateStream(d_stream);
        if (status < 0 && status != SOAPY_SDR_NOT_SUPPORTED) {
            throw std::runtime_error(std::string("its stream does not start: ") +
                                     SoapySDR::errToStr(status));
        }
    }
    d_rate = d_device->getSampleRate(SOAPY_SDR_RX, 0);
    d_centre = d_device->getFrequency(SOAPY_SDR_RX, 0);
    d_packet = std::max<std::size_t>(d_device->getStreamMTU(d_stream), 1024);
    // One packet may be half read, and another half filled. Whatever else the driver has
    // queued comes at once, and so within the settling time.
    d_stale = 2 * d_packet;
    d_settled_at = clock::time_point::max();
    d_needs_tags = true;
    d_dwell_left = d_dwell;
    d_has_answered = false;
    d_waiting_since = clock::time_point::max();
}

void radio::set_dwell(std::uint64_t samples, std::optional<double> settling_seconds)
{
    const auto lock = lock_device();
    d_dwell = samples;
    if (settling_seconds) {
        d_settling_time = std::chrono::duration_cast<clock::duration>(
            std::chrono::duration<double>(*settling_seconds));
    }
}

double radio::silent_seconds() const
{
    const clock::time_point since = d_waiting_since;
    return std::chrono::duration<double>(std::max(clock::now(), since) - since).count();
}

bool radio::start()
{
    d_is_new_run = true;
    return true;
}

int radio::work(int room, gr_vector_const_void_star& /*in*/, gr_vector_void_star& out)
{
    if (source::downstream_is_done(*this)) {
        return WORK_DONE;
    }
    int count = SOAPY_SDR_STREAM_ERROR;
    try {
        count = read(out[0], room);
    } catch (const std::exception& problem) {
        d_fault.set(problem.what());
    }
    if (count < 0) {
        std::this_thread::sleep_for(rest_after_failure); // a driver may fail at once
    }
    return std::max(count, 0);
}

// Returns the samples to hand on, or one of SoapySDR's errors.
int radio::read(void* samples, std::size_t room)
{
    const auto lock = lock_device();
    d_waiting_since = std::min(d_waiting_since.load(), clock::now());
    if (d_stream == nullptr) {
        return SOAPY_SDR_TIMEOUT;
    }
    if (d_is_new_run.exchange(false)) { // nobody was reading, so an overflow is no news
        d_settled_at = std::max(d_settled_at, clock::now() + d_settling_time);
        d_needs_tags = true;
    }
    int flags = 0;
    long long time_ns = 0;
    // Some drivers wait until they have all that is asked for.
    const int count = d_device->readStream(
        d_stream, &samples, std::min(room, d_packet), flags, time_ns, radio_wait_us);
    const bool is_settled = d_stale == 0 && clock::now() >= d_settled_at;
    if (count == SOAPY_SDR_OVERFLOW) {
        d_overflows += is_settled && !has_dwelt() ? 1 : 0;
        d_needs_tags = true;
        return 0;
    }
    if (count <= 0) {
        if (count < SOAPY_SDR_TIMEOUT) {
            d_fault.set(SoapySDR::errToStr(count));
        }
        return std::min(count, SOAPY_SDR_TIMEOUT);
    }
    d_fault.set("");
    d_waiting_since = clock::time_point::max();
    if (!d_has_answered.exchange(true)) {
        d_settled_at = clock::now() + d_settling_time;
    }
    if (!is_settled) {
        d_stale -= std::min<std::size_t>(d_stale, count);
        return 0;
    }
    const auto wanted = std::min<std::uint64_t>(count, d_dwell_left);
    if (wanted > 0 && std::exchange(d_needs_tags, false)) {
        tag(count);
    }
    d_given += wanted;
    d_dwell_left -= wanted;
    return int(wanted);
}

// Tags the first of the `count` samples that have just arrived.
void radio::tag(int count)
{
    const auto add = [this](const char* key, const pmt::pmt_t& value) {
        add_item_tag(0, nitems_written(0), pmt::intern(key), value);
    };
    const std::chrono::duration<double> now =
        std::chrono::system_clock::now().time_since_epoch();
    double whole = 0;
    const double fraction = std::modf(now.count() - count / d_rate, &whole);
    add("rx_time",
        pmt::make_tuple(pmt::from_uint64(std::uint64_t(whole)),
                        pmt::from_double(fraction)));
    add("rx_rate", pmt::from_double(d_rate));
    add("rx_freq", pmt::from_double(d_centre));
}

} // namespace gr::gpudsp::live
