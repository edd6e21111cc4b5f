/* The exchange between one kind of surface and the air at one height above it. It knows no scheme's column. */
#ifndef KERNELS_SURFACE_SURFACE_LAYER_H
#define KERNELS_SURFACE_SURFACE_LAYER_H

#include "kernels/surface/similarity.h"
#include "kernels/thermodynamics.h"

#define AIR_VISCOSITY K(1.5e-5)      /* m2 s-1 */
#define SEA_FREEZING_POINT K(271.35) /* K */
#define SEA_WATER_ACTIVITY K(0.98)   /* salt lowers the vapour pressure */
#define GUST_LAYER_DEPTH K(1000)     /* m (Beljaars 1995) */
#define LEAST_WIND K(0.1)            /* m s-1; keeps the Obukhov length finite in calm air */
#define LEAST_FRICTION K(1e-3)       /* m s-1; numerical floor */
#define MOST_STABLE K(10)            /* bounds on z/L, far beyond what has been observed */
#define MOST_UNSTABLE K(-1000)
enum { SURFACE_ITERATIONS = 5 };

/* The air above all tiles of a column. */
typedef struct {
    real z, temperature, vapour, wind; /* at the height z [m] */
    real pressure, density;            /* at the ground */
    real ground_temperature;           /* of this air, brought down to the ground [K] */
    real stirred2;                     /* the square of the wind and of the gusts from downdraughts [m2 s-2] */
} SurfaceAir;

typedef enum { OPEN_SEA, SEA_ICE, LAND, TILE_COUNT } TileKind;

/* One kind of surface. */
typedef struct {
    TileKind kind;
    real share, skin;                                   /* of the column's area; temperature [K] */
    real roughness, heat_roughness, moisture_roughness; /* m */
    real wetness;                                       /* evaporation, over that from a wet surface */
    real conductance; /* to evaporation, of the part that is not wet [m s-1]; with SurfaceRules.has_soil */
} Tile;

/* A value that the host may give, in place of the one that would be computed. */
typedef struct {
    bool given;
    real value;
} Prescribed;

KERNEL Prescribed prescribed(Input field)
{
    Prescribed p = {is_bound(field), is_bound(field) ? field[0] : spread(K(0))};
    return p;
}

/* A flux that is prescribed does not respond to the skin or the air, so its transfer velocity counts as zero. */
KERNEL real responsive(Prescribed flux, real transfer)
{
    return flux.given ? spread(K(0)) : transfer;
}

/* The share of the sea that is frozen over. */
KERNEL real sea_ice_cover(Prescribed fraction, real sea_temperature)
{
    if (fraction.given)
        return clamp(fraction.value, 0, 1);
    return choose(sea_temperature < SEA_FREEZING_POINT, 1, 0);
}

/* Of the column's area, from the share of land and that of the sea under ice. */
KERNEL real tile_share(TileKind kind, real land, real ice)
{
    return kind == LAND ? land : (1 - land) * (kind == SEA_ICE ? ice : 1 - ice);
}

typedef struct {
    real charnock, gustiness;
    Prescribed friction, sensible, latent;                                /* m s-1, W m-2, W m-2 */
    Prescribed sea_roughness, sea_heat_roughness, sea_moisture_roughness; /* m */
    bool has_moisture_roughness; /* over land; else water is exchanged like heat */
    bool has_soil;               /* land resists evaporation with its conductance, but not dew */
} SurfaceRules;

/* Fluxes in kinematic units, and the velocities [m s-1] that multiply the differences across the surface layer. */
typedef struct {
    real drag, heat_transfer, water_transfer;
    real heat_flux, water_flux; /* K m s-1, m s-1 */
    real friction;              /* u* [m s-1], gusts included */
} Exchange;

/* The exchange, and what shaped its profiles. */
typedef struct {
    Exchange exchange;
    real zeta, rough, heat_rough; /* z/L, and the roughness lengths over z */
    real momentum_resistance;
    real wet_transfer;   /* for water, if all were wet [m s-1] */
    real humidity_slope; /* of skin_humidity [K-1] */
} SurfaceLayer;

/* [m2 s-3] */
KERNEL real buoyancy_flux(SurfaceAir air, Exchange e)
{
    return GRAVITY * fused(VIRTUAL_FACTOR * air.temperature, e.water_flux, e.heat_flux) / air.temperature;
}

/* Of the air that touches a tile [kg kg-1]. */
KERNEL Saturation skin_humidity(Tile tile, real pressure)
{
    Saturation frozen = {choose(tile.skin < FREEZING_POINT, tile.kind == OPEN_SEA ? K(0) : K(1), 0), spread(K(0))};
    Saturation s = saturation_humidity(tile.skin, pressure, frozen);
    if (tile.kind == OPEN_SEA) {
        s.value *= SEA_WATER_ACTIVITY;
        s.slope *= SEA_WATER_ACTIVITY;
    }
    return s;
}

/* For momentum [m]: Charnock's relation, with the limit of smooth flow (Smith 1988). */
KERNEL real sea_roughness(real charnock, real friction)
{
    const scalar smooth_reynolds = K(0.11);
    const scalar roughest = K(3e-3); /* m; the drag levels off in hurricanes (Donelan et al. 2004) */
    return minimum(charnock * (1 / GRAVITY) * square(friction), roughest) +
           ratio(smooth_reynolds * AIR_VISCOSITY, friction);
}

/* For heat and water [m]: the fit of Fairall et al. (2003) to the roughness Reynolds number. */
KERNEL real sea_heat_roughness(real roughness, real friction)
{
    const scalar factor = K(5.5e-5), exponent = K(-0.6), most = K(1.1e-4);
    return minimum(factor * power(roughness * friction * (1 / AIR_VISCOSITY), exponent), most);
}

/* [m s-1], from thermals (Beljaars 1995). */
KERNEL real thermal_gust(real gustiness, real buoyancy)
{
    return gustiness * cube_root(GUST_LAYER_DEPTH * buoyancy);
}

/* [m s-1], from convective precipitation [kg m-2 s-1]: the fit of Redelsperger et al. (2000), up to its peak. */
KERNEL real downdraught_gust(real precip)
{
    const scalar to_centimetres_a_day = 8640, peak = 7, linear = K(6.69), quadratic = K(0.476);
    real rate = minimum(to_centimetres_a_day * precip, peak);
    return logarithm(1 + rate * (linear - quadratic * rate));
}

/* A roughness length over a height. Similarity needs the height to lie above the roughness elements. */
KERNEL real share_of_height(real roughness, real per_height)
{
    const scalar smoothest = K(1e-7), largest_share = K(0.3);
    return minimum(maximum(roughness, smoothest) * per_height, largest_share);
}

/* For heat or water [m s-1]. */
KERNEL real transfer_velocity(Stability s, real friction, real roughness, real per_height)
{
    return ratio(VON_KARMAN * friction, scalar_resistance(s, share_of_height(roughness, per_height)));
}

/* [m s-1]. Water passes the resistances of the soil and of the air in turn. `moistness` is negative for dew. */
KERNEL real water_transfer(const SurfaceRules *rules, Tile tile, real through_air, real moistness)
{
    if (tile.kind != LAND || !rules->has_soil)
        return tile.wetness * through_air;
    real through_soil = choose(moistness < 0, 1, tile.conductance / (tile.conductance + through_air));
    return interpolate(through_soil, spread(K(1)), tile.wetness) * through_air;
}

KERNEL Tile roughened_sea(const SurfaceRules *rules, Tile sea, real friction)
{
    sea.roughness = rules->sea_roughness.given ? rules->sea_roughness.value : sea_roughness(rules->charnock, friction);
    sea.heat_roughness =
        rules->sea_heat_roughness.given ? rules->sea_heat_roughness.value : sea_heat_roughness(sea.roughness, friction);
    sea.moisture_roughness = rules->sea_moisture_roughness.value;
    return sea;
}

/* Iterates on stability, gusts and the roughness of the sea, from neutral air. */
KERNEL SurfaceLayer surface_layer_over(const SurfaceRules *rules, SurfaceAir air, Tile tile)
{
    const scalar first_gust = K(0.5), first_friction_share = K(0.035);
    const bool water_differs = tile.kind == LAND ? rules->has_moisture_roughness
                                                 : tile.kind == OPEN_SEA && rules->sea_moisture_roughness.given;
    Saturation humidity = skin_humidity(tile, air.pressure);
    real per_height = 1 / air.z, warmth = tile.skin - air.ground_temperature, moistness = humidity.value - air.vapour;
    real zeta = spread(K(0)), speed = square_root(air.stirred2 + first_gust * first_gust), resistance, through_air;
    Exchange e;
    e.friction = first_friction_share * speed;
    for (int n = 0; n < SURFACE_ITERATIONS; n++) {
        if (tile.kind == OPEN_SEA)
            tile = roughened_sea(rules, tile, e.friction);
        Stability stability = stability_terms(zeta);
        resistance = momentum_resistance(stability, share_of_height(tile.roughness, per_height));
        real friction = rules->friction.given ? rules->friction.value : ratio(VON_KARMAN * speed, resistance);
        e.friction = maximum(friction, LEAST_FRICTION);
        e.drag = ratio(square(e.friction), speed);
        e.heat_transfer = transfer_velocity(stability, e.friction, tile.heat_roughness, per_height);
        through_air = water_differs ? transfer_velocity(stability, e.friction, tile.moisture_roughness, per_height)
                                    : e.heat_transfer;
        e.water_transfer = water_transfer(rules, tile, through_air, moistness);
        e.heat_flux = rules->sensible.given ? rules->sensible.value / (CP_AIR * air.density) : e.heat_transfer * warmth;
        e.water_flux = rules->latent.given ? rules->latent.value / (LATENT_VAPORISATION * air.density)
                                           : e.water_transfer * moistness;
        if (n == SURFACE_ITERATIONS - 1)
            break;
        real buoyancy = buoyancy_flux(air, e);
        real gusty = maximum(square_root(air.stirred2 + square(thermal_gust(rules->gustiness, buoyancy))), LEAST_WIND);
        /* Allowing for the new gusts in u* saves iterations in light winds. */
        real next_friction = rules->friction.given ? e.friction : ratio(e.friction * gusty, speed);
        zeta = clamp(ratio(-VON_KARMAN * air.z * buoyancy, cube(next_friction)), MOST_UNSTABLE, MOST_STABLE);
        speed = gusty;
    }
    SurfaceLayer layer = {e,
                          zeta,
                          share_of_height(tile.roughness, per_height),
                          share_of_height(tile.heat_roughness, per_height),
                          resistance,
                          through_air,
                          humidity.slope};
    return layer;
}

#endif
