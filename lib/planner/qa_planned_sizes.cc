// SPDX-License-Identifier: GPL-3.0-or-later
// What the planner chooses must be a transform of the size, and fit the card.

#include "common/qa_support.h"
#include "common/size_classes.h"
#include "planner/planner.h"

namespace gr::gpudsp::planner {
namespace {

constexpr std::size_t large_card = 227 * kibibyte;
constexpr std::array cards = { 64 * kibibyte, 99 * kibibyte, large_card };
constexpr demand for_means{ use::sums, 8, 1 };
constexpr demand for_slices{ use::sums, 8, 3 };

void check_fit(const transform& fft, std::size_t shared_bytes)
{
    const fft_shape& shape = fft.shape;
    BOOST_TEST_INFO_SCOPE(fft.name());
    BOOST_TEST((shape.size() == fft.size || shape.size() >= 2 * fft.size - 1));
    BOOST_TEST(shape.blocks * shape.block_threads() <= 1024);
    BOOST_TEST(fft.shared_bytes() <= shared_bytes);
    BOOST_TEST(fft.pitch() >= shape.size());
}

} // namespace

BOOST_AUTO_TEST_SUITE(planned_sizes)

BOOST_AUTO_TEST_CASE(small_and_prime_sizes_are_one_transform_on_a_large_card)
{
    qa::random_source random(1);
    for (const size_class& kind : { sizes::on_chip, sizes::prime }) {
        for (int n = 0; n < 20; ++n) {
            const std::size_t size = kind.draw(random);
            const std::size_t shared_bytes = cards.at(n % cards.size());
            for (const demand& wanted : { for_means, demand{ use::vectors } }) {
                const auto fft = plan(size, wanted, shared_bytes);
                BOOST_TEST((fft || shared_bytes < large_card), size << " has no plan");
                if (fft) {
                    BOOST_TEST(std::size_t(fft->size) == size);
                    BOOST_TEST(fft->is_chirped() == (kind.most_factor == 0));
                    check_fit(*fft, shared_bytes);
                }
            }
        }
    }
}

BOOST_AUTO_TEST_CASE(the_parts_of_a_large_size_multiply_to_it)
{
    qa::random_source random(2);
    for (int n = 0; n < 30; ++n) {
        const std::size_t shared_bytes = cards.at(n % cards.size());
        const std::size_t size = size_class{ 20000, 1 << 24, 7 }.draw(random);
        BOOST_TEST_INFO_SCOPE(size << " in " << shared_bytes << " bytes");
        const std::vector<transform> passes = plan_passes(size, shared_bytes);
        BOOST_TEST(passes.at(0).shape.stages() > 1);
        std::size_t product = 1;
        for (const transform& pass : passes) {
            check_fit(pass, shared_bytes);
            product *= pass.size;
        }
        BOOST_TEST(product == size);

        const std::size_t nfft = sizes::large.draw(random);
        const split parts = plan_columns_and_rows(nfft, for_slices, shared_bytes).value();
        BOOST_TEST(std::size_t(parts.first.size) * parts.second.size == nfft);
        check_fit(parts.first, shared_bytes);
        check_fit(parts.second, shared_bytes);
    }
}

BOOST_AUTO_TEST_CASE(a_padded_segment_takes_a_divisor_near_its_own_length)
{
    BOOST_TEST(plan_padded(65536, 500, for_slices, large_card).value().size == 512);
    const int size = plan_padded(60000, 700, for_slices, large_card).value().size;
    BOOST_TEST((size >= 700 && size < 1400 && 60000 % size == 0));
    BOOST_TEST(!plan_padded(65537, 500, for_slices, large_card));
}

BOOST_AUTO_TEST_CASE(a_large_size_with_a_large_factor_is_left_to_the_library)
{
    for (const std::size_t size : { 65537, 37 * 4096, (1 << 24) - 3 }) {
        BOOST_TEST(!plan(size, for_means, large_card));
        BOOST_TEST(plan_passes(size, large_card).empty());
        BOOST_TEST(!plan_columns_and_rows(size, for_slices, large_card));
    }
}

BOOST_AUTO_TEST_CASE(the_tables_of_a_prime_give_its_transform)
{
    qa::random_source random(3);
    const transform fft = plan(211, for_means, large_card).value();
    const std::size_t length = fft.shape.size();
    const auto tables = fft.tables();
    const auto* response = &tables.at(2 * length);
    const auto* chirp = &tables.at(3 * length);

    const auto samples = qa::noise<double>(random, fft.size);
    std::vector<std::complex<double>> points(length);
    std::transform(
        samples.begin(), samples.end(), chirp, points.begin(), std::multiplies());
    points = qa::plain_dft(points);
    for (std::size_t k = 0; k < length; ++k) {
        points[k] = std::conj(points[k] * response[k]);
    }
    points = qa::plain_dft(points);
    points.resize(fft.size);
    for (int k = 0; k < fft.size; ++k) {
        points[k] = std::conj(points[k]) * chirp[k];
    }
    BOOST_TEST(qa::relative_error(points, qa::plain_dft(samples)) < 1e-13);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::planner
