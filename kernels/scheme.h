/* What every scheme's stages receive. docs/reference/kernels.md explains the tables of fields and options. */
#ifndef KERNELS_SCHEME_H
#define KERNELS_SCHEME_H

#include "kernels/lanes.h"

typedef struct {
    int levels;         /* layers 0 .. levels - 1 from the top; interface k is the top of layer k */
    int item;           /* this call's layer, interface or spectral chunk; 0 in a per-column stage */
    int slot;           /* chunks that run at the same time have different slots, for their scratch */
    int width;          /* the points of the spectrum that a per_point field has room for */
    int tracers;        /* the profiles of `carried`; outside a PER_CARRIED stage, 0 only if nothing is carried */
    scalar dt;          /* s */
    const void *tables; /* constants that the scheme's set-up prepared */
} Step;

/* A kernel cannot write to an import. */
#define AS_PROFILE(name, role, ...) PROFILE_##role name;
#define PROFILE_IMPORT Input
#define PROFILE_EXPORT Profile
#define PROFILE_STATE Profile
#define PROFILE_SCRATCH Profile
#define PROFILE_LINK Profile
#define PROFILE_CARRIED Profile
#define PROFILE_CARRIED_TENDENCY Profile
#define AS_TUNABLE(name, ...) real name;
#define NO_OPTIONS(X)

/* The range of a field that lies between 0 and 1, with room for a host's rounding. */
#define FRACTION .valid = {-0.01, 1.01}, .physical = {0, 1}

/* The lines of a scheme that mixes the host's tracers, and the fields that other schemes mark as carried. */
#define CARRIED_FIELDS(X) \
    X(tracers, STATE, SHARED) X(carried, CARRIED, LAYERS) X(carried_tendency, CARRIED_TENDENCY, LAYERS)

/* The value of a remembered field before its writer has first run. */
enum { NOT_YET_KNOWN = -1 };

/* Where an optional import has a value. */
KERNEL mask is_known(Input profile, int k)
{
    return (is_bound(profile) ? profile[k] : spread(K(NOT_YET_KNOWN))) > K(0.5) * K(NOT_YET_KNOWN);
}

KERNEL real known_or(Input profile, int k, real assumed)
{
    return is_bound(profile) ? choose(is_known(profile, k), profile[k], assumed) : assumed;
}

/* Turns a scheme's two tables into the structs <Scheme>Column and <Scheme>Options. */
#define DECLARE_SCHEME(Scheme, FIELDS, OPTIONS) \
    typedef struct { \
        FIELDS(AS_PROFILE) \
    } Scheme##Column; \
    typedef struct { \
        OPTIONS(AS_TUNABLE) \
        real end_of_options; \
    } Scheme##Options

#endif
