// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "noise.h"
#include "report.h"

#include <gnuradio/block.h>

namespace gr::gpudsp::bench {

/// How the source makes its noise.
enum class feed {
    once,   ///< it fills its ring once and then only moves the write pointer
    always, ///< it copies every sample into the ring
    file,   ///< it is recording_source, on a cached file of 1 GiB
};

struct flowgraph_result {
    double rate = 0;           ///< samples a second: the median of several intervals
    double cpu_rate = 0;       ///< samples a CPU-second, over all threads
    std::uint64_t samples = 0; ///< that the source gave
    std::uint64_t outputs = 0; ///< that the first sink got
    std::vector<std::byte> last_output;

    sample_reader input() const;
    /// Throws unless the first sink got this many items.
    void require_outputs(const std::string& name, std::uint64_t expected) const;

    std::shared_ptr<const noise> ring; ///< the period of the input
};

struct flowgraph_extras {
    int ports = 1;                         ///< the outputs of each block of the chain
    gr::basic_block_sptr beside = nullptr; ///< another reader of the source
    std::uint64_t least_samples = 0;
};

/// Runs noise source -> chain -> null sinks for about a second, with no tuning. Further
/// inputs of the first block get noise of their own, which the result does not count.
flowgraph_result run_flowgraph(sample_type type,
                               feed how,
                               const std::vector<gr::basic_block_sptr>& chain,
                               const flowgraph_extras& extras = {});

/// Adds the row `name`, whose source writes no samples, and `file_name` from a real file.
void add_with_file(report& results,
                   const std::string& name,
                   const std::string& file_name,
                   const std::function<row(const std::string& name, feed how)>& measure);

} // namespace gr::gpudsp::bench
