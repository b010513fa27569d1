// SPDX-License-Identifier: GPL-3.0-or-later
#include "cases.h"
#include "common/arguments.h"
#include "flowgraph.h"
#include "pfb/engine.h"

#include <gnuradio/blocks/stream_to_streams.h>
#include <gnuradio/filter/pfb_channelizer_ccf.h>
#include <gr-gpudsp/channelizer.h>

#include <boost/optional.hpp>

#include <numeric>

namespace gr::gpudsp::bench {
namespace {

using exact = std::complex<double>;

struct bank {
    std::size_t channels;
    std::size_t decimation;
    sample_type input = sample_type::cf32;
    bool complex_taps = false;
    std::int64_t taps_per_channel = 17;

    std::vector<exact> taps() const
    {
        std::vector<exact> values;
        for (const double tap :
             channelizer_taps(std::int64_t(channels), taps_per_channel)) {
            values.push_back(tap * std::polar(1.0, complex_taps ? 1.0 : 0.0));
        }
        return values;
    }

    std::size_t point_bytes() const { return is_double(input) ? 16 : 8; }

    /// Read and written, for each sample.
    double traffic() const
    {
        return double(sample_bytes(input)) +
               double(point_bytes() * channels) / double(decimation);
    }
};

/// Checks a few channels of one output by the definition.
void check_row(const std::string& name,
               const bank& shape,
               std::uint64_t row,
               const std::vector<std::byte>& output,
               const sample_reader& read)
{
    const std::vector<exact> taps = shape.taps();
    const std::uint64_t end = (row + 1) * shape.decimation;
    const std::size_t span = std::min<std::uint64_t>(taps.size(), end);
    const std::vector<exact> samples = read(end - span, span);
    const std::vector<exact> actual = points_of(output, is_double(shape.input));
    double error = 0;
    double norm = 0;
    for (std::size_t k = 0; k < shape.channels; k += 1 + shape.channels / 7) {
        const std::vector<exact> mixer = phasors(k, shape.channels);
        exact expected;
        for (std::size_t l = 0; l < span; ++l) {
            expected += taps[l] * samples[span - 1 - l] *
                        mixer[(end - l + shape.decimation) % shape.channels];
        }
        error += std::norm(actual[k] - expected);
        norm += std::norm(expected);
    }
    require_close(name, std::sqrt(error / norm), is_double(shape.input) ? 1e-12 : 2e-6);
}

/// The time of `launches` launches, each over `batch` new inputs of `length` samples.
double engine_seconds(card& device,
                      const std::string& name,
                      const bank& shape,
                      std::size_t batch,
                      std::size_t length,
                      std::size_t launches = 1)
{
    const auto engine = stream::make_engine(
        device.queue(),
        pfb::layout{
            shape.input, shape.channels, shape.decimation, batch, shape.channels });
    std::vector<int> map(shape.channels);
    std::iota(map.begin(), map.end(), 0);
    engine->set_taps({ shape.taps(), is_double(shape.input) });
    engine->set_map(map);

    const std::size_t rows = length / shape.decimation;
    const std::size_t row_bytes = shape.channels * shape.point_bytes();
    const std::size_t inputs = launches * batch;
    const std::size_t in_bytes = length * sample_bytes(shape.input);
    const std::size_t out_bytes = rows * row_bytes;
    const auto in = device.repeated_noise(shape.input, inputs * length);
    const stream::device_array<std::byte> out(device.queue(), inputs * out_bytes);
    const double seconds = device.seconds([&] {
        for (std::size_t first = 0; first < inputs; first += batch) {
            engine->restart();
            engine->process({ in.data() + first * in_bytes, in_bytes },
                            length,
                            { out.data() + first * out_bytes, out_bytes });
        }
    });
    check_row(name,
              shape,
              rows - 1,
              stream::fetch(
                  device.queue(), out.data() + inputs * out_bytes - row_bytes, row_bytes),
              [&](std::uint64_t first, std::size_t count) {
                  return device.noise_of(shape.input)
                      .host.values((inputs - 1) * length + first, count);
              });
    return seconds;
}

void on_card(card& device,
             report& results,
             const bank& shape,
             const std::string& variant = "",
             std::size_t batch = 1,
             std::size_t launches = 1)
{
    const std::string name = "channelizer/" + std::to_string(shape.channels) + "/" +
                             std::to_string(shape.decimation) + variant;
    if (results.wants(name)) {
        const double seconds = engine_seconds(
            device, name, shape, batch, case_samples / batch / launches, launches);
        results.add({ name,
                      case_samples / seconds,
                      "memory limit",
                      device.copy_rate() / shape.traffic() });
    }
}

flowgraph_result run_checked(const std::string& name,
                             std::size_t channels,
                             const std::string& device,
                             feed how)
{
    channelizer::options options;
    options.channels = std::int64_t(channels);
    options.device = device;
    flowgraph_result run =
        run_flowgraph(options.input, how, { channelizer::make(options) });
    run.require_outputs(name, run.samples / channels);
    check_row(
        name, { channels, channels }, run.outputs - 1, run.last_output, run.input());
    return run;
}

void on_cpu(report& results, std::size_t channels)
{
    const std::vector<double> taps = channelizer_taps(std::int64_t(channels));
    const auto measure = [&](const std::string& name, feed how) {
        const std::vector<gr::basic_block_sptr> in_tree = {
            gr::blocks::stream_to_streams::make(sizeof(gr_complex), channels),
            gr::filter::pfb_channelizer_ccf::make(
                channels, { taps.begin(), taps.end() }, 1),
        };
        return row{
            name,
            run_checked(name, channels, "cpu", how).cpu_rate,
            "in-tree blocks, per CPU-second",
            run_flowgraph(sample_type::cf32, how, in_tree, { int(channels) }).cpu_rate
        };
    };
    const std::string bank = "channelizer/" + std::to_string(channels);
    add_with_file(results, "cpu/" + bank, "file/" + bank + "/cpu", measure);
}

sample_type type_named(const std::string& flag, const std::string& name)
{
    const std::map<std::string, sample_type> types = { { "float", sample_type::rf32 },
                                                       { "double", sample_type::rf64 },
                                                       { "cf", sample_type::cf32 },
                                                       { "cd", sample_type::cf64 } };
    if (types.count(name) == 0) {
        refuse(flag, "'" + name + "'", "must be one of float, double, cf, cd");
    }
    return types.at(name);
}

void channelizer_cases(card& device, report& results)
{
    if (device.is_gpu()) {
        for (const bank& shape : std::vector<bank>{ { 4, 4 },
                                                    { 10, 10 },
                                                    { 10, 5 },
                                                    { 16, 16 },
                                                    { 64, 64 },
                                                    { 64, 48 },
                                                    { 256, 256 },
                                                    { 1000, 1000 },
                                                    { 1024, 1024 },
                                                    { 1024, 512 },
                                                    { 4096, 4096 },
                                                    { 65536, 65536 },
                                                    { 64, 47 } }) {
            on_card(device, results, shape);
        }
        on_card(device, results, { 64, 64, sample_type::ci8 }, "/ci8");
        on_card(device, results, { 64, 64, sample_type::rf32 }, "/rf32");
        on_card(device, results, { 64, 64, sample_type::cf64 }, "/cf64");
        on_card(device, results, { 64, 64, sample_type::cf32, true }, "/complex-taps");
        on_card(device, results, { 64, 64, sample_type::cf32, false, 4 }, "/4-taps");
        on_card(device, results, { 64, 64, sample_type::cf32, false, 64 }, "/64-taps");
        on_card(device, results, { 64, 64 }, "/batch-128", 128);
        on_card(device, results, { 64, 64 }, "/batch-128-small", 128, 64);
        const auto measure = [&](const std::string& name, feed how) {
            return row{ name,
                        run_checked(name, 64, device.name(), how).rate,
                        "two-way bus",
                        device.two_way_rate() / sizeof(gr_complex) };
        };
        add_with_file(results, "flowgraph/channelizer", "file/channelizer", measure);
    }
    on_cpu(results, 10);
    on_cpu(results, 64);
}

struct {
    std::int64_t channels = 10;
    boost::optional<std::int64_t> decimation;
    std::string input_type = "cf";
    std::string filter_type = "float";
} asked_bank;

void add_channelizer_flags(flags::options_description& known)
{
    // clang-format off
    known.add_options()
        ("channels,M", flags::value(&asked_bank.channels), "10 by default")
        ("decimation,D", flags::value(&asked_bank.decimation), "M by default")
        ("input-type", flags::value(&asked_bank.input_type),
         "float, double, cf (default) or cd")
        ("filter-type", flags::value(&asked_bank.filter_type),
         "float (default), double, cf or cd; taps are used at the input's precision");
    // clang-format on
}

void channelizer_sweep(card& device, report& results)
{
    const std::int64_t decimation = asked_bank.decimation.value_or(asked_bank.channels);
    const bank shape{ in_range("-M", asked_bank.channels, 2, pfb::most_channels),
                      in_range("-D", decimation, 1, asked_bank.channels, "-M"),
                      type_named("--input-type", asked_bank.input_type),
                      !is_real(type_named("--filter-type", asked_bank.filter_type)) };
    std::printf(
        "%6s %9s %14s %18s\n", "batch", "length", "microseconds", "G output points/s");
    const std::vector<std::pair<std::size_t, std::size_t>> sizes = {
        { 1, 256 },     { 1, 3000 },     { 1, 31000 },   { 1, 256000 },
        { 42, 256000 }, { 128, 256000 }, { 1, 8388608 }, { 42, 8388608 }
    };
    for (const auto& [batch, length] : sizes) {
        const std::string name = "channelizer/" + std::to_string(shape.channels) + "/" +
                                 std::to_string(decimation) + "/" +
                                 std::to_string(batch) + "x" + std::to_string(length);
        if (!results.wants(name)) {
            continue;
        }
        const std::size_t points = batch * (length / shape.decimation) * shape.channels;
        std::printf("%6zu %9zu ", batch, length);
        if (points == 0) {
            std::printf("too short for one output\n");
            continue;
        }
        try {
            const double seconds = engine_seconds(device, name, shape, batch, length);
            std::printf("%14.1f %18.3f\n", 1e6 * seconds, double(points) / seconds / 1e9);
            results.keep({ name,
                           double(batch * length) / seconds,
                           "memory limit",
                           device.copy_rate() / shape.traffic() });
        } catch (const stream::out_of_memory&) {
            std::printf("too large for this device's memory\n");
        }
    }
}

const cases of_channelizer(channelizer_cases);
const sweep of_channelizer_batches("channelizer",
                                   "a sweep of batches and lengths",
                                   channelizer_sweep,
                                   add_channelizer_flags);

} // namespace
} // namespace gr::gpudsp::bench
