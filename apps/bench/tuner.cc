// SPDX-License-Identifier: GPL-3.0-or-later
// The tuner and the demodulator, which are mostly used together.

#include "cases.h"
#include "common/samples.h"
#include "cuda/discovery.h"
#include "ddc/reference.h"
#include "flowgraph.h"

#include <gnuradio/filter/firdes.h>
#include <gnuradio/filter/freq_xlating_fir_filter.h>
#include <gnuradio/hier_block2.h>
#include <gr-gpudsp/demodulator.h>
#include <gr-gpudsp/tuner.h>

#include <random>

namespace gr::gpudsp::bench {
namespace {

/// Channels at random frequencies, with the default filter, and their FM audio.
struct receiver {
    tuner::options tuning;
    demodulator::options audio;

    receiver(const std::string& device,
             std::size_t channels,
             double samp_rate,
             double out_rate,
             sample_type input = sample_type::cf32)
    {
        std::mt19937_64 random(channels);
        std::uniform_real_distribution<double> band(-samp_rate / 2, samp_rate / 2);
        while (tuning.frequencies.size() < channels) {
            tuning.frequencies.push_back(band(random));
        }
        tuning.device = audio.device = device;
        tuning.input = input;
        tuning.samp_rate = samp_rate;
        tuning.out_rate = audio.samp_rate = out_rate;
        audio.channels = std::int64_t(channels);
    }

    /// They do all their work, but leave the audio as it is.
    receiver with_squelches() const
    {
        receiver busy = *this;
        busy.audio.squelch_db = { -100 };
        busy.audio.ctcss = { 88.5 };
        busy.audio.mute = false;
        return busy;
    }

    std::size_t channels() const { return tuning.frequencies.size(); }
    double decimation() const { return tuning.samp_rate / tuning.out_rate; }

    /// Checks a few channels of one output, of the tuner or of both, by the definition.
    void check(const std::string& name,
               std::uint64_t row,
               const std::vector<std::byte>& output,
               std::uint64_t length,
               const sample_reader& read) const
    {
        const double bandwidth = 0.7 / decimation();
        double error = 0;
        double norm = 0;
        for (std::size_t k = 0; k < channels(); k += 1 + channels() / 4) {
            const ddc::reference_channel channel{
                static_cast<long double>(tuning.frequencies[k]) / tuning.samp_rate,
                bandwidth,
                bandwidth / 5
            };
            const auto at = [&](std::uint64_t output_index) {
                return channel.at(
                    double(output_index) * decimation(), std::int64_t(length), read);
            };
            std::complex<double> expected = at(row);
            std::complex<double> actual;
            if (output.size() == channels() * sizeof(float)) {
                const double turns = reinterpret_cast<const float*>(output.data())[k] *
                                     2500.0 / tuning.out_rate;
                expected *= std::conj(at(row - 1));
                actual = std::polar(std::abs(expected), 2 * pi * turns);
            } else {
                actual = points_of(output, false)[k];
            }
            error += std::norm(actual - expected);
            norm += std::norm(expected);
        }
        require_close(name, std::sqrt(error / norm), 3e-4);
    }

    flowgraph_result run(const std::string& name, feed how, bool demodulates) const
    {
        std::vector<gr::basic_block_sptr> chain = { tuner::make(tuning) };
        if (demodulates) {
            chain.push_back(demodulator::make(audio));
        }
        flowgraph_result result = run_flowgraph(tuning.input, how, chain);
        result.require_outputs(name,
                               std::uint64_t(double(result.samples) / decimation()));
        check(
            name, result.outputs - 1, result.last_output, result.samples, result.input());
        return result;
    }
};

/// Runs a block on an array that lies on the card, and returns its count of outputs.
std::size_t
process_on(card& device, block& subject, const void* in, std::size_t items, void* out)
{
    return subject.process({ in },
                           items,
                           [out](std::size_t /*items*/) { return std::vector{ out }; },
                           { true, true, device.queue().cuda_stream().get() });
}

void time_receiver(card& device,
                   report& results,
                   const std::string& name,
                   const receiver& bank)
{
    if (!results.wants(name)) {
        return;
    }
    constexpr int usual_size = 1 << 20;
    const card::samples& in = device.noise_of(bank.tuning.input);
    const auto rows = std::size_t(double(case_samples) / bank.decimation());
    const stream::device_array<gr_complex> tuned(device.queue(),
                                                 (rows + 1) * bank.channels());
    const stream::device_array<float> audio(device.queue(), (rows + 1) * bank.channels());
    const tuner::sptr front = tuner::make(bank.tuning);
    const demodulator::sptr back = demodulator::make(bank.audio);
    const card::task tune = [&] {
        process_on(device, *front, in.device.data(), case_samples, tuned.data());
    };
    const card::task both = [&] {
        tune();
        process_on(device, *back, tuned.data(), rows, audio.data());
    };
    const std::vector<double> seconds = device.seconds_in_turn(
        { both, tune, device.cufft({ usual_size }, false, case_samples / usual_size) });
    const std::size_t row = rows * 2 / 3;
    bank.check(
        name,
        row,
        stream::fetch(device.queue(),
                      reinterpret_cast<std::byte*>(audio.data() + row * bank.channels()),
                      bank.channels() * sizeof(float)),
        case_samples,
        [&](std::uint64_t first, std::size_t count) {
            return in.host.values(first, count);
        });
    const double baseline = case_samples / seconds[2];
    results.add({ name, case_samples / seconds[0], "bare cuFFT of 2^20", baseline });
    results.add({ name + "/tuner-alone",
                  case_samples / seconds[1],
                  "bare cuFFT of 2^20",
                  baseline });
}

/// Its audio is checked against the CPU engine's, which the tests hold to a reference.
void time_demodulator(card& device,
                      report& results,
                      const std::string& name,
                      demodulator::options given)
{
    if (!results.wants(name)) {
        return;
    }
    const card::samples& in = device.noise_of(sample_type::cf32);
    const std::size_t rows = case_samples / given.channels;
    const stream::device_array<float> audio(device.queue(), case_samples);
    const demodulator::sptr subject = demodulator::make(given);
    const double seconds = device.seconds(
        [&] { process_on(device, *subject, in.device.data(), rows, audio.data()); });

    given.device = "cpu";
    std::vector<float> expected;
    const std::size_t count =
        given.channels *
        demodulator::make(given)->process(
            { in.host.bytes().data() }, rows / 16, [&](std::size_t items) {
                expected.resize(items * given.channels);
                return std::vector<void*>{ expected.data() };
            });
    const std::vector<float> actual = stream::fetch(device.queue(), audio.data(), count);
    std::size_t wrong = 0; // a turn of almost exactly pi may round either way
    for (std::size_t i = 0; i < count; ++i) {
        wrong += std::abs(actual[i] - expected[i]) < 1e-3 * (1 + std::abs(expected[i]))
                     ? 0
                     : 1;
    }
    require_close(name, double(wrong) / double(count), 1e-4);
    const double traffic = 8 + 4 * subject->audio_rate() / given.samp_rate;
    results.add({ name,
                  double(rows * given.channels) / seconds,
                  "memory limit",
                  device.copy_rate() / traffic });
}

void demodulator_cases(card& device, report& results)
{
    demodulator::options given;
    given.device = device.name();
    given.channels = 1000;
    given.samp_rate = 24e3;
    time_demodulator(device, results, "demodulator/nfm", given);
    given.audio_rate = 8e3;
    time_demodulator(device, results, "demodulator/nfm/8k", given);
    given.mode = { demodulator_mode::am };
    time_demodulator(device, results, "demodulator/am/8k", given);
    given.mode = { demodulator_mode::usb };
    time_demodulator(device, results, "demodulator/usb/8k", given);
    given.mode = { demodulator_mode::wfm };
    given.channels = 100;
    given.samp_rate = 240e3;
    given.audio_rate = 48e3;
    time_demodulator(device, results, "demodulator/wfm/48k", given);
}

/// A frequency-translating filter for each channel, with the tuner's pass and stop bands.
double stock_cpu_rate(const receiver& bank)
{
    const double bandwidth = 0.7 * bank.tuning.out_rate;
    const std::vector<float> taps =
        gr::filter::firdes::low_pass_2(1,
                                       bank.tuning.samp_rate,
                                       0.6 * bandwidth,
                                       0.2 * bandwidth,
                                       80,
                                       gr::fft::window::WIN_KAISER,
                                       7.86);
    const int ports = int(bank.channels());
    const auto all =
        gr::make_hier_block2("stock_tuners",
                             gr::io_signature::make(1, 1, sizeof(gr_complex)),
                             gr::io_signature::make(ports, ports, sizeof(gr_complex)));
    for (int port = 0; port < ports; ++port) {
        const auto one =
            gr::filter::freq_xlating_fir_filter_ccf::make(int(bank.decimation()),
                                                          taps,
                                                          bank.tuning.frequencies[port],
                                                          bank.tuning.samp_rate);
        all->connect(all, 0, one, 0);
        all->connect(one, 0, all, port);
    }
    return run_flowgraph(
               sample_type::cf32, feed::once, { all }, { ports, nullptr, 1 << 22 })
        .cpu_rate;
}

void print_receiver_memory(card& device, const receiver& bank)
{
    if constexpr (cuda::built) {
        const std::size_t before = cuda::used_bytes(device.queue());
        const tuner::sptr front = tuner::make(bank.tuning);
        const std::size_t alone = cuda::used_bytes(device.queue()) - before;
        const demodulator::sptr back = demodulator::make(bank.audio);
        std::printf(
            "memory/tuner: %zu MiB on the card for %zu channels, and %zu MiB with "
            "the demodulator\n",
            alone / mebibyte,
            bank.channels(),
            (cuda::used_bytes(device.queue()) - before) / mebibyte);
    }
}

void tuner_cases_on_card(card& device, report& results)
{
    const std::string gpu = device.name();
    receiver thousand(gpu, 1000, 100e6, 25e3);
    time_receiver(device, results, "tuner/1000", thousand);
    time_receiver(device, results, "tuner/1000/ctcss", thousand.with_squelches());
    time_receiver(device, results, "tuner/4000", { gpu, 4000, 100e6, 25e3 });
    time_receiver(device, results, "tuner/100", { gpu, 100, 61.44e6, 48e3 });
    time_receiver(device, results, "tuner/8", { gpu, 8, 16e6, 1e6 });
    time_receiver(device, results, "tuner/20/44.1k", { gpu, 20, 2.4e6, 44.1e3 });
    demodulator_cases(device, results);
    const auto measure = [&](const std::string& name, feed how) {
        return row{ name,
                    receiver(gpu, 100, 61.44e6, 48e3, sample_type::ci16)
                        .run(name, how, true)
                        .rate,
                    "pinned upload",
                    device.upload_rate() / double(sample_bytes(sample_type::ci16)) };
    };
    add_with_file(results, "flowgraph/tuner", "file/tuner", measure);
    if (results.wants("memory/tuner")) {
        thousand.audio.audio_rate = 12.5e3;
        print_receiver_memory(device, thousand.with_squelches());
    }
}

void tuner_cases(card& device, report& results)
{
    if (device.is_gpu()) {
        tuner_cases_on_card(device, results);
    }
    if (const std::string name = "cpu/tuner"; results.wants(name)) {
        const receiver hundred("cpu", 100, 61.44e6, 48e3);
        results.add({ name,
                      hundred.run(name, feed::once, false).cpu_rate,
                      "in-tree blocks, per CPU-second",
                      stock_cpu_rate(hundred) });
    }
    const receiver many("cpu", 500, 20e6, 25e3);
    for (const auto& [name, bank] : { std::pair("cpu/receiver", many),
                                      { "cpu/receiver/ctcss", many.with_squelches() } }) {
        if (results.wants(name)) {
            results.add({ name,
                          bank.run(name, feed::once, true).cpu_rate,
                          "real time, per CPU-second",
                          bank.tuning.samp_rate });
        }
    }
}

const cases of_tuner(tuner_cases);

} // namespace
} // namespace gr::gpudsp::bench
