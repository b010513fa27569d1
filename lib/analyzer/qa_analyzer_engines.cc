// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/block.h"
#include "stream/qa_flowgraph_support.h"

#include <numeric>

namespace gr::gpudsp::analyzer {
namespace {

using spectrum = std::vector<double>;

struct scene {
    std::size_t nfft;
    std::size_t hop;
    std::size_t segments;
    std::size_t row_segments;
    std::size_t averages;

    double rate() const
    {
        return double(hop * row_segments) * std::min(60.0, 0x1p23 / nfft);
    }
    double hertz(double bin) const { return (bin - double(nfft) / 2) * rate() / nfft; }
};

/// With no window, and a full-scale tone at 1.
std::vector<spectrum> reference_spectra(const scene& at, const qa::bytes& items)
{
    const auto* samples = reinterpret_cast<const std::complex<float>*>(items.data());
    std::vector<spectrum> all(at.segments, spectrum(at.nfft));
    for (spectrum& power : all) {
        const auto bins = qa::reference_dft({ samples, samples + at.nfft });
        for (std::size_t bin = 0; bin < at.nfft; ++bin) {
            power[(bin + at.nfft / 2) % at.nfft] = std::norm(bins[bin] / double(at.nfft));
        }
        samples += at.hop;
    }
    return all;
}

/// Each group's mean or else peak, one after another. The last group may be short.
spectrum grouped(const std::vector<spectrum>& all, std::size_t length, bool is_mean)
{
    spectrum table;
    for (std::size_t first = 0; first < all.size(); first += length) {
        const std::size_t count = std::min(length, all.size() - first);
        for (std::size_t bin = 0; bin < all[0].size(); ++bin) {
            double value = 0;
            for (std::size_t n = first; n < first + count; ++n) {
                value = is_mean ? value + all[n][bin] / double(count)
                                : std::max(value, all[n][bin]);
            }
            table.push_back(value);
        }
    }
    return table;
}

void check_close(const std::vector<float>& actual, const spectrum& expected)
{
    BOOST_REQUIRE_EQUAL(actual.size(), expected.size());
    BOOST_TEST(qa::relative_error(actual, expected) < 1e-5);
}

/// The mask lies in a gap between the highest powers, so that rounding decides nothing.
double level_for(const std::vector<spectrum>& all, bin_range part)
{
    spectrum peaks;
    for (const spectrum& power : all) {
        peaks.push_back(*std::max_element(&power[part.first], &power[part.end]));
    }
    std::sort(peaks.rbegin(), peaks.rend());
    std::size_t rank = std::min<std::size_t>(all.size() / 4, 30);
    for (; peaks[rank] < 1.001 * peaks[rank + 1]; --rank) {
    }
    return std::sqrt(peaks[rank] * peaks[rank + 1]);
}

void check_firings(const scene& at,
                   const std::vector<spectrum>& all,
                   bin_range part,
                   double level,
                   const std::vector<firing>& firings)
{
    std::vector<excursion> expected;
    for (std::size_t n = 0; n < all.size(); ++n) {
        for (unsigned bin = part.first; bin < part.end; ++bin) {
            if (all[n][bin] > level) {
                const std::uint64_t start = n * at.hop;
                if (expected.empty() ||
                    expected.back().samples.stop + at.hop < start + at.nfft) {
                    expected.push_back({ { start, 0 }, INFINITY, -INFINITY, 0, true });
                }
                excursion& last = expected.back();
                last.samples.stop = start + at.nfft;
                last.low = std::min(last.low, at.hertz(bin - 0.5));
                last.high = std::max(last.high, at.hertz(bin + 0.5));
                last.excess = std::max(last.excess, float(all[n][bin] / level));
            }
        }
    }
    BOOST_REQUIRE(!expected.empty() && firings.size() == expected.size());
    for (std::size_t n = 0; n < expected.size(); ++n) {
        const excursion found = firings[n].cause->get();
        BOOST_TEST(firings[n].sample == expected[n].samples.start);
        BOOST_TEST((found.is_over && found.samples.stop == expected[n].samples.stop));
        BOOST_TEST(std::abs(found.low - expected[n].low) < 1e-3);
        BOOST_TEST(std::abs(found.high - expected[n].high) < 1e-3);
        BOOST_TEST(std::abs(found.excess / expected[n].excess - 1) < 1e-4);
    }
}

void check_scene(const std::string& device, const scene& at)
{
    BOOST_TEST_INFO_SCOPE("nfft " << at.nfft << ", hop " << at.hop);
    const std::size_t samples = at.segments * at.hop + at.nfft - 1;
    const qa::bytes items = qa::random_floats(at.nfft, 2 * samples);
    const std::vector<spectrum> all = reference_spectra(at, items);
    const bin_range band{ 3, unsigned(at.nfft / 2) };
    const bin_range masked{ unsigned(at.nfft / 8), unsigned(at.nfft - 5) };
    const double level = level_for(all, masked);

    auto given = qa::options_of<analyzer_sink>(qa::on(device));
    const auto averages = std::int64_t(at.averages);
    given.tuning = { 0, at.rate() };
    given.plan = { std::int64_t(at.nfft),
                   std::int64_t(at.nfft - at.hop),
                   window_shape::boxcar,
                   1,
                   averages };
    given.focus.band_low = at.hertz(band.first - 0.4);
    given.focus.band_high = at.hertz(band.end - 0.6);
    const auto subject = analyzer_sink::make(given);
    subject->resize_buffer(samples);
    trigger_options watch{ { at.hertz(masked.first - 0.4), at.hertz(masked.end - 0.6) },
                           std::vector(2, 10 * std::log10(level)) };
    watch.repeats = true;
    subject->arm(watch);
    qa::run_alone(subject, { items });

    outbox& out = subject->results();
    const std::vector<reading> readings = out.readings.take();
    BOOST_REQUIRE(subject->error().empty() && out.has_ended && readings.size() == 1);
    const reading& got = readings[0];
    BOOST_TEST(got.segments == at.segments);
    check_close(got.rows, grouped(all, at.row_segments, true));
    check_close(got.peaks, grouped(all, at.row_segments, false));
    check_close(got.maxima, grouped(all, at.segments, false));
    spectrum whole_groups = grouped(all, at.averages, true);
    whole_groups.resize(at.segments / at.averages * at.nfft);
    check_close(got.spectra, whole_groups);
    std::vector<spectrum> in_band;
    for (const spectrum& power : all) {
        in_band.push_back({ std::accumulate(&power[band.first], &power[band.end], 0.0) });
    }
    check_close(got.band_peaks, grouped(in_band, at.row_segments, false));
    check_firings(at, all, masked, level, out.firings.latest.take());

    qa::bytes stored(items.size());
    sample_store::hold(out.store, { 0, samples }).read({ 0, samples }, stored.data());
    BOOST_TEST((stored == items));
}

} // namespace

BOOST_AUTO_TEST_SUITE(analyzer_engines)

GPUDSP_TEST_ON_DEVICES(rows_bands_and_firings_follow_their_definitions)
{
    check_scene(device, { 64, 64, 3001, 700, 33 });
    check_scene(device, { 100, 7, 500, 1, 1 });
    check_scene(device, { 4096, 2048, 150, 40, 7 });
    check_scene(device, { 1 << 16, 1 << 14, 13, 3, 2 });
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace gr::gpudsp::analyzer
