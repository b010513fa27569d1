// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/arguments.h"
#include "common/fault_keeper.h"
#include "filterbank/header.h"
#include "filterbank/packing.h"
#include "stream/rings.h"

#include <gnuradio/io_signature.h>

#include <chrono>
#include <cstdio>
#include <system_error>

namespace gr::gpudsp::filterbank {
namespace {

constexpr std::int64_t most_ifs = 64;
constexpr std::size_t longest_name = 79; // SIGPROC's readers have room for no more
constexpr double most_hertz = 1e12;

void check_sink_options(const filterbank_sink_options& given)
{
    const std::size_t channels = in_range("channels", given.channels, 1, 1 << 24);
    stream::require_ring_fits("channels", given.channels, channels, sizeof(float));
    in_range("ifs", given.ifs, 1, most_ifs);
    if (packing(given.bits).bytes(channels) * 8 != channels * given.bits) {
        refuse("channels",
               channels,
               "must fill whole bytes, at " + std::to_string(given.bits) + " bits each");
    }
    within("first_freq", given.first_freq, -most_hertz, most_hertz);
    within("center_freq", given.center_freq.value_or(0), -most_hertz, most_hertz);
    if (within("spacing", given.spacing, -most_hertz, most_hertz) == 0) {
        refuse("spacing", 0, "must not be 0");
    }
    positive("interval", given.interval);
    positive("scale", given.scale);
    within("offset", given.offset, -1e30, 1e30);
    within("start_time", given.start_time.value_or(0), 0, 1e12);
    within("src_raj", given.src_raj, 0, 240000);
    within("src_dej", given.src_dej, -900000, 900000);
    in_range("telescope_id", given.telescope_id, INT32_MIN, INT32_MAX);
    const std::string& name = given.source_name;
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
    if (name.empty() || name.size() > longest_name ||
        !std::all_of(name.begin(), name.end(), is_plain)) {
        refuse("source_name",
               "<" + std::to_string(name.size()) + " bytes>",
               "must be 1 to " + std::to_string(longest_name) +
                   " printable ASCII characters");
    }
}

class filterbank_sink_impl final : public filterbank_sink
{
public:
    explicit filterbank_sink_impl(const options& given)
        : gr::sync_block("filterbank_sink",
                         gr::io_signature::make(int(given.ifs),
                                                int(given.ifs),
                                                int(given.channels * sizeof(float))),
                         gr::io_signature::make(0, 0, 0)),
          d_given(given),
          d_packing(given.bits),
          d_spectrum(d_packing.bytes(given.channels)),
          d_file(std::fopen(given.path.c_str(), "wbe"), std::fclose)
    {
        check(d_file != nullptr);
    }

    std::string error() const override { return d_fault.text(); }

    int work(int noutput_items,
             gr_vector_const_void_star& inputs,
             gr_vector_void_star& /*outputs*/) override
    {
        if (d_fault.has_fault()) { // what follows a gap would lie at the wrong time
            return WORK_DONE;
        }
        try {
            if (!d_has_header) {
                write_header();
            }
            for (int item = 0; item < noutput_items; ++item) {
                for (const void* input : inputs) {
                    write_spectrum(static_cast<const float*>(input) +
                                   item * d_given.channels);
                }
            }
            check(std::fflush(d_file.get()) == 0);
            return noutput_items;
        } catch (const std::exception& fault) {
            d_fault.report(*d_logger, alias(), fault);
            return WORK_DONE;
        }
    }

private:
    void check(bool succeeded) const
    {
        if (!succeeded) {
            throw std::system_error(
                errno, std::generic_category(), "cannot write " + d_given.path);
        }
    }

    void write(const void* bytes, std::size_t count)
    {
        check(std::fwrite(bytes, 1, count, d_file.get()) == count);
    }

    /// The value of such a tag on the first spectrum, or nil.
    pmt::pmt_t first_tag(const char* key)
    {
        std::vector<gr::tag_t> tags;
        get_tags_in_window(tags, 0, 0, 1, pmt::intern(key));
        return tags.empty() ? pmt::PMT_NIL : tags.front().value;
    }

    double stream_start()
    {
        if (const pmt::pmt_t time = first_tag("rx_time"); pmt::is_tuple(time)) {
            return double(pmt::to_uint64(pmt::tuple_ref(time, 0))) +
                   pmt::to_double(pmt::tuple_ref(time, 1));
        }
        const std::chrono::duration<double> now =
            std::chrono::system_clock::now().time_since_epoch();
        return now.count() - d_given.interval;
    }

    double stream_centre()
    {
        const pmt::pmt_t tuning = first_tag("rx_freq");
        return pmt::is_number(tuning) ? pmt::to_double(tuning) : 0;
    }

    void write_header()
    {
        const std::string header =
            header_of(d_given,
                      d_given.center_freq ? *d_given.center_freq : stream_centre(),
                      d_given.start_time ? *d_given.start_time : stream_start());
        write(header.data(), header.size());
        d_has_header = true;
    }

    void write_spectrum(const float* values)
    {
        const auto channels = std::size_t(d_given.channels);
        const bool is_reversed = reverses(d_given);
        for (std::size_t n = 0; n < channels; ++n) {
            const float value = values[is_reversed ? channels - 1 - n : n];
            d_packing.store(
                d_spectrum.data(), n, float(value * d_given.scale + d_given.offset));
        }
        write(d_spectrum.data(), d_spectrum.size());
    }

    const options d_given;
    const packing d_packing;
    std::vector<std::byte> d_spectrum;
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> d_file;
    bool d_has_header = false;
    fault_keeper d_fault;
};

} // namespace
} // namespace gr::gpudsp::filterbank

namespace gr::gpudsp {

filterbank_sink::sptr filterbank_sink::make(const options& given)
{
    filterbank::check_sink_options(given);
    return gnuradio::make_block_sptr<filterbank::filterbank_sink_impl>(given);
}

} // namespace gr::gpudsp
