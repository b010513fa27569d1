// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "cuda/divisor.cuh"
#include "psd/readout.h"
#include "psd/runs.h"

// One bin's totals over some segments, and their way from registers to an output.
// There are three kinds, so that a kernel pays only for the detectors that are wanted.
// `wide` is the kind that totals of many runs are merged into.
namespace gr::gpudsp::psd {

template <typename Sum>
struct mean_accumulator {
    static constexpr const char* name = "psd::mean_accumulator<float>";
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
    static constexpr const char* name = "psd::extremes_accumulator<float>";
    using wide = extremes_accumulator<double>;
    Sum sum = 0;
    float max = 0;
    float min = INFINITY;

    __device__ Sum add(cuda::complex<float> value)
    {
        const Sum power = Sum(value.re) * Sum(value.re) + Sum(value.im) * Sum(value.im);
        const float rounded = value.re * value.re + value.im * value.im;
        merge(extremes_accumulator{ power, rounded, rounded });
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
    static constexpr const char* name = "psd::kurtosis_accumulator";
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

/// Calls `action` with the kind of totals that a layout's detectors need.
template <typename Layout, typename Action>
auto with_accumulator(const Layout& shape, Action&& action)
{
    return shape.wants_kurtosis()   ? action(kurtosis_accumulator())
           : shape.wants_extremes() ? action(extremes_accumulator<float>())
                                    : action(mean_accumulator<float>());
}

/// A spectrum that is too long for the chip is summed in slices: slice s has the bins s,
/// s + count and so on. Totals in device memory lie in cells, slice after slice.
struct slicing {
    cuda::divisor count;
    cuda::divisor length;

    __device__ unsigned bin_of(unsigned cell) const
    {
        return cell / length + cell % length * count.value();
    }
};

/// Where the totals of a launch go. Each array has rows of `out.nfft` cells.
struct destination {
    run_plan plan;
    readout out;
    slicing slices;
    void* shares;         ///< a row for each run that is not a whole average
    const void* carry_in; ///< wide totals of the average that an earlier launch left open
    void* carry_out;      ///< those of the one that this launch leaves open

    /// Takes a run's totals. Those of a slice are for its own places `at`.
    template <typename Comb, typename Accumulator>
    __device__ __forceinline__ void deliver(unsigned index,
                                            const segment_run& run,
                                            const Comb& at,
                                            const Accumulator (&totals)[Comb::count],
                                            int slice = 0,
                                            int slice_count = 1) const
    {
        const auto bins = at.down(slice, slice_count);
        const auto is_wanted = [&](int i) {
            return at.owns(i) && bins[i] < int(out.bins);
        };
        if (run.alone() && run.average.completes && !run.average.resumes) {
#pragma unroll
            for (int i = 0; i < Comb::count; ++i) {
                if (is_wanted(i)) {
                    totals[i].put(out, out.position(run.output, bins[i]), bins[i]);
                }
            }
            return;
        }
        const unsigned first_cell = slice * slices.length.value();
        Accumulator* row = static_cast<Accumulator*>(shares) +
                           std::size_t(plan.row_of(index)) * out.nfft + first_cell;
#pragma unroll
        for (int i = 0; i < Comb::count; ++i) {
            if (is_wanted(i)) {
                row[at[i]] = totals[i];
            }
        }
        // Only a launch's first and last run go on. Reading their totals back keeps the
        // code short, and so quick to compile.
#pragma unroll
        for (int round = 0; round < Comb::rounds; ++round) {
            const int teeth = run.alone() && at.own[round] ? Comb::teeth : 0;
#pragma unroll 1
            for (int tooth = 0, place = at.first[round]; tooth < teeth;
                 ++tooth, place += at.stride) {
                const unsigned bin = slice + place * slice_count;
                if (bin < out.bins) {
                    conclude(
                        run.output, run.average, first_cell + place, bin, row[place]);
                }
            }
        }
    }

    // For merge_runs.
    __device__ unsigned row_cells() const { return out.nfft; }
    __device__ bool wants(unsigned cell) const
    {
        return cell < out.nfft && slices.bin_of(cell) < out.bins;
    }
    template <typename Total>
    __device__ __forceinline__ void conclude(unsigned output,
                                             const average_span& average,
                                             unsigned cell,
                                             const Total& added) const
    {
        conclude(output, average, cell, slices.bin_of(cell), added);
    }

    /// Takes all that the launch adds to one bin of one average.
    template <typename Total>
    __device__ __forceinline__ void conclude(unsigned output,
                                             const average_span& average,
                                             unsigned cell,
                                             unsigned bin,
                                             const Total& added) const
    {
        using wide = typename Total::wide;
        wide total = average.resumes ? static_cast<const wide*>(carry_in)[cell] : wide{};
        total.merge(added);
        if (average.completes) {
            total.put(out, out.position(output, bin), bin);
        } else {
            static_cast<wide*>(carry_out)[cell] = total;
        }
    }
};

} // namespace gr::gpudsp::psd
