// SPDX-License-Identifier: GPL-3.0-or-later
#include "options.h"

#include <gr-gpudsp/demodulator.h>

namespace gr::gpudsp::python {
namespace {

per_channel<demodulator_mode> to_modes(const std::string& name, const py::object& value)
{
    return one_or_each(name, value, [](const std::string& entry, const py::handle& mode) {
        return choose<demodulator_mode>(entry,
                                        py::str(mode),
                                        { { "nfm", demodulator_mode::nfm },
                                          { "wfm", demodulator_mode::wfm },
                                          { "am", demodulator_mode::am },
                                          { "usb", demodulator_mode::usb },
                                          { "lsb", demodulator_mode::lsb } });
    });
}

std::optional<double> optional_real(const std::string& name, const py::handle& value)
{
    return value.is_none() ? std::nullopt : std::optional(real(name, value));
}

channel_numbers to_numbers(const std::string& name, const py::object& value)
{
    return one_or_each(name, value, optional_real);
}

per_channel<std::vector<std::int64_t>> to_lists(const std::string& name,
                                                const py::object& value)
{
    const auto to_list = [](const std::string& entry, const py::handle& list) {
        return one_or_each(entry, list, whole);
    };
    const bool is_nested =
        is_several(value) && py::len(value) > 0 && is_several(value[py::int_(0)]);
    return is_nested ? one_or_each(name, value, to_list)
                     : std::vector(1, to_list(name, value));
}

} // namespace

GPUDSP_BINDING(demodulator)
{
    using options = demodulator::options;
    bind_block<demodulator>(
        module,
        "demodulator",
        "FM, AM and SSB audio from many channels at once, with squelch and CTCSS.",
        GPUDSP_OPTION(channels).required(),
        GPUDSP_OPTION(samp_rate).required(),
        GPUDSP_OPTION_AS(mode, to_modes, py::str("nfm")).set_by(&demodulator::set_mode),
        GPUDSP_OPTION(audio_rate),
        GPUDSP_OPTION_AS(deviation, to_numbers, py::none()),
        GPUDSP_OPTION_AS(deemphasis, to_numbers, py::none()),
        GPUDSP_OPTION_AS(squelch_db, to_numbers, py::none())
            .set_by(&demodulator::set_squelch_db),
        GPUDSP_OPTION_AS(ctcss, to_numbers, py::none()).set_by(&demodulator::set_ctcss),
        GPUDSP_OPTION_AS(output, channel_outputs()),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes),
        GPUDSP_OPTION_AS(highpass, to_numbers, py::none()),
        GPUDSP_OPTION(agc),
        GPUDSP_OPTION_AS(hang, reals, py::float_(options().hang[0])),
        GPUDSP_OPTION_AS(floor_channels, to_lists, py::none()),
        GPUDSP_OPTION(mute))
        .def("audio_rate", &demodulator::audio_rate)
        .def("closings_at_end",
             &demodulator::closings_at_end,
             py::call_guard<py::gil_scoped_release>(),
             "The message that each open squelch would give if it closed at the end.")
        .def("delays",
             &demodulator::delays,
             "The seconds by which each channel's audio lags its samples.");
}

} // namespace gr::gpudsp::python
