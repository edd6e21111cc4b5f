#include "sample.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t sample_size(const Sample *sample, const SampleField *field)
{
    return sample->columns * field->extent * field->levels;
}

SampleField *sample_add(Sample *sample, const char *name, int extent, int levels)
{
    if (sample->count == SAMPLE_MAX_FIELDS)
        return NULL;
    SampleField *field = &sample->fields[sample->count];
    *field = (SampleField){.extent = extent, .levels = levels};
    snprintf(field->name, sizeof field->name, "%s", name);
    field->values = calloc((size_t)sample_size(sample, field) + 1, sizeof(double)); /* one layer has no "between" */
    if (!field->values)
        return NULL;
    sample->count++;
    return field;
}

const SampleField *sample_find(const Sample *sample, const char *name)
{
    for (int i = 0; i < sample->count; i++)
        if (strcmp(sample->fields[i].name, name) == 0)
            return &sample->fields[i];
    return NULL;
}

void sample_free(Sample *sample)
{
    while (sample->count > 0)
        free(sample->fields[--sample->count].values);
}

static bool still_needed(colphys *handle, const colphys_field *field)
{
    const colphys_field *alternative = *field->alternative ? colphys_find_field(handle, field->alternative) : NULL;
    return field->role != COLPHYS_EXPORT && !field->given && !(alternative && alternative->given);
}

/* A profile runs from the top value towards the bottom one, and falls short of it by up to a quarter in some columns.
 * A surface field takes values from the one to the other. */
static void fill_declared(const Sample *sample, const SampleField *field, double top, double bottom)
{
    double *value = field->values;
    for (int64_t c = 0; c < sample->columns; c++) {
        double variation = (double)(c * 37 % 101) / 100;
        for (int row = 0; row < field->extent * field->levels; row++) {
            double depth =
                field->levels > 1 ? (1 - variation / 4) * (row % field->levels) / (field->levels - 1) : variation;
            *value++ = (float)(top + (bottom - top) * depth);
        }
    }
}

bool sample_add_declared(Sample *sample, colphys *handle)
{
    GlobeColumn column;
    const colphys_field *field;
    for (int i = 0; (field = colphys_field_at(handle, i)); i++) {
        bool stated = !isnan(field->on_globe[0]);
        bool lacking = field->required && !globe_values(&column, field->name) && !*field->alternative;
        if (!(stated || lacking) || !still_needed(handle, field) || sample_find(sample, field->name))
            continue;
        const SampleField *added =
            sample_add(sample, field->name, field->extent, levels_in(field->shape, sample->levels));
        if (!added)
            return false;
        double middle = (field->minimum + field->maximum) / 2;
        fill_declared(sample, added, stated ? field->on_globe[0] : middle, stated ? field->on_globe[1] : middle);
    }
    return true;
}

bool sample_add_globe(Sample *sample, colphys *handle, const GlobePlace *places)
{
    return sample_add_declared(sample, handle) && sample_add_weather(sample, handle, places);
}

bool sample_add_weather(Sample *sample, colphys *handle, const GlobePlace *places)
{
    GlobeColumn column;
    const SampleField *added = sample->fields + sample->count;
    const colphys_field *field;
    for (int i = 0; (field = colphys_field_at(handle, i)); i++)
        if (globe_values(&column, field->name) && still_needed(handle, field) && !sample_find(sample, field->name) &&
            !sample_add(sample, field->name, 1, levels_in(field->shape, sample->levels)))
            return false;
#pragma omp parallel for private(column) if (sample->columns > 256)
    for (int64_t c = 0; c < sample->columns; c++) {
        globe_column(&column, places ? places[c] : globe_place(c, sample->columns), sample->levels);
        for (const SampleField *f = added; f < sample->fields + sample->count; f++) {
            const float *source = globe_values(&column, f->name);
            for (int k = 0; k < f->levels; k++)
                f->values[c * f->levels + k] = source[k];
        }
    }
    return true;
}

/* FNV-1a, 64 bits, with its starting value folded in so that callers start from 0. */
uint64_t checksum_add(uint64_t checksum, const void *data, size_t bytes)
{
    const uint64_t basis = 0xcbf29ce484222325U;
    checksum ^= basis;
    for (size_t i = 0; i < bytes; i++)
        checksum = (checksum ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return checksum ^ basis;
}

uint64_t sample_checksum(uint64_t checksum, const Sample *sample)
{
    for (const SampleField *field = sample->fields; field < sample->fields + sample->count; field++)
        checksum = checksum_add(checksum, field->values, (size_t)sample_size(sample, field) * sizeof(double));
    return checksum;
}
