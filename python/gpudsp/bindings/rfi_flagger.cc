// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/rfi_flagger.h>

namespace gr::gpudsp::python {
namespace {

std::vector<std::pair<std::int64_t, std::int64_t>> to_ranges(const std::string& name,
                                                             const py::object& value)
{
    const auto is_list = [](const py::handle& any) {
        return py::isinstance<py::sequence>(any) && !py::isinstance<py::str>(any);
    };
    const std::string allowed = "must be a list of (first, last) channel pairs";
    if (!is_list(value)) {
        refuse_object(name, value, allowed);
    }
    std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
    for (const py::handle range : value) {
        if (!is_list(range) || py::len(range) != 2) {
            refuse_object(name, value, allowed);
        }
        const std::string entry = name + "[" + std::to_string(ranges.size()) + "]";
        ranges.emplace_back(whole(entry, range[py::int_(0)]),
                            whole(entry, range[py::int_(1)]));
    }
    return ranges;
}

} // namespace

GPUDSP_BINDING(rfi_flagger)
{
    using options = rfi_flagger::options;
    const choices<flagger_replace> replacements = { { "nan", flagger_replace::nan },
                                                    { "zero", flagger_replace::zero },
                                                    { "background",
                                                      flagger_replace::background },
                                                    { "keep", flagger_replace::keep } };
    bind_block<rfi_flagger>(
        module,
        "rfi_flagger",
        "Flags interference in spectra of linear power.",
        GPUDSP_OPTION(channels).required(),
        GPUDSP_OPTION(block),
        GPUDSP_OPTION(sensitivity).set_by(&rfi_flagger::set_sensitivity),
        GPUDSP_OPTION(sir),
        GPUDSP_OPTION_AS(replace, replacements),
        GPUDSP_OPTION_AS(protect, to_ranges, py::tuple()),
        GPUDSP_OPTION(restart_tag),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes),
        GPUDSP_OPTION(threshold),
        GPUDSP_OPTION(ratio),
        GPUDSP_OPTION(windows),
        GPUDSP_OPTION(passes),
        GPUDSP_OPTION(transients),
        GPUDSP_OPTION(zero_is_data))
        .def("sensitivity", &rfi_flagger::sensitivity);
}

} // namespace gr::gpudsp::python
