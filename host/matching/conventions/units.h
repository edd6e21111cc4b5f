/* Units and times as CF states them. The reader of single-column cases shares these. */
#ifndef COLPHYS_MATCHING_UNITS_H
#define COLPHYS_MATCHING_UNITS_H

#include "matching/matching.h"

/* A value in `from`, times `scale`, plus `offset`, is in `to`. Returns NULL, or why there is no such conversion.
 * Of the source, only `convert` is used. */
const char *find_conversion(const MatchSource *source, const char *from, const char *to, double *scale, double *offset);

typedef enum Calendar { GREGORIAN, JULIAN, NO_LEAP, ALL_LEAP, DAYS_360 } Calendar;

/* How times count, once they are scaled. */
typedef struct Clock {
    Calendar calendar;
    enum { IN_DAYS, IN_MONTHS, IN_DIGITS } counts; /* the last as in MATCH_DATE_UNIT */
    double into_month;                             /* days from the start of a month to where IN_MONTHS counts from */
} Clock;

bool is_time_unit(const char *unit);

/* A time in `unit`, times `scale`, plus `offset`, is on `clock`. Returns false if the unit or calendar is not CF's. */
bool parse_time_unit(const MatchSource *source, const char *unit, const char *calendar, double *scale, double *offset,
                     Clock *clock);

double calendar_day(Clock clock, double time); /* days since an origin that only the calendar decides */
double day_of_sun(Clock clock, double time);   /* days since 2000-01-01, for colphys_sun */
double days_between(Clock clock, double first, double last);
double day_of_year(double day);

#endif
