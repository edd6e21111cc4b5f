/* Files are joined by the names of their dimensions. Here is the check that they do describe the same places. */
#include "common/report.h"
#include "netcdf/source.h"

#include <math.h>
#include <string.h>

enum { PIECE = 1 << 14 };

static bool are_twins(const MatchVariable *a, const MatchVariable *b)
{
    return a != b && strcmp(a->name, b->name) == 0 && a->rank == b->rank &&
           memcmp(a->dimensions, b->dimensions, (size_t)a->rank * sizeof(int)) == 0;
}

/* Whether two variables hold the same values, to the rounding of float32. Times must agree to half a minute. */
static bool agree(const Source *source, int first, int second)
{
    static double a[PIECE], b[PIECE];
    const MatchVariable *variable = &source->variables[first], *twin = &source->variables[second];
    double pair[2] = {0, 1}, seconds[2] = {0, 1};
    const char *unit = match_attribute(variable, "units");
    if (strcmp(match_attribute(twin, "units"), unit) != 0)
        convert_pair(NULL, match_attribute(twin, "units"), unit, pair);
    bool is_time = strstr(unit, " since ") && !convert_pair(NULL, unit, "s since 2000", seconds);
    int64_t lengths[MATCH_MAX_RANK], start[MATCH_MAX_RANK], count[MATCH_MAX_RANK];
    int64_t total = source_shape(source, variable, lengths);
    for (int64_t done = 0, size; done < total; done += size) {
        size = match_box(variable->rank, lengths, done, PIECE, start, count);
        source_read(source, first, start, count, a);
        source_read(source, second, start, count, b);
        for (int64_t i = 0; i < size; i++) {
            double tolerance = is_time ? 30 / (seconds[1] - seconds[0]) : 1e-6 * fabs(a[i]) + 1e-30;
            if (isnan(a[i]) != isnan(b[i]) || fabs(pair[0] + b[i] * (pair[1] - pair[0]) - a[i]) > tolerance)
                return false;
        }
    }
    return true;
}

/* Whether the job reads, from a coordinate's file, a variable that lies along it. All lie along a scalar. */
static bool places_an_input(const Source *source, const MatchJob *job, int coordinate)
{
    const MatchVariable *own = &source->variables[coordinate];
    for (int v = 0; v < source->numeric_count; v++) {
        const MatchVariable *variable = &source->variables[v];
        bool along = own->rank == 0;
        for (int axis = 0; axis < variable->rank; axis++)
            along = along || variable->dimensions[axis] == own->dimensions[0];
        if (along && match_use(job, v) && variable->origin == own->origin)
            return true;
    }
    return false;
}

void source_check_agreement(const Source *source, const MatchJob *job)
{
    for (int v = 0; v < source->numeric_count; v++)
        for (int w = 0; w < source->numeric_count; w++) {
            const MatchVariable *a = &source->variables[v], *b = &source->variables[w];
            if (!are_twins(a, b))
                continue;
            if (!match_is_coordinate(job, v)) {
                if (match_use(job, v) == MATCH_USED && !agree(source, v, w))
                    fail("'%s' has other values in %s than in %s; choose with --map FIELD=FILE:%s, or run the files "
                         "one at a time",
                         a->name, a->origin, b->origin, a->name);
            } else if (v < w && places_an_input(source, job, v) && places_an_input(source, job, w) &&
                       !agree(source, v, w)) {
                if ((a->rank && source->dimensions[a->dimensions[0]].length > 1) ||
                    !strstr(match_attribute(a, "units"), " since "))
                    fail("the coordinate '%s' has other values in %s than in %s; bring the files onto one grid, in "
                         "one order",
                         a->name, a->origin, b->origin);
                note("%s and %s are for different times", a->origin, b->origin); /* as for a file of constants */
            }
        }
}
