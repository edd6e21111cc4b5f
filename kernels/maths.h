/* Mathematical functions that give the same bits everywhere. Those that work on a number's bits are in elementary.h.
 * docs/reference/kernels.md gives their measured errors. */
#ifndef KERNELS_MATHS_H
#define KERNELS_MATHS_H

#include "kernels/elementary.h"

#define PI K(3.14159265358979323846)
#define RADIANS_PER_DEGREE K(3.14159265358979323846 / 180)
#define DEGREES_PER_RADIAN K(180 / 3.14159265358979323846)

KERNEL real square(real x)
{
    return x * x;
}

KERNEL real cube(real x)
{
    return x * x * x;
}

/* from + fraction (to - from) */
KERNEL real interpolate(real from, real to, real fraction)
{
    return fused(fraction, to - from, from);
}

/* x^y, for x >= 0. Below 1e-30, x counts as 1e-30. */
#define power(x, y) exponential((y)*logarithm(maximum(x, K(1e-30))))

KERNEL real cube_root(real x)
{
    real root = power(x, K(1.0 / 3));
    return choose(x > 0, fused(K(1.0 / 3), ratio(x, square(root)) - root, root), 0); /* one Newton step */
}

KERNEL real hyperbolic_tangent(real x)
{
    Decay d = decay(2 * absolute(x));
    real size = d.lost / (1 + d.left);
    return choose(x < 0, -size, size);
}

KERNEL real arc_tangent(real x)
{
    /* Turn by 0, 45 or 90 degrees, to an angle within 22.5 degrees of zero. */
    real size = absolute(x);
    mask steep = size > K(2.414213562373095), middle = size > K(0.414213562373095);
    real t = choose(steep, -1, choose(middle, size - 1, size)) / choose(steep, size, choose(middle, size + 1, 1));
    real z = -t * t;
    real angle =
        choose(steep, PI / 2, choose(middle, PI / 4, 0)) + fused(t * z, odd_series_tail(z, BY_PRECISION(8, 19)), t);
    return choose(x < 0, -angle, angle);
}

/* For |x| < 2^22. */
KERNEL real nearest_whole(real x)
{
    return flat(keep_rounding(x + ROUNDER)) - ROUNDER;
}

typedef struct {
    real cosine, sine;
} Direction;

/* Of an angle in degrees, under 2^24 in size. Whole quarter turns come off exactly, and Taylor's series do the rest. */
KERNEL Direction direction(real degrees)
{
    real quarters = nearest_whole(degrees * K(1.0 / 90)), x = fused(quarters, -90, degrees) * RADIANS_PER_DEGREE;
    real cosine = spread(K(1)), sine = cosine;
    UNROLL
    for (int n = BY_PRECISION(10, 16); n > 0; n -= 2) {
        cosine = fused(cosine, x * x * (-1 / (scalar)(n * (n - 1))), 1);
        sine = fused(sine, x * x * (-1 / (scalar)(n * (n + 1))), 1);
    }
    sine *= x;
    real turned = fused(nearest_whole(K(0.25) * quarters), -4, quarters); /* -2 to 2 */
    real turn_cosine = 1 - absolute(turned), turn_sine = turned * (2 - absolute(turned));
    Direction d = {cosine * turn_cosine - sine * turn_sine, sine * turn_cosine + cosine * turn_sine};
    return d;
}

#endif
