// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"

#include "common/samples.h"
#include "packets/sender.h"

#include <gr-gpudsp/packet_source.h>

namespace gr::gpudsp::python {
namespace {

template <typename Block, typename Options>
typename Block::sptr open_address(const Options& given)
{
    try {
        return make_on<Block>(given.address, given);
    } catch (const std::invalid_argument& fault) {
        PyErr_SetObject(PyExc_ValueError, decoded(fault.what()).ptr());
        throw py::error_already_set();
    }
}

std::optional<packet_counter> to_counter(const py::object& value)
{
    if (value.is_none()) {
        return std::nullopt;
    }
    if (!is_several(value) || py::len(value) != 3) {
        refuse_object("counter", value, "must be (offset, bytes, 'little' or 'big')");
    }
    const py::tuple parts(value);
    return packet_counter{ whole("counter[0]", parts[0]),
                           whole("counter[1]", parts[1]),
                           choose<bool>("counter[2]",
                                        py::str(parts[2]),
                                        { { "little", false }, { "big", true } }) };
}

packet_source::sptr make_packet_source(const py::kwargs& all)
{
    using hertz = std::optional<double>;
    packet_source::options given;
    given.address = all["address"].cast<std::string>();
    given.packets = choose<packet_format>("packets",
                                          py::str(all["packets"]),
                                          { { "vita49", packet_format::vita49 },
                                            { "difi", packet_format::vita49 },
                                            { "chdr", packet_format::chdr },
                                            { "raw", packet_format::raw } });
    given.format = all["format"].cast<std::optional<std::string>>();
    given.rate = all["rate"].cast<hertz>();
    given.freq = all["freq"].cast<hertz>();
    given.stream_id = optional_whole("stream_id", all["stream_id"]);
    given.header_bytes = whole("header_bytes", all["header_bytes"]);
    given.counter = to_counter(all["counter"]);
    given.bus_width = whole("bus_width", all["bus_width"]);
    given.tick_rate = all["tick_rate"].cast<hertz>();
    given.interface = py::str(all["interface"]);
    if (!all["wait"].is_none()) {
        given.wait = real("wait", all["wait"]);
    }
    given.loop = py::bool_(all["loop"]);
    given.realtime = py::bool_(all["realtime"]);
    given.buffer_bytes = optional_whole("buffer_bytes", all["buffer_bytes"]);
    if (!all["output"].is_none()) {
        given.output = choose<sample_type>(
            "output", py::str(all["output"]), { { "cf32", sample_type::cf32 } });
    }
    return open_address<packet_source>(given);
}

packets::sender::sptr make_sender(const py::kwargs& all)
{
    return open_address<packets::sender>(packets::sender_options{
        all["address"].cast<std::string>(),
        py::str(all["interface"]),
        choose("input", py::str(all["input"]), named_sample_types()),
        real("rate", all["rate"]),
        real("freq", all["freq"]),
        whole("bits", all["bits"]),
        whole("packet_bytes", all["packet_bytes"]),
        whole("stream_id", all["stream_id"]),
        whole("ttl", all["ttl"]),
        real("pace", all["pace"]) });
}

} // namespace

// The package's own classes derive from these, and have the arguments' names and
// defaults.
GPUDSP_BINDING(packets)
{
    sync_class<packet_source>(module, "packet_source")
        .def(py::init(&make_packet_source))
        .def(
            "sample_type",
            [](const packet_source& self) { return name_of(self.output_type()); },
            "The type of the output, to give other blocks as `input`.")
        .def("samp_rate", &packet_source::samp_rate, "As last given or tagged, or None.")
        .def("center_freq",
             &packet_source::center_freq,
             "As last given or tagged, or None.")
        .def("port",
             &packet_source::port,
             "The port that it listens on; None for a capture.")
        .def("received_packets",
             &packet_source::received_packets,
             "Datagrams of any kind.")
        .def("lost_samples", &packet_source::lost_samples, "The samples of all gaps.")
        .def("dropped_packets",
             &packet_source::dropped_packets,
             "Duplicates, late and malformed packets, and those of other streams.")
        .def("socket_drops",
             &packet_source::socket_drops,
             "Packets for which this machine's socket had no room.")
        .def("warnings", &packet_source::warnings, "The lines that it has logged.")
        .def("error",
             &error_text<packet_source>,
             "The fault that ended the stream, or ''.");
    sync_class<packets::sender>(module, "packet_sender")
        .def(py::init(&make_sender))
        .def("packets", &packets::sender::packets)
        .def("slips", &packets::sender::slips)
        .def("error", &error_text<packets::sender>);
}

} // namespace gr::gpudsp::python
