// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

// How a transform is laid out on a multiprocessor. Kernels take this as template
// arguments, and the planner as values, so that both work from the same arithmetic.
namespace gr::gpudsp::planner {

constexpr int warp_threads = 32;
/// Shared memory serves this many points of 8 bytes at once, if each has its own banks.
constexpr int banks = 16;

enum class layout {
    /// A team holds all its points in registers, and its threads are neighbours.
    rows,
    /// The same, but neighbouring threads belong to neighbouring teams.
    columns,
    /// One team fills the block. Its points stay in shared memory, and a thread takes one
    /// butterfly at a time, which leaves registers for sizes that would fill them.
    in_place,
};

struct fft_shape {
    static constexpr int most_stages = 5;
    static constexpr int largest_radix = 32;

    int threads; ///< of a team, which does one transform
    int teams;   ///< in a thread block
    int blocks;  ///< to fit on a multiprocessor, which sets a thread's registers
    layout kind;
    int radices[most_stages]; ///< 0 behind the last

    GPUDSP_HOST_DEVICE constexpr int stages() const
    {
        int count = 0;
        while (count < most_stages && radices[count] > 0) {
            ++count;
        }
        return count;
    }

    /// The length of the sub-transforms that a stage starts from.
    GPUDSP_HOST_DEVICE constexpr int done(int stage) const
    {
        int length = 1;
        for (int before = 0; before < stage; ++before) {
            length *= radices[before];
        }
        return length;
    }

    GPUDSP_HOST_DEVICE constexpr int size() const { return done(stages()); }

    GPUDSP_HOST_DEVICE constexpr int butterflies(int stage) const
    {
        return size() / radices[stage];
    }

    /// The butterflies that a thread does. Some threads may sit out the last.
    GPUDSP_HOST_DEVICE constexpr int rounds(int stage) const
    {
        return divide_up(butterflies(stage), threads);
    }

    GPUDSP_HOST_DEVICE constexpr int points(int stage) const
    {
        return rounds(stage) * radices[stage];
    }

    /// From one of the sub-transforms that a stage leaves in shared memory to the next.
    /// The gaps put neighbouring threads' writes on different banks.
    GPUDSP_HOST_DEVICE constexpr int spacing(int stage) const
    {
        const int length = done(stage + 1);
        const int gap = (banks - (length - done(stage)) % banks) % banks;
        return stage == 0 ? length | 1 : length + (4 * gap <= length ? gap : 0);
    }

    /// In place, from one point of a stage's butterfly to the next. Neighbouring threads
    /// of later stages are the first stage's stride apart, so that is odd.
    GPUDSP_HOST_DEVICE constexpr int digit_stride(int stage) const
    {
        const int stride = size() / done(stage + 1);
        return stage == 0 ? stride | 1 : stride;
    }

    /// From one team's shared memory to the next's, again so that banks differ.
    GPUDSP_HOST_DEVICE constexpr int pitch() const
    {
        if (kind == layout::in_place) {
            return radices[0] * digit_stride(0);
        }
        int slots = size();
        for (int stage = 0; stage + 1 < stages(); ++stage) {
            slots = greater(slots, size() / done(stage + 1) * spacing(stage));
        }
        const int step =
            (kind == layout::columns ? divide_up(banks, teams) : threads) % banks;
        return teams == 1  ? slots
               : step == 1 ? slots | 1
                           : slots + (banks + step - slots % banks) % banks;
    }

    GPUDSP_HOST_DEVICE constexpr int block_threads() const { return threads * teams; }

    /// Such a team runs on its own. Any other synchronises its thread block.
    GPUDSP_HOST_DEVICE constexpr bool within_warp() const
    {
        return kind == layout::rows && warp_threads % threads == 0;
    }

    /// The same stages backwards, which take their points as this leaves its bins.
    GPUDSP_HOST_DEVICE constexpr fft_shape reversed() const
    {
        fft_shape back = *this;
        for (int stage = 0; stage < stages(); ++stage) {
            back.radices[stage] = radices[stages() - 1 - stage];
        }
        return back;
    }
};

} // namespace gr::gpudsp::planner
