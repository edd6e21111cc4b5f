/* Where the sun comes from: a cosine or an angle, an instant, a mean over a period, or the library's own clock. */
#include "common/constants.h"
#include "matching/job.h"

#include <math.h>
#include <string.h>

/* So colphys describes its own solar_irradiance, which is for the date. CF's is for 1 au. */
#define OWN_IRRADIANCE "Sunlight at the top"

static void set_time(MatchJob *job, Quantity *time)
{
    double day;
    if (!parse_time_unit(job->source, job_text(job, "days since %s", time->constant), "", &(double){0}, &day,
                         &job->clock))
        job_fail(job, COLPHYS_ERROR_USAGE, "--set time needs a date in UTC, such as 2020-06-21T12:00, not '%s'",
                 time->constant);
    fill(job, time, day);
    time->searched = true;
    time->evidence = BY_SET;
}

static bool read_clock(const MatchJob *job, const Variable *variable, const char *calendar, Reading *reading,
                       Clock *clock)
{
    return parse_time_unit(job->source, variable->units, calendar, &reading->scale, &reading->offset, clock);
}

/* Without `insist`, a time that is ambiguous or not CF's counts as absent. */
static bool use_time(MatchJob *job, bool insist)
{
    Quantity *time = job_quantity(job, "time");
    if (time->constant && !time->used)
        set_time(job, time);
    if (time->used || !time->ingredient || !(insist ? search : search_if_plain)(job, time))
        return time->used;
    const Variable *variable = source_of(job, time);
    time->used = read_clock(job, variable, variable->calendar, time->readings, &job->clock);
    if (!time->used && insist)
        job_refuse(job,
                   "cannot place the sun: '%s' is not a CF time (units \"%s\", calendar \"%s\"); use "
                   "--units %s='days since Y-M-D', --set time=Y-M-DTh:m, or --set cos_solar_zenith_angle=VALUE",
                   variable->name, variable->units, variable->calendar, variable->saved->name);
    return time->used;
}

static bool use_time_and_place(MatchJob *job)
{
    Quantity *time = job_quantity(job, "time"), *lat = job_quantity(job, "lat"), *lon = job_quantity(job, "lon");
    return (time->constant || search(job, time)) && search(job, lat) && search(job, lon) && use_time(job, true) &&
           use(job, "lat") && use(job, "lon");
}

/* ---- Means over time (CF section 7.3) ---- */

typedef enum Sampling { UNSTATED, INSTANT, MEAN } Sampling;

static Sampling stated_sampling(const MatchJob *job)
{
    const MatchVariable *profile = job->profile >= 0 ? job->variables[job->profile].saved : NULL;
    const Quantity *temperature = job_used(job, "temperature");
    profile = temperature && temperature->reading_count ? source_of(job, temperature)->saved : profile;
    if (!profile)
        return UNSTATED;
    if (strncmp(match_attribute(profile, "GRIB_stepType"), "avg", 3) == 0)
        return MEAN;
    const char *methods = match_attribute(profile, "cell_methods"), *at = strstr(methods, "time:");
    at = at ? at : strstr(methods, "Time:");
    while (at && *at && at[strcspn(at, ": ")] == ':') /* "time: area: mean" */
        at += strcspn(at, ":") + 1, at += strspn(at, " ");
    if (at)
        return strncmp(at, "point", 5) == 0 ? INSTANT : MEAN;
    return has_mark(job, "nsteph") ? INSTANT : UNSTATED; /* CAM gives bounds to its instants too */
}

static bool use_bounds(MatchJob *job, const Quantity *time)
{
    Quantity *bounds = job_quantity(job, "time_bounds");
    const Variable *middle = source_of(job, time);
    const char *name = bounds->map       ? bounds->map
                       : *middle->bounds ? middle->bounds
                                         : job_text(job, "%s_bnds", middle->name);
    int index = variable_named(job, job_text(job, "%s:%s", middle->saved->origin, name));
    index = index >= 0 ? index : variable_named(job, name);
    index = index >= 0 || bounds->map ? index : variable_named(job, job_text(job, "%s_bounds", middle->name));
    const Variable *variable = index >= 0 ? &job->variables[index] : NULL;
    int axis = variable ? variable->rank - 1 : -1; /* xarray's concat and where repeat the bounds along the grid */
    while (axis >= 0 &&
           (length_of(job, variable->dimensions[axis]) != 2 || axis_of(middle, variable->dimensions[axis]) >= 0 ||
            is_horizontal(job, variable->dimensions[axis])))
        axis--;
    if (axis < 0)
        return false;
    bounds->readings[0] = time->readings[0];
    bounds->readings[0].variable = index, bounds->readings[0].band_axis = axis;
    job->bounds_clock = job->clock;
    const char *calendar = *variable->calendar ? variable->calendar : middle->calendar;
    bounds->reading_count = bounds->stack_count = 1;
    bounds->field.extent = 2;
    bounds->evidence = BY_RECIPE;
    return bounds->used = !is_time_unit(variable->units) ||
                          read_clock(job, variable, calendar, bounds->readings, &job->bounds_clock);
}

/* The least distance between times [days], or 0 if there is only one. */
static double spacing(MatchJob *job, const Quantity *time)
{
    const Reading *reading = time->readings;
    const Variable *variable = source_of(job, time);
    if (!is_coordinate(job, variable) || length_of(job, variable->dimensions[0]) < 2)
        return 0;
    const double *values = read_whole(job, reading->variable);
    double least = INFINITY;
    for (int64_t i = 1; i < length_of(job, variable->dimensions[0]); i++)
        least = fmin(least, days_between(job->clock, values[i - 1] * reading->scale + reading->offset,
                                         values[i] * reading->scale + reading->offset));
    return isfinite(least) ? least : 0;
}

/* Returns whether the sun is a mean. */
static bool plan_period(MatchJob *job)
{
    Quantity *time = job_quantity(job, "time"), *period = job_quantity(job, "averaging_period");
    job->period_before = 0.5;
    if (is_flagged(period))
        return use(job, "averaging_period") && (!period->constants || period->constants[0] > 0);
    Sampling sampling = stated_sampling(job);
    if (!time->reading_count || (sampling == INSTANT && !is_flagged(job_quantity(job, "time_bounds"))))
        return false;
    if (use_bounds(job, time))
        return true;
    double days = spacing(job, time);
    if (sampling == UNSTATED && days >= 1)
        job_note(job, WARNING,
                 "the times are a day or more apart, and the sun is that of each instant; for means, use --set "
                 "averaging_period=SECONDS");
    if (sampling == UNSTATED)
        return false;
    if (days == 0)
        job_refuse(job, "the input is a mean over time, but lacks the time bounds that the sun needs; add them, or use "
                        "--set averaging_period=SECONDS (0 for the instant)");
    fill(job, period, days * DAY);
    if (*match_attribute(job->variables[job->profile].saved, "GRIB_stepType"))
        job->period_before = 0; /* GRIB dates a mean by its start */
    job_note(job, WARNING, "the input is a mean without time bounds; assumed a period of %g days %s each time", days,
             job->period_before > 0 ? "around" : "from");
    return true;
}

/* ---- The plan ---- */

static bool is_for_1_au(const MatchJob *job, const Quantity *irradiance, bool placed)
{
    const Variable *variable = source_of(job, irradiance);
    return (strcmp(variable->standard_name, "solar_irradiance") == 0 &&
            strncmp(variable->long_name, OWN_IRRADIANCE, strlen(OWN_IRRADIANCE)) != 0) ||
           (placed && strcmp(variable->name, "total_solar_irradiance") == 0);
}

/* `placed` by time and place; else the default is scaled only beside a model's own cosine. */
static void plan_irradiance(MatchJob *job, Quantity *irradiance, const Quantity *cosine, bool placed)
{
    if (irradiance->used) {
        job->irradiance_at_1_au = irradiance->reading_count && is_for_1_au(job, irradiance, placed);
        if (!job->irradiance_at_1_au)
            return;
        bool dated = use_time(job, false);
        job_note(job, dated ? REMARK : ASSUMPTION,
                 "'%s' is the sunlight at 1 au, and is %s; where it is -1, the default stands in",
                 source_of(job, irradiance)->name, dated ? "scaled to the date" : "used as it is, for want of a date");
    } else if (placed || (cosine->used && cosine->evidence < BY_OWN_NAME && use_time(job, false))) {
        fill(job, irradiance, irradiance->field.initial);
        job->irradiance_at_1_au = true;
        job_note(job, ASSUMPTION, "assumed solar_irradiance: %g W m-2 at 1 au, scaled to the date",
                 irradiance->field.initial);
    }
}

/* The component `sun` keeps the time. Our output holds its clock, and any other input starts it from `time`. */
static void plan_clock(MatchJob *job)
{
    Quantity *day = job_quantity(job, "clock_day"), *total = job_quantity(job, "total_solar_irradiance");
    Quantity *irradiance = job_quantity(job, "solar_irradiance");
    job_note(job, REMARK, "the sun follows the day, from %s", day->used ? "clock_day and clock_seconds" : "time");
    if (day->used)
        return;
    if (!use_time_and_place(job))
        job_refuse(job, "the component sun needs time, lat and lon; use --map time=VARIABLE, or --set time=Y-M-DTh:m");
    compute(day);
    compute(job_quantity(job, "clock_seconds"));
    if (!total->used && use(job, "solar_irradiance")) {
        job->irradiance_at_1_au = irradiance->reading_count && is_for_1_au(job, irradiance, true);
        compute(total);
    }
}

/* The season, for the default ozone. */
static void plan_season(MatchJob *job)
{
    Quantity *season = job_quantity(job, "day_of_year");
    if (!season || season->used || !job_used(job, "lat") || job_used(job, "o3_vmr") || job_used(job, "o3_mmr") ||
        !use_time(job, false))
        return;
    compute(season);
    const Quantity *time = job_used(job, "time");
    if (time->reading_count && !job_used(job, "averaging_period") && stated_sampling(job) != INSTANT)
        use_bounds(job, time);
}

bool plan_sun(MatchJob *job)
{
    if (job_quantity(job, "clock_day")) {
        plan_clock(job);
        return true;
    }
    Quantity *cosine = job_quantity(job, "cos_solar_zenith_angle"), *irradiance = job_quantity(job, "solar_irradiance");
    bool may_follow = cosine && job->request->dt > 0 && job->components == job->request->components;
    if (may_follow && !is_flagged(cosine) && variable_named(job, "clock_day") >= 0)
        return false;
    bool placed = false;
    if (wants(job, cosine, "solar_zenith_angle") && !is_flagged(job_quantity(job, "time")) &&
        use(job, "solar_zenith_angle")) {
        compute(cosine);
    } else if (wants(job, cosine, "time") && use_time_and_place(job)) {
        bool mean = plan_period(job);
        if (may_follow && !mean)
            return false;
        compute(cosine);
        placed = true;
        job_note(job, REMARK, "the sun is computed from time, latitude and longitude%s",
                 mean ? ", as a mean over the input's period" : "");
    }
    if (cosine && is_input(irradiance))
        plan_irradiance(job, irradiance, cosine, placed);
    plan_season(job);
    return true;
}
