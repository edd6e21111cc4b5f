/* The component `sun`: a clock, and the sunlight that it gives each column. docs/science/sun.md gives the equations. */
#ifndef KERNELS_SUN_H
#define KERNELS_SUN_H

#include "kernels/scheme.h"
#include "kernels/store.h"
#include "kernels/sun/sunlight.h"

#define DAYS_PER_YEAR K(365.2425) /* in the Gregorian calendar */

// clang-format off
#define SUN_FIELDS(X) \
    X(lat, IMPORT, SHARED) \
    X(lon, IMPORT, SURFACE, "degrees_east", "Longitude", "longitude", .valid = {-720, 720}, DEFAULT(0), \
      .on_globe = {-180, 180}) \
    X(total_solar_irradiance, IMPORT, SURFACE, "W m-2", "Sunlight on a plane facing the sun, at 1 au", \
      .valid = {0, 9e4}, DEFAULT(1361)) \
    X(clock_day, STATE, SURFACE, "day", "Whole days since 2000-01-01 00:00 UTC", .valid = {-4e6, 4e6}, DEFAULT(0), \
      .on_globe = {9000, 9365}) \
    X(clock_seconds, STATE, SURFACE, "s", "Time since the start of clock_day", .valid = {-1e9, 1e9}, DEFAULT(0), \
      .on_globe = {0, 86400}) \
    X(clock_remainder, STATE, SURFACE, "s", "What rounding has left out of clock_seconds", .valid = {-1e3, 1e3}, \
      DEFAULT(0)) \
    X(cos_solar_zenith_angle, EXPORT, SHARED) \
    X(solar_irradiance, EXPORT, SHARED) \
    X(day_of_year, EXPORT, SURFACE, "day", "Time since the year began", .valid = {0, 367})

#define SUN_OPTIONS(X) \
    X(averaging, 1, "1", 0, 1, "Share of the step over which the sun is averaged; 0 gives the instant at its start")
// clang-format on

DECLARE_SCHEME(Sun, SUN_FIELDS, SUN_OPTIONS);

KERNEL real rounded_down(real x)
{
    real nearest = nearest_whole(x);
    return nearest - choose(nearest > x, 1, 0);
}

/* The same instant, with less than a day in its seconds. */
KERNEL Instant carry_days(Instant time)
{
    real days = rounded_down(time.seconds / SECONDS_PER_DAY);
    Instant carried = {time.day + days, fused(days, -SECONDS_PER_DAY, time.seconds)};
    return carried;
}

/* 0 at the start of 1 January, to within the day and a half by which leap years move the date. */
KERNEL real day_of_year(Instant time)
{
    real years = (time.day + time.seconds / SECONDS_PER_DAY) / DAYS_PER_YEAR;
    return DAYS_PER_YEAR * (years - rounded_down(years));
}

KERNEL void follow_sun(const SunColumn *c, const SunOptions *p, Step step)
{
    Instant given = {c->clock_day[0], c->clock_seconds[0]}, now = carry_days(given);
    Sunlight sun = mean_sunlight(now, p->averaging, step.dt, c->lat[0], c->lon[0]);
    report(c->cos_solar_zenith_angle, 0, sun.cosine);
    report(c->solar_irradiance, 0, sun.irradiance_factor * c->total_solar_irradiance[0]);
    report(c->day_of_year, 0, day_of_year(later(now, K(0.5) * p->averaging * step.dt)));

    Store seconds = {now.seconds, c->clock_remainder[0]};
    seconds = add_to_store(seconds, spread(step.dt), NO_LEAST_VALUE);
    now.seconds = seconds.value;
    Instant next = carry_days(now);
    c->clock_day[0] = next.day + 0;
    c->clock_seconds[0] = next.seconds + 0;
    c->clock_remainder[0] = seconds.remainder;
}

#endif
