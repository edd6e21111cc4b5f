/* Tripleclouds (Shonk and Hogan 2008): each layer has a clear, a thin and a thick region.
 * Neighbouring layers overlap exponential-randomly (Hogan and Illingworth 2000). */
#ifndef KERNELS_RADIATION_REGIONS_H
#define KERNELS_RADIATION_REGIONS_H

#include "kernels/maths.h"

/* The solvers carry the clear-sky calculation along as a fourth path, beside the three regions. */
enum { CLEAR, THIN, THICK, REGIONS, CLEAR_SKY = REGIONS, PATHS };
#define EACH_CLOUDY_REGION(i) \
    UNROLL \
    for (int i = THIN; (i) < REGIONS; (i)++)
#define EACH_PATH(path) \
    UNROLL \
    for (int path = 0; (path) < PATHS; (path)++)

/* The all-sky and the clear-sky calculation, and the path that each takes above all cloud. */
enum { WITH_CLOUD, WITHOUT_CLOUD, SKIES };

KERNEL int path_of(int sky)
{
    return sky == WITH_CLOUD ? CLEAR : CLEAR_SKY;
}

KERNEL int region_of(int path)
{
    return path == CLEAR_SKY ? CLEAR : path;
}

/* The rows of the fields cloud_regions, for each layer, and cloud_overlap, for each interface. */
enum { CLOUDY_AREA, THICK_SHARE, THIN_SCALE, THICK_SCALE, REGION_ROWS };
enum { ENTER_CLOUD, STAY_IN_CLOUD, ENTER_THICK, STAY_IN_THICK, OVERLAP_ROWS };

/* Two regions stand for a gamma distribution of cloud water. The constants are ecRad's (Hogan and Bozzo 2018): as the
 * fractional standard deviation grows, the thick region shrinks from half of the cloud to a tenth. */
#define MOST_THICK_SHARE K(0.5)
#define LEAST_THICK_SHARE K(0.1)
#define DEVIATION_AT_MOST_THICK_SHARE K(1.5)
#define THICK_SHARE_SLOPE K((0.5 - 0.1) / (3.725 - 1.5)) /* it reaches the least share at a deviation of 3.725 */
#define LEAST_THIN_SCALE K(0.025)

/* The thick region's share of the cloud. */
KERNEL real thick_share(real deviation)
{
    return clamp(MOST_THICK_SHARE - THICK_SHARE_SLOPE * (deviation - DEVIATION_AT_MOST_THICK_SHARE), LEAST_THICK_SHARE,
                 MOST_THICK_SHARE);
}

/* The thin region's optical depth over the cloud's mean: ecRad's fit to the distribution's 16th percentile. */
KERNEL real thin_scale(real deviation)
{
    real exponent = deviation * (1 + deviation * (K(1.0 / 2) + K(1.0 / 4) * deviation));
    return LEAST_THIN_SCALE + (1 - LEAST_THIN_SCALE) * exponential(-exponent);
}

/* The same for the thick region, such that the two keep the cloud's mean. */
KERNEL real thick_scale(real thick_area, real thin_depth)
{
    return (1 - (1 - thick_area) * thin_depth) / thick_area;
}

/* The probabilities of being inside the lower fraction, coming from outside or from inside the upper one. */
typedef struct {
    real enter, stay;
} OverlapProbabilities;

/* A blend of random (alpha = 0) and maximum (1) overlap. Both are exactly 0 if nothing is below. */
KERNEL OverlapProbabilities exponential_random_overlap(real upper, real lower, real alpha)
{
    real enter = ratio(maximum(lower - upper, 0), maximum(1 - upper, K(1e-20)));
    real stay = ratio(minimum(upper, lower), maximum(upper, K(1e-20)));
    OverlapProbabilities p = {interpolate(lower, enter, alpha), interpolate(lower, stay, alpha)};
    return p;
}

KERNEL bool is_cloudy(Input regions, int k)
{
    return any(regions[k * REGION_ROWS + CLOUDY_AREA] > 0);
}

/* Which of the layers near a pass are cloudy. A GPU would wait for memory if it asked at every layer. */
typedef struct {
    int first;
    uint32_t cloudy; /* a bit for each layer, from `first` on */
} CloudMap;

enum { UPWARD = -1, DOWNWARD = 1 };
enum { MAPPED_LAYERS = 32, MAP_REACH = 2 };

KERNEL CloudMap no_cloud_map(void)
{
    CloudMap map = {-2 * MAPPED_LAYERS, 0};
    return map;
}

/* Makes the map cover the layers within MAP_REACH of k. Those beyond the column are clear. */
KERNEL void map_clouds_near(CloudMap *map, Input regions, int levels, int k, int direction)
{
    if (k - MAP_REACH >= map->first && k + MAP_REACH < map->first + MAPPED_LAYERS)
        return;
    map->first = direction == DOWNWARD ? k - MAP_REACH : k + MAP_REACH - (MAPPED_LAYERS - 1);
    map->cloudy = 0;
    const int end = map->first + MAPPED_LAYERS < levels ? map->first + MAPPED_LAYERS : levels;
    OVERLAP_LEVELS
    for (int layer = map->first > 0 ? map->first : 0; layer < end; layer++)
        map->cloudy |= (uint32_t)is_cloudy(regions, layer) << (layer - map->first);
}

KERNEL bool has_cloud(CloudMap map, int k)
{
    return map.cloudy >> (k - map.first) & 1;
}

/* Each region's area, and the factor on the cloud's optical depth in it. */
typedef struct {
    real area[REGIONS], scale[REGIONS];
} Regions;

KERNEL Regions regions_of(Input regions, int k)
{
    Input row = regions + k * REGION_ROWS;
    real cloud = row[CLOUDY_AREA], thick = cloud * row[THICK_SHARE];
    Regions r = {{1 - cloud, cloud - thick, thick}, {spread(K(0)), row[THIN_SCALE], row[THICK_SCALE]}};
    return r;
}

/* share[i][j] of the area of region i lies over region j of the layer below. */
typedef struct {
    real share[REGIONS][REGIONS];
} Overlap;

/* At the top of layer k. */
KERNEL Overlap overlap_at(Input overlap, Input regions, int k)
{
    Input row = overlap + k * OVERLAP_ROWS;
    const real in_cloud[REGIONS] = {row[ENTER_CLOUD], row[STAY_IN_CLOUD], row[STAY_IN_CLOUD]};
    const real in_thick[REGIONS] = {regions[k * REGION_ROWS + THICK_SHARE], row[ENTER_THICK], row[STAY_IN_THICK]};
    Overlap v;
    UNROLL
    for (int i = 0; i < REGIONS; i++) {
        v.share[i][CLEAR] = 1 - in_cloud[i];
        v.share[i][THICK] = in_cloud[i] * in_thick[i];
        v.share[i][THIN] = in_cloud[i] - v.share[i][THICK];
    }
    return v;
}

/* Turns a property of the regions below an interface (an albedo, say) into what the regions above it see. */
KERNEL void average_over_regions(const Overlap *v, real property[PATHS])
{
    real clear = property[CLEAR], thin = property[THIN], thick = property[THICK];
    UNROLL
    for (int i = 0; i < REGIONS; i++)
        property[i] = fused(v->share[i][THICK], thick, fused(v->share[i][THIN], thin, v->share[i][CLEAR] * clear));
}

/* The same, where the layer below has no cloud. Between two such layers there is nothing to do. */
KERNEL void average_over_clear_layer(real property[PATHS])
{
    property[THIN] = property[THICK] = property[CLEAR];
}

/* Shares the fluxes of the regions above an interface among those below it. */
KERNEL void share_among_regions(const Overlap *v, real flux[PATHS])
{
    real clear = flux[CLEAR], thin = flux[THIN], thick = flux[THICK];
    UNROLL
    for (int j = 0; j < REGIONS; j++)
        flux[j] = fused(v->share[THICK][j], thick, fused(v->share[THIN][j], thin, v->share[CLEAR][j] * clear));
}

KERNEL void merge_regions(real flux[PATHS])
{
    flux[CLEAR] = flux[CLEAR] + flux[THIN] + flux[THICK];
    flux[THIN] = flux[THICK] = spread(K(0));
}

/* Numerical floor: what has died away becomes zero, before it can turn into a slow subnormal number. */
KERNEL real unless_negligible(real x)
{
    return choose(x > K(1e-14), x, 0);
}

/* 1 / (1 - R albedo) sums all reflections between a layer and what lies below it. The floor is for two perfect mirrors.
 */
KERNEL real multiple_reflections(real reflectance, real albedo)
{
    return reciprocal(maximum(fused(-reflectance, albedo, 1), K(1e-6)));
}

#endif
