#include "netcdf/source.h"

#include "common/report.h"
#include "netcdf/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *grow(void *items, int count, size_t size)
{
    items = reallocarray(items, (size_t)count + 1, size);
    if (!items)
        fail("out of memory");
    return items;
}

static void *keep(Source *source, void *owned)
{
    source->owned = grow(source->owned, source->owned_count, sizeof(void *));
    return source->owned[source->owned_count++] = owned;
}

static void check_file(const char *path, int status)
{
    if (status != NC_NOERR)
        fail("cannot read %s: %s", path, nc_strerror(status));
}

static char *numbers_as_text(Stored where, const char *name, size_t length)
{
    enum { WIDEST_NUMBER = 32 };
    double *numbers = allocate(length, sizeof *numbers);
    char *value = allocate(length + 1, WIDEST_NUMBER), *end = value;
    bool found = nc_get_att_double(where.file, where.id, name, numbers) == NC_NOERR;
    for (size_t i = 0; found && i < length; i++) /* one may be a unit, as in units = 1e-6 */
        end += snprintf(end, WIDEST_NUMBER, length == 1 ? "%g" : "%.17g ", numbers[i]);
    free(numbers);
    return value;
}

/* An attribute, or "". It lives as long as the source. */
static const char *attribute_text(Source *source, Stored where, const char *name)
{
    nc_type type;
    size_t length;
    char *value;
    if (nc_inq_att(where.file, where.id, name, &type, &length) != NC_NOERR)
        return "";
    if (type == NC_CHAR) {
        value = keep(source, allocate(length + 1, 1));
        nc_get_att_text(where.file, where.id, name, value);
    } else if (type == NC_STRING && length == 1 && nc_get_att_string(where.file, where.id, name, &value) == NC_NOERR) {
        char *own = keep(source, text("%s", value ? value : ""));
        nc_free_string(1, &value);
        value = own;
    } else {
        value = keep(source, numbers_as_text(where, name, length));
    }
    for (size_t end = strlen(value); end > 0 && value[end - 1] == ' ';) /* Fortran pads its text */
        value[--end] = '\0';
    return value + strspn(value, " ");
}

static int find_dimension(Source *source, const char *path, int file, int id)
{
    char name[NC_MAX_NAME + 1];
    size_t length;
    check_file(path, nc_inq_dim(file, id, name, &length));
    for (int d = 0; d < source->dimension_count; d++)
        if (strcmp(source->dimensions[d].name, name) == 0 && source->dimensions[d].length == (int64_t)length)
            return d;
    source->dimensions = grow(source->dimensions, source->dimension_count, sizeof(MatchDimension));
    source->dimensions[source->dimension_count] = (MatchDimension){keep(source, text("%s", name)), (int64_t)length};
    return source->dimension_count++;
}

/* The last is `units`, for --units to replace. */
static void add_attributes(Source *source, Stored at, MatchVariable *variable)
{
    int count;
    check_file(variable->origin, nc_inq_varnatts(at.file, at.id, &count));
    Setting *attributes = keep(source, allocate((size_t)count + 1, sizeof *attributes));
    for (int i = 0; i <= count; i++) {
        char name[NC_MAX_NAME + 1] = "units";
        if (i < count)
            check_file(variable->origin, nc_inq_attname(at.file, at.id, i, name));
        attributes[i] = (Setting){keep(source, text("%s", name)), attribute_text(source, at, name)};
    }
    variable->attributes = attributes;
    variable->attribute_count = count + 1;
}

static void set_unit(MatchVariable *variable, const char *unit)
{
    ((Setting *)variable->attributes)[variable->attribute_count - 1].value = unit;
}

static void add_variables(Source *source, const char *path, int file, bool numeric, bool interpreted)
{
    int count;
    check_file(path, nc_inq_nvars(file, &count));
    for (Stored at = {file, .scratch_at = -1}; at.id < count; at.id++) {
        char name[NC_MAX_NAME + 1];
        int rank, dimensions[NC_MAX_VAR_DIMS];
        check_file(path, nc_inq_var(file, at.id, name, &at.type, &rank, dimensions, NULL));
        bool dates = numeric && interpreted && match_may_hold_dates(name) &&
                     (at.type == NC_STRING || (at.type == NC_CHAR && rank));
        if ((netcdf_is_numeric(at.type) != numeric && !dates) || at.type > NC_STRING || rank > MATCH_MAX_RANK)
            continue;
        MatchVariable variable = {
            .name = keep(source, text("%s", name)), .origin = path, .rank = rank - (dates && at.type == NC_CHAR)};
        add_attributes(source, at, &variable);
        if (dates)
            set_unit(&variable, MATCH_DATE_UNIT);
        at.valid[0] = -INFINITY, at.valid[1] = INFINITY;
        if (interpreted && netcdf_is_numeric(at.type))
            netcdf_valid_range(file, at.id, at.valid);
        for (int axis = 0; axis < variable.rank; axis++)
            variable.dimensions[axis] = find_dimension(source, path, file, dimensions[axis]);
        source->variables = grow(source->variables, source->variable_count, sizeof variable);
        source->stored = grow(source->stored, source->variable_count, sizeof at);
        source->stored[source->variable_count] = at;
        source->variables[source->variable_count++] = variable;
    }
}

static void replace_unit(Source *source, const Setting *unit)
{
    bool found = false;
    for (MatchVariable *variable = source->variables; variable < source->variables + source->numeric_count; variable++)
        if (strcmp(variable->name, unit->name) == 0)
            set_unit(variable, unit->value), found = true;
    if (!found)
        fail("--units %s=%s: the input has no numeric variable of that name", unit->name, unit->value);
}

Source *source_open(int count, const char *const *paths, const Settings *units)
{
    Source *source = allocate(1, sizeof *source);
    source->files = allocate((size_t)count, sizeof(int));
    source->file_count = count;
    source->scratch = -1;
    for (int i = 0; i < count; i++) {
        const char *problem = netcdf_open(paths[i], &source->files[i]);
        if (problem)
            fail("cannot read %s: %s", paths[i], problem);
        const char *format = attribute_text(source, (Stored){source->files[i], NC_GLOBAL, 0}, "colphys_format");
        if (strtod(format, NULL) > match_format())
            fail("%s has colphys_format %s, and this version reads up to %d", paths[i], format, match_format());
        int before = source->variable_count, groups = 0;
        add_variables(source, paths[i], source->files[i], true, units);
        nc_inq_grps(source->files[i], &groups, NULL);
        if (groups && units)
            (source->variable_count > before ? note : fail)(
                "%s has groups, which are not read; `ncks -G : -g GROUP IN.nc OUT.nc` moves one to the root", paths[i]);
    }
    source->global.origin = *paths;
    add_attributes(source, (Stored){*source->files, NC_GLOBAL}, &source->global);
    source->numeric_count = source->variable_count;
    for (int i = 0; i < count; i++)
        add_variables(source, paths[i], source->files[i], false, units);
    for (int i = 0; units && i < units->count; i++)
        replace_unit(source, &units->items[i]);
    return source;
}

void source_close(Source *source)
{
    for (int i = 0; i < source->file_count; i++)
        nc_close(source->files[i]);
    if (source->scratch >= 0)
        close(source->scratch);
    for (int i = 0; i < source->owned_count; i++)
        free(source->owned[i]);
    free(source->owned);
    free(source->files);
    free(source->dimensions);
    free(source->variables);
    free(source->stored);
    free(source);
}

int64_t source_shape(const Source *source, const MatchVariable *variable, int64_t *lengths)
{
    int64_t total = 1;
    for (int axis = 0; axis < variable->rank; axis++)
        total *= lengths[axis] = source->dimensions[variable->dimensions[axis]].length;
    return total;
}

static int read_dates(const Stored *at, int rank, const int64_t *start, const int64_t *count, size_t total,
                      double *values)
{
    size_t from[MATCH_MAX_RANK + 1] = {0}, lengths[MATCH_MAX_RANK + 1], width = sizeof(char *);
    int dimensions[MATCH_MAX_RANK + 1];
    for (int axis = 0; axis < rank; axis++)
        from[axis] = (size_t)start[axis], lengths[axis] = (size_t)count[axis];
    if (at->type == NC_CHAR && nc_inq_vardimid(at->file, at->id, dimensions) == NC_NOERR)
        nc_inq_dimlen(at->file, dimensions[rank], &width);
    lengths[rank] = width;
    void *stored = allocate(total * width + 1, 1);
    int status = nc_get_vara(at->file, at->id, from, lengths, stored);
    for (size_t i = 0; status == NC_NOERR && i < total; i++) {
        const char *own = at->type == NC_CHAR ? (char *)stored + i * width : ((char **)stored)[i];
        char *date = text("%.*s", at->type == NC_CHAR ? (int)width : -1, own ? own : "");
        values[i] = match_date(date);
        free(date);
    }
    if (status == NC_NOERR && at->type == NC_STRING)
        nc_free_string(total, stored);
    free(stored);
    return status;
}

void source_read(const Source *source, int index, const int64_t *start, const int64_t *count, double *values)
{
    const MatchVariable *variable = &source->variables[index];
    const Stored *at = &source->stored[index];
    size_t total = 1;
    for (int axis = 0; axis < variable->rank; axis++)
        total *= (size_t)count[axis];
    int status = NC_NOERR;
    if (at->scratch_at >= 0)
        source_read_scratch(source, index, start, count, values);
    else if (netcdf_is_numeric(at->type))
        status = netcdf_read(at->file, at->id, (const size_t *)start, (const size_t *)count, values);
    else
        status = read_dates(at, variable->rank, start, count, total, values);
    source_check(variable, status);
    for (size_t i = 0; (isfinite(at->valid[0]) || isfinite(at->valid[1])) && i < total; i++)
        values[i] = values[i] < at->valid[0] || values[i] > at->valid[1] ? NAN : values[i];
}

void source_check(const MatchVariable *variable, int status)
{
    if (status != NC_NOERR)
        fail("cannot read '%s' of %s: %s", variable->name, variable->origin,
             status == NC_EHDFERR ? "the file is damaged" : nc_strerror(status));
}
