/* Launches a scheme's stages on a tile. */
#include "gridded_comp/cuda/runner.h"

/* An ESTIMATE sorts columns only among this many neighbours, so that the cache can serve their scattered reads. */
enum { SORTED_TOGETHER = 1024 };
enum { MOST_GRID_ROWS = 65535 }; /* CUDA's limit on a grid's y */

static __global__ void do_nothing()
{
}

bool cp_gpu_is_usable(colphys *h)
{
    if (colphys_gpu_count() == 0)
        return false;
    OnDevice device(h);
    cudaFuncAttributes attributes;
    bool lacks_code = !device.status && cudaFuncGetAttributes(&attributes, (const void *)do_nothing) != cudaSuccess;
    (void)cudaGetLastError();
    return !lacks_code; /* any other fault is for the plan to report */
}

void cp_inspect_gpu(GpuRunner *gpu)
{
    cudaFuncAttributes attributes = {};
    gpu->note(cudaFuncGetAttributes(&attributes, (const void *)do_nothing));
    gpu->overlaps_launches = attributes.ptxVersion >= 90;
    gpu->note(cudaDeviceGetAttribute(&gpu->multiprocessors, cudaDevAttrMultiProcessorCount, gpu->device));
}

void cp_launch(colphys *h, const void *kernel, dim3 grid, dim3 block, void **arguments, const Tile &tile)
{
    const bool overlaps = h->gpu->overlaps_launches && h->gpu->crowding() <= FEW_COLUMNS;
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {grid, block, 0, tile.stream, &overlap, overlaps};
    h->gpu->note(cudaLaunchKernelExC(&config, kernel, arguments));
}

static void launch_stages(colphys *h, int index, int first_stage, int end_stage, Step step, const Tile &tile)
{
    GpuRunner *gpu = h->gpu;
    const Part *part = &h->parts[index];
    const Scheme *scheme = part->scheme;
    const int width = cp_width(h);
    const Field *fields[2 * MAX_SCHEME_FIELDS];
    Profile column[2 * MAX_SCHEME_FIELDS];
    Limits limits[2 * MAX_SCHEME_FIELDS];
    auto aim = [&](int stage, int pass) {
        cp_list_pass_fields(h, part, stage, pass, fields);
        for (int i = 0; i < scheme->field_count * width; i++) {
            const Field *field = fields[i];
            column[i] = profile_of(h, field, tile);
            column[i].bound = field->in_use;
            column[i].watch = {(scalar)field->info.minimum, (scalar)field->info.maximum};
            limits[i] =
                cp_stage_can_check(h, field) ? Limits{field->least, field->most, (int)(field - h->fields)} : UNCHECKED;
        }
    };
    Launch launch = {tile.span.first,
                     (int)tile.span.count,
                     0,
                     gpu->device_verdict(),
                     tile.rows + h->first_scratch_row * gpu->stride,
                     h->tile_rows - h->first_scratch_row};
    launch.skipped = cp_skips(h) ? status_of(h, tile) : nullptr;
    bool swept = false;
    real options[2 * (MAX_SCHEME_TUNABLES + 1)] = {};
    const scalar *sweeps[2 * (MAX_SCHEME_TUNABLES + 1)] = {};
    for (int i = 0; i < scheme->tunable_count * width; i++) {
        const Option *option = part->tunables[i / width];
        options[i] = i % width ? 0 : (scalar)option->number;
        sweeps[i] = profile_of(h, i % width ? option->sweep->twin : option->sweep, tile).first_column;
        swept |= sweeps[i] != nullptr;
    }
    step.tables = gpu->tables[index].data;
    step.width = part->width;

    int *order = (int *)sorting_row(h, ORDER_ROW, tile), *ranks = (int *)sorting_row(h, RANK_ROW, tile);
    launch.estimates = sorting_row(h, ESTIMATES_ROW, tile);
    auto start = [&](int stage) {
        launch.items = cp_stage_items(h, part, stage);
        bool split = cp_setting(h, OPTION_SPLIT_SPECTRUM) || scheme->stages[stage] == PER_CELL;
        const bool roomy = is_sweep(scheme->stages[stage]) && gpu->crowding() <= FEW_COLUMNS;
        const bool in_slots = scheme->stages[stage] == PER_CHUNK;
        const int threads = roomy && !cp_setting(h, OPTION_GPU_BLOCK) ? WARP : h->report.threads;
        const dim3 block = in_slots ? dim3(WARP, part->slots) : dim3(threads);
        dim3 grid((launch.columns - 1) / block.x + 1, split && !in_slots ? cp_least(launch.items, MOST_GRID_ROWS) : 1);
        void *arguments[] = {column, options, &step, &launch, limits, sweeps};
        const void *kernel = (const void *)scheme->functions[cp_derivative(h)][CUDA][2 * stage + (swept || roomy)];
        cp_launch(h, kernel, grid, block, arguments, tile);
    };
    if (scheme->stages[0] != PER_CARRIED)
        aim(0, 0);
    for (int stage = first_stage; stage < end_stage; stage++) {
        if (scheme->stages[stage] == ESTIMATE && gpu->crowding() <= TOO_FEW_TO_SORT)
            continue;
        if (scheme->stages[stage] == LIKENESS)
            start(stage);
        for (int pass = 0; cp_next_pass(part, stage, &pass, &step);) {
            if (scheme->stages[stage] == PER_CARRIED)
                aim(stage, pass);
            start(stage);
        }
        if (launch.column_of) { /* later stages go by column again, and find the sorted stage's scratch by rank */
            launch.column_of = nullptr;
            launch.place_of = ranks;
        }
        if (scheme->stages[stage] == ESTIMATE) {
            cp_sort_columns(h, launch.estimates, SORTED_TOGETHER, order, ranks, tile);
            launch.column_of = order;
        }
    }
}

void cp_launch_parts(colphys *h, int first, int end, Step step, const Tile &tile)
{
    Tile beside = tile;
    beside.stream = tile.second_stream;
    for (int i = first; i < end; i++) {
        const Part *part = &h->parts[i];
        const bool has_begun = i > first && part->early_stages;
        if (has_begun)
            h->gpu->follow(tile.stream, beside.stream);
        if (i + 1 < end && part[1].early_stages) {
            h->gpu->follow(beside.stream, tile.stream);
            launch_stages(h, i + 1, cp_finds_likeness(&part[1]), part[1].early_stages, step, beside);
        }
        if (part->active)
            launch_stages(h, i, has_begun ? part->early_stages : cp_finds_likeness(part), part->scheme->stage_count,
                          step, tile);
    }
}

void cp_launch_likeness(colphys *h, Step step, const Tile &tile)
{
    for (int i = h->first_grouped; i < h->end_grouped; i++)
        if (cp_finds_likeness(&h->parts[i]))
            launch_stages(h, i, 0, 1, step, tile);
}
