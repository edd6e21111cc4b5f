/* A sample: the fields of some columns, in memory, in one fixed layout. */
#ifndef COLPHYS_SAMPLE_H
#define COLPHYS_SAMPLE_H

#include "common/shapes.h"
#include "globe.h"

#include <stdbool.h>

#define SAMPLE_MAX_FIELDS 256
#define SAMPLE_NAME_SIZE 64

typedef struct SampleField {
    char name[SAMPLE_NAME_SIZE];
    int extent, levels;
    double *values; /* [column][band or tracer][level], top first */
} SampleField;

/* Start with the two sizes set, and the rest zero. */
typedef struct Sample {
    int64_t columns;
    int levels;
    int count;
    SampleField fields[SAMPLE_MAX_FIELDS];
} Sample;

/* Adds a field of zeros. Returns NULL if there is no room. */
SampleField *sample_add(Sample *sample, const char *name, int extent, int levels);
const SampleField *sample_find(const Sample *sample, const char *name);
int64_t sample_size(const Sample *sample, const SampleField *field);
void sample_free(Sample *sample);

/* Adds the inputs whose values the library's tables state (colphys_field.on_globe). A required input with none, which
 * the globe's weather lacks too, takes the middle of its range. Returns false if memory ran out. */
bool sample_add_declared(Sample *sample, colphys *handle);

/* Adds the globe's weather, as below. */
bool sample_add_weather(Sample *sample, colphys *handle, const GlobePlace *places);

/* Adds both, for the inputs that `handle` takes and the sample lacks. `places` has one for each column;
 * NULL spreads them evenly. Returns false if memory ran out. */
bool sample_add_globe(Sample *sample, colphys *handle, const GlobePlace *places);

/* Continues a checksum with more bytes. Start from 0. */
uint64_t checksum_add(uint64_t checksum, const void *data, size_t bytes);
uint64_t sample_checksum(uint64_t checksum, const Sample *sample);

#endif
