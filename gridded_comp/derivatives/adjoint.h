/* Reverse mode. The compiler includes this before a component, whose operations then go on a tape. All lanes take the
 * same path through a kernel, so one tape serves them all. */
#ifndef GRIDDED_COMP_DERIVATIVES_ADJOINT_H
#define GRIDDED_COMP_DERIVATIVES_ADJOINT_H

#include "gridded_comp/derivatives/plain.h"
#include "gridded_comp/derivatives/tape.h"

#undef UNROLL
#define UNROLL

namespace DERIVED
{
struct real {
    Value value;
    int id;
    real() = default;
    OPERATION real(Value v, int i) : value(v), id(i)
    {
    }
    OPERATION real(scalar constant) : value(plain::everywhere(constant)), id(0)
    {
    }
    OPERATION explicit real(Value constant) : value(constant), id(0)
    {
    }
};

OPERATION int row_of(plain::Input place)
{
    return (int)(place - (plain::Input)cp_tape->tile);
}

static __attribute__((noinline, unused)) void note_store(plain::Input place, int id)
{
    Tape *tape = cp_tape;
    int row = row_of(place);
    tape->ids[row] = id;
    if (!tape->is_written[row])
        tape->written[tape->written_count++] = row;
    tape->is_written[row] = true;
}

struct Input {
    plain::Input values;
    OPERATION real operator[](int row) const
    {
        return {values[row], cp_tape->ids[row_of(values + row)]};
    }
    OPERATION Input operator+(int rows) const
    {
        return {values + rows};
    }
};

/* One row of a profile. */
struct Cell : real {
    plain::Profile place;
    OPERATION explicit Cell(plain::Profile row) : real(Input{row}[0]), place(row)
    {
    }
    OPERATION real operator=(const real &x) const
    {
        *place = x.value;
        note_store(place, x.id);
        return x;
    }
    OPERATION real operator=(const Cell &x) const
    {
        return *this = (const real &)x;
    }
};

struct Profile {
    plain::Profile values;
    OPERATION Cell operator[](int row) const
    {
        return Cell(values + row);
    }
    OPERATION Profile operator+(int rows) const
    {
        return {values + rows};
    }
    OPERATION operator Input() const
    {
        return {values};
    }
};

#define is_bound(profile) plain::exists((profile).values)

OPERATION int keep_partial(Tape *tape, int operand, Value partial)
{
    int index = tape->partial_count;
    tape->partial_count += operand != 0;
    ((Value *)tape->partials)[index] = partial;
    return index;
}

/* A kernel cannot stop halfway, and a call from here would cost it all its registers. So a full tape starts again, and
 * the runner repeats the work with a longer one. */
OPERATION int append(Tape *tape, TapeEntry operation)
{
    int id = tape->count++;
    tape->operations[id] = operation;
    if (__builtin_expect(tape->count == tape->capacity, false)) {
        tape->overruns++;
        cp_clear_tape(tape);
    }
    return id;
}

/* Each returns the id of the result. Work on constants is not recorded. */
static __attribute__((noinline, unused)) int record(int a, Value p, int b, Value q, int c)
{
    if (!(a | b))
        return c;
    Tape *tape = cp_tape;
    int first = keep_partial(tape, a, p), second = keep_partial(tape, b, q);
    return append(tape, {a, first, b, second, c});
}

static __attribute__((noinline, unused)) int record(int a, Value p, int c)
{
    if (!a)
        return c;
    Tape *tape = cp_tape;
    return append(tape, {a, keep_partial(tape, a, p), 0, 0, c});
}

static __attribute__((noinline, unused)) int record_sum(int a, int sign, int c)
{
    return !a ? c : !c && sign == PARTIAL_ONE ? a : append(cp_tape, {a, sign, 0, 0, c});
}

static __attribute__((noinline, unused)) int record_choice(mask condition, int a, int b)
{
    if (a == b || !any(is_not(condition)))
        return a;
    const Value weight = plain::pick(condition, plain::everywhere(1), plain::everywhere(0));
    return any(condition) ? record(a, weight, b, 1 - weight, 0) : b;
}

OPERATION real sum(Value v, const real &a, const real &b)
{
    return {v, record_sum(a.id, PARTIAL_ONE, b.id)};
}

OPERATION real difference(Value v, const real &a, const real &b)
{
    return {v, record_sum(b.id, PARTIAL_MINUS_ONE, a.id)};
}

/* In two steps, as v / b may overflow where the derivative does not. */
OPERATION real quotient(Value v, const real &a, const real &b)
{
    return {v, record(record(b.id, -v, a.id), 1 / b.value, 0)};
}

OPERATION real picked(Value v, mask condition, const real &a, const real &b)
{
    return {v, record_choice(condition, a.id, b.id)};
}

OPERATION real chain(Value v, const real &a, Value p)
{
    return {v, record(a.id, p, 0)};
}

OPERATION real chain_plus(Value v, const real &a, Value p, const real &c)
{
    return {v, record(a.id, p, c.id)};
}

OPERATION real chain(Value v, const real &a, Value p, const real &b, Value q)
{
    return {v, record(a.id, p, b.id, q, 0)};
}

OPERATION real chain_plus(Value v, const real &a, Value p, const real &b, Value q, const real &c)
{
    return {v, record(a.id, p, b.id, q, c.id)};
}
} // namespace DERIVED

#include "gridded_comp/derivatives/rules.h"

namespace DERIVED
{
KERNEL real at_level(Input profile, const real &level)
{
    real found = profile[(int)LANE(level.value, 0)];
    for (int lane = 1; lane < LANES; lane++)
        if (LANE(level.value, lane) != LANE(level.value, lane - 1))
            found = choose(level == LANE(level.value, lane), profile[(int)LANE(level.value, lane)], found);
    return found;
}

/* Each term's row of the table is fetched as a sum of that term alone. */
KERNEL void sum_table_rows(Profile out, const scalar *table, int width, const TableTerm *terms, int term_count,
                           const TableTerm *corners, int corner_count)
{
    TableTerm all[MAX_TABLE_TERMS];
    int count = multiply_out(all, terms, term_count, corners, corner_count);
    for (int i = 0; i < width; i++)
        out[i] = 0;
    for (int t = 0; t < count; t++) {
        const TableTerm alone = {all[t].row, 1};
        if (all[t].weight.id)
            sum_plain_rows(out.values, table, width, &alone, 1, &real::value);
        for (int i = 0; i < width && all[t].weight.id; i++)
            out[i] = chain_plus(out.values[i], all[t].weight, out.values[i], out[i]);
    }
    sum_plain_rows(out.values, table, width, all, count, &real::value);
}

template <class Options> OPERATION Options options_from(const void *values)
{
    Options options;
    for (int i = 0; i < (int)(sizeof(Options) / sizeof(real)) - 1; i++)
        ((real *)&options)[i] = {((const Value *)values)[i], cp_tape->option_ids[i]};
    return options;
}
} // namespace DERIVED

#include "gridded_comp/derivatives/names.h"

#endif
