// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/pipeline.h"

#include <gr-gpudsp/block.h>

namespace gr::gpudsp::stream {

/// One call that takes whole arrays through a pipeline, with no scheduler.
class array_call
{
public:
    /// Told of each `count` more outputs, once the device has finished them.
    using listener = std::function<void(std::size_t count)>;

    /// Checks the arrays and has the outputs allocated. The stream stays as it is.
    array_call(pipeline& line,
               pipeline::inputs in,
               std::size_t items,
               const output_allocator& allocate,
               const process_options& how);

    /// Returns the number of outputs. After an exception the arrays are no longer in use.
    /// Then, as after a stream's last call, the pipeline needs a restart.
    std::size_t run(const listener& arrived = nullptr);

private:
    template <typename Void>
    void require(const std::string& side,
                 const std::vector<Void*>& places,
                 std::size_t ports,
                 std::size_t items) const;
    void run_in_place(const listener& arrived);
    void run_staged(const listener& arrived);
    void flush_at_end(std::size_t submitted);
    void count(const progress& more, const listener& arrived);

    pipeline& d_line;
    device& d_device;
    const process_options& d_how;
    const pipeline::inputs d_in;
    pipeline::outputs d_out;
    const std::size_t d_items;
    std::size_t d_room = 0;
    progress d_done;
};

} // namespace gr::gpudsp::stream
