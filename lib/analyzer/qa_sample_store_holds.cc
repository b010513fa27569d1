// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/sample_store.h"
#include "stream/qa_flowgraph_support.h"

#include <numeric>

namespace gr::gpudsp::analyzer {

/// A store of samples whose values are their own numbers.
struct counting_store {
    static constexpr std::uint64_t asked = 200'000;

    const std::shared_ptr<stream::device> device = stream::make_cpu_device();
    const std::unique_ptr<stream::queue> work = device->make_queue();
    const std::shared_ptr<sample_store> store =
        std::make_shared<sample_store>(device->staging(), sizeof(std::uint64_t));
    std::uint64_t end = 0;

    counting_store() { store->resize(*device, asked); }

    std::uint64_t capacity() const { return store->bytes() / sizeof(std::uint64_t); }

    void add(std::uint64_t count, bool arrives = true)
    {
        for (const std::uint64_t stop = end + count; end < stop;) {
            std::vector<std::uint64_t> values(std::min<std::uint64_t>(stop - end, 7001));
            std::iota(values.begin(), values.end(), end);
            store->add(*work,
                       reinterpret_cast<const std::byte*>(values.data()),
                       { end, end + values.size() });
            end += values.size();
            if (arrives) {
                store->arrive(end);
            }
        }
    }

    std::unique_ptr<sample_store::hold> hold(std::uint64_t start,
                                             std::uint64_t stop) const
    {
        return std::make_unique<sample_store::hold>(store, stretch{ start, stop });
    }
};

static bool reads_right(const sample_store::hold& held)
{
    const stretch all{ held.start(), held.end() };
    std::vector<std::uint64_t> values(all.stop - all.start);
    std::vector<std::uint64_t> expected(values.size());
    std::iota(expected.begin(), expected.end(), all.start);
    held.read(all, reinterpret_cast<std::byte*>(values.data()));
    return values == expected;
}

BOOST_FIXTURE_TEST_SUITE(sample_store_holds, counting_store)

BOOST_AUTO_TEST_CASE(the_latest_are_kept)
{
    add(10 * asked);
    const auto held = hold(0, end);
    BOOST_TEST(held->start() <= end - asked);
    BOOST_TEST(held->start() >= end - capacity());
    BOOST_TEST((held->end() == end && !held->is_cut() && reads_right(*held)));
    BOOST_CHECK_THROW(held->require({ held->start() - 1, end }), std::out_of_range);
    BOOST_CHECK_THROW(held->require({ end - 1, end + 1 }), std::out_of_range);
    const auto gone = hold(5, 50);
    BOOST_TEST((gone->start() == 50 && gone->end() == 50));
}

BOOST_AUTO_TEST_CASE(a_hold_outlasts_the_stream_in_the_same_memory)
{
    const std::uint64_t before = capacity();
    add(50'000);
    const auto held = hold(10'001, 90'003);
    add(20 * asked);
    BOOST_TEST((held->start() == 10'001 && held->end() == 90'003 && reads_right(*held)));
    BOOST_TEST(capacity() == before);
    const std::vector<stretch> runs = store->stretches();
    BOOST_REQUIRE(runs.size() == 2);
    BOOST_TEST(hold(0, UINT64_MAX)->start() == runs[1].start);
    const auto older = hold(10'001, runs[1].start);
    BOOST_TEST((older->is_cut() && older->end() == runs[0].stop && reads_right(*older)));
}

BOOST_AUTO_TEST_CASE(a_reader_that_falls_behind_is_cut_off_and_frees_the_rest)
{
    const auto held = hold(0, UINT64_MAX);
    add(3 * asked);
    BOOST_TEST((held->is_cut() && held->end() == capacity() && reads_right(*held)));
    held->release_before(UINT64_MAX);
    const std::uint64_t resumed = end;
    add(asked);
    const auto later = hold(0, end);
    BOOST_TEST((later->start() == resumed && later->end() == end && reads_right(*later)));
}

BOOST_AUTO_TEST_CASE(shrinking_spares_what_is_held)
{
    add(asked);
    auto held = hold(1000, 2000);
    store->resize(*device, 0);
    add(asked);
    BOOST_TEST((held->end() == 2000 && reads_right(*held)));
    held.reset();
    BOOST_TEST((store->shrink() && capacity() == 0));
}

BOOST_AUTO_TEST_CASE(samples_of_a_failed_download_are_never_read)
{
    const auto held = hold(0, UINT64_MAX);
    add(1000);
    add(40'000, false);
    store->abandon();
    add(1000);
    BOOST_TEST((held->is_cut() && held->end() == 1000));
    BOOST_TEST(hold(0, end)->start() == 41'000U);
}

BOOST_AUTO_TEST_CASE(threads_read_and_resize_while_it_fills)
{
    std::atomic<bool> is_over = false;
    auto reader = std::async(std::launch::async, [&] {
        bool is_right = true;
        for (std::uint64_t turn = 0; !is_over || turn < 10; ++turn) {
            is_right = reads_right(*hold(0, store->arrived())) && is_right;
            store->resize(*device, turn % 3 * asked);
        }
        return is_right;
    });
    add(30 * asked);
    is_over = true;
    BOOST_TEST(reader.get());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::analyzer
