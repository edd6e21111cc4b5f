/* Decides where each input comes from. */
#include "matching/job.h"

#include <math.h>
#include <string.h>

static void list_quantities(MatchJob *job)
{
    int fields = 0, ingredients = 0;
    while (colphys_field_at(job->described, fields))
        fields++;
    while (match_ingredients[ingredients].name)
        ingredients++;
    job->quantity_room = fields + ingredients + job->request->map_count + MAX_LATE_FIELDS;
    for (const char *twin = job->request->outputs; twin && (twin = strchr(twin, '(')); twin++)
        job->quantity_room++;
    job->quantities = job_allocate(job, &job->plan_memory, job->quantity_room, sizeof(Quantity));
    for (int i = 0; i < fields; i++)
        job->quantities[job->quantity_count++].field = *colphys_field_at(job->described, i);
    for (int i = 0; i < ingredients; i++)
        if (!job_quantity(job, match_ingredients[i].name))
            job->quantities[job->quantity_count++] = (Quantity){.field = match_ingredients[i], .ingredient = true};
}

static _Noreturn void refuse_name(MatchJob *job, const char *flag, const char *name)
{
    if (colphys_find_field(job->described, name) || colphys_find_option(job->described, name))
        job_fail(job, COLPHYS_ERROR_USAGE, "%s %s: that is not an input field; see `colphys fields`", flag, name);
    colphys_set(job->described, name, "0"); /* for its message, which has the nearest field or option */
    job_fail(job, COLPHYS_ERROR_USAGE, "%s %s: %s", flag, name, colphys_message(job->described));
}

/* A tunable option can vary by column, like a field. */
static Quantity *add_swept_option(MatchJob *job, const colphys_option *option)
{
    Quantity *quantity = &job->quantities[job->quantity_count++];
    *quantity = (Quantity){.field = match_ingredients[0]};
    quantity->field.name = option->name;
    quantity->field.description = option->description;
    quantity->field.unit = *option->unit ? option->unit : "1";
    quantity->field.initial = NAN;
    return quantity;
}

static Quantity *requested(MatchJob *job, const char *flag, const char *name)
{
    twin_named(job, name);
    Quantity *quantity = job_quantity(job, name);
    const colphys_option *option = colphys_find_option(job->described, name);
    if (!quantity && option && option->kind == COLPHYS_TUNABLE)
        return add_swept_option(job, option);
    if (!quantity && strcmp(name, "aerosol_mmr") == 0 && colphys_find_option(job->described, "radiation.aerosol_table"))
        job_fail(job, COLPHYS_ERROR_USAGE, "%s %s needs the optics: --set radiation.aerosol_table=FILE", flag, name);
    bool result =
        colphys_find_field(job->described, name) && !has_names(name); /* cloud is one of physics, but not of all */
    if (!quantity && (option || result || !match_is_setting(name)))
        refuse_name(job, flag, name);
    if (!quantity)
        job_note(job, WARNING, "%s %s has no effect: these components do not read it", flag, name);
    return quantity;
}

static void read_request(MatchJob *job)
{
    const MatchRequest *request = job->request;
    for (const Setting *set = request->settings; set < request->settings + request->setting_count; set++) {
        if (has_word("time_bounds hybrid_a hybrid_b sigma layer_b", set->name))
            job_fail(job, COLPHYS_ERROR_USAGE, "--set %s: that must come from a variable; use --map", set->name);
        bool own = strcmp(set->name, "implausible") == 0;
        if (own && !has_word("refuse allow", set->value))
            job_fail(job, COLPHYS_ERROR_USAGE, "--set implausible takes refuse or allow, not '%s'", set->value);
        Quantity *quantity =
            own || colphys_find_option(job->described, set->name) ? NULL : requested(job, "--set", set->name);
        if (quantity)
            quantity->constant = set->value;
    }
    for (const Setting *map = request->maps; map < request->maps + request->map_count; map++) {
        Quantity *quantity = strcmp(map->name, "level") == 0 ? NULL : requested(job, "--map", map->name);
        if (quantity)
            quantity->map = map->value;
    }
    if (request->steps > 1 && request->dt == 0)
        job_fail(job, COLPHYS_ERROR_USAGE, "--steps needs --dt");
}

/* Some models save one interface for each layer, and call that their half levels. */
static void redirect_edges(MatchJob *job)
{
    Quantity *interfaces = job_quantity(job, "pressure_hl");
    int variable = interfaces && interfaces->map ? leading_variable(job, interfaces->map) : -1;
    if (variable >= 0 && axis_of(&job->variables[variable], job->layer_dimension) >= 0) {
        job_quantity(job, "pressure_edge")->map = interfaces->map;
        interfaces->map = "";
    }
}

bool are_alternatives(const Quantity *a, const Quantity *b)
{
    const char *gas = gas_of(a->field.name);
    return a != b && is_input(a) && is_input(b) &&
           ((gas && gas == gas_of(b->field.name)) || has_word(a->field.alternative, b->field.name) ||
            has_word(b->field.alternative, a->field.name));
}

const Quantity *used_alternative(const MatchJob *job, const Quantity *quantity)
{
    EACH_QUANTITY(other, job)
        if (other->used && are_alternatives(quantity, other))
            return other;
    return NULL;
}

static bool has_no_stand_in(const Quantity *quantity)
{
    return quantity->field.required && !*quantity->field.alternative;
}

/* The flags override the file's value of a field, under any of its forms. */
static bool is_overridden(const MatchJob *job, const Quantity *quantity)
{
    for (int i = 0; !quantity->constant && !has_no_stand_in(quantity) && i < job->quantity_count; i++) {
        const Quantity *other = &job->quantities[i];
        bool mapped = other->map && *other->map && !quantity->map && other->field.shape == quantity->field.shape;
        if ((other->constant || mapped) && are_alternatives(quantity, other))
            return true;
    }
    return false;
}

/* Of two forms of one gas, the one with the better evidence stays; on a tie, the first. */
static void drop_duplicates(MatchJob *job)
{
    for (int i = 0; i < job->quantity_count; i++)
        for (int j = i + 1; j < job->quantity_count; j++) {
            Quantity *a = &job->quantities[i], *b = &job->quantities[j];
            if (!a->used || !b->used || !are_alternatives(a, b) || a->field.shape != b->field.shape)
                continue;
            if (a->evidence >= BY_MAP && b->evidence >= BY_MAP)
                job_fail(job, COLPHYS_ERROR_USAGE, "give %s or %s, not both", a->field.name, b->field.name);
            bool second = !has_no_stand_in(a) && (has_no_stand_in(b) || b->evidence > a->evidence);
            Quantity *kept = second ? b : a, *dropped = second ? a : b;
            dropped->used = false;
            if (kept->evidence < BY_MAP && dropped->reading_count &&
                kept->readings[0].variable != dropped->readings[0].variable)
                job_note(job, WARNING,
                         "both %s and %s are given, and only the first counts; --map %s= would choose the second",
                         kept->field.name, dropped->field.name, kept->field.name);
        }
}

bool use(MatchJob *job, const char *name)
{
    Quantity *quantity = job_quantity(job, name);
    return search(job, quantity) && (quantity->used = true);
}

void compute(Quantity *quantity)
{
    quantity->used = true;
    quantity->evidence = COMPUTED;
    quantity->reading_count = 0;
}

/* Gives a field one value, as if the user had set it. */
void fill(MatchJob *job, Quantity *quantity, double value)
{
    quantity->used = true;
    quantity->constants = job_allocate(job, &job->plan_memory, quantity->field.extent, sizeof(double));
    for (int n = 0; n < quantity->field.extent; n++)
        quantity->constants[n] = value;
}

/* Is a field wanted from an ingredient? Yes if it is absent, or if the flags name the ingredient and not the field. */
bool wants(const MatchJob *job, const Quantity *field, const char *ingredient)
{
    const Quantity *given = !field || field->used ? field : used_alternative(job, field);
    return field && (!given || (given->evidence < BY_MAP && is_flagged(job_quantity(job, ingredient))));
}

static bool is_given_in(MatchJob *job, const Quantity *quantity, const Form *form)
{
    if (!quantity->used || !quantity->reading_count || quantity->form)
        return false;
    const Variable *variable = source_of(job, quantity);
    if (form->applies)
        return form->applies(quantity, variable);
    return *variable->units && !find_conversion(job->source, variable->units, form->unit, &(double){0}, &(double){0});
}

/* The library takes some ingredients as they are, if it has them as alternatives. */
static bool is_computed_from(MatchJob *job, Quantity *quantity, Quantity *from)
{
    if (has_word(quantity->field.alternative, from->field.name) && is_input(from))
        return false;
    bool lacking = !quantity->used && !*quantity->field.alternative;
    if (!(lacking || wants(job, quantity, from->field.name)) || !search(job, from))
        return false;
    EACH_QUANTITY(other, job)
        other->used &= !are_alternatives(quantity, other);
    *quantity = (Quantity){.field = quantity->field};
    compute(quantity);
    from->used = from->ingredient = true;
    return true;
}

static void plan_forms(MatchJob *job)
{
    for (const Form *form = match_forms; form->fields && job_used(job, "pressure_hl"); form++)
        EACH_QUANTITY(quantity, job)
            if (is_input(quantity) && is_named(quantity, form->fields) &&
                (form->ingredient ? is_computed_from(job, quantity, job_quantity(job, form->ingredient))
                                  : is_given_in(job, quantity, form)))
                quantity->form = form;
    Quantity *skin = job_used(job, "skin_temperature"), *emissivity = job_quantity(job, "lw_emissivity");
    if (skin && skin->form && emissivity && !emissivity->used)
        fill(job, emissivity, 1);
    /* A model's own pressure in the layers is better than the mean of their interfaces. */
    Quantity *temperature = job_used(job, "temperature"), *pressure = job_quantity(job, "pressure");
    if (temperature && temperature->form && !pressure->used)
        pressure->used = search_if_plain(job, pressure) && pressure->evidence > BY_UNIT;
}

/* Steps advance the layers' temperature, and would leave the interfaces' behind. */
static void plan_temperature(MatchJob *job)
{
    Quantity *layers = job_quantity(job, "temperature"), *interfaces = job_quantity(job, "temperature_hl");
    if (!layers || !job_used(job, "pressure_hl"))
        return;
    if (job->request->dt == 0 && layers->used && interfaces->used && is_input(interfaces))
        job_note(job, WARNING,
                 "both temperature and temperature_hl are given, and infrared emission follows temperature_hl: "
                 "change both alike, or leave it out with --map temperature_hl=");
    if (job->request->dt == 0 && job->pressure_recipe == FROM_MID_LEVELS && layers->used && !interfaces->used &&
        is_input(interfaces) && has_derivative(job, "none"))
        compute(interfaces); /* for columns whose lowest level lies on the ground */
    if (job->request->dt == 0 && !has_no_stand_in(layers))
        return;
    if (!layers->used && use(job, "temperature_hl")) {
        compute(layers);
        interfaces->ingredient = true;
        job_note(job, REMARK, "temperature is the pressure-weighted mean of temperature_hl");
    } else if (job->request->dt > 0) {
        interfaces->used = false;
    }
}

static void refuse_absent(MatchJob *job)
{
    char names[MESSAGE_SIZE] = "";
    const char *first = NULL;
    EACH_QUANTITY(quantity, job) {
        const Quantity *other = job_quantity(job, quantity->field.alternative);
        if (!is_input(quantity) || !quantity->field.required || quantity->used ||
            (other && used_alternative(job, quantity)) || (other && other < quantity && other->field.required))
            continue;
        append_text(names, "%s%s", first ? ", " : "", quantity->field.name);
        if (other)
            append_text(names, " (or %s)", other->field.name);
        if (strcmp(quantity->field.name, "cos_solar_zenith_angle") == 0)
            append_text(names, " (or time, lat and lon)");
        first = first ? first : quantity->field.name;
    }
    if (first)
        job_refuse(job, "the input lacks %s; use --map %s=VARIABLE, --set %s=VALUE, or other --components", names,
                   first, first);
}

bool is_carried_result(const Quantity *quantity)
{
    return quantity->field.role == COLPHYS_STATE && quantity->field.principal;
}

/* What a scheme remembers must be in the output, so that a run can go on from it. */
static void start_absent_state(MatchJob *job)
{
    EACH_QUANTITY(quantity, job) {
        bool kept = job->request->dt > 0 ? quantity->field.role == COLPHYS_STATE : is_carried_result(quantity);
        if (kept && !quantity->used && isfinite(quantity->field.initial) && values_per_column(job, quantity) > 0 &&
            !used_alternative(job, quantity))
            fill(job, quantity, quantity->field.initial);
    }
}

static void mark_variables(MatchJob *job)
{
    job->uses = job_allocate(job, &job->plan_memory, job->variable_count, sizeof *job->uses);
    EACH_QUANTITY(quantity, job)
        for (int r = 0; quantity->used && r < quantity->reading_count; r++)
            job->uses[job->variables[quantity->readings[r].variable].saved - job->source->variables] =
                quantity->map && strchr(quantity->map, ':') ? MATCH_USED_BY_ORIGIN : MATCH_USED;
}

bool plan_inputs(MatchJob *job)
{
    job->described = job_create(job, 1, 2);
    list_quantities(job);
    read_request(job);
    plan_levels(job);
    redirect_edges(job);
    EACH_QUANTITY(quantity, job)
        if (is_input(quantity) && !is_overridden(job, quantity))
            quantity->used =
                is_named(quantity, "lat") && !quantity->field.required && !job_quantity(job, "orography_std")
                    ? search_if_plain(job, quantity) /* radiation needs it for its default ozone only */
                    : search(job, quantity);
    drop_duplicates(job);
    plan_pressure(job);
    plan_depth(job);
    plan_forms(job);
    plan_temperature(job);
    plan_aerosols(job);
    if (!plan_sun(job))
        return false;
    refuse_absent(job);
    plan_samples(job);
    start_absent_state(job);
    plan_grid(job);
    plan_units(job);
    mark_variables(job);
    return true;
}
