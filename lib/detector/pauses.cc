// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/pauses.h"

#include <algorithm>

namespace gr::gpudsp::detector {
namespace {

constexpr double weak_row = 0.35;     ///< of the usual row's power
constexpr double pause_evidence = 14; ///< that noise does not make in a signal
constexpr std::int64_t least_parting_rows = 2;

class row_powers
{
public:
    explicit row_powers(const piece& whole)
    {
        d_steps.reserve(2 * whole.runs.size());
        for (const auto& each : whole.runs) {
            const auto rows = double(each->length() - std::int64_t(each->dips.size()));
            const double level = each->level_sum / std::max(rows, 1.0);
            add(each->start, each->stop, level);
            for (const std::int64_t row : each->dips) {
                add(row, row + 1, rows > 0 ? -level : 0);
            }
        }
        std::sort(d_steps.begin(), d_steps.end());
        double power = 0;
        for (auto& [row, change] : d_steps) {
            change = std::max(power += change, 0.0);
        }
    }

    row_span all() const { return { d_steps.front().first, d_steps.back().first }; }

    /// The stretches of these rows that are not weak among them.
    std::vector<row_span> strong_in(row_span rows, std::int64_t parting_rows) const
    {
        // The roots keep a faint tail from lowering the mean, and a click from lifting
        // it.
        double energy = 0;
        double roots = 0;
        for_each_step(rows, [&](row_span step, double power) {
            energy += power * double(step.second - step.first);
            roots += std::sqrt(power) * double(step.second - step.first);
        });
        const double least = weak_row * std::pow(energy / roots, 2);
        std::vector<row_span> spans;
        for_each_step(rows, [&](row_span step, double power) {
            if (power >= least) {
                if (spans.empty() || step.first - spans.back().second >= parting_rows) {
                    spans.push_back(step);
                }
                spans.back().second = step.second;
            }
        });
        return spans;
    }

private:
    void add(std::int64_t start, std::int64_t stop, double level)
    {
        d_steps.emplace_back(start, level);
        d_steps.emplace_back(stop, -level);
    }

    template <typename Visitor>
    void for_each_step(row_span rows, Visitor visit) const
    {
        auto step = std::partition_point(
            d_steps.begin(), d_steps.end(), [rows](const auto& each) {
                return each.first < rows.first;
            });
        for (; step + 1 < d_steps.end() && step->first < rows.second; ++step) {
            if (step[1].first > step->first) {
                visit({ step->first, step[1].first }, step->second);
            }
        }
    }

    std::vector<std::pair<std::int64_t, double>> d_steps; ///< from each row on
};

/// The rows of a pause that cannot be chance.
std::int64_t rows_that_part(const piece& whole, double rows)
{
    double absence = 0; // the evidence of all its rows, if it were off in them
    for (const auto& each : whole.runs) {
        const auto level = float(each->level());
        absence += each->looks * (std::log1p(level) - level / (1 + level));
    }
    const double needed =
        std::min(std::ceil(pause_evidence * rows / std::max(absence, 1.0)), rows);
    return std::max(std::int64_t(needed), least_parting_rows);
}

} // namespace

row_span strong_rows(const piece& whole)
{
    const row_powers powers(whole);
    return powers.strong_in(powers.all(), INT64_MAX).front();
}

// Between the strong stretches may lie weaker ones, unless those are mere tails.
std::vector<std::int64_t> pauses_in(const piece& whole)
{
    constexpr std::int64_t shortest_weak = 4;
    const row_powers powers(whole);
    const auto [first, last] = powers.all();
    const std::int64_t parting_rows = rows_that_part(whole, double(last - first));
    std::vector<row_span> spans = powers.strong_in(powers.all(), parting_rows);
    const std::size_t strong = spans.size();
    for (std::size_t n = 0; n <= strong; ++n) {
        const row_span between(n > 0 ? spans[n - 1].second : first,
                               n < strong ? spans[n].first : last);
        for (const row_span& weak : powers.strong_in(between, parting_rows)) {
            if ((n == 0 || weak.first >= between.first + parting_rows) &&
                (n == strong || weak.second <= between.second - parting_rows) &&
                weak.second - weak.first >= shortest_weak) {
                spans.push_back(weak);
            }
        }
    }
    std::sort(spans.begin(), spans.end());
    std::vector<std::int64_t> pauses;
    for (std::size_t n = 1; n < spans.size(); ++n) {
        pauses.push_back((spans[n - 1].second + spans[n].first) / 2);
    }
    return pauses;
}

} // namespace gr::gpudsp::detector
