// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

// Angles, in forms that a CPU vectorises and a GPU has instructions for. A phase in fixed
// point wraps at one turn, so it is as exact after days as at the start.
namespace gr::gpudsp {

/// Laid out as std::complex. A GPU moves it with one instruction.
struct alignas(8) phasor {
    float re;
    float im;
};

GPUDSP_INLINE phasor operator+(phasor a, phasor b)
{
    return { a.re + b.re, a.im + b.im };
}
GPUDSP_INLINE phasor operator*(phasor a, float b) { return { a.re * b, a.im * b }; }

GPUDSP_INLINE phasor operator*(phasor a, phasor b)
{
    return { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

/// exp(2 pi j turns) within 1e-6, for up to half a turn either way.
GPUDSP_INLINE phasor turned_by(float turns)
{
#ifdef __CUDA_ARCH__
    phasor root;
    __sincosf(turns * float(2 * pi), &root.im, &root.re);
    return root;
#else
    const float size = __builtin_fabsf(turns);
    const float t = lesser(size, 0.5F - size);
    const float u = t * t;
    const float sine =
        t *
        (6.28318528F +
         u * (-41.3416807F + u * (81.6024807F + u * (-76.5812846F + u * 39.7607221F))));
    const float cosine =
        0.999999953F +
        u * (-19.7391713F + u * (64.9345816F + u * (-85.2401004F + u * 56.2405404F)));
    return { __builtin_copysignf(cosine, 0.25F - size),
             __builtin_copysignf(sine, turns) };
#endif
}

/// The same for a phase of which 2^32 is a turn.
GPUDSP_INLINE phasor at_phase(unsigned phase)
{
    return turned_by(float(int(phase)) * 0x1p-32F);
}

/// atan2(im, re) within 4e-7, and 0 for zero.
GPUDSP_INLINE float angle_of(float re, float im)
{
    const float x = re < 0 ? -re : re;
    const float y = im < 0 ? -im : im;
    const float a = (y > x ? x : y) / greater(y > x ? y : x, 1e-37F);
    const float u = a * a;
    float angle = -0.0593671008F + u * (0.0241661895F - u * 0.0046687733F);
    angle = 0.199692354F + u * (-0.14016585F + u * (0.0990609689F + u * angle));
    angle = a * (0.999999898F + u * (-0.333319597F + u * angle));
    angle = y > x ? float(pi / 2) - angle : angle;
    angle = re < 0 ? float(pi) - angle : angle;
    return im < 0 ? -angle : angle;
}

} // namespace gr::gpudsp
