/* What the CUDA runner tells each stage. */
#ifndef GRIDDED_COMP_CUDA_LAUNCH_H
#define GRIDDED_COMP_CUDA_LAUNCH_H

#include "gridded_comp/catalogue/scheme.h"
#include "gridded_comp/compose/refusal.h"

/* Every kernel starts with this, since cp_launch lets the GPU set it up while the one before is ending. */
KERNEL void wait_for_earlier_kernels()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

/* Whether one thread takes a whole column in such a stage. */
__host__ __device__ constexpr bool is_sweep(Work work)
{
    return work == PER_COLUMN || work == PER_CARRIED || work == ESTIMATE || work == LIKENESS;
}

KERNEL int thread_in_grid()
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

/* The values that a scheme's field may have. `field` is its place in the handle. */
struct Limits {
    scalar least, most;
    int field;
};
constexpr Limits UNCHECKED = {0, 0, -1}; /* such a field is read as 0 */

/* Of a line in a scheme's table. */
__host__ __device__ constexpr bool is_watched(Role role)
{
    return role == STATE || role == CARRIED;
}

/* What a step finds, in device memory. Each field's count of repairs follows it. */
struct Verdict {
    Faults faults;
    unsigned long long skipped;
    int lock;
    int alarm; /* a stage has stored state that is out of range, though perhaps only for a moment */

    __device__ bool is_refused() const
    {
        return faults.refused.where != NO_REFUSAL;
    }
    __host__ __device__ unsigned long long *repaired()
    {
        return (unsigned long long *)(this + 1);
    }
    /* Few faults are the first so far, so the lock is seldom taken. */
    __device__ void record(Fault *first, Refusal where, double value, double above)
    {
        if (atomicMin(&first->where, where) <= where)
            return;
        while (atomicCAS(&lock, 0, 1))
            ;
        volatile Fault *held = first;
        if (held->where == where) {
            held->value = value;
            held->above = above;
        }
        __threadfence();
        atomicExch(&lock, 0);
    }
};

struct Launch {
    int64_t first_column;
    int columns, items;
    Verdict *verdict;
    scalar *scratch; /* each warp has `scratch_rows` rows of its own, one after the other */
    int scratch_rows;
    scalar *estimates;
    /* After an ESTIMATE: the column of each thread, and the place of each thread's scratch. NULL keeps the order. */
    const int *column_of, *place_of;
    const scalar *skipped; /* by column: not 0 if its input is bad. NULL unless such columns are skipped. */
};

#endif
