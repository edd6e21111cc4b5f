/* A step: it is planned and started, and later waited for and judged. */
#include "gridded_comp/handle.h"

#include <fenv.h>

static void forget_last_run(colphys *h)
{
    const Fault none = {NO_REFUSAL};
    h->faults = (Faults){none, none, none};
    h->report.floating_point = 0;
    h->report.skipped = 0;
    for (int i = 0; i < h->field_count; i++)
        h->fields[i].info.repaired = 0;
}

static colphys_status start_step(colphys *h, double dt, colphys_mode mode)
{
    if (!(dt >= 1e-3 && dt <= 86400))
        return cp_fail(h, COLPHYS_ERROR_USAGE, "the time step is %g s; the allowed range is 0.001 to 86400 s", dt);
    if ((unsigned)mode > COLPHYS_DIAGNOSE)
        return cp_fail(h, COLPHYS_ERROR_USAGE, "%d is no colphys_mode", (int)mode);
    if (h->columns == 0 || (h->pending && h->faults.refused.where != NO_REFUSAL))
        return COLPHYS_OK;
    colphys_status status = cp_plan(h);
    if (status)
        return status;
    if (!h->pending)
        forget_last_run(h);
    h->pending = true;
    h->mode = mode;
    const Fault earlier = h->faults.result;
    Step step = {.levels = h->levels, .dt = (scalar)dt};
    if (h->report.on_gpu)
        status = cp_gpu_start(h, step);
    else
        status = cp_cpu_run(h, step);
    if (earlier.where != NO_REFUSAL)
        h->faults.result = earlier;
    return status;
}

/* A step that is refused has no result. So if there are both, the bad result came first, and caused the refusal. */
static colphys_status judge_steps(colphys *h)
{
    colphys_status status = h->pending ? cp_gpu_wait(h) : COLPHYS_OK;
    const bool started = h->pending;
    h->pending = false;
    if (status || !started)
        return status;
    h->report.repaired = 0;
    for (int i = 0; i < h->field_count; i++)
        h->report.repaired += h->fields[i].info.repaired;
    const Faults *faults = &h->faults;
    if (faults->result.where != NO_REFUSAL && !cp_skips(h))
        return cp_explain_fault(h, faults->result, COLPHYS_ERROR_RESULT);
    if (faults->refused.where != NO_REFUSAL)
        return cp_explain_fault(h, faults->refused, COLPHYS_ERROR_INPUT);
    if (faults->skipped.where < faults->result.where)
        cp_explain_fault(h, faults->skipped, COLPHYS_ERROR_INPUT);
    else if (faults->result.where != NO_REFUSAL)
        cp_explain_fault(h, faults->result, COLPHYS_ERROR_RESULT);
    return COLPHYS_OK;
}

/* The caller may trap exceptions or flush subnormals. The library does neither, and restores the caller's mode. */
static colphys_status step_in_ieee_mode(colphys *h, double dt, colphys_mode mode, bool start, bool wait)
{
    if (!h || !h->created)
        return COLPHYS_ERROR_USAGE;
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    const bool was_pending = h->pending;
    colphys_status status = start ? start_step(h, dt, mode) : COLPHYS_OK;
    if (status)
        h->pending = was_pending;
    else if (wait)
        status = judge_steps(h);
    fesetenv(&callers);
    return status;
}

colphys_status colphys_run(colphys *h, double dt)
{
    return step_in_ieee_mode(h, dt, COLPHYS_RUN, true, true);
}

colphys_status colphys_tendencies(colphys *h, double dt)
{
    return step_in_ieee_mode(h, dt, COLPHYS_TENDENCIES, true, true);
}

colphys_status colphys_diagnose(colphys *h, double dt)
{
    return step_in_ieee_mode(h, dt, COLPHYS_DIAGNOSE, true, true);
}

colphys_status colphys_start(colphys *h, double dt, colphys_mode mode)
{
    return step_in_ieee_mode(h, dt, mode, true, false);
}

colphys_status colphys_wait(colphys *h)
{
    return step_in_ieee_mode(h, 0, COLPHYS_RUN, false, true);
}

const colphys_report *colphys_last_run(const colphys *h)
{
    return h ? &h->report : NULL;
}
