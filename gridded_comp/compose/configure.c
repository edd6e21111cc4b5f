/* Fifth, after any change of options or bindings: what callers see of each field. */
#include "gridded_comp/handle.h"

#include <math.h>
#include <stdio.h>

/* Whether a field is given, or an option is other than zero or an empty table. */
bool cp_is_set(const colphys *h, const char *name)
{
    const Option *option = name ? cp_option(h, name) : NULL;
    const Field *field = option ? option->sweep : cp_field(h, name);
    return (option && (option->number != 0 || option->variables)) || (field && field->given);
}

/* Whether a field has values, or a place for them, once a scheme asks for it. */
bool cp_is_available(const colphys *h, const Field *field)
{
    for (; field; field = cp_field(h, field->spec.extent_of)) {
        bool is_input = field->spec.role == IMPORT || field->spec.role == STATE;
        if (field->info.extent == 0 || field->dormant || (is_input && !field->given && isnan(field->info.initial)))
            return false;
    }
    return true;
}

static void start_from_table(Field *field)
{
    const FieldSpec *spec = &field->spec;
    colphys_field *info = &field->info;
    bool awaits_writer = spec->role == STATE && field->written_as == EXPORT && !spec->has_default;
    bool starts_unknown = awaits_writer && spec->may_be_unknown;
    field->role = spec->role;
    field->dormant = false;
    field->physical = (Range){starts_unknown ? NOT_YET_KNOWN : spec->physical.low, spec->physical.high};
    info->minimum = starts_unknown ? NOT_YET_KNOWN : spec->valid.low;
    info->maximum = spec->valid.high;
    info->initial = spec->has_default ? spec->initial : starts_unknown ? NOT_YET_KNOWN : NAN;
    info->required = spec->role != EXPORT && isnan(info->initial) && (!spec->assumed || awaits_writer);
    info->given = field->given != NOTHING;
    info->extent = spec->extent ? spec->extent : field->given && field->role != EXPORT ? field->binding.extent : 1;
    if (spec->has_default)
        (void)snprintf(field->assumed, sizeof field->assumed, "%g", spec->initial);
    info->assumed = spec->assumed && !info->required ? spec->assumed : field->assumed;
}

static void follow_options(const colphys *h, const FieldSpec *use, Field *field)
{
    if (use->remembered_if && use->role == EXPORT && cp_is_set(h, use->remembered_if))
        field->role = STATE;
    if (use->remembered_if && use->role == STATE)
        field->dormant = !cp_is_set(h, use->remembered_if);
    if (use->only_if && !cp_is_set(h, use->only_if))
        field->dormant = true;
    const Option *edges = use->bands ? cp_option(h, use->bands) : NULL;
    if (edges) {
        field->info.extent = edges->count + 1;
        field->info.band_edges = edges->list;
    }
}

static void follow_leader(const colphys *h, Field *field)
{
    const Field *leader = cp_field(h, field->spec.extent_of);
    if (leader)
        field->info.extent = leader->info.extent;
}

static void describe_use(const colphys *h, Field *field)
{
    colphys_field *info = &field->info;
    const Field *alternative = cp_field(h, field->spec.alternative), *leader = cp_field(h, field->spec.extent_of);
    const Field *state = cp_field(h, info->tendency_of);
    info->role = (int32_t)field->role;
    info->remembered = field->role == STATE && !field->tendency;
    info->defaulted =
        field->role == IMPORT && !info->required && !field->given && !(alternative && alternative->given) &&
        !(alternative && isnan(info->initial) && alternative < field) && (!leader || cp_is_available(h, leader));
    if (state)
        field->dormant = state->info.carried && !state->info.required && !cp_is_available(h, state);
}

void cp_configure(colphys *h)
{
    if (h->configured)
        return;
    Field *const end = h->fields + h->field_count;
    for (Field *field = h->fields; field < end; field++)
        start_from_table(field);
    for (Part *part = h->parts; part < h->parts + h->part_count; part++)
        for (int i = 0; i < part->scheme->field_count; i++)
            follow_options(h, &part->scheme->fields[i], part->fields[i]);
    for (Field *field = h->fields; field < end; field++)
        follow_leader(h, field);
    for (Part *part = h->parts; part < h->parts + h->part_count; part++)
        if (part->scheme->setup && part->scheme->setup->configure)
            part->scheme->setup->configure(h, part);
    for (Field *field = h->fields; field < end; field++)
        describe_use(h, field);
    for (Field *field = h->fields; field < end; field++)
        if (field->primal)
            cp_configure_twin(h, field);
    h->status->info.principal = cp_skips(h);
    h->configured = true;
}
