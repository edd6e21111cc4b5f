/* Copies the input's coordinates to the output, with their types, attributes and bounds. */
#include "common/report.h"
#include "netcdf/file.h"
#include "netcdf/source.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE = 1 << 16 };

static void copy_values(const Source *source, int index, Output *output, int copy)
{
    const MatchVariable *variable = &source->variables[index];
    const Stored *at = &source->stored[index];
    int64_t lengths[MATCH_MAX_RANK], start[MATCH_MAX_RANK], count[MATCH_MAX_RANK];
    int64_t total = source_shape(source, variable, lengths);
    void *values = allocate(PIECE, sizeof(double));
    for (int64_t done = 0, size; done < total; done += size) {
        size = match_box(variable->rank, lengths, done, PIECE, start, count);
        source_check(variable, nc_get_vara(at->file, at->id, (size_t *)start, (size_t *)count, values));
        output_check(output, nc_put_vara(output->file, copy, (size_t *)start, (size_t *)count, values));
        if (at->type == NC_STRING)
            nc_free_string((size_t)size, values);
    }
    free(values);
}

static bool is_dimension(const Source *source, const MatchVariable *variable)
{
    return variable->rank > 0 && strcmp(variable->name, source->dimensions[variable->dimensions[0]].name) == 0;
}

/* Returns the copy's id. Attributes that point to other variables, or that netCDF keeps for itself, stay behind. */
static int copy_variable(const Source *source, int index, Output *output)
{
    const MatchVariable *variable = &source->variables[index];
    const Stored *at = &source->stored[index];
    int dimensions[MATCH_MAX_RANK], copy;
    for (int axis = 0; axis < variable->rank; axis++) {
        const MatchDimension *dimension = &source->dimensions[variable->dimensions[axis]];
        dimensions[axis] = output_dimension(output, dimension->name, (size_t)dimension->length);
    }
    output_check(output, nc_def_var(output->file, variable->name, at->type, variable->rank, dimensions, &copy));
    char name[NC_MAX_NAME + 1];
    bool labels = is_dimension(source, variable); /* CF allows those no missing values */
    for (int i = 0; nc_inq_attname(at->file, at->id, i, name) == NC_NOERR; i++)
        if (!has_word("bounds climatology formula_terms coordinates", name) &&
            !(labels && has_word("_FillValue missing_value", name)))
            nc_copy_att(at->file, at->id, name, output->file, copy);
    output_text(output, copy, "units", match_attribute(variable, "units"));
    copy_values(source, index, output, copy);
    return copy;
}

static bool is_free(const MatchLayout *layout, const Output *output, const char *name)
{
    for (int i = 0; i < layout->output_count; i++)
        if (strcmp(layout->outputs[i].field->name, name) == 0)
            return false;
    return nc_inq_varid(output->file, name, &(int){0}) != NC_NOERR;
}

static bool lies_along(const Source *source, int index, const MatchOutput *field)
{
    const MatchVariable *variable = &source->variables[index];
    int rank = variable->rank - (variable->rank && source->stored[index].type == NC_CHAR), shared = 0;
    for (int axis = 0; axis < rank; axis++)
        for (int i = 0; i < field->rank; i++) {
            const MatchDimension *own = &source->dimensions[variable->dimensions[axis]];
            shared += strcmp(own->name, field->dimensions[i].name) == 0 && own->length == field->dimensions[i].length;
        }
    return shared == rank;
}

/* Scalars that a surface field names, such as the height of 2 m, do not describe the output. */
static bool is_coordinate(const Source *source, const MatchJob *job, int index)
{
    const MatchVariable *variable = &source->variables[index];
    if (!netcdf_is_numeric(source->stored[index].type) && match_may_hold_dates(variable->name))
        return index >= source->numeric_count; /* as text */
    if (is_dimension(source, variable) || (index < source->numeric_count && match_is_coordinate(job, index)))
        return true;
    for (int v = 0; v < source->numeric_count; v++)
        if (match_use(job, v) && (variable->rank > 0 || source->variables[v].rank > match_layout(job)->grid_rank) &&
            has_word(match_attribute(&source->variables[v], "coordinates"), variable->name))
            return true;
    return false;
}

static void copy_with_bounds(const Source *source, const MatchJob *job, int index, Output *output)
{
    const MatchVariable *variable = &source->variables[index];
    const char *kind = *match_attribute(variable, "bounds") ? "bounds" : "climatology",
               *bounds = match_attribute(variable, kind);
    int copy = copy_variable(source, index, output);
    for (int v = 0; v < source->numeric_count; v++)
        if (source->variables[v].origin == variable->origin && !strcmp(source->variables[v].name, bounds) &&
            is_free(match_layout(job), output, bounds)) {
            copy_variable(source, v, output);
            output_text(output, copy, kind, bounds);
        }
}

char **source_copy_coordinates(const Source *source, const MatchJob *job, Output *output)
{
    const MatchLayout *layout = match_layout(job);
    char **lists = allocate((size_t)layout->output_count, sizeof(char *));
    /* Where several files have a coordinate, that of the profiles' file is taken. */
    for (int pass = 0; pass < 2 * source->variable_count; pass++) {
        int v = pass % source->variable_count;
        const MatchVariable *variable = &source->variables[v];
        if ((pass == v) != (variable->origin == layout->origin) || !is_free(layout, output, variable->name) ||
            !is_coordinate(source, job, v))
            continue;
        for (int i = 0; i < layout->output_count; i++) {
            if (!lies_along(source, v, &layout->outputs[i]))
                continue;
            if (is_free(layout, output, variable->name))
                copy_with_bounds(source, job, v, output);
            if (!is_dimension(source, variable)) {
                char *shorter = lists[i];
                lists[i] = shorter ? text("%s %s", shorter, variable->name) : text("%s", variable->name);
                free(shorter);
            }
        }
    }
    return lists;
}
