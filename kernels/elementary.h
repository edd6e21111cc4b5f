/* The elementary functions that work on a number's bits, with IEEE operations alone. Each has a rule for its derivative
 * in gridded_comp/derivatives/rules.h. */
#ifndef KERNELS_ELEMENTARY_H
#define KERNELS_ELEMENTARY_H

#include "kernels/lanes.h"
#include "kernels/series.h"

#define MANTISSA_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)
/* Adding this number rounds to a whole number, which then sits in the sum's lowest bits. */
#define ROUNDER BY_PRECISION(K(0x1.8p23), K(0x1.8p52))
/* ln 2 in two parts; the first times a small whole number is exact. */
#define LN2_HIGH BY_PRECISION(K(0x1.62e4p-1), K(0x1.62e42feep-1))
#define LN2_LOW BY_PRECISION(K(1.4286068203094172e-6), K(1.9082149292705877e-10))
#define LARGEST_EXPONENT K(80)
/* Numerical floor: far below rounding, yet a product of three such factors is still a normal number. */
#define DEEPEST_DECAY K(BY_PRECISION(25, 80))

/* x 2^n, where `rounded` is ROUNDER + n. The result must be a normal number. */
KERNEL real doubled(real x, real rounded)
{
    return real_from_bits(bits_of(x) + bits_of(shifted_left(rounded, MANTISSA_BITS)));
}

/* e^x = scale (1 + excess), with scale a power of 2; |x| <= 87. */
typedef struct {
    real scale, excess;
} SplitExponential;

KERNEL SplitExponential split_exponential(real x)
{
    real rounded = keep_rounding(fused(x, K(1.44269504088896340736), ROUNDER + EXPONENT_BIAS));
    real doublings = rounded - (ROUNDER + EXPONENT_BIAS);
    real rest = fused(doublings, -LN2_LOW, fused(doublings, -LN2_HIGH, x));
    SplitExponential e = {shifted_left(rounded, MANTISSA_BITS), rest * exponential_slope(rest)};
    return e;
}

/* e^x, with x held within +-80, so that the result is never zero, subnormal or infinite. */
KERNEL real exponential(real x)
{
#if defined(HARDWARE_EXPONENTIAL) && !defined(COLPHYS_DOUBLE)
    return HARDWARE_EXPONENTIAL(clamp(x, -LARGEST_EXPONENT, LARGEST_EXPONENT));
#else
    SplitExponential e = split_exponential(clamp(x, -LARGEST_EXPONENT, LARGEST_EXPONENT));
    return fused(e.scale, e.excess, e.scale);
#endif
}

/* What is left after `depth` >= 0 e-foldings, e^-depth, and what is lost, 1 - e^-depth, without cancellation. */
typedef struct {
    real left, lost;
} Decay;

KERNEL Decay decay(real depth)
{
    SplitExponential e = split_exponential(-minimum(depth, DEEPEST_DECAY));
    Decay d = {fused(e.scale, e.excess, e.scale), fused(-e.scale, e.excess, 1 - e.scale)};
    return d;
}

/* x = 2^doublings (1 + excess), with the last factor within sqrt(2) of 1; x is positive and normal. */
typedef struct {
    real doublings, excess;
} SplitNumber;

KERNEL SplitNumber split_number(real x)
{
    integer above_root_half = bits_of(x) - bits_of(spread(K(0.70710678118654752)));
    real n = keep_rounding(real_from_bits((above_root_half >> MANTISSA_BITS) + bits_of(spread(ROUNDER)))) - ROUNDER;
    SplitNumber split = {n, real_from_bits(bits_of(x) - (above_root_half & -((scalar_bits)1 << MANTISSA_BITS))) - 1};
    return split;
}

/* ln x, for a positive normal x. */
KERNEL real logarithm(real x)
{
#if defined(HARDWARE_LOGARITHM) && !defined(COLPHYS_DOUBLE)
    return HARDWARE_LOGARITHM(x);
#else
    /* x = 2^n m, and ln m = 2 artanh((m - 1) / (m + 1)). */
    SplitNumber split = split_number(x);
    real n = split.doublings, f = split.excess;
    real s = ratio(f, 2 + f);
    real z = s * s;
    real ln_m = fused(s, fused(2 * z, odd_series_tail(z, BY_PRECISION(4, 10)), -f), f);
    return fused(n, LN2_HIGH, fused(n, LN2_LOW, ln_m));
#endif
}

/* x^(-1/3), for x from 1e-36 to 1e36: a guess from a third of the bits, then third-order steps with no division. */
KERNEL real inverse_cube_root(real x)
{
    real root = real_from_bits(BY_PRECISION(0x54a21d2a, 0x553ef0ff289dd796) - bits_of(x) / 3);
    UNROLL
    for (int n = 0; n < BY_PRECISION(2, 3); n++) {
        real miss = fused(-x * root, root * root, 1);
        root = fused(root * miss, fused(K(2.0 / 9), miss, K(1.0 / 3)), root);
    }
    return root;
}

#endif
