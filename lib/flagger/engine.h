// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "flagger/batch.h"
#include "stream/device.h"
#include "stream/engine.h"

#include <deque>
#include <functional>

namespace gr::gpudsp::flagger {

/// What stays fixed for an engine's life.
struct layout {
    std::size_t channels = 0;
    std::size_t block = 0;
    std::vector<std::uint8_t> is_protected; ///< 1 for each protected channel
};

/// What was found in one block.
struct block_report {
    std::uint64_t first; ///< its first spectrum, counted since forget_reports()
    std::size_t spectra;
    const float* flagged; ///< the part of each channel
    float negative;       ///< about which part of the pixels is below zero
    float zero;           ///< and which part steps down to a level of zero
};

/// Cuts the stream into batches of blocks, and hands out their spectra as room allows.
/// Port 0 is the spectra and port 1 the mask.
class engine : public stream::engine
{
public:
    stream::progress
    process(stream::port_array in, std::size_t count, stream::port_array out) final;
    std::size_t input_limit(std::size_t outputs) const final;
    std::size_t max_held() const final;
    stream::rational_rate rate() const final { return {}; }
    void restart() final;
    std::size_t backlog() const final { return d_ending ? d_waiting : d_ready; }
    bool can_flush() const final { return d_waiting > 0; }
    void flush() final { d_ending = d_waiting > 0; }

    void set_sensitivity(float sensitivity) { d_job.tune.sensitivity = sensitivity; }

    /// Passes on the reports that are on the host once `outputs` outputs have arrived.
    void take_reports(std::uint64_t outputs,
                      const std::function<void(const block_report&)>& reader);
    void forget_reports();

protected:
    engine(const layout& shape,
           const tuning& tune,
           std::size_t tiles,
           stream::queue& work);

    stream::queue& work() { return d_work; }
    const batch& current_batch() const { return d_job; }

private:
    struct batch_report {
        std::uint64_t first;
        std::size_t spectra;
        stream::memory values;
    };

    virtual void search_batch(const batch& job) = 0;
    /// Puts out `count` of the batch's spectra, from `first` on.
    virtual void
    write(const batch& job, int first, int count, float* spectra, std::uint8_t* mask) = 0;

    template <typename Value>
    void allocate(Value*& array, std::size_t size);
    bool start_batch();
    std::size_t report_bytes(std::size_t tiles) const
    {
        return tiles * d_job.report_floats() * sizeof(float);
    }

    stream::queue& d_work;
    const std::size_t d_most_tiles;
    std::vector<stream::memory> d_arrays;
    batch d_job{};

    std::size_t d_waiting = 0; ///< spectra that have come and not yet left
    std::size_t d_ready = 0;   ///< those of them that are searched
    bool d_ending = false;

    std::uint64_t d_outputs = 0;
    std::deque<batch_report> d_reports;
    std::vector<stream::memory> d_spare_reports;
};

// For stream::make_engine(). An engine suits calls of about `usual_count` spectra.
std::unique_ptr<engine> make_cpu_engine(stream::queue& work,
                                        const layout& shape,
                                        const tuning& tune,
                                        std::size_t usual_count);
std::unique_ptr<engine> make_cuda_engine(stream::queue& work,
                                         const layout& shape,
                                         const tuning& tune,
                                         std::size_t usual_count);

} // namespace gr::gpudsp::flagger
