// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <volk/volk_alloc.hh>

#include <complex>
#include <memory>
#include <vector>

namespace gr::gpudsp {

/// An FFTW plan with its own aligned input and output, in float or double.
template <typename Real>
class cpu_fft
{
public:
    enum class kind { forward, reverse, real_forward };

    /// Plans `batch` consecutive row-major transforms with the dimensions `shape`.
    cpu_fft(const std::vector<int>& shape, kind what, int batch = 1);

    /// Interleaved complex numbers, or real ones for real_forward. run() keeps them.
    Real* in() { return d_in.data(); }
    /// real_forward gives only the bins from 0 to half the last dimension.
    const std::complex<Real>* out() const { return d_out.data(); }

    void run() { run_on(in()); }
    /// Takes another input, which must be as aligned as VOLK's own.
    void run_on(Real* numbers);

private:
    bool d_is_real;
    volk::vector<Real> d_in;
    volk::vector<std::complex<Real>> d_out;
    std::shared_ptr<void> d_plan;
};

} // namespace gr::gpudsp
