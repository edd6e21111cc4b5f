/* Inputs for the paths that the globe alone does not take. The numbers are made up, within plausible ranges. */
#include "common/portable.h"
#include "verify.h"

#include <stdio.h>

enum {
    G_POINTS = 6,
    PRESSURES = 8,
    TEMPERATURES = 3,
    HUMIDITIES = 4,
    INTERVALS = 12,
    PLANCK = 24,
    RADII = 5,
    NODES = 9
};

typedef struct Table {
    colphys *handle;
    const char *option;
    uint64_t random;
    double values[HUMIDITIES * TEMPERATURES * PRESSURES * G_POINTS];
} Table;

/* `shape` ends with 0. */
static void put(Table *table, const char *variable, const int64_t *shape)
{
    int rank = 0;
    while (shape[rank])
        rank++;
    check(table->handle, colphys_set_table(table->handle, table->option, variable, table->values, rank, shape));
}

static void put_number(Table *table, const char *gas, const char *suffix, double value)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s", gas, suffix);
    table->values[0] = value;
    put(table, name, (int64_t[]){0});
}

/* Each value is the one before it times `factor`, plus `step`. */
static void put_axis(Table *table, const char *variable, int count, double first, double factor, double step)
{
    for (int i = 0; i < count; i++)
        table->values[i] = i ? table->values[i - 1] * factor + step : first;
    put(table, variable, (int64_t[]){count, 0});
}

static void put_random(Table *table, const char *variable, const int64_t *shape, double low, double high)
{
    for (size_t i = 0; i < sizeof table->values / sizeof *table->values; i++)
        table->values[i] = random_between(&table->random, low, high);
    put(table, variable, shape);
}

/* Absorption grows eightfold from each g-point to the next. */
static void put_gas(Table *table, const char *gas, int code, double weakest)
{
    char name[64];
    put_number(table, gas, "_conc_dependence_code", code);
    for (int i = 0; i < HUMIDITIES * TEMPERATURES * PRESSURES * G_POINTS; i++)
        table->values[i] = ldexp(weakest, 3 * (i % G_POINTS)) * random_between(&table->random, 0.7, 1.3);
    const int64_t shape[] = {HUMIDITIES, TEMPERATURES, PRESSURES, G_POINTS, 0};
    snprintf(name, sizeof name, "%s_molar_absorption_coeff", gas);
    put(table, name, code == 2 ? shape : shape + 1);
}

static void put_gases(Table *table, double first_wavenumber, double width)
{
    put_axis(table, "pressure", PRESSURES, 1.4, 5, 0);
    for (int t = 0; t < TEMPERATURES; t++)
        for (int p = 0; p < PRESSURES; p++)
            table->values[t * PRESSURES + p] = 150 + 60 * t + 6 * p;
    put(table, "temperature", (int64_t[]){TEMPERATURES, PRESSURES, 0});
    put_axis(table, "wavenumber1", INTERVALS, first_wavenumber, 1, width);
    put_axis(table, "wavenumber2", INTERVALS, first_wavenumber + width, 1, width);
    for (int g = 0; g < G_POINTS; g++)
        for (int m = 0; m < INTERVALS; m++)
            table->values[g * INTERVALS + m] = m / 2 == g ? 0.5 : 0;
    put(table, "gpoint_fraction", (int64_t[]){G_POINTS, INTERVALS, 0});
    put_axis(table, "band_number", G_POINTS, 0, 1, 0);
    put_axis(table, "wavenumber1_band", 1, first_wavenumber, 1, 0);
    put_axis(table, "wavenumber2_band", 1, first_wavenumber + INTERVALS * width, 1, 0);
    put_number(table, "n_gases", "", 5);
    put_gas(table, "composite", 0, 1e-10);
    put_gas(table, "h2o", 2, 1e-5);
    put_axis(table, "h2o_mole_fraction", HUMIDITIES, 1e-6, 36, 0);
    put_gas(table, "o3", 1, 1e-4);
    put_gas(table, "co2", 1, 1e-6);
    put_gas(table, "ch4", 3, 1e-5);
    put_number(table, "ch4", "_reference_mole_fraction", 2e-6);
}

static void put_particles(Table *table, double smallest_radius)
{
    const int64_t shape[] = {RADII, NODES, 0};
    put_axis(table, "effective_radius", RADII, smallest_radius, 1, 3 * smallest_radius);
    put_axis(table, "wavenumber", NODES, 150, 2, 0);
    put_random(table, "mass_extinction_coefficient", shape, 40, 160);
    put_random(table, "single_scattering_albedo", shape, 0.6, 1);
    put_random(table, "asymmetry_factor", shape, 0.7, 0.92);
}

void set_generated_tables(colphys *handle)
{
    Table table = {.handle = handle, .option = "radiation.lw_gas_table"};
    put_gases(&table, 0, 250);
    put_axis(&table, "temperature_planck", PLANCK, 120, 1, 10);
    for (int t = 0; t < PLANCK; t++)
        for (int g = 0; g < G_POINTS; g++)
            table.values[t * G_POINTS + g] = 5.67e-8 * portable_pow(120 + 10 * t, 4) * (G_POINTS - g) / 21;
    put(&table, "planck_function", (int64_t[]){PLANCK, G_POINTS, 0});

    table.option = "radiation.sw_gas_table";
    put_gases(&table, 2000, 4000);
    put_axis(&table, "solar_irradiance", G_POINTS, 690, 0.5, 0);
    put_axis(&table, "rayleigh_molar_scattering_coeff", G_POINTS, 2e-8, 3, 0);
    put_random(&table, "solar_spectral_irradiance", (int64_t[]){INTERVALS, 0}, 50, 180);

    table.option = "radiation.liquid_table";
    put_particles(&table, 2e-6);
    table.option = "radiation.ice_table";
    put_particles(&table, 5e-6);
}

static void add_random(Sample *inputs, const colphys_field *known, int extent, double low, double high, uint64_t random)
{
    SampleField *field = sample_add(inputs, known->name, extent, levels_in(known->shape, inputs->levels));
    check_memory(field);
    for (int64_t j = 0; j < sample_size(inputs, field); j++)
        field->values[j] = (float)random_between(&random, low, high);
}

void add_optional_inputs(Sample *inputs, colphys *handle)
{
    static const struct {
        const char *name;
        int extent; /* 0 for the handle's */
        double low, high;
    } optional[] = {
        {"re_liquid", 1, 4e-6, 2e-5},
        {"re_ice", 1, 1.5e-5, 6e-5},
        {"overlap_param", 1, 0.2, 1},
        {"fractional_std", 1, 0.5, 2},
        {"co2_vmr", 1, 3e-4, 8e-4},
        {"solar_irradiance", 1, 1320, 1410},
        {"sw_albedo_direct", 6, 0.05, 0.6},
        {"sw_albedo", 6, 0.05, 0.6},
        {"lw_emissivity", 2, 0.9, 1},
        {"aerosol_optical_depth_sw", 0, 0, 0.02},
        {"aerosol_single_scattering_albedo_sw", 0, 0.8, 1},
        {"aerosol_asymmetry_sw", 0, 0.5, 0.8},
        {"aerosol_absorption_optical_depth_lw", 0, 0, 0.005},
        {"tracers", 2, 0, 1e-6},
        {"q_graupel", 1, 0, 1e-3},
        {"w", 1, -0.5, 2},
        {"aerosol_number", 1, 5e7, 1e9},
        {"orography_slope", 1, 0, 0.03},
        {"orography_anisotropy", 1, 0, 1},
        {"orography_angle", 1, -90, 90},
        {"orography_small_std", 1, 0, 100},
        {"snow_amount", 1, 0, 20},
        {"soil_water", 1, 0, 150},
        {"land_ice_fraction", 1, 0, 1},
        {"slab_depth", 1, 0, 5},
        {"sea_ice_thickness", 1, 0, 3},
    };
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++) {
        const colphys_field *known = colphys_find_field(handle, optional[i].name);
        if (!known)
            continue;
        int extent = optional[i].extent ? optional[i].extent : known->extent > 1 ? known->extent : 1;
        add_random(inputs, known, extent, optional[i].low, optional[i].high, i);
    }
}

static void put_aerosol_types(Table *table)
{
    const int64_t dry[] = {2, NODES, 0}, swelling[] = {2, HUMIDITIES, NODES, 0};
    put_axis(table, "wavenumber", NODES, 150, 2, 0);
    put_axis(table, "relative_humidity1", HUMIDITIES, 0, 1, 0.3);
    put_random(table, "mass_ext_hydrophobic", dry, 500, 3000);
    put_random(table, "ssa_hydrophobic", dry, 0.3, 1);
    put_random(table, "asymmetry_hydrophobic", dry, 0.4, 0.8);
    put_random(table, "mass_ext_hydrophilic", swelling, 1000, 9000);
    put_random(table, "ssa_hydrophilic", swelling, 0.8, 1);
    put_random(table, "asymmetry_hydrophilic", swelling, 0.6, 0.8);
}

/* Columns take turns to have a lid of 0.001 Pa, and one of 50 hPa over a lowest layer of 2 m. */
static void add_unusual_grid(Sample *inputs)
{
    int levels = inputs->levels;
    SampleField *pressure = sample_add(inputs, "pressure_hl", 1, levels + 1);
    check_memory(pressure);
    for (int64_t column = 0; column < inputs->columns; column++) {
        double *values = pressure->values + column * (levels + 1);
        for (int k = 0; k < levels; k++)
            values[k] = (float)(99976 * portable_pow(column % 2 ? 0.05 : 1e-8, 1 - (double)k / (levels - column % 2)));
        values[levels] = 1e5;
    }
}

void add_unusual_sky(Sample *inputs, colphys *handle, bool with_tables)
{
    Table table = {.handle = handle, .option = "radiation.aerosol_table"};
    put_aerosol_types(&table);
    table.option = "radiation.rain_table";
    if (with_tables)
        put_particles(&table, 50e-6);
    check(handle, colphys_set(handle, "radiation.aerosol_types", "-2,1,0,-1,2"));
    check(handle, colphys_set(handle, "radiation.air_above_lid", "1"));
    add_unusual_grid(inputs);
    add_random(inputs, colphys_find_field(handle, "aerosol_mmr"), 5, -1e-9, 5e-9, 1);
    add_random(inputs, colphys_find_field(handle, "q_rain"), 1, -1e-4, 1e-4, 2);
    add_random(inputs, colphys_find_field(handle, "q_snow"), 1, -4e-4, 4e-4, 3);
    add_random(inputs, colphys_find_field(handle, "re_snow"), 1, 1e-5, 5e-4, 4);
    add_random(inputs, colphys_find_field(handle, "re_ice"), 1, 1e-5, 1e-4, 5);
    add_random(inputs, colphys_find_field(handle, "cloud_fraction"), 1, 0, 1, 6);
    add_random(inputs, colphys_find_field(handle, "day_of_year"), 1, 0, 365, 7);
}
