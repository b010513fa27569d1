// SPDX-License-Identifier: GPL-3.0-or-later
#include "cases.h"
#include "common/cpu_fft.h"
#include "common/size_classes.h"
#include "flowgraph.h"
#include "fourier/engine.h"
#include "psd/window.h"
#include "sizes.h"

#include <gnuradio/fft/fft_v.h>
#include <gr-gpudsp/fft.h>

namespace gr::gpudsp::bench {
namespace {

using exact = std::complex<double>;

constexpr std::size_t stream_size = 4096;

/// A forward transform. One with a shift has a Hann window too, if it has one row.
struct transform {
    fourier::layout shape;

    transform(std::size_t rows,
              std::size_t cols,
              bool shift,
              sample_type input = sample_type::cf32)
        : shape{ input, rows, cols, true, shift }
    {}

    std::size_t vectors() const { return case_samples / shape.points(); }
    double samples() const { return double(vectors() * shape.points()); }

    std::vector<double> window() const
    {
        if (!shape.shift || shape.rows > 1) {
            return {};
        }
        const psd::window hann(window_shape::hann, shape.cols);
        return { hann.values.begin(), hann.values.end() };
    }

    /// Checks a few bins of one output by the definition.
    void check(const std::string& name,
               const std::vector<exact>& samples,
               const std::vector<std::byte>& output) const
    {
        const std::vector<exact> bins = points_of(output, is_double(shape.input));
        const std::vector<double> factors = window();
        for (const std::size_t fifths : { 1, 4 }) {
            const std::size_t down = shape.rows * fifths / 5;
            const std::size_t across = shape.cols * fifths / 5;
            const std::vector<exact> row_phasors = phasors(down, shape.rows);
            const std::vector<exact> col_phasors = phasors(across, shape.cols);
            exact expected;
            double power = 0;
            for (std::size_t n = 0; n < samples.size(); ++n) {
                const exact value = samples[n] * (factors.empty() ? 1 : factors[n]);
                expected +=
                    value * row_phasors[n / shape.cols] * col_phasors[n % shape.cols];
                power += std::norm(value);
            }
            const exact actual =
                bins[(down + shape.output_rotation(shape.rows)) % shape.rows *
                         shape.cols +
                     (across + shape.output_rotation(shape.cols)) % shape.cols];
            require_close(name,
                          std::abs(actual - expected) / std::sqrt(power),
                          is_double(shape.input) ? 1e-12 : 1e-5);
        }
    }
};

struct timing {
    double planning;
    double transform;
    double cufft = 0;
};

/// Seconds for all the vectors of a case.
timing time_engine(card& device, const std::string& name, const transform& job)
{
    const fourier::layout& s = job.shape;
    const std::size_t count = job.vectors();
    const card::samples& in = device.noise_of(s.input);
    const stream::device_array<std::byte> out(device.queue(), count * s.output_bytes());
    const double start = now();
    const auto engine = stream::make_engine(device.queue(), s, count);
    const double planning = now() - start;
    engine->set_window(job.window());
    const std::vector<double> seconds = device.seconds_in_turn(
        { [&] { engine->process({ in.device.data() }, count, { out.data() }); },
          device.cufft(s.dimensions(), is_double(s.input), count) });
    job.check(name,
              in.host.values((count - 1) * s.points(), s.points()),
              stream::fetch(device.queue(),
                            out.data() + (count - 1) * s.output_bytes(),
                            s.output_bytes()));
    return { planning, seconds[0], seconds[1] };
}

/// Seconds for one vector, on one core.
timing time_fftw(card& device, std::size_t size)
{
    constexpr std::size_t timed_points = 1 << 20;
    const double start = now();
    cpu_fft<float> plan({ int(size) }, cpu_fft<float>::kind::forward);
    const double planning = now() - start;
    convert(sample_type::cf32,
            device.noise_of(sample_type::cf32).host.bytes().data(),
            size,
            2,
            plan.in());
    const std::size_t repeats = divide_up(timed_points, size);
    std::vector<double> times(3);
    for (double& time : times) {
        const double before = now();
        for (std::size_t i = 0; i < repeats; ++i) {
            plan.run();
        }
        time = (now() - before) / double(repeats);
    }
    return { planning, median(times) };
}

row time_fft(card& device, const std::string& name, const transform& job)
{
    const timing seconds = time_engine(device, name, job);
    return { name,
             job.samples() / seconds.transform,
             "bare cuFFT",
             job.samples() / seconds.cufft };
}

void on_card(card& device, report& results, const std::string& name, const transform& job)
{
    if (results.wants(name)) {
        results.add(time_fft(device, name, job));
    }
}

flowgraph_result run_checked(const std::string& name, const std::string& device, feed how)
{
    const transform job(1, stream_size, true);
    fft::options options;
    options.size = stream_size;
    options.window = job.window();
    options.shift = true;
    options.device = device;
    flowgraph_result run = run_flowgraph(options.input, how, { fft::make(options) });
    run.require_outputs(name, run.samples / stream_size);
    job.check(name, run.input()(run.samples - stream_size, stream_size), run.last_output);
    return run;
}

std::size_t prime_below(std::size_t size)
{
    do {
        --size;
    } while (!sizes::prime.has(size));
    return size;
}

void sweep_size(card& device, report& results, const char* kind, std::size_t size)
{
    const std::string name = "fft/" + std::to_string(size);
    if (!results.wants(name)) {
        return;
    }
    const transform job(1, size, false);
    const timing ours = time_engine(device, name, job);
    const timing fftw = time_fftw(device, size);
    // Seconds a vector. Copies move as many as make a long copy, as a block's do.
    const auto vectors = double(job.vectors());
    const double each = ours.transform / vectors;
    const double cufft = ours.cufft / vectors;
    const std::size_t copied = divide_up(case_samples / 4, size);
    const auto copy = [&](stream::direction way) {
        return device.bus_seconds(way, copied * job.shape.output_bytes()) /
               double(copied);
    };
    const double upload = copy(stream::direction::upload);
    const double download = copy(stream::direction::download);

    std::printf("%-8s %9zu %11.1f %11.4g %11.4g %11.4g %11.4g %11.4g\n",
                kind,
                size,
                1e3 * ours.planning,
                1e6 * upload,
                1e6 * each,
                1e6 * download,
                1e6 * cufft,
                1e6 * fftw.transform);
    std::fflush(stdout);
    const auto points = double(size);
    results.keep({ name, points / each, "bare cuFFT", points / cufft });
    results.keep({ name + "/planning", 1 / ours.planning, "FFTW", 1 / fftw.planning });
    results.keep({ name + "/upload", points / upload, "FFTW", points / fftw.transform });
    results.keep(
        { name + "/download", points / download, "FFTW", points / fftw.transform });
}

void fft_cases(card& device, report& results)
{
    if (device.is_gpu()) {
        for (const std::size_t size : { 16,
                                        64,
                                        256,
                                        512,
                                        1000,
                                        1021,
                                        1024,
                                        2048,
                                        2187,
                                        4096,
                                        4099,
                                        16384,
                                        65536,
                                        65537,
                                        1 << 24 }) {
            const std::string name = "fft/" + std::to_string(size);
            on_card(device, results, name, { 1, size, false });
            on_card(device, results, name + "/window-shift", { 1, size, true });
        }
        for (const std::size_t size : { 31 * 32, 37 * 32, 127 * 8 }) {
            on_card(device, results, "fft/" + std::to_string(size), { 1, size, false });
        }
        on_card(device, results, "fft/4096/ci8", { 1, 4096, true, sample_type::ci8 });
        on_card(device, results, "fft/4096/rf32", { 1, 4096, true, sample_type::rf32 });
        on_card(device, results, "fft/1024/cf64", { 1, 1024, true, sample_type::cf64 });
        for (const std::size_t size : { 256, 1024, 4096 }) {
            const std::string name = "fft2d/" + std::to_string(size);
            on_card(device, results, name, { size, size, false });
            on_card(device,
                    results,
                    name + "/cf64",
                    { size, size, false, sample_type::cf64 });
        }
        on_card(device, results, "fft2d/1024/shift", { 1024, 1024, true });
        const auto measure = [&](const std::string& name, feed how) {
            return row{ name,
                        run_checked(name, device.name(), how).rate,
                        "two-way bus",
                        device.two_way_rate() / sizeof(gr_complex) };
        };
        add_with_file(results, "flowgraph/fft", "file/fft", measure);
    }
    const auto on_cpu = [](const std::string& name, feed how) {
        const auto in_tree = gr::fft::fft_v<gr_complex, true>::make(
            stream_size, psd::window(window_shape::hann, stream_size).values, true);
        return row{ name,
                    run_checked(name, "cpu", how).cpu_rate,
                    "fft_vcc, per CPU-second",
                    run_flowgraph(sample_type::cf32, how, { in_tree }).cpu_rate };
    };
    add_with_file(results, "cpu/fft", "file/fft/cpu", on_cpu);
}

void fft_sweep(card& device, report& results)
{
    if (!device.is_gpu()) {
        throw std::runtime_error("the fft sweep needs a GPU");
    }
    device.cufft({ 2 }, false, 1); // so that no planning time includes loading cuFFT
    std::printf("Planning is in milliseconds, and the rest in microseconds a vector.\n"
                "%-8s %9s %11s %11s %11s %11s %11s %11s\n",
                "class",
                "size",
                "planning",
                "upload",
                "transform",
                "download",
                "cuFFT",
                "FFTW");
    for (std::size_t power = 1 << 5; power <= 1 << 24; power *= 2) {
        sweep_size(device, results, "2^k", power);
        sweep_size(
            device, results, "2 3 5 7", next_fast_size(std::int64_t(power * 13 / 16)));
        sweep_size(device, results, "prime", prime_below(power));
    }
}

const cases of_fft(fft_cases);
const sweep of_fft_sizes("fft", "a sweep of sizes", fft_sweep);

} // namespace

sized_job fft_of_any_size()
{
    return { [](stream::queue& work, std::size_t size) {
                const transform job(1, size, true);
                stream::make_engine(work, job.shape, job.vectors());
            },
             [](card& device, const std::string& name, std::size_t size) {
                 return time_fft(device, name, { 1, size, true });
             } };
}

} // namespace gr::gpudsp::bench
