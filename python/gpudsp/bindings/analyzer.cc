// SPDX-License-Identifier: GPL-3.0-or-later
// For python/gpudsp/analyzer/, which alone uses these.
#include "options.h"

#include "analyzer/freq_port.h"

namespace gr::gpudsp::python {
namespace {

using gil_released = py::call_guard<py::gil_scoped_release>;
using held_samples = analyzer::sample_store::hold;
using number_pair = std::pair<double, double>;

void bind_choices(const py::handle& scope)
{
    py::class_<analyzer::plan>(scope, "plan")
        .def(py::init([](std::int64_t nfft,
                         std::int64_t noverlap,
                         const py::object& window,
                         std::int64_t glow_averages,
                         std::int64_t spectrum_averages) {
            return analyzer::plan{ nfft,
                                   noverlap,
                                   to_window("window", window),
                                   glow_averages,
                                   spectrum_averages };
        }));
    py::class_<analyzer::focus>(scope, "focus")
        .def(py::init(
            [](std::uint64_t serial, number_pair db, number_pair part, number_pair band) {
                return analyzer::focus{ serial,      db.first,   db.second,  part.first,
                                        part.second, band.first, band.second };
            }));
}

void bind_readings(const py::handle& scope)
{
    using analyzer::epoch;
    using analyzer::reading;
    py::class_<epoch>(scope, "epoch")
        .def_readonly("number", &epoch::number)
        .def_readonly("first_sample", &epoch::first_sample)
        .def_readonly("hop", &epoch::hop)
        .def_readonly("bins", &epoch::bins)
        .def_readonly("row_segments", &epoch::row_segments)
        .def_readonly("first_hz", &epoch::first_hz)
        .def_readonly("bin_hz", &epoch::bin_hz)
        .def_readonly("rbw", &epoch::rbw)
        .def_property_readonly("centre", [](const epoch& at) { return at.tuning.centre; })
        .def_property_readonly("rate", [](const epoch& at) { return at.tuning.rate; });
    py::class_<reading>(scope, "reading")
        .def_readonly("epoch", &reading::epoch)
        .def_readonly("serial", &reading::serial)
        .def_readonly("segments", &reading::segments)
        .def_readonly("first_row", &reading::first_row)
        .def_readonly("first_spectrum", &reading::first_spectrum)
        .def_property_readonly("sums", as_array(&reading::sums))
        .def_property_readonly("maxima", as_array(&reading::maxima))
        .def_property_readonly("minima", as_array(&reading::minima))
        .def_property_readonly("rows", as_array(&reading::rows))
        .def_property_readonly("peaks", as_array(&reading::peaks))
        .def_property_readonly("band_peaks", as_array(&reading::band_peaks))
        .def_property_readonly("fractions", as_array(&reading::fractions))
        .def_property_readonly("spectra", as_array(&reading::spectra))
        .def_property_readonly("cells", [](const reading& self) {
            const histogram::layout& c = self.cells;
            return py::make_tuple(
                c.levels, c.min_db, c.max_db, c.first, c.first + c.span - 1, c.spectra);
        });
}

py::array read_held(const held_samples& self, std::uint64_t start, std::uint64_t stop)
{
    self.require({ start, stop });
    py::array_t<std::uint8_t> samples({ stop - start, self.sample_bytes() });
    auto* to = reinterpret_cast<std::byte*>(samples.mutable_data());
    {
        const py::gil_scoped_release unlocked;
        self.read({ start, stop }, to);
    }
    return samples;
}

void bind_firings(const py::handle& scope)
{
    using analyzer::firing;
    py::class_<held_samples, std::shared_ptr<held_samples>>(scope, "held_samples")
        .def("start", &held_samples::start)
        .def("stop", &held_samples::stop)
        .def("end", &held_samples::end)
        .def("is_cut", &held_samples::is_cut)
        .def("read", read_held)
        .def("release_before", &held_samples::release_before);
    py::class_<firing>(scope, "firing")
        .def_readonly("sample", &firing::sample)
        // Moved out, so that the samples are let go with it, and not with the firing.
        .def("take_hold", [](firing& self) { return std::move(self.hold); })
        .def("excursion", [](const firing& self) {
            const auto [samples, low, high, excess, is_over] = self.cause->get();
            return py::make_tuple(
                samples.start, samples.stop, low, high, 10 * std::log10(excess), is_over);
        });
}

void bind_buffer(block_class<analyzer_sink>& bound)
{
    using self_type = analyzer_sink&;
    bound.def("resize_buffer", &analyzer_sink::resize_buffer, gil_released())
        .def("buffer_bytes", [](self_type self) { return self.results().store->bytes(); })
        .def("arrived", [](self_type self) { return self.results().store->arrived(); })
        .def("stretches",
             [](self_type self) {
                 py::list all;
                 for (const auto& [start, stop] : self.results().store->stretches()) {
                     all.append(py::make_tuple(start, stop));
                 }
                 return all;
             })
        .def("hold",
             [](self_type self, std::uint64_t start, std::uint64_t stop) {
                 return std::make_shared<held_samples>(self.results().store,
                                                       analyzer::stretch{ start, stop });
             })
        .def("take_marks",
             [](self_type self) {
                 py::list all;
                 for (const auto& [sample, at, time] : self.results().marks.take()) {
                     all.append(py::make_tuple(sample, at.centre, at.rate, time));
                 }
                 return all;
             })
        .def("arm",
             [](self_type self,
                const py::array& hertz,
                const py::array& levels,
                bool density,
                bool on_leave,
                bool repeats,
                double hold_off,
                double before,
                double after) {
                 self.arm({ { to_vector<double>(hertz),
                              to_vector<double>(levels),
                              density,
                              on_leave,
                              repeats,
                              hold_off,
                              before,
                              after } });
             })
        .def("mute_trigger",
             [](self_type self, bool on) { self.results().firings.is_muted = on; })
        .def("disarm", [](self_type self) { self.arm(std::nullopt); })
        .def("firings",
             [](self_type self) { return self.results().firings.count.load(); })
        .def("take_firings",
             [](self_type self) { return self.results().firings.latest.take(); });
}

} // namespace

GPUDSP_BINDING(analyzer_sink)
{
    using self_type = analyzer_sink&;
    block_class<analyzer_sink> bound(
        module, "analyzer_sink", "The live analyzer's block.");
    bind_choices(bound);
    bind_readings(bound);
    bind_firings(bound);
    bind_buffer(bound);
    using analyzer::freq_port;
    py::class_<freq_port, gr::block, gr::basic_block, std::shared_ptr<freq_port>>(
        bound, "freq_port")
        .def(py::init([](const analyzer_sink::sptr& sink) {
            return gnuradio::make_block_sptr<freq_port>(sink);
        }))
        .def("send", &freq_port::send);
    bound
        .def(py::init([](double centre,
                         double rate,
                         const analyzer::plan& plan,
                         const analyzer::focus& focus,
                         const std::string& input,
                         const std::string& device) {
            analyzer_sink::options given;
            given.input = choose("input", input, named_sample_types());
            given.device = device;
            given.tuning = { centre, rate };
            given.plan = plan;
            given.focus = focus;
            return make<analyzer_sink>(given);
        }))
        .def("set_plan", &analyzer_sink::set_plan, gil_released())
        .def("set_focus", &analyzer_sink::set_focus)
        .def("retune", &analyzer_sink::retune)
        .def("has_ended", [](self_type self) { return self.results().has_ended.load(); })
        .def(
            "take_readings",
            [](self_type self) { return self.results().take_readings(); },
            gil_released())
        .def("take_clip_counts",
             [](self_type self) { return self.results().clipped.take(); });
}

} // namespace gr::gpudsp::python
