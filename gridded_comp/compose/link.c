/* Second: the schemes' tables merge into one list of fields. Schemes that disagree about a field are refused. */
#include "gridded_comp/handle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Anything larger is a fill value, whatever the field. */
#define LARGEST_INPUT 1e19

static bool is_stated(Range range)
{
    return range.low != range.high;
}

Field *cp_field(const colphys *h, const char *name)
{
    for (Field *field = h->fields; name && *name && field < h->fields + h->field_count; field++)
        if (cp_is_same_name(field->spec.name, name) || (field->spec.alias && cp_is_same_name(field->spec.alias, name)))
            if (field->spec.role != SCRATCH)
                return field;
    return NULL;
}

int cp_field_levels(const colphys *h, const Field *field)
{
    Shape shape = field->spec.shape;
    return shape == SURFACE ? 1 : h->levels + (shape == INTERFACES) - (shape == BETWEEN);
}

Field *cp_add_field(colphys *h, const FieldSpec *spec, const char *scheme)
{
    Field *field = &h->fields[h->field_count++];
    field->spec = *spec;
    if (!is_stated(spec->valid))
        field->spec.valid = (Range){-LARGEST_INPUT, LARGEST_INPUT};
    if (!is_stated(spec->physical))
        field->spec.physical = field->spec.valid;
    field->hidden = spec->role > STATE || (spec->role == IMPORT && !spec->unit); /* the latter reads a link */
    field->info = (colphys_field){
        .name = spec->name,
        .alias = cp_or_empty(spec->alias),
        .standard_name = cp_or_empty(spec->standard_name),
        .description = cp_or_empty(spec->description),
        .unit = cp_or_empty(spec->unit),
        .extra_dimension = cp_or_empty(spec->extra_dimension),
        .alternative = cp_or_empty(spec->alternative),
        .shape = spec->shape,
        .principal = spec->principal,
        .scheme = scheme,
        .tendency_of = cp_or_empty(spec->tendency_of),
        .part_of = "",
        .on_globe = {NAN, NAN},
    };
    return field;
}

Part *cp_add_part(colphys *h, const Scheme *scheme, const Member *member)
{
    if (h->part_count == MAX_PARTS)
        return NULL;
    Part *part = &h->parts[h->part_count];
    *part = (Part){scheme, member, .place = h->part_count, .fields = calloc(scheme->field_count + 1, sizeof(Field *)),
                   .tunables = calloc(scheme->tunable_count + 1, sizeof(Option *))};
    h->part_count++;
    return part->fields && part->tunables ? part : NULL;
}

/* The line that describes a SHARED field: among the shared fields, or else in some scheme's table. */
static const FieldSpec *description_of(const colphys *h, const char *name)
{
    const FieldSpec *found = cp_shared_field(name);
    for (int chosen = 1; chosen >= 0 && !found; chosen--) {
        for (const Member *member = h->members; member < h->members + cp_catalogue_size && !found; member++) {
            const Scheme *scheme = member->chosen == chosen ? member->entry->scheme : NULL;
            for (int i = 0; scheme && i < scheme->field_count && !found; i++)
                if (scheme->fields[i].unit && scheme->fields[i].role != SCRATCH &&
                    !strcmp(scheme->fields[i].name, name))
                    found = &scheme->fields[i];
        }
    }
    return found;
}

static bool writes_anew(Role role)
{
    return role == EXPORT || role == LINK;
}

static colphys_status check_agreement(colphys *h, const Field *field, const FieldSpec *line, const char *scheme)
{
    static const char *const shapes[] = {[SURFACE] = "the surface",
                                         [LAYERS] = "layers",
                                         [INTERFACES] = "interfaces",
                                         [BETWEEN] = "the gaps between layers"};
    const colphys_field *info = &field->info;
    if (line->shape != field->spec.shape)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s has %s on %s, but %s has it on %s", info->scheme,
                             info->name, shapes[field->spec.shape], scheme, shapes[line->shape]);
    if (strcmp(cp_or_empty(line->unit), info->unit) != 0)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s has %s in [%s], but %s has it in [%s]", info->scheme,
                             info->name, info->unit, scheme, cp_or_empty(line->unit));
    if (strcmp(cp_or_empty(line->extra_dimension), info->extra_dimension) != 0 ||
        (line->extent && field->spec.extent && line->extent != field->spec.extent))
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s and %s give %s different numbers of profiles",
                             info->scheme, scheme, info->name);
    return COLPHYS_OK;
}

/* Many schemes may advance a state, but an export has one writer. */
static colphys_status note_writer(colphys *h, Field *field, Role role, const char *scheme)
{
    if (role != STATE && !writes_anew(role))
        return COLPHYS_OK;
    if (field->written_as != IMPORT && (writes_anew(role) || writes_anew(field->written_as)))
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s and %s both write %s", field->info.scheme, scheme,
                             field->info.name);
    if (field->written_as == IMPORT)
        field->info.scheme = scheme;
    field->written_as = role;
    field->hidden |= role == LINK;
    return COLPHYS_OK;
}

static colphys_status link_field(colphys *h, const FieldSpec *use, const char *scheme, Field **linked)
{
    const FieldSpec *described = use->shape == SHARED ? description_of(h, use->name) : use;
    if (!described)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s has %s as SHARED, but no table describes it", scheme, use->name);
    FieldSpec line = *described;
    line.role = use->role;
    line.alternative = use->alternative;
    line.extent = use->extent ? use->extent : line.extent;
    if (use != described && use->role != EXPORT)
        line.tendency_of = line.bands = NULL; /* they describe the writer's use */

    Field *field = use->role == SCRATCH ? NULL : cp_field(h, use->name);
    colphys_status status = field ? check_agreement(h, field, &line, scheme) : COLPHYS_OK;
    *linked = field = field ? field : cp_add_field(h, &line, scheme);
    field->spec.extent = line.extent ? line.extent : field->spec.extent;
    field->spec.assumed = use->required ? NULL : field->spec.assumed;
    field->info.carried |= line.carried || use->carried;
    if (line.tendency_of)
        field->info.tendency_of = line.tendency_of;
    const Range *on_globe = use->on_globe.low || use->on_globe.high ? &use->on_globe : &line.on_globe;
    if (on_globe->low || on_globe->high)
        memcpy(field->info.on_globe, on_globe, sizeof field->info.on_globe);
    if ((use->role == IMPORT || use->role == STATE) && !use->alternative)
        field->info.alternative = ""; /* this scheme cannot do without it */
    return status ? status : note_writer(h, field, use->role, scheme);
}

/* A scheme whose exports are all optional in a suite is wanted for them when it is asked for by name. */
static void promote_exports(const Part *part)
{
    const Scheme *scheme = part->scheme;
    bool has_principal = false;
    for (int i = 0; i < scheme->field_count; i++)
        has_principal |= scheme->fields[i].role == EXPORT && part->fields[i]->info.principal;
    for (int i = 0; i < scheme->field_count && !has_principal; i++)
        part->fields[i]->info.principal |= scheme->fields[i].role == EXPORT;
}

static colphys_status link_part(colphys *h, const Member *member)
{
    const Scheme *scheme = member->entry->scheme;
    if (scheme->field_count > MAX_SCHEME_FIELDS || scheme->tunable_count > MAX_SCHEME_TUNABLES)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s declares too many fields or options", member->entry->name);
    Part *part = cp_add_part(h, scheme, member);
    colphys_status status = part ? COLPHYS_OK : cp_out_of_memory(h, sizeof(Part));
    for (int i = 0; i < scheme->field_count && !status; i++)
        status = link_field(h, &scheme->fields[i], member->entry->name, &part->fields[i]);
    if (!status && member->named)
        promote_exports(part);
    return status ? status : cp_declare_options(h, part);
}

static colphys_status make_room(colphys *h)
{
    int fields = MAX_DERIVED_FIELDS + 1, options = cp_count_settings(NULL);
    for (const Member *member = h->members; member < h->members + cp_catalogue_size; member++) {
        const Scheme *scheme = member->chosen ? member->entry->scheme : NULL;
        fields += scheme ? scheme->field_count + scheme->tunable_count : 0;
        options += scheme ? scheme->tunable_count + (scheme->setup ? cp_count_settings(scheme->setup) : 0) : 0;
    }
    h->field_capacity = 2 * fields; /* with their twins */
    h->fields = calloc(h->field_capacity, sizeof(Field));
    h->options = calloc(options, sizeof(Option));
    return h->fields && h->options ? COLPHYS_OK : cp_out_of_memory(h, fields * sizeof(Field));
}

colphys_status cp_link(colphys *h)
{
    colphys_status status = make_room(h);
    if (!status)
        status = cp_declare_options(h, NULL);
    for (int place = 0; place < cp_catalogue_size; place++)
        for (const Member *member = h->members; member < h->members + cp_catalogue_size && !status; member++)
            if (member->chosen && member->entry->scheme && member->place == place)
                status = link_part(h, member);
    if (!status && cp_field(h, "column_status"))
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s names column_status, which is the runner's",
                       cp_field(h, "column_status")->info.scheme);
    if (!status)
        h->status = cp_add_field(h, cp_shared_field("column_status"), "");
    return status;
}
