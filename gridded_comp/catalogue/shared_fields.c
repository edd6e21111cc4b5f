/* The fields that more than one scheme names. A scheme's table marks them SHARED, and gives only their role. */
#include "gridded_comp/catalogue/catalogue.h"

#include <string.h>

/* Spectral cores undershoot by a few g/kg beside moist air. */
#define WATER .valid = {-0.01, 0.5}, .physical = {0, 0.5}

// clang-format off
static const FieldSpec shared_fields[] = {
    {"pressure_hl", .shape = INTERFACES, "Pa", "Pressure at interfaces", "air_pressure", .valid = {0, 2e5}, .rising = true},
    {"temperature", .shape = LAYERS, "K", "Temperature", "air_temperature", .valid = {100, 400}, .symbol = "t"},
    {"q", .shape = LAYERS, "kg kg-1", "Specific humidity", "specific_humidity", "h2o_mmr", WATER, .symbol = "q"},
    {"q_liquid", .shape = LAYERS, "kg kg-1", "Cloud liquid water, as a grid-box mean",
     "mass_fraction_of_cloud_liquid_water_in_air", WATER, DEFAULT(0), .symbol = "ql"},
    {"q_ice", .shape = LAYERS, "kg kg-1", "Cloud ice, as a grid-box mean", "mass_fraction_of_cloud_ice_in_air", WATER,
     DEFAULT(0), .symbol = "qi"},
    {"q_rain", .shape = LAYERS, "kg kg-1", "Rain, as a grid-box mean", "mass_fraction_of_liquid_precipitation_in_air",
     WATER, DEFAULT(0), .symbol = "qr"},
    {"q_snow", .shape = LAYERS, "kg kg-1", "Snow, as a grid-box mean", "mass_fraction_of_snow_in_air", WATER, DEFAULT(0),
     .symbol = "qs"},
    {"u", .shape = LAYERS, "m s-1", "Eastward wind", "eastward_wind", .valid = {-500, 500}, .symbol = "u"},
    {"v", .shape = LAYERS, "m s-1", "Northward wind", "northward_wind", .valid = {-500, 500}, .symbol = "v"},
    {"tracers", .shape = LAYERS, "1", "Passive tracers, per unit mass of air", .extra_dimension = "tracer",
     .assumed = "no tracers", .carried = true},
    {"height", .shape = LAYERS, "m", "Height of the middle of the layer above the ground", "height", .valid = {0, 1e6},
     .assumed = "hydrostatic, from temperature and pressure"},
    {"reference_pressure_hl", .shape = INTERFACES, "Pa", "Interface pressure of the grid over a standard surface",
     .valid = {0, 2e5}, .rising = true, .assumed = "the column's own pressure"},

    {"cloud_fraction", .shape = LAYERS, "1", "Cloud fraction", "cloud_area_fraction_in_atmosphere_layer", FRACTION,
     .assumed = "diagnosed from humidity and condensate", .may_be_unknown = true, .principal = true},
    {"re_liquid", .shape = LAYERS, "m", "Effective radius of cloud droplets",
     "effective_radius_of_cloud_liquid_water_particles", .valid = {0, 0.01}, .assumed = "10 um", .may_be_unknown = true},
    {"re_ice", .shape = LAYERS, "m", "Effective radius of cloud ice", .valid = {0, 0.01},
     .assumed = "from temperature, 25 um at 193 K to 60 um at 273 K", .may_be_unknown = true},
    {"re_rain", .shape = LAYERS, "m", "Effective radius of rain", .valid = {0, 0.1}, .assumed = "400 um",
     .may_be_unknown = true},
    {"re_snow", .shape = LAYERS, "m", "Effective radius of snow", .valid = {0, 0.1}, .assumed = "120 um",
     .may_be_unknown = true},

    {"detrained_condensate", .shape = LAYERS, "kg m-2 s-1", "Condensate that convection has added to the layer",
     .valid = {0, 1e9}, DEFAULT(0)},
    {"detrained_mass_flux", .shape = LAYERS, "kg m-2 s-1", "Air that leaves convective plumes in the layer",
     .valid = {0, 1e9}, DEFAULT(0)},
    {"convective_cloud_fraction", .shape = LAYERS, "1", "Area of convective updraughts",
     "convective_cloud_area_fraction_in_atmosphere_layer", FRACTION, DEFAULT(0)},
    {"precip", .shape = SURFACE, "kg m-2 s-1", "Precipitation of all phases", "precipitation_flux", DEFAULT(0),
     .principal = true},
    {"snowfall", .shape = SURFACE, "kg m-2 s-1", "The frozen part of precip", "snowfall_flux", DEFAULT(0)},
    {"precip_convective", .shape = SURFACE, "kg m-2 s-1", "Convective precipitation of all phases",
     "convective_precipitation_flux", .valid = {0, 1e9}, DEFAULT(0), .part_of = "precip", .principal = true},
    {"snowfall_convective", .shape = SURFACE, "kg m-2 s-1", "The frozen part of precip_convective",
     "convective_snowfall_flux", .valid = {0, 1e9}, DEFAULT(0), .part_of = "snowfall"},
    {"boundary_layer_height", .shape = SURFACE, "m", "Depth of the boundary layer; 0 if unknown",
     "atmosphere_boundary_layer_thickness", .valid = {0, 1e6}, DEFAULT(0), .principal = true},
    {"convective_velocity", .shape = SURFACE, "m s-1", "Velocity scale w* of the boundary layer's thermals",
     .valid = {0, 1e3}, DEFAULT(1)},
    {"shallow_cloud_fraction", .shape = LAYERS, "1", "Area of shallow cumulus, or of the sheet under an inversion", FRACTION, DEFAULT(0)},
    {"shallow_cloud_condensate", .shape = LAYERS, "kg kg-1", "Condensate in that cloud, as a grid-box mean",
     WATER, DEFAULT(0)},

    {"grid_spacing", .shape = SURFACE, "m", "Horizontal size of the grid box", .valid = {1, 1e8},
     .assumed = "a grid that resolves no convection"},
    {"lat", .shape = SURFACE, "degrees_north", "Latitude", "latitude", .valid = {-90.001, 90.001}, DEFAULT(45)},
    {"skin_temperature", .shape = SURFACE, "K", "Surface skin temperature", "surface_temperature", .valid = {100, 400},
     .assumed = "the air temperature at the ground"},
    {"land_fraction", .shape = SURFACE, "1", "Land fraction", "land_area_fraction", FRACTION, DEFAULT(0)},

    {"heating_rate_sw", .shape = LAYERS, "K s-1", "Solar heating rate",
     "tendency_of_air_temperature_due_to_shortwave_heating", .valid = {-1e4, 1e4}, DEFAULT(0), .principal = true},
    {"heating_rate_lw", .shape = LAYERS, "K s-1", "Infrared heating rate",
     "tendency_of_air_temperature_due_to_longwave_heating", .valid = {-1e4, 1e4}, DEFAULT(0), .principal = true},
    {"column_status", EXPORT, SURFACE, "1", "0 if all is well, 1 for an input out of range, 2 for a result out of range"},
    {"dtdt_radiation", .shape = LAYERS, "K s-1", "Temperature tendency from radiation",
     "tendency_of_air_temperature_due_to_radiative_heating"},
};
// clang-format on

const FieldSpec *cp_shared_field(const char *name)
{
    for (size_t i = 0; i < sizeof shared_fields / sizeof shared_fields[0]; i++)
        if (!strcmp(shared_fields[i].name, name))
            return &shared_fields[i];
    return NULL;
}
