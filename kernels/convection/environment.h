/* The air around the plumes, row by row. */
#ifndef KERNELS_CONVECTION_ENVIRONMENT_H
#define KERNELS_CONVECTION_ENVIRONMENT_H

#include "kernels/convection/convection_fields.h"

#define GLACIATION_RANGE K(10)  /* K below freezing, over which new condensate comes to freeze in full */
#define MOST_HUMIDITY K(0.9999) /* of the air that plumes entrain, as in GEOS: it keeps their dilution positive */

/* The Exner function across a layer. */
typedef struct {
    real middle;                 /* at the mean pressure */
    real mean;                   /* over the mass */
    real upper_half, lower_half; /* from the top to that mean, and from there to the base */
} LayerExner;

/* By the binomial series about the middle, since differences of powers cancel in thin layers. */
KERNEL LayerExner layer_exner(real top, real base)
{
    const scalar c2 = KAPPA * (KAPPA - 1) / 2, c3 = c2 * (KAPPA - 2) / 3, c4 = c3 * (KAPPA - 3) / 4,
                 c5 = c4 * (KAPPA - 4) / 5;
    real x = ratio(base - top, base + top), x2 = x * x;
    real odd = x * fused(x2, fused(x2, c5, c3), KAPPA);
    real even = x2 * fused(x2, c4, c2), even_mean = x2 * fused(x2, c4 / 5, c2 / 3);
    real middle = exner(K(0.5) * (top + base));
    LayerExner e = {middle, fused(middle, even_mean, middle), middle * (odd - (even - even_mean)),
                    middle * (odd + (even - even_mean))};
    return e;
}

/* What a row starts from. */
typedef struct {
    real thickness; /* Pa */
    real exner, upper_half, lower_half;
    real theta, q, u, v;
} FirstRow;

KERNEL real buoyancy_weight(real exner, real gamma)
{
    return reciprocal(exner * (1 + gamma));
}

KERNEL void start_row(const ConvectionColumn *c, int j, FirstRow row, Saturation saturation)
{
    real gamma = LATENT_VAPORISATION / CP_AIR * saturation.slope, zero = spread(K(0));
    c->row_exner[j] = row.exner;
    c->upper_half[j] = row.upper_half;
    c->lower_half[j] = row.lower_half;
    c->per_thickness[j] = reciprocal(row.thickness);
    c->gamma[j] = gamma;
    if (STORING_PAYS)
        c->buoyancy_weight[j] = buoyancy_weight(row.exner, gamma);
    c->first_heat[j] = CP_AIR * row.theta;
    c->first_vapour[j] = LATENT_VAPORISATION * row.q;
    c->first_saturation[j] = LATENT_VAPORISATION * saturation.value;
    c->first_u[j] = row.u;
    c->first_v[j] = row.v;
    c->heat_change[j] = c->vapour_change[j] = c->u_change[j] = c->v_change[j] = c->rain_formed[j] = zero;
    c->base_mass[j] = c->mass_growth[j] = c->mass_detrained[j] = c->water_detrained[j] = zero;
}

/* Air that has risen from the cloud base without mixing. What it condenses in the cold freezes. */
typedef struct {
    real vapour, fusion_heat; /* L q, and the heat that freezing has given it [J kg-1] */
} Undiluted;

/* Fills row j from layer `level`, which lies between two pressures. */
KERNEL void gather_row(const ConvectionColumn *c, const ConvectionOptions *p, int j, real level, real top, real base,
                       Undiluted *undiluted)
{
    LayerExner e = layer_exner(top, base);
    real temperature = at_level(c->temperature, level);
    FirstRow row = {base - top,
                    e.mean,
                    e.upper_half,
                    e.lower_half,
                    ratio(temperature, e.middle),
                    at_level(c->q, level),
                    at_level(c->u, level),
                    at_level(c->v, level)};
    Saturation saturation = saturation_mixed(temperature, K(0.5) * (top + base));
    if (is_bound(c->plume_saturation_humidity))
        saturation.value = at_level(c->plume_saturation_humidity, level);
    if (is_bound(c->plume_saturation_slope))
        saturation.slope = at_level(c->plume_saturation_slope, level);
    start_row(c, j, row, saturation);

    real condensed = maximum(undiluted->vapour - c->first_saturation[j], 0);
    real frozen = p->freezing * clamp((FREEZING_POINT - temperature) * (1 / GLACIATION_RANGE), 0, 1) * condensed;
    undiluted->fusion_heat = fused(frozen, LATENT_FUSION / LATENT_VAPORISATION, undiluted->fusion_heat);
    undiluted->vapour -= condensed;
    c->fusion_heat[j] = undiluted->fusion_heat;
}

/* A row as the next plume finds it. Static energies count from that of the air that feeds the plumes. */
typedef struct {
    real exner, upper_half, lower_half, gamma, buoyancy_weight;
    real heat;               /* cp theta [J kg-1] */
    real vapour, saturation; /* L q and L q_sat [J kg-1] */
    real depth;              /* in geopotential [J kg-1] */
    real dry, saturated;     /* static energies s and h* [J kg-1] */
} Air;

/* `datum` is the geopotential of the row's base above the cloud base, less the energy from which all are counted. */
KERNEL Air changed_air(const ConvectionColumn *c, int j, real datum, real heat_change, real vapour_change)
{
    Air air;
    air.exner = c->row_exner[j];
    air.upper_half = c->upper_half[j];
    air.lower_half = c->lower_half[j];
    air.gamma = c->gamma[j];
    air.buoyancy_weight = STORING_PAYS ? (real)c->buoyancy_weight[j] : buoyancy_weight(air.exner, air.gamma);
    air.heat = c->first_heat[j] + heat_change;
    air.saturation = fused(air.gamma, heat_change, c->first_saturation[j]);
    air.vapour = maximum(minimum(c->first_vapour[j] + vapour_change, MOST_HUMIDITY * air.saturation), 0);
    air.depth = air.heat * (air.upper_half + air.lower_half);
    air.dry = fused(air.heat, air.exner + air.lower_half, datum - c->fusion_heat[j]);
    air.saturated = air.dry + air.saturation;
    return air;
}

KERNEL Air air_in_row(const ConvectionColumn *c, int j, real datum)
{
    return changed_air(c, j, datum, c->heat_change[j], c->vapour_change[j]);
}

/* [J kg-1] */
KERNEL real row_depth(const ConvectionColumn *c, int j)
{
    return air_in_row(c, j, spread(K(0))).depth;
}

/* Sums from the cloud base up to an interface. A plume's entrainment and work function are linear in them,
 * so a plume that cannot act is rejected without climbing the column. */
typedef struct {
    real origin;   /* the moist static energy of the air that feeds the plumes, with no geopotential at their base */
    real humidity; /* the sub-cloud layer's relative humidity */
    real geopotential;               /* J kg-1 */
    real energy;                     /* the integral of h over geopotential */
    real undiluted_work, work_slope; /* the work function is the first, plus the entrainment times the second */
} Sums;

/* Plumes feed on the moistest thermals. This is their L q, less the sub-cloud layer's mean. */
KERNEL real source_excess(const ConvectionColumn *c, Air source)
{
    return c->source_excess[0] * source.vapour;
}

KERNEL Sums sums_at_cloud_base(const ConvectionColumn *c)
{
    real zero = spread(K(0));
    Air source = air_in_row(c, 0, zero);
    real humidity = ratio(source.vapour, maximum(source.saturation, K(1e-20)));
    Sums sums = {source.dry + source.vapour + source_excess(c, source), humidity, zero, zero, zero, zero};
    return sums;
}

KERNEL Sums add_row(Sums sums, Air air)
{
    real excess_at_base = fused(-sums.geopotential, air.saturated, sums.energy);
    real excess_at_top = fused(air.depth, air.vapour - air.saturation, excess_at_base);
    real excess = fused(air.lower_half, excess_at_base, air.upper_half * excess_at_top);
    sums.work_slope = fused(air.buoyancy_weight, excess, sums.work_slope);
    sums.undiluted_work =
        fused(-air.buoyancy_weight * (air.upper_half + air.lower_half), air.saturated, sums.undiluted_work);
    sums.energy = fused(air.depth, air.dry + air.vapour, sums.energy);
    sums.geopotential += air.depth;
    return sums;
}

#endif
