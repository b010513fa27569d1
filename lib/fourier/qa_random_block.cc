// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream/qa_random_support.h"

#include <gr-gpudsp/fft2d.h>

namespace gr::gpudsp::fourier {
namespace {

qa::random_block random_block(qa::random_choices& /*draw*/, const qa::random_place& at)
{
    const std::int64_t length = at.first.length();
    if (length == 1) {
        return {};
    }
    const auto made = qa::make_fft(at.common, length);
    qa::random_block drawn{ made, true };
    drawn.setters = { [=](bool other) {
        made->set_window(std::vector(other ? length : 0, 0.5));
    } };
    return drawn;
}

qa::random_block random_2d_block(qa::random_choices& draw, const qa::random_place& at)
{
    const std::int64_t length = at.first.length();
    if (length % 4 != 0 || length == 4 || draw.one_in(2)) {
        return {};
    }
    auto given = qa::options_of<fft2d>(at.common);
    given.rows = 4;
    given.cols = length / 4;
    given.shift = draw.one_in(2);
    return { fft2d::make(given), true };
}

const qa::random_kind kind("fft", random_block);
const qa::random_kind kind_2d("fft2d", random_2d_block);

} // namespace
} // namespace gr::gpudsp::fourier
