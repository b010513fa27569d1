// SPDX-License-Identifier: GPL-3.0-or-later
#include "python_sweeps.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>
#include <system_error>
#include <vector>

namespace gr::gpudsp::bench {
namespace {

/// The modules that came with this program, in the build tree or in any prefix.
void put_own_modules_first()
{
    const auto folder = std::filesystem::canonical("/proc/self/exe").parent_path();
    std::string path = (folder / "../python").string() + ':' +
                       (folder / GPUDSP_BENCH_TO_MODULES).string();
    const char* others = std::getenv("PYTHONPATH");
    if (others != nullptr && *others != '\0') {
        path += std::string(":") + others;
    }
    setenv("PYTHONPATH", path.c_str(), 1);
}

} // namespace

const std::map<std::string, std::string>& python_sweeps()
{
    static const std::map<std::string, std::string> known{
        { "arrays", "calls on NumPy and CuPy arrays" },
        { "commands", "whole commands on a file, beside their peers" },
        { "station", "a monitoring station on a stream of packets" },
    };
    return known;
}

void hand_over_to_python(int argc, char** argv)
{
    const std::set<std::string> with_values{ "--device", "--only", "--json" };
    int at = 1;
    while (at < argc && argv[at][0] == '-') {
        at += with_values.count(argv[at]) > 0 ? 2 : 1;
    }
    if (at >= argc || python_sweeps().count(argv[at]) == 0) {
        return;
    }

    const char* named = std::getenv("GPUDSP_PYTHON");
    std::string python = named != nullptr && *named != '\0' ? named : GPUDSP_BENCH_PYTHON;
    std::string package = "-mgnuradio.gpudsp.bench";
    std::vector<char*> words{ python.data(), package.data(), argv[at] };
    words.insert(words.end(), argv + 1, argv + at);
    words.insert(words.end(), argv + at + 1, argv + argc + 1); // with the final null
    put_own_modules_first();
    execvp(python.c_str(), words.data());
    throw std::system_error(errno, std::generic_category(), "cannot run " + python);
}

} // namespace gr::gpudsp::bench
