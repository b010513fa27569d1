// SPDX-License-Identifier: GPL-3.0-or-later
#include "analyzer/analysis.h"

#include "common/arguments.h"
#include "common/samples.h"
#include "stream/make_engine.h"

namespace gr::gpudsp::analyzer {
namespace {

constexpr double rows_a_second = 60;
constexpr double histograms_a_second = 30;
// Of each kind of row: together 100 MB/s from the card. The same bounds the spectra.
constexpr double most_bins_a_second = 1 << 23;
constexpr int glow_levels = 256;
constexpr std::size_t most_glow_columns = 1024;
constexpr std::int64_t most_in_group = INT32_MAX;

psd::settings single_segments(sample_type input, const plan& wanted)
{
    in_range("glow_averages", wanted.glow_averages, 0, most_in_group);
    in_range("spectrum_averages", wanted.spectrum_averages, 0, most_in_group);
    welch_psd_options given;
    given.input = input;
    given.nperseg = wanted.nfft;
    given.noverlap = wanted.noverlap;
    given.window = wanted.window;
    given.averages = 1;
    given.scaling = psd_scaling::spectrum;
    given.nyquist = false;
    return psd::settings(given);
}

std::size_t whole_count(double wanted)
{
    return std::size_t(std::clamp<double>(std::nearbyint(wanted), 1, most_in_group));
}

} // namespace

analysis::analysis(stream::device& owner, sample_type input, const plan& wanted)
    : d_plan(wanted),
      d_psd_settings(single_segments(input, wanted)),
      d_bins(d_psd_settings.shape.bins()),
      d_work(owner.make_queue()),
      d_tile_segments(divide_up(2 * owner.staging().slice_bytes, d_bins * sizeof(float))),
      d_psd(stream::make_engine(*d_work, d_psd_settings.shape)),
      d_reducer(stream::make_engine(*d_work, tile_shape{ unsigned(d_bins) })),
      d_tile(*d_work, d_tile_segments * d_bins),
      d_findings(*d_work, d_tile_segments),
      d_inverse_limits(*d_work, d_bins),
      d_for_glow(make_averaging(wanted.glow_averages)),
      d_for_host(make_averaging(wanted.spectrum_averages))
{
    d_psd->set_window(d_psd_settings.window);
    d_psd->set_units(d_psd_settings.units);
    std::size_t largest = std::max(3 * d_bins, 4 * d_tile_segments); // a report's floats
    const auto spectra_of = [this](std::size_t length) {
        return length > 0 ? divide_up(d_tile_segments, length) * d_bins : 0;
    };
    d_means = {
        *d_work,
        std::max({ spectra_of(d_for_glow.length), spectra_of(d_for_host.length), d_bins })
    };
    largest = std::max(largest, spectra_of(d_for_host.length));
    if (d_for_glow.length > 0) {
        const auto bins = int(d_bins);
        const std::size_t columns = std::min(d_bins, most_glow_columns);
        d_cells = { bins, int(columns), glow_levels, 0, bins, -1, 0, 1 };
        d_histogram = stream::make_engine(*d_work, d_cells);
        d_fractions = { *d_work, glow_levels * columns };
        largest = std::max(largest, glow_levels * columns);
    }
    d_report_bytes = std::max(2 * largest * sizeof(float) + courier::alignment, mebibyte);
    d_reports = owner.allocate_pinned(d_report_bytes);
    d_work->finish();
}

analysis::~analysis()
{
    try {
        d_work->finish();
    } catch (const std::exception&) {
        // A device that has failed touches no more memory.
    }
}

analysis::averaging analysis::make_averaging(std::size_t length)
{
    return length == 0 ? averaging{}
                       : averaging{ length, 0, { *d_work, d_bins }, { *d_work, d_bins } };
}

void analysis::report_to(courier& post, readings& results)
{
    post.use(d_reports, d_report_bytes, *d_work);
    d_post = &post;
    d_results = &results;
}

void analysis::begin(epoch next)
{
    end_row();
    const double rate = next.tuning.rate;
    const double segments_a_second = rate / double(hop());
    const double most_rows = most_bins_a_second / double(d_bins);
    next.nfft = nfft();
    next.hop = hop();
    next.bins = d_bins;
    next.row_segments =
        whole_count(segments_a_second / std::min(rows_a_second, most_rows));
    next.bin_hz = rate / double(nfft());
    next.first_hz =
        next.tuning.centre - double(d_psd_settings.shape.rotation()) * next.bin_hz;
    next.rbw = rate * d_psd_settings.window.bandwidth();
    d_epoch = next;
    d_post->then([results = d_results, next] { results->begin(next); });

    d_for_glow.done = d_for_host.done = 0;
    if (d_for_host.length > 0) {
        d_for_host.length = std::max<std::size_t>(
            d_plan.spectrum_averages, whole_count(segments_a_second / most_rows));
    }
    place_band();
    place_histogram();
    set_trigger(d_trigger);
}

void analysis::end_row()
{
    if (d_in_row == 0) {
        return;
    }
    auto* values = d_post->room_for<float>(3 * d_bins);
    d_reducer->end_row(d_counted > 0 ? 1 / double(d_counted) : 0, values);
    d_post->then([results = d_results, values, segments = d_counted] {
        results->add_row(values, segments);
    });
    d_in_row = d_counted = 0;
}

void analysis::set_focus(const focus& chosen)
{
    const focus before = std::exchange(d_focus, chosen);
    d_post->then(
        [results = d_results, serial = chosen.serial] { results->refocus(serial); });
    if (d_epoch.bins == 0) {
        return;
    }
    const auto band = [](const focus& f) { return std::tie(f.band_low, f.band_high); };
    const auto glow = [](const focus& f) {
        return std::tie(f.min_db, f.max_db, f.low_part, f.high_part);
    };
    if (band(before) != band(chosen)) {
        place_band();
        d_post->then([results = d_results] { results->forget_band_power(); });
    }
    if (glow(before) != glow(chosen)) {
        place_histogram();
    }
}

void analysis::set_trigger(std::shared_ptr<trigger> armed)
{
    d_trigger = std::move(armed);
    d_question.limited = {};
    if (d_trigger && d_epoch.bins > 0) {
        const std::vector<float> inverses = d_trigger->inverse_limits(d_epoch);
        const auto limits = [](float inverse) { return inverse > 0; };
        const auto end = std::find_if(inverses.rbegin(), inverses.rend(), limits).base();
        const auto first = std::find_if(inverses.begin(), end, limits);
        d_inverse_limits.assign(*d_work, inverses);
        d_question.inverse_limits = d_inverse_limits.data();
        d_question.limited = { unsigned(first - inverses.begin()),
                               unsigned(end - inverses.begin()) };
    }
}

// The bins whose centres lie in it.
void analysis::place_band()
{
    const auto bin_of = [this](double hertz) {
        return (hertz - d_epoch.first_hz) / d_epoch.bin_hz;
    };
    const auto inside = [this](double bin) {
        return unsigned(bounded(bin, 0.0, double(d_bins)));
    };
    d_question.band = {};
    if (d_focus.band_low < d_focus.band_high) {
        d_question.band = { inside(std::ceil(bin_of(d_focus.band_low))),
                            inside(std::floor(bin_of(d_focus.band_high)) + 1) };
    }
}

void analysis::place_histogram()
{
    if (!d_histogram) {
        return;
    }
    const auto bins = double(d_bins);
    const double spectra_a_second =
        d_epoch.tuning.rate / double(hop() * d_for_glow.length);
    d_cells.first = int(std::min(std::floor(d_focus.low_part * bins), bins - 1));
    d_cells.span = std::max(int(std::ceil(d_focus.high_part * bins)) - d_cells.first, 1);
    d_cells.min_db = d_focus.min_db;
    d_cells.max_db = d_focus.max_db;
    d_cells.spectra = whole_count(spectra_a_second / histograms_a_second);
    d_histogram->set(d_cells);
}

// A CPU engine writes at once, so earlier results must have left its memory.
void analysis::catch_up()
{
    if (d_work->owner().type() != stream::device::kind::cuda) {
        d_work->finish();
    }
}

void analysis::add(const std::byte* samples, std::uint64_t sample, std::size_t segments)
{
    while (segments > 0) {
        const std::size_t count = std::min({ segments, d_tile_segments, left_in_row() });
        const tile in{ d_tile.data(), unsigned(count) };
        catch_up();
        d_psd->restart();
        d_psd->process({ const_cast<std::byte*>(samples) },
                       (count - 1) * hop() + nfft(),
                       { reinterpret_cast<std::byte*>(d_tile.data()) });
        check(in, sample);
        d_reducer->add_to_row(in);
        add_to_histogram(average(in, d_for_glow));
        send_spectra(average(in, d_for_host));
        d_counted += count;
        skip(count);
        samples += count * hop() * sample_bytes(d_psd_settings.shape.input);
        sample += count * hop();
        segments -= count;
    }
}

void analysis::skip(std::size_t segments)
{
    while (segments > 0) {
        const std::size_t count = std::min(segments, left_in_row());
        segments -= count;
        d_in_row += count;
        if (left_in_row() == 0) {
            end_row();
        }
    }
}

void analysis::check(tile in, std::uint64_t sample)
{
    const bool has_band = d_question.band.first < d_question.band.end;
    if (!d_trigger && !has_band) {
        return;
    }
    d_reducer->check(in, d_question, d_findings.data());
    const finding* each = d_post->download(*d_work, d_findings.data(), in.segments);
    d_post->then([=, at = d_epoch, armed = d_trigger, results = d_results] {
        if (armed) {
            armed->see(at, sample, each, in.segments);
        }
        if (has_band) {
            float highest = 0;
            for (std::size_t segment = 0; segment < in.segments; ++segment) {
                highest = greater(each[segment].band_sum, highest);
            }
            results->add_band_power(float(highest * at.bin_hz / at.rbw));
        }
    });
}

// Says how many spectra it has put in d_means.
std::size_t analysis::average(tile in, averaging& groups)
{
    if (groups.length == 0) {
        return 0;
    }
    d_reducer->average(in,
                       { unsigned(groups.length),
                         unsigned(groups.done),
                         groups.carried.data(),
                         groups.open.data(),
                         d_means.data() });
    std::swap(groups.carried, groups.open);
    const std::size_t all = groups.done + in.segments;
    groups.done = all % groups.length;
    return all / groups.length;
}

void analysis::add_to_histogram(std::size_t spectra)
{
    for (float* next = d_means.data(); spectra > 0;) {
        const std::size_t count = std::min(spectra, d_histogram->input_limit(0) + 1);
        catch_up();
        const stream::progress done =
            d_histogram->process({ reinterpret_cast<std::byte*>(next) },
                                 count,
                                 { reinterpret_cast<std::byte*>(d_fractions.data()) });
        if (done.produced > 0) {
            const float* fractions = d_post->download(
                *d_work, d_fractions.data(), std::size_t(glow_levels) * d_cells.columns);
            d_post->then([results = d_results, fractions, cells = d_cells] {
                results->add_histogram(fractions, cells);
            });
        }
        next += count * d_bins;
        spectra -= count;
    }
}

void analysis::send_spectra(std::size_t count)
{
    if (count > 0) {
        const float* values = d_post->download(*d_work, d_means.data(), count * d_bins);
        d_post->then([results = d_results, values, count] {
            results->add_spectra(values, count);
        });
    }
}

} // namespace gr::gpudsp::analyzer
