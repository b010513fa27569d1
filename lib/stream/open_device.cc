// SPDX-License-Identifier: GPL-3.0-or-later
// Which devices there are, and which one a name means.

#include "common/arguments.h"
#include "cuda/discovery.h"
#include "stream/device.h"

#include <gr-gpudsp/info.h>

#include <cstdlib>
#include <optional>
#include <regex>

namespace gr::gpudsp {
namespace {

/// Finds the first usable GPU, or else the reason why there is none.
std::optional<int> first_gpu(std::string& problem)
{
    const int count = cuda::count_gpus(problem);
    for (int index = 0; index < count; ++index) {
        const std::string fault = cuda::gpu_problem(index);
        if (fault.empty()) {
            problem.clear();
            return index;
        }
        problem +=
            (index > 0 ? "; cuda:" : "cuda:") + std::to_string(index) + ": " + fault;
    }
    return std::nullopt;
}

std::string numbered_gpu_problem(int index)
{
    std::string problem;
    const int count = cuda::count_gpus(problem);
    if (count > 0) {
        problem = index < count ? cuda::gpu_problem(index)
                                : "the last GPU is cuda:" + std::to_string(count - 1);
    }
    return problem;
}

/// The device that an option asks for, by a name of the right form.
struct device_request {
    std::string origin = "device";
    std::string name;

    explicit device_request(const std::string& given) : name(lower_case(given))
    {
        const char* variable = std::getenv("GPUDSP_DEVICE");
        if (name == "auto" && variable != nullptr && *variable != '\0') {
            origin = "GPUDSP_DEVICE";
            name = lower_case(variable);
        }
        // A long text would overflow std::regex's stack.
        if (name.size() > 99 ||
            (!std::regex_match(name, std::regex("auto|cpu|cuda(:[0-9]{1,9})?")) &&
             !stream::make_test_device(name))) {
            refuse(origin, "'" + name + "'", "must be auto, cpu, cuda or cuda:N");
        }
    }
};

} // namespace

void stream::check_device_name(const std::string& name) { device_request{ name }; }

stream::opened_device stream::open_device(const std::string& name)
{
    const device_request wanted(name);
    if (wanted.name == "cpu") {
        return { make_cpu_device(), "" };
    }
    if (auto simulated = make_test_device(wanted.name)) {
        return { std::move(simulated), "" };
    }
    std::string problem;
    if (wanted.name == "auto" || wanted.name == "cuda") {
        if (const auto index = first_gpu(problem)) {
            return { cuda::open_gpu(*index), "" };
        }
        if (wanted.name == "auto") {
            return { make_cpu_device(), problem };
        }
    } else {
        const int index = std::stoi(wanted.name.substr(wanted.name.find(':') + 1));
        problem = numbered_gpu_problem(index);
        if (problem.empty()) {
            return { cuda::open_gpu(index), "" };
        }
    }
    throw std::runtime_error(wanted.origin + "='" + wanted.name +
                             "' cannot be used: " + problem);
}

std::string version() { return GPUDSP_VERSION; }

std::vector<std::string> backends()
{
    if constexpr (cuda::built) {
        return { "cpu", "cuda" };
    }
    return { "cpu" };
}

std::vector<gpu_info> gpus()
{
    std::string problem;
    std::vector<gpu_info> found(cuda::count_gpus(problem));
    for (std::size_t index = 0; index < found.size(); ++index) {
        found[index] = cuda::describe_gpu(static_cast<int>(index));
    }
    return found;
}

std::string compiler_problem() { return cuda::compiler_problem(); }

std::string cuda_problem()
{
    std::string problem;
    first_gpu(problem);
    return problem;
}

} // namespace gr::gpudsp
