// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "analyzer/engine.h"

#include <gr-gpudsp/block.h>

namespace gr::gpudsp {

struct analyzer_sink_options : block_options {
    analyzer::tuning tuning;
    analyzer::plan plan;
    analyzer::focus focus;
};

/// The live analyzer's one block, for the package's own use. All its changes happen
/// inside it, so the flowgraph is never locked. It follows rx_freq, rx_rate and rx_time
/// tags.
///
/// Any thread may call its methods. Setters throw std::invalid_argument for a bad option,
/// and std::runtime_error if the device lacks the memory; the block then goes on as it
/// was.
class analyzer_sink : virtual public block
{
public:
    using sptr = std::shared_ptr<analyzer_sink>;
    using options = analyzer_sink_options;

    static sptr make(const options& given);

    /// Makes the new engines on the caller's thread, which may take seconds.
    virtual void set_plan(const analyzer::plan& wanted,
                          const analyzer::focus& chosen) = 0;
    virtual void set_focus(const analyzer::focus& chosen) = 0;
    /// Begins an epoch behind the samples that are in flight, and gives no more readings
    /// of earlier ones. A value that is already in force does nothing, unlike no value.
    virtual void retune(std::optional<double> centre, std::optional<double> rate) = 0;
    /// With nothing, it is disarmed.
    virtual void arm(std::optional<analyzer::trigger_options> given) = 0;
    virtual void resize_buffer(std::uint64_t samples) = 0;

    virtual analyzer::outbox& results() = 0;
};

} // namespace gr::gpudsp
