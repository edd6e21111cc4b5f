/* Units. UDUNITS-2 converts them; here is only what it cannot know. */
#include "matching/job.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Spellings that UDUNITS lacks or reads otherwise ("mb" is a millibarn, and "degrees K" an angle times a temperature),
 * and those that need no conversion. They match in either case, and with underscores for blanks. */
static const struct {
    const char *unit, *spellings;
} spellings[] = {
    {"1", "|(0 - 1)|(0-1)|0-1|-|~|fraction|none|unitless|dimensionless|numeric|kg kg-1|kg/kg|kg kg**-1|"
          "mol mol-1|mol/mol|mole mole-1|v/v|"},
    {"%", "|percent|"},
    {"kg-1", "|1/kg|kg(-1)|#/kg|# kg-1|"},
    {"kg m-2", "|kg/m2|kg/m^2|kg m**-2|"},
    {"g kg-1", "|gm/kg|psu|pss-78|"}, /* practical salinity is within 0.5% of it */
    {"m", "|meter|meters|metre|metres|"},
    {"um", "|micron|microns|"},
    {"hPa", "|mb|mbar|mbars|millibar|millibars|hpa|hectopascal|hectopascals|"},
    {"Pa", "|pa|pascal|pascals|"},
    {"K", "|k|deg k|degree k|degrees k|degree kelvin|degrees kelvin|kelvin|"},
    {"degC", "|c|oc|deg c|degree c|degrees c|degree celsius|degrees celsius|"},
    {"W m-2", "|w/m2|w m**-2|"},
    {"m s-1", "|m/s|m s**-1|"},
    {"degree", "|deg|degrees|degree north|degrees north|degree n|degrees n|deg n|degree east|degrees east|degree e|"
               "degrees e|deg e|"},
};

static const char *usual_spelling(const char *unit)
{
    char plain[32];
    size_t length = (size_t)snprintf(plain, sizeof plain, "|%s|", unit);
    for (char *c = plain; *c; c++)
        *c = *c == '_' ? ' ' : (char)tolower((unsigned char)*c);
    for (int i = 0; length < sizeof plain && i < COUNT(spellings); i++)
        if (strstr(spellings[i].spellings, plain))
            return spellings[i].unit;
    return unit;
}

const char *find_conversion(const MatchSource *source, const char *from, const char *to, double *scale, double *offset)
{
    const double span = 0x1p20;
    double pair[2] = {0, span};
    from = usual_spelling(from);
    to = usual_spelling(to);
    const char *problem = strcmp(from, to) ? source->convert(source->context, from, to, pair) : NULL;
    *offset = pair[0];
    *scale = (pair[1] - pair[0]) / span;
    return problem || (isfinite(*scale) && *scale > 0) ? problem : "they differ by more than a scale and an offset";
}

static Ratio ratio_of_unit(const char *unit)
{
    if (strstr(unit, "mol") || strstr(unit, "v/v") || has_word("ppmv ppbv pptv ppm ppb ppt", unit) ||
        strstr(unit, "m3/m3") || strstr(unit, "m3 m-3"))
        return MOLE_RATIO;
    return strstr(unit, "kg") || strstr(unit, "g/g") || strstr(unit, "g g") ? MASS_RATIO : UNSTATED_RATIO;
}

/* Mass and mole fractions are both plain numbers to UDUNITS, so the words must tell. */
Ratio stated_ratio(const Variable *variable)
{
    if (strncmp(variable->standard_name, "mass_fraction", 13) == 0)
        return MASS_RATIO;
    return strncmp(variable->standard_name, "mole_fraction", 13) == 0 ? MOLE_RATIO : ratio_of_unit(variable->units);
}

bool has_pressure_unit(const Variable *variable)
{
    return has_word("Pa hPa kPa bar atm", usual_spelling(variable->units));
}

static void check_ratio(MatchJob *job, const Quantity *quantity, const Variable *variable)
{
    const char *field = quantity->field.name, *gas = gas_of(field);
    if (!gas)
        return;
    Ratio wanted = strstr(field, "_vmr") ? MOLE_RATIO : MASS_RATIO;
    /* "ppm" is by volume unless something else says by mass. */
    Ratio stated = has_word("ppm ppb ppt", variable->units) ? wanted : ratio_of_unit(variable->units);
    if (stated != UNSTATED_RATIO && stated != wanted)
        job_refuse(job, "%s is a %s fraction, but '%s' is in %s; use --map %s_%s=%s, or --units %s=1", field,
                   wanted == MOLE_RATIO ? "mole" : "mass", variable->name, variable->units, gas,
                   wanted == MOLE_RATIO ? "mmr" : "vmr", variable->name, variable->name);
    if (strstr(variable->standard_name, wanted == MOLE_RATIO ? "mass_fraction" : "mole_fraction"))
        job_refuse(job, "'%s' has the standard_name %s, so it cannot be %s; use --map %s_%s=%s", variable->name,
                   variable->standard_name, field, gas, wanted == MOLE_RATIO ? "mmr" : "vmr", variable->name);
}

/* Mass and mole fractions differ by a factor of up to 5, and nothing in the values tells them apart. */
static bool is_ambiguous_gas(const Quantity *quantity, const Variable *variable)
{
    bool name_tells = is_named(quantity, "q") || strstr(variable->name, "mr") || strstr(variable->name, "mole") ||
                      strstr(variable->name, "global") || strstr(variable->name, "_mix");
    return gas_of(quantity->field.name) && quantity->evidence == BY_MODEL_NAME && !name_tells &&
           stated_ratio(variable) == UNSTATED_RATIO;
}

static void refuse_ambiguous_gases(MatchJob *job)
{
    char names[MESSAGE_SIZE] = "", flags[2][MESSAGE_SIZE] = {"", ""};
    EACH_QUANTITY(quantity, job) {
        if (!quantity->used || !quantity->reading_count || !is_ambiguous_gas(quantity, source_of(job, quantity)))
            continue;
        const char *name = source_of(job, quantity)->saved->name;
        append_text(names, "%s'%s'", *names ? ", " : "", name);
        for (int by_mole = 0; by_mole <= 1; by_mole++)
            append_text(flags[by_mole], " --map %s_%s=%s", gas_of(quantity->field.name), by_mole ? "vmr" : "mmr", name);
    }
    if (*names)
        job_refuse(job, "%s may be a mass or a mole fraction; use%s or%s", names, flags[0], flags[1]);
}

/* The unit that a reading is wanted in. Of a product, only the first factor has one; of a ratio, neither part. */
static const char *wanted_unit(const MatchJob *job, const Quantity *quantity, int index)
{
    const Reading *reading = &quantity->readings[index];
    if (index + 1 < quantity->reading_count && reading[1].operation == DIVIDE &&
        strcmp(job->variables[reading[0].variable].units, job->variables[reading[1].variable].units) == 0 &&
        strcmp(usual_spelling(quantity->field.unit), "1") == 0)
        return job->variables[reading->variable].units;
    if (reading->operation == DIVIDE &&
        strcmp(wanted_unit(job, quantity, index - 1), job->variables[reading->variable].units) == 0)
        return job->variables[reading->variable].units;
    if (reading->operation >= MULTIPLY)
        return "1";
    return quantity->form && quantity->form->unit ? quantity->form->unit : quantity->field.unit;
}

static void plan_unit(MatchJob *job, Quantity *quantity, int index)
{
    const colphys_field *field = &quantity->field;
    Reading *reading = &quantity->readings[index];
    const Variable *variable = &job->variables[reading->variable];
    const char *wanted = wanted_unit(job, quantity, index);
    check_ratio(job, quantity, variable);
    bool plain_number = strcmp(usual_spelling(variable->units), "1") == 0;
    bool unknown = !*variable->units || strcmp(variable->units, "~") == 0 || /* GRIB's sign for it */
                   (strcmp(variable->units, "none") == 0 && strcmp(usual_spelling(wanted), "1") != 0);
    if (unknown && is_named(quantity, "layer_liquid_water_path layer_ice_water_path") &&
        quantity->evidence < BY_OWN_NAME)
        job_refuse(job, "'%s' has no units; use --units %s='g m-2', or 'kg m-2'", variable->saved->name,
                   variable->saved->name);
    if (unknown || (plain_number && is_named(quantity, "hybrid_a"))) {
        quantity->unit_assumed = true;
        return;
    }
    const char *problem = find_conversion(job->source, variable->units, wanted, &reading->scale, &reading->offset);
    if (problem)
        job_refuse(job, "%s: cannot convert '%s' from \"%s\" to \"%s\": %s; use --units %s=UNIT, or --map %s=VARIABLE",
                   field->name, variable->saved->name, variable->units, wanted, problem, variable->saved->name,
                   field->name);
    reading->offset *= !quantity->is_twin; /* a change of 1 degC is one of 1 K */
    /* Tracers are moved linearly, so they keep the user's unit. */
    if (quantity->reading_count == 1 && is_named(quantity, "tracers"))
        quantity->field.unit = variable->units, reading->scale = 1;
}

/* Times have their calendar, and the units of sigma are such words as "sigma_level". */
void plan_units(MatchJob *job)
{
    refuse_ambiguous_gases(job);
    EACH_QUANTITY(quantity, job)
        for (int i = 0; quantity->used && i < quantity->reading_count; i++)
            if (!(quantity->ingredient && is_named(quantity, "time time_bounds sigma layer_b")))
                plan_unit(job, quantity, i);
}
