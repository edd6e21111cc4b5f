/* The GPU's resources: the device, its streams, and memory. */
#include "gridded_comp/cuda/runner.h"

#include <dlfcn.h>
#include <initializer_list>
#include <stdlib.h>

int colphys_gpu_count(void)
{
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return count;
    (void)cudaGetLastError();
    return 0;
}

colphys_status cp_cuda_status(colphys *h, cudaError_t error)
{
    if (error == cudaSuccess)
        return COLPHYS_OK;
    (void)cudaGetLastError(); /* so that the host does not meet our error later */
    if (error == cudaErrorMemoryAllocation)
        return cp_fail(h, COLPHYS_ERROR_MEMORY,
                       "out of GPU or pinned memory; a smaller stride or gpu_memory needs less");
    return cp_fail(h, COLPHYS_ERROR_DEVICE, "no usable GPU: CUDA reports %s (%s)", cudaGetErrorName(error),
                   cudaGetErrorString(error));
}

static colphys_status open_gpu(colphys *h, int device)
{
    GpuRunner *gpu = h->gpu = (GpuRunner *)calloc(1, sizeof(GpuRunner));
    if (!gpu)
        return cp_out_of_memory(h, sizeof(GpuRunner));
    gpu->device = device;
    gpu->routes = (Route *)calloc(h->field_capacity, sizeof(Route));
    gpu->listed = (Field **)calloc(h->field_capacity, sizeof(Field *));
    gpu->places = (Packed *)calloc(h->field_capacity, sizeof(Packed));
    gpu->note(gpu->routes && gpu->listed && gpu->places ? cudaSuccess : cudaErrorMemoryAllocation);
    gpu->note(cudaStreamCreateWithFlags(&gpu->upload, cudaStreamNonBlocking));
    gpu->note(cudaStreamCreateWithFlags(&gpu->download, cudaStreamNonBlocking));
    for (cudaStream_t &stream : gpu->side_streams)
        gpu->note(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    gpu->note(cudaEventCreateWithFlags(&gpu->milestone, cudaEventDisableTiming));
    gpu->note(cudaEventCreateWithFlags(&gpu->finished, cudaEventDisableTiming));
    for (int slot = 0; slot < BOUNCE_SLOTS; slot++) {
        gpu->note(cudaEventCreateWithFlags(&gpu->sent[slot], cudaEventDisableTiming));
        gpu->note(cudaEventCreateWithFlags(&gpu->arrived[slot], cudaEventDisableTiming));
    }
    colphys_status status = cp_cuda_status(h, gpu->error);
    if (status)
        cp_gpu_destroy(h);
    return status;
}

/* cudaSetDevice opens a context, which takes memory on a GPU that may be another rank's. So the caller's context, or
 * the lack of one, is put back through the driver, which the runtime has loaded by then. */
template <class Argument> static void call_driver(const char *name, Argument argument)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver)
        return;
    ((int (*)(Argument))dlsym(driver, name))(argument);
    dlclose(driver);
}

OnDevice::OnDevice(colphys *h)
{
    int wanted = (int)cp_setting(h, OPTION_GPU), current = 0;
    status = cp_cuda_status(h, cudaGetDevice(&current));
    int device = h->gpu ? h->gpu->device : (wanted >= 0 ? wanted : current);
    if (!status && device != current) {
        call_driver("cuCtxGetCurrent", &callers);
        status = cp_cuda_status(h, cudaSetDevice(device));
        switched = !status;
    }
    if (!status && !h->gpu)
        status = open_gpu(h, device);
    if (!status)
        h->gpu->error = cudaSuccess;
}

OnDevice::~OnDevice()
{
    if (switched)
        call_driver("cuCtxSetCurrent", callers);
}

static cudaError_t allocate(void **pointer, size_t bytes, colphys_memory memory)
{
    return memory == COLPHYS_DEVICE ? cudaMalloc(pointer, bytes) : cudaHostAlloc(pointer, bytes, cudaHostAllocPortable);
}

static void release(void *pointer, colphys_memory memory)
{
    if (pointer)
        memory == COLPHYS_DEVICE ? cudaFree(pointer) : cudaFreeHost(pointer);
}

void cp_grow(GpuRunner *gpu, Buffer *buffer, size_t bytes, colphys_memory memory)
{
    if (bytes <= buffer->bytes || gpu->error)
        return;
    release(buffer->data, memory);
    gpu->note(allocate((void **)&buffer->data, bytes, memory));
    *buffer = gpu->error ? Buffer{} : Buffer{buffer->data, bytes};
}

colphys_status cp_gpu_allocate(colphys *h, colphys_memory memory, size_t bytes, void **pointer)
{
    OnDevice device(h);
    return device.status ? device.status : cp_cuda_status(h, allocate(pointer, bytes, memory));
}

void cp_gpu_release(colphys *h, colphys_memory memory, void *pointer)
{
    OnDevice device(h);
    release(pointer, memory);
}

colphys_status cp_gpu_copy(colphys *h, void *to, const void *from, size_t bytes)
{
    OnDevice device(h);
    if (device.status)
        return device.status;
    h->gpu->note(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, (cudaStream_t)h->stream));
    h->gpu->note(cudaStreamSynchronize((cudaStream_t)h->stream));
    return cp_cuda_status(h, h->gpu->error);
}

static bool is_host_array(const Field *field)
{
    return field->given == ARRAY && field->view.data && field->view.memory == COLPHYS_HOST && !field->repeats;
}

/* Arrays that interleave are pinned as one range, since CUDA pins no byte twice. One that it refuses stays pageable. */
void cp_pin_host_arrays(colphys *h)
{
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        if (!is_host_array(field))
            continue;
        char *begin, *end;
        cp_view_bounds(h, field, &begin, &end);
        for (const Field *other = h->fields; other < h->fields + h->field_count; other++) {
            char *other_begin = end, *other_end = end;
            if (is_host_array(other))
                cp_view_bounds(h, other, &other_begin, &other_end);
            if (other_begin < end && other_end > begin && (other_begin < begin || other_end > end)) {
                begin = other_begin < begin ? other_begin : begin;
                end = other_end > end ? other_end : end;
                other = h->fields - 1; /* the wider range may now reach earlier ones */
            }
        }
        cudaPointerAttributes attributes = {};
        cudaPointerGetAttributes(&attributes, begin);
        Route *route = route_of(h, field);
        route->inspected = nullptr;
        if (attributes.type == cudaMemoryTypeUnregistered &&
            cudaHostRegister(begin, end - begin, cudaHostRegisterPortable) == cudaSuccess)
            route->pinned_by_us = begin;
        (void)cudaGetLastError();
    }
}

/* An array is about to go. It may share its pinned range with others, so all are let go, and the rest pinned again. */
void cp_gpu_forget(colphys *h, const Field *field)
{
    GpuRunner *gpu = h->gpu;
    if (!gpu || !gpu->routes || (field && field->given != ARRAY))
        return;
    if (field)
        route_of(h, field)->inspected = nullptr;
    for (Route *route = gpu->routes; gpu->has_pinned && route < gpu->routes + h->field_count; route++) {
        if (route->pinned_by_us) {
            OnDevice device(h);
            cudaHostUnregister(route->pinned_by_us);
        }
        route->pinned_by_us = nullptr;
        route->inspected = nullptr;
    }
    gpu->has_pinned = false;
}

void cp_gpu_destroy(colphys *h)
{
    GpuRunner *gpu = h->gpu;
    if (!gpu)
        return;
    OnDevice device(h);
    if (gpu->in_flight)
        cudaEventSynchronize(gpu->finished);
    cp_gpu_forget(h, nullptr);
    for (const Buffer &buffer : {gpu->tiles, gpu->mirrors, gpu->verdict})
        release(buffer.data, COLPHYS_DEVICE);
    for (const Buffer &buffer : gpu->tables)
        release(buffer.data, COLPHYS_DEVICE);
    for (const Buffer &buffer : {gpu->host_verdict, gpu->outbound, gpu->inbound})
        release(buffer.data, COLPHYS_PINNED);
    for (cudaStream_t stream : {gpu->upload, gpu->download})
        if (stream)
            cudaStreamDestroy(stream);
    for (cudaStream_t stream : gpu->side_streams)
        if (stream)
            cudaStreamDestroy(stream);
    for (int slot = 0; slot < BOUNCE_SLOTS; slot++)
        for (cudaEvent_t event : {gpu->sent[slot], gpu->arrived[slot]})
            if (event)
                cudaEventDestroy(event);
    for (cudaEvent_t event : {gpu->milestone, gpu->finished})
        if (event)
            cudaEventDestroy(event);
    free(gpu->routes);
    free(gpu->listed);
    free(gpu->places);
    free(gpu);
    h->gpu = nullptr;
}
