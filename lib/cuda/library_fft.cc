// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/library_fft.h"

#include "common/arithmetic.h"
#include "cuda/discovery.h"
#include "cuda/runtime.h"
#include "cuda/shared_library.h"

#include <cufft.h>

#include <algorithm>

namespace gr::gpudsp::cuda {
namespace {

// From one plan's batch to the next. A smaller step wastes less work, but plans longer.
constexpr std::size_t ladder_step = 4;

// About what a card transforms in the time that a launch takes.
constexpr std::size_t launch_bytes = 4 * mebibyte;

std::string cufft_name() { return "libcufft.so." + std::to_string(CUFFT_VER_MAJOR); }

struct cufft_functions {
    shared_library library{ cufft_name() };
    decltype(&cufftCreate) create = library.find("cufftCreate");
    decltype(&cufftDestroy) destroy = library.find("cufftDestroy");
    decltype(&cufftSetAutoAllocation) set_auto_allocation =
        library.find("cufftSetAutoAllocation");
    decltype(&cufftMakePlanMany64) make_plan = library.find("cufftMakePlanMany64");
    decltype(&cufftSetStream) set_stream = library.find("cufftSetStream");
    decltype(&cufftSetWorkArea) set_work_area = library.find("cufftSetWorkArea");
    decltype(&cufftExecC2C) run_single = library.find("cufftExecC2C");
    decltype(&cufftExecZ2Z) run_double = library.find("cufftExecZ2Z");
};

const cufft_functions& cufft()
{
    // Never destroyed, as a plan may be freed during exit().
    static const auto* const found = new cufft_functions;
    return *found;
}

void check_cufft(cufftResult status, const char* doing)
{
    if (status != CUFFT_SUCCESS) {
        cudaGetLastError();
        const std::string message = std::string("cuFFT, ") + doing + ": ";
        if (status == CUFFT_ALLOC_FAILED) {
            throw stream::out_of_memory(message + "out of memory");
        }
        throw std::runtime_error(message + "error " + std::to_string(status));
    }
}

std::shared_ptr<int> make_handle(const char* doing)
{
    cufftHandle handle = 0;
    check_cufft(cufft().create(&handle), doing);
    return { new int(handle), [](const int* done) {
                cufft().destroy(*done);
                delete done;
            } };
}

} // namespace

std::string library_fft_problem()
{
    if (!shared_library(cufft_name()).is_loaded()) {
        return cufft_name() + " was not found; install the cuFFT of CUDA " +
               std::to_string(CUDART_VERSION / 1000);
    }
    cufft();
    return "";
}

// Tiles small enough to stay in L2 measured a fifth slower on an H100: the gaps between
// their short kernels cost more than the cache saves.
std::size_t tile_bytes(stream::queue& work)
{
    return std::clamp(4 * limits_of(work).l2_bytes, 16 * mebibyte, 192 * mebibyte);
}

library_fft::library_fft(stream::queue& work,
                         const std::vector<int>& shape,
                         bool double_precision,
                         std::size_t largest_batch)
    : d_work(work), d_double(double_precision), d_vector_bytes(double_precision ? 16 : 8)
{
    std::vector<long long> dimensions(shape.begin(), shape.end());
    for (const int length : shape) {
        d_vector_bytes *= length;
    }
    const std::string task =
        "planning for " + std::to_string(largest_batch * d_vector_bytes) + " bytes";
    const char* doing = task.c_str();
    cudaStream_t stream = stream_of(work);
    std::size_t work_bytes = 0;
    for (std::size_t batch = largest_batch;; batch = divide_up(batch, ladder_step)) {
        const int handle =
            *d_plans.emplace_back(plan{ batch, make_handle(doing) }).handle;
        std::size_t bytes = 0;
        check_cufft(cufft().set_auto_allocation(handle, 0), doing);
        // clang-format off
        check_cufft(cufft().make_plan(handle, int(shape.size()), dimensions.data(),
                                      nullptr, 1, 0, nullptr, 1, 0,
                                      d_double ? CUFFT_Z2Z : CUFFT_C2C,
                                      static_cast<long long>(batch), &bytes),
                    doing);
        // clang-format on
        check_cufft(cufft().set_stream(handle, stream), doing);
        work_bytes = std::max(work_bytes, bytes);
        if (batch == 1) {
            break;
        }
    }
    d_work_area = work.owner().allocate(std::max<std::size_t>(work_bytes, 1));
    for (const plan& each : d_plans) {
        check_cufft(cufft().set_work_area(*each.handle, d_work_area.get()), doing);
    }
}

void library_fft::in_place(void* data, std::size_t count, bool forward)
{
    const auto large_enough = [count](const plan& each) { return each.batch >= count; };
    execute(*std::find_if(d_plans.rbegin(), d_plans.rend(), large_enough),
            data,
            data,
            forward);
}

void library_fft::exactly(const void* in, void* out, std::size_t count, bool forward)
{
    for (std::size_t done = 0; done < count;) {
        // The largest plan that fits the rest. Out of place, it may also be set back
        // over vectors that are done, as far as that costs less than another launch.
        const std::size_t redone =
            in == out ? 0 : std::min(done, launch_bytes / d_vector_bytes);
        const auto chosen =
            std::find_if(d_plans.begin(), d_plans.end(), [&](const plan& p) {
                return p.batch <= count - done + redone;
            });
        const std::size_t first = std::min(done, count - chosen->batch);
        execute(*chosen,
                static_cast<const std::byte*>(in) + first * d_vector_bytes,
                static_cast<std::byte*>(out) + first * d_vector_bytes,
                forward);
        done = first + chosen->batch;
    }
}

void library_fft::execute(const plan& chosen, const void* in, void* out, bool forward)
{
    stream_of(d_work);
    void* source = const_cast<void*>(in); // a complex transform does not write to it
    const int direction = forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    check_cufft(d_double ? cufft().run_double(*chosen.handle,
                                              static_cast<cufftDoubleComplex*>(source),
                                              static_cast<cufftDoubleComplex*>(out),
                                              direction)
                         : cufft().run_single(*chosen.handle,
                                              static_cast<cufftComplex*>(source),
                                              static_cast<cufftComplex*>(out),
                                              direction),
                "transforming");
}

} // namespace gr::gpudsp::cuda
