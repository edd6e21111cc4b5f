/* Checks input where it lies, in the order of its memory. */
#ifndef GRIDDED_COMP_CPU_CHECK_H
#define GRIDDED_COMP_CPU_CHECK_H

#include "gridded_comp/cpu/pack.h"

/* Lane by lane: how many values were outside the physical range, and whether any was refused. */
typedef struct {
    integer repaired;
    mask refused;
} Tally;

/* `count` runs, `apart` from each other, of `length` values, `step` from each other.
 * Each value must exceed the one at `above` from it, unless that is 0. */
typedef struct {
    int64_t first, length, step, count, apart, above;
} Runs;

/* Up to LANES values of a run; the lanes past its end get `filler`. */
KERNEL real load_rest(const void *data, int64_t at, int64_t step, int64_t length, bool native, scalar filler)
{
    real values = spread(filler);
    for (int lane = 0; lane < LANES && lane < length; lane++)
        LANE(values, lane) = load_one(data, at + lane * step, native);
    return values;
}

KERNEL void tally_runs(Tally *total, const Field *field, Runs runs, const bool native, const bool rising)
{
    void *data = field->view.data;
    const real least = spread(field->least), most = spread(field->most);
    const real least_physical = spread(field->least_physical), most_physical = spread(field->most_physical);
    const int64_t in_vectors = runs.step == 1 ? runs.length / LANES * LANES : 0;
    const int64_t ahead = runs.count > 1 ? runs_ahead(runs.length) * runs.apart : 0;
    Tally tally = *total;
    for (int64_t run = 0, start = runs.first; run < runs.count; run++, start += runs.apart) {
        for (int64_t i = 0; i < runs.length; i += LANES) {
            int64_t at = start + i * runs.step;
            real values = least, above = least;
            if (i < in_vectors) {
                prefetch(data, at + ahead, native);
                move_vector(data, at, native, &values, false);
                if (rising)
                    move_vector(data, at + runs.above, native, &above, false);
            } else {
                values = load_rest(data, at, runs.step, runs.length - i, native, field->most_physical);
                if (rising)
                    above = load_rest(data, at + runs.above, runs.step, runs.length - i, native, field->least_physical);
            }
            tally.repaired += ((values < least_physical) | (values > most_physical)) & 1;
            tally.refused |= is_not((values >= least) & (values <= most));
            if (rising)
                tally.refused |= values <= above;
        }
    }
    *total = tally;
}

static void tally_any_runs(Tally *tally, const Field *field, Runs runs)
{
    bool native = field->view.type == SCALAR_TYPE;
    if (runs.step == -1) {
        runs.first -= runs.length - 1;
        runs.step = 1;
    }
    if (runs.step == 1 && runs.apart == runs.length) {
        runs.length *= runs.count;
        runs.count = 1;
    }
    if (native && !runs.above)
        tally_runs(tally, field, runs, true, false);
    else
        tally_runs(tally, field, runs, native, runs.above != 0);
}

/* The span lies within one row of the grid. The top level of a rising field has nothing above it. */
static void tally_columns(Tally *tally, const Field *field, Span span)
{
    const colphys_view *view = &field->view;
    const int64_t down = view->level_stride, across = view->column_stride;
    const int skipped = field->spec.rising, levels = field->levels - skipped;
    if (field->spec.rising && !down)
        tally->refused = is_not((mask){0});
    for (int n = 0; n < view->extent; n++) {
        int64_t top = COLUMN_OFFSET(view, span.first) + n * view->extra_stride, first = top + skipped * down;
        if (skipped)
            tally_any_runs(tally, field, (Runs){top, span.count, across, 1});
        if (down == 1 || down == -1)
            tally_any_runs(tally, field, (Runs){first, levels, down, span.count, across, -skipped * down});
        else
            tally_any_runs(tally, field, (Runs){first, span.count, across, levels, down, -skipped * down});
    }
}

static Refusal find_refusal(const colphys *h, const Field *field, Span span)
{
    const colphys_view *view = &field->view;
    for (int64_t column = span.first; column < span.first + span.count; column++) {
        scalar previous = 0;
        for (int row = 0; row < field->rows; row++) {
            int64_t at = COLUMN_OFFSET(view, column) + ROW_OFFSET(view, field->levels, row);
            scalar value = load_one(view->data, at, view->type == SCALAR_TYPE);
            bool in_order = value > previous || (value == previous && field->spec.may_repeat);
            if (!(value >= field->least && value <= field->most) || (field->spec.rising && row && !in_order))
                return REFUSAL(column, field - h->fields, row);
            previous = value;
        }
    }
    return NO_REFUSAL;
}

static Refusal check_fields(colphys *h, Span span, bool repeating)
{
    Refusal first = NO_REFUSAL;
    for (Field *field = h->fields; field < h->fields + h->field_count; field++) {
        if (!field->reads || field->checked_on_gpu || field->repeats != repeating)
            continue;
        Tally tally = {0};
        int64_t end = span.first + span.count, row_length = field->view.row_length;
        for (Span run = {span.first, 0}; run.first < end; run.first += run.count) {
            run.count = row_length ? cp_least(end - run.first, row_length - run.first % row_length) : end - run.first;
            tally_columns(&tally, field, run);
        }
        Refusal refusal = any(tally.refused) ? find_refusal(h, field, span) : NO_REFUSAL;
        first = refusal < first ? refusal : first;
        int64_t repaired = 0;
        for (int lane = 0; lane < LANES; lane++)
            repaired += LANE(tally.repaired, lane);
        if (repaired) {
#pragma omp atomic
            field->info.repaired += repaired * (repeating ? h->columns : 1);
        }
    }
    return first;
}

static Refusal check(colphys *h, Span span)
{
    return check_fields(h, span, false);
}

static Refusal check_repeating(colphys *h)
{
    return check_fields(h, (Span){0, 1}, true);
}

#endif
