/* The constants of one spectrum, as gridded_comp/radiation/ prepares them. Arrays follow the struct in one block;
 * each is known by its distance, in scalars, from the struct's start. */
#ifndef KERNELS_RADIATION_OPTICS_TABLES_H
#define KERNELS_RADIATION_OPTICS_TABLES_H

#include "kernels/radiation/radiation_fields.h"

#define AIR_MOLAR_MASS K(28.970) /* g mol-1; ecRad's value, not that of thermodynamics.h, so that fluxes match */
#define WATER_MOLAR_MASS K(18.0152833)
TABLE scalar gas_molar_mass[GASES] = {WATER_MOLAR_MASS, K(47.9982),  K(44.011), K(16.043),
                                      K(44.013),        K(137.3686), K(120.914)};

typedef enum { SOLAR, INFRARED } Spectrum;

enum { LIQUID, ICE, PHASES, RAIN = PHASES, SNOW, HYDROMETEORS };

/* A Medium's parts, as blocks of `width` values in a table's row or in the field cloud_medium. */
enum { ABSORPTION, SCATTERING, FORWARD, MEDIUM_PARTS };

/* The infrared needs only the absorption and tau omega (1 - g), neither of which delta scaling changes. */
enum { BACKWARD = SCATTERING, INFRARED_PARTS };
#define CLOUD_PARTS(spectrum) ((spectrum) == SOLAR ? (int)MEDIUM_PARTS : (int)INFRARED_PARTS)

/* Evenly spaced nodes. */
typedef struct {
    scalar first, per_step;
    int count;
} TableAxis;

/* weights[g][band] is the share of g-point g that lies in the band. */
typedef struct {
    int bands, weights;
} BandMap;

typedef struct {
    int gas;                 /* GASES for the background, whose amount is that of the air */
    int first_row;           /* rows run over (concentration, temperature, pressure) */
    scalar reference;        /* this mole fraction is already part of the background */
    TableAxis concentration; /* of its logarithm; no nodes if absorption is linear in the gas */
} Absorber;

/* A kind of cloud or precipitation. */
typedef struct {
    scalar largest_radius; /* m; beyond it, extinction falls as 1 / r */
    TableAxis radius;
    int first_row;
} Hydrometeor;

/* An aerosol species: its place in aerosol_mmr, and its row of the table, or one for each humidity bin if it swells. */
typedef struct {
    int index, first_row;
    bool swells;
} Species;

enum { MAX_SPECIES = 32 };

typedef struct {
    int points; /* g-points, padded with dark ones to whole chunks */
    int width;  /* of a table's row, padded further */
    bool tabulated_gases, tabulated_clouds;
    scalar closure;         /* PIFM or EDDINGTON */
    int sunlight, rayleigh; /* [g]: the share of the irradiance, and the molar scattering coefficient [m2 mol-1] */
    BandMap surface, surface_direct, aerosol, output, photosynthetic;

    int absorber_count;
    Absorber absorbers[GASES + 1];
    TableAxis log_pressure, temperature_excess, planck_temperature;
    int coldest_temperature; /* [pressure] */
    int absorption, planck;  /* [row][width], in m2 mol-1 and W m-2 */

    Hydrometeor hydrometeors[HYDROMETEORS];
    int particles; /* [each one's radii][CLOUD_PARTS][width], in m2 kg-1 */

    int species_count, humidity_bins;
    Species species[MAX_SPECIES];
    int humidity_edges; /* [bin] */
    int aerosol_rows;   /* [row][MEDIUM_PARTS, or absorption alone in the infrared][width], in m2 kg-1 */
} Optics;

#define OPTICS_ARRAY(optics, offset) ((const scalar *)(optics) + (offset))

/* A layer's state, as the gas optics need it. */
typedef struct {
    real pressure, temperature; /* Pa, K */
    real air;                   /* mol m-2 */
    real mole_fraction[GASES];  /* none is negative */
} GasLayer;

/* A cloudy layer's in-cloud water paths [kg m-2] and effective radii [m]. A radius may be out of range, even 0.
 * For precipitation, LIQUID is rain and ICE is snow. */
typedef struct {
    real path[PHASES], radius[PHASES];
} CloudLayer;

#endif
