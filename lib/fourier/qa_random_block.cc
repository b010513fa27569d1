// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/fft2d.h>

namespace gr::gpudsp::fourier {
namespace {

qa::random_block random_block(qa::random_choices& draw, const qa::random_place& at)
{
    const std::int64_t length = at.first.length();
    if (length == 1) {
        return {};
    }
    if (length % 4 == 0 && length > 4 && draw.one_in(3)) {
        auto given = qa::options_of<fft2d>(at.common);
        given.rows = 4;
        given.cols = length / 4;
        given.shift = draw.one_in(2);
        return { fft2d::make(given), true };
    }
    return { qa::make_fft(at.common, length), true };
}

const qa::random_kind kind("fft", random_block);

} // namespace
} // namespace gr::gpudsp::fourier
