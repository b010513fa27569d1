// SPDX-License-Identifier: GPL-3.0-or-later
#include "common/disk_cache.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <tuple>
#include <vector>

namespace gr::gpudsp {
namespace {

namespace fs = std::filesystem;

std::string digest(const std::string& bytes)
{
    return std::to_string(std::hash<std::string>()(bytes));
}

/// A file's first line, which ties it to its key and shows any damage.
std::string seal(const std::string& key, const std::string& value)
{
    return digest(value) + " " + key;
}

} // namespace

fs::path disk_cache::usual_folder()
{
    const auto absolute = [](const char* variable) {
        const char* path = std::getenv(variable);
        return path != nullptr && *path == '/' ? fs::path(path) : fs::path();
    };
    fs::path caches = absolute("XDG_CACHE_HOME");
    if (caches.empty() && !absolute("HOME").empty()) {
        caches = absolute("HOME") / ".cache";
    }
    return caches.empty() ? caches : caches / "gr-gpudsp" / "kernels";
}

std::optional<std::string> disk_cache::find(const std::string& key) const
{
    const fs::path path = d_folder / digest(key);
    std::error_code ignored;
    if (d_folder.empty() || !fs::is_regular_file(path, ignored)) {
        return std::nullopt;
    }
    std::ifstream file(path, std::ios::binary);
    std::string first_line;
    std::getline(file, first_line);
    std::ostringstream rest;
    rest << file.rdbuf();
    if (first_line != seal(key, rest.str())) {
        return std::nullopt;
    }
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return rest.str();
}

void disk_cache::keep(const std::string& key, const std::string& value) const
{
    if (d_folder.empty()) {
        return;
    }
    std::error_code ignored;
    fs::create_directories(d_folder, ignored);
    // Renaming is atomic, so that others see the whole file or none.
    const fs::path draft = d_folder / ("draft-" + std::to_string(std::random_device()()));
    if ((std::ofstream(draft, std::ios::binary) << seal(key, value) << '\n'
                                                << value)
            .flush()) {
        fs::rename(draft, d_folder / digest(key), ignored);
    }
    fs::remove(draft, ignored);
    trim();
}

void disk_cache::trim() const
{
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
    std::error_code fault;
    for (fs::directory_iterator at(d_folder, fault), end; !fault && at != end;
         at.increment(fault)) {
        std::error_code gone;
        const std::uintmax_t bytes = at->file_size(gone);
        if (!gone) {
            files.emplace_back(at->last_write_time(gone), bytes, at->path());
        }
    }
    std::sort(files.rbegin(), files.rend());
    std::uintmax_t total = 0;
    for (const auto& [used, bytes, path] : files) {
        total += bytes;
        if (total > d_most_bytes) {
            fs::remove(path, fault);
        }
    }
}

} // namespace gr::gpudsp
