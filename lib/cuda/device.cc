// SPDX-License-Identifier: GPL-3.0-or-later
// A GPU as the stream layer's device: each CUDA handle, with its owner.

#include "cuda/discovery.h"
#include "cuda/runtime.h"

#include <algorithm>
#include <cstdlib>

namespace gr::gpudsp::cuda {
namespace {

void select(int index) { check(cudaSetDevice(index), "selecting the GPU"); }

bool is_complete(cudaError_t status)
{
    if (status != cudaErrorNotReady) {
        check(status, "running queued work");
    }
    return status == cudaSuccess;
}

class gpu_event final : public stream::event
{
public:
    explicit gpu_event(unsigned waiting = cudaEventBlockingSync)
    {
        check(cudaEventCreateWithFlags(&d_handle, waiting | cudaEventDisableTiming),
              "creating an event");
    }
    ~gpu_event() override { cudaEventDestroy(d_handle); }
    gpu_event(const gpu_event&) = delete;
    gpu_event& operator=(const gpu_event&) = delete;

    bool reached() override { return is_complete(cudaEventQuery(d_handle)); }
    void wait() override { check(cudaEventSynchronize(d_handle), "running queued work"); }

    cudaEvent_t handle() const { return d_handle; }

private:
    cudaEvent_t d_handle = nullptr;
};

class gpu final : public stream::device
{
public:
    explicit gpu(int index) : d_index(index)
    {
        const auto attribute = [index](cudaDeviceAttr which) {
            int value = 0;
            check(cudaDeviceGetAttribute(&value, which, index), "reading a limit");
            return static_cast<std::size_t>(value);
        };
        d_limits.multiprocessors = attribute(cudaDevAttrMultiProcessorCount);
        d_limits.threads =
            d_limits.multiprocessors * attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
        d_limits.shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
        d_limits.clusters =
            attribute(cudaDevAttrClusterLaunch) != 0 && built_architecture(index) >= 90;
        if (const char* most = std::getenv("GPUDSP_SHARED_KIB")) {
            // For tests: the paths that a smaller card takes.
            d_limits.shared_bytes =
                std::min(d_limits.shared_bytes, std::stoul(most) << 10);
            d_limits.clusters = false;
        }
        d_limits.l2_bytes = attribute(cudaDevAttrL2CacheSize);
        d_limits.architecture = int(10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                                    attribute(cudaDevAttrComputeCapabilityMinor));
    }

    kind type() const override { return kind::cuda; }
    std::string name() const override { return "cuda:" + std::to_string(d_index); }

    // A slice takes PCIe 5 some 160 us, several times what submitting it and waking up
    // take. The slices under way leave a quarter of the ring for its writer to fill.
    stream::staging_sizes staging() const override
    {
        constexpr std::size_t slice = 8 << 20;
        return { 4 * slice, slice, 3, 0x1p34, 128 };
    }

    stream::memory allocate(std::size_t bytes) override
    {
        return allocate_with(cudaMalloc, cudaFree, bytes, "device");
    }
    stream::memory allocate_pinned(std::size_t bytes) override
    {
        return allocate_with(cudaMallocHost, cudaFreeHost, bytes, "pinned");
    }

    std::shared_ptr<void> pin(void* start, std::size_t bytes) override
    {
        select(d_index);
        if (cudaHostRegister(start, bytes, cudaHostRegisterPortable) != cudaSuccess) {
            cudaGetLastError();
            return nullptr;
        }
        return { start, [index = d_index](void* pinned) {
                    cudaSetDevice(index);
                    cudaHostUnregister(pinned);
                } };
    }

    bool can_reach(const void* address, bool on_device) override
    {
        select(d_index);
        cudaPointerAttributes found;
        check(cudaPointerGetAttributes(&found, address), "looking up an address");
        return found.type == cudaMemoryTypeManaged ||
               (found.type == cudaMemoryTypeDevice ? on_device && found.device == d_index
                                                   : !on_device);
    }

    std::unique_ptr<stream::queue> make_queue() override;
    std::unique_ptr<stream::event> make_event() override
    {
        select(d_index);
        return std::make_unique<gpu_event>();
    }

    int index() const { return d_index; }
    const gpu_limits& limits() const { return d_limits; }

private:
    stream::memory allocate_with(cudaError_t (*take)(void**, std::size_t),
                                 cudaError_t (*release)(void*),
                                 std::size_t bytes,
                                 const std::string& what) const
    {
        select(d_index);
        void* start = nullptr;
        const std::string doing = "allocating " + std::to_string(bytes) + " bytes of " +
                                  what + " memory on " + name();
        check(take(&start, bytes), doing.c_str());
        return { static_cast<std::byte*>(start),
                 [release, index = d_index](std::byte* allocation) {
                     cudaSetDevice(index);
                     release(allocation);
                 } };
    }

    int d_index;
    gpu_limits d_limits;
};

class gpu_queue final : public stream::queue
{
public:
    explicit gpu_queue(gpu& card) : d_card(card)
    {
        cudaStream_t made = nullptr;
        check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking),
              "creating a stream");
        d_handle.reset(made, cudaStreamDestroy);
    }

    gpu& owner() override { return d_card; }

    void
    copy(void* to, const void* from, std::size_t bytes, stream::direction way) override
    {
        const cudaMemcpyKind kind =
            way == stream::direction::upload     ? cudaMemcpyHostToDevice
            : way == stream::direction::download ? cudaMemcpyDeviceToHost
                                                 : cudaMemcpyDeviceToDevice;
        check(cudaMemcpyAsync(to, from, bytes, kind, handle()), "copying");
    }

    void fill_with_zeros(void* to, std::size_t bytes) override
    {
        check(cudaMemsetAsync(to, 0, bytes, handle()), "clearing memory");
    }

    void write(void* to, const void* from, std::size_t bytes) override
    {
        copy(to, from, bytes, stream::direction::upload);
        finish();
    }

    void record(stream::event& mark) override
    {
        check(cudaEventRecord(static_cast<gpu_event&>(mark).handle(), handle()),
              "recording an event");
    }

    void follow(stream::event& mark) override
    {
        check(cudaStreamWaitEvent(handle(), static_cast<gpu_event&>(mark).handle(), 0),
              "ordering streams");
    }

    // cudaStreamSynchronize would spin. Short work is often over by now, and then asking
    // saves the interrupt that an event costs.
    void finish() override
    {
        if (!is_complete(cudaStreamQuery(handle()))) {
            record(d_end);
            d_end.wait();
        }
    }

    std::shared_ptr<void> cuda_stream() override { return d_handle; }
    void follow_stream(void* theirs) override
    {
        order(static_cast<cudaStream_t>(theirs), handle());
    }
    void lead_stream(void* theirs) override
    {
        order(handle(), static_cast<cudaStream_t>(theirs));
    }

    cudaStream_t handle() const
    {
        select(d_card.index());
        return d_handle.get();
    }

private:
    void order(cudaStream_t first, cudaStream_t second)
    {
        check(cudaEventRecord(d_handover.handle(), first), "recording an event");
        check(cudaStreamWaitEvent(second, d_handover.handle(), 0), "ordering streams");
    }

    gpu& d_card;
    gpu_event d_end;
    gpu_event d_handover{ cudaEventDefault };
    std::shared_ptr<CUstream_st> d_handle;
};

std::unique_ptr<stream::queue> gpu::make_queue()
{
    select(d_index);
    return std::make_unique<gpu_queue>(*this);
}

} // namespace

std::shared_ptr<stream::device> open_gpu(int index)
{
    return std::make_shared<gpu>(index);
}

std::size_t used_bytes(stream::queue& work)
{
    std::size_t free = 0;
    std::size_t total = 0;
    stream_of(work);
    check(cudaMemGetInfo(&free, &total), "reading the free memory");
    return total - free;
}

cudaStream_t stream_of(stream::queue& work)
{
    return static_cast<gpu_queue&>(work).handle();
}

const gpu_limits& limits_of(stream::queue& work)
{
    return static_cast<gpu_queue&>(work).owner().limits();
}

} // namespace gr::gpudsp::cuda
