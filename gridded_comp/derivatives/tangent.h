/* Forward mode. The compiler includes this before a component, whose numbers then each carry a tangent. */
#ifndef GRIDDED_COMP_DERIVATIVES_TANGENT_H
#define GRIDDED_COMP_DERIVATIVES_TANGENT_H

#include "gridded_comp/derivatives/plain.h"

#define WITH_TANGENTS

namespace DERIVED
{
struct real {
    Value value, tangent;
    real() = default;
    OPERATION real(Value v, Value t) : value(v), tangent(t)
    {
    }
    OPERATION real(scalar constant) : value(plain::everywhere(constant)), tangent(plain::everywhere(0))
    {
    }
#ifndef __CUDACC__
    OPERATION explicit real(Value constant) : value(constant), tangent(plain::everywhere(0))
    {
    }
#endif
};

/* One row of a profile. Adding zero turns a tangent of -0 into 0, so that skipped work leaves no trace. */
struct Cell : real {
    plain::Profile values, tangents; /* from that row on */
    OPERATION Cell(plain::Profile v, plain::Profile t) : real(v[0], t[0]), values(v), tangents(t)
    {
    }
    OPERATION real operator=(const real &x) const
    {
        values[0] = x.value;
        tangents[0] = x.tangent + K(0);
        return x;
    }
    OPERATION real operator=(const Cell &x) const
    {
        return *this = (const real &)x;
    }
};

/* The runner keeps a field's tangents as a field of their own. */
struct Input {
    plain::Input values, tangents;
    OPERATION real operator[](int row) const
    {
        return {values[row], tangents[row]};
    }
    OPERATION Input operator+(int rows) const
    {
        return {values + rows, tangents + rows};
    }
};

struct Profile {
    plain::Profile values, tangents;
    OPERATION Cell operator[](int row) const
    {
        return {values + row, tangents + row};
    }
    OPERATION Profile operator+(int rows) const
    {
        return {values + rows, tangents + rows};
    }
    OPERATION operator Input() const
    {
        return {values, tangents};
    }
};

#define is_bound(profile) plain::exists((profile).values)

OPERATION real sum(Value v, const real &a, const real &b)
{
    return {v, a.tangent + b.tangent};
}

OPERATION real difference(Value v, const real &a, const real &b)
{
    return {v, a.tangent - b.tangent};
}

OPERATION real quotient(Value v, const real &a, const real &b)
{
    return {v, plain::multiply_add(-v, b.tangent, a.tangent) / b.value};
}

OPERATION real picked(Value v, mask condition, const real &a, const real &b)
{
    return {v, plain::pick(condition, a.tangent, b.tangent)};
}

OPERATION real chain(Value v, const real &a, Value p)
{
    return {v, p * a.tangent};
}

OPERATION real chain_plus(Value v, const real &a, Value p, const real &c)
{
    return {v, plain::multiply_add(p, a.tangent, c.tangent)};
}

OPERATION real chain(Value v, const real &a, Value p, const real &b, Value q)
{
    return chain_plus(v, a, p, chain(v, b, q));
}

OPERATION real chain_plus(Value v, const real &a, Value p, const real &b, Value q, const real &c)
{
    return chain_plus(v, a, p, chain_plus(v, b, q, c));
}

OPERATION real at_level(Input profile, const real &level)
{
    return {plain::at_level(profile.values, level.value), plain::at_level(profile.tangents, level.value)};
}
} // namespace DERIVED

#include "gridded_comp/derivatives/rules.h"

namespace DERIVED
{
KERNEL void sum_table_rows(Profile out, const scalar *table, int width, const TableTerm *terms, int term_count,
                           const TableTerm *corners, int corner_count)
{
    TableTerm all[MAX_TABLE_TERMS];
    int count = multiply_out(all, terms, term_count, corners, corner_count);
    sum_plain_rows(out.values, table, width, all, count, &real::value);
    sum_plain_rows(out.tangents, table, width, all, count, &real::tangent);
}

/* The runner lays out the options as pairs already. */
template <class Options> OPERATION const Options &options_from(const void *pairs)
{
    return *(const Options *)pairs;
}
} // namespace DERIVED

#include "gridded_comp/derivatives/names.h"

#endif
