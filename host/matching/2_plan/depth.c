/* The interfaces of an ocean file that has only a coordinate of depth. */
#include "matching/job.h"

#include <math.h>

/* CF's bounds of the coordinate, a pair for each layer (section 7.1); or NULL. */
static const double *read_bounds(MatchJob *job, const Variable *coordinate)
{
    int index = *coordinate->bounds ? variable_named(job, coordinate->bounds) : -1;
    const Variable *bounds = index >= 0 ? &job->variables[index] : NULL;
    bool fits = bounds && bounds->rank == 2 && bounds->dimensions[0] == job->layer_dimension &&
                length_of(job, bounds->dimensions[1]) == 2;
    return fits ? read_whole(job, index) : NULL;
}

/* The coordinate may also count upward from the surface, in negative numbers. */
void plan_depth(MatchJob *job)
{
    Quantity *interfaces = job_quantity(job, "depth_hl");
    const Variable *coordinate = coordinate_of(job, job->layer_dimension);
    double scale;
    if (!interfaces || interfaces->used || !coordinate || !*coordinate->units ||
        find_conversion(job->source, coordinate->units, "m", &scale, &(double){0}))
        return;
    int levels = job->layout.levels;
    const double *middles = read_whole(job, (int)(coordinate - job->variables)), *bounds = read_bounds(job, coordinate);
    bool rise = fabs(middles[0]) > fabs(middles[levels - 1]);
    double *depth = job_allocate(job, &job->plan_memory, levels + 1, sizeof *depth);
    for (int k = 0; k < levels; k++) {
        int64_t own = rise ? levels - 1 - k : k, next = rise ? own - 1 : own + 1;
        double middle = scale * fabs(middles[own]);
        if (bounds) {
            double one = scale * fabs(bounds[2 * own]), other = scale * fabs(bounds[2 * own + 1]);
            depth[k] = fmin(one, other), depth[k + 1] = fmax(one, other);
        } else {
            depth[k + 1] = k + 1 < levels ? 0.5 * (middle + scale * fabs(middles[next])) : 2 * middle - depth[k];
        }
    }
    compute(interfaces);
    interfaces->profile = depth;
    job->order_known = true;
    job->layers_rise = job->interfaces_rise = rise;
    job_note(job, REMARK,
             bounds ? "depth_hl is the bounds of '%s'" : "depth_hl lies halfway between the levels of '%s'",
             coordinate->name);
}
