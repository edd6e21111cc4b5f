/* Around the stages of a tile: keeps the old state where it is needed, and settles what is stored. */
#include "gridded_comp/compose/digits.h"
#include "gridded_comp/cuda/runner.h"

/* A thread covers this many rows of one column of one field. */
enum { GUARD_BLOCK = 128, GUARD_ROWS = 16, MOST_GUARDED = 30 };

struct Guarded {
    Profile now, old, tendency; /* the last two where they are needed */
    int rows;
};

struct Guards {
    Guarded field[MOST_GUARDED];
    int columns;
    scalar dt;
    const scalar *status; /* NULL unless bad columns are skipped */
    Verdict *verdict;
    bool counts;
};

static __device__ Guarded own_column(const Guards &guards, int *first, int *end)
{
    Guarded field = guards.field[blockIdx.z];
    field.now.watch = field.old.watch = {};
    field.now.column = field.old.column = field.tendency.column = thread_in_grid();
    *first = blockIdx.y * GUARD_ROWS;
    *end = thread_in_grid() < guards.columns ? min(*first + GUARD_ROWS, field.rows) : 0;
    return field;
}

static __global__ void __launch_bounds__(GUARD_BLOCK) keep_old(const __grid_constant__ Guards guards)
{
    wait_for_earlier_kernels();
    int first, end;
    const Guarded field = own_column(guards, &first, &end);
    scalar values[GUARD_ROWS];
    UNROLL
    for (int i = 0; i < GUARD_ROWS; i++)
        values[i] = first + i < end ? field.now[first + i] : K(0);
    UNROLL
    for (int i = 0; i < GUARD_ROWS; i++)
        if (first + i < end)
            field.old[first + i] = values[i];
}

/* Skipped columns get their old state back, and exports of 0. State with a tendency is turned into its change. */
static __global__ void __launch_bounds__(GUARD_BLOCK) settle(const __grid_constant__ Guards guards)
{
    wait_for_earlier_kernels();
    int first, end;
    const Guarded field = own_column(guards, &first, &end);
    if (thread_in_grid() >= guards.columns || guards.verdict->is_refused())
        return;
    const bool skipped = guards.status && guards.status[thread_in_grid()] != 0, adds = field.tendency.first_column;
    if (skipped && guards.counts && blockIdx.y == 0 && blockIdx.z == 0)
        atomicAdd(&guards.verdict->skipped, 1ULL);
    for (int row = first; row < end && (skipped || adds); row++) {
        if (adds)
            field.now[row] =
                skipped ? 0 : change_in_step(field.old[row], field.now[row], field.tendency[row], guards.dt);
        else
            field.now[row] = field.old.first_column ? field.old[row] : K(0);
    }
}

static void guard(colphys *h, void (*kernel)(Guards), int count, scalar dt, const Tile &tile)
{
    GpuRunner *gpu = h->gpu;
    for (int first = 0; first < count; first += MOST_GUARDED) {
        Guards guards = {
            {},        (int)tile.span.count, dt, cp_skips(h) ? status_of(h, tile) : nullptr, gpu->device_verdict(),
            first == 0};
        dim3 grid((guards.columns + GUARD_BLOCK - 1) / GUARD_BLOCK, 1, cp_least(count - first, MOST_GUARDED));
        for (unsigned i = 0; i < grid.z; i++) {
            const Field *field = gpu->listed[first + i];
            Guarded *guarded = &guards.field[i];
            guarded->now = profile_of(h, field, tile);
            guarded->rows = field == h->status ? 0 : field->rows;
            if (field->keeps_old)
                guarded->old = {tile.rows + field->first_old_row * gpu->stride, (int)gpu->stride};
            if (field->adds)
                guarded->tendency = profile_of(h, field->tendency, tile);
            grid.y = max(grid.y, (unsigned)(field->rows + GUARD_ROWS - 1) / GUARD_ROWS);
        }
        void *arguments[] = {&guards};
        cp_launch(h, (const void *)kernel, grid, GUARD_BLOCK, arguments, tile);
    }
}

void cp_keep_old_values(colphys *h, const Tile &tile)
{
    auto is_kept = [=](const Field &field, const Route &) { return field.keeps_old && cp_stores(h, &field); };
    guard(h, keep_old, list_fields(h, is_kept), 0, tile);
}

void cp_settle(colphys *h, scalar dt, const Tile &tile)
{
    auto may_change = [=](const Field &field, const Route &) {
        return cp_skips(h) ? cp_stores(h, &field) || &field == h->status : field.adds && cp_stores(h, &field);
    };
    guard(h, settle, list_fields(h, may_change), dt, tile);
}
