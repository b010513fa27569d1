// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "psd/readout.h"
#include "psd/runs.h"

// One bin's totals over some segments, and their way from registers to an output.
// There are three kinds, so that a kernel pays only for the detectors that are wanted.
// `wide` is the kind that totals of many runs are merged into.
namespace gr::gpudsp::psd {

template <typename Sum>
struct mean_accumulator {
    using wide = mean_accumulator<double>;
    Sum sum = 0;

    __device__ void add(cuda::complex<float> value)
    {
        sum = fmaf(value.re, value.re, fmaf(value.im, value.im, sum));
    }
    template <typename Other>
    __device__ void merge(const Other& other)
    {
        sum += other.sum;
    }
    __device__ void put(const readout& out, std::size_t at, unsigned bin) const
    {
        out.put_mean(at, bin, sum);
    }
};

template <typename Sum>
struct extremes_accumulator {
    using wide = extremes_accumulator<double>;
    Sum sum = 0;
    float max = 0;
    float min = INFINITY;

    __device__ Sum add(cuda::complex<float> value)
    {
        const Sum power = Sum(value.re) * Sum(value.re) + Sum(value.im) * Sum(value.im);
        merge(extremes_accumulator{ power, float(power), float(power) });
        return power;
    }
    template <typename Other>
    __device__ void merge(const Other& other)
    {
        sum += other.sum;
        max = fmaxf(max, other.max);
        min = fminf(min, other.min);
    }
    __device__ void put(const readout& out, std::size_t at, unsigned bin) const
    {
        out.put_mean(at, bin, sum);
        out.put_extremes(at, bin, sum, max, min);
    }
};

/// In double throughout: a fourth power leaves float's range at ordinary signal levels.
struct kurtosis_accumulator {
    using wide = kurtosis_accumulator;
    extremes_accumulator<double> powers;
    double squares = 0;

    __device__ void add(cuda::complex<float> value)
    {
        const double power = powers.add(value);
        squares += power * power;
    }
    __device__ void merge(const kurtosis_accumulator& other)
    {
        powers.merge(other.powers);
        squares += other.squares;
    }
    __device__ void put(const readout& out, std::size_t at, unsigned bin) const
    {
        powers.put(out, at, bin);
        out.put_kurtosis(at, powers.sum, squares);
    }
};

/// Where the totals of a launch go. Each array has rows of `out.nfft` bins.
template <typename Accumulator>
struct destination {
    using wide = typename Accumulator::wide;

    run_plan plan;
    readout out;
    Accumulator* shares;  ///< a row per run, for averages that have several
    const wide* carry_in; ///< the average that an earlier launch left open
    wide* carry_out;      ///< the one that this launch leaves open

    /// Takes a run's totals for the bins `first + i * stride`.
    template <int Count>
    __device__ __forceinline__ void deliver(unsigned index,
                                            const segment_run& run,
                                            unsigned first,
                                            unsigned stride,
                                            const Accumulator (&totals)[Count]) const
    {
        const auto each_bin = [&](auto action) {
#pragma unroll
            for (int i = 0; i < Count; ++i) {
                if (first + i * stride < out.bins) {
                    action(first + i * stride, totals[i]);
                }
            }
        };
        if (!run.alone()) {
            each_bin([&](unsigned bin, const Accumulator& total) {
                shares[std::size_t(index) * out.nfft + bin] = total;
            });
        } else if (run.average.completes && !run.average.resumes) {
            each_bin([&](unsigned bin, const Accumulator& total) {
                total.put(out, out.position(run.output, bin), bin);
            });
        } else {
            each_bin([&](unsigned bin, const Accumulator& total) {
                conclude(run.output, run.average, bin, total);
            });
        }
    }

    /// Takes all that the launch adds to one bin of one average.
    template <typename Total>
    __device__ __forceinline__ void conclude(unsigned output,
                                             const average_span& average,
                                             unsigned bin,
                                             const Total& added) const
    {
        wide total = average.resumes ? carry_in[bin] : wide{};
        total.merge(added);
        if (average.completes) {
            total.put(out, out.position(output, bin), bin);
        } else {
            carry_out[bin] = total;
        }
    }
};

} // namespace gr::gpudsp::psd
