/* A model whose arrays stay on the GPU: its own kernel and colphys share one stream. Needs a BOPT=GPU install.
 *
 *     nvcc -forward-unknown-to-host-compiler on_gpu.cu $(pkg-config --cflags --libs colphys) -o on_gpu
 */
#include <colphys.h>
#include <cuda_runtime.h>
#include <initializer_list>
#include <stdio.h>
#include <stdlib.h>

enum { COLUMNS = 65536, LEVELS = 40, STEPS = 24 };

static void require(bool ok, const char *message)
{
    if (!ok) {
        fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void check(cudaError_t error)
{
    require(error == cudaSuccess, cudaGetErrorString(error));
}

static void check(colphys *handle, colphys_status status)
{
    require(status == COLPHYS_OK, colphys_message(handle));
}

/* Neighbouring columns are neighbours in memory, so that a warp's loads coalesce. */
static float *device_field(colphys *handle, const char *name, int levels)
{
    colphys_view view = {};
    check(cudaMalloc(&view.data, sizeof(float) * COLUMNS * levels));
    view.type = COLPHYS_FLOAT32;
    view.memory = COLPHYS_DEVICE;
    view.column_stride = 1;
    view.level_stride = COLUMNS;
    check(handle, colphys_bind(handle, name, &view));
    return static_cast<float *>(view.data);
}

__global__ static void initial_state(float *pressure, float *temperature, float *humidity, float *sun)
{
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    sun[c] = (c + 0.5f) / COLUMNS;
    for (int k = 0; k <= LEVELS; k++)
        pressure[k * COLUMNS + c] = 1e5f * k / LEVELS;
    for (int k = 0; k < LEVELS; k++) {
        float sigma = (k + 0.5f) / LEVELS;
        temperature[k * COLUMNS + c] = 215 + 92 * fmaxf(sigma - 0.2f, 0);
        humidity[k * COLUMNS + c] = 3e-6f + 0.008f * sigma * sigma * sigma * sigma;
    }
}

int main()
{
    colphys *handle = nullptr;
    colphys_status created = colphys_create(&handle, "radiation", COLUMNS, LEVELS);
    check(handle, created);
    check(handle, colphys_set(handle, "device", "gpu"));
    check(handle, colphys_set(handle, "skin_temperature", "289"));
    check(handle, colphys_set(handle, "sw_albedo", "0.15"));
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    check(handle, colphys_set_stream(handle, stream));

    float *pressure = device_field(handle, "pressure_hl", LEVELS + 1);
    float *temperature = device_field(handle, "temperature", LEVELS);
    float *humidity = device_field(handle, "q", LEVELS);
    float *sun = device_field(handle, "cos_solar_zenith_angle", 1);
    float *infrared_up = device_field(handle, "flux_up_lw", LEVELS + 1);
    initial_state<<<COLUMNS / 128, 128, 0, stream>>>(pressure, temperature, humidity, sun);
    check(cudaGetLastError());
    for (int step = 0; step < STEPS; step++)
        check(handle, colphys_run(handle, 3600));

    float outgoing;
    check(cudaMemcpy(&outgoing, infrared_up, sizeof outgoing, cudaMemcpyDeviceToHost));
    const colphys_report *report = colphys_last_run(handle);
    printf("%.2f W/m2 of infrared to space; the last step sent %lld bytes over the host link\n", outgoing,
           static_cast<long long>(report->bytes_to_gpu) + static_cast<long long>(report->bytes_from_gpu));
    colphys_destroy(handle);
    for (float *array : {pressure, temperature, humidity, sun, infrared_up})
        check(cudaFree(array));
    check(cudaStreamDestroy(stream));
    return EXIT_SUCCESS;
}
