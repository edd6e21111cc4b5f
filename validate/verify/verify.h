/* Checks a build of the library against the reference outputs in test_data/. It needs no netCDF. */
#ifndef COLPHYS_VERIFY_H
#define COLPHYS_VERIFY_H

#include "globe/arrays.h"

/* Each prints the reason and exits with status 1. */
_Noreturn void stop(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(const colphys *handle, colphys_status status);
void check_memory(bool ok);

/* The format is described in docs/reference/same_bits.md. Reading returns false if there is no such file. */
bool read_sample(Sample *sample, const char *path);
void write_sample(const Sample *sample, const char *path, colphys_type type);

/* Small made-up gas and cloud tables in ecCKD's and ecRad's formats. */
void set_generated_tables(colphys *handle);

/* Inputs that the globe leaves to their defaults: aerosols, banded surfaces, tracers and the like. */
void add_optional_inputs(Sample *inputs, colphys *handle);

/* Aerosol species, rain and snow, very high and low lids, and fog in thin layers, with the options that they need. */
void add_unusual_sky(Sample *inputs, colphys *handle, bool with_tables);

/* `settings` are NAME=VALUE, and end with NULL. */
void long_run(int days, char **settings);

#endif
