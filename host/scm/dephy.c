/* The DEPHY common format, version 1.0 (Roehrig et al.): what its switches and variables mean for a case. */
#include "common/report.h"
#include "scm/air.h"
#include "scm/case.h"
#include "scm/case_file.h"

#include <netcdf.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define START_OF_2000 946684800            /* s since 1970 */
#define OCEAN_MIXED_LAYER 10.0             /* m */
#define OZONE_MASS_RATIO (47.998 / 28.965) /* of its molar mass to dry air's */
#define UNSTRESSED_SOIL_WATER 22.5         /* kg m-2 in the top 10 cm: three quarters of a field capacity of 0.3 */

typedef struct Spelling {
    const char *name;
    Form form;
} Spelling;

/* A file may give each forcing in every form. The first that is switched on is applied.
 * The names temp, u and v are those of files from before version 1, and of their descendants. */
enum { MOST_FORMS = 5 };
static const struct {
    const char *unit, *rate_unit;
    Spelling forms[MOST_FORMS];
} forced[FORCED] = {
    [HEAT] = {"K", "K s-1", {{"ta", PLAIN}, {"theta", POTENTIAL}, {"thetal", LIQUID_POTENTIAL}, {"temp", PLAIN}}},
    [WATER] = {"1", "s-1", {{"qt", TOTAL_WATER}, {"qv", PLAIN}, {"rt", TOTAL_RATIO}, {"rv", VAPOUR_RATIO}}},
    [EASTWARD] = {"m s-1", "m s-2", {{"ua", PLAIN}, {"u", PLAIN}}},
    [NORTHWARD] = {"m s-1", "m s-2", {{"va", PLAIN}, {"v", PLAIN}}},
};

static Series in_form(Series series, Form form)
{
    series.form = form;
    return series;
}

static Series needed(const CaseFile *file, Series series, const char *reason, const char *variable)
{
    if (!series.times)
        fail("%s: %s needs the variable %s, which is missing; --set %s=VALUE gives a constant", file->path, reason,
             variable, variable);
    return series;
}

static Series needed_number(const CaseFile *file, const char *reason, const char *names, const char *unit)
{
    return needed(file, read_number(file, names, unit), reason, first_of(names).text);
}

static Series needed_profile(const CaseFile *file, const char *reason, const char *names, const char *unit)
{
    return needed(file, read_profile(file, names, unit), reason, first_of(names).text);
}

/* ---- Switches ---- */

static bool is_on(const CaseFile *file, const char *name)
{
    double value = number_attribute(file, name, 0);
    if (value != 0 && value != 1)
        fail("%s: cannot honour %s = %g; it must be 0 or 1", file->path, name, value);
    return value == 1;
}

static Word choice(const CaseFile *file, const char *name, const char *if_absent, const char *allowed)
{
    Word value = text_attribute(file, name, if_absent);
    if (!has_word(allowed, value.text))
        fail("%s: cannot honour %s = \"%s\"; it must be one of: %s", file->path, name, value.text, allowed);
    return value;
}

static void refuse_unknown_switches(const CaseFile *file)
{
    static const char variables[] = "ta theta thetal qv qt rv rt ua va temp u v";
    static const char *const families[][2] = {
        {"adv_", variables}, {"nudging_", variables}, {"forc_", "z zh p pa wa wap geo"}};
    char name[NC_MAX_NAME + 1];
    for (int i = 0; nc_inq_attname(file->id, NC_GLOBAL, i, name) == NC_NOERR; i++)
        for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
            size_t length = strlen(families[f][0]);
            if (!strncmp(name, families[f][0], length) && !has_word(families[f][1], name + length) &&
                number_attribute(file, name, 0) != 0)
                fail("%s: cannot honour %s, which is not a switch of the DEPHY format, version 1", file->path, name);
        }
}

/* ---- Dates ---- */

/* Returns seconds since 2000, and the date in its standard form. */
static double read_date(const CaseFile *file, const char *which, char *standard, size_t size)
{
    static const char *const layouts[] = {"%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S",  "%Y-%m-%d %H:%M",
                                          "%Y-%m-%dT%H:%M",    "%4Y%2m%2d%2H%2M%2S", "%Y-%m-%d"};
    Word attribute = word("%s_date", which), older = text_attribute(file, word("%sDate", which).text, "");
    const char *name = attribute.text;
    Word stated = text_attribute(file, name, older.text);
    if (!*stated.text)
        fail("%s has no attribute %s, as the DEPHY format asks; --set %s=DATE gives it", file->path, name, name);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        struct tm date = {0};
        const char *rest = strptime(stated.text, layouts[i], &date);
        if (!rest || (*rest && !has_word("Z UTC", rest + (*rest == ' '))))
            continue;
        double seconds = (double)timegm(&date) - START_OF_2000;
        snprintf(standard, size, "%04d-%02d-%02d %02d:%02d:%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday,
                 date.tm_hour, date.tm_min, date.tm_sec);
        return seconds;
    }
    fail("%s: %s is \"%s\", not YYYY-MM-DD hh:mm:ss", file->path, name, stated.text);
}

static void read_dates(CaseFile *file, Case *c)
{
    char end_date[sizeof c->start_date];
    double start = read_date(file, "start", c->start_date, sizeof c->start_date);
    c->duration = read_date(file, "end", end_date, sizeof end_date) - start;
    c->start_day = start / DAY;
    c->numbers[CLOCK_DAY] = series_constant(floor(c->start_day));
    c->numbers[CLOCK_SECONDS] = series_constant(start - DAY * floor(c->start_day));
    file->start_date = c->start_date;
    if (c->duration <= 0)
        fail("%s: end_date is not after start_date", file->path);
}

/* ---- The initial state ---- */

/* The format says per cent, but published files hold fractions under that unit too. */
static Series read_relative_humidity(const CaseFile *file)
{
    Series series = in_form(read_profile(file, "hur", NULL), RELATIVE);
    bool per_cent = false;
    for (int k = 0; series.times && k < series.used[0]; k++)
        per_cent |= series.value[k] > 2;
    for (int k = 0; per_cent && k < series.used[0]; k++)
        series.value[k] /= 100;
    return series;
}

/* The form in which the case was defined, or else the first that the file has. */
static Series read_initial(const CaseFile *file, int variable)
{
    const Spelling *forms = forced[variable].forms;
    for (int any = 0; any < 2; any++)
        for (const Spelling *s = forms; s->name; s++) {
            bool wanted = any || is_on(file, word("ini_%s", s->name).text);
            Series series = wanted ? read_profile(file, s->name, forced[variable].unit) : (Series){0};
            if (series.times)
                return in_form(series, s->form);
        }
    return needed(file, variable == WATER ? read_relative_humidity(file) : (Series){0}, "the initial state",
                  forms->name);
}

static Series read_condensate(const CaseFile *file, const char *fraction, const char *ratio)
{
    Series series = read_profile(file, fraction, "1");
    return series.times ? series : in_form(read_profile(file, ratio, "1"), TOTAL_RATIO);
}

static void read_initial_state(const CaseFile *file, Case *c)
{
    for (int variable = 0; variable < FORCED; variable++)
        c->initial[variable] = read_initial(file, variable);
    c->initial[LIQUID] = read_condensate(file, "ql", "rl");
    c->initial[ICE] = read_condensate(file, "qi", "ri");
    Series pressure = needed_number(file, "the initial state", "ps ps_forc", "Pa");
    c->initial_surface_pressure = series_value(&pressure, 0, 0);
    series_free(&pressure);
    c->numbers[SURFACE_PRESSURE] = read_number(file, "ps_forc", "Pa");
}

/* ---- Forcing of the air ---- */

static Series read_advection(const CaseFile *file, int variable)
{
    const char *switched = NULL;
    for (const Spelling *s = forced[variable].forms; s->name; s++) {
        if (!is_on(file, word("adv_%s", s->name).text))
            continue;
        Series series = read_profile(file, word("tn%s_adv", s->name).text, forced[variable].rate_unit);
        if (series.times)
            return in_form(series, s->form);
        switched = s->name;
    }
    return switched ? needed(file, (Series){0}, word("adv_%s", switched).text, word("tn%s_adv", switched).text)
                    : (Series){0};
}

/* One rate wherever the target has values. */
static Series uniform_rate(const Series *target, double rate)
{
    Series series = series_create(1, target->levels);
    series.by_pressure = target->by_pressure;
    series.used[0] = target->used[0];
    for (int k = 0; k < series.used[0]; k++) {
        series.place[k] = target->place[k];
        series.value[k] = rate;
    }
    return series;
}

/* Each height or pressure has a newer and an older name. */
static double nudging_limit(const CaseFile *file, const char *kind, const char *name)
{
    double older = number_attribute(file, word("%c_nudging_%s", *kind, name).text, 0);
    return number_attribute(file, word("%s_nudging_%s", kind, name).text, older);
}

static void read_nudging_of(const CaseFile *file, Case *c, int variable, const Spelling *s)
{
    Word name = word("nudging_%s", s->name), targets = word("%s_nud %s_nudging", s->name, s->name);
    double time_scale = number_attribute(file, name.text, 0);
    if (time_scale < 0 && time_scale != -1)
        fail("%s: cannot honour %s = %g; it must be -1, 0 or a time", file->path, name.text, time_scale);
    Series *target = &c->profiles[NUDGING_TARGET + variable], *rate = &c->profiles[NUDGING_RATE + variable];
    *target = in_form(needed_profile(file, name.text, targets.text, forced[variable].unit), s->form);
    if (time_scale < 0) {
        Word rates = word("nudging_constant_%s nudging_coefficient_%s", s->name, s->name);
        *rate = needed_profile(file, name.text, rates.text, "s-1");
        return;
    }
    *rate = uniform_rate(target, 1 / time_scale);
    c->nudging_base[variable] = (NudgingBase){nudging_limit(file, "zh", s->name), nudging_limit(file, "pa", s->name)};
}

static void read_nudging(const CaseFile *file, Case *c, int variable)
{
    const Spelling *chosen = NULL;
    /* On heights, liquid potential temperature goes first: such cases may nudge inside a cloud. */
    bool last = variable == HEAT && !c->initial[HEAT].by_pressure;
    for (const Spelling *s = forced[variable].forms; s->name; s++)
        if ((last || !chosen) && number_attribute(file, word("nudging_%s", s->name).text, 0) != 0)
            chosen = s;
    if (chosen)
        read_nudging_of(file, c, variable, chosen);
}

static void read_large_scale(const CaseFile *file, Case *c)
{
    for (int variable = 0; variable < FORCED; variable++) {
        c->profiles[ADVECTION + variable] = read_advection(file, variable);
        read_nudging(file, c, variable);
    }
    bool by_height = is_on(file, "forc_wa");
    if (is_on(file, "forc_wap"))
        c->profiles[VERTICAL_VELOCITY] =
            in_form(needed_profile(file, "forc_wap", "wap omega", "Pa s-1"), PRESSURE_VELOCITY);
    else if (by_height)
        c->profiles[VERTICAL_VELOCITY] = needed_profile(file, "forc_wa", "wa w", "m s-1");
    c->numbers[LATITUDE] = read_property(file, "lat", NULL);
    c->numbers[LONGITUDE] = read_property(file, "lon", NULL);
    if (is_on(file, "forc_geo")) {
        needed(file, c->numbers[LATITUDE], "forc_geo", "lat");
        c->profiles[GEOSTROPHIC_U] = needed_profile(file, "forc_geo", "ug", "m s-1");
        c->profiles[GEOSTROPHIC_V] = needed_profile(file, "forc_geo", "vg", "m s-1");
    }
}

static Series read_radiative_heating(const CaseFile *file)
{
    for (const Spelling *s = forced[HEAT].forms; s->name; s++) {
        Series series = read_profile(file, word("tn%s_rad", s->name).text, "K s-1");
        if (series.times)
            return in_form(series, s->form);
    }
    return needed(file, (Series){0}, "radiation = \"tend\"", "tnta_rad");
}

/* As a mole fraction. */
static Series read_ozone(const CaseFile *file)
{
    Series series = read_profile(file, "o3", "1");
    size_t by_mass = is_by_mass(file, "o3") ? (size_t)series.times * series.levels : 0;
    for (size_t i = 0; i < by_mass; i++)
        series.value[i] /= OZONE_MASS_RATIO;
    return series;
}

static void read_radiation(const CaseFile *file, Case *c)
{
    Word mode = choice(file, "radiation", "on", "on off no tend");
    c->radiation = !strcmp(mode.text, "on");
    if (!strcmp(mode.text, "tend"))
        c->profiles[RADIATIVE_HEATING] = read_radiative_heating(file);
    c->profiles[OZONE] = read_ozone(file);
    c->numbers[ALBEDO] = read_property(file, "alb", "1");
    c->numbers[EMISSIVITY] = read_property(file, "emis", "1");
    c->numbers[IRRADIANCE] = read_number(file, "i0", "W m-2");
    Series *sun = &c->numbers[COS_ZENITH];
    *sun = read_number(file, "sza", "degree");
    for (int t = 0; t < sun->times; t++)
        sun->value[t] = cos_degrees(sun->value[t]);
    if (c->radiation && !sun->times) {
        needed(file, c->numbers[LATITUDE], "the sun", "lat");
        needed(file, c->numbers[LONGITUDE], "the sun", "lon");
    }
}

/* ---- The surface ---- */

/* Where fluxes are prescribed, this serves radiation alone, and may be absent. */
static Series read_any_skin_temperature(const CaseFile *file)
{
    Series series = read_number(file, "tskin ts_forc", "K");
    if (!series.times)
        series = in_form(read_number(file, "thetas_forc", "K"), POTENTIAL);
    if (!series.times)
        series = read_number(file, "ts", "K");
    return series.times ? series : in_form(read_number(file, "thetas", "K"), POTENTIAL);
}

/* Older files have no ts_forc, and give ts for each time. */
static Series read_forced_skin_temperature(const CaseFile *file, const char *reason)
{
    Series series = read_number(file, "ts_forc", "K");
    if (series.times)
        return series;
    series = read_number(file, "ts", "K");
    return needed(file, series.times > 1 ? series : (Series){0}, reason, "ts_forc");
}

static void read_surface_heat(const CaseFile *file, Case *c)
{
    Word mode = choice(file, "surface_forcing_temp", "none", "none kinematic surface_flux ts thetas");
    Word reason = word("surface_forcing_temp = \"%s\"", mode.text);
    Series *skin = &c->numbers[SKIN_TEMPERATURE], *flux = &c->numbers[SENSIBLE_HEAT_FLUX];
    if (!strcmp(mode.text, "ts")) {
        *skin = read_forced_skin_temperature(file, reason.text);
    } else if (!strcmp(mode.text, "thetas")) {
        *skin = in_form(needed_number(file, reason.text, "thetas_forc", "K"), POTENTIAL);
    } else if (!strcmp(mode.text, "surface_flux")) {
        *skin = read_any_skin_temperature(file);
        *flux = needed_number(file, reason.text, "hfss", "W m-2");
    } else if (!strcmp(mode.text, "kinematic")) {
        *skin = read_any_skin_temperature(file);
        *flux = in_form(needed_number(file, reason.text, "wpthetap_s wpthetap", "K m s-1"), KINEMATIC);
    } else {
        if (!c->radiation)
            fail("%s: cannot honour %s: an interactive surface needs radiation = \"on\"", file->path, reason.text);
        *skin = read_any_skin_temperature(file);
        c->free_surface = true;
        if (c->surface == OCEAN) {
            c->numbers[SLAB_DEPTH] = series_constant(OCEAN_MIXED_LAYER);
            note("%s: the sea is a slab, by default %g m deep", reason.text, OCEAN_MIXED_LAYER);
        }
    }
}

static Series wetness_of_soil(Series water)
{
    for (int t = 0; t < water.times; t++)
        water.value[t] = fmin(water.value[t] / UNSTRESSED_SOIL_WATER, 1);
    return water;
}

static void read_surface_moisture(const CaseFile *file, Case *c)
{
    Word mode = choice(file, "surface_forcing_moisture", "none", "none kinematic surface_flux beta mrsos");
    Word reason = word("surface_forcing_moisture = \"%s\"", mode.text);
    Series *flux = &c->numbers[LATENT_HEAT_FLUX], *wetness = &c->numbers[WETNESS];
    if (!strcmp(mode.text, "surface_flux")) {
        *flux = needed_number(file, reason.text, "hfls", "W m-2");
    } else if (!strcmp(mode.text, "kinematic")) {
        *flux = in_form(read_number(file, "wpqtp_s wpqvp_s wpqtp wpqvp", "m s-1"), KINEMATIC);
        if (!flux->times)
            *flux = in_form(read_number(file, "wprtp_s wprvp_s wprtp wprvp", "m s-1"), KINEMATIC_RATIO);
        needed(file, *flux, reason.text, "wpqtp_s");
    } else if (!strcmp(mode.text, "beta")) {
        *wetness = needed_number(file, reason.text, "beta", "1");
    } else if (!strcmp(mode.text, "mrsos")) {
        *wetness = wetness_of_soil(needed_number(file, reason.text, "mrsos_forc", "kg m-2"));
    } else if (c->surface == LAND) {
        *wetness = wetness_of_soil(read_number(file, "mrsos", "kg m-2"));
        if (!c->free_surface)
            note("%s: land_wetness is constant, as no soil is modelled; --set changes it", reason.text);
    }
}

static void read_surface_wind(const CaseFile *file, Case *c)
{
    Word mode = choice(file, "surface_forcing_wind", "none", "none z0 ustar");
    Word reason = word("surface_forcing_wind = \"%s\"", mode.text);
    if (!strcmp(mode.text, "z0"))
        c->numbers[ROUGHNESS] = needed(file, read_property(file, "z0", "m"), reason.text, "z0");
    else if (!strcmp(mode.text, "ustar"))
        c->numbers[FRICTION_VELOCITY] = needed_number(file, reason.text, "ustar", "m s-1");
    c->numbers[HEAT_ROUGHNESS] = read_property(file, "z0h", "m");
    c->numbers[MOISTURE_ROUGHNESS] = read_property(file, "z0q", "m");
}

static void read_surface(const CaseFile *file, Case *c)
{
    static const char *const types[] = {
        [OCEAN] = "ocean", [LAND] = "land", [LAND_ICE] = "landice", [SEA_ICE] = "seaice"};
    Word type = choice(file, "surface_type", "", "ocean land landice seaice");
    while (strcmp(type.text, types[c->surface]) != 0)
        c->surface++;
    read_surface_heat(file, c);
    read_surface_moisture(file, c);
    read_surface_wind(file, c);
}

Case dephy_case(const char *path, Flags *flags, const Settings *sweeps)
{
    CaseFile file = case_file_open(path, flags, sweeps);
    Case c = {.name = text("%s", text_attribute(&file, "case", path).text)};
    read_dates(&file, &c);
    refuse_unknown_switches(&file);
    read_initial_state(&file, &c);
    read_large_scale(&file, &c);
    read_radiation(&file, &c);
    read_surface(&file, &c);
    case_file_close(&file, &flags->settings);
    return c;
}
