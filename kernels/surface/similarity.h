/* Monin-Obukhov similarity: the profiles of wind and scalars near the ground, as functions of zeta = z / L.
 *
 *     unstable    phi_m = (1 - 16 zeta)^(-1/4),  phi_h = phi_m^2             (Businger-Dyer; Dyer 1974)
 *     stable      phi_m = phi_h = 1 + 5 zeta, and 5 + zeta beyond zeta = 1   (Holtslag et al. 1990)
 */
#ifndef KERNELS_SURFACE_SIMILARITY_H
#define KERNELS_SURFACE_SIMILARITY_H

#include "kernels/maths.h"

#define DYER_UNSTABLE K(16)
#define DYER_STABLE K(5)

/* Terms in zeta that the two integrals below share. */
typedef struct {
    real unstable, y;         /* -16 zeta, and 1 / phi_h; 0 and 1 in stable air */
    real linear, very_stable; /* the stable integral is linear + ln(very_stable); 0 and 1 in unstable air */
} Stability;

KERNEL Stability stability_terms(real zeta)
{
    real unstable = -DYER_UNSTABLE * minimum(zeta, 0), stable = maximum(zeta, 0);
    Stability s = {unstable, square_root(1 + unstable), (DYER_STABLE - 1) * minimum(stable, 1) + stable,
                   square(square(maximum(zeta, 1)))};
    return s;
}

/* The integral of phi_m over ln z, from the roughness length up to z (Paulson 1970). `rough` is that length over z. */
KERNEL real momentum_resistance(Stability s, real rough)
{
    real y0 = square_root(fused(s.unstable, rough, 1)), x = square_root(s.y), x0 = square_root(y0);
    return logarithm(ratio(s.very_stable * square(1 + x0) * (1 + y0), rough * square(1 + x) * (1 + s.y))) +
           2 * arc_tangent(ratio(x - x0, fused(x, x0, 1))) + s.linear * (1 - rough);
}

/* The same of phi_h, for heat and water. */
KERNEL real scalar_resistance(Stability s, real rough)
{
    real y0 = square_root(fused(s.unstable, rough, 1));
    return logarithm(ratio(s.very_stable * square(1 + y0), rough * square(1 + s.y))) + s.linear * (1 - rough);
}

#endif
