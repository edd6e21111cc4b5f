/* Third: the fields that no table lists. They are the tendencies of carried fields, and the totals. */
#include "gridded_comp/handle.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const Scheme cp_total;

enum { MOST_TERMS = 12 };

typedef struct {
    Field *of[MOST_TERMS];
    int count;
} Terms;

static colphys_status add_derived_field(colphys *h, FieldSpec spec, const char *scheme, Field **added)
{
    if (h->derived_count == MAX_DERIVED_FIELDS)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%s: there are too many totals and carried fields", spec.name);
    DerivedText *text = &h->derived[h->derived_count++];
    (void)snprintf(text->name, sizeof text->name, "%s", spec.name);
    (void)snprintf(text->unit, sizeof text->unit, "%s", spec.unit);
    (void)snprintf(text->description, sizeof text->description, "%s", spec.description);
    spec.name = text->name;
    spec.unit = text->unit;
    spec.description = text->description;
    spec.role = EXPORT;
    Field *field = cp_field(h, spec.name);
    if (field && field->written_as != IMPORT)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s writes %s, which is derived for %s", field->info.scheme,
                             spec.name, scheme);
    if (field && (field->spec.shape != spec.shape || strcmp(field->info.unit, spec.unit) != 0))
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s and %s give %s different shapes or units",
                             field->info.scheme, scheme, spec.name);
    *added = field = field ? field : cp_add_field(h, &spec, scheme);
    field->written_as = EXPORT;
    field->info.scheme = scheme;
    field->info.tendency_of = cp_or_empty(spec.tendency_of);
    return COLPHYS_OK;
}

/* The export d<state>dt_<source>. A line among the shared fields may give it a standard name. */
static colphys_status add_tendency(colphys *h, const Field *state, const Member *source, bool principal, Field **added)
{
    const Entry *entry = source->entry;
    const FieldSpec *of = &state->spec;
    DerivedText text;
    (void)snprintf(text.name, sizeof text.name, "d%sdt_%s", of->symbol ? of->symbol : of->name, entry->name);
    (void)snprintf(text.description, sizeof text.description, "Tendency of %s from %s", of->name,
                   entry->title ? entry->title : entry->name);
    bool per_second = strlen(of->unit) > 4 && !strcmp(of->unit + strlen(of->unit) - 4, " s-1");
    if (!strcmp(of->unit, "1"))
        (void)snprintf(text.unit, sizeof text.unit, "s-1");
    else
        (void)snprintf(text.unit, sizeof text.unit, "%.*s s-%d", (int)strlen(of->unit) - 4 * per_second, of->unit,
                       1 + per_second);
    const FieldSpec *shared = cp_shared_field(text.name);
    FieldSpec spec = {text.name,
                      EXPORT,
                      of->shape,
                      text.unit,
                      text.description,
                      .standard_name = shared ? shared->standard_name : NULL,
                      .principal = principal,
                      .extra_dimension = of->extra_dimension,
                      .extent_of = of->alternative ? NULL : of->name, /* temperature_hl alone will do */
                      .tendency_of = of->name};
    return add_derived_field(h, spec, entry->name, added);
}

static colphys_status add_carried_tendencies(colphys *h, Part *part)
{
    if (part->scheme->stages[part->scheme->stage_count - 1] != PER_CARRIED)
        return COLPHYS_OK;
    part->carried = calloc(h->field_count, sizeof(Carried));
    colphys_status status = part->carried ? COLPHYS_OK : cp_out_of_memory(h, h->field_count * sizeof(Carried));
    for (Field *field = h->fields, *end = field + h->field_count; field < end && !status; field++) {
        if (!field->info.carried)
            continue;
        if (field->spec.shape != LAYERS || field->written_as == EXPORT || field->hidden)
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, field, "%s cannot carry %s of %s: it is no state on layers",
                                 part->member->entry->name, field->info.name, field->info.scheme);
        Carried *carried = &part->carried[part->carried_count++];
        carried->field = field;
        status = add_tendency(h, field, part->member, false, &carried->tendency);
    }
    return status;
}

/* The tendency of `state` that a scheme or a suite exports, or NULL. */
static Field *tendency_from(const colphys *h, const Member *source, const Field *state)
{
    for (Field *field = h->fields; field < h->fields + h->field_count; field++)
        if (field->written_as == EXPORT && field->info.scheme == source->entry->name &&
            !strcmp(field->info.tendency_of, state->info.name))
            return field;
    return NULL;
}

/* A change with no tendency would be missing from the totals, and from every host that adds them. */
static colphys_status check_tendencies(colphys *h, const Part *part)
{
    const char *scheme = part->member->entry->name;
    for (int i = 0; i < part->scheme->field_count; i++) {
        const Field *field = part->fields[i], *state = cp_field(h, field->info.tendency_of);
        Role role = part->scheme->fields[i].role;
        if (role == STATE && (field->spec.symbol || field->info.carried) && !tendency_from(h, part->member, field))
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                                 "%s advances %s, so one of its exports needs .tendency_of = \"%s\"", scheme,
                                 field->info.name, field->info.name);
        if (role == EXPORT && *field->info.tendency_of &&
            (!state || state->written_as != STATE || state->spec.shape != field->spec.shape ||
             tendency_from(h, part->member, state) != field))
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, field,
                                 "%s exports %s, which is not its one tendency of a state %s of that shape", scheme,
                                 field->info.name, field->info.tendency_of);
    }
    return COLPHYS_OK;
}

static colphys_status add_term(colphys *h, Terms *terms, Field *term)
{
    if (terms->count == MOST_TERMS)
        return cp_fail_field(h, COLPHYS_ERROR_USAGE, term, "the total of %s has too many parts", term->info.name);
    terms->of[terms->count++] = term;
    return COLPHYS_OK;
}

static colphys_status add_sum(colphys *h, Field *total, const Terms *terms)
{
    for (int i = 0; i < terms->count; i++) {
        Field *term = terms->of[i];
        if (term->spec.shape != total->spec.shape || strcmp(term->info.unit, total->info.unit) != 0)
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, term,
                                 "%s has %s in [%s], which cannot be part of %s in [%s]%s", term->info.scheme,
                                 term->info.name, term->info.unit, total->info.name, total->info.unit,
                                 term->spec.shape != total->spec.shape ? " with another shape" : "");
        if (*term->info.part_of)
            return cp_fail_field(h, COLPHYS_ERROR_USAGE, term, "%s of %s would count twice: in %s and in %s",
                                 term->info.name, term->info.scheme, term->info.part_of, total->info.name);
        term->info.part_of = total->hidden ? "" : total->info.name;
    }
    Part *part = cp_add_part(h, &cp_total, NULL);
    if (!part)
        return cp_out_of_memory(h, sizeof(Part));
    part->fields[0] = total;
    for (int i = 1; i < cp_total.field_count; i++)
        part->fields[i] = i <= terms->count ? terms->of[i - 1] : &h->absent;
    return COLPHYS_OK;
}

static int first_place(const colphys *h, const Member *group)
{
    for (const Part *part = h->parts; part < h->parts + h->part_count; part++)
        if (part->member && cp_includes(h, group, part->member))
            return part->place;
    return -1;
}

/* A suite's tendency is the sum of its members', in their default order, whichever order they run in. */
static colphys_status add_suite_total(colphys *h, const Member *suite, const Field *state) // NOLINT(misc-no-recursion)
{
    if (suite->entry->scheme || tendency_from(h, suite, state))
        return COLPHYS_OK;
    const Member *members[MAX_ENTRIES];
    int places[MAX_ENTRIES], count = 0;
    for (const Member *member = h->members; member < h->members + cp_catalogue_size; member++) {
        if (member->chosen && cp_is_member_of(h, member, suite)) {
            members[count] = member;
            places[count++] = first_place(h, member);
        }
    }
    Terms terms = {0};
    colphys_status status = COLPHYS_OK;
    bool principal = false;
    for (int place = 0; place < cp_catalogue_size; place++) {
        for (int i = 0; i < count && !status; i++) {
            status = places[i] == place ? add_suite_total(h, members[i], state) : COLPHYS_OK;
            Field *term = places[i] == place && !status ? tendency_from(h, members[i], state) : NULL;
            status = term ? add_term(h, &terms, term) : status;
            principal |= term && term->info.principal;
        }
    }
    Field *total = NULL;
    if (!status && terms.count)
        status = add_tendency(h, state, suite, principal, &total);
    return total && !status ? add_sum(h, total, &terms) : status;
}

/* The total that `first` is part of. It also counts the parts that the caller gives. */
static colphys_status add_named_total(colphys *h, const Field *first)
{
    const char *name = first->spec.part_of;
    const FieldSpec *shared = cp_shared_field(name);
    FieldSpec spec = {name, EXPORT, first->spec.shape, first->spec.unit, "The sum of its parts", .principal = true};
    Terms terms = {0};
    Field *total = NULL;
    colphys_status status = COLPHYS_OK;
    for (Field *field = h->fields; field < h->fields + h->field_count && !status; field++)
        if (field->spec.part_of && !strcmp(field->spec.part_of, name))
            status = add_term(h, &terms, field);
    if (!status)
        status = add_derived_field(h, shared ? *shared : spec, first->info.scheme, &total);
    return total && !status ? add_sum(h, total, &terms) : status;
}

/* The handle's whole tendency of a state. If no suite holds all the schemes, that is a total which users do not see. */
static colphys_status find_whole_tendency(colphys *h, Field *state)
{
    static const Entry entry = {"handle", .title = "all components"};
    Terms terms = {0};
    colphys_status status = COLPHYS_OK;
    for (Field *field = h->fields; field < h->fields + h->field_count && !status; field++)
        if (!strcmp(field->info.tendency_of, state->info.name) && !*field->info.part_of)
            status = add_term(h, &terms, field);
    state->tendency = terms.of[0];
    if (status || terms.count < 2 || (status = add_tendency(h, state, &(Member){&entry}, false, &state->tendency)))
        return status;
    state->tendency->hidden = true;
    return add_sum(h, state->tendency, &terms);
}

colphys_status cp_add_totals(colphys *h)
{
    colphys_status status = COLPHYS_OK;
    const int schemes = h->part_count;
    for (Part *part = h->parts; part < h->parts + schemes && !status; part++) {
        status = add_carried_tendencies(h, part);
        for (int i = 0; i < part->carried_count; i++)
            part->carried[i].field->written_as = STATE;
    }
    for (const Part *part = h->parts; part < h->parts + schemes && !status; part++)
        status = check_tendencies(h, part);
    for (const Field *field = h->fields; field < h->fields + h->field_count && !status; field++)
        if (field->spec.part_of && field->written_as != IMPORT && !*field->info.part_of)
            status = add_named_total(h, field);
    for (const Member *suite = h->members; suite < h->members + cp_catalogue_size; suite++)
        for (const Field *state = h->fields; state < h->fields + h->field_count && suite->chosen && !status; state++)
            if (state->written_as == STATE)
                status = add_suite_total(h, suite, state);
    for (Field *state = h->fields; state < h->fields + h->field_count && !status; state++)
        if (state->written_as == STATE)
            status = find_whole_tendency(h, state);
    return status;
}
