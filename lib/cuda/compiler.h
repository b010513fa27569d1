// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Compiles kernels with NVRTC, from the headers that the built-in ones come from. None of
// it needs a GPU.
namespace gr::gpudsp::cuda {

struct kernel_source {
    std::string header; ///< as an #include names it
    std::string name;   ///< an instance of a template, within gr::gpudsp
};

struct machine_code {
    std::string symbol;
    std::string image;
};

/// Takes a kernel from the cache, or compiles it and keeps it there. `architecture` is a
/// compute capability without its point. Returns nothing if it would need NVRTC, and
/// compiler_problem() has an answer.
std::optional<machine_code> compiled(const kernel_source& kernel, int architecture);

struct embedded_header {
    const char* name;
    const char* text;
};

/// Defined in a file that cmake/embed.cmake writes.
const std::vector<embedded_header>& kernel_headers();
extern const char* const kernel_headers_digest;

} // namespace gr::gpudsp::cuda
