// SPDX-License-Identifier: GPL-3.0-or-later
#include "histogram/engine.h"

#include <algorithm>

namespace gr::gpudsp::histogram {
namespace {

class cpu_engine final : public engine
{
public:
    cpu_engine(const layout& shape, stream::queue& work) : engine(shape, work) {}

private:
    void clear(std::uint32_t* counts, std::size_t size) override
    {
        std::fill_n(counts, size, 0);
    }

    // A column at a time over a few spectra, whose counts and powers both stay in cache.
    void add(const grid& cells,
             const float* power,
             std::size_t rows,
             std::size_t before,
             std::size_t each,
             std::uint32_t* counts) override
    {
        constexpr std::size_t run = 8;
        for (std::size_t first = 0; first < rows;) {
            const std::size_t count =
                std::min({ run, rows - first, each - (before + first) % each });
            std::uint32_t* histogram = counts + (before + first) / each * cells.cells();
            for (int column = 0; column < cells.columns; ++column) {
                const int begin = cells.begin(column);
                const int end = cells.end(column);
                for (std::size_t row = first; row < first + count; ++row) {
                    float most = -1;
                    for (int channel = begin; channel < end; ++channel) {
                        most = greater(power[row * cells.channels + channel], most);
                    }
                    if (most >= 0) {
                        ++histogram[std::size_t(cells.level_of(most)) * cells.columns +
                                    column];
                    }
                }
            }
            first += count;
        }
    }

    void finish(std::uint32_t* counts,
                std::size_t size,
                const std::uint32_t* carried,
                std::size_t carried_size,
                std::size_t spectra) override
    {
        std::transform(carried, carried + carried_size, counts, counts, std::plus());
        std::transform(
            counts, counts + size, counts, [total = float(spectra)](std::uint32_t count) {
                return same_bits<std::uint32_t>(float(std::int32_t(count)) / total);
            });
    }
};

} // namespace

std::unique_ptr<engine> make_cpu_engine(stream::queue& work, const layout& shape)
{
    return std::make_unique<cpu_engine>(shape, work);
}

} // namespace gr::gpudsp::histogram
