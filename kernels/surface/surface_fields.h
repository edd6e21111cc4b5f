/* The surface has two schemes. `surface_start` opens a step: it finds the albedo, and what the ground offers each skin.
 * `surface` closes it, with the fluxes that the air really gave. docs/science/surface.md has the equations. */
#ifndef KERNELS_SURFACE_FIELDS_H
#define KERNELS_SURFACE_FIELDS_H

#include "kernels/scheme.h"
#include "kernels/surface/albedo.h"
#include "kernels/surface/conduction.h"
#include "kernels/surface/skin.h"

enum { SOIL_LAYERS = 5, ICE_LAYERS = 3 };

/* NOT_YET_KNOWN, for a temperature. It is the least valid one, so that degrees Celsius are still refused. */
#define UNKNOWN_TEMPERATURE 100

/* The rows of the field surface_remainder. */
enum {
    SOIL_REMAINDER,
    ICE_REMAINDER = SOIL_LAYERS,
    SLAB_REMAINDER = ICE_REMAINDER + ICE_LAYERS,
    WATER_REMAINDER,
    SNOW_REMAINDER,
    REMAINDERS
};

/* The rows of the field tile_properties, for each tile: its share of the column, the absorptance() of sunlight, the
 * infrared that it emits, and what a skin at the melting point would conduct [W m-2]. */
enum { SHARE, ABSORPTANCE, EMISSION, MELTING_CONDUCTION, PROPERTY_ROWS };

// clang-format off
#define GROUND_TEMPERATURE(dimension, count) \
    .valid = {UNKNOWN_TEMPERATURE, 400}, DEFAULT(UNKNOWN_TEMPERATURE), .extra_dimension = (dimension), .extent = (count)

#define SURFACE_LINKS(X, role) \
    X(tile_properties, role, SURFACE, .extent = TILE_COUNT * PROPERTY_ROWS) \
    X(soil_rows, role, SURFACE, .extent = SOIL_LAYERS * CONDUCTION_ROWS) \
    X(ice_rows, role, SURFACE, .extent = ICE_LAYERS * CONDUCTION_ROWS) \
    X(skin_supply, role, SURFACE, .extent = TILE_COUNT * SUPPLY_ROWS) \
    X(insolation, role, SURFACE) \
    X(ice_sheet_share, role, SURFACE)

#define SURFACE_START_FIELDS(X) \
    X(temperature, IMPORT, SHARED) \
    X(cos_solar_zenith_angle, IMPORT, SHARED) \
    X(solar_irradiance, IMPORT, SHARED) \
    X(lw_emissivity, IMPORT, SHARED) \
    X(lat, IMPORT, SHARED) \
    X(land_fraction, IMPORT, SHARED) \
    X(sea_ice_fraction, IMPORT, SHARED) \
    X(land_wetness, IMPORT, SHARED) \
    X(sea_surface_temperature, IMPORT, SURFACE, "K", "Temperature of the open sea; a slab only starts from it", \
      "sea_surface_temperature", .valid = {100, 400}, .assumed = "skin_temperature; beside land or ice, its first value") \
    X(sea_ice_thickness, IMPORT, SURFACE, "m", "Thickness of sea ice, where there is some", "sea_ice_thickness", \
      .valid = {0, 100}, DEFAULT(2)) \
    X(slab_depth, IMPORT, SURFACE, "m", "Depth of a slab sea; with 0 the sea's temperature is given", \
      .valid = {0, 1e4}, DEFAULT(0)) \
    X(slab_heat_export, IMPORT, SURFACE, "W m-2", "Heat that currents take from the slab", .valid = {-2000, 2000}, \
      DEFAULT(0)) \
    X(sea_albedo, IMPORT, SURFACE, "1", "Albedo of the open sea, for all light", FRACTION, \
      .assumed = "from the height of the sun") \
    X(land_albedo, IMPORT, SURFACE, "1", "Broadband albedo of land without snow, for diffuse light", FRACTION, \
      DEFAULT(0.2)) \
    X(forest_fraction, IMPORT, SURFACE, "1", "Share of the land under trees", FRACTION, DEFAULT(0.3)) \
    X(land_ice_fraction, IMPORT, SURFACE, "1", "Share of the land under an ice sheet", FRACTION, \
      .assumed = "all land south of 60 S") \
    X(soil_water_capacity, IMPORT, SURFACE, "kg m-2", "The most water that the soil holds for plants", \
      .valid = {0, 1e4}, DEFAULT(150)) \
    X(skin_temperature, STATE, SHARED, .required = true) \
    X(tile_skin_temperature, STATE, SURFACE, "K", "Skin temperature of open sea, sea ice and land; 100 if not yet known", \
      GROUND_TEMPERATURE("tile", TILE_COUNT)) \
    X(soil_temperature, STATE, SURFACE, "K", "Temperature of the soil or ice sheet, top first; 100 if not yet known", \
      GROUND_TEMPERATURE("soil_layer", SOIL_LAYERS)) \
    X(sea_ice_temperature, STATE, SURFACE, "K", "Temperature within sea ice, top first; 100 if not yet known", \
      GROUND_TEMPERATURE("ice_layer", ICE_LAYERS)) \
    X(soil_water, STATE, SURFACE, "kg m-2", "Water in the soil, per area of land; -1 if not yet known", \
      .valid = {NOT_YET_KNOWN, 1e5}, DEFAULT(NOT_YET_KNOWN)) \
    X(snow_amount, STATE, SURFACE, "kg m-2", "Snow on the ground, per area of land; -1 if not yet known", \
      "surface_snow_amount", .valid = {NOT_YET_KNOWN, 1e5}, DEFAULT(NOT_YET_KNOWN)) \
    X(surface_absorbed_lw, STATE, SURFACE, "W m-2", "Infrared absorbed in the last step; -1 if not yet known", \
      .valid = {NOT_YET_KNOWN, 1e8}, DEFAULT(NOT_YET_KNOWN)) \
    X(surface_sunlight_share, STATE, SURFACE, "1", "Share of the sunlight at the top that last reached the ground", \
      .valid = {0, 2}, DEFAULT(0.6)) \
    X(skin_is_sea, STATE, SURFACE, "1", "1 where the last step had only open sea, with no slab; else 0", \
      .valid = {0, 1}, DEFAULT(0)) \
    X(sw_albedo, EXPORT, SHARED, .extent = ALBEDO_BANDS) \
    X(sw_albedo_direct, EXPORT, SHARED, .extent = ALBEDO_BANDS) \
    X(snow_cover, EXPORT, SURFACE, "1", "Share of the land under snow or an ice sheet, at the start of the step") \
    SURFACE_LINKS(X, LINK)

#define SURFACE_START_OPTIONS(X) \
    X(soil_top_layer, 0.035, "m", 0.01, 1, "Thickness of the top layer of soil") \
    X(soil_layer_growth, 2.2, "1", 1, 5, "Thickness of a layer of soil over that of the one above") \
    X(soil_heat_capacity, 1.8e6, "J m-3 K-1", 5e5, 5e6, "Heat capacity of soil") \
    X(dry_soil_conductivity, 0.5, "W m-1 K-1", 0.05, 5, "Thermal conductivity of soil with no water") \
    X(wet_soil_conductivity, 1.6, "W m-1 K-1", 0.05, 5, "Thermal conductivity of soil that is full of water") \
    X(least_resistance, 60, "s m-1", 1, 1e4, "Resistance of land to evaporation, when wet, warm and sunlit") \
    X(forest_masking, 0.75, "1", 0, 1, "Share of the snow that a closed forest hides from the sun")

/* Without the component `radiation`, the host gives these. Only their values at the ground count. */
#define RADIATION(X, name, description, ...) \
    X(name, IMPORT, INTERFACES, "W m-2", description, .valid = {-1e4, 1e7}, __VA_ARGS__)

#define SURFACE_FIELDS(X) \
    RADIATION(X, flux_dn_sw, "Downward solar flux", .on_globe = {400, 200}) \
    RADIATION(X, flux_dn_lw, "Downward infrared flux", .on_globe = {1, 320}) \
    RADIATION(X, flux_up_sw, "Upward solar flux", .assumed = "from the surface's albedo") \
    RADIATION(X, flux_up_lw, "Upward infrared flux", .assumed = "from the skin's temperature and emissivity") \
    X(lw_emissivity, IMPORT, SHARED) \
    X(precip, IMPORT, SHARED) \
    X(snowfall, IMPORT, SHARED) \
    X(tile_sensible_heat_flux, IMPORT, SHARED) \
    X(tile_evaporation, IMPORT, SHARED) \
    X(sublimation_shares, IMPORT, SURFACE, .extent = TILE_COUNT) \
    X(balanced_skin, IMPORT, SURFACE, .extent = TILE_COUNT) \
    X(slab_depth, IMPORT, SHARED) \
    X(slab_heat_export, IMPORT, SHARED) \
    X(soil_water_capacity, IMPORT, SHARED) \
    SURFACE_LINKS(X, IMPORT) \
    X(skin_temperature, STATE, SHARED) \
    X(tile_skin_temperature, STATE, SHARED) \
    X(soil_temperature, STATE, SHARED) \
    X(sea_ice_temperature, STATE, SHARED) \
    X(soil_water, STATE, SHARED) \
    X(snow_amount, STATE, SHARED) \
    X(surface_absorbed_lw, STATE, SHARED) \
    X(surface_sunlight_share, STATE, SHARED) \
    X(surface_remainder, STATE, SURFACE, "1", "What rounding has left out of the surface's temperatures and amounts", \
      .valid = {-1, 1}, DEFAULT(0), .extra_dimension = "surface_store", .extent = REMAINDERS) \
    X(runoff, EXPORT, SURFACE, "kg m-2 s-1", "Water that leaves the land, per area of the column", "runoff_flux", \
      .principal = true) \
    X(snow_melt, EXPORT, SURFACE, "kg m-2 s-1", "Melting of snow and land ice, per area of the column") \
    X(land_ice_growth, EXPORT, SURFACE, "kg m-2 s-1", "Snow that turns into land ice, less the ice that is lost") \
    X(ground_heat_flux, EXPORT, SURFACE, "W m-2", "Downward flux of heat into the soil, per area of the column") \
    X(ocean_heat_flux, EXPORT, SURFACE, "W m-2", "Downward flux of heat into the sea, per area of the column", \
      .principal = true)
// clang-format on

DECLARE_SCHEME(SurfaceStart, SURFACE_START_FIELDS, SURFACE_START_OPTIONS);
DECLARE_SCHEME(SurfaceEnd, SURFACE_FIELDS, NO_OPTIONS);

#endif
