// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include <gr-gpudsp/welch_psd.h>

namespace gr::gpudsp::python {
namespace {

window_spec to_window(const py::object& value)
{
    if (py::isinstance<py::str>(value)) {
        return choose<window_shape>("window",
                                    value.cast<std::string>(),
                                    { { "hann", window_shape::hann },
                                      { "hamming", window_shape::hamming },
                                      { "blackman", window_shape::blackman },
                                      { "blackmanharris", window_shape::blackmanharris },
                                      { "flattop", window_shape::flattop },
                                      { "boxcar", window_shape::boxcar } },
                                    ", ('kaiser', beta), or nperseg numbers");
    }
    if (py::isinstance<py::tuple>(value) || py::isinstance<py::list>(value)) {
        const py::tuple parts(value);
        if (!parts.empty() && py::isinstance<py::str>(parts[0])) {
            if (parts.size() != 2 ||
                usual_name(parts[0].cast<std::string>()) != "kaiser" ||
                !py::isinstance(parts[1], py::module::import("numbers").attr("Real"))) {
                refuse_object("window", value, "must be ('kaiser', beta) in this form");
            }
            return kaiser{ parts[1].cast<double>() };
        }
    }
    return to_vector<float>(numbers("window", value));
}

psd_scaling to_scaling(const std::string& name)
{
    return choose<psd_scaling>("scaling",
                               name,
                               { { "density", psd_scaling::density },
                                 { "spectrum", psd_scaling::spectrum },
                                 { "none", psd_scaling::none } });
}

std::vector<psd_detector> to_detectors(const py::object& value)
{
    const bool one =
        py::isinstance<py::str>(value) || !py::isinstance<py::sequence>(value);
    std::vector<psd_detector> detectors;
    for (const py::handle name : one ? py::make_tuple(value) : py::tuple(value)) {
        detectors.push_back(
            choose<psd_detector>("detectors",
                                 py::str(name),
                                 { { "mean", psd_detector::mean },
                                   { "max", psd_detector::max },
                                   { "min", psd_detector::min },
                                   { "kurtosis", psd_detector::kurtosis } }));
    }
    return detectors;
}

psd_detrend to_detrend(const py::object& value)
{
    if (value.is_none() || value.is(py::bool_(false))) { // SciPy's way to say none
        return psd_detrend::none;
    }
    return choose<psd_detrend>(
        "detrend", py::str(value), { { "constant", psd_detrend::constant } }, ", None");
}

welch_psd::sptr make_welch_psd(const py::object& nperseg,
                               const py::object& noverlap,
                               const py::object& nfft,
                               const py::object& averages,
                               const py::object& window,
                               const std::string& scaling,
                               bool db,
                               double samp_rate,
                               const py::object& detectors,
                               const py::object& detrend,
                               bool shift,
                               bool nyquist,
                               const std::string& restart_tag,
                               const std::string& input,
                               const std::string& device,
                               const py::object& buffer_bytes)
{
    welch_psd::options options;
    options.nperseg = whole("nperseg", nperseg);
    options.noverlap = optional_whole("noverlap", noverlap);
    options.nfft = optional_whole("nfft", nfft);
    options.averages = whole("averages", averages);
    options.window = to_window(window);
    options.scaling = to_scaling(scaling);
    options.db = db;
    options.samp_rate = samp_rate;
    options.detectors = to_detectors(detectors);
    options.detrend = to_detrend(detrend);
    options.shift = shift;
    options.nyquist = nyquist;
    options.restart_tag = restart_tag;
    set_common(options, input, device, buffer_bytes);
    return make<welch_psd>(options);
}

} // namespace

void bind_welch_psd(py::module& module)
{
    const welch_psd::options defaults;
    block_class<welch_psd>(module,
                           "welch_psd",
                           "Welch's power spectrum, as scipy.signal.welch: samples in, "
                           "one port of float32 vectors out per detector.")
        .def(py::init(&make_welch_psd),
             py::arg("nperseg") = defaults.nperseg,
             py::arg("noverlap") = py::none(),
             py::arg("nfft") = py::none(),
             py::arg("averages") = defaults.averages,
             py::arg("window") = "hann",
             py::arg("scaling") = "density",
             py::arg("db") = defaults.db,
             py::arg("samp_rate") = defaults.samp_rate,
             py::arg("detectors") = py::make_tuple("mean"),
             py::arg("detrend") = py::none(),
             py::arg("shift") = defaults.shift,
             py::arg("nyquist") = defaults.nyquist,
             py::arg("restart_tag") = defaults.restart_tag,
             py::arg("input") = "cf32",
             py::arg("device") = defaults.device,
             py::arg("buffer_bytes") = py::none())
        .def("frequencies", &welch_psd::frequencies, "Each bin's offset in Hz.")
        .def("rbw", &welch_psd::rbw, "The noise bandwidth in Hz.")
        .def(
            "set_averages",
            [](welch_psd& self, const py::object& averages) {
                self.set_averages(whole("averages", averages));
            },
            py::arg("averages"))
        .def(
            "set_window",
            [](welch_psd& self, const py::object& window) {
                self.set_window(to_window(window));
            },
            py::arg("window"))
        .def(
            "set_scaling",
            [](welch_psd& self, const std::string& scaling) {
                self.set_scaling(to_scaling(scaling));
            },
            py::arg("scaling"))
        .def("set_samp_rate", &welch_psd::set_samp_rate, py::arg("samp_rate"))
        .def("set_db", &welch_psd::set_db, py::arg("db"));
}

} // namespace gr::gpudsp::python
