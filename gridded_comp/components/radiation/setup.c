/* Radiation's options that are not tunable numbers, and what follows from them. */
#include "gridded_comp/components/radiation/builder.h"
#include "kernels/radiation/two_stream.h"

#include <stdlib.h>
#include <string.h>

#define TABLE_OPTION(name, description) \
    { \
        name, description, "", "", "", .kind = COLPHYS_TABLE \
    }
#define EDGES_OPTION(name, description, initial) \
    { \
        name, "Wavelengths between the bands of " description, "m", "", initial, .kind = COLPHYS_LIST, \
                                                                                 .minimum = 1e-7, .maximum = 1e-3 \
    }

/* They belong to `sky`, so that one set of options serves sorad, irrad and both. */
// clang-format off
static const colphys_option settings[] = {
    TABLE_OPTION("liquid_table", "Scattering by droplets; the built-in optics if empty"),
    TABLE_OPTION("ice_table", "Scattering by ice; the built-in optics if empty"),
    TABLE_OPTION("rain_table", "Scattering by rain; if empty, the built-in optics, or liquid_table scaled as 1/r"),
    TABLE_OPTION("snow_table", "Scattering by snow; if empty, the built-in optics, or ice_table scaled as 1/r"),
    {"large_ice", "Beyond the optics' largest radius, extinction by ice, snow and rain is scaled as 1/r, or capped. auto "
     "scales the built-in optics, and caps tables as ecRad does", "", "auto|scaled|capped", "auto", .kind = COLPHYS_CHOICE},
    TABLE_OPTION("aerosol_table", "Optics of the aerosol types, for aerosol_mmr"),
    {"aerosol_types", "Each species' type in that table: above 0 if dry, below 0 if it swells, 0 to leave it out", "", "",
     "-1,-2,-3,7,8,9,-4,10,11,11,-5,14", .kind = COLPHYS_LIST, .minimum = -1000, .maximum = 1000},
    {"aerosol_factors", "Factors on each species' mixing ratio; 1 if empty", "", "", "", .kind = COLPHYS_LIST,
     .maximum = 1000},
    {"default_ozone", "The ozone where none is given. The climatology needs lat, and is tropical without it", "",
     "climatology|tropical", "climatology", .kind = COLPHYS_CHOICE},
    {"air_above_lid", "1 adds the air between the top interface and space, for a low lid", "", "", "0",
     .kind = COLPHYS_INTEGER, .maximum = 1},
    TABLE_OPTION("sw_gas_table", "An ecCKD table for the solar spectrum; the built-in optics if empty"),
    {"two_stream", "The solar two-stream coefficients", "", "pifm|eddington", "pifm", .kind = COLPHYS_CHOICE},
    EDGES_OPTION("sw_albedo_edges", "sw_albedo; may be empty for 1, 2 or 6 bands", ""),
    EDGES_OPTION("sw_aerosol_edges", "the solar aerosol; may be empty for 1, 2 or 6 bands", ""),
    EDGES_OPTION("sw_band_edges", "the solar band fluxes", "2.5e-7,4.4e-7,6.9e-7,1.19e-6,2.38e-6"),
    TABLE_OPTION("lw_gas_table", "An ecCKD table for the infrared; the built-in optics if empty"),
    EDGES_OPTION("lw_emissivity_edges", "lw_emissivity; may be empty for 1 band, or 2: outside and inside 8-13 um", ""),
    EDGES_OPTION("lw_aerosol_edges", "the infrared aerosol; may be empty as for the emissivity", ""),
    EDGES_OPTION("lw_band_edges", "the infrared band fluxes", "8e-6,1.3e-5"),
    {0},
};
// clang-format on

enum { LARGE_ICE_AUTO, LARGE_ICE_SCALED };

/* Whether the caller gives a field, or another scheme writes it. */
static bool is_supplied(const colphys *h, const char *name)
{
    const Field *field = cp_field(h, name);
    return field->given || field->written_as != IMPORT;
}

/* Links and scratch that have no use get no room, and the kernels then skip their work. */
static void configure_sky(colphys *h, Part *part)
{
    bool lacks_ozone = !is_supplied(h, "o3_vmr") && !is_supplied(h, "o3_mmr");
    cp_field(h, "falling_water")->dormant = !is_supplied(h, "q_rain") && !is_supplied(h, "q_snow");
    cp_field(h, "ozone_profile")->dormant = !is_supplied(h, "lat") || cp_is_set(h, "radiation.default_ozone") ||
                                            !(lacks_ozone || cp_is_set(h, "radiation.air_above_lid"));
}

static void configure_sorad(colphys *h, Part *part)
{
    for (int i = 0; i < part->scheme->field_count; i++)
        if (!strcmp(part->scheme->fields[i].name, "aerosol_medium"))
            part->fields[i]->dormant = !is_supplied(h, "aerosol_mmr") && !is_supplied(h, "aerosol_optical_depth_sw");
}

/* How a banded input lies on the g-points. */
static BandMap map_input(Builder *b, const char *name, const char *option)
{
    static const double visible_edge[] = {0.7e-6}, six_band_edges[] = {0.25e-6, 0.44e-6, 0.69e-6, 1.19e-6, 2.38e-6};
    static const double window_edges[] = {8e-6, 13e-6};
    const Option *edges = cp_option(b->h, option);
    int bands = cp_field(b->h, name)->info.extent;
    if (bands == 1 || bands == edges->count + 1)
        return cp_map_bands(b, edges->list, bands - 1, NULL, bands);
    if (!edges->count && b->solar && (bands == 2 || bands == 6))
        return cp_map_bands(b, bands == 2 ? visible_edge : six_band_edges, bands - 1, NULL, bands);
    if (!edges->count && !b->solar && bands == 2)
        return cp_map_bands(b, window_edges, 2, (int[]){0, 1, 0}, bands);
    if (!b->status)
        b->status = cp_fail(b->h, COLPHYS_ERROR_USAGE, "%s has %d bands, so the option %s needs %d wavelengths, not %d",
                            name, bands, option, bands - 1, edges->count);
    return (BandMap){0};
}

static void map_spectrum(Builder *b)
{
    Optics *optics = &b->optics;
    const Option *output = cp_option(b->h, b->solar ? "radiation.sw_band_edges" : "radiation.lw_band_edges");
    optics->output = cp_map_bands(b, output->list, output->count, NULL, output->count + 1);
    if (b->solar) {
        optics->surface = map_input(b, "sw_albedo", "radiation.sw_albedo_edges");
        optics->surface_direct = map_input(b, "sw_albedo_direct", "radiation.sw_albedo_edges");
        optics->aerosol = map_input(b, "aerosol_optical_depth_sw", "radiation.sw_aerosol_edges");
        optics->photosynthetic = cp_map_bands(b, (double[]){0.4e-6, 0.7e-6}, 2, NULL, 3);
        optics->closure = cp_option(b->h, "radiation.two_stream")->number == 0 ? PIFM : EDDINGTON;
    } else {
        optics->surface = map_input(b, "lw_emissivity", "radiation.lw_emissivity_edges");
        optics->aerosol = map_input(b, "aerosol_absorption_optical_depth_lw", "radiation.lw_aerosol_edges");
    }
}

static void choose_optics(Builder *b)
{
    colphys *h = b->h;
    const Option *gases = cp_option(h, b->solar ? "radiation.sw_gas_table" : "radiation.lw_gas_table");
    const Option *const clouds[HYDROMETEORS] = {
        cp_option(h, "radiation.liquid_table"), cp_option(h, "radiation.ice_table"),
        cp_option(h, "radiation.rain_table"), cp_option(h, "radiation.snow_table")};
    bool has_water = is_supplied(h, "q_liquid") || is_supplied(h, "q_ice") ||
                     is_supplied(h, "layer_liquid_water_path") || is_supplied(h, "layer_ice_water_path") ||
                     !cp_field(h, "falling_water")->dormant;
    bool has_tables = clouds[LIQUID]->count || clouds[ICE]->count || clouds[RAIN]->count || clouds[SNOW]->count;
    int large_ice = (int)cp_option(h, "radiation.large_ice")->number;
    b->scales_large_particles = large_ice == LARGE_ICE_SCALED || (large_ice == LARGE_ICE_AUTO && !has_tables);
    if (gases->count)
        cp_use_gas_table(b, gases);
    else
        cp_use_built_in_optics(b);
    if (b->status)
        return;
    if (clouds[LIQUID]->count && clouds[ICE]->count)
        cp_use_cloud_tables(b, clouds);
    else if (has_tables || (gases->count && has_water))
        b->status = cp_fail(h, COLPHYS_ERROR_USAGE,
                            "the built-in cloud optics go only with each other and the built-in gas optics: set both "
                            "radiation.liquid_table and radiation.ice_table");
    else
        cp_use_built_in_clouds(b);
}

/* Hands the Optics and its arrays to the scheme, as one block. */
static colphys_status finish(Builder *b, Part *part)
{
    free(part->tables);
    part->table_bytes = b->used * sizeof(scalar);
    part->tables = b->status ? NULL : cp_allocate_host(part->table_bytes);
    if (part->tables && b->block) {
        size_t header = cp_round_up(sizeof(Optics), 64);
        memcpy(memset(part->tables, 0, header), &b->optics, sizeof(Optics));
        memcpy((char *)part->tables + header, (char *)b->block + header, part->table_bytes - header);
        part->points = b->optics.points;
        part->width = b->optics.width;
    } else if (!b->status) {
        b->status = cp_out_of_memory(b->h, part->table_bytes);
    }
    free(b->block);
    free(b->lower);
    return b->status;
}

static colphys_status prepare_sky(colphys *h, Part *part)
{
    Builder b = {.h = h};
    if (!is_supplied(h, "aerosol_mmr"))
        return COLPHYS_OK;
    cp_use_aerosol_table(&b);
    return finish(&b, part);
}

static colphys_status prepare_solver(colphys *h, Part *part, bool solar)
{
    Builder b = {.h = h, .solar = solar};
    choose_optics(&b);
    if (!b.status)
        map_spectrum(&b);
    if (!b.status && is_supplied(h, "aerosol_mmr"))
        cp_use_aerosol_table(&b);
    return finish(&b, part);
}

static colphys_status prepare_sorad(colphys *h, Part *part)
{
    return prepare_solver(h, part, true);
}

static colphys_status prepare_irrad(colphys *h, Part *part)
{
    return prepare_solver(h, part, false);
}

const Setup cp_sky_setup = {settings, configure_sky, prepare_sky};
const Setup cp_sorad_setup = {NULL, configure_sorad, prepare_sorad};
const Setup cp_irrad_setup = {NULL, NULL, prepare_irrad};
