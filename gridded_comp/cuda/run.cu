/* One step on the GPU: check, then for each tile upload, launch the stages, and download. */
#include "gridded_comp/cuda/runner.h"

enum { DEFAULT_BLOCK = 128 };

/* The first workspace uses the caller's stream. */
static cudaStream_t stream_of(const colphys *h, int workspace)
{
    return workspace ? h->gpu->side_streams[workspace - 1] : (cudaStream_t)h->stream;
}

static Tile tile_in(const colphys *h, int workspace, Span span, int64_t origin)
{
    return {span, origin, (scalar *)h->gpu->tiles.data + workspace * workspace_size(h), stream_of(h, workspace)};
}

static void stage_repeating_fields(colphys *h)
{
    int count = list_fields(h, [](const Field &field, const Route &) {
        return field.repeats && (!field.on_gpu || !(field.view.flags & COLPHYS_UNCHANGING));
    });
    cp_sweep(h, Sweep::STAGE, count, tile_in(h, 0, {0, h->gpu->stride}, 0));
}

/* Fields that repeat are spared, as other tiles read them. */
static void poison(colphys *h, const Tile &tile)
{
    auto fill = [&](int64_t first_row, int64_t rows) {
        size_t row_bytes = h->gpu->stride * sizeof(scalar);
        h->gpu->note(cudaMemsetAsync((char *)tile.rows + first_row * row_bytes, 0xff, rows * row_bytes, tile.stream));
    };
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++)
        if (field->role != SCRATCH && !field->repeats)
            fill(field->first_row, field->rows);
    fill(h->first_scratch_row, h->tile_rows - h->first_scratch_row);
}

static void compute_tile(colphys *h, Step step, bool advance, const Tile &tile)
{
    if (cp_setting(h, OPTION_POISON_SCRATCH))
        poison(h, tile);
    auto goes_in = [](const Field &field, const Route &route) { return route.staged && field.reads && !field.repeats; };
    cp_sweep(h, Sweep::STAGE, list_fields(h, goes_in), tile);
    for (int i = 0; i < h->part_count; i++)
        if (h->parts[i].active)
            cp_launch_part(h, i, step, tile);
    auto comes_out = [=](const Field &field, const Route &route) {
        return route.staged && field.writes && (advance || !field.reads);
    };
    cp_sweep(h, Sweep::UNSTAGE, list_fields(h, comes_out), tile);
}

/* Waits for the kernels, and returns the refusal. */
static Refusal read_verdict(colphys *h)
{
    GpuRunner *gpu = h->gpu;
    cudaStream_t stream = (cudaStream_t)h->stream;
    gpu->note(
        cudaMemcpyAsync(gpu->host_verdict.data, gpu->verdict.data, gpu->verdict.bytes, cudaMemcpyDeviceToHost, stream));
    gpu->note(cudaStreamSynchronize(stream));
    return gpu->error ? NO_REFUSAL : *(Refusal *)gpu->host_verdict.data;
}

/* Each copy has a fixed cost. So if downloads set the pace, tiles return in groups, except near the ends, where that
 * would leave the link idle. A bounce buffer holds only one tile. */
static bool is_worth_a_download(const colphys *h, Span waiting, Span batch)
{
    int64_t before = waiting.first - batch.first, after = batch.count - before - waiting.count;
    return h->gpu->inbound_rows || h->report.bytes_from_gpu <= h->report.bytes_to_gpu ||
           waiting.count >= cp_least(before / 2, after);
}

/* Starts each tile's upload, check, stages and download. */
static void start_tiles(colphys *h, Step step, bool advance, Span batch)
{
    GpuRunner *gpu = h->gpu;
    const int64_t end = batch.first + batch.count;
    auto is_unchecked = [=](const Field &field, const Route &route) {
        return is_mirrored(field, route) && field.checked_on_gpu && !cp_stage_can_check(h, &field);
    };
    Span waiting = {batch.first, 0};
    for (int64_t first = batch.first; first < end && !gpu->error; first += gpu->stride) {
        int workspace = (int)(first / gpu->stride % gpu->workspaces);
        Tile tile = tile_in(h, workspace, {first, cp_least(gpu->stride, end - first)}, batch.first);
        if (gpu->uses_link)
            cp_upload(h, tile);
        cp_sweep(h, Sweep::CHECK, list_fields(h, is_unchecked), tile);
        if (advance)
            cp_keep_old_state(h, tile);
        compute_tile(h, step, advance, tile);
        if (!gpu->uses_link)
            continue;
        gpu->follow(gpu->download, tile.stream);
        waiting.count += tile.span.count;
        if (is_worth_a_download(h, waiting, batch)) {
            cp_download(h, waiting, batch.first, advance ? Return::EXPORTS_AND_PINNED_STATE : Return::EXPORTS);
            waiting = {waiting.first + waiting.count, 0};
        }
    }
}

/* The columns that the mirrors hold at once. */
static Refusal run_batch(colphys *h, Step step, bool advance, Span batch)
{
    GpuRunner *gpu = h->gpu;
    for (int workspace = 1; workspace < gpu->workspaces; workspace++)
        gpu->follow(stream_of(h, workspace), stream_of(h, 0));
    start_tiles(h, step, advance, batch);
    for (int workspace = 1; workspace < gpu->workspaces; workspace++)
        gpu->follow(stream_of(h, 0), stream_of(h, workspace));
    Refusal refusal = read_verdict(h);
    if (!gpu->uses_link)
        return refusal;
    if (advance && refusal != NO_REFUSAL)
        cp_restore_old_state(h, batch);
    for (int64_t done = 0; done < batch.count && advance && refusal == NO_REFUSAL && !gpu->error; done += gpu->stride)
        cp_download(h, {batch.first + done, cp_least(gpu->stride, batch.count - done)}, batch.first,
                    Return::OTHER_STATE);
    cp_finish_downloads(h);
    return refusal;
}

/* Mirrors are checked on the GPU, as they arrive. That is too late if state would change for good before the last has
 * arrived: the caller's device arrays, or those of an earlier batch. Then the CPU checks the host arrays first. */
static Refusal check_first(colphys *h, bool advance)
{
    GpuRunner *gpu = h->gpu;
    cudaStream_t stream = (cudaStream_t)h->stream;
    bool changes_early = advance && list_fields(h, [=](const Field &field, const Route &route) {
                             bool cannot_be_undone = route.transfer == Transfer::NONE && !route.old.data;
                             return field.reads && field.writes && (cannot_be_undone || gpu->batch < h->columns);
                         });
    bool any_on_host = false;
    for (Field *field = h->fields; field < h->fields + h->field_count; field++) {
        const Route *route = route_of(h, field);
        field->checked_on_gpu =
            field->reads && (route->transfer == Transfer::NONE || (is_mirrored(*field, *route) && !changes_early));
        any_on_host |= route->transfer != Transfer::NONE && field->given == ARRAY;
    }
    if (any_on_host)
        gpu->note(cudaStreamSynchronize(stream)); /* the caller's earlier work may be filling them */
    if (!gpu->verdict_is_blank) {
        gpu->note(cudaMemsetAsync(gpu->verdict.data, 0, gpu->verdict.bytes, stream));
        gpu->note(cudaMemsetAsync(gpu->verdict.data, 0xff, sizeof(Refusal), stream));
    }
    gpu->verdict_is_blank = false;
    auto is_on_device = [=](const Field &field, const Route &route) {
        return field.reads && route.transfer == Transfer::NONE && !cp_stage_can_check(h, &field);
    };
    cp_sweep(h, Sweep::CHECK, list_fields(h, is_on_device), tile_in(h, 0, {0, h->columns}, 0));
    if (changes_early && gpu->uses_link)
        return cp_cpu_check(h, cp_cpu_threads(h));
    return h->cpu->check(h, {0, 1}); /* only the fields that repeat are left */
}

colphys_status cp_gpu_run(colphys *h, Step step, bool advance, Refusal *refusal)
{
    OnDevice device(h);
    colphys_status status = device.status ? device.status : cp_route(h, advance);
    if (status)
        return status;
    GpuRunner *gpu = h->gpu;
    int64_t block = cp_setting(h, OPTION_GPU_BLOCK);
    h->report.lanes = 1;
    h->report.threads = block ? (int)cp_round_up(block, WARP) : DEFAULT_BLOCK;
    h->report.bytes_to_gpu = h->report.bytes_from_gpu = 0;

    *refusal = check_first(h, advance);
    if (*refusal != NO_REFUSAL) {
        *refusal = min(*refusal, read_verdict(h));
        return cp_cuda_status(h, gpu->error);
    }
    cp_upload_repeated(h);
    stage_repeating_fields(h);
    for (int64_t first = 0; first < h->columns && *refusal == NO_REFUSAL && !gpu->error; first += gpu->batch)
        *refusal = run_batch(h, step, advance, {first, cp_least(gpu->batch, h->columns - first)});

    gpu->verdict_is_blank = !gpu->error && *refusal == NO_REFUSAL;
    for (int i = 0; i < h->field_count; i++) {
        Field *field = &h->fields[i];
        int64_t repaired = gpu->error ? 0 : (int64_t)((Refusal *)gpu->host_verdict.data)[1 + i];
        field->on_gpu = !gpu->error && (field->repeats || gpu->batch >= h->columns);
        field->info.repaired += repaired;
        gpu->verdict_is_blank &= !repaired;
    }
    if (gpu->error)
        cudaStreamSynchronize(gpu->upload); /* nothing may touch the caller's arrays after the call */
    return cp_cuda_status(h, gpu->error);
}
