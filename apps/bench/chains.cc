// SPDX-License-Identifier: GPL-3.0-or-later
// Flowgraphs of several blocks, whose samples should cross the bus once.

#include "cases.h"
#include "common/arguments.h"
#include "common/samples.h"
#include "cuda/discovery.h"
#include "flowgraph.h"

#include <gnuradio/blocks/head.h>
#include <gnuradio/blocks/null_sink.h>
#include <gnuradio/blocks/null_source.h>
#include <gnuradio/top_block.h>
#include <gr-gpudsp/channelizer.h>
#include <gr-gpudsp/fft.h>
#include <gr-gpudsp/rfi_flagger.h>
#include <gr-gpudsp/welch_psd.h>

#include <unistd.h>

#include <fstream>

namespace gr::gpudsp::bench {
namespace {

constexpr std::int64_t nfft = 4096;
constexpr std::int64_t averages = 16;
constexpr std::int64_t channels = 64;

void require_count(const std::string& name, std::uint64_t actual, std::uint64_t expected)
{
    require_close(name, std::abs(double(actual) - double(expected)), 0);
}

/// The blocks of these cases: a PSD that feeds a flagger, and a channelizer of four.
struct chain_blocks {
    sample_type input;
    welch_psd::sptr psd;
    rfi_flagger::sptr flagger;
    channelizer::sptr bank;

    chain_blocks(const card& device, sample_type type) : input(type)
    {
        const block_options common{ type, device.name(), {} };
        welch_psd::options spectra;
        rfi_flagger::options flags;
        channelizer::options some;
        static_cast<block_options&>(spectra) = static_cast<block_options&>(flags) =
            static_cast<block_options&>(some) = common;
        spectra.nperseg = flags.channels = nfft;
        spectra.averages = averages;
        some.channels = channels;
        some.channel_map = { 1, 9, 33, 62 };
        psd = welch_psd::make(spectra);
        flagger = rfi_flagger::make(flags);
        bank = channelizer::make(some);
    }

    /// Runs the PSD with either or both of the others, and checks all counts.
    flowgraph_result run(const std::string& name,
                         feed how,
                         bool flag,
                         bool split,
                         std::uint64_t samples = 0) const
    {
        std::vector<gr::basic_block_sptr> chain = { psd, flagger };
        chain.resize(flag ? 2 : 1);
        flowgraph_result result =
            run_flowgraph(input, how, chain, { 1, split ? bank : nullptr, samples });
        const std::uint64_t spectra = (result.samples / (nfft / 2) - 1) / averages;
        result.require_outputs(name, spectra);
        require_count(name + "'s channels",
                      bank->items_out(),
                      split ? result.samples / channels : 0);
        require_count(name + "'s upload",
                      psd->bytes_uploaded() + flagger->bytes_uploaded() +
                          bank->bytes_uploaded(),
                      result.samples * sample_bytes(input));
        require_count(name + "'s download",
                      psd->bytes_downloaded() + flagger->bytes_downloaded(),
                      spectra * nfft * sizeof(float));

        // The noise is uniform, so its density is 2/3. The flagger may take a few bins.
        const auto* bins = reinterpret_cast<const float*>(result.last_output.data());
        double sum = 0;
        for (std::int64_t bin = 0; bin < nfft; ++bin) {
            sum += std::isnan(bins[bin]) ? 0 : bins[bin];
        }
        require_close(name, std::abs(sum / nfft * 1.5 - 1), 0.05);
        return result;
    }
};

double resident_mebibytes()
{
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * double(sysconf(_SC_PAGESIZE)) / mebibyte;
}

void build_run_and_destroy(const card& device)
{
    constexpr int samples = 1 << 23;
    const chain_blocks blocks(device, sample_type::cf32);
    fft::options four;
    four.size = 4;
    four.device = device.name();
    const auto graph = gr::make_top_block("cycle");
    const auto head = gr::blocks::head::make(sizeof(gr_complex), samples);
    const auto transform = fft::make(four);
    graph->connect(gr::blocks::null_source::make(sizeof(gr_complex)), 0, head, 0);
    graph->connect(head, 0, blocks.psd, 0);
    graph->connect(blocks.psd, 0, blocks.flagger, 0);
    graph->connect(
        blocks.flagger, 0, gr::blocks::null_sink::make(nfft * sizeof(float)), 0);
    graph->connect(head, 0, blocks.bank, 0);
    graph->connect(blocks.bank, 0, transform, 0);
    graph->connect(transform, 0, gr::blocks::null_sink::make(4 * sizeof(gr_complex)), 0);
    graph->run();
    require_count("a cycle's spectra",
                  blocks.flagger->items_out(),
                  (samples / (nfft / 2) - 1) / averages);
    require_count("a cycle's transforms", transform->items_out(), samples / channels);
}

void chain_cases(card& device, report& results)
{
    const auto add = [&](const std::string& chain, sample_type type, bool flag) {
        const auto measure = [&](const std::string& name, feed how) {
            return row{ name,
                        chain_blocks(device, type).run(name, how, flag, !flag).rate,
                        "pinned upload",
                        device.upload_rate() / double(sample_bytes(type)) };
        };
        add_with_file(results, "flowgraph/" + chain, "file/" + chain, measure);
    };
    if (device.is_gpu()) {
        add("chain", sample_type::cf32, true);
        add("chain/ci8", sample_type::ci8, true);
        add("fan-out", sample_type::cf32, false);
    }
}

std::int64_t soak_bits = 38;

void add_endurance_flags(flags::options_description& known)
{
    known.add_options()(
        "log2-samples", flags::value(&soak_bits), "of the long stream; 38 by default");
}

void endurance_cases(card& device, report& results)
{
    in_range("log2-samples", soak_bits, 0, 60);
    if (!device.is_gpu()) {
        throw std::runtime_error("the endurance cases need a GPU");
    }
    if (const std::string name = "endurance/soak"; results.wants(name)) {
        const flowgraph_result run =
            chain_blocks(device, sample_type::ci8)
                .run(name, feed::once, true, true, (1ULL << soak_bits) + 1);
        results.add({ name, run.rate, "pinned upload", device.upload_rate() / 2 });
        std::printf("%s: exact counts over %llu samples\n",
                    name.c_str(),
                    static_cast<unsigned long long>(run.samples));
    }
    if constexpr (cuda::built) {
        for (int cycle = 1; cycle <= 200 && results.wants("endurance/cycles"); ++cycle) {
            build_run_and_destroy(device);
            if (cycle == 1 || cycle % 50 == 0) {
                std::printf("endurance/cycles: after %3d, %.1f MiB on the host and %zu "
                            "MiB on the card\n",
                            cycle,
                            resident_mebibytes(),
                            cuda::used_bytes(device.queue()) / mebibyte);
            }
        }
    }
}

const cases of_chains(chain_cases);
const sweep of_endurance("endurance",
                         "a long stream, and 200 short ones",
                         endurance_cases,
                         add_endurance_flags);

} // namespace
} // namespace gr::gpudsp::bench
