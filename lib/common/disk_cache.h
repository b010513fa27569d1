// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "common/arithmetic.h"

#include <filesystem>
#include <optional>
#include <string>

namespace gr::gpudsp {

/// Keeps values in a folder, one to a file, for any number of processes at once. It only
/// saves time, so it never fails: what cannot be read is missing, and what cannot be
/// written is dropped.
class disk_cache
{
public:
    /// gr-gpudsp/kernels in the user's cache folder; empty if there is none.
    static std::filesystem::path usual_folder();

    /// Past `most_bytes`, the files that were used longest ago go.
    explicit disk_cache(std::filesystem::path folder,
                        std::size_t most_bytes = 256 * mebibyte)
        : d_folder(std::move(folder)), d_most_bytes(most_bytes)
    {}

    std::optional<std::string> find(const std::string& key) const;
    void keep(const std::string& key, const std::string& value) const;

private:
    void trim() const;

    std::filesystem::path d_folder;
    std::size_t d_most_bytes;
};

} // namespace gr::gpudsp
