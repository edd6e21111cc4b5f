/* The kernels' ordinary numbers and operations, moved into a namespace to make way for numbers with derivatives.
 * Every value comes from these, so that it has the bits of an ordinary run. */
#ifndef GRIDDED_COMP_DERIVATIVES_PLAIN_H
#define GRIDDED_COMP_DERIVATIVES_PLAIN_H

#include "gridded_comp/derivatives/intrinsics.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

namespace plain
{
#include "kernels/elementary.h"

/* Some operations are macros in some back ends, so all get a name of their own here. */
#define AS_FUNCTION(name, expression, ...) \
    KERNEL real name(__VA_ARGS__) \
    { \
        return expression; \
    }
AS_FUNCTION(everywhere, spread(x), scalar x)
AS_FUNCTION(pick, choose(condition, a, b), mask condition, real a, real b)
AS_FUNCTION(least, minimum(a, b), real a, real b)
AS_FUNCTION(most, maximum(a, b), real a, real b)
AS_FUNCTION(multiply_add, fused(a, b, c), real a, real b, real c)
AS_FUNCTION(size, absolute(x), real x)
AS_FUNCTION(root, square_root(x), real x)
AS_FUNCTION(inverse, reciprocal(x), real x)
AS_FUNCTION(share, ratio(a, b), real a, real b)
AS_FUNCTION(truncated, whole_part(x), real x)
AS_FUNCTION(as_exponent, shifted_left(x, places), real x, int places)
#undef AS_FUNCTION

KERNEL bool exists(Input profile)
{
    return is_bound(profile);
}
} // namespace plain

#undef spread
#undef fused
#undef lanes_minimum
#undef lanes_maximum
#undef absolute
#undef square_root
#undef ordinary_root
#undef reciprocal
#undef ratio
#undef whole_part
#undef shifted_left
#undef keep_rounding
#undef flat
#undef flat_at
#undef is_bound
#undef look_ahead
#undef look_ahead_at_rows

using plain::is_not;
using plain::mask;
using plain::scalar;
using plain::SumQueue;
using plain::TABLE_ROW_MULTIPLE;

/* Each target's numbers differ, so each has a namespace of its own. */
#define DERIVED DERIVED_FOR(TARGET)
#define DERIVED_FOR(target) DERIVED_NAMED(target)
#define DERIVED_NAMED(target) cp_##target
namespace DERIVED
{
typedef plain::real Value;
}

/* Kernels grow several times over with derivatives, so the compiler chooses which of their functions to inline. */
#ifdef __CUDACC__
#define OPERATION __device__ __forceinline__
using plain::Cache, plain::MAX_BLOCK, plain::WARP;
#else
#define OPERATION inline __attribute__((always_inline, unused))
#undef KERNEL
#define KERNEL static inline __attribute__((unused))
using plain::any;
#endif

#endif
