// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "cuda/complex.cuh"
#include "cuda/divisor.cuh"

// The polyphase filter. A thread owns one branch, which is every Mth tap, of a group of
// a few rows, and its neighbours own the next branches, so their loads coalesce.
namespace gr::gpudsp::pfb {

template <typename Real>
__device__ __forceinline__ void
add_product(cuda::complex<Real>& sum, cuda::complex<Real> sample, Real tap)
{
    sum = { fma(sample.re, tap, sum.re), fma(sample.im, tap, sum.im) };
}

template <typename Real>
__device__ __forceinline__ void
add_product(cuda::complex<Real>& sum, cuda::complex<Real> sample, cuda::complex<Real> tap)
{
    add_product(sum, sample, tap.re);
    add_product(sum, { -sample.im, sample.re }, tap.im);
}

/// Adds tap t times sample r - t to sum r, where both lie `period` apart. It keeps the
/// taps in registers, and loads each sample once for all that it meets.
template <int Taps, typename Real, int Rows, typename Stored, typename Tap>
__device__ __forceinline__ void add_stretch(cuda::complex<Real> (&sums)[Rows],
                                            const Stored* __restrict__ samples,
                                            const Tap* __restrict__ taps,
                                            int period)
{
    Tap weights[Taps];
#pragma unroll
    for (int t = 0; t < Taps; ++t) {
        weights[t] = *cuda::stepped(taps, period, t);
    }
#pragma unroll
    for (int i = Rows - 1; i > -Taps; --i) {
        const auto sample = cuda::load<Real>(cuda::stepped(samples, period, i));
#pragma unroll
        for (int r = 0; r < Rows; ++r) {
            if (r - i >= 0 && r - i < Taps) {
                add_product(sums[r], sample, weights[r - i]);
            }
        }
    }
}

/// The input of a launch, as in row_range.
struct filter_job {
    const std::byte* samples;
    std::size_t port_stride;
    sample_type type;
    const void* taps;
    int length;
    int channels;
    int decimation;
    int newest;
    int column;
    int rows;
    /// The rows of a group lie this many apart. Where that is a whole number of turns
    /// through the columns, they `slide`: each meets the samples of the one before.
    int phases;
    bool slides;
    cuda::divisor columns; ///< `channels` again

    __device__ int period() const { return phases * decimation; }

    /// The column to which a branch adds in a row.
    __device__ unsigned column_of(int row, int branch) const
    {
        return unsigned(column + row * decimation + channels - branch) % columns;
    }
};

/// One thread's sums: the rows `row + r * job.phases` of a branch.
template <typename Real, typename Tap, int Rows, int Type = cuda::any_type>
class branch_group
{
public:
    using point = cuda::complex<Real>;

    /// Rows that do not slide are taken in bundles of neighbours, which share each
    /// sample. The later ones of a bundle meet it with other branches than the thread's.
    static constexpr int bundle = 3;
    static_assert(Rows % bundle == 0);

    /// Sums the taps from `begin`, which is a multiple of M, up to `end`.
    __device__ __forceinline__ branch_group(
        const filter_job& job, unsigned port, int row, int branch, int begin, int end)
    {
        const int first = begin + branch;
        const int newest = job.newest + row * job.decimation;
        const bool inside = newest >= end - 1 && row + (Rows - 1) * job.phases < job.rows;
        const auto* taps = static_cast<const Tap*>(job.taps);
        const std::byte* input = job.samples + port * job.port_stride;
        cuda::with_samples<Real, Type>(job.type, input, [&](auto* samples) {
            if (!job.slides || !inside) {
                gather(job, samples, newest, taps, first, begin, end);
                return;
            }
            // Only taps a period apart share samples, so a branch has such strands.
            const int last = min(end, first + job.period());
            for (int tap = first; tap < last; tap += job.channels) {
                slide(samples + (newest - tap), taps + tap, end - tap, job.period());
            }
        });
    }

    __device__ __forceinline__ point operator[](int r) const { return d_sums[r]; }

    /// The column to which sum `r` belongs.
    __device__ __forceinline__ static unsigned
    column_of(const filter_job& job, int row, int branch, int r)
    {
        return job.column_of(job.slides ? row : row + r / bundle * bundle, branch);
    }

private:
    /// Taps whose loads are issued together. The default filter is one long stretch,
    /// which only single precision has the registers for.
    static constexpr int long_stretch = 17;
    static constexpr int short_stretch = 6;

    /// Loads every sample of every bundle, and takes those outside the input as zero.
    template <typename Stored>
    __device__ __forceinline__ void gather(const filter_job& job,
                                           const Stored* __restrict__ samples,
                                           int newest,
                                           const Tap* __restrict__ taps,
                                           int first,
                                           int begin,
                                           int end)
    {
        const unsigned count = job.newest + (job.rows - 1) * job.decimation + 1;
        const int period = job.period();
#pragma unroll 2
        for (int tap = first - (bundle - 1) * max(period, job.channels); tap < end;
             tap += job.channels) {
            point met[Rows / bundle];
#pragma unroll
            for (int c = 0; c < Rows / bundle; ++c) {
                const unsigned index = newest - tap + c * bundle * period;
                met[c] = index < count ? cuda::load<Real>(samples + index) : point{};
            }
#pragma unroll
            for (int r = 0; r < bundle; ++r) {
                const bool exists =
                    unsigned(tap + r * period - begin) < unsigned(end - begin);
                const Tap weight = exists ? taps[tap + r * period] : Tap{};
#pragma unroll
                for (int c = 0; c < Rows / bundle; ++c) {
                    if (exists) {
                        add_product(d_sums[c * bundle + r], met[c], weight);
                    }
                }
            }
        }
    }

    /// Sums the taps 0, `period` and so on below `reach`, in stretches. The taps are not
    /// padded to whole ones, as a zero in their place would spread a NaN.
    template <typename Stored>
    __device__ __forceinline__ void
    slide(const Stored* samples, const Tap* taps, int reach, int period)
    {
        int done = 0;
        const auto stretches = [&](auto length) {
            constexpr int count = decltype(length)::value;
#pragma unroll 1
            for (; done + (count - 1) * period < reach; done += count * period) {
                add_stretch<count>(d_sums, samples - done, taps + done, period);
            }
        };
        if constexpr (std::is_same_v<Real, float>) {
            stretches(std::integral_constant<int, long_stretch>());
        }
        if (done < reach) {
            stretches(std::integral_constant<int, short_stretch>());
            stretches(std::integral_constant<int, short_stretch - 1>());
            stretches(std::integral_constant<int, 2>());
            stretches(std::integral_constant<int, 1>());
        }
    }

    point d_sums[Rows] = {};
};

} // namespace gr::gpudsp::pfb
