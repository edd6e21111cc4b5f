/* Around the stages of one group of lanes: sets bad columns aside, checks the results, and settles what is stored. */
#ifndef GRIDDED_COMP_CPU_GUARD_H
#define GRIDDED_COMP_CPU_GUARD_H

#include "gridded_comp/compose/digits.h"
#include "gridded_comp/handle.h"

#include <string.h>

#define EACH_FIELD(field) for (const Field *field = h->fields; (field) < h->fields + h->field_count; (field)++)

static void keep_old_state(const colphys *h, real *group)
{
    EACH_FIELD(field)
        if (field->keeps_old && cp_stores(h, field))
            memcpy(group + field->first_old_row, group + field->first_row, field->rows * sizeof(real));
}

static mask out_of_range(const real *values, int rows, scalar least, scalar most)
{
    mask within = is_not((mask){0});
#pragma GCC unroll 8
    for (int row = 0; row < rows; row++)
        within &= (values[row] >= least) & (values[row] <= most);
    return is_not(within);
}

/* Marks the lanes with a bad input, and fills them from a good lane, so that no kernel meets a bad value.
 * Returns whether there is one. */
static bool set_bad_lanes_aside(const colphys *h, real *group)
{
    mask bad = {0};
    EACH_FIELD(field) {
        const real *values = group + field->first_row;
        if (!field->reads || field->repeats)
            continue;
        bad |= out_of_range(values, field->rows, field->least, field->most);
        for (int row = 1; field->spec.rising && row < field->rows; row++)
            bad |= field->spec.may_repeat ? values[row] < values[row - 1] : values[row] <= values[row - 1];
    }
    group[h->status->first_row] = choose(bad, K(COLPHYS_COLUMN_BAD_INPUT), 0);
    int good = 0;
    while (good < LANES && LANE(bad, good))
        good++;
    EACH_FIELD(field) {
        real *values = group + field->first_row;
        for (int row = 0; good < LANES && any(bad) && field->reads && !field->repeats && row < field->rows; row++)
            values[row] = choose(bad, LANE(values[row], good), values[row]);
    }
    return good < LANES;
}

/* Returns the first value of the state that is out of range, in the lanes whose status is still 0. */
static Fault check_results(const colphys *h, const real *group, Span span, real *status)
{
    Fault first = {NO_REFUSAL};
    const mask judged = *status == 0;
    EACH_FIELD(field) {
        const real *values = group + field->first_row;
        const scalar least = (scalar)field->info.minimum, most = (scalar)field->info.maximum;
        if (!cp_is_state(field))
            continue;
        mask bad = judged & out_of_range(values, field->rows, least, most);
        *status = choose(bad, K(COLPHYS_COLUMN_BAD_RESULT), *status);
        for (int lane = 0; any(bad) && lane < span.count; lane++) {
            for (int row = 0; LANE(bad, lane) && row < field->rows; row++) {
                scalar value = LANE(values[row], lane);
                if (!(value >= least && value <= most))
                    first = cp_earlier(first, (Fault){REFUSAL(span.first + lane, field - h->fields, row), value});
            }
        }
    }
    return first;
}

/* Skipped lanes get their old state back, and exports of 0. State that `adds` is turned into its change. */
static void settle(const colphys *h, real *group, mask skipped, scalar dt)
{
    EACH_FIELD(field) {
        real *values = group + field->first_row;
        const real *old = group + field->first_old_row;
        if (!cp_stores(h, field) || field == h->status)
            continue;
        if (field->adds) {
            const real *tendency = group + field->tendency->first_row;
            for (int row = 0; row < field->rows; row++)
                values[row] = choose(skipped, 0, change_in_step(old[row], values[row], tendency[row], dt));
        } else {
            for (int row = 0; any(skipped) && row < field->rows; row++)
                values[row] = choose(skipped, field->reads ? old[row] : spread(K(0)), values[row]);
        }
    }
}

#endif
