// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/compiler.h"

#include "common/disk_cache.h"
#include "cuda/discovery.h"
#include "cuda/shared_library.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <mutex>

namespace gr::gpudsp::cuda {
namespace {

/// NVRTC's C interface, which is the same in every release since 11.2. Its header is left
/// out, so that a build needs no more of the toolkit than nvcc does.
class nvrtc
{
public:
    nvrtc() : d_library(library_name())
    {
        if (!d_library.is_loaded()) {
            d_problem = library_name() + " was not found";
            return;
        }
        int major = 0;
        int minor = 0;
        call("nvrtcVersion", &major, &minor);
        // NVRTC looks for this only on the system's paths, and not beside itself.
        const std::string builtins =
            "libnvrtc-builtins.so." + std::to_string(major) + "." + std::to_string(minor);
        if (!shared_library(builtins).is_loaded()) {
            d_problem = builtins + " was not found";
        }
    }

    const std::string& problem() const { return d_problem; }

    /// Past GNU Radio's log, which the commands keep quiet.
    void warn_once() const
    {
        static std::once_flag warned;
        if (library_name() != "none") {
            std::call_once(warned, [this] {
                std::cerr << "gr-gpudsp: " << d_problem
                          << ", so this size is slower; install the NVRTC of CUDA "
                          << CUDART_VERSION / 1000 << '\n';
            });
        }
    }

    machine_code compile(const kernel_source& kernel, int architecture) const
    {
        const std::shared_ptr<void> program = make_program(kernel.header);
        const std::string name = "gr::gpudsp::" + kernel.name;
        call("nvrtcAddNameExpression", program.get(), name.c_str());

        // A card that NVRTC does not know gets an earlier one's PTX, for its driver.
        const int known = nearest_known(architecture);
        const bool native = known == architecture;
        const std::string target =
            (native ? "-arch=sm_" : "-arch=compute_") + std::to_string(known);
        const std::array options = { target.c_str(), "-std=c++17", "-default-device" };
        if (status_of("nvrtcCompileProgram",
                      program.get(),
                      int(options.size()),
                      options.data()) != 0) {
            throw std::runtime_error("NVRTC, compiling " + kernel.name + ": " +
                                     output("nvrtcGetProgramLog", program.get()));
        }
        const char* symbol = nullptr;
        call("nvrtcGetLoweredName", program.get(), name.c_str(), &symbol);
        return { symbol,
                 output(native ? "nvrtcGetCUBIN" : "nvrtcGetPTX", program.get()) };
    }

private:
    static std::string library_name()
    {
        const char* chosen = std::getenv("GPUDSP_NVRTC");
        return chosen != nullptr ? chosen
                                 : "libnvrtc.so." + std::to_string(CUDART_VERSION / 1000);
    }

    template <typename... Arguments>
    int status_of(const std::string& function, Arguments... arguments) const
    {
        int (*const found)(Arguments...) = d_library.find(function.c_str());
        return found(arguments...);
    }

    template <typename... Arguments>
    void call(const std::string& function, Arguments... arguments) const
    {
        if (const int status = status_of(function, arguments...); status != 0) {
            const char* (*const describe)(int) = d_library.find("nvrtcGetErrorString");
            throw std::runtime_error(function + ": " + describe(status));
        }
    }

    std::string output(const std::string& getter, void* program) const
    {
        std::size_t size = 0;
        call(getter + "Size", program, &size);
        std::string bytes(size, '\0');
        call(getter, program, bytes.data());
        return bytes;
    }

    int nearest_known(int architecture) const
    {
        int count = 0;
        call("nvrtcGetNumSupportedArchs", &count);
        std::vector<int> known(count);
        call("nvrtcGetSupportedArchs", known.data());
        const auto above = std::upper_bound(known.begin(), known.end(), architecture);
        return above == known.begin() ? architecture : *(above - 1);
    }

    std::shared_ptr<void> make_program(const std::string& header) const
    {
        std::vector<const char*> names = {
            "cmath", "cstddef", "cstdint", "cstring", "type_traits"
        };
        std::vector<const char*> texts(names.size(), "#include \"cuda/standard.cuh\"\n");
        for (const embedded_header& each : kernel_headers()) {
            names.push_back(each.name);
            texts.push_back(each.text);
        }
        // A kernel's name is looked up from outside all namespaces.
        const std::string source =
            "#include \"" + header + "\"\nusing namespace gr::gpudsp;\n";
        void* program = nullptr;
        call("nvrtcCreateProgram",
             &program,
             source.c_str(),
             "kernel.cu",
             int(names.size()),
             texts.data(),
             names.data());
        return { program,
                 [this](void* done) { status_of("nvrtcDestroyProgram", &done); } };
    }

    shared_library d_library;
    std::string d_problem;
};

} // namespace

std::string compiler_problem() { return nvrtc().problem(); }

std::optional<machine_code> compiled(const kernel_source& kernel, int architecture)
{
    // The key has this build's CUDA in place of NVRTC's version, as loading that is slow.
    const std::string key = std::string(kernel_headers_digest) + " " +
                            std::to_string(CUDART_VERSION) + " sm_" +
                            std::to_string(architecture) + " " + kernel.name;
    const disk_cache cache(disk_cache::usual_folder());
    if (const auto kept = cache.find(key)) {
        const std::size_t end = kept->find('\n');
        return machine_code{ kept->substr(0, end), kept->substr(end + 1) };
    }
    const nvrtc compiler;
    if (!compiler.problem().empty()) {
        compiler.warn_once();
        return std::nullopt;
    }
    machine_code code = compiler.compile(kernel, architecture);
    cache.keep(key, code.symbol + '\n' + code.image);
    return code;
}

} // namespace gr::gpudsp::cuda
