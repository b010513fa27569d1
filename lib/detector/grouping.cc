// SPDX-License-Identifier: GPL-3.0-or-later
#include "detector/grouping.h"

#include "detector/segmenter.h"

#include <algorithm>

namespace gr::gpudsp::detector {
namespace {

constexpr double valley_depth = 7; ///< under the usual level of the weaker side
constexpr int widest_crossing = 256;

/// The roots keep a wide, faint skirt from lowering it.
struct usual_level {
    double sum = 0;
    double roots = 0;

    double value() const { return std::pow(sum / roots, 2); }
    void operator+=(const usual_level& more)
    {
        sum += more.sum;
        roots += more.roots;
    }
};

usual_level level_of(const run& each)
{
    return { each.level_sum, std::sqrt(each.level()) * each.rows };
}

class grouping
{
public:
    grouping(const channel_runs& listed, std::int64_t steady_rows)
        : d_listed(listed), d_steady_rows(steady_rows)
    {}

    void add(run& fresh)
    {
        fresh.node = int(d_nodes.size()) + 1;
        d_nodes.push_back({ int(d_nodes.size()), level_of(fresh), nullptr });
    }

    void link(const run& fresh)
    {
        for (const int way : { -1, 1 }) {
            link_on_side(fresh, way);
        }
    }

    void join()
    {
        std::stable_sort(
            d_links.begin(), d_links.end(), [](const auto& a, const auto& b) {
                return a.strength > b.strength;
            });
        for (const link_between& each : d_links) {
            node& a = root(each.first);
            node& b = root(each.second);
            const double lower = std::min(a.level.value(), b.level.value());
            const bool both_are_announced =
                a.owner && a.owner->id && b.owner && b.owner->id;
            if (&a != &b && each.strength * valley_depth >= lower &&
                !both_are_announced) {
                unite(a, b);
            }
        }
    }

    piece*& owner_of(const run& fresh) { return root(fresh.node - 1).owner; }

private:
    struct node {
        int parent;
        usual_level level;
        piece* owner;
    };

    struct link_between {
        float strength;
        int first;
        int second;
    };

    /// Links to the next channel, and past it if that hides the run or may have lost it.
    void link_on_side(const run& fresh, int way)
    {
        const bool is_unsure = fresh.looks < few_looks || fresh.level() < 1;
        int misses = 0;
        for (int distance = 1; distance <= widest_crossing && misses <= int(is_unsure);
             ++distance) {
            // A chirp moves on while it is hidden.
            const std::int64_t drift =
                std::min((distance - 1) * fresh.length() / 2, d_steady_rows / 4);
            bool is_hidden = false;
            for (const run* other : d_listed.of(fresh.channel + way * distance)) {
                is_hidden = is_hidden || hides(*other, fresh);
                // Two new neighbours need only one link.
                const bool is_new = other->owner == nullptr;
                if (!is_new || (other->node > 0 && (way > 0 || distance > 1))) {
                    link_to(
                        fresh, *other, distance - misses > 1 ? drift : 0, distance == 1);
                }
            }
            misses += is_hidden ? 0 : 1;
        }
    }

    bool hides(const run& other, const run& fresh) const
    {
        return other.length() >= d_steady_rows &&
               2 * other.length() > 3 * fresh.length() && other.start <= fresh.start &&
               other.stop >= fresh.stop && other.level() * level_step > fresh.level();
    }

    void link_to(const run& fresh, const run& other, std::int64_t drift, bool is_next)
    {
        const std::int64_t both = std::min(std::min(fresh.stop, other.stop) -
                                               std::max(fresh.start, other.start) + drift,
                                           std::min(fresh.length(), other.length()));
        const double ratio =
            std::max(fresh.level() / other.level(), other.level() / fresh.level());
        if (both >= 0 && (is_next || ratio < level_step)) {
            // One channel may miss a pause that its neighbour shows.
            const std::int64_t shorter = std::min(fresh.length(), other.length());
            const std::int64_t longer = std::max(fresh.length(), other.length());
            const bool may_bridge = is_next && ratio < 5 &&
                                    std::min(fresh.level(), other.level()) > 1.6 &&
                                    longer < 2 * d_steady_rows &&
                                    (longer < d_steady_rows || longer < 4 * shorter);
            const double share =
                double(both + 1) / double((may_bridge ? shorter : longer) + 1);
            const double strength =
                std::min(fresh.level(), other.level()) * share * share;
            d_links.push_back({ float(strength), fresh.node - 1, node_of(other) });
        }
    }

    int node_of(const run& other)
    {
        piece* owner = other.owner;
        if (owner == nullptr) {
            return other.node - 1;
        }
        if (owner->node < 0) {
            usual_level level;
            for (const auto& each : owner->runs) {
                level += level_of(*each);
            }
            owner->node = int(d_nodes.size());
            d_nodes.push_back({ owner->node, level, owner });
        }
        return owner->node;
    }

    node& root(int index)
    {
        while (d_nodes[index].parent != index) {
            index = d_nodes[index].parent = d_nodes[d_nodes[index].parent].parent;
        }
        return d_nodes[index];
    }

    static void unite(node& a, node& b)
    {
        if (a.owner != nullptr && b.owner != nullptr) {
            if (a.owner->runs.size() < b.owner->runs.size()) {
                std::swap(a.owner, b.owner);
            }
            a.owner->take(*b.owner);
        }
        a.owner = a.owner != nullptr ? a.owner : b.owner;
        a.level += b.level;
        b.parent = a.parent;
    }

    const channel_runs& d_listed;
    const std::int64_t d_steady_rows;
    std::vector<node> d_nodes;
    std::vector<link_between> d_links;
};

} // namespace

void group_runs(std::vector<std::unique_ptr<run>> fresh,
                const channel_runs& listed,
                std::int64_t steady_rows,
                std::vector<std::unique_ptr<piece>>& pieces)
{
    grouping groups(listed, steady_rows);
    for (const auto& each : pieces) {
        each->node = -1;
    }
    for (const auto& each : fresh) {
        groups.add(*each);
    }
    for (const auto& each : fresh) {
        groups.link(*each);
    }
    groups.join();
    for (auto& each : fresh) {
        piece*& owner = groups.owner_of(*each);
        if (owner == nullptr) {
            owner = pieces.emplace_back(std::make_unique<piece>()).get();
        }
        owner->add(std::move(each));
    }
}

} // namespace gr::gpudsp::detector
