// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gr-gpudsp/recording_source.h>

namespace gr::gpudsp::python {
namespace {

using capture_fields = std::tuple<decltype(capture::offset),
                                  decltype(capture::samples),
                                  decltype(capture::centre),
                                  decltype(capture::time),
                                  decltype(capture::samp_rate),
                                  std::vector<std::pair<std::int64_t, std::int64_t>>>;

recording_source::sptr make_source(const std::string& path,
                                   const std::string& datatype,
                                   std::int64_t channels,
                                   std::int64_t channel,
                                   double samp_rate,
                                   const std::vector<capture_fields>& captures,
                                   bool loop,
                                   bool realtime,
                                   const py::object& buffer_bytes,
                                   std::optional<std::int64_t> used_bits,
                                   const std::optional<std::string>& output,
                                   bool inverted)
{
    recording_source::options options{
        path,    datatype,  channels,
        channel, samp_rate, {},
        loop,    realtime,  optional_whole("buffer_bytes", buffer_bytes)
    };
    options.used_bits = used_bits;
    options.inverted = inverted;
    if (output) {
        options.output = choose<sample_type>(
            "output",
            *output,
            { { "cf32", sample_type::cf32 }, { "rf32", sample_type::rf32 } });
    }
    for (const auto& [offset, samples, centre, time, rate, more] : captures) {
        options.captures.push_back({ offset, samples, centre, time, rate });
        for (const auto& [from, length] : more) {
            options.captures.back().more.push_back({ from, length });
        }
    }
    return make_on<recording_source>(path, options);
}

} // namespace

// The package's recording_source derives from this, and fills it in from metadata.
GPUDSP_BINDING(recording_source)
{
    sync_class<recording_source>(
        module, "recording_source", "Streams samples whose place in a file is known.")
        .def(py::init(&make_source),
             py::arg("path"),
             py::arg("datatype"),
             py::arg("channels"),
             py::arg("channel"),
             py::arg("samp_rate"),
             py::arg("captures"),
             py::arg("loop"),
             py::arg("realtime"),
             py::arg("buffer_bytes"),
             py::arg("used_bits"),
             py::arg("output"),
             py::arg("inverted"))
        .def("samples", &recording_source::samples, "The length, or None for a pipe.")
        .def("position", &recording_source::position, "The next sample to read.")
        .def("stray_bytes",
             &recording_source::stray_bytes,
             "What a closed pipe gave after its last whole sample.")
        .def("error",
             &error_text<recording_source>,
             "The fault that ended the stream, or ''.")
        .def(
            "seek",
            [](recording_source& self, const py::object& sample) {
                self.seek(whole("sample", sample));
            },
            py::arg("sample"))
        .def("set_loop", &recording_source::set_loop, py::arg("loop"))
        .def("set_realtime", &recording_source::set_realtime, py::arg("realtime"));
}

} // namespace gr::gpudsp::python
