/* Computes the sun, and the fields that were given in another form. */
#include "common/constants.h"
#include "matching/job.h"

#include <math.h>
#include <string.h>

#define YEAR 365.25      /* days */
#define SHORT_PERIOD 0.1 /* days; the mean cosine serves for less */
#define ZONAL_PERIOD 5   /* days; over more whole days than this, longitude makes no difference to the sun */

static double *computed(const MatchJob *job, const char *name)
{
    const Quantity *quantity = job_used(job, name);
    return quantity && quantity->evidence == COMPUTED ? quantity->values : NULL;
}

static const double *values_of(const MatchJob *job, const char *name)
{
    const Quantity *quantity = job_used(job, name);
    return quantity ? quantity->values : NULL;
}

/* ---- The sun ---- */

typedef struct Period {
    double first, days; /* since 2000-01-01, and its length */
} Period;

typedef struct Times {
    const double *time, *bounds, *seconds;
    bool climatology;
} Times;

static Period period_of(MatchJob *job, const Times *times, int64_t c)
{
    Period period = {day_of_sun(job->clock, times->time[c]), times->seconds ? times->seconds[c] / DAY : 0};
    period.first -= job->period_before * period.days;
    if (times->bounds) {
        const double *ends = times->bounds + 2 * c;
        period = (Period){day_of_sun(job->bounds_clock, fmin(ends[0], ends[1])),
                          days_between(job->bounds_clock, ends[0], ends[1])};
    }
    /* Years repeat. A climatology's bounds run from the start of its season in one year to the end in another. */
    if (period.days > YEAR + 1)
        period.days = round(times->climatology ? fmod(period.days - 2, YEAR) + 2 : YEAR);
    if (!(fabs(period.first) < 1e9 && period.days >= 0))
        job_refuse(job, "the time of %s is no date, or its period is negative; --set time=Y-M-DTh:m replaces it",
                   name_column(job, c));
    return period;
}

static double distance_factor(double day)
{
    double factor;
    colphys_sun(day, 0, 0, &factor);
    return factor;
}

/* The cosine, and the factor on the sunlight at 1 au. A long mean is slow, and the same along a circle of latitude. */
typedef struct Sun {
    Period period;
    double lat, lon, cosine, factor;
} Sun;

/* The root mean square of the cosine in daylight, over its mean. */
static double spread_of_cosine(Period period, double lat, double lon)
{
    enum { SAMPLES = 48, STRIDE = 29 }; /* over many days, the stride spreads the hours evenly among them */
    double count = 0, sum = 0, squares = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double offset = (i + 0.5) / SAMPLES * period.days;
        offset = period.days > 1 ? floor(offset) + (i * STRIDE % SAMPLES + 0.5) / SAMPLES : offset;
        double cosine = fmax(colphys_sun(period.first + offset, lat, lon, NULL), 0);
        count += cosine > 0, sum += cosine, squares += cosine * cosine;
    }
    return sum > 0 ? sqrt(count * squares) / sum : 1;
}

/* One sun stands for a period, with its exact mean sunlight. The mean cosine of the day would reflect too much, and
 * that weighted by sunlight too little (Cronin 2014). The root mean square lies between them. */
static void move_sun(Sun *sun, Period period, double lat, double lon)
{
    lon = period.days > ZONAL_PERIOD && period.days == round(period.days) ? 0 : lon;
    if (period.first == sun->period.first && period.days == sun->period.days && lat == sun->lat && lon == sun->lon)
        return;
    *sun = (Sun){period, lat, lon};
    sun->cosine = period.days > 0 ? colphys_sun_mean(period.first, period.first + period.days, lat, lon, &sun->factor)
                                  : colphys_sun(period.first, lat, lon, &sun->factor);
    if (period.days > SHORT_PERIOD && sun->cosine > 0) {
        double spread = fmin(spread_of_cosine(period, lat, lon), 1 / sun->cosine);
        sun->cosine *= spread, sun->factor /= spread;
    }
}

void compute_sun(MatchJob *job)
{
    double *cosine = computed(job, "cos_solar_zenith_angle"), *season = computed(job, "day_of_year");
    double *day = computed(job, "clock_day"), *seconds = computed(job, "clock_seconds");
    double *total = computed(job, "total_solar_irradiance");
    const double *angle = values_of(job, "solar_zenith_angle"), *lat = values_of(job, "lat"),
                 *lon = values_of(job, "lon");
    for (int64_t c = 0; cosine && angle && c < job->count; c++)
        cosine[c] = cos(angle[c] * RADIANS_PER_DEGREE);
    const Quantity *time = job_used(job, "time"), *irradiance = job_used(job, "solar_irradiance");
    for (int64_t c = 0; irradiance && job->irradiance_at_1_au && c < job->count; c++)
        if (irradiance->values[c] == -1) /* CAM's sign that it is not in use */
            irradiance->values[c] =
                job_quantity(job, total ? "total_solar_irradiance" : "solar_irradiance")->field.initial;
    if (!time || !time->ingredient)
        return;
    const Times times = {time->values, values_of(job, "time_bounds"), values_of(job, "averaging_period"),
                         time->reading_count && *match_attribute(source_of(job, time)->saved, "climatology")};
    Sun sun = {.lat = NAN};
    for (int64_t c = 0; c < job->count; c++) {
        if (job->rejected[c])
            continue;
        Period period = period_of(job, &times, c);
        double middle = period.first + period.days / 2;
        if (cosine && !angle) {
            move_sun(&sun, period, lat[c], lon[c]);
            cosine[c] = sun.cosine;
        }
        if (season)
            season[c] = day_of_year(middle);
        if (day)
            day[c] = floor(middle), seconds[c] = round((middle - day[c]) * DAY);
        if (!irradiance)
            continue;
        double *sunlight = &irradiance->values[c];
        if (total)
            total[c] = job->irradiance_at_1_au ? *sunlight : *sunlight / distance_factor(middle);
        else if (job->irradiance_at_1_au)
            *sunlight *= cosine && !angle ? sun.factor : distance_factor(middle);
        else if (cosine && !angle && period.days > 0)
            *sunlight *= sun.factor / distance_factor(middle); /* the sunlit share */
    }
}

/* ---- Other forms ---- */

static void convert(const MatchJob *job, Quantity *quantity, Air air)
{
    const Form *form = quantity->form;
    const double *given = form->ingredient ? values_of(job, form->ingredient) : quantity->values;
    const double *interfaces = values_of(job, "pressure_hl"), *middles = values_of(job, "pressure");
    const double *layers = values_of(job, "temperature"), *edges = values_of(job, "temperature_hl");
    const double *q = values_of(job, "q"), *land = values_of(job, "land_fraction");
    int levels = job->layout.levels;
    for (int64_t c = 0; c < job->count; c++) {
        air.land_fraction = land ? land[c] : 0;
        if (quantity->field.shape == COLPHYS_SURFACE)
            quantity->values[c] = form->convert(given[c], &air);
        for (int k = 0; quantity->field.shape == COLPHYS_LAYERS && k < levels; k++) {
            int64_t i = c * levels + k, top = i + c;
            air.thickness = interfaces[top + 1] - interfaces[top];
            air.pressure = middles ? middles[i] : (interfaces[top] + interfaces[top + 1]) / 2;
            air.temperature = layers ? layers[i] : edges ? (edges[top] + edges[top + 1]) / 2 : NAN;
            air.q = q ? q[i] : 0;
            quantity->values[i] = k < job->above_ground[c] ? form->convert(given[i], &air) : NAN;
        }
    }
}

static void compute_layer_temperature(const MatchJob *job)
{
    const Quantity *temperature = job_used(job, "temperature");
    if (!temperature || temperature->evidence != COMPUTED || temperature->form)
        return;
    const double *p = values_of(job, "pressure_hl"), *t = values_of(job, "temperature_hl");
    double *layers = temperature->values;
    for (int64_t c = 0; c < job->count; c++, p++, t++)
        for (int k = 0; k < job->layout.levels; k++, p++, t++)
            *layers++ = (p[0] * t[0] + p[1] * t[1]) / (p[0] + p[1]);
}

void convert_forms(MatchJob *job)
{
    const Air air = {.gravity = colphys_constant("gravity"),
                     .r_dry = colphys_constant("r_dry"),
                     .kappa = colphys_constant("kappa"),
                     .vapour_mass_ratio = colphys_constant("vapour_mass_ratio"),
                     .water_molar_ratio = colphys_constant("radiation_vapour_mass_ratio"),
                     .standard_pressure = colphys_constant("standard_pressure"),
                     .stefan_boltzmann = colphys_constant("stefan_boltzmann")};
    compute_layer_temperature(job);
    for (const Form *form = match_forms; form->fields; form++)
        EACH_QUANTITY(quantity, job)
            if (quantity->used && quantity->form == form)
                convert(job, quantity, air);
    compute_interface_temperature(job);
}
