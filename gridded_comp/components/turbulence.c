#define CACHE_AHEAD NONE

#include "kernels/turbulence/turbulence.h"
#include "gridded_comp/components/define_scheme.h"

#define STAGES(X) X(turbulence_surface, PER_COLUMN) X(turbulence_column, PER_COLUMN) X(turbulence_tracers, PER_CARRIED)

DEFINE_SCHEME(turbulence, "turbulence", TURBULENCE_FIELDS, TURBULENCE_OPTIONS, STAGES, NULL);
