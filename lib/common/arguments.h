// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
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
    message.precision(12);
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

/// A number in the fewest digits that read back as the same.
inline std::string exactly(double value)
{
    std::array<char, 32> text{};
    const bool is_plain = std::abs(value) >= 1e-4 && std::abs(value) < 1e15;
    return { text.data(),
             std::to_chars(text.data(),
                           text.data() + text.size(),
                           value,
                           is_plain ? std::chars_format::fixed
                                    : std::chars_format::general)
                 .ptr };
}

inline double within(const std::string& name, double value, double low, double high)
{
    if (!(value >= low && value <= high)) {
        refuse(name, value, "must be from " + exactly(low) + " to " + exactly(high));
    }
    return value;
}

inline double positive(const std::string& name, double value)
{
    if (!(value > 0 && std::isfinite(value))) {
        refuse(name, value, "must be above 0 and finite");
    }
    return value;
}

/// An option that is one value for all channels, or one for each.
template <typename Value>
class channel_values
{
public:
    channel_values(std::string name, std::vector<Value> given, std::size_t channels)
        : d_name(std::move(name)), d_values(std::move(given))
    {
        if (d_values.size() != 1 && d_values.size() != channels) {
            refuse(d_name,
                   describe(d_values),
                   "must be one value, or one for each of the " +
                       std::to_string(channels) + " channels");
        }
    }

    Value operator[](std::size_t channel) const
    {
        return d_values[is_one() ? 0 : channel];
    }

    std::string name(std::size_t channel) const
    {
        return is_one() ? d_name : d_name + '[' + std::to_string(channel) + ']';
    }

private:
    bool is_one() const { return d_values.size() == 1; }

    std::string d_name;
    std::vector<Value> d_values;
};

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
