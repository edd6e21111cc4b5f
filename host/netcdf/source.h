/* Several netCDF files, as one list of variables for host/matching. Any error calls `fail`. */
#ifndef COLPHYS_SOURCE_H
#define COLPHYS_SOURCE_H

#include "matching/matching.h"
#include "netcdf/output.h"

/* Where a variable is. */
typedef struct Stored {
    int file, id;
    nc_type type;
    double valid[2];    /* values outside are missing */
    int64_t scratch_at; /* where the scratch file has a copy, in bytes; or -1 */
} Stored;

/* Dimensions of one name and length are one dimension. The numeric variables come first. */
typedef struct Source {
    MatchDimension *dimensions;
    MatchVariable *variables;
    MatchVariable global; /* the first file's attributes */
    Stored *stored;
    int dimension_count, variable_count, numeric_count;
    int *files, file_count;
    int scratch; /* a descriptor, or -1 */
    void **owned;
    int owned_count;
} Source;

/* `units` replace the attributes of the variables that they name. With NULL, all variables are left as stored; else
 * valid ranges count, and dates in text are listed among the numeric variables too. */
Source *source_open(int count, const char *const *paths, const Settings *units);
void source_close(Source *source);

/* Gives the lengths of a variable's dimensions, and returns their product. */
int64_t source_shape(const Source *source, const MatchVariable *variable, int64_t *lengths);

/* Reads a box of values, unpacked, with NaN for those that are missing. */
void source_read(const Source *source, int variable, const int64_t *start, const int64_t *count, double *values);

/* Fails, naming the variable, unless `status` is NC_NOERR. */
void source_check(const MatchVariable *variable, int status);

/* chunks.c: spares the variables that a job reads from being decompressed again for each chunk of columns. Those
 * too large for a cache are copied once to a scratch file beside `neighbour`, if that is not NULL. Collective. */
void source_prepare_chunks(Source *source, const MatchJob *job, const char *neighbour);
void source_read_scratch(const Source *source, int variable, const int64_t *start, const int64_t *count,
                         double *values);

/* agreement.c: fails unless the files agree on the variables that a job reads, and on their coordinates. */
void source_check_agreement(const Source *source, const MatchJob *job);

/* coordinates.c: copies the coordinates of a job's outputs. Returns the value of each output's `coordinates`. */
char **source_copy_coordinates(const Source *source, const MatchJob *job, Output *output);

/* udunits.c: as MatchSource.convert. */
const char *convert_pair(void *context, const char *from, const char *to, double *pair);

#endif
