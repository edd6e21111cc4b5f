/* Collisions that involve ice, snow or graupel. */
#ifndef KERNELS_MICROPHYSICS_COLLECTION_H
#define KERNELS_MICROPHYSICS_COLLECTION_H

#include "kernels/microphysics/warm_rain.h"

KERNEL Transfer snow_sweeping_ice(const Air *air, const Snow *snow, real sweep, const Spectrum *ice, real efficiency)
{
    real mass = choose(air->cold & (snow->content > APPRECIABLE), efficiency * sweep * ice->content, 0);
    return transfer(mass, ZERO, -crystals_per_mass(ice));
}

/* A drop freezes on any crystal that it meets, and both become graupel. */
KERNEL void rain_meeting_ice(Transfers *t, const Air *air, const Rain *rain, const Spectrum *ice, real efficiency)
{
    mask meets = air->cold & (rain->content > APPRECIABLE) & (rain->diameter > 16 * ice->scale);
    real sweep = choose(meets, efficiency * rain->sweep, 0);
    real drop_mass = 120 * WATER_SPHERE * cube(rain->damped_scale); /* the mean, weighted by sweep */
    t->ice_meeting_rain = transfer(sweep * ice->content, ZERO, -crystals_per_mass(ice));
    t->rain_meeting_ice = transfer(sweep * ice->number * drop_mass, -reciprocal(maximum(drop_mass, TINY)), ZERO);
}

#define SMALLEST_RIMING_SNOW K(300e-6) /* m */

/* Snow sweeps up droplets as a drop of its mass would (Wang and Ji 2000). Where riming outweighs `deposition`, it is
 * heavy, and if also dense (Cober and List 1993) some of it is graupel. Returns how much faster the snow then falls. */
KERNEL real snow_riming(Transfers *t, const Air *air, const Snow *snow, real sweep, const Droplets *cloud,
                        real deposition)
{
    const scalar stokes_speed = K(2.975e7); /* m-1 s-1 */
    real droplet = collected_diameter(cloud), speed = flake_speed(snow);
    const scalar melted_factor = K(0.0509); /* the cube root of 0.069 / WATER_SPHERE */
    real melted = melted_factor * rough_exponential(K(2.0 / 3) * snow->log_diameter);
    mask rimes = (snow->diameter > SMALLEST_RIMING_SNOW) & (droplet > K(6e-6)) & (4 * droplet < melted);
    real efficiency = collision_efficiency(droplet, melted, maximum(speed - stokes_speed * square(droplet), K(1e-3)));
    real swept = choose(rimes, efficiency * sweep * cloud->content, 0);

    const scalar least_deposition = K(1e-15);
    real heaviness = minimum(swept * reciprocal(maximum(deposition, least_deposition)), 30) - 2;
    mask heavy = air->cold & (deposition > least_deposition) & (heaviness > 0);
    mask dense = K(5e5) * cloud->diameter * speed > K(0.908) * maximum(-air->celsius, K(0.1));
    t->dense_rime_on_snow.mass = choose(heavy & dense, swept * fused(K(0.028), heaviness, K(0.15)), 0);
    t->rime_on_snow.mass = choose(air->cold, swept - t->dense_rime_on_snow.mass, 0);
    t->shed_by_snow.mass = choose(air->cold, 0, swept);
    return choose(heavy, minimum(fused(K(0.014), heaviness, K(1.1)), K(1.5)), 1);
}

/* The efficiency follows the droplets' Stokes number (Cober and List 1993). Wet graupel holds a tenth as much. */
KERNEL void graupel_riming(Transfers *t, const Air *air, const Graupel *graupel, const Droplets *cloud)
{
    real stokes = WATER_DENSITY / 36 * square(cloud->diameter) * air->speed_factor * graupel->speed * graupel->slope *
                  air->fluidity;
    real efficiency = clamp(K(0.55) / LN_10 * rough_logarithm(maximum(K(2.51) * stokes, K(0.9))), 0, K(0.77));
    mask rimes = (graupel->content > APPRECIABLE) & (4 * graupel->scale > K(350e-6));
    real swept = choose(rimes, efficiency * graupel_sweep(air, graupel) * cloud->content, 0);
    t->rime_on_graupel.mass = choose(air->cold, swept, 0);
    t->shed_by_graupel.mass = choose(air->cold, 0, K(0.1) * swept);
}

/* Rime throws off splinters between -3 and -8 C (Hallett and Mossop 1974). */
KERNEL Transfer splintering(const Air *air, real rime, real per_rime)
{
    real activity = maximum(minimum(K(-0.5) * (air->celsius + 3), K(1.0 / 3) * (air->celsius + 8)), 0);
    return transfer(SMALLEST_CRYSTAL * per_rime * rime * activity, ZERO, spread(1 / SMALLEST_CRYSTAL));
}

/* The rest are closed forms of the kind of Wisner et al. (1972) and Mizuno (1990), with coefficients that were fitted
 * to the sums over both spectra. */

/* The typical difference in speed between the particles of two spectra. */
KERNEL real closing_speed(real a, real b)
{
    return ordinary_root(fused(K(0.3) * a, b, square(a - b)));
}

/* A drop that outweighs the flake by half takes it; otherwise the flake takes the drop. */
KERNEL void rain_meeting_snow(Transfers *t, const Air *air, const Rain *rain, const Snow *snow)
{
    real snow_met = choose((rain->content > APPRECIABLE) & (snow->content > APPRECIABLE), snow->content, 0);
    real cold_snow = choose(air->cold, snow_met, 0), speed = K(1.5) * snow_speed(snow);
    real size_ratio = rain->scale * reciprocal(snow->diameter + K(1.6e-3));
    real mass_ratio = K(2.2e-5) * square(snow->diameter) * cube(rain->slope); /* a flake's over a drop's */
    real rain_met = rain->content * cold_snow * closing_speed(rain->speed, speed);

    real frozen = 20 * rain_met * fused(fused(K(50), size_ratio, 10), size_ratio, 1);
    real drops = K(5.7) * rain->number * cold_snow * fused(fused(K(5), size_ratio, K(2.5)), size_ratio, 1) *
                 closing_speed(K(0.63) * rain->speed, speed);
    t->rain_meeting_snow = counted_transfer(frozen * reciprocal(fused(K(0.1), mass_ratio, 1)), -drops, ZERO);
    t->rain_on_snow.mass = K(5.3) * rain_met * mass_ratio * reciprocal(mass_ratio + 8);

    real lightness = reciprocal(fused(K(0.53), mass_ratio, 1));
    real taken = K(0.13) * rain->number * snow_met * square(snow->diameter + rain->scale) * rain->speed * lightness *
                 ordinary_root(lightness);
    t->snow_meeting_rain.mass = choose(air->cold, taken, 0);
    t->snow_into_rain.mass = choose(air->cold, 0, taken);
}

/* In cold air graupel takes the drops. In warm air drops take small graupel, and large graupel breaks them up. */
KERNEL void rain_meeting_graupel(Transfers *t, const Air *air, const Rain *rain, const Graupel *graupel)
{
    mask meets = (rain->content > APPRECIABLE) & (graupel->content > APPRECIABLE);
    mask cold = meets & air->cold, warm = meets & is_not(air->cold);
    real a = rain->scale, b = graupel->scale;
    real encounters = rain->number * graupel->number * fused(a, a + b, square(b));
    real frozen = K(0.62) * rain->content * graupel->number * fused(a, fused(K(10), a, 4 * b), square(b)) *
                  closing_speed(rain->speed, graupel->speed);
    t->rain_on_graupel =
        counted_transfer(choose(cold, frozen, 0), choose(cold, K(-0.49) * encounters * graupel->speed, 0), ZERO);

    real speed_ratio = rain->speed * reciprocal(graupel->speed);
    real taken = K(0.41) * graupel->content * rain->number * square(a) * rain->speed * speed_ratio;
    t->graupel_into_rain.mass = choose(warm, taken * ordinary_root(speed_ratio), 0);
    t->broken_drops = choose(warm, K(0.84) * encounters * maximum(fused(K(-0.22), rain->speed, graupel->speed), 0), 0);
}

#endif
