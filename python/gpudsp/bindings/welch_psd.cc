// SPDX-License-Identifier: GPL-3.0-or-later
#include "arrays.h"
#include "options.h"
#include "psd/options.h"
#include "welch/estimator.h"

#include <gr-gpudsp/welch_psd.h>

namespace gr::gpudsp::python {
namespace {

std::vector<psd_detector> to_detectors(const std::string& name, const py::object& value)
{
    const bool one =
        py::isinstance<py::str>(value) || !py::isinstance<py::sequence>(value);
    std::vector<psd_detector> detectors;
    for (const py::handle each : one ? py::make_tuple(value) : py::tuple(value)) {
        detectors.push_back(
            choose<psd_detector>(name,
                                 py::str(each),
                                 { { "mean", psd_detector::mean },
                                   { "max", psd_detector::max },
                                   { "min", psd_detector::min },
                                   { "kurtosis", psd_detector::kurtosis } }));
    }
    return detectors;
}

psd_detrend to_detrend(const std::string& name, const py::object& value)
{
    if (value.is_none() || value.is(py::bool_(false))) { // SciPy's way to say none
        return psd_detrend::none;
    }
    return choose<psd_detrend>(
        name,
        py::str(value),
        { { "constant", psd_detrend::constant }, { "linear", psd_detrend::linear } },
        ", None");
}

/// For arrays/welch.py, which checks the arguments.
void bind_estimator(py::module& module, const choices<psd_scaling>& scalings)
{
    using welch::estimator;
    module.attr("largest_nfft") = psd::largest_nfft;
    py::class_<estimator>(module, "welch_estimator")
        .def(py::init([](const std::string& device,
                         const std::string& input,
                         std::size_t nperseg,
                         std::size_t hop,
                         std::size_t nfft,
                         const py::object& detrend,
                         bool two_sided,
                         bool takes_median) {
            psd::layout shape{
                choose("input", input, named_sample_types()), nperseg, hop, nfft
            };
            shape.detrend = to_detrend("detrend", detrend);
            shape.shift = false;
            shape.two_sided = two_sided;
            const without_gil unlocked;
            return std::make_unique<estimator>(device, shape, takes_median);
        }))
        .def("device", &estimator::device)
        .def("set_window",
             [](estimator& self, const py::object& value) {
                 const window_spec window = to_window("window", value);
                 const without_gil unlocked;
                 self.set_window(window);
             })
        .def("run",
             [scalings](estimator& self,
                        const py::handle& samples,
                        std::size_t rows,
                        std::size_t length,
                        const std::string& scaling,
                        double samp_rate,
                        double gain,
                        const py::handle& out,
                        std::optional<std::uintptr_t> stream) {
                 const psd::units units{
                     choose("scaling", scaling, scalings), samp_rate, false, gain
                 };
                 const void* from = address_of(samples);
                 void* to = address_of(out);
                 const process_options how = options_for_call(true, stream);
                 const without_gil unlocked;
                 self.run(from, rows, length, units, to, how);
             });
}

} // namespace

GPUDSP_BINDING(welch_psd)
{
    using options = welch_psd::options;
    const choices<psd_scaling> scalings = { { "density", psd_scaling::density },
                                            { "spectrum", psd_scaling::spectrum },
                                            { "none", psd_scaling::none } };
    bind_estimator(module, scalings);
    bind_block<welch_psd>(
        module,
        "welch_psd",
        "Welch's power spectrum, as scipy.signal.welch: samples in, one port of float32 "
        "vectors out per detector.",
        GPUDSP_OPTION(nperseg),
        GPUDSP_OPTION(noverlap),
        GPUDSP_OPTION(nfft),
        GPUDSP_OPTION(averages).set_by(&welch_psd::set_averages),
        GPUDSP_OPTION_AS(window, to_window, py::str("hann"))
            .set_by(&welch_psd::set_window),
        GPUDSP_OPTION_AS(scaling, scalings).set_by(&welch_psd::set_scaling),
        GPUDSP_OPTION(db).set_by(&welch_psd::set_db),
        GPUDSP_OPTION(samp_rate).set_by(&welch_psd::set_samp_rate),
        GPUDSP_OPTION_AS(detectors, to_detectors, py::make_tuple("mean")),
        GPUDSP_OPTION_AS(detrend, to_detrend, py::none()),
        GPUDSP_OPTION(shift),
        GPUDSP_OPTION(nyquist),
        GPUDSP_OPTION(restart_tag),
        GPUDSP_OPTION(input),
        GPUDSP_OPTION(device),
        GPUDSP_OPTION(buffer_bytes))
        .def("frequencies", &welch_psd::frequencies, "Each bin's offset in Hz.")
        .def("rbw", &welch_psd::rbw, "The noise bandwidth in Hz.");
}

} // namespace gr::gpudsp::python
