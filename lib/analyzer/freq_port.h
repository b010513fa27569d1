// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/block.h"
#include "stream/tags.h"

#include <gnuradio/io_signature.h>

namespace gr::gpudsp::analyzer {

/// The message ports `freq`, with pairs of ("freq", Hz) as qtgui's sinks have them. They
/// are not the sink's own, as the end of a block that sends to it would end it too.
class freq_port final : public gr::block
{
public:
    explicit freq_port(analyzer_sink::sptr sink)
        : gr::block("freq_port",
                    gr::io_signature::make(0, 0, 0),
                    gr::io_signature::make(0, 0, 0))
    {
        message_port_register_in(d_name);
        message_port_register_out(d_name);
        set_msg_handler(d_name, [sink = std::move(sink)](const pmt::pmt_t& message) {
            const auto hertz = pmt::is_pair(message)
                                   ? stream::tag_number(pmt::cdr(message))
                                   : std::nullopt;
            if (hertz && tuning::is_centre(*hertz)) {
                sink->retune(hertz, std::nullopt);
            }
        });
    }

    void send(double hertz)
    {
        message_port_pub(d_name, pmt::cons(d_name, pmt::from_double(hertz)));
    }

private:
    const pmt::pmt_t d_name = pmt::intern("freq");
};

} // namespace gr::gpudsp::analyzer
