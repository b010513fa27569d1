// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <deque>
#include <mutex>
#include <vector>

namespace gr::gpudsp {

/// Results that wait for another thread to fetch them. The oldest go if nobody does.
template <typename Value>
class inbox
{
public:
    explicit inbox(std::size_t most) : d_most(most) {}

    void add(Value value)
    {
        const std::lock_guard lock(d_mutex);
        d_values.push_back(std::move(value));
        if (d_values.size() > d_most) {
            d_values.pop_front();
        }
    }

    std::vector<Value> take()
    {
        const std::lock_guard lock(d_mutex);
        std::vector<Value> all(std::make_move_iterator(d_values.begin()),
                               std::make_move_iterator(d_values.end()));
        d_values.clear();
        return all;
    }

private:
    const std::size_t d_most;
    std::mutex d_mutex;
    std::deque<Value> d_values;
};

} // namespace gr::gpudsp
