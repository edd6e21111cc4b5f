/* Decides how each field reaches the kernels, and how large tiles and mirrors are. */
#include "gridded_comp/cuda/runner.h"

#include <stdlib.h>

/* With host arrays, many tiles hide all but the first upload and the last download, but each copy has a fixed cost.
 * Only two compute at once, so that the first is done early. */
enum { PIPELINE_TILES = 32, LEAST_PIPELINE_STRIDE = 16384, PIPELINE_WORKSPACES = 2 };
/* The most that all tiles together take by default, since the host model needs the GPU's memory too. */
static const int64_t MOST_BYTES_WITH_CHUNKS = 2000000000, MOST_BYTES_FOR_SWEEPS = 8000000000;
static const int64_t MOST_TILE_COLUMNS = 1 << 18; /* a larger tile gains nothing */

static void find_watched_fields(const colphys *h)
{
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++)
        route_of(h, field)->watched = !cp_derivative(h);
    for (const Part *part = h->parts; part < h->parts + h->part_count; part++) {
        for (int i = 0; i < part->scheme->field_count; i++) {
            Role role = part->scheme->fields[i].role;
            if (part->fields[i] != &h->absent && role != IMPORT && !is_watched(role))
                route_of(h, part->fields[i])->watched = false;
        }
        for (int i = 0; i < part->carried_count; i++)
            route_of(h, part->carried[i].tendency)->watched = false;
    }
}

colphys_status cp_gpu_plan(colphys *h)
{
    OnDevice device(h);
    if (device.status)
        return device.status;
    GpuRunner *gpu = h->gpu;
    if (cp_setting(h, OPTION_GPU) >= 0 && cp_setting(h, OPTION_GPU) != gpu->device)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "the handle already uses GPU %d; set the option gpu first", gpu->device);
    if (gpu->in_flight)
        gpu->note(cudaEventSynchronize(gpu->finished)); /* queued steps still use the tables and the tiles */
    for (int i = 0; i < h->part_count; i++) {
        const Part *part = &h->parts[i];
        cp_grow(gpu, &gpu->tables[i], part->table_bytes, COLPHYS_DEVICE);
        if (part->tables && !gpu->error)
            gpu->note(cudaMemcpyAsync(gpu->tables[i].data, part->tables, part->table_bytes, cudaMemcpyHostToDevice,
                                      gpu->upload));
    }
    gpu->note(cudaStreamSynchronize(gpu->upload));
    cp_grow(gpu, &gpu->verdict, sizeof(Verdict) + h->field_capacity * sizeof(unsigned long long), COLPHYS_DEVICE);
    cp_grow(gpu, &gpu->host_verdict, gpu->verdict.bytes, COLPHYS_PINNED);

    cp_inspect_gpu(gpu);
    size_t available = 0, total = 0;
    gpu->note(cudaMemGetInfo(&available, &total));
    gpu->budget = (size_t)cp_setting(h, OPTION_GPU_MEMORY) << 20;
    if (!gpu->budget)
        gpu->budget = (available + gpu->tiles.bytes + gpu->mirrors.bytes) / 2;
    find_watched_fields(h);
    gpu->routed = false;
    return cp_cuda_status(h, gpu->error);
}

/* Asks CUDA where an array really is. */
static colphys_status inspect(colphys *h, const Field *field, Route *route)
{
    char *begin, *end;
    cp_view_bounds(h, field, &begin, &end);
    cudaPointerAttributes first = {}, last = {};
    h->gpu->note(cudaPointerGetAttributes(&first, begin));
    h->gpu->note(cudaPointerGetAttributes(&last, end - 1));
    bool on_device = first.type == cudaMemoryTypeDevice, said_to_be = field->view.memory == COLPHYS_DEVICE;
    if (first.type != cudaMemoryTypeManaged && (on_device != said_to_be || (on_device && last.type != first.type)))
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s is bound as %s memory, but does not lie there", field->spec.name,
                       said_to_be ? "GPU" : "host");
    if (on_device && first.device != h->gpu->device)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s is on GPU %d, but the handle uses GPU %d", field->spec.name,
                       first.device, h->gpu->device);
    route->pinned = first.type == cudaMemoryTypeHost && last.type == cudaMemoryTypeHost;
    route->inspected = field->view.data;
    return COLPHYS_OK;
}

static Transfer transfer_of(const colphys *h, const Field *field, const Route *route)
{
    const colphys_view &view = field->view;
    if (!view.data || view.memory == COLPHYS_DEVICE)
        return Transfer::NONE;
    if (field->repeats)
        return Transfer::REPEATED;
    const int64_t longest_pitch = INT32_MAX / ELEMENT_BYTES(&view);
    int64_t pitch = 0;
    if (route->pinned && !view.row_length && view.column_stride == 1 && has_even_rows(field, view, &pitch) &&
        (field->rows == 1 || (llabs(pitch) >= h->columns && llabs(pitch) <= longest_pitch)))
        return Transfer::PLANES;
    if (route->pinned && !view.row_length && view.extent == 1 && llabs(view.level_stride) == 1 &&
        view.column_stride >= field->levels && view.column_stride <= longest_pitch)
        return Transfer::COLUMNS;
    return Transfer::BOUNCED;
}

static size_t copy_bytes(const Field *field, const Route *route, int64_t columns)
{
    return field->rows * (route->transfer == Transfer::REPEATED ? 1 : columns) *
           (is_copied_as_it_is(route->transfer) ? ELEMENT_BYTES(&field->view) : sizeof(scalar));
}

/* While later tiles still wait for their check, pinned state and the handle's own already change. */
static bool needs_old_copy(const colphys *h, const Field *field, const Route *route)
{
    bool is_own = field->kept && field->view.data == field->kept && route->transfer == Transfer::NONE;
    return field->reads && field->writes && (is_copied_as_it_is(route->transfer) || (is_own && h->gpu->uses_link));
}

static int device_copies(const colphys *h, const Field *field, const Route *route)
{
    return (route->transfer != Transfer::NONE) + needs_old_copy(h, field, route);
}

/* Sweeps alone need a column for each of the GPU's threads. A spectrum's chunks fill it with few columns, and the
 * sweeps of other tiles then run beside them. */
static int64_t most_columns_in_flight(const colphys *h, int64_t tile_bytes)
{
    for (const Part *part = h->parts; part < h->parts + h->part_count; part++)
        if (part->active && part->chunks)
            return MOST_BYTES_WITH_CHUNKS / tile_bytes;
    return MOST_BYTES_FOR_SWEEPS / tile_bytes;
}

/* One tile if it fits. Otherwise equal ones, as many for each workspace. */
static int64_t default_stride(const colphys *h, int64_t tile_bytes, int64_t workspaces)
{
    const int64_t fitting = most_columns_in_flight(h, tile_bytes);
    const int64_t most = cp_least(max(fitting / workspaces / WARP, (int64_t)1) * WARP, MOST_TILE_COLUMNS);
    if (h->gpu->uses_link)
        return cp_least(most, cp_round_up((h->columns - 1) / PIPELINE_TILES + 1, LEAST_PIPELINE_STRIDE));
    if (cp_round_up(h->columns, WARP) <= cp_least(fitting, MOST_TILE_COLUMNS))
        return h->columns;
    const int64_t tiles = cp_round_up((h->columns - 1) / most + 1, workspaces);
    return (h->columns - 1) / tiles + 1;
}

static void choose_sizes(colphys *h)
{
    GpuRunner *gpu = h->gpu;
    gpu->uses_link = list_fields(h, is_mirrored) > 0;
    int64_t tile_bytes = (h->tile_rows + SORTING_ROWS) * sizeof(scalar), link_bytes = 0;
    int64_t most_rows = max(h->tile_rows - h->first_scratch_row, 1), budget = (int64_t)gpu->budget;
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        const Route *route = route_of(h, field);
        link_bytes += field->repeats ? 0 : copy_bytes(field, route, 1) * device_copies(h, field, route);
        most_rows = field->rows > most_rows ? field->rows : most_rows;
    }
    int64_t workspaces = gpu->uses_link ? (int)PIPELINE_WORKSPACES : MOST_WORKSPACES;
    int64_t stride =
        cp_setting(h, OPTION_STRIDE) ? cp_setting(h, OPTION_STRIDE) : default_stride(h, tile_bytes, workspaces);
    stride = cp_least(cp_least(stride, h->columns), INT32_MAX / most_rows - WARP); /* a Profile counts in 32 bits */
    int64_t warps_that_fit = max(budget / (WARP * (tile_bytes + link_bytes)), (int64_t)1);
    workspaces = cp_least(workspaces, warps_that_fit);
    stride = cp_round_up(stride, WARP);
    if (stride < h->columns || stride > warps_that_fit * WARP)
        stride = cp_least(stride, warps_that_fit / workspaces * WARP);
    gpu->stride = stride;
    gpu->workspaces = (int)cp_least(workspaces, (h->columns + stride - 1) / stride);
    int64_t tiles = link_bytes ? (budget - gpu->workspaces * stride * tile_bytes) / (stride * link_bytes) : h->columns;
    gpu->batch = cp_least(max(tiles, (int64_t)gpu->workspaces) * stride, cp_round_up(h->columns, WARP));
}

static colphys_view mirror_view(const GpuRunner *gpu, const Field *field, Transfer transfer, char *data)
{
    colphys_view view = {data, SCALAR_TYPE, COLPHYS_DEVICE};
    view.extent = field->view.extent;
    int64_t pitch = 0, row_step = transfer == Transfer::REPEATED ? 1 : gpu->batch;
    view.column_stride = transfer != Transfer::REPEATED;
    if (transfer == Transfer::COLUMNS) {
        view.column_stride = field->levels;
        row_step = 1;
    }
    if (is_copied_as_it_is(transfer)) {
        view.type = field->view.type;
        if (has_even_rows(field, field->view, &pitch) && pitch < 0) { /* the mirror is upside down too */
            view.data = data + (field->rows - 1) * row_step * ELEMENT_BYTES(&view);
            row_step = -row_step;
        }
    }
    view.level_stride = row_step;
    view.extra_stride = row_step * field->levels;
    return view;
}

static bool suits_kernels(const Field *field, const colphys_view &view, int64_t stride)
{
    int64_t pitch = 0;
    return view.type == SCALAR_TYPE && view.column_stride == 1 && !view.row_length &&
           has_even_rows(field, view, &pitch) && llabs(pitch) * field->rows + stride <= INT32_MAX;
}

static void place_buffers(colphys *h)
{
    GpuRunner *gpu = h->gpu;
    size_t bytes = 0;
    gpu->outbound_rows = gpu->inbound_rows = 0;
    for (Field *field = h->fields; field < h->fields + h->field_count; field++) {
        const Route *route = route_of(h, field);
        bytes += cp_round_up(copy_bytes(field, route, gpu->batch), 256) * device_copies(h, field, route);
        gpu->outbound_rows += route->transfer == Transfer::BOUNCED && field->reads ? field->rows : 0;
        gpu->inbound_rows += route->transfer == Transfer::BOUNCED && field->writes ? field->rows : 0;
        field->on_gpu = false;
    }
    size_t row_bytes = gpu->stride * sizeof(scalar);
    size_t slots = cp_least(BOUNCE_SLOTS, (h->columns + gpu->stride - 1) / gpu->stride);
    h->report.scratch_bytes = gpu->workspaces * workspace_size(h) * (int64_t)sizeof(scalar);
    cp_grow(gpu, &gpu->tiles, h->report.scratch_bytes, COLPHYS_DEVICE);
    cp_grow(gpu, &gpu->mirrors, bytes, COLPHYS_DEVICE);
    cp_grow(gpu, &gpu->outbound, slots * gpu->outbound_rows * row_bytes, COLPHYS_PINNED);
    cp_grow(gpu, &gpu->inbound, slots * gpu->inbound_rows * row_bytes, COLPHYS_PINNED);

    char *next = gpu->mirrors.data;
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        Route *route = route_of(h, field);
        size_t one_copy = cp_round_up(copy_bytes(field, route, gpu->batch), 256);
        route->view = mirror_view(gpu, field, route->transfer, next);
        next += one_copy * device_copies(h, field, route);
        route->old = needs_old_copy(h, field, route) ? mirror_view(gpu, field, route->transfer, next - one_copy)
                                                     : colphys_view{};
    }
    h->report.stride = gpu->stride;
}

colphys_status cp_route(colphys *h)
{
    GpuRunner *gpu = h->gpu;
    if (cp_setting(h, OPTION_PIN_HOST_ARRAYS) && !gpu->has_pinned) {
        cp_pin_host_arrays(h);
        gpu->has_pinned = true;
    }
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        Route *route = route_of(h, field);
        colphys_status status = COLPHYS_OK;
        if (field->given == ARRAY && field->view.data && field->view.data != route->inspected)
            status = inspect(h, field, route);
        if (status)
            return status;
        Transfer transfer = transfer_of(h, field, route);
        gpu->routed &= transfer == route->transfer;
        route->transfer = transfer;
    }
    if (!gpu->routed) {
        choose_sizes(h);
        place_buffers(h);
        gpu->routed = !gpu->error;
    }
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        Route *route = route_of(h, field);
        bool mirrored = route->transfer != Transfer::NONE;
        if (!mirrored)
            route->view = field->view;
        bool must_not_change = !mirrored && cp_is_state(field) && !cp_stores(h, field);
        route->staged = field->view.data && (must_not_change || !suits_kernels(field, route->view, gpu->stride));
    }
    return cp_cuda_status(h, gpu->error);
}
