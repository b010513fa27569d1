// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/cpu_fft.h"

#include "common/arithmetic.h"

#include <fftw3.h>
#include <mutex>
// Needs <mutex> first.
#include <gnuradio/fft/fft.h>

#include <functional>
#include <numeric>
#include <stdexcept>

namespace gr::gpudsp {
namespace {

// Measuring finds plans up to twice as fast, but would take seconds for large or
// awkward sizes, while the user waits for a flowgraph to start.
constexpr std::size_t largest_measured = 16384;
constexpr double planning_seconds = 0.5;

template <typename Real>
struct library;

template <>
struct library<float> {
    using plan = fftwf_plan;
    using complex = fftwf_complex;
    static constexpr auto plan_complex = fftwf_plan_many_dft;
    static constexpr auto plan_real = fftwf_plan_many_dft_r2c;
    static constexpr auto set_timelimit = fftwf_set_timelimit;
    static constexpr auto execute_complex = fftwf_execute_dft;
    static constexpr auto execute_real = fftwf_execute_dft_r2c;
    static constexpr auto destroy = fftwf_destroy_plan;
};

template <>
struct library<double> {
    using plan = fftw_plan;
    using complex = fftw_complex;
    static constexpr auto plan_complex = fftw_plan_many_dft;
    static constexpr auto plan_real = fftw_plan_many_dft_r2c;
    static constexpr auto set_timelimit = fftw_set_timelimit;
    static constexpr auto execute_complex = fftw_execute_dft;
    static constexpr auto execute_real = fftw_execute_dft_r2c;
    static constexpr auto destroy = fftw_destroy_plan;
};

} // namespace

template <typename Real>
cpu_fft<Real>::cpu_fft(const std::vector<int>& shape, kind what, int batch)
    : d_is_real(what == kind::real_forward)
{
    using fftw = library<Real>;
    const bool real = d_is_real;
    const int size = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
    const int bins = real ? size / shape.back() * (shape.back() / 2 + 1) : size;
    d_in.resize(std::size_t(size) * batch * (real ? 1 : 2));
    d_out.resize(std::size_t(bins) * batch);

    const int rank = static_cast<int>(shape.size());
    const bool measure = is_power_of_two(size) && std::size_t(size) <= largest_measured;
    const unsigned effort = measure ? FFTW_MEASURE : FFTW_ESTIMATE;
    const int sign = what == kind::reverse ? FFTW_BACKWARD : FFTW_FORWARD;
    auto* in = reinterpret_cast<typename fftw::complex*>(d_in.data());
    auto* out = reinterpret_cast<typename fftw::complex*>(d_out.data());

    // FFTW's planner is not thread-safe, and GNU Radio's own blocks use it too.
    const std::lock_guard lock(gr::fft::planner::mutex());
    // GNU Radio discards the user's saved plans if FFTW first planned without threads.
    fftwf_init_threads();
    fftwf_plan_with_nthreads(1);
    fftw::set_timelimit(planning_seconds);
    // clang-format off
    auto* plan = real
        ? fftw::plan_real(rank, shape.data(), batch, d_in.data(), nullptr, 1, size,
                          out, nullptr, 1, bins, effort)
        : fftw::plan_complex(rank, shape.data(), batch, in, nullptr, 1, size,
                             out, nullptr, 1, bins, sign, effort);
    // clang-format on
    fftw::set_timelimit(FFTW_NO_TIMELIMIT);
    if (plan == nullptr) {
        throw std::runtime_error("FFTW has no plan for size " + std::to_string(size));
    }
    d_plan.reset(plan, [](typename fftw::plan done) {
        const std::lock_guard again(gr::fft::planner::mutex());
        fftw::destroy(done);
    });
    std::fill(d_in.begin(), d_in.end(), Real(0)); // measuring writes to it
}

template <typename Real>
void cpu_fft<Real>::run_on(Real* numbers)
{
    using fftw = library<Real>;
    auto* plan = static_cast<typename fftw::plan>(d_plan.get());
    auto* out = reinterpret_cast<typename fftw::complex*>(d_out.data());
    if (d_is_real) {
        fftw::execute_real(plan, numbers, out);
    } else {
        fftw::execute_complex(
            plan, reinterpret_cast<typename fftw::complex*>(numbers), out);
    }
}

template class cpu_fft<float>;
template class cpu_fft<double>;

} // namespace gr::gpudsp
