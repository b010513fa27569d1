// SPDX-License-Identifier: GPL-3.0-or-later
// The blocks behind a command's sources that cannot seek, as far as they are built.

#include "bindings.h"

#include "live/radio.h"
#include "live/subscriber.h"
#include "live/trim.h"

#if GPUDSP_WITH_SOAPY
#include <SoapySDR/Device.hpp>
#endif

namespace gr::gpudsp::python {
namespace {

#if GPUDSP_WITH_SOAPY
using SoapySDR::Device;
using text = const std::string&;
constexpr int rx = SOAPY_SDR_RX;

/// Makes a method of the radio from a function of its device. A driver may take seconds.
template <typename Result, typename... Arguments>
auto on_device(Result (*function)(Device&, Arguments...))
{
    return [function](live::radio& self, Arguments... arguments) {
        const py::gil_scoped_release unlocked;
        return self.with_device([&](Device& it) { return function(it, arguments...); });
    };
}

void bind_radio(py::module& module)
{
    py::class_<SoapySDR::Range>(module, "radio_range", py::module_local())
        .def_property_readonly("low", &SoapySDR::Range::minimum)
        .def_property_readonly("high", &SoapySDR::Range::maximum);
    py::class_<SoapySDR::ArgInfo>(module, "radio_setting", py::module_local())
        .def_readonly("key", &SoapySDR::ArgInfo::key)
        .def_readonly("options", &SoapySDR::ArgInfo::options)
        .def_property_readonly("is_switch", [](const SoapySDR::ArgInfo& setting) {
            return setting.type == SoapySDR::ArgInfo::BOOL;
        });

    const auto without_gil = py::call_guard<py::gil_scoped_release>();
    sync_class<live::radio> radio(module, "radio");
    radio.def(py::init(&gnuradio::make_block_sptr<live::radio>))
        .def_static("parse_arguments", SoapySDR::KwargsFromString)
        .def("open", &live::radio::open, without_gil)
        .def("close", &live::radio::close, without_gil)
        .def("pause", &live::radio::pause, without_gil)
        .def("resume", &live::radio::resume, without_gil)
        .def("set_dwell", &live::radio::set_dwell, without_gil)
        .def("has_dwelt", &live::radio::has_dwelt)
        .def("given", &live::radio::given)
        .def("silent_seconds", &live::radio::silent_seconds)
        .def("has_answered", &live::radio::has_answered)
        .def("overflows", &live::radio::overflows)
        .def("fault", [](const live::radio& self) { return py::bytes(self.fault()); });

    const auto add = [&radio](const char* name, auto function) {
        radio.def(name, on_device(+function));
    };
    add("driver", [](Device& it) { return it.getDriverKey(); });
    add("frequency", [](Device& it) { return it.getFrequency(rx, 0); });
    add("frequency_ranges", [](Device& it) { return it.getFrequencyRange(rx, 0); });
    add("set_frequency", [](Device& it, double hz) { it.setFrequency(rx, 0, hz); });
    add("rate", [](Device& it) { return it.getSampleRate(rx, 0); });
    add("rate_ranges", [](Device& it) { return it.getSampleRateRange(rx, 0); });
    add("set_rate", [](Device& it, double rate) { it.setSampleRate(rx, 0, rate); });
    add("bandwidth", [](Device& it) { return it.getBandwidth(rx, 0); });
    add("bandwidth_ranges", [](Device& it) { return it.getBandwidthRange(rx, 0); });
    add("set_bandwidth", [](Device& it, double hz) { it.setBandwidth(rx, 0, hz); });
    add("antenna", [](Device& it) { return it.getAntenna(rx, 0); });
    add("antennas", [](Device& it) { return it.listAntennas(rx, 0); });
    add("set_antenna", [](Device& it, text name) { it.setAntenna(rx, 0, name); });
    add("has_agc", [](Device& it) { return it.hasGainMode(rx, 0); });
    add("agc", [](Device& it) { return it.getGainMode(rx, 0); });
    add("set_agc", [](Device& it, bool on) { it.setGainMode(rx, 0, on); });
    add("gain", [](Device& it) { return it.getGain(rx, 0); });
    add("gain_range", [](Device& it) { return it.getGainRange(rx, 0); });
    add("set_gain", [](Device& it, double db) { it.setGain(rx, 0, db); });
    add("stages", [](Device& it) { return it.listGains(rx, 0); });
    add("stage_gain", [](Device& it, text name) { return it.getGain(rx, 0, name); });
    add("stage_range",
        [](Device& it, text name) { return it.getGainRange(rx, 0, name); });
    add("set_stage_gain",
        [](Device& it, text name, double db) { it.setGain(rx, 0, name, db); });
    add("settings", [](Device& it) { return it.getSettingInfo(); });
    add("channel_settings", [](Device& it) { return it.getSettingInfo(rx, 0); });
    add("write_setting",
        [](Device& it, text key, text value) { it.writeSetting(key, value); });
    add("write_channel_setting",
        [](Device& it, text key, text value) { it.writeSetting(rx, 0, key, value); });
}
#endif

} // namespace

GPUDSP_BINDING(live_sources)
{
    py::class_<live::trim, gr::block, gr::basic_block, std::shared_ptr<live::trim>>(
        module, "trim")
        .def(py::init(&gnuradio::make_block_sptr<live::trim,
                                                 int,
                                                 double,
                                                 std::int64_t,
                                                 std::int64_t,
                                                 bool,
                                                 bool>))
        .def("finish", &live::trim::finish)
        .def("is_ending", &live::trim::is_ending)
        .def("was_retuned", &live::trim::was_retuned)
        .def("taken", &live::trim::taken)
        .def("first_value", &live::trim::first_value);
#if GPUDSP_WITH_SOAPY
    bind_radio(module);
#endif
#if GPUDSP_WITH_ZEROMQ
    sync_class<live::subscriber>(module, "subscriber")
        .def(py::init(&live::subscriber::make))
        .def("drops_partial_samples", &live::subscriber::drops_partial_samples)
        .def("is_silent", &live::subscriber::is_silent)
        .def("chosen_key", [](const live::subscriber& self) -> py::object {
            const auto key = self.chosen_key();
            return key ? py::object(py::bytes(*key)) : py::none();
        });
#endif
}

} // namespace gr::gpudsp::python
