// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/qa_support.h"
#include "live/tag_header.h"

#include <pmt/pmt.h>

namespace {

std::string in_host_order(std::uint64_t value)
{
    return { reinterpret_cast<const char*>(&value), sizeof(value) };
}

/// A header with a value of each of pmt's types, and rx_freq at sample 7.
std::string header_of_every_type()
{
    const std::vector<pmt::pmt_t> values = {
        pmt::PMT_T,
        pmt::PMT_F,
        pmt::PMT_NIL,
        pmt::intern("text"),
        pmt::from_long(-1),
        pmt::from_long(1L << 40),
        pmt::from_uint64(5),
        pmt::from_double(0.5),
        pmt::from_complex(1, 2),
        pmt::cons(pmt::PMT_T, pmt::from_double(1)),
        pmt::dict_add(pmt::make_dict(), pmt::intern("a"), pmt::from_long(1)),
        pmt::make_tuple(pmt::from_uint64(1), pmt::from_double(0.5)),
        pmt::make_vector(3, pmt::make_vector(2, pmt::PMT_T)),
        pmt::make_u8vector(3, 1),
        pmt::make_s8vector(3, 1),
        pmt::make_u16vector(3, 1),
        pmt::make_s16vector(3, 1),
        pmt::make_u32vector(3, 1),
        pmt::make_s32vector(3, 1),
        pmt::make_u64vector(3, 1),
        pmt::make_s64vector(3, 1),
        pmt::make_f32vector(3, 1),
        pmt::make_f64vector(3, 1),
        pmt::make_c32vector(3, 1),
        pmt::make_c64vector(3, 1),
    };
    std::string header =
        "\xf0\x5f\x01" + in_host_order(100) + in_host_order(values.size() + 1);
    const auto add = [&](const char* key, const pmt::pmt_t& value) {
        header += in_host_order(107) + pmt::serialize_str(pmt::intern(key)) +
                  pmt::serialize_str(value) + pmt::serialize_str(pmt::PMT_F);
    };
    for (const pmt::pmt_t& value : values) {
        add("other", value);
    }
    add("rx_freq", pmt::from_double(433.92e6));
    return header;
}

} // namespace

BOOST_AUTO_TEST_SUITE(tag_header)

using header = gr::gpudsp::live::tag_header;

BOOST_AUTO_TEST_CASE(every_type_is_skipped_whole)
{
    const std::string sent = header_of_every_type();
    const auto got = header::read(sent + "samples");
    BOOST_REQUIRE(got);
    BOOST_TEST(got->bytes == sent.size());
    BOOST_REQUIRE_EQUAL(got->tunings.size(), 1U);
    BOOST_TEST(got->tunings[0].sample == 7U);
    BOOST_TEST(got->tunings[0].hz == 433.92e6);
}

BOOST_AUTO_TEST_CASE(a_damaged_one_stays_within_its_message)
{
    const std::string sent = header_of_every_type();
    gr::gpudsp::qa::random_source random(1);
    for (std::size_t at = 0; at < sent.size(); ++at) {
        BOOST_TEST(!header::read(sent.substr(0, at)));
        std::string changed = sent;
        changed[at] = char(at % 2 == 0 ? random() % 16 : random());
        BOOST_TEST(header::read(changed).value_or(header()).bytes <= sent.size());
    }
}

BOOST_AUTO_TEST_SUITE_END()
