/* The fields and options of the microphysics. */
#ifndef KERNELS_MICROPHYSICS_FIELDS_H
#define KERNELS_MICROPHYSICS_FIELDS_H

#include "kernels/scheme.h"

// clang-format off
#define PARTICLE_NUMBER(X, name, description, ...) \
    X(name, STATE, LAYERS, "kg-1", description, .valid = {-1e9, 1e15}, .physical = {0, 1e15}, DEFAULT(0), \
      .carried = true, __VA_ARGS__)
#define MICROPHYSICS_TENDENCY(X, prefix, state, unit, title, ...) \
    X(prefix##_microphysics, EXPORT, LAYERS, unit, title " tendency from microphysics", .tendency_of = #state, __VA_ARGS__)
#define SURFACE_FALL(X, name, description, cf_name) \
    X(name, EXPORT, SURFACE, "kg m-2 s-1", description, cf_name, .principal = true)
#define PROCESS_RATE(X, name, description) X(rate_##name, EXPORT, LAYERS, "kg kg-1 s-1", description)

#define PARTICLE_TENDENCIES(X) \
    MICROPHYSICS_TENDENCY(X, dqldt, q_liquid, "kg kg-1 s-1", "Cloud water") \
    MICROPHYSICS_TENDENCY(X, dqidt, q_ice, "kg kg-1 s-1", "Cloud ice") \
    MICROPHYSICS_TENDENCY(X, dqrdt, q_rain, "kg kg-1 s-1", "Rain") \
    MICROPHYSICS_TENDENCY(X, dqsdt, q_snow, "kg kg-1 s-1", "Snow") \
    MICROPHYSICS_TENDENCY(X, dqgdt, q_graupel, "kg kg-1 s-1", "Graupel") \
    MICROPHYSICS_TENDENCY(X, dnidt, n_ice, "kg-1 s-1", "Crystal number") \
    MICROPHYSICS_TENDENCY(X, dnrdt, n_rain, "kg-1 s-1", "Raindrop number") \
    MICROPHYSICS_TENDENCY(X, dnldt, n_liquid, "kg-1 s-1", "Droplet number")

/* Means over the step, after the limits. */
#define PROCESS_RATES(X) \
    PROCESS_RATE(X, autoconversion, "Cloud water that coalesces into rain") \
    PROCESS_RATE(X, accretion, "Cloud water swept up by rain") \
    PROCESS_RATE(X, droplet_freezing, "Cloud water that freezes on nuclei") \
    PROCESS_RATE(X, rain_freezing, "Rain that freezes into cloud ice and graupel") \
    PROCESS_RATE(X, nucleation, "Vapour that forms new ice crystals") \
    PROCESS_RATE(X, ice_deposition, "Net deposition on cloud ice, with the share that becomes snow") \
    PROCESS_RATE(X, ice_to_snow, "Cloud ice that has grown into snow") \
    PROCESS_RATE(X, snow_deposition, "Net deposition on snow") \
    PROCESS_RATE(X, graupel_deposition, "Net deposition on graupel, which is never positive") \
    PROCESS_RATE(X, snow_ice, "Cloud ice swept up by snow") \
    PROCESS_RATE(X, rain_ice, "Rain that freezes on meeting cloud ice") \
    PROCESS_RATE(X, snow_riming, "Cloud water swept up by snow, at any temperature") \
    PROCESS_RATE(X, rime_to_graupel, "The part of rate_snow_riming that becomes graupel") \
    PROCESS_RATE(X, graupel_riming, "Cloud water swept up by graupel, at any temperature") \
    PROCESS_RATE(X, splintering, "Graupel that splinters into cloud ice as it rimes") \
    PROCESS_RATE(X, rain_snow, "Net loss of rain by meeting snow") \
    PROCESS_RATE(X, rain_graupel, "Net loss of rain by meeting graupel") \
    PROCESS_RATE(X, snow_melting, "Snow that melts") \
    PROCESS_RATE(X, graupel_melting, "Graupel that melts") \
    PROCESS_RATE(X, condensation, "Net condensation of cloud water") \
    PROCESS_RATE(X, rain_evaporation, "Rain that evaporates") \
    PROCESS_RATE(X, ice_melting, "Cloud ice that melts") \
    PROCESS_RATE(X, homogeneous_freezing, "Cloud water that freezes below 235.15 K") \
    X(rate_self_collection, EXPORT, LAYERS, "kg-1 s-1", "Net loss of raindrops by merging and breaking up") \
    X(rate_activation, EXPORT, LAYERS, "kg-1 s-1", "Cloud droplets that form on aerosol")

#define MICROPHYSICS_FIELDS(X) \
    X(pressure_hl, IMPORT, SHARED) \
    X(temperature, STATE, SHARED) \
    X(q, STATE, SHARED) \
    X(q_liquid, STATE, SHARED) \
    X(q_ice, STATE, SHARED) \
    X(q_rain, STATE, SHARED, .carried = true) \
    X(q_snow, STATE, SHARED, .carried = true) \
    X(q_graupel, STATE, LAYERS, "kg kg-1", "Graupel", "mass_fraction_of_graupel_in_air", .valid = {-0.01, 0.5}, \
      .physical = {0, 0.5}, DEFAULT(0), .symbol = "qg", .carried = true) \
    PARTICLE_NUMBER(X, n_ice, "Number of ice crystals; ice with none gets microphysics.default_ice_radius", \
                    .symbol = "ni") \
    PARTICLE_NUMBER(X, n_rain, "Number of raindrops; rain with none gets microphysics.default_rain_diameter", \
                    .symbol = "nr") \
    PARTICLE_NUMBER(X, n_liquid, "Number of cloud droplets, if aerosol_number is given", .symbol = "nl") \
    X(w, IMPORT, LAYERS, "m s-1", "Upward wind", "upward_air_velocity", .valid = {-500, 500}, DEFAULT(0)) \
    X(droplet_number, IMPORT, SURFACE, "m-3", "Cloud droplet concentration, unless aerosol_number is given", \
      .valid = {0, 1e11}, .physical = {1e5, 1e11}, DEFAULT(1e8)) \
    X(aerosol_number, IMPORT, SURFACE, "kg-1", "Number of soluble aerosol particles, on which droplets form", \
      .valid = {0, 1e12}, .assumed = "droplets have the concentration droplet_number") \
    X(aerosol_profile, IMPORT, LAYERS, "1", "Factor on aerosol_number in each layer", .valid = {0, 1e12}, \
      .assumed = "1") \
    \
    MICROPHYSICS_TENDENCY(X, dtdt, temperature, "K s-1", "Temperature", .principal = true) \
    MICROPHYSICS_TENDENCY(X, dqdt, q, "kg kg-1 s-1", "Humidity", .principal = true) \
    PARTICLE_TENDENCIES(X) \
    X(precip_large_scale, EXPORT, SHARED) \
    X(snowfall_microphysics, LINK, SURFACE, "kg m-2 s-1", .part_of = "snowfall", .only_for = "snowfall") \
    SURFACE_FALL(X, precip_liquid, "Cloud water that settles on the ground", NULL) \
    SURFACE_FALL(X, precip_ice, "Cloud ice that reaches the ground", NULL) \
    SURFACE_FALL(X, precip_rain, "Rain that reaches the ground", "rainfall_flux") \
    SURFACE_FALL(X, precip_snow, "Snow that reaches the ground", NULL) \
    SURFACE_FALL(X, precip_graupel, "Graupel that reaches the ground", NULL) \
    X(rain_flux, EXPORT, SHARED) \
    X(snow_flux, EXPORT, SHARED) \
    X(water_added_microphysics, EXPORT, SURFACE, "kg m-2 s-1", "Vapour added to a column whose total was negative") \
    X(cloud_fraction, EXPORT, SHARED) \
    X(re_liquid, EXPORT, SHARED) \
    X(re_ice, EXPORT, SHARED) \
    X(re_rain, EXPORT, SHARED) \
    X(re_snow, EXPORT, SHARED) \
    X(reflectivity, EXPORT, LAYERS, "dBZ", "Radar reflectivity at 10 cm, at least -35", \
      "equivalent_reflectivity_factor", .principal = true) \
    X(precipitable_water, EXPORT, SHARED) \
    X(liquid_water_path, EXPORT, SHARED) \
    X(ice_water_path, EXPORT, SHARED) \
    X(rain_water_path, EXPORT, SURFACE, "kg m-2", "Rain in the column", .principal = true) \
    X(snow_water_path, EXPORT, SURFACE, "kg m-2", "Snow in the column", .principal = true) \
    X(graupel_water_path, EXPORT, SURFACE, "kg m-2", "Graupel in the column", .principal = true) \
    PROCESS_RATES(X) \
    \
    X(warming_so_far, SCRATCH, LAYERS) \
    X(moistening_so_far, SCRATCH, LAYERS)

#define MICROPHYSICS_OPTIONS(X) \
    X(default_rain_diameter, 1e-3, "m", 4e-5, 2.5e-3, "Median diameter of rain that comes with no number") \
    X(default_ice_radius, 5e-5, "m", 2e-6, 1.1e-4, "Effective radius of cloud ice that comes with no number") \
    X(conversion_time, 10, "s", 1, 1e4, "Time scale of freezing, and of the passage of large crystals into snow") \
    X(snow_ice_efficiency, 0.05, "1", 0, 1, "Share of the crystals in its path that snow collects") \
    X(rain_ice_efficiency, 0.95, "1", 0, 1, "Share of the crystals in its path that rain collects") \
    X(splinters_per_rime, 3.5e8, "kg-1", 0, 1e10, "Ice splinters from a unit mass of rime on graupel, at -5 C") \
    X(cloud_threshold, 1e-8, "kg kg-1", 0, 1e-3, "Cloud water, ice and snow above which a cell counts as cloudy")
// clang-format on

DECLARE_SCHEME(Microphysics, MICROPHYSICS_FIELDS, MICROPHYSICS_OPTIONS);

#endif
