// SPDX-License-Identifier: GPL-3.0-or-later
// The order of packets, their gaps and their tags, with no socket and no scheduler.

#include "common/qa_support.h"
#include "packets/sequencer.h"

#include <map>
#include <numeric>

namespace gr::gpudsp::packets {
namespace {

using unit = timestamp::unit;

constexpr double stream_rate = 1e6;
constexpr std::size_t packet_samples = 360;

/// How a sender stamps its packets.
struct dialect {
    const char* name;
    int counter_bits;
    unit kind;
    double units_a_sample = 1;
    double jitter = 0; ///< in samples
    std::optional<double> rate = stream_rate;
};

const std::vector<dialect> dialects = {
    { "DIFI", 4, unit::picoseconds, 1e6, 0.49 },
    { "a clock in microseconds", 4, unit::picoseconds, 1e6, 40 },
    { "a count of samples", 4, unit::samples },
    { "no rate", 4, unit::picoseconds, 1e6, 0, std::nullopt },
    { "a wrong rate", 4, unit::picoseconds, 1e6, 0, 3e8 },
    { "CHDR", 16, unit::ticks },
    { "CHDR with a faster clock", 16, unit::ticks, 200 },
    { "a clock that stands", 16, unit::ticks, 0 },
    { "a byte", 8, unit::none },
    { "64 bits", 64, unit::none },
};

/// Sends packets by their numbers, and notes which come out. Zeros count as packet -1.
class trial
{
public:
    explicit trial(const dialect& how) : d_how(how), d_order(std::nullopt)
    {
        d_order.retune({ how.rate, 1e8 });
    }

    packet numbered(std::int64_t number)
    {
        packet made;
        made.counter_bits = d_how.counter_bits;
        made.counter = bits_of(number - 70, d_how.counter_bits - 1, 0); // it soon wraps
        const double jitter = d_how.jitter * std::sin(double(number) * 12.9898);
        const auto units = std::uint64_t(
            (double(number * packet_samples) + 970'000 + jitter) * d_how.units_a_sample);
        const auto second = std::uint64_t(
            d_how.kind == unit::ticks ? 0x1p62 : stream_rate * d_how.units_a_sample);
        made.time = { d_how.kind, std::int64_t(units / second), units % second };
        return made;
    }

    void send(packet made, std::int64_t number)
    {
        made.payload = { reinterpret_cast<const std::uint8_t*>(&number), sizeof(number) };
        d_order.take(made, packet_samples, 1e9);
        collect();
    }

    void send(std::int64_t first, std::int64_t end)
    {
        for (std::int64_t number = first; number < end; ++number) {
            send(numbered(number), number);
        }
    }

    void fall_silent()
    {
        d_order.release(false);
        collect();
    }

    sequencer& order() { return d_order; }

    std::vector<std::int64_t> numbers;
    std::map<std::size_t, std::uint64_t> gaps; ///< by their places in `numbers`
    std::map<std::size_t, announcement> tags;

private:
    void collect()
    {
        for (; !d_order.ready.empty(); d_order.ready.pop_front()) {
            const stretch& next = d_order.ready.front();
            if (next.gap) {
                gaps[numbers.size()] = *next.gap;
            }
            BOOST_REQUIRE_EQUAL(next.zeros % packet_samples, 0U);
            numbers.insert(numbers.end(), next.zeros / packet_samples, -1);
            if (next.tags) {
                tags[numbers.size()] = *next.tags;
            }
            numbers.push_back(std::int64_t(next.data.payload.little_endian(0, 8)));
        }
    }

    const dialect d_how;
    sequencer d_order;
};

/// The numbers of each span in turn.
std::vector<std::int64_t>
spans(const std::vector<std::pair<std::int64_t, std::int64_t>>& all)
{
    std::vector<std::int64_t> numbers;
    for (const auto& [first, end] : all) {
        for (std::int64_t number = first; number < end; ++number) {
            numbers.push_back(first < 0 ? -1 : number);
        }
    }
    return numbers;
}

template <typename Body>
void in_each_dialect(const Body& body)
{
    for (const dialect& how : dialects) {
        BOOST_TEST_INFO_SCOPE(how.name);
        trial run(how);
        body(run, how);
    }
}

} // namespace

BOOST_AUTO_TEST_SUITE(packet_order)

BOOST_AUTO_TEST_CASE(seeded_loss_duplication_and_reordering)
{
    constexpr std::int64_t count = 1500;
    constexpr std::int64_t calm = 6; // in which a clock's unit is learned
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        in_each_dialect([&](trial& run, const dialect& /*how*/) {
            BOOST_TEST_INFO_SCOPE("seed " << seed);
            qa::random_source random(seed);
            std::vector<std::int64_t> expected = spans({ { 0, count } });
            std::multimap<double, std::int64_t> arrivals;
            std::uint64_t duplicates = 0;
            for (std::int64_t number = calm; number < count; ++number) {
                if (qa::uniform(random, 0, 40) == 0 && number < count - 50) {
                    const std::size_t lost =
                        qa::uniform(random, 0, 3) == 0 ? qa::uniform(random, 14, 34) : 1;
                    std::fill_n(&expected[number], lost, -1);
                    number += std::int64_t(lost);
                }
                const std::size_t copies = qa::uniform(random, 0, 20) == 0 ? 2 : 1;
                duplicates += copies - 1;
                for (std::size_t copy = 0; copy < copies; ++copy) {
                    const bool is_late = qa::uniform(random, 0, 3) == 0;
                    arrivals.emplace(
                        double(number) +
                            (is_late ? double(qa::uniform(random, 0, 16)) + 0.5 : 0),
                        number);
                }
            }
            run.send(0, calm);
            for (const auto& [when, number] : arrivals) {
                run.send(number, number + 1);
            }
            run.fall_silent();
            BOOST_REQUIRE(run.numbers == expected);
            BOOST_TEST(run.order().dropped_packets() == duplicates);
            BOOST_TEST(run.order().lost_samples() ==
                       packet_samples * std::count(expected.begin(), expected.end(), -1));
            BOOST_TEST(run.tags.size() == run.gaps.size() + 1);
        });
    }
}

BOOST_AUTO_TEST_CASE(a_packet_may_be_16_places_late_and_no_more)
{
    in_each_dialect([](trial& run, const dialect& /*how*/) {
        for (const auto& [first, end] : std::vector<std::pair<int, int>>{ { 0, 10 },
                                                                          { 11, 27 },
                                                                          { 10, 11 },
                                                                          { 27, 30 },
                                                                          { 31, 48 },
                                                                          { 30, 31 },
                                                                          { 48, 50 } }) {
            run.send(first, end);
        }
        BOOST_TEST(run.numbers == spans({ { 0, 30 }, { -1, 0 }, { 31, 50 } }));
        BOOST_TEST(run.order().dropped_packets() == 1U);
        BOOST_TEST((run.gaps == decltype(run.gaps){ { 30, packet_samples } }));
    });
}

BOOST_AUTO_TEST_CASE(a_counter_of_four_bits_alone_bridges_short_gaps)
{
    trial run({ "no time", 4, unit::none });
    for (const auto& [first, end] : std::vector<std::pair<int, int>>{
             { 0, 14 }, { 15, 18 }, { 14, 15 }, { 18, 20 }, { 22, 40 } }) {
        run.send(first, end);
    }
    BOOST_TEST(run.numbers == spans({ { 0, 20 }, { -2, 0 }, { 22, 40 } }));
}

BOOST_AUTO_TEST_CASE(a_gap_of_over_a_second_is_not_filled)
{
    trial run(dialects[2]);
    run.send(0, 10);
    run.send(2787, 2807); // 0.9997 s
    run.send(5585, 5605); // 1.00008 s
    BOOST_TEST(run.numbers ==
               spans({ { 0, 10 }, { -2777, 0 }, { 2787, 2807 }, { 5585, 5605 } }));
    BOOST_TEST(run.gaps.at(2807) == 2778 * packet_samples);
    BOOST_TEST(run.tags.at(2807).time.first == 2U);
    BOOST_TEST(run.tags.at(2807).time.second == 0.9806,
               boost::test_tools::tolerance(1e-12));
    BOOST_TEST(run.order().lost_samples() == (2777 + 2778) * packet_samples);
}

BOOST_AUTO_TEST_CASE(one_stray_stamp_costs_no_more_than_its_packet)
{
    for (const std::int64_t shift : { -2000, -40, -2, 3, 7, 30, 100, 1000, 100'001 }) {
        for (const bool is_extra : { false, true }) {
            for (const bool in_time : { false, true }) {
                in_each_dialect([&](trial& run, const dialect& how) {
                    BOOST_TEST_INFO_SCOPE(shift << (is_extra ? " extra" : " own")
                                                << (in_time ? " time" : " counter"));
                    const bool is_timed =
                        how.kind != unit::none && how.units_a_sample > 0;
                    if (in_time && !is_timed) {
                        return;
                    }
                    run.send(3000, 3020);
                    packet stray = run.numbered(3020);
                    const packet other = run.numbered(3020 + shift);
                    stray.time = in_time ? other.time : stray.time;
                    stray.counter = in_time ? stray.counter : other.counter;
                    run.send(stray, 3020);
                    run.send(is_extra ? 3020 : 3021, 3200);
                    run.fall_silent();
                    // With a counter alone, a stray may pass for the packet whose place
                    // it names.
                    const std::vector<std::int64_t> sent = spans({ { 3000, 3200 } });
                    BOOST_REQUIRE_EQUAL(run.numbers.size(), sent.size());
                    const int wrong = std::inner_product(sent.begin(),
                                                         sent.end(),
                                                         run.numbers.begin(),
                                                         0,
                                                         std::plus<>(),
                                                         std::not_equal_to<>());
                    BOOST_TEST(wrong <=
                               (is_extra ? 0 : 1) + (is_timed || shift > 32 ? 0 : 1));
                });
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(a_sender_that_restarts_is_followed)
{
    for (const std::int64_t after : { 6, 100 }) {
        in_each_dialect([after](trial& run, const dialect& /*how*/) {
            run.send(0, 60);
            run.send(0, after);
            run.fall_silent();
            BOOST_TEST(run.numbers == spans({ { 0, 60 }, { 0, after } }));
            BOOST_TEST((run.gaps == decltype(run.gaps){ { 60, 0 } }));
            BOOST_TEST(run.tags.count(60) == 1U);
            BOOST_TEST(run.order().dropped_packets() + run.order().lost_samples() == 0U);
        });
    }
}

BOOST_AUTO_TEST_CASE(a_flood_of_random_times_leaves_the_stream_whole)
{
    trial run(dialects[0]);
    qa::random_source random(1);
    for (std::int64_t number = 0; number < 300; ++number) {
        run.send(number, number + 1);
        for (std::size_t left = number < 5 ? 0 : qa::uniform(random, 0, 40); left > 0;
             --left) {
            packet junk = run.numbered(number);
            junk.counter = random() % 8 * 2;
            junk.time = { unit::picoseconds, std::int64_t(random() >> 32), random() };
            run.send(junk, -2);
        }
    }
    BOOST_TEST(run.numbers == spans({ { 0, 300 } }));
}

BOOST_AUTO_TEST_CASE(a_retune_holds_from_its_own_time)
{
    trial run(dialects[0]);
    run.send(0, 8);
    run.order().retune({ stream_rate, 2e8 }, run.numbered(10).time);
    run.send(10, 12);
    run.send(8, 10);
    run.order().retune({ stream_rate, 3e8 }, { unit::picoseconds, 999, 0 });
    run.send(12, 14);
    BOOST_TEST(run.tags.size() == 3U);
    BOOST_TEST(*run.tags.at(10).tuned.freq == 2e8);
    BOOST_TEST(*run.tags.at(12).tuned.freq == 3e8);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::packets
