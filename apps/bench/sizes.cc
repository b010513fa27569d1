// SPDX-License-Identifier: GPL-3.0-or-later
// The sweep of random sizes, which shows any that is slower than its neighbours.

#include "sizes.h"

#include "cases.h"
#include "common/arguments.h"
#include "common/size_classes.h"

#include <atomic>
#include <future>
#include <set>
#include <thread>

namespace gr::gpudsp::bench {
namespace {

struct {
    std::uint64_t seed = 1;
    std::int64_t count = 40;
} asked_sizes;

void add_sizes_flags(flags::options_description& known)
{
    // clang-format off
    known.add_options()
        ("seed", flags::value(&asked_sizes.seed), "draws the sizes; 1 by default")
        ("count", flags::value(&asked_sizes.count), "sizes of each class; 40 by default");
    // clang-format on
}

double seconds_to_make(stream::queue& work, const sized_job& job, std::size_t size)
{
    const double start = now();
    job.make(work, size);
    return now() - start;
}

/// Makes each engine once, on several threads, as its kernels may need compiling.
std::vector<double>
first_uses(card& device, const sized_job& job, const std::vector<std::size_t>& sizes)
{
    std::vector<double> seconds(sizes.size());
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> workers(
        std::clamp(std::thread::hardware_concurrency() / 2, 1U, 8U));
    for (auto& worker : workers) {
        worker = std::async(std::launch::async, [&] {
            const auto work = device.queue().owner().make_queue();
            for (std::size_t i = next++; i < sizes.size(); i = next++) {
                seconds[i] = seconds_to_make(*work, job, sizes[i]);
            }
        });
    }
    for (auto& worker : workers) {
        worker.get();
    }
    return seconds;
}

/// A bar as long as the ratio, with a mark at 1.
std::string bar_of(double ratio)
{
    constexpr std::size_t unit = 10;
    const auto length = std::size_t(std::lround(std::min(ratio, 4.0) * unit));
    std::string bar(length, '#');
    bar.resize(std::max(length, unit), ' ');
    return bar.insert(unit, "|");
}

void sweep_class(card& device,
                 report& results,
                 const std::string& title,
                 const sized_job& job,
                 const size_class& kind,
                 std::mt19937_64& random)
{
    std::set<std::size_t> drawn;
    for (const std::size_t count = in_range("--count", asked_sizes.count, 1, 200);
         drawn.size() < count;) {
        drawn.insert(kind.draw(random));
    }
    const auto name_of = [&](std::size_t size) {
        return title + "/" + std::to_string(size);
    };
    std::vector<std::size_t> wanted;
    std::copy_if(drawn.begin(),
                 drawn.end(),
                 std::back_inserter(wanted),
                 [&](std::size_t size) { return results.wants(name_of(size)); });
    if (wanted.empty()) {
        return;
    }
    const std::vector<double> first = first_uses(device, job, wanted);
    std::printf("\n%-10s %7s %7s %8s %8s %6s\n",
                title.c_str(),
                "GS/s",
                "cuFFT",
                "first ms",
                "later ms",
                "ratio");
    std::vector<double> ratios;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        const double later = seconds_to_make(device.queue(), job, wanted[i]);
        const row result = job.measure(device, name_of(wanted[i]), wanted[i]);
        ratios.push_back(result.rate / result.baseline_rate);
        std::printf("%10zu %7.1f %7.1f %8.0f %8.1f %6.2f %s\n",
                    wanted[i],
                    result.rate / 1e9,
                    result.baseline_rate / 1e9,
                    1e3 * first[i],
                    1e3 * later,
                    ratios.back(),
                    bar_of(ratios.back()).c_str());
        std::fflush(stdout);
        results.keep(result);
    }
    std::printf("%s: least %.2f, median %.2f\n",
                title.c_str(),
                *std::min_element(ratios.begin(), ratios.end()),
                median(ratios));
}

void sizes_sweep(card& device, report& results)
{
    if (!device.is_gpu()) {
        throw std::runtime_error("the sizes sweep needs a GPU");
    }
    std::mt19937_64 random(asked_sizes.seed);
    sweep_class(device, results, "psd/small", psd_of_any_size(), sizes::on_chip, random);
    sweep_class(device, results, "psd/large", psd_of_any_size(), sizes::large, random);
    sweep_class(device, results, "psd/prime", psd_of_any_size(), sizes::prime, random);
    sweep_class(device, results, "fft/smooth", fft_of_any_size(), sizes::smooth, random);
    sweep_class(device, results, "fft/prime", fft_of_any_size(), sizes::prime, random);
}

const sweep of_random_sizes("sizes",
                            "random sizes of each class, against cuFFT",
                            sizes_sweep,
                            add_sizes_flags);

} // namespace
} // namespace gr::gpudsp::bench
