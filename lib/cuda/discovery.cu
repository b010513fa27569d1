// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/discovery.h"
#include "cuda/runtime.h"

namespace gr::gpudsp::cuda {
namespace {

/// Built for the same architectures as every kernel, so it loads where they do.
__global__ void probe() {}

} // namespace

int count_gpus(std::string& problem)
{
    int count = 0;
    int driver = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) {
        return count;
    }
    cudaGetLastError();
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
        problem = "no NVIDIA driver is installed";
    } else if (status == cudaErrorInsufficientDriver) {
        problem = "the driver supports CUDA " + std::to_string(driver / 1000) +
                  ", and this build needs CUDA " + std::to_string(CUDART_VERSION / 1000);
    } else {
        problem = cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status);
    }
    return 0;
}

std::string gpu_problem(int index)
{
    cudaFuncAttributes attributes;
    cudaError_t status = cudaSetDevice(index);
    if (status == cudaSuccess) {
        status = cudaFuncGetAttributes(&attributes, probe);
    }
    cudaGetLastError();
    if (status == cudaErrorNoKernelImageForDevice) {
        return "this build has no code for the card; add its compute capability to "
               "CMAKE_CUDA_ARCHITECTURES";
    }
    // Loaded before the exit guard is armed, cuFFT outlasts the running blocks.
    return status == cudaSuccess ? library_fft_problem() : cudaGetErrorString(status);
}

int built_architecture(int index)
{
    cudaFuncAttributes attributes;
    check(cudaSetDevice(index), "selecting the GPU");
    check(cudaFuncGetAttributes(&attributes, probe), "loading a kernel");
    return attributes.ptxVersion;
}

gpu_info describe_gpu(int index)
{
    cudaDeviceProp card;
    check(cudaGetDeviceProperties(&card, index), "reading the GPU's properties");
    return { index,
             card.name,
             card.totalGlobalMem,
             std::to_string(card.major) + "." + std::to_string(card.minor),
             gpu_problem(index) };
}

} // namespace gr::gpudsp::cuda
