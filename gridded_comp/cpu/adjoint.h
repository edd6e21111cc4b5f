/* The adjoint of a step, for one group at a time. The step runs as usual, and saves the state that each scheme
 * overwrites. Then, from the last stage to the first, the tile is brought back to the start of the stage, and each of
 * the stage's items is recorded and rewound. So the tape is only as long as one item. */
#ifndef GRIDDED_COMP_CPU_ADJOINT_H
#define GRIDDED_COMP_CPU_ADJOINT_H

#include "gridded_comp/cpu/backward.h"
#include "gridded_comp/cpu/stages.h"

#include <omp.h>

static real *exchange_rows(const Field *field, real *tile, real *saved, bool restore)
{
    real *rows = tile + field->first_row;
    memcpy(restore ? rows : saved, restore ? saved : rows, field->rows * sizeof(real));
    return saved + field->rows;
}

/* Returns the end of what is saved. */
static real *exchange_state(const Part *part, real *tile, real *saved, bool restore)
{
    for (int i = 0; i < part->scheme->field_count; i++)
        if (cp_is_overwritten(part, i))
            saved = exchange_rows(part->fields[i], tile, saved, restore);
    for (int i = 0; i < part->carried_count; i++)
        saved = exchange_rows(part->carried[i].field, tile, saved, restore);
    return saved;
}

/* Of the pass that follows the first `passes`. */
static void adjoint_of_pass(const colphys *h, const Part *part, Step step, real *tile, int passes, Tape *tape,
                            real *spare)
{
    int stage = 0, pass = 0;
    for (int found = 0; found <= passes;) {
        if (cp_next_pass(part, stage, &pass, &step)) {
            found++;
        } else {
            stage++;
            pass = 0;
        }
    }
    const Field *fields[MAX_SCHEME_FIELDS];
    Profile column[MAX_SCHEME_FIELDS];
    real options[MAX_SCHEME_TUNABLES + 1];
    int option_ids[MAX_SCHEME_TUNABLES];
    cp_list_pass_fields(h, part, stage, pass, fields);
    aim_at_group(h, part, fields, tile, 0, column, options);
    for (int i = 0; i < part->scheme->tunable_count; i++) {
        const Field *twin = part->tunables[i]->sweep->twin;
        option_ids[i] = twin->in_use ? 1 + twin->first_row : 0;
    }
    tape->option_ids = option_ids;
    step.tables = part->tables;
    step.width = part->width;
    /* Backwards, since each chunk adds to the sums of those before it. */
    for (step.item = cp_stage_items(h, part, stage) - 1; step.item >= 0 && !tape->overruns; step.item--)
        adjoint_of_item(part->scheme->functions[ADJOINT][h->cpu->target][stage], column, options, step, tape, spare);
    tape->option_ids = NULL;
}

/* Leaves the state as it was before the step, and the results in the rows that follow the scratch. */
static void forward_and_back(const colphys *h, Step step, real *tile, Tape *tape)
{
    const int64_t group = 0;
    real *results = tile + h->first_saved_row, *spare = results + h->first_scratch_row, *saved[MAX_PARTS + 1];
    const int parts = h->part_count;
    int passes[MAX_PARTS] = {0};
    saved[0] = spare + h->first_saved_row;
    for (int i = 0; i < parts; i++) {
        saved[i + 1] = exchange_state(&h->parts[i], tile, saved[i], false);
        passes[i] = h->parts[i].active ? run_part(h, &h->parts[i], step, tile, group, ALL_PASSES) : 0;
    }
    memcpy(results, tile, h->first_scratch_row * sizeof(real));
    start_adjoints(h, tape, tile);
    for (int i = parts; i-- > 0;) {
        while (passes[i]-- > 0 && !tape->overruns) {
            exchange_state(&h->parts[i], tile, saved[i], true);
            run_part(h, &h->parts[i], step, tile, group, passes[i]);
            adjoint_of_pass(h, &h->parts[i], step, tile, passes[i], tape, spare);
        }
        exchange_state(&h->parts[i], tile, saved[i], true);
    }
}

static void run_with_adjoint(const colphys *h, Step step, real *tile, Tape *tape)
{
    while (!tape->failed) {
        forward_and_back(h, step, tile, tape);
        if (!tape->overruns) {
            memcpy(tile, tile + h->first_saved_row, h->first_scratch_row * sizeof(real));
            take_adjoints(h, tape, tile);
            return;
        }
        cp_lengthen_tape(tape);
    }
}

static void swap_with_first_group(const colphys *h, real *tile, int64_t group)
{
    for (const Field *field = h->fields; group > 0 && field < h->fields + h->field_count; field++) {
        real *first = tile + field->first_row, *own = first + group * field->rows_between_groups;
        for (int row = 0; own != first && row < field->rows; row++) {
            real kept = first[row];
            first[row] = own[row];
            own[row] = kept;
        }
    }
}

/* The tape numbers the rows of the first group, so each group takes its turn there. */
static void run_adjoints(const colphys *h, Step step, real *tile, Span groups)
{
    for (int64_t group = groups.first; group < groups.first + groups.count; group++) {
        swap_with_first_group(h, tile, group);
        run_with_adjoint(h, step, tile, &h->tapes[omp_get_thread_num()]);
        swap_with_first_group(h, tile, group);
    }
}

#endif
