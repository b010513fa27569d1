// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/channelizer.h>

#include <pybind11/complex.h>

namespace gr::gpudsp::python {
namespace {

filter_taps to_taps(const std::string& name, const py::object& value)
{
    const py::array values = numbers(name, value, true);
    if (values.dtype().kind() == 'c') {
        return to_vector<std::complex<double>>(values);
    }
    return to_vector<double>(values);
}

std::vector<std::int64_t> to_channel_map(const std::string& name, const py::object& value)
{
    std::vector<std::int64_t> map;
    for (const py::handle entry : numbers(name, value).attr("tolist")()) {
        map.push_back(whole(name + "[" + std::to_string(map.size()) + "]", entry));
    }
    return map;
}

} // namespace

GPUDSP_BINDING(channelizer)
{
    using options = channelizer::options;
    bind_block<channelizer>(
        module,
        "channelizer",
        "A polyphase channelizer, equal sample for sample to pfb.channelizer_ccf.",
        GPUDSP_OPTION(channels).required(),
        GPUDSP_OPTION(decimation),
        GPUDSP_OPTION_AS(taps, to_taps, py::none()).set_by(&channelizer::set_taps),
        GPUDSP_OPTION_AS(channel_map, to_channel_map, py::none())
            .set_by(&channelizer::set_channel_map),
        GPUDSP_OPTION_AS(output, channel_outputs()),
        GPUDSP_OPTION(batch),
        GPUDSP_OPTION(input),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes))
        .def("channels", &channelizer::channels)
        .def("decimation", &channelizer::decimation)
        .def("taps", &channelizer::taps)
        .def("channel_map", &channelizer::channel_map)
        .def("frequencies",
             &channelizer::frequencies,
             py::arg("samp_rate") = 1.0,
             "Each mapped channel's offset in Hz, at this input rate.");

    module.def(
        "channelizer_taps",
        [](const py::object& channels,
           const py::object& per_channel,
           double attenuation) {
            return channelizer_taps(whole("channels", channels),
                                    whole("taps_per_channel", per_channel),
                                    attenuation);
        },
        py::arg("channels"),
        py::arg("taps_per_channel") = 17,
        py::arg("attenuation") = 100.0,
        "A low-pass filter of unit gain that is 6 dB down at the channel's edge.");
}

} // namespace gr::gpudsp::python
