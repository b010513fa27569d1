// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/logger.h>

#include <mutex>
#include <string>

namespace gr::gpudsp {

/// What went wrong in a block's thread, for any other to read. Empty while all is well.
class fault_keeper
{
public:
    std::string text() const
    {
        const std::lock_guard lock(d_mutex);
        return d_text;
    }

    bool has_fault() const { return !text().empty(); }

    void set(const std::string& text)
    {
        const std::lock_guard lock(d_mutex);
        d_text = text;
    }

    /// Also logs that it ends that block's stream.
    void report(gr::logger& log, const std::string& alias, const std::exception& fault)
    {
        log.error("{:s} ends its stream: {:s}", alias, fault.what());
        set(fault.what());
    }

private:
    mutable std::mutex d_mutex;
    std::string d_text;
};

} // namespace gr::gpudsp
