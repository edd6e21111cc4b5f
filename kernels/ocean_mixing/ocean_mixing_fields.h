/* The fields and options of ocean mixing. docs/science/ocean_mixing.md gives the equations. */
#ifndef KERNELS_OCEAN_MIXING_FIELDS_H
#define KERNELS_OCEAN_MIXING_FIELDS_H

#include "kernels/scheme.h"
#include "kernels/thermodynamics.h"

/* What is mixed. */
enum { HEAT, SALT, EASTWARD, NORTHWARD, PROPERTIES };

// clang-format off
#define OCEAN_MIXING_FIELDS(X) \
    X(depth_hl, IMPORT, INTERFACES, "m", "Depth of interfaces below the sea surface", "depth", .valid = {0, 2e4}, \
      .rising = true, .may_repeat = true, .on_globe = {0, 200}) \
    X(ocean_floor_depth, IMPORT, SURFACE, "m", "Depth of the floor; layers below it take no part", \
      "sea_floor_depth_below_sea_surface", .valid = {0, 2e4}, .assumed = "the last of depth_hl", .on_globe = {20, 300}) \
    X(ocean_temperature, STATE, LAYERS, "K", "Potential temperature of the water", "sea_water_potential_temperature", \
      .valid = {100, 400}, .on_globe = {290, 288}) \
    X(ocean_salinity, STATE, LAYERS, "g kg-1", "Salinity", "sea_water_salinity", .valid = {-10, 500}, \
      .on_globe = {34.9, 35}) \
    X(ocean_u, STATE, LAYERS, "m s-1", "Eastward current", "eastward_sea_water_velocity", .valid = {-500, 500}, \
      .on_globe = {1.1, -0.3}) \
    X(ocean_v, STATE, LAYERS, "m s-1", "Northward current", "northward_sea_water_velocity", .valid = {-500, 500}, \
      .on_globe = {-0.1, 0.1}) \
    X(ocean_temperature_remainder, STATE, LAYERS, "K", "What rounding has left out of ocean_temperature", \
      .valid = {-1, 1}, DEFAULT(0)) \
    X(ocean_salinity_remainder, STATE, LAYERS, "g kg-1", "What rounding has left out of ocean_salinity", \
      .valid = {-1, 1}, DEFAULT(0)) \
    X(surface_stress_u, IMPORT, SURFACE, "Pa", "Eastward stress on the surface", "surface_downward_eastward_stress", \
      .valid = {-1e4, 1e4}, DEFAULT(0), .on_globe = {-0.3, 0.5}) \
    X(surface_stress_v, IMPORT, SURFACE, "Pa", "Northward stress on the surface", "surface_downward_northward_stress", \
      .valid = {-1e4, 1e4}, DEFAULT(0), .on_globe = {-0.1, 0.1}) \
    X(ocean_heat_flux, IMPORT, SURFACE, "W m-2", "Heat into the water, other than sunlight", .valid = {-1e5, 1e5}, \
      DEFAULT(0), .on_globe = {-600, 50}) \
    X(ocean_solar_flux, IMPORT, SURFACE, "W m-2", "Sunlight into the water", \
      "net_downward_shortwave_flux_at_sea_water_surface", .valid = {-10, 1e5}, .physical = {0, 1e5}, DEFAULT(0), \
      .on_globe = {0, 600}) \
    X(ocean_freshwater_flux, IMPORT, SURFACE, "kg m-2 s-1", "Fresh water into the sea: precipitation less evaporation", \
      "water_flux_into_sea_water", .valid = {-10, 10}, DEFAULT(0), .on_globe = {-1e-4, 3e-4}) \
    X(thermal_expansion, IMPORT, SURFACE, "K-1", "Thermal expansion coefficient of the water", .valid = {-1e-2, 1e-2}, \
      DEFAULT(2e-4), .on_globe = {5e-5, 3e-4}) \
    X(haline_contraction, IMPORT, SURFACE, "kg g-1", "Haline contraction coefficient of the water", \
      .valid = {0, 1e-2}, DEFAULT(7.6e-4)) \
    X(lat, IMPORT, SURFACE, "degrees_north", "Latitude; at 0 the current does not turn", "latitude", \
      .valid = {-90.001, 90.001}, DEFAULT(0)) \
    X(ocean_boundary_layer_depth, EXPORT, SURFACE, "m", "Depth of the ocean's boundary layer", \
      "ocean_mixed_layer_thickness_defined_by_mixing_scheme", .principal = true) \
    X(ocean_viscosity, EXPORT, INTERFACES, "m2 s-1", "Eddy viscosity", "ocean_vertical_momentum_diffusivity", \
      .principal = true, .always = true) \
    X(ocean_diffusivity, EXPORT, INTERFACES, "m2 s-1", "Eddy diffusivity of heat and salt", \
      "ocean_vertical_tracer_diffusivity", .principal = true, .always = true) \
    X(nonlocal_shape, EXPORT, INTERFACES, "1", "Non-local flux of heat or salt, over its flux at the surface", \
      .principal = true, .always = true) \
    X(bulk_richardson, EXPORT, LAYERS, "1", "Bulk Richardson number, were the boundary layer to end here", \
      .principal = true) \
    X(dtdt_ocean_mixing, EXPORT, LAYERS, "K s-1", "Tendency of ocean_temperature", \
      .tendency_of = "ocean_temperature") \
    X(dsdt_ocean_mixing, EXPORT, LAYERS, "g kg-1 s-1", "Tendency of ocean_salinity", \
      .tendency_of = "ocean_salinity") \
    X(dudt_ocean_mixing, EXPORT, LAYERS, "m s-2", "Tendency of ocean_u, with rotation", .tendency_of = "ocean_u") \
    X(dvdt_ocean_mixing, EXPORT, LAYERS, "m s-2", "Tendency of ocean_v, with rotation", .tendency_of = "ocean_v") \
    X(wet_depth, SCRATCH, INTERFACES) \
    X(stratification, SCRATCH, LAYERS) \
    X(passing_sunlight, SCRATCH, INTERFACES) \
    X(buoyancy_contrast, SCRATCH, LAYERS) \
    X(trial_forcing, SCRATCH, LAYERS) \
    X(unresolved_shear, SCRATCH, LAYERS) \
    X(heat_flux_offset, SCRATCH, LAYERS) \
    X(salt_flux_offset, SCRATCH, LAYERS) \
    X(eastward_flux_offset, SCRATCH, LAYERS) \
    X(northward_flux_offset, SCRATCH, LAYERS) \
    X(scalar_flux_gain, SCRATCH, LAYERS) \
    X(momentum_flux_gain, SCRATCH, LAYERS)

#define OCEAN_MIXING_OPTIONS(X) \
    X(critical_richardson, 0.3, "1", 0.01, 10, "Bulk Richardson number at the base of the boundary layer") \
    X(surface_layer_fraction, 0.1, "1", 0.001, 1, "Share of the boundary layer that is its surface layer") \
    X(shear_diffusivity, 0.005, "m2 s-1", 0, 10, "Largest mixing by shear below the boundary layer") \
    X(shear_richardson, 0.7, "1", 0.01, 10, "Gradient Richardson number at which that mixing ends") \
    X(convective_diffusivity, 1, "m2 s-1", 0, 1000, "Mixing of neutral or unstable water below the boundary layer") \
    X(background_viscosity, 1e-4, "m2 s-1", 0, 10, "Viscosity that is added everywhere") \
    X(background_diffusivity, 1e-5, "m2 s-1", 0, 10, "Diffusivity that is added everywhere") \
    X(solar_red_fraction, 0.67, "1", 0, 1, "Share of the sunlight that is absorbed near the surface") \
    X(solar_red_depth, 1, "m", 1e-3, 1e3, "Depth over which that share falls by e") \
    X(solar_blue_depth, 17, "m", 1e-3, 1e3, "Depth over which the rest falls by e") \
    X(density, 1026, "kg m-3", 900, 1300, "Reference density of the water") \
    X(heat_capacity, 3992, "J kg-1 K-1", 2000, 5000, "Specific heat of the water") \
    X(rotation_rate, 7.292115e-5, "s-1", 0, 1e-3, "Of the planet; 0 for a host that applies the Coriolis force itself")
// clang-format on

DECLARE_SCHEME(Ocean, OCEAN_MIXING_FIELDS, OCEAN_MIXING_OPTIONS);

#endif
