/* colphys diff: whether two files hold the same bits, and else where they differ and by how much. */
#include "cli/commands.h"
#include "common/report.h"
#include "netcdf/file.h"
#include "netcdf/source.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE = 1 << 16 };

/* A variable of one file, and a piece of it: as stored, and unpacked. */
typedef struct Side {
    Source *source;
    int index;
    size_t bytes; /* of one value */
    char *stored[PIECE];
    double values[PIECE];
} Side;

typedef struct Difference {
    int64_t count, worst; /* how many values differ, and which differs most */
    double size, values[2];
} Difference;

static const MatchVariable *variable_of(const Side *side)
{
    return &side->source->variables[side->index];
}

static nc_type type_of(const Side *side)
{
    return side->source->stored[side->index].type;
}

static const MatchDimension *dimension_of(const Side *side, int axis)
{
    return &side->source->dimensions[variable_of(side)->dimensions[axis]];
}

static bool find(Side *side, const char *name)
{
    for (side->index = 0; side->index < side->source->variable_count; side->index++)
        if (strcmp(variable_of(side)->name, name) == 0)
            return true;
    return false;
}

static void read_piece(Side *side, const int64_t *start, const int64_t *count)
{
    const Stored *at = &side->source->stored[side->index];
    if (netcdf_is_numeric(at->type))
        source_read(side->source, side->index, start, count, side->values);
    nc_inq_type(at->file, at->type, NULL, &side->bytes);
    source_check(variable_of(side),
                 nc_get_vara(at->file, at->id, (const size_t *)start, (const size_t *)count, side->stored));
}

static bool same_value(const Side *a, const Side *b, int64_t i)
{
    if (type_of(a) == NC_STRING)
        return strcmp(a->stored[i] ? a->stored[i] : "", b->stored[i] ? b->stored[i] : "") == 0;
    const char *first = (const char *)a->stored + i * a->bytes, *second = (const char *)b->stored + i * b->bytes;
    return (type_of(a) != type_of(b) || memcmp(first, second, a->bytes) == 0) &&
           (type_of(a) == NC_CHAR || a->values[i] == b->values[i] || (isnan(a->values[i]) && isnan(b->values[i])));
}

static Difference compare_values(Side *a, Side *b, const int64_t *lengths, int64_t total)
{
    Difference found = {.size = -1};
    int64_t start[MATCH_MAX_RANK], count[MATCH_MAX_RANK];
    for (int64_t done = 0, size; done < total; done += size) {
        size = match_box(variable_of(a)->rank, lengths, done, PIECE, start, count);
        read_piece(a, start, count);
        read_piece(b, start, count);
        for (int64_t i = 0; i < size; i++) {
            if (same_value(a, b, i))
                continue;
            double gap = isnan(a->values[i] - b->values[i]) ? INFINITY : fabs(a->values[i] - b->values[i]);
            if (gap > found.size)
                found = (Difference){found.count, done + i, gap, {a->values[i], b->values[i]}};
            found.count++;
        }
        if (type_of(a) == NC_STRING) {
            nc_free_string((size_t)size, a->stored);
            nc_free_string((size_t)size, b->stored);
        }
    }
    return found;
}

static void print_difference(const Side *a, const Difference *found, const int64_t *lengths, int64_t total)
{
    printf("%s: %" PRId64 " of %" PRId64 " values differ", variable_of(a)->name, found->count, total);
    if (netcdf_is_numeric(type_of(a))) {
        int64_t place[MATCH_MAX_RANK], count[MATCH_MAX_RANK];
        match_box(variable_of(a)->rank, lengths, found->worst, 1, place, count);
        printf(", by up to %.3g (%.9g against %.9g)", found->size, found->values[0], found->values[1]);
        for (int axis = 0; axis < variable_of(a)->rank; axis++)
            printf("%s%s %" PRId64, axis ? ", " : " at ", dimension_of(a, axis)->name, place[axis]);
    }
    putchar('\n');
}

/* Prints how two variables differ, and returns whether they do. */
static bool differ(Side *a, Side *b)
{
    const MatchVariable *variable = variable_of(a);
    int64_t lengths[MATCH_MAX_RANK] = {0}, total = 1;
    bool same_shape = variable->rank == variable_of(b)->rank;
    for (int axis = 0; same_shape && axis < variable->rank; axis++) {
        total *= lengths[axis] = dimension_of(a, axis)->length;
        same_shape = lengths[axis] == dimension_of(b, axis)->length;
    }
    bool same_type = type_of(a) == type_of(b);
    if (!same_shape || !same_type)
        printf("%s: the %s differ\n", variable->name, same_shape ? "types" : "shapes");
    if (!same_shape || !(same_type || (netcdf_is_numeric(type_of(a)) && netcdf_is_numeric(type_of(b)))))
        return true;
    Difference found = compare_values(a, b, lengths, total);
    if (found.count)
        print_difference(a, &found, lengths, total);
    return found.count || !same_type;
}

/* What is not compared must not pass for identical. */
static Source *open_whole(const char *path)
{
    Source *source = source_open(1, &path, NULL);
    int groups = 0, variables = 0;
    nc_inq_grps(source->files[0], &groups, NULL);
    nc_inq_nvars(source->files[0], &variables);
    if (groups || variables != source->variable_count)
        fail("cannot compare %s: it has groups, or variables of its own types", path);
    return source;
}

int command_diff(int argc, char **argv)
{
    const Syntax syntax = {"diff A.nc B.nc\nExits with 0 only if all variables hold the same bits.", 0, 2, 2, NULL};
    const Flags *flags = parse_flags(argc, argv, &syntax);
    Side *sides = allocate(2, sizeof *sides);
    for (int s = 0; s < 2; s++)
        sides[s].source = open_whole(flags->operands[s]);
    int different = 0;
    for (Side *own = sides, *other = sides + 1; own < sides + 2; other = own++)
        for (own->index = 0; own->index < own->source->variable_count; own->index++) {
            bool shared = find(other, variable_of(own)->name);
            if (!shared)
                printf("%s: only in %s\n", variable_of(own)->name, variable_of(own)->origin);
            different += !shared || (own == sides && differ(own, other));
        }
    if (!different)
        printf("identical: %d variables\n", sides->source->variable_count);
    for (int s = 0; s < 2; s++)
        source_close(sides[s].source);
    free(sides);
    return different > 0;
}
