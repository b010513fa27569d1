// SPDX-License-Identifier: GPL-3.0-or-later
// The CPU's polyphase filter. Up to 32 layers of products are summed in registers, which
// VOLK has no kernel for: its multiply and add, through memory, measured
// slower. VOLK then adds what is left by halves, which keeps long filters accurate.

#include "pfb/fold.h"

#include "common/arithmetic.h"

#include <volk/volk.h>

#include <algorithm>
#include <cstring>

namespace gr::gpudsp::pfb {
namespace {

constexpr unsigned register_layers = 32;
constexpr std::size_t register_bytes = 32;

/// The part of a fold that is done in registers: some columns of a few rows.
template <typename Real>
struct patch {
    Real* sums;
    const Real* samples;
    const Real* taps;
    std::size_t columns;
    std::size_t end;    ///< of a column's products
    std::size_t stride; ///< between them, and between the rows of sums
    std::size_t step;   ///< between the rows' samples
};

/// Each vector of taps is loaded once for all the rows.
template <unsigned Rows, unsigned Bytes, typename Real>
[[gnu::always_inline]] inline void sum_vectors(const patch<Real>& p)
{
    using vector [[gnu::vector_size(Bytes)]] = Real;
    constexpr std::size_t lanes = Bytes / sizeof(Real);
    for (std::size_t next = 0; next < p.columns; next += lanes) {
        const std::size_t first = std::min(next, p.columns - lanes); // the last overlaps
        vector totals[Rows] = {}; // NOLINT(modernize-avoid-c-arrays)
        for (std::size_t n = first; n < first + p.end; n += p.stride) {
            vector taps;
            std::memcpy(&taps, p.taps + n, Bytes);
            for (std::size_t row = 0; row < Rows; ++row) {
                vector samples;
                std::memcpy(&samples, p.samples + row * p.step + n, Bytes);
                totals[row] += samples * taps;
            }
        }
        for (std::size_t row = 0; row < Rows; ++row) {
            const vector total = totals[row];
            std::memcpy(p.sums + row * p.stride + first, &total, Bytes);
        }
    }
}

template <unsigned Rows, typename Real>
[[gnu::always_inline]] inline void sum_patch(const patch<Real>& p)
{
    if (p.columns * sizeof(Real) >= register_bytes) {
        sum_vectors<Rows, register_bytes>(p);
    } else {
        sum_vectors<Rows, 2 * sizeof(Real)>(p);
    }
}

template <typename Real, typename Add>
[[gnu::always_inline]] inline void fold_with(
    Add add, const fold_shape& shape, Real* sums, const Real* samples, const Real* taps)
{
    const unsigned pitch = shape.pitch();
    const unsigned longer = shape.count % pitch; // these columns have one more product
    const unsigned whole = shape.count - longer;
    for (const patch<Real>& part :
         { patch<Real>{ sums, samples, taps, longer, whole + pitch, pitch, shape.step },
           patch<Real>{ sums + longer,
                        samples + longer,
                        taps + longer,
                        pitch - longer,
                        whole,
                        pitch,
                        shape.step } }) {
        if (shape.rows == 1) {
            sum_patch<1>(part);
        } else {
            sum_patch<fold_shape::most_rows>(part);
        }
    }
    for (unsigned row = 0; row < shape.rows; ++row, sums += pitch) {
        for (unsigned kept = pitch; kept > shape.width;) {
            const unsigned half = round_up(kept / 2, shape.width);
            add(sums, sums, sums + half, kept - half);
            kept = half;
        }
    }
}

} // namespace

unsigned fold_shape::pitch() const
{
    return count <= register_layers * width ? width
                                            : round_up(count / register_layers, width);
}

GPUDSP_ALSO_FOR("fma")
void fold(const fold_shape& shape, float* sums, const float* samples, const float* taps)
{
    fold_with(volk_32f_x2_add_32f_u, shape, sums, samples, taps);
}

GPUDSP_ALSO_FOR("fma")
void fold(const fold_shape& shape,
          double* sums,
          const double* samples,
          const double* taps)
{
    fold_with(volk_64f_x2_add_64f_u, shape, sums, samples, taps);
}

} // namespace gr::gpudsp::pfb
