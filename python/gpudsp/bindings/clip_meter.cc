// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include "clipping/block.h"

namespace gr::gpudsp::python {

GPUDSP_BINDING(clip_meter)
{
    using options = clip_meter::options;
    bind_block<clip_meter>(module,
                           "clip_meter",
                           "Counts the samples near full scale.",
                           GPUDSP_OPTION(samples),
                           GPUDSP_OPTION(input),
                           GPUDSP_OPTION(device));
}

} // namespace gr::gpudsp::python
