/* Holds the GPU's own float32 root and reciprocal against CUDA's exactly rounded ones, for every operand in range, and
 * its ratio for as many pairs. */
#include "kernels/lanes.h"

#include <stdio.h>

enum { ROOT, RECIPROCAL, RATIO, OPERATIONS };

static __device__ bool differ(float a, float b)
{
    return __float_as_uint(a) != __float_as_uint(b);
}

static __global__ void count_mismatches(unsigned *counts)
{
    unsigned bits = blockIdx.x * blockDim.x + threadIdx.x;
    float x = __uint_as_float(bits);
    if (x >= 0 && isfinite(x) && differ((float)square_root(x), __fsqrt_rn(x)))
        atomicAdd(&counts[ROOT], 1);
    if (fabsf(x) >= 0x1p-126F && fabsf(x) <= 0x1p126F && differ((float)reciprocal(x), __frcp_rn(x)))
        atomicAdd(&counts[RECIPROCAL], 1);
    float whole = __uint_as_float((unsigned)(bits * 0x9e3779b97f4a7c15ULL >> 33)), exact = __fdiv_rn(x, whole);
    bool may_tie = fabsf(exact) <= 0x1p-126F && fmodf(whole, 2) == 0;
    if (fabsf(x) < 0x1p78F && whole > 0 && whole < 0x1p78F && fabsf(exact) < 0x1p127F && !may_tie &&
        differ((float)ratio(x, whole), exact))
        atomicAdd(&counts[RATIO], 1);
}

int main(void)
{
    unsigned *on_gpu, counts[OPERATIONS] = {0};
    if (cudaMalloc(&on_gpu, sizeof counts) || cudaMemset(on_gpu, 0, sizeof counts))
        return 1;
    count_mismatches<<<1 << 24, 1 << 8>>>(on_gpu);
    if (cudaGetLastError() || cudaMemcpy(counts, on_gpu, sizeof counts, cudaMemcpyDeviceToHost))
        return 1;
    printf("%u wrong roots, %u wrong reciprocals, %u wrong ratios\n", counts[ROOT], counts[RECIPROCAL], counts[RATIO]);
    return 0;
}
