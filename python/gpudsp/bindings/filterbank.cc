// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include "filterbank/cleaner.h"

#include <gr-gpudsp/filterbank_sink.h>

namespace gr::gpudsp::python {
namespace {

using filterbank::cleaner;
using filterbank::file_layout;

template <typename Value>
using dense = py::array_t<Value, py::array::c_style>;

void require_size(const char* name, const py::array& array, std::size_t size)
{
    in_range(name, array.size(), std::int64_t(size), std::int64_t(size), "its size");
}

dense<float> read_one_if(const file_layout& layout,
                         const dense<std::uint8_t>& stored,
                         std::int64_t which_if,
                         const dense<float>& gains,
                         const dense<float>& offsets)
{
    require_size("gains", gains, layout.channels);
    require_size("offsets", offsets, layout.channels);
    const std::size_t spectra = stored.size() / layout.spectrum_bytes();
    dense<float> values({ spectra, layout.channels });
    layout.read(reinterpret_cast<const std::byte*>(stored.data()),
                spectra,
                in_range("which_if", which_if, 0, std::int64_t(layout.ifs) - 1),
                gains.data(),
                offsets.data(),
                values.mutable_data());
    return values;
}

dense<bool> clean_in_place(cleaner& self,
                           dense<std::uint8_t>& stored,
                           const std::vector<dense<std::uint8_t>>& masks)
{
    const std::size_t spectra = stored.size() / self.layout().spectrum_bytes();
    dense<bool> mask({ spectra, self.layout().channels });
    std::vector<const std::uint8_t*> each;
    for (const auto& one : masks) {
        require_size("masks", one, mask.size());
        each.push_back(one.data());
    }
    self.clean(reinterpret_cast<std::byte*>(stored.mutable_data()),
               spectra,
               each,
               reinterpret_cast<std::uint8_t*>(mask.mutable_data()));
    return mask;
}

/// The sums by channel and by cell, the spectra in a row, and the channels in a column.
py::tuple parts_of_overview(const filterbank::overview& sums)
{
    const waterfall_grid& grid = sums.grid;
    const std::int64_t rows = divide_up(grid.spectra, grid.row_spectra);
    return py::make_tuple(
        dense<double>(py::ssize_t(sums.channels.size()), sums.channels.data()),
        dense<double>({ rows, std::int64_t(grid.columns) }, sums.cells.data()),
        grid.row_spectra,
        grid.column_channels);
}

filterbank_sink::sptr make_filterbank_sink(const py::object& path,
                                           const py::object& channels,
                                           double first_freq,
                                           double spacing,
                                           double interval,
                                           const py::object& ifs,
                                           const py::object& bits,
                                           double scale,
                                           double offset,
                                           bool descending,
                                           std::optional<double> center_freq,
                                           std::optional<double> start_time,
                                           const std::string& source_name,
                                           double src_raj,
                                           double src_dej,
                                           const py::object& telescope_id)
{
    const auto name = py::module::import("os").attr("fsencode")(path).cast<std::string>();
    const filterbank_sink::options options{ name,
                                            whole("channels", channels),
                                            first_freq,
                                            spacing,
                                            interval,
                                            whole("ifs", ifs),
                                            whole("bits", bits),
                                            scale,
                                            offset,
                                            descending,
                                            center_freq,
                                            start_time,
                                            source_name,
                                            src_raj,
                                            src_dej,
                                            whole("telescope_id", telescope_id) };
    return make_on<filterbank_sink>(name, options);
}

} // namespace

GPUDSP_BINDING(filterbank_sink)
{
    const filterbank_sink::options usual;
    sync_class<filterbank_sink>(
        module, "filterbank_sink", "Writes spectra as a SIGPROC filterbank file.")
        .def(py::init(&make_filterbank_sink),
             py::arg("path"),
             py::arg("channels"),
             py::arg("first_freq"),
             py::arg("spacing"),
             py::arg("interval"),
             py::arg("ifs") = usual.ifs,
             py::arg("bits") = usual.bits,
             py::arg("scale") = usual.scale,
             py::arg("offset") = usual.offset,
             py::arg("descending") = usual.descending,
             py::arg("center_freq") = usual.center_freq,
             py::arg("start_time") = usual.start_time,
             py::arg("source_name") = usual.source_name,
             py::arg("src_raj") = usual.src_raj,
             py::arg("src_dej") = usual.src_dej,
             py::arg("telescope_id") = usual.telescope_id)
        .def("error",
             &error_text<filterbank_sink>,
             "The fault that ended the stream, or ''.");
}

// These are for `gpudsp flag`.
GPUDSP_BINDING(filterbank_cleaner)
{
    py::class_<file_layout>(module, "filterbank_layout")
        .def(py::init([](int bits, bool is_signed, int channels, int ifs) {
            const file_layout layout{ filterbank::packing(bits, is_signed),
                                      in_range("channels", channels, 1, INT32_MAX),
                                      in_range("ifs", ifs, 1, INT32_MAX) };
            if (layout.spectrum_bytes() * 8 != layout.ifs * layout.channels * bits) {
                refuse("channels", channels, "a spectrum must fill whole bytes");
            }
            return layout;
        }))
        .def("read", &read_one_if);
    py::class_<cleaner>(module, "filterbank_cleaner")
        .def(py::init<const file_layout&,
                      std::int64_t,
                      std::size_t,
                      std::optional<float>>())
        .def("clean", &clean_in_place, py::arg("stored").noconvert(), py::arg("masks"))
        .def("overviews", [](const cleaner& self) {
            return py::make_tuple(parts_of_overview(self.before()),
                                  parts_of_overview(self.after()),
                                  parts_of_overview(self.flagged()));
        });
}

} // namespace gr::gpudsp::python
