/* Runs the grouped parts (compose/grouping.c) with like columns in each vector. */
#ifndef GRIDDED_COMP_CPU_GROUPING_H
#define GRIDDED_COMP_CPU_GROUPING_H

#include "gridded_comp/cpu/adjoint.h"
#include "gridded_comp/cpu/stages.h"

static void find_likeness(const colphys *h, Step step, real *tile, int64_t group)
{
    const Field *fields[2 * MAX_SCHEME_FIELDS];
    Profile column[2 * MAX_SCHEME_FIELDS];
    real options[2 * (MAX_SCHEME_TUNABLES + 1)];
    for (const Part *part = h->parts + h->first_grouped; part < h->parts + h->end_grouped; part++) {
        if (!cp_finds_likeness(part))
            continue;
        step.tables = part->tables;
        cp_list_pass_fields(h, part, 0, 0, fields);
        aim_at_group(h, part, fields, tile, group, column, options);
        part->scheme->functions[cp_width(h) > 1 ? TANGENT : NO_DERIVATIVE][h->cpu->target][0](column, options, step, 1);
    }
}

/* A column's rank is the number that go before it: those with a larger likeness, or an equal one and a lower number.
 * Returns whether any column changes its group. */
static bool sort_columns(const colphys *h, const real *groups, int count, int *order, int *ranks)
{
    real keys[MOST_SORTED / LANES];
    for (int group = 0; group < count; group++)
        keys[group] = groups[group * h->tile_rows + h->likeness->first_row];
    bool moves = false;
    for (int group = 0; group < count; group++) {
        real own = keys[group], before = spread(K(0));
        for (int other = 0; other < count; other++) {
            real found = spread(K(0));
            UNROLL
            for (int lane = 0; lane < LANES; lane++) {
                real key = spread(LANE(keys[other], lane));
                found += choose(other < group ? key >= own : key > own, 1, 0);
            }
            before += found;
        }
        for (int lane = 0; lane < LANES; lane++) {
            int place = (int)LANE(before, lane);
            for (int earlier = 0; earlier < lane; earlier++)
                place += LANE(own, earlier) == LANE(own, lane);
            ranks[group * LANES + lane] = place;
            order[place] = group * LANES + lane;
            moves |= place / LANES != group;
        }
    }
    return moves;
}

/* Column i receives column source[i], in up to LANES rows. In between, each column's rows are one vector. */
KERNEL void reorder_rows(real *first, int64_t group_step, int count, const int *source, const int rows)
{
    real by_column[MOST_SORTED], square[LANES];
    for (int group = 0; group < count; group++) {
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = first[group * group_step + (i < rows ? i : 0)];
        transpose(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            by_column[group * LANES + i] = square[i];
    }
    for (int group = 0; group < count; group++) {
        UNROLL
        for (int i = 0; i < LANES; i++)
            square[i] = by_column[source[group * LANES + i]];
        transpose(square);
        UNROLL
        for (int i = 0; i < LANES; i++)
            if (i < rows)
                first[group * group_step + i] = square[i];
    }
}

static void reorder_fields(const colphys *h, real *groups, int count, const int *source, bool entering)
{
    for (const Field *field = h->fields; field < h->fields + h->field_count; field++) {
        if (!field->grouped.used || !(entering ? field->grouped.enters : field->grouped.outlasts))
            continue;
        int row = 0;
        for (; row + LANES <= field->rows; row += LANES)
            reorder_rows(groups + field->first_row + row, h->tile_rows, count, source, LANES);
        if (row < field->rows)
            reorder_rows(groups + field->first_row + row, h->tile_rows, count, source, field->rows - row);
    }
}

/* For at most MOST_SORTED columns. */
static void run_grouped_parts(const colphys *h, Step step, real *tile, Span groups)
{
    real *first = tile + groups.first * h->tile_rows;
    int count = (int)groups.count, order[MOST_SORTED], ranks[MOST_SORTED];
    bool sorts = h->likeness && LANES > 1 && count > 1;
    for (int i = 0; sorts && i < count; i++)
        find_likeness(h, step, tile, groups.first + i);
    sorts = sorts && sort_columns(h, first, count, order, ranks);
    if (sorts)
        reorder_fields(h, first, count, order, true);
    if (cp_derivative(h) == ADJOINT)
        run_adjoints(h, step, tile, groups);
    else
        run_groups(h, h->first_grouped, h->end_grouped, step, tile, groups);
    if (sorts)
        reorder_fields(h, first, count, ranks, false);
}

#endif
