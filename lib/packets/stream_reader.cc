// SPDX-License-Identifier: GPL-3.0-or-later
#include "packets/stream_reader.h"

#include "common/samples.h"
#include "packets/payload.h"

#include <algorithm>
#include <utility>

namespace gr::gpudsp::packets {
namespace {

constexpr std::size_t most_strangers = 64;
constexpr std::size_t packets_to_adopt = 16;
constexpr double seconds_to_abandon = 2;

} // namespace

stream_reader::stream_reader(stream_settings settings)
    : d_settings(std::move(settings)),
      d_order(d_settings.tick_rate),
      d_stream(d_settings.stream)
{
    retune(d_settings.found, {});
}

bool stream_reader::take(const datagram& received)
{
    const std::optional<packet> found = d_settings.decode(received);
    if (found && !found->is_data) {
        take_context(*found);
        return false;
    }
    const std::size_t samples =
        found ? samples_in(*found, d_settings.format, d_settings.is_padded) : 0;
    if (samples == 0 ||
        (found->stream != d_stream && !adopts(found->stream, received.arrival))) {
        ++d_dropped;
        return false;
    }
    if (stranger* other = d_candidate_run > 0 ? find_stranger(d_candidate) : nullptr) {
        other->is_beside_ours = true;
    }
    d_candidate_run = 0;
    ++d_own_packets;
    d_last_heard = received.arrival;
    d_order.take(*found, samples, received.arrival);
    return true;
}

void stream_reader::take_context(const packet& context)
{
    if (context.stream == d_stream) {
        retune(context.tuned, context.time);
        d_format_has_changed =
            d_format_has_changed || (!d_settings.format_is_given && context.format &&
                                     !(*context.format == d_settings.format));
        return;
    }
    if (stranger* other = find_stranger(context.stream)) {
        other->tuned = context.tuned.or_else(other->tuned);
    }
    d_dropped += d_stream ? 1 : 0;
}

// Null once there are too many to remember.
stream_reader::stranger* stream_reader::find_stranger(std::uint32_t stream)
{
    for (stranger& each : d_strangers) {
        if (each.stream == stream) {
            return &each;
        }
    }
    return d_strangers.size() < most_strangers
               ? &d_strangers.emplace_back(stranger{ stream, {} })
               : nullptr;
}

// A sender may restart under another ID, and our first packet may have been a stray. But
// a stream that has run beside ours is another signal, and never takes its place.
bool stream_reader::adopts(std::uint32_t stream, double now)
{
    d_candidate_run =
        std::exchange(d_candidate, stream) == stream ? d_candidate_run + 1 : 1;
    const stranger* other = find_stranger(stream);
    const bool is_abandoned =
        d_own_packets <= 1 || now > d_last_heard + seconds_to_abandon;
    if (d_stream &&
        (d_settings.keeps_stream || !is_abandoned || d_candidate_run < packets_to_adopt ||
         (other != nullptr && other->is_beside_ours))) {
        return false;
    }
    d_order.restart();
    d_stream = stream;
    d_own_packets = d_candidate_run = 0;
    retune(other != nullptr ? other->tuned : tuning{}, {});
    return true;
}

void stream_reader::retune(const tuning& stated, const timestamp& time)
{
    if (const tuning next = d_settings.given.or_else(stated).or_else(d_tuning);
        next != d_tuning) {
        d_tuning = next;
        d_order.retune(next, time);
    }
}

std::size_t stream_reader::read(void* out, std::size_t room, listener& told)
{
    const sample_type type = d_settings.format.type;
    const std::size_t item = sample_bytes(type);
    std::size_t done = 0;
    while (done < room && has_samples()) {
        stretch& next = d_order.ready.front();
        std::byte* to = static_cast<std::byte*>(out) + done * item;
        if (const auto gap = std::exchange(next.gap, std::nullopt)) {
            told.gap(done, *gap);
        }
        if (const std::size_t zeros = std::min<std::uint64_t>(next.zeros, room - done)) {
            fill_with_silence(type, zeros, to);
            next.zeros -= zeros;
            done += zeros;
            continue;
        }
        if (const auto tags = std::exchange(next.tags, std::nullopt)) {
            told.tags(done, *tags);
        }
        const std::size_t count = std::min(next.data.samples - d_read, room - done);
        unpack(d_settings.format, next.data.payload, d_read, count, to);
        done += count;
        d_read += count;
        if (d_read == next.data.samples) {
            d_read = 0;
            d_order.ready.pop_front();
        }
    }
    return done;
}

} // namespace gr::gpudsp::packets
