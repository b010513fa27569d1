// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/fft_kernel.h"

#include "cuda/shared_library.h"

#include <cuda.h>

#include <array>
#include <future>

namespace gr::gpudsp::cuda {
namespace {

/// The runtime cannot load machine code before CUDA 12.8, so the driver does.
struct driver_calls {
    shared_library library{ "libcuda.so.1" };
    decltype(&cuModuleLoadData) load = library.find("cuModuleLoadData");
    decltype(&cuModuleUnload) unload = library.find("cuModuleUnload");
    decltype(&cuModuleGetFunction) get_function = library.find("cuModuleGetFunction");
    decltype(&cuFuncSetAttribute) set_attribute = library.find("cuFuncSetAttribute");
    decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy =
        library.find("cuOccupancyMaxActiveBlocksPerMultiprocessor");
    decltype(&cuOccupancyMaxActiveClusters) active_clusters =
        library.find("cuOccupancyMaxActiveClusters");
    decltype(&cuLaunchKernelEx) launch = library.find("cuLaunchKernelEx");
};

const driver_calls& driver()
{
    static const auto* const calls = new driver_calls; // kernels may outlive statics
    return *calls;
}

/// The driver's errors have the runtime's numbers.
void check_driver(CUresult status, const char* doing)
{
    check(static_cast<cudaError_t>(status), doing);
}

std::shared_ptr<void> load_module(stream::queue& work, const std::string& image)
{
    CUmodule module = nullptr;
    int device = 0;
    check(cudaGetDevice(&device), "loading a kernel");
    check_driver(driver().load(&module, image.c_str()), "loading a kernel");
    return { module, [device, stream = work.cuda_stream()](CUmodule done) {
                if (cudaSetDevice(device) == cudaSuccess) {
                    cudaStreamSynchronize(static_cast<cudaStream_t>(stream.get()));
                    driver().unload(done);
                }
            } };
}

/// The result points to `cluster`.
CUlaunchConfig launch_of(const kernel_plan& plan,
                         dim3 blocks,
                         cudaStream_t stream,
                         CUlaunchAttribute& cluster)
{
    cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    cluster.value.clusterDim = { plan.cluster, 1, 1 };
    // clang-format off
    return { blocks.x, blocks.y, blocks.z,
             unsigned(plan.threads), 1, 1,
             unsigned(plan.shared_bytes), stream,
             &cluster, plan.cluster > 1 ? 1U : 0U };
    // clang-format on
}

template <typename Real>
stream::device_array<std::byte> upload(stream::queue& work,
                                       const std::vector<std::complex<double>>& tables)
{
    const std::vector<std::complex<Real>> rounded(tables.begin(), tables.end());
    const std::size_t bytes = rounded.size() * sizeof(rounded[0]);
    stream::device_array<std::byte> array(work, bytes);
    work.write(array.data(), rounded.data(), bytes);
    return array;
}

} // namespace

std::vector<fft_kernel> fft_kernel::load(stream::queue& work,
                                         const std::vector<kernel_plan>& plans)
{
    std::vector<std::future<std::optional<machine_code>>> codes(plans.size());
    for (std::size_t i = 0; i < plans.size(); ++i) {
        if (plans[i].built_in == nullptr) {
            codes[i] = std::async(std::launch::async,
                                  compiled,
                                  plans[i].source,
                                  limits_of(work).architecture);
        }
    }
    std::vector<fft_kernel> kernels;
    for (std::size_t i = 0; i < plans.size(); ++i) {
        const std::optional<machine_code> code =
            codes[i].valid() ? codes[i].get() : std::nullopt;
        if (!code && plans[i].built_in == nullptr) {
            return {};
        }
        kernels.push_back(fft_kernel(work, plans[i], code));
    }
    return kernels;
}

fft_kernel::fft_kernel(stream::queue& work,
                       const kernel_plan& plan,
                       const std::optional<machine_code>& code)
    : d_work(&work), d_plan(plan)
{
    stream_of(work);
    if (code) {
        d_module = load_module(work, code->image);
        check_driver(driver().get_function(&d_function,
                                           static_cast<CUmodule>(d_module.get()),
                                           code->symbol.c_str()),
                     "loading a kernel");
    } else {
        check(cudaGetFuncBySymbol(&d_function, plan.built_in), "loading a kernel");
    }
    const gpu_limits& limits = limits_of(work);
    check_driver(driver().set_attribute(d_function,
                                        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                        int(limits.shared_bytes)),
                 "reserving shared memory");
    int blocks = 0;
    check_driver(driver().occupancy(&blocks, d_function, plan.threads, plan.shared_bytes),
                 "finding a kernel's occupancy");
    d_resident_blocks = blocks * limits.multiprocessors;
    if (plan.cluster >
        1) { // its blocks must be neighbours, which leaves some room unused
        CUlaunchAttribute cluster{};
        const CUlaunchConfig launch =
            launch_of(plan, plan.cluster, stream_of(work), cluster);
        int clusters = 0;
        check_driver(driver().active_clusters(&clusters, d_function, &launch),
                     "finding a kernel's occupancy");
        d_resident_blocks = std::size_t(clusters) * plan.cluster;
    }
    set_tables(plan.fft.tables());
}

void fft_kernel::set_tables(const std::vector<std::complex<double>>& tables)
{
    d_tables = d_plan.fft.point_bytes == 8 ? upload<float>(*d_work, tables)
                                           : upload<double>(*d_work, tables);
}

void fft_kernel::launch_with(dim3 blocks, const void* job) const
{
    void* tables = d_tables.data();
    std::array arguments = { const_cast<void*>(job), static_cast<void*>(&tables) };
    CUlaunchAttribute cluster{};
    const CUlaunchConfig launch = launch_of(d_plan, blocks, stream_of(*d_work), cluster);
    check_driver(driver().launch(&launch, d_function, arguments.data(), nullptr),
                 "launching a kernel");
}

} // namespace gr::gpudsp::cuda
