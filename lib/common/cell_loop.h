// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/portable.h"

namespace gr::gpudsp {

/// The CPU's counterpart of cuda::cell_runner.
struct cell_loop {
    static constexpr int lanes = 32; ///< for stages that take several channels in a call

    template <typename Stage>
    GPUDSP_INLINE void operator()(const Stage stage, int lines, int cells) const
    {
        for (int line = 0; line < lines; ++line) {
            for (int cell = 0; cell < cells; ++cell) {
                stage(line, cell);
            }
        }
    }
};

} // namespace gr::gpudsp
