/* Kernels that go over arrays in any layout: to check them, or to copy them into or out of the tile. */
#include "gridded_comp/compose/digits.h"
#include "gridded_comp/cuda/runner.h"

/* A block covers this many columns and WARP levels of one field. */
enum { BLOCK_COLUMNS = 128, MOST_JOBS = 24 };
/* The check of the results seldom has anything to do, so it takes a narrow grid. */
enum { MOST_RESULT_BLOCKS = 64 };

struct Job {
    colphys_view view;
    Profile tile;
    int64_t first; /* the view's column that is the span's first */
    int levels, field;
    bool rising, may_repeat, merges, adds, watched;
    scalar least, most, least_physical, most_physical;
};

struct Jobs {
    Job job[MOST_JOBS];
    Span span;
    Verdict *verdict;
    Fault *fault;   /* where a check puts what it finds */
    scalar *status; /* of the span's columns, or NULL. A check sets it to `mark`, and spares those with another. */
    scalar mark;
};

/* The values of one thread: a run over columns or over levels, whichever makes the warp's accesses neighbours. */
struct Run {
    int column, level, column_step, level_step, count;
    int64_t at, step;

    __device__ Run(const Job &job, int64_t first, int64_t columns)
    {
        const colphys_view *view = &job.view;
        bool along_levels = (view->level_stride == 1 || view->level_stride == -1) && !view->row_length;
        column = along_levels ? threadIdx.x / WARP * WARP : threadIdx.x;
        level = along_levels ? threadIdx.x % WARP : 0;
        column_step = along_levels;
        level_step = !along_levels;
        int64_t in_span = first + column;
        int k = blockIdx.y * WARP + level;
        count = in_span >= columns || k >= job.levels
                    ? 0
                    : (int)min((int64_t)WARP, along_levels ? columns - in_span : job.levels - k);
        at = COLUMN_OFFSET(view, job.first + in_span) + k * view->level_stride;
        step = along_levels ? view->column_stride : view->level_stride;
    }
};

template <class Element>
static __device__ __noinline__ void record_fault(const Jobs &jobs, const Job &job, int64_t column, int row,
                                                 const Element *at)
{
    scalar *status = jobs.status ? jobs.status + (column - jobs.span.first) : nullptr;
    if (status && *status != 0 && *status != jobs.mark)
        return;
    if (status)
        *status = jobs.mark;
    jobs.verdict->record(jobs.fault, REFUSAL(column, job.field, row), *at,
                         row % job.levels ? at[-job.view.level_stride] : 0);
}

template <class Element, bool RISING> static __device__ void check_run(const Jobs &jobs, const Job &job, int64_t first)
{
    enum { IN_FLIGHT = 8 };
    const Run run(job, first, jobs.span.count);
    const int first_level = blockIdx.y * WARP + run.level;
    const int64_t first_column = jobs.span.first + first + run.column;
    const scalar least = job.least, most = job.most, least_physical = job.least_physical,
                 most_physical = job.most_physical;
    unsigned repaired = 0;
    for (int n = 0; n < job.view.extent; n++) {
        const Element *at = (const Element *)job.view.data + run.at + n * job.view.extra_stride;
        for (int done = 0; done < run.count; done += IN_FLIGHT) {
            scalar values[IN_FLIGHT], above[IN_FLIGHT];
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++, at += run.step) {
                bool exists = done + i < run.count;
                bool is_below_top = first_level + (done + i) * run.level_step > 0;
                values[i] = exists ? (scalar)*at : least_physical;
                above[i] = RISING && exists && is_below_top ? (scalar)at[-job.view.level_stride] : -INFINITY;
            }
            bool all_physical = true;
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                all_physical &=
                    (values[i] >= least_physical) & (values[i] <= most_physical) & (!RISING | (values[i] > above[i]));
            if (all_physical)
                continue;
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++) {
                repaired += values[i] < least_physical || values[i] > most_physical;
                bool in_order = values[i] > above[i] || (RISING && job.may_repeat && values[i] == above[i]);
                if (!(values[i] >= least && values[i] <= most && in_order))
                    record_fault(jobs, job, first_column + (done + i) * run.column_step,
                                 n * job.levels + first_level + (done + i) * run.level_step,
                                 at + (i - IN_FLIGHT) * run.step);
            }
        }
    }
    for (int apart = WARP / 2; apart > 0; apart /= 2)
        repaired += __shfl_down_sync(~0U, repaired, apart);
    if (repaired && threadIdx.x % WARP == 0 && jobs.mark == COLPHYS_COLUMN_BAD_INPUT)
        atomicAdd(jobs.verdict->repaired() + job.field, (unsigned long long)repaired);
}

static __global__ void __launch_bounds__(BLOCK_COLUMNS) check_fields(const __grid_constant__ Jobs jobs)
{
    wait_for_earlier_kernels();
    const Job &job = jobs.job[blockIdx.z];
    bool is_spared = jobs.mark == COLPHYS_COLUMN_BAD_RESULT &&
                     __syncthreads_or(jobs.verdict->is_refused() || (job.watched && !jobs.verdict->alarm));
    if (blockIdx.y * WARP >= job.levels || is_spared)
        return;
    for (int64_t first = blockIdx.x * (int64_t)BLOCK_COLUMNS; first < jobs.span.count;
         first += gridDim.x * (int64_t)BLOCK_COLUMNS) {
        if (job.view.type == COLPHYS_FLOAT32)
            job.rising ? check_run<float, true>(jobs, job, first) : check_run<float, false>(jobs, job, first);
        else
            job.rising ? check_run<double, true>(jobs, job, first) : check_run<double, false>(jobs, job, first);
    }
}

/* Goes through shared memory, so that both the view and the tile are read or written in their own order. */
template <class Element, bool OUT>
static __device__ void copy_block(const Jobs &jobs, const Job &job, scalar (*block)[BLOCK_COLUMNS + 1])
{
    Run run(job, blockIdx.x * (int64_t)BLOCK_COLUMNS, jobs.span.count);
    int first_level = blockIdx.y * WARP;
    int levels = thread_in_grid() < jobs.span.count ? min((int)WARP, job.levels - first_level) : 0;
    for (int n = 0; n < job.view.extent; n++) {
        Element *data = (Element *)job.view.data + run.at + n * job.view.extra_stride;
        Profile tile = job.tile + (n * job.levels + first_level);
        tile.column += thread_in_grid();
        tile.watch = {};
#pragma unroll 8
        for (int i = 0; i < (OUT ? levels : run.count); i++) {
            if (OUT)
                block[i][threadIdx.x] = tile[i];
            else
                block[run.level + i * run.level_step][run.column + i * run.column_step] = (scalar)data[i * run.step];
        }
        __syncthreads();
        for (int i = 0; i < (OUT ? run.count : levels); i++) {
            if (OUT) {
                scalar value = block[run.level + i * run.level_step][run.column + i * run.column_step];
                bool merges = sizeof(Element) > sizeof(scalar) && job.merges;
                data[i * run.step] = merges ? (Element)merged(data[i * run.step], value, job.adds) : (Element)value;
            } else {
                tile[i] = block[i][threadIdx.x];
            }
        }
        __syncthreads();
    }
}

template <bool OUT>
static __global__ void __launch_bounds__(BLOCK_COLUMNS) copy_fields(const __grid_constant__ Jobs jobs)
{
    wait_for_earlier_kernels();
    __shared__ scalar block[WARP][BLOCK_COLUMNS + 1];
    const Job &job = jobs.job[blockIdx.z];
    /* Another tile's check may refuse at any moment, and the block must leave as one. */
    if (blockIdx.y * WARP >= job.levels || (OUT && __syncthreads_or(jobs.verdict->is_refused())))
        return;
    job.view.type == COLPHYS_FLOAT32 ? copy_block<float, OUT>(jobs, job, block)
                                     : copy_block<double, OUT>(jobs, job, block);
}

static Job job_for(const colphys *h, const Field *field, Sweep sweep, const Tile &tile)
{
    const Route *route = route_of(h, field);
    Job job = {route->view,
               tile_profile(h, field, tile),
               tile.span.first - (route->transfer == Transfer::NONE ? 0 : tile.origin),
               field->levels,
               (int)(field - h->fields),
               field->spec.rising,
               field->spec.may_repeat,
               field->keeps_old,
               field->adds,
               route->watched && sweep == Sweep::CHECK_RESULT,
               field->least,
               field->most,
               field->least_physical,
               field->most_physical};
    if (sweep == Sweep::STAGE && !job.tile.row_stride)
        job.levels = job.view.extent = 1;
    if (sweep == Sweep::CHECK_RESULT) {
        Profile state = profile_of(h, field, tile);
        job.view = {state.first_column, SCALAR_TYPE,
                    COLPHYS_DEVICE,     1,
                    state.row_stride,   (int64_t)state.row_stride * job.levels};
        job.view.extent = field->info.extent;
        job.first = 0;
        job.rising = false;
        job.least = job.least_physical = (scalar)field->info.minimum;
        job.most = job.most_physical = (scalar)field->info.maximum;
    }
    return job;
}

void cp_sweep(colphys *h, Sweep sweep, int count, const Tile &tile)
{
    for (int first = 0; first < count; first += MOST_JOBS) {
        Jobs jobs = {};
        jobs.span = tile.span;
        jobs.verdict = h->gpu->device_verdict();
        Faults *faults = &jobs.verdict->faults;
        bool of_result = sweep == Sweep::CHECK_RESULT, by_column = cp_skips(h) && !h->gpu->listed[first]->repeats;
        jobs.fault = of_result ? &faults->result : by_column ? &faults->skipped : &faults->refused;
        jobs.status = of_result || by_column ? status_of(h, tile) : nullptr;
        jobs.mark = of_result ? COLPHYS_COLUMN_BAD_RESULT : COLPHYS_COLUMN_BAD_INPUT;
        dim3 grid((tile.span.count + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS, 1, cp_least(count - first, MOST_JOBS));
        for (unsigned i = 0; i < grid.z; i++) {
            jobs.job[i] = job_for(h, h->gpu->listed[first + i], sweep, tile);
            grid.y = max(grid.y, (unsigned)(jobs.job[i].levels + WARP - 1) / WARP);
        }
        grid.x = of_result ? min(grid.x, (unsigned)MOST_RESULT_BLOCKS) : grid.x;
        auto kernel = sweep == Sweep::STAGE     ? copy_fields<false>
                      : sweep == Sweep::UNSTAGE ? copy_fields<true>
                                                : check_fields;
        void *arguments[] = {&jobs};
        cp_launch(h, (const void *)kernel, grid, BLOCK_COLUMNS, arguments, tile);
    }
}
