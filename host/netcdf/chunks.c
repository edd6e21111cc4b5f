/* Compressed variables are stored in chunks that often span a whole level, while a job reads all levels of a few
 * columns at a time. So that each chunk is decompressed once, it is kept in a cache, or else in a scratch file. */
#include "common/ranks.h"
#include "common/report.h"
#include "netcdf/file.h"
#include "netcdf/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CACHE_BYTES 256e6 /* for all variables and all ranks together */

/* Returns whether it has chunks. */
static bool find_chunk(const Stored *at, size_t *chunk)
{
    int storage = NC_CONTIGUOUS;
    nc_inq_var_chunking(at->file, at->id, &storage, chunk);
    return storage == NC_CHUNKED && netcdf_is_numeric(at->type);
}

static bool is_compressed(const Stored *at)
{
    int deflated = 0;
    unsigned filter = 0;
    nc_inq_var_deflate(at->file, at->id, NULL, &deflated, NULL);
    nc_inq_var_filter(at->file, at->id, &filter, &(size_t){0}, NULL);
    return deflated || filter;
}

/* Columns are read in order. So a variable's cache must hold its chunks across the levels, and across the dimensions
 * of the grid that lie inside the outermost one that a chunk spans. Returns 0 if it has no chunks. */
static double bytes_in_use_at_once(const Source *source, const MatchLayout *layout, int index)
{
    const MatchVariable *variable = &source->variables[index];
    const Stored *at = &source->stored[index];
    size_t chunk[MATCH_MAX_RANK], size = 0;
    nc_inq_type(at->file, at->type, NULL, &size);
    if (!find_chunk(at, chunk))
        return 0;
    bool whole[MATCH_MAX_RANK], spanned = false;
    memset(whole, true, sizeof whole);
    for (int g = 0; g < layout->grid_rank && !spanned; g++)
        for (int axis = 0; axis < variable->rank; axis++)
            if (variable->dimensions[axis] == layout->grid[g])
                whole[axis] = false, spanned = chunk[axis] > 1;
    double bytes = (double)size;
    for (int axis = 0; axis < variable->rank; axis++) {
        double length = (double)source->dimensions[variable->dimensions[axis]].length, part = (double)chunk[axis];
        bytes *= whole[axis] ? part * ceil(length / part) : part;
    }
    return bytes;
}

/* ---- The scratch file holds values as stored, in C order: as floats where that is exact, and else as doubles. ---- */

static bool fits_float(nc_type type)
{
    return type == NC_FLOAT || type == NC_SHORT || type == NC_USHORT || type == NC_BYTE || type == NC_UBYTE;
}

static int64_t element_bytes(const Stored *at)
{
    return fits_float(at->type) ? sizeof(float) : sizeof(double);
}

/* Moves a box between memory and the scratch file, in runs that are contiguous in both. Returns its size. */
static int64_t transfer(const Source *source, int index, const int64_t *start, const int64_t *count, char *box,
                        bool store)
{
    const MatchVariable *variable = &source->variables[index];
    int64_t lengths[MATCH_MAX_RANK] = {0}, size = element_bytes(&source->stored[index]), run = 1, total = 1;
    source_shape(source, variable, lengths);
    bool whole = true;
    for (int axis = variable->rank - 1; axis >= 0; axis--) {
        total *= count[axis];
        run = whole ? total : run;
        whole = whole && count[axis] == lengths[axis];
    }
    for (int64_t done = 0; done < total; done += run) {
        int64_t place = 0, rest = done, stride = 1;
        for (int axis = variable->rank - 1; axis >= 0; stride *= lengths[axis], rest /= count[axis--])
            place += (start[axis] + rest % count[axis]) * stride;
        for (int64_t moved = 0, bytes; moved < run * size; moved += bytes) {
            char *memory = box + done * size + moved;
            off_t offset = source->stored[index].scratch_at + place * size + moved;
            size_t left = (size_t)(run * size - moved);
            bytes =
                store ? pwrite(source->scratch, memory, left, offset) : pread(source->scratch, memory, left, offset);
            if (bytes <= 0)
                fail("cannot keep '%s' in a scratch file beside the output: %s", variable->name,
                     strerror(bytes ? errno : EIO));
        }
    }
    return total;
}

void source_read_scratch(const Source *source, int index, const int64_t *start, const int64_t *count, double *values)
{
    const Stored *at = &source->stored[index];
    int64_t total = transfer(source, index, start, count, (char *)values, false);
    for (int64_t i = total - 1; fits_float(at->type) && i >= 0; i--) { /* widened in place, from the end */
        float value;
        memcpy(&value, (char *)values + i * sizeof value, sizeof value);
        values[i] = value;
    }
    netcdf_decode(at->file, at->id, at->type, values, (size_t)total);
}

/* The ranks of a node take turns at the chunks. */
static void copy_chunks(const Source *source, int index)
{
    const MatchVariable *variable = &source->variables[index];
    const Stored *at = &source->stored[index];
    size_t chunk[MATCH_MAX_RANK], elements = 1;
    int64_t lengths[MATCH_MAX_RANK], across[MATCH_MAX_RANK], chunks = 1;
    find_chunk(at, chunk);
    source_shape(source, variable, lengths);
    for (int axis = 0; axis < variable->rank; axis++) {
        chunks *= across[axis] = (lengths[axis] - 1) / (int64_t)chunk[axis] + 1;
        elements *= chunk[axis];
    }
    void *box = allocate(elements, (size_t)element_bytes(at));
    for (int64_t i = (rank_on_node() + index) % ranks_on_node(); i < chunks; i += ranks_on_node()) {
        int64_t start[MATCH_MAX_RANK], count[MATCH_MAX_RANK];
        match_box(variable->rank, across, i, 1, start, count);
        for (int axis = 0; axis < variable->rank; axis++) {
            start[axis] *= (int64_t)chunk[axis];
            count[axis] = (int64_t)fmin((double)chunk[axis], (double)(lengths[axis] - start[axis]));
        }
        source_check(variable, fits_float(at->type)
                                   ? nc_get_vara_float(at->file, at->id, (size_t *)start, (size_t *)count, box)
                                   : nc_get_vara_double(at->file, at->id, (size_t *)start, (size_t *)count, box));
        transfer(source, index, start, count, box, true);
    }
    free(box);
}

/* One for each node. It loses its name as soon as all have opened it, so nothing can leave it behind. */
static void open_scratch(Source *source, const char *neighbour)
{
    char *path =
        text("%s.scratch-%" PRId64 "-%d", neighbour, ranks_sum(rank_index() == 0 ? getpid() : 0), first_rank_on_node());
    for (int creating = 1; creating >= 0; creating--) {
        if (creating == (rank_on_node() == 0)) {
            source->scratch = open(path, O_RDWR | (creating ? O_CREAT | O_EXCL : 0), 0600);
            if (source->scratch < 0)
                fail("cannot write %s: %s", path, strerror(errno));
            remove_on_failure(path);
        }
        end_if_a_rank_failed();
    }
    unlink(path);
    remove_on_failure(NULL);
    free(path);
}

void source_prepare_chunks(Source *source, const MatchJob *job, const char *neighbour)
{
    double left = CACHE_BYTES / (double)rank_count();
    int64_t end = 0;
    for (int v = 0; v < source->numeric_count; v++) {
        Stored *at = &source->stored[v];
        double bytes = match_use(job, v) ? bytes_in_use_at_once(source, match_layout(job), v) : 0;
        if (bytes == 0)
            continue;
        bool cached = bytes <= left;
        left -= cached ? bytes : 0;
        nc_set_var_chunk_cache(at->file, at->id, cached ? (size_t)bytes : 1, 10007, 0.75F);
        if (cached || !neighbour || !is_compressed(at))
            continue;
        if (source->scratch < 0)
            open_scratch(source, neighbour);
        at->scratch_at = end;
        end += source_shape(source, &source->variables[v], (int64_t[MATCH_MAX_RANK]){0}) * element_bytes(at);
        copy_chunks(source, v);
    }
    end_if_a_rank_failed();
}
