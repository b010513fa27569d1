// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace gr::gpudsp {

/// Throws the error for a bad argument: its name, its value and what is allowed.
template <typename Value>
[[noreturn]] void
refuse(const std::string& name, const Value& value, const std::string& allowed)
{
    std::ostringstream message;
    message << name << '=' << value << ": " << allowed;
    throw std::invalid_argument(message.str());
}

/// Returns `value` if it lies from `low` to `high`. `note` says where a bound comes from.
inline std::size_t in_range(const std::string& name,
                            std::int64_t value,
                            std::int64_t low,
                            std::int64_t high,
                            const std::string& note = "")
{
    if (value < low || value > high) {
        refuse(name,
               value,
               "must be from " + std::to_string(low) + " to " + std::to_string(high) +
                   (note.empty() ? "" : " (" + note + ")"));
    }
    return static_cast<std::size_t>(value);
}

/// Choices may be typed in any letter case.
inline std::string lower_case(std::string text)
{
    for (char& letter : text) {
        letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
    }
    return text;
}

/// How a list stands in an error message.
template <typename Value>
std::string describe(const std::vector<Value>& values)
{
    return "<" + std::to_string(values.size()) + " values>";
}

template <typename Value>
void require_finite(const std::string& name, const std::vector<Value>& values)
{
    const auto bad = std::find_if(values.begin(), values.end(), [](Value value) {
        return !std::isfinite(std::abs(value));
    });
    if (bad != values.end()) {
        refuse(name + '[' + std::to_string(bad - values.begin()) + ']',
               *bad,
               "must be finite");
    }
}

} // namespace gr::gpudsp
