// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/statistics.h"

// Robust statistics of a few values, which stay in a GPU thread's registers. They have no
// branches, so that on a CPU `Real` may be a short vector of floats.
namespace gr::gpudsp::flagger {

/// Neighbouring cells from `first` on, as many as a `Real` has floats.
template <typename Real>
struct lanes {
    static constexpr int most = sizeof(Real) / 4;
    int first;

    /// `value(cell)` for each. Lanes from `end` on repeat the last.
    template <typename Source>
    GPUDSP_INLINE Real read(int end, const Source& value) const
    {
        if constexpr (most == 1) {
            return value(first);
        } else {
            Real all = {};
            GPUDSP_FULLY_UNROLL
            for (int l = 0; l < most; ++l) {
                all[l] = value(lesser(first + l, end - 1));
            }
            return all;
        }
    }

    /// Calls `sink(cell, value)` for each before `end`.
    template <typename Sink>
    GPUDSP_INLINE void write(int end, Real all, const Sink& sink) const
    {
        if constexpr (most == 1) {
            sink(first, all);
        } else {
            for (int l = 0; l < most && first + l < end; ++l) {
                sink(first + l, all[l]);
            }
        }
    }
};

/// Up to `group` values, of which some may be unknown.
template <typename Real>
class values_of
{
public:
    template <typename Source>
    GPUDSP_INLINE explicit values_of(const Source& value, int count = group)
    {
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < group; ++i) {
            d_all[i] = i < count ? value(i) : all(unknown);
        }
    }

    GPUDSP_INLINE static Real all(float value) { return value - Real{}; }
    GPUDSP_INLINE Real operator()(int i) const { return d_all[i]; }

    GPUDSP_INLINE Real least() const { return extreme(1); }
    GPUDSP_INLINE Real most() const { return extreme(-1); }

    /// The lower median of the known values, or the end of another lowest `part`.
    GPUDSP_INLINE Real median(int part = 2) const
    {
        Real known = {};
        const values_of sorted = in_order(known);
        Real found = all(unknown);
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i <= group / 2; ++i) {
            found = known > float(i * part) ? sorted(i) : found;
        }
        return found;
    }

    GPUDSP_INLINE Real mean_within(Real low, Real high) const
    {
        Real sum = {};
        Real count = {};
        GPUDSP_FULLY_UNROLL
        for (const Real value : d_all) {
            const auto inside = bounded(value, low, high) == value;
            sum += inside ? value - low : Real{};
            count += inside ? all(1) : Real{};
        }
        return low + sum / count;
    }

    GPUDSP_INLINE Real mean_near(Real middle, Real reach) const
    {
        return mean_within(middle - reach, middle + reach);
    }

    /// The mean of the lowest of the fullest clusters that are `reach` wide.
    GPUDSP_INLINE Real commonest(Real reach) const
    {
        Real known = {};
        const values_of sorted = in_order(known);
        Real fullest = {};
        Real low = all(unknown);
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < group; ++i) {
            Real size = {};
            GPUDSP_FULLY_UNROLL
            for (int j = i; j < group; ++j) {
                size += sorted(j) - sorted(i) <= reach ? all(1) : Real{};
            }
            low = size > fullest ? sorted(i) : low;
            fullest = greater(size, fullest);
        }
        return mean_within(low, low + reach);
    }

    GPUDSP_INLINE values_of sizes() const
    {
        return values_of([&](int i) { return greater(d_all[i], -d_all[i]); });
    }

    GPUDSP_INLINE Real usual_step(int lag) const { return steps(lag).sizes().median(); }

    /// The usual step from a value to the next or, as a ripple shows better, next but
    /// one.
    GPUDSP_INLINE Real roughness() const
    {
        const Real next = usual_step(1);
        return greater(next, known_or(usual_step(2), next));
    }

    /// The straight line that medians lay through the values.
    GPUDSP_INLINE values_of line() const
    {
        constexpr int lag = 4;
        constexpr int middle = group / 2;
        const Real slope = known_or(steps(lag).median(), Real{}) / float(lag);
        const values_of climb([&](int i) { return slope * float(i - middle); });
        const Real height = (*this - climb).median();
        return values_of([&](int i) { return height + climb(i); });
    }

    GPUDSP_INLINE values_of operator-(const values_of& other) const
    {
        return values_of([&](int i) { return d_all[i] - other(i); });
    }

    GPUDSP_INLINE values_of operator-(Real value) const
    {
        return values_of([&](int i) { return d_all[i] - value; });
    }

private:
    GPUDSP_INLINE values_of steps(int lag) const
    {
        return values_of([&](int i) { return d_all[i + lag] - d_all[i]; }, group - lag);
    }

    GPUDSP_INLINE Real extreme(float sign) const
    {
        Real found = all(INFINITY);
        GPUDSP_FULLY_UNROLL
        for (const Real value : d_all) {
            found = lesser(sign * value, found);
        }
        return found < INFINITY ? sign * found : all(unknown);
    }

    /// Batcher's merge exchange. Unknown values go last.
    GPUDSP_INLINE values_of in_order(Real& known) const
    {
        values_of sorted([&](int i) {
            known += is_known(d_all[i]) ? all(1) : Real{};
            return lesser(d_all[i], all(INFINITY));
        });
        sorted.template exchange<8, 8, 0>();
        return sorted;
    }

    template <int Bit, int Bound, int Side>
    GPUDSP_INLINE void exchange()
    {
        constexpr int distance = Side == 0 ? Bit : 2 * Bound - Bit;
        GPUDSP_FULLY_UNROLL
        for (int i = 0; i < group - distance; ++i) {
            if ((i & Bit) == Side) {
                order(d_all[i], d_all[i + distance]);
            }
        }
        if constexpr (Bound > Bit) {
            exchange<Bit, Bound / 2, Bit>();
        } else if constexpr (Bit > 1) {
            exchange<Bit / 2, 8, 0>();
        }
    }

    GPUDSP_INLINE static void order(Real& low, Real& high)
    {
#ifdef __CUDA_ARCH__
        const Real least = fminf(low, high);
        high = fmaxf(low, high);
#else
        const Real least = lesser(low, high);
        high = greater(low, high);
#endif
        low = least;
    }

    Real d_all[group] = {};
};

using values = values_of<float>;

template <typename Source>
GPUDSP_INLINE float median(const Source& value, int count = group)
{
    return values(value, count).median();
}

/// One of `group` places that are spread from `first` to `end`.
GPUDSP_INLINE int spread(int first, int end, int i)
{
    return first + (2 * i + 1) * (end - first) / (2 * group);
}

GPUDSP_INLINE values spread_over(const float* profile, int length)
{
    return values([&](int i) { return profile[spread(0, length, i)]; });
}

GPUDSP_INLINE int first_neighbour(int length, int centre)
{
    return bounded(centre - group / 2, 0, greater(length - group, 0));
}

/// The values nearest to each cell's own in a profile.
template <typename Real>
GPUDSP_INLINE values_of<Real>
neighbours(const float* profile, int length, lanes<Real> cells)
{
    return values_of<Real>(
        [&](int i) {
            return cells.read(
                length, [&](int at) { return profile[first_neighbour(length, at) + i]; });
        },
        length);
}

GPUDSP_INLINE values neighbours(const float* profile, int length, int centre)
{
    return neighbours(profile, length, lanes<float>{ centre });
}

/// Values from a quarter of a profile, or another `part` of it, around one of its own.
GPUDSP_INLINE values far_apart(const float* profile, int length, int centre, int part = 4)
{
    const int stride = greater(length / ((group - 1) * part), 1);
    return values([&](int i) {
        return profile[bounded(centre + (i - group / 2) * stride, 0, length - 1)];
    });
}

} // namespace gr::gpudsp::flagger
